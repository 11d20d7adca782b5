//! What the built-in formulas make of a history's positions, or of its orientations. They treat every axis alike.

use glam::Vec3;

use super::history::HISTORY;
use super::model::TERMS;
use crate::values::course::{Course, RATE_SHARES};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trend {
    /// The mean rate between each two poses, newest first, and how fast that changed.
    pub chords: [Vec3; HISTORY - 1],
    pub changes: [Vec3; HISTORY - 2],
    /// The estimates at the newest pose.
    pub rate: Vec3,
    acceleration: Vec3,
}

impl Trend {
    pub(super) fn new(chords: [Vec3; HISTORY - 1], gaps: &[f32; HISTORY - 1], step: f32) -> Self {
        let changes: [Vec3; HISTORY - 2] =
            std::array::from_fn(|index| (chords[index] - chords[index + 1]) * (2.0 / (gaps[index] + gaps[index + 1])));
        // A change of rate that rounding could explain is averaged away.
        let (jump, noise) = (chords[0] - chords[1], knob!("NOISE", 0.25) * step * (1.0 / gaps[0] + 1.0 / gaps[1]));
        let doubt = noise * noise / (noise * noise + jump.length_squared());
        let averaged = chords[0] - jump * (doubt * gaps[1] / (gaps[0] + gaps[1]));
        // Only an acceleration that has lasted is carried on, since an impact's is over at once.
        let limit = changes[1] * knob!("LIMIT", 2.0);
        let lasting = changes[0].clamp(limit.min(Vec3::ZERO), limit.max(Vec3::ZERO)).lerp(changes[0], knob!("RAW", 0.2));
        // An axis that has not moved since the pose before has stopped, on a floor or against a wall.
        let moving = Vec3::select(chords[0].cmpeq(Vec3::ZERO), Vec3::ZERO, Vec3::ONE);
        let acceleration = lasting * (1.0 - doubt) * moving;
        Self { chords, changes, rate: (averaged + acceleration * (gaps[0] / 2.0 * knob!("KV", 0.9))) * moving, acceleration }
    }

    /// The terms of the curve, if the pose before was `gaps[0]` earlier.
    pub(super) fn terms(&self, gaps: &[f32; HISTORY - 1], span: f32) -> [Vec3; TERMS] {
        let [_, first, second, third] = RATE_SHARES.map(|share| self.rate_after(share * span));
        // Slopes within three times the chord's keep a cubic between its ends, so it cannot dip through a floor.
        let (chord, most) = (self.chords[0], 3.0 * self.chords[0]);
        let limited = |slope: Vec3| slope.clamp(most.min(Vec3::ZERO), most.max(Vec3::ZERO));
        let (start, end) = (limited(chord.lerp(self.chords[1], gaps[0] / (gaps[0] + gaps[1]))), limited(self.rate));
        let [a, b, c] = [-end, 2.0 * end + start - most, 2.0 * chord - end - start].map(|term| term * gaps[0]);
        [Vec3::ZERO, self.rate, first, second, third, a, b, c]
    }

    /// The displacement expected after `seconds`.
    pub fn after(&self, seconds: f32) -> Vec3 {
        Course { rates: RATE_SHARES.map(|t| self.rate_after(t)), ..Course::default() }.at(seconds, 1.0).0
    }

    /// The acceleration dies away over about a tenth of a second.
    fn rate_after(&self, seconds: f32) -> Vec3 {
        self.rate + self.acceleration * (seconds / (1.0 + seconds / knob!("TAU", 0.1)))
    }
}
