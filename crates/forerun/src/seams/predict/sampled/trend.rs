//! What the built-in formulas make of a history's positions, or of its orientations. They treat every axis alike.

use glam::Vec3;

use super::history::HISTORY;
use super::model::TERMS;
use crate::values::course::{Course, RATE_SHARES};

/// Rounding moves a pose by about this many steps.
const ROUNDING: f32 = 0.42;
/// An acceleration is believed up to this many times the one before, and this share of it whatever that was.
const GROWTH: f32 = 2.5;
const UNCONFIRMED: f32 = 0.15;
/// The newest rate is the chord's, plus the acceleration over this share of its gap. An exact parabola has a half.
const CATCH_UP: f32 = 0.275;
/// The seconds over which an acceleration dies away, and over which an unsteady rate does.
const ACCELERATION_S: f32 = 0.17;
const FLEETING_S: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trend {
    /// The mean rate between each two poses, newest first, and how fast that changed.
    pub chords: [Vec3; HISTORY - 1],
    pub changes: [Vec3; HISTORY - 2],
    /// The estimates at the newest pose.
    pub rate: Vec3,
    acceleration: Vec3,
    /// The share of the rate that is not expected to last, because it has not been steady.
    fleeting: f32,
}

/// Each axis of `value`, kept between zero and that of `limit`.
fn limited(value: Vec3, limit: Vec3) -> Vec3 {
    value.max(limit.min(Vec3::ZERO)).min(limit.max(Vec3::ZERO))
}

impl Trend {
    /// The more `inertia`, the more an unsteady rate is carried on.
    pub(super) fn new(chords: [Vec3; HISTORY - 1], gaps: &[f32; HISTORY - 1], step: f32, inertia: f32) -> Self {
        let changes: [Vec3; HISTORY - 2] =
            std::array::from_fn(|index| (chords[index] - chords[index + 1]) * (2.0 / (gaps[index] + gaps[index + 1])));
        // A change of rate that rounding could explain is averaged away.
        let (jump, noise) = (chords[0] - chords[1], ROUNDING * step * (1.0 / gaps[0] + 1.0 / gaps[1]));
        let doubt = noise * noise / (noise * noise + jump.length_squared());
        let averaged = chords[0] - jump * (doubt * gaps[1] / (gaps[0] + gaps[1]));
        // Only an acceleration that has lasted is carried on, since an impact's is over at once.
        let lasting = limited(changes[0], GROWTH * changes[1]).lerp(changes[0], UNCONFIRMED);
        // An axis that has not moved since the pose before has stopped, on a floor or against a wall.
        let moving = Vec3::select(chords[0].cmpeq(Vec3::ZERO), Vec3::ZERO, Vec3::ONE);
        let acceleration = lasting * (1.0 - doubt) * moving;
        let rate = averaged * moving + acceleration * (CATCH_UP * gaps[0]);
        let unsteady = (1.0 - doubt) * (jump.length_squared() + chords[1].distance_squared(chords[2]) / 2.0);
        let fleeting = unsteady / (unsteady + inertia * chords[0].length_squared()).max(1e-12);
        Self { chords, changes, rate, acceleration, fleeting }
    }

    /// The terms of the curve through poses that were `gaps` apart.
    pub(super) fn terms(&self, gaps: &[f32; HISTORY - 1], span: f32) -> [Vec3; TERMS] {
        let [_, first, second, third] = RATE_SHARES.map(|share| self.rate_after(share * span));
        // Slopes within three times the chord's keep a cubic between its ends, so it cannot dip through a floor.
        let (chord, most) = (self.chords[0], 3.0 * self.chords[0]);
        let start = limited(chord.lerp(self.chords[1], gaps[0] / (gaps[0] + gaps[1])), most);
        let end = limited(self.rate, most);
        let [a, b, c] = [-end, 2.0 * end + start - most, 2.0 * chord - end - start].map(|term| term * gaps[0]);
        [Vec3::ZERO, self.rate, first, second, third, a, b, c]
    }

    /// The displacement expected after `seconds`.
    pub fn after(&self, seconds: f32) -> Vec3 {
        Course { rates: RATE_SHARES.map(|t| self.rate_after(t)), ..Course::default() }.at(seconds, 1.0).0
    }

    fn rate_after(&self, seconds: f32) -> Vec3 {
        let rate = self.rate + self.acceleration * (seconds / (1.0 + seconds / ACCELERATION_S));
        rate * (1.0 - self.fleeting * seconds / (seconds + FLEETING_S))
    }
}
