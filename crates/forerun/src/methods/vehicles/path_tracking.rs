//! Blending by path tracking (section III.B): the replica is a unicycle robot that is steered after the prediction.

use std::time::Duration;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::linear::blend_linearly;
use crate::seams::blend::{Blender, Frame, Memory};
use crate::values::Placement;
use crate::values::trigonometry::{atan2, sin_cos};

/// The second edge case: past 90°, equation 1 would track the path backwards.
const MAX_HEADING_ERROR: f32 = 80.0 * std::f32::consts::PI / 180.0;
/// The frame duration that the gains are tuned for, in seconds. A longer frame is cut into steps, which keeps the
/// controller stable.
const TUNED_FRAME: f32 = 1.0 / 60.0;
/// Seconds. Only this much of a longer frame is simulated, at its end. That is enough for the replica to catch up.
const MAX_FRAME: f32 = 2.0;
/// Below this speed, in metres a second, a prediction has no direction worth following.
const MIN_SPEED: f32 = 0.3;

/// The `path-tracking` blender. The replica moves as a wheeled thing could, a set time behind the prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 3]", into = "[f32; 3]")]
pub struct PathTracking {
    lateral: f32,
    heading: f32,
    lag: f32,
}

impl PathTracking {
    /// A controller with the paper's γ₁ (on the lateral error, in 1/s²), γ₂ (on the heading error, in 1/s) and γ₃.
    ///
    /// They are brought into the range where it is stable: 1 to 1,000, 1 to 60, and 20 ms to 2 s.
    pub fn new(lateral: f32, heading: f32, lag: Duration) -> Self {
        [lateral, heading, lag.as_secs_f32()].into()
    }
}

impl Default for PathTracking {
    /// What the paper's grid search chose.
    fn default() -> Self {
        Self::new(130.0, 10.0, Duration::from_millis(100))
    }
}

impl From<[f32; 3]> for PathTracking {
    /// γ₁, γ₂ and γ₃ in seconds, as for [`Self::new`].
    fn from([lateral, heading, lag]: [f32; 3]) -> Self {
        let within = |value: f32, least: f32, most: f32| if value >= least { value.min(most) } else { least };
        Self { lateral: within(lateral, 1.0, 1000.0), heading: within(heading, 1.0, 60.0), lag: within(lag, 0.02, 2.0) }
    }
}

impl From<PathTracking> for [f32; 3] {
    fn from(gains: PathTracking) -> Self {
        [gains.lateral, gains.heading, gains.lag]
    }
}

impl Blender for PathTracking {
    /// Algorithm 1's inner loop. The curve stands for `PREDICT`, and already reaches past a late message.
    fn blend(&self, frame: &Frame<'_>, _: &mut Memory) -> Placement {
        let Some(mut replica) = frame.shown() else { return frame.target(frame.time()) };
        let elapsed = frame.elapsed().min(MAX_FRAME);
        // A frame that is only a little late stays one step.
        let steps = (0.9 * elapsed / TUNED_FRAME).ceil();
        for later_steps in (0..steps as u32).rev() {
            let step = elapsed / steps;
            let target = frame.target(frame.time() - Duration::from_secs_f32(later_steps as f32 * step));
            let error = (target.position - replica.position).as_vec3();
            let velocity = self.steer(replica.velocity, error, target.velocity, step);
            let position = replica.position + (velocity * step).as_dvec3();
            // The paper does not say how to blend the orientation. Here it lags by the same time as the position.
            replica = Placement { position, velocity, ..blend_linearly(&replica, &target, step, self.lag) };
        }
        replica
    }

    fn lag(&self) -> Duration {
        Duration::from_secs_f32(2.0 * self.lag)
    }
}

impl PathTracking {
    /// The replica's velocity for the next `step` seconds, at most one [`TUNED_FRAME`]: `BLEND` in Algorithm 1.
    ///
    /// `error` leads from the replica to the prediction, which moves at `predicted`.
    fn steer(&self, velocity: Vec3, error: Vec3, predicted: Vec3, step: f32) -> Vec3 {
        if predicted.length() < MIN_SPEED {
            return error / self.lag;
        }
        let tangent = predicted.normalize();
        let left = Vec3::Y.cross(tangent).normalize_or(Vec3::X);
        let up = tangent.cross(left);
        let speed = if error.dot(tangent) >= 0.0 {
            // Equation 2.
            error.length() / self.lag
        } else {
            // The first edge case: ahead of the prediction, the speed halves in each frame.
            velocity.length() * libm::exp2f(-step / TUNED_FRAME)
        };

        // The paper's cars keep to a plane. Here its controller runs twice: sideways, and up and down.
        let direction = velocity.normalize_or(tangent);
        let (ahead, aside) = (direction.dot(tangent), direction.dot(left));
        let yaw = self.turn(atan2(aside, ahead), -error.dot(left), speed, step);
        let pitch =
            self.turn(atan2(direction.dot(up), (ahead * ahead + aside * aside).sqrt()), -error.dot(up), speed, step);
        let [(yaw_sin, yaw_cos), (pitch_sin, pitch_cos)] = [yaw, pitch].map(sin_cos);
        ((tangent * yaw_cos + left * yaw_sin) * pitch_cos + up * pitch_sin) * speed
    }

    /// The heading error one step later.
    fn turn(&self, heading_error: f32, lateral_error: f32, speed: f32, step: f32) -> f32 {
        let clamp = |angle: f32| angle.clamp(-MAX_HEADING_ERROR, MAX_HEADING_ERROR);
        let (heading_error, speed) = (clamp(heading_error), speed.max(MIN_SPEED));
        // Equation 1.
        let (sin, cos) = sin_cos(heading_error);
        let turn_rate = (-self.lateral * lateral_error - self.heading * speed * sin) / (speed * cos);
        clamp(heading_error + turn_rate * step)
    }
}
