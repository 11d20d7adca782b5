//! The send-policy seam: what decides that an entity needs a new update.

use std::fmt::Debug;
use std::time::Duration;

use crate::values::Time;

/// Decides, once for each entity and tier, whether the curve that viewers hold is still good enough.
///
/// Spawns, teleports, stops and changes of parent, owner or extra numbers are sent whatever it says.
pub trait SendPolicy: Debug + Send + Sync {
    /// Whether to make an update from the newest state.
    fn is_due(&self, drift: &Drift) -> bool;
}

/// How far an entity has left the curve of its last update.
///
/// Errors are in tolerances of the tier, so 1 is the limit. Each is the larger of the error now and the error
/// expected by the time an update could arrive. For a kind that is sent as samples they are also weighted: up if the
/// next chance to send is far off, and down while samples wait to leave together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Drift {
    /// The time of the newest state.
    pub time: Time,
    /// The time of the last update.
    pub updated: Time,
    /// The error in position.
    pub distance: f32,
    /// The error in orientation.
    pub angle: f32,
}

/// Sends when the curve is off by more than the tolerance. This is the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct OnTolerance;

impl SendPolicy for OnTolerance {
    fn is_due(&self, drift: &Drift) -> bool {
        drift.distance > 1.0 || drift.angle > 1.0
    }
}

/// Sends once in each period, whatever the error.
#[derive(Clone, Copy, Debug)]
pub struct AtInterval(pub Duration);

impl SendPolicy for AtInterval {
    fn is_due(&self, drift: &Drift) -> bool {
        // Counting whole periods keeps the rate true when ticks do not divide the interval. Update times are rounded
        // to the millisecond, so both times get the same rounding.
        let period = |time: Time| (time.nearest_millis() * 1000).div_euclid(crate::values::time::micros(self.0).max(1));
        period(drift.time) > period(drift.updated)
    }
}
