//! Chooses between a profile's networks and the built-in formulas, by how each has lately done on one entity.
//!
//! So a profile gives way on motion, a map or tolerances that it does not know.

use crate::values::{Curve, Placement};

/// A miss in a rate counts as what it would come to in this many seconds, which is about when the next sample comes.
const HORIZON_S: f32 = 0.1;
/// The errors are averaged over about this many samples.
const WINDOW: u8 = 40;
/// The networks lead until their error is this many times the formulas'. They also code for less.
const BAD_PATCH: f32 = 1.1;
/// Their head start in tolerances, over all those samples, so that an unlucky one does not replace them.
const HEAD_START: f32 = 1.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Contest {
    /// Of the formulas and of the networks, in tolerances.
    errors: [f32; 2],
    count: u8,
}

impl Contest {
    /// Scores the `[plain, trained]` curves of one sample against the `truth`, and says whether the trained one leads.
    pub fn score(&mut self, truth: &Placement, curves: [&Curve; 2], [metres, radians]: [f32; 2]) -> bool {
        self.count = (self.count + 1).min(WINDOW);
        for (error, curve) in self.errors.iter_mut().zip(curves) {
            let miss = truth.offset_from(&curve.origin());
            let distance = miss.position.length() + HORIZON_S * miss.velocity.length();
            let angle = miss.rotation.length() + HORIZON_S * miss.angular_velocity.length();
            *error += (distance / metres + angle / radians - *error) / f32::from(self.count);
        }
        self.errors[1] <= BAD_PATCH * self.errors[0] + HEAD_START / f32::from(self.count)
    }
}
