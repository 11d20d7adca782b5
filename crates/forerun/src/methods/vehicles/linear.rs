//! Discrete linear blending, the paper's baseline (section IV.D).

use std::time::Duration;

use crate::seams::blend::{Blender, Frame, Memory};
use crate::values::Placement;
use crate::values::math::{rotation, rotation_between};

/// The `linear` blender. Each frame closes a share of the gap, so the replica trails the prediction by about λ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinearBlending {
    lag: f32,
}

impl LinearBlending {
    /// A blender with this λ, which is brought into the range from 1 ms to 10 s.
    pub fn new(lag: Duration) -> Self {
        Self { lag: lag.as_secs_f32().clamp(1e-3, 10.0) }
    }
}

impl Default for LinearBlending {
    /// The paper's 0.4 s.
    fn default() -> Self {
        Self::new(Duration::from_millis(400))
    }
}

impl Blender for LinearBlending {
    fn blend(&self, frame: &Frame<'_>, _: &mut Memory) -> Placement {
        let target = frame.target(frame.time());
        frame.shown().map_or(target, |replica| blend_linearly(&replica, &target, frame.elapsed(), self.lag))
    }

    fn lag(&self) -> Duration {
        Duration::from_secs_f32(2.0 * self.lag)
    }
}

/// `r̄[k] = r̄[k - 1] + (r̂[k] - r̄[k - 1]) δt / λ`, and the same for the orientation. A step longer than λ lands on
/// the target.
pub(super) fn blend_linearly(replica: &Placement, target: &Placement, step: f32, lag: f32) -> Placement {
    let lag = lag.max(step);
    let velocity = (target.position - replica.position).as_vec3() / lag;
    let angular_velocity = rotation_between(replica.orientation, target.orientation) / lag;
    Placement {
        position: replica.position + (velocity * step).as_dvec3(),
        orientation: (rotation(angular_velocity * step) * replica.orientation).normalize(),
        velocity,
        angular_velocity,
    }
}
