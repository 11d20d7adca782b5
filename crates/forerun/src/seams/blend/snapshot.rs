//! Snapshot interpolation, as the Photon Bolt article "Interpolation vs. Extrapolation" gives it.

use std::time::Duration;

use super::{Blender, Frame, Memory};
use crate::values::math::rotation_between;
use crate::values::{Placement, Time};

/// Draws a straight line between the updates on either side of the drawn time.
///
/// It extrapolates only through a gap, from the last two updates, and then stops. It never goes past an update
/// that is at rest. It needs a delay longer than the latency and the interval together.
/// [`Replication::snapshot_interpolation`](crate::Replication::snapshot_interpolation)
/// sets it up as the article does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snapshot {
    extrapolation: Duration,
}

impl Snapshot {
    /// Extrapolates for at most `limit`. With zero it holds still when it runs out of updates.
    pub fn extrapolating_for(limit: Duration) -> Self {
        Self { extrapolation: limit }
    }
}

impl Default for Snapshot {
    /// The article's 200 ms.
    fn default() -> Self {
        Self::extrapolating_for(Duration::from_millis(200))
    }
}

impl Blender for Snapshot {
    fn blend(&self, frame: &Frame<'_>, _: &mut Memory) -> Placement {
        let current = (frame.curve().start(), frame.curve().origin());
        let since = frame.time().secs_since(current.0).max(0.0) as f32;
        let limit = self.extrapolation.as_secs_f32();
        match (frame.next(), frame.previous()) {
            (Some(next), _) => heading_along(current.1, current, next).coasted(since),
            (None, _) if frame.is_at_rest => stopped(current.1),
            (None, Some(previous)) if since < limit => heading_along(current.1, previous, current).coasted(since),
            (None, Some(previous)) => stopped(heading_along(current.1, previous, current).coasted(limit)),
            (None, None) => stopped(current.1),
        }
    }
}

/// `placement`, with the rates that lead from one snapshot to another.
fn heading_along(placement: Placement, from: (Time, Placement), to: (Time, Placement)) -> Placement {
    let seconds = to.0.secs_since(from.0).max(1e-3) as f32;
    Placement {
        velocity: (to.1.position - from.1.position).as_vec3() / seconds,
        angular_velocity: rotation_between(from.1.orientation, to.1.orientation) / seconds,
        ..placement
    }
}

fn stopped(placement: Placement) -> Placement {
    Placement { position: placement.position, orientation: placement.orientation, ..Placement::default() }
}
