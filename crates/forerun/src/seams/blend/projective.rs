//! Projective velocity blending (Murphy, "Believable Dead Reckoning for Networked Games", 2011).

use std::time::Duration;

use glam::Vec3;

use super::{Blender, Frame, Memory};
use crate::values::Placement;
use crate::values::math::{rotation, rotation_between};

/// Projects the drawn entity forward with a velocity that blends into the update's, and blends from that projection
/// to the update's own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProjectiveVelocity {
    period: Option<Duration>,
}

impl ProjectiveVelocity {
    /// Blends over a set time. The default takes the time between the last two updates, up to half a second.
    pub fn over(period: Duration) -> Self {
        Self { period: Some(period) }
    }
}

impl Blender for ProjectiveVelocity {
    fn blend(&self, frame: &Frame<'_>, memory: &mut Memory) -> Placement {
        let known = frame.curve().at(frame.time());
        let Some(shown) = frame.shown() else { return known };
        if frame.is_new_curve() {
            let then = frame.curve().at(frame.time() - Duration::from_secs_f32(frame.elapsed()));
            let gap = frame.previous().map_or(0.1, |(time, _)| frame.curve().start().secs_since(time).min(0.5));
            (shown.position - then.position).as_vec3().write_to_slice(memory);
            (shown.velocity - then.velocity).write_to_slice(&mut memory[3..]);
            rotation_between(then.orientation, shown.orientation).write_to_slice(&mut memory[6..]);
            memory[9] = 0.0;
            memory[10] = self.period.map_or(gap, |period| period.as_secs_f64()) as f32;
        }
        memory[9] += frame.elapsed();
        let (t, period) = (memory[9], memory[10]);
        if t >= period {
            return known;
        }
        // With both projections sharing the update's acceleration, the article's equations reduce to an offset from
        // the update's: Q - P' = (1 - T)(P0 - P0') + (1 - T)² (V0 - V0') t, where T = t / period.
        let (start, slip, left) = (Vec3::from_slice(memory), Vec3::from_slice(&memory[3..]), 1.0 - t / period);
        Placement {
            position: known.position + (left * (start + slip * (left * t))).as_dvec3(),
            velocity: known.velocity - start / period + slip * (left * (3.0 * left - 2.0)),
            orientation: rotation(Vec3::from_slice(&memory[6..]) * left) * known.orientation,
            ..known
        }
    }
}
