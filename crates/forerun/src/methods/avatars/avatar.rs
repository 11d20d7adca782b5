//! What both methods know of an avatar. They work on the ground plane, with vectors `(x, z)`.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::seams::predict::Memory;
use crate::values::{Freedom, Motion};

/// Metres a second. Anything slower has no heading.
pub const MIN_HEADING_SPEED: f32 = 0.1;

/// Stored positions (metres) and times (seconds) wrap round at this value, so that their differences stay precise in an
/// `f32`.
const WRAP_PERIOD: f64 = 2048.0;

/// How far ahead a method predicts, and how close counts as right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictionStep {
    /// The time ahead, which is also the interval between entries of the paper's data set.
    pub seconds: f32,
    /// Dead reckoning holds if it ends this many metres from the avatar, or fewer.
    pub tolerance: f32,
}

impl PredictionStep {
    /// Whether the step lasts 10 ms to 10 s, and the tolerance is 0.1 mm to 1 km.
    pub fn is_valid(&self) -> bool {
        (0.01..=10.0).contains(&self.seconds) && (1e-4..=1e3).contains(&self.tolerance)
    }

    /// Its length in microseconds.
    pub fn micros(&self) -> i64 {
        (f64::from(self.seconds) * 1e6).round() as i64
    }
}

/// An avatar now, and about one step ago.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Avatar {
    /// Metres.
    pub position: DVec2,
    /// Metres a second.
    pub velocity: Vec2,
    /// A unit vector, if the game has one.
    pub facing: Option<Vec2>,
    /// Its motion about one step ago, if it was observed before.
    pub earlier: Option<PastMotion>,
}

/// An avatar's motion some time ago.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PastMotion {
    /// How long ago, above zero.
    pub seconds: f32,
    /// The displacement since then, in metres.
    pub moved: Vec2,
    /// Metres a second.
    pub velocity: Vec2,
}

/// The direction of a velocity, if it is fast enough to have one.
pub fn heading_of(velocity: Vec2) -> Option<Vec2> {
    (velocity.length() >= MIN_HEADING_SPEED).then(|| velocity.normalize())
}

/// The cosine and sine of the turn from one direction to another.
pub fn turn_between(from: Vec2, to: Vec2) -> Vec2 {
    Vec2::new(from.dot(to), from.perp_dot(to))
}

impl Avatar {
    /// Call it with each of the avatar's motions, in order. `memory` keeps three samples at least half a step apart,
    /// and the one nearest to a step ago becomes `earlier`.
    pub fn observe(motion: &Motion, step: PredictionStep, memory: &mut Memory) -> Self {
        let (position, velocity) = (motion.placement.position.xz(), motion.placement.velocity.xz());
        let wrapped = |value: DVec3| (value - WRAP_PERIOD * (value / WRAP_PERIOD).round()).as_vec3();
        let now = position.extend(motion.time.as_secs());
        let [count, samples @ ..] = memory;
        let samples = samples.as_chunks_mut::<5>().0;

        let recall = |&[x, z, time, vx, vz]: &[f32; 5]| {
            let since = wrapped(now - Vec3::new(x, z, time).as_dvec3());
            PastMotion { seconds: since.z, moved: since.xy(), velocity: Vec2::new(vx, vz) }
        };
        let past = samples.iter().take(*count as usize).map(recall).filter(|earlier| earlier.seconds > 1e-3);
        let earlier = past.min_by(|a, b| (a.seconds - step.seconds).abs().total_cmp(&(b.seconds - step.seconds).abs()));
        // A little under half a step, so that rounding cannot skip a state that arrives exactly half a step later.
        if *count == 0.0 || recall(&samples[0]).seconds.abs() >= 0.49 * step.seconds {
            let now = wrapped(now);
            samples.rotate_right(1);
            samples[0] = [now.x, now.y, now.z, velocity.x, velocity.y];
            *count = (*count + 1.0).min(3.0);
        }
        let forward = (motion.placement.orientation * Vec3::NEG_Z).xz();
        let facing = forward.try_normalize().filter(|_| motion.freedom != Freedom::None);
        Self { position, velocity, facing, earlier }
    }

    /// The direction that turns are measured from: the heading if it is moving, else its facing, else -Z.
    pub fn reference_direction(&self) -> Vec2 {
        heading_of(self.velocity).or(self.facing).unwrap_or(Vec2::NEG_Y)
    }

    /// The mean over the last step, in metres a second squared.
    pub fn acceleration(&self) -> Vec2 {
        self.earlier.map_or(Vec2::ZERO, |earlier| (self.velocity - earlier.velocity) / earlier.seconds)
    }

    /// The mean velocity over the last step, and how many metres dead reckoning missed by.
    pub(super) fn last_move(&self) -> Option<(Vec2, f32)> {
        let PastMotion { seconds, moved, velocity } = self.earlier?;
        Some((moved / seconds, moved.distance(velocity * seconds)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::{Placement, Time};

    #[test]
    fn an_avatar_recalls_about_one_step_ago_at_any_rate_time_and_place() {
        let step = PredictionStep { seconds: 0.4, tolerance: 0.1 };
        for (millis, origin) in [(7, 0.0), (33, 1020.0), (100, -1e8), (400, 1e8)] {
            let mut memory = Memory::default();
            for tick in 0..6000 / millis {
                let seconds = (tick * millis) as f64 / 1000.0;
                let placement = Placement { position: DVec3::X * (origin + 5.0 * seconds), ..Placement::default() };
                let motion = Motion { time: Time::from_secs(origin + seconds), placement, ..Motion::default() };
                let earlier = Avatar::observe(&motion, step, &mut memory).earlier;
                assert_eq!(earlier.is_some(), tick > 0);
                if let Some(earlier) = earlier.filter(|_| seconds >= 0.4) {
                    assert!((0.29..0.51).contains(&earlier.seconds), "{millis} ms: {earlier:?}");
                    assert!(earlier.moved.abs_diff_eq(Vec2::X * 5.0 * earlier.seconds, 1e-3));
                }
            }
        }
    }
}
