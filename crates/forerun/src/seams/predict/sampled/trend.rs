//! What the built-in formulas make of a history's positions, or of its orientations. They treat every axis alike.

use glam::Vec3;

use super::history::HISTORY;
use super::model::TERMS;
use crate::values::course::{Course, RATE_SHARES};
use crate::values::math::limited;

/// Half of a sudden turn of this many radians a second is carried on, and less of a faster one.
const FLICK: f32 = 7.0;
/// Rounding moves one pose against another by up to about this many steps.
const ROUNDING: f32 = 0.9;
/// The share that is carried on of an acceleration that shows only over all three gaps.
const SLOW_SHARE: f32 = 0.8;
/// An acceleration is believed up to this many times the one before, and this share of it whatever that was.
const GROWTH: f32 = 2.5;
const UNCONFIRMED: f32 = 0.15;
/// The newest rate is the chord's, plus the acceleration over a share of its gap. A steady acceleration takes the
/// second, which is a little over an exact parabola's half.
const CATCH_UP: [f32; 2] = [0.25, 0.55];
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
    /// The acceleration on the way from the pose before, and from that pose to where it probably was before rounding.
    bend: Vec3,
    revision: Vec3,
}

/// The share of a sudden spin that is carried on.
pub(crate) fn kept_of_flick(spin: Vec3) -> f32 {
    (1.0 + spin.length() / FLICK).recip()
}

impl Trend {
    /// A straight line along the newest chord, which is easier for a network to correct than the formulas' thresholds.
    pub(super) fn straight(chords: [Vec3; HISTORY - 1], gaps: &[f32; HISTORY - 1]) -> Self {
        let changes: [Vec3; HISTORY - 2] =
            std::array::from_fn(|index| (chords[index] - chords[index + 1]) * (2.0 / (gaps[index] + gaps[index + 1])));
        let (rate, bend) = (chords[0], changes[0]);
        Self { chords, changes, rate, acceleration: Vec3::ZERO, fleeting: 0.0, bend, revision: Vec3::ZERO }
    }

    /// Makes the built-in estimates. The more `inertia`, the more an unsteady rate is carried on.
    pub(super) fn estimate(&mut self, gaps: &[f32; HISTORY - 1], step: f32, inertia: f32) {
        let Self { chords, changes, .. } = *self;
        // On each axis, a change of rate is believed as far as rounding cannot explain it.
        let noise = |gaps: [f32; 2]| ROUNDING * step * (1.0 / gaps[0] + 1.0 / gaps[1]);
        let believed = |jump: Vec3, noise: f32| {
            let square = jump * jump * (noise * noise).recip();
            1.0 - (1.0 + (square * square) * (square * square)).recip()
        };
        let (jump, lately) = (chords[0] - chords[1], gaps[0] + gaps[1]);
        let belief = believed(jump, noise([gaps[0], gaps[1]]));
        // Otherwise the last two gaps are taken as one, in which rounding counts for less.
        let (recent, span) = (chords[0] - jump * (gaps[1] / lately), lately + gaps[2]);
        let slow_belief = believed(recent - chords[2], noise([lately, gaps[2]]));
        let allowed = Vec3::splat(noise([gaps[0], gaps[1]]) / 2.0);
        let slow =
            ((recent - chords[2]) * (lately / span)).max(jump - allowed).min(jump + allowed) * slow_belief * SLOW_SHARE;
        let longer = recent - (recent - chords[2]) * (1.0 - slow_belief) * (gaps[2] / span) + slow;
        let averaged = longer + (chords[0] - longer) * belief;
        // Only an acceleration that has lasted is carried on, since an impact's is over at once.
        let lasting = limited(changes[0], GROWTH * changes[1]).lerp(changes[0], UNCONFIRMED);
        // An axis that has not moved since the pose before has stopped, on a floor or against a wall.
        let moving = Vec3::select(chords[0].cmpeq(Vec3::ZERO), Vec3::ZERO, Vec3::ONE);
        let cosine =
            2.0 * changes[0].dot(changes[1]) / (changes[0].length_squared() + changes[1].length_squared()).max(1e-12);
        let agreement = cosine.max(0.0);
        let catch_up = (CATCH_UP[0] + (CATCH_UP[1] - CATCH_UP[0]) * agreement) * gaps[0];
        let rate = (averaged + lasting * belief * catch_up) * moving;
        let acceleration = (lasting * belief + slow * (2.0 / lately) * (1.0 - belief)) * moving;
        let unsteady = belief.max_element()
            * (1.0 - agreement * agreement)
            * (jump.length_squared() + chords[1].distance_squared(chords[2]) / 2.0);
        let fleeting = unsteady / (unsteady + inertia * chords[0].length_squared()).max(1e-12);
        // As far as rounding can explain why the four poses are not on one parabola, they are drawn nearer to one.
        let jerk = changes[0] - changes[1];
        let misfit = jerk * (gaps[0] * gaps[1]);
        let rounded = (1.0 + misfit * misfit * (4.0 * step * step).recip()).recip();
        let (bend, revision) = (changes[0] - jerk * rounded / 2.0, 0.15 * misfit * rounded * moving);
        *self = Self { chords, changes, rate, acceleration, fleeting, bend, revision };
    }

    /// For drawing a rotation: a fast turn that has not lasted is a flick, and is carried on only a little. Aim has no
    /// inertia, so any turn of it may be one.
    pub(super) fn hedge(&mut self, is_aim: bool) {
        let lasting = if is_aim { Vec3::ZERO } else { self.chords.into_iter().fold(self.rate, limited) };
        let sudden = self.rate - lasting;
        let kept = kept_of_flick(sudden);
        self.rate = lasting + sudden * kept;
        let braking = Vec3::select((self.acceleration * self.rate).cmplt(Vec3::ZERO), self.acceleration, Vec3::ZERO);
        self.acceleration = braking.lerp(self.acceleration, kept);
    }

    /// The terms of the curve through poses that were `gaps` apart.
    pub(super) fn terms(&self, gaps: &[f32; HISTORY - 1], span: f32) -> [Vec3; TERMS] {
        let [_, first, second, third] = RATE_SHARES.map(|share| self.rate_after(share * span));
        // Slopes within three times the chord's keep a cubic between its ends, so it cannot dip through a floor.
        let (chord, most) = (self.chords[0], 3.0 * self.chords[0]);
        let [start, end] = [-0.5, 0.5].map(|share| limited(chord + self.bend * (share * gaps[0]), most));
        let [a, b, c] = [-end, 2.0 * end + start - most, 2.0 * chord - end - start].map(|term| term * gaps[0]);
        [Vec3::ZERO, self.rate, first, second, third, a, b, c + self.revision]
    }

    /// The displacement expected after `seconds`.
    pub fn after(&self, seconds: f32) -> Vec3 {
        if self.acceleration == Vec3::ZERO && self.fleeting == 0.0 {
            return self.rate * seconds;
        }
        Course { rates: RATE_SHARES.map(|t| self.rate_after(t)), ..Course::default() }.at(seconds, 1.0).0
    }

    fn rate_after(&self, seconds: f32) -> Vec3 {
        let rate = self.rate + self.acceleration * (seconds / (1.0 + seconds / ACCELERATION_S));
        rate * (1.0 - self.fleeting * seconds / (seconds + FLEETING_S))
    }
}
