//! Chooses each update's kind of curve, by how each kind has lately done on that entity.
//!
//! A few times a second, the sender starts a round: it makes every kind of prediction without sending any, and later
//! scores each against the truth. So a learned model gives way to dead reckoning on motion or maps that it does not
//! know.

use std::time::Duration;

use glam::{DVec3, Vec3};

use super::batch::{Batch, CurveKind};
use super::{Classical, Curve};
use crate::seams::predict::Prediction;
use crate::seams::predict::tracker::Tracker;
use crate::values::Time;

/// The first five of [`CurveKind::ALL`]: two variants of the learned model, then the three moving classical predictors.
const CANDIDATES: usize = 5;
const FIRST_LAW: usize = 2;
/// The weight of a new round in each of three moving averages of the error. The best classical predictor can change
/// within a second. Unfamiliar motion shows within a few seconds. An unfamiliar map may cause only occasional errors,
/// so that average covers minutes.
const FAST: f32 = 0.4;
const SLOW: f32 = 0.05;
const LASTING: f32 = 0.002;
/// The learned model's head start, in rounds of recent error, so that one unlucky round does not replace it.
const HEAD_START: f32 = 1.5;
/// If the learned model leads in the long run, its error over a few seconds may be this many times the best other's.
const BAD_PATCH: f32 = 1.3;

#[derive(Clone, Debug, Default)]
pub(crate) struct CurveSelector {
    /// When the open round is scored, and the position and velocity that each candidate predicts for then.
    round: Option<(Time, [(DVec3, Vec3); CANDIDATES])>,
    fast: [f32; CANDIDATES],
    slow: [f32; CANDIDATES],
    lasting: [f32; CANDIDATES],
}

/// The kind of curve for an update. One that is expected to last a long time gets `fine` quantiser steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CurveChoice {
    pub curve: CurveKind,
    pub fine: bool,
}

impl CurveSelector {
    pub fn abandon_round(&mut self) {
        self.round = None;
    }

    /// Scores the open round if its time has come. Returns whether a new one should start.
    pub fn score_round(&mut self, tracker: &Tracker, prediction: &Prediction) -> bool {
        let motion = tracker.motion();
        if let Some((due, guesses)) = self.round.take_if(|round| round.0 <= motion.time) {
            let late = motion.time.secs_since(due) as f32;
            for (candidate, (position, velocity)) in guesses.into_iter().enumerate() {
                let error = ((position - motion.placement.position).as_vec3() + velocity * late).length();
                self.fast[candidate] += FAST * (error - self.fast[candidate]);
                self.slow[candidate] += SLOW * (error - self.slow[candidate]);
                self.lasting[candidate] += LASTING * (error - self.lasting[candidate]);
            }
        }
        self.round.is_none() && tracker.still_for().is_none() && !matches!(prediction, Prediction::Fixed(_))
    }

    /// Asks `batch` for the curves that [`Self::open_round`] takes.
    pub fn request_curves(tracker: &Tracker, prediction: &Prediction, group: usize, batch: &mut Batch) {
        let variants = prediction.variants();
        for variant in 0..variants {
            batch.push(group, CurveKind::Own(variant), tracker.motion());
        }
    }

    /// Starts a round, taking this entity's share of `curves`.
    pub fn open_round<'a>(
        &mut self,
        tracker: &Tracker,
        prediction: &Prediction,
        curves: &mut impl Iterator<Item = &'a Curve>,
    ) {
        let motion = tracker.motion();
        let due = motion.time + Duration::from_secs_f32(prediction.round_s());
        let guess = |curve: &Curve| {
            let placement = curve.at(due);
            (placement.position, placement.velocity)
        };
        let mut guesses = [(DVec3::ZERO, Vec3::ZERO); CANDIDATES];
        for (slot, law) in guesses[FIRST_LAW..].iter_mut().zip(Classical::MOVING) {
            *slot = guess(&usable(law, tracker).curve(motion));
        }
        for (variant, curve) in curves.take(prediction.variants().into()).enumerate() {
            guesses[variant..FIRST_LAW].fill(guess(curve));
        }
        self.round = Some((due, guesses));
    }

    pub fn choose(&self, tracker: &Tracker, prediction: &Prediction) -> CurveChoice {
        let fine = |curve| CurveChoice { curve, fine: true };
        let coarse = |curve| CurveChoice { curve, fine: false };
        let best_law = || {
            // The fallback for a learned model must be no worse than any fixed predictor, so it uses the long-run
            // scores.
            let scores = if matches!(prediction, Prediction::Learned(_)) { &self.lasting } else { &self.fast };
            let index = (0..3).min_by(|&a, &b| scores[FIRST_LAW + a].total_cmp(&scores[FIRST_LAW + b]));
            CurveKind::Classical(usable(Classical::MOVING[index.unwrap_or(0)], tracker))
        };
        let variant = match prediction {
            Prediction::Learned(model) if model.is_familiar(tracker.motion()) => self.leading_variant(),
            _ => None,
        };
        match (tracker.law(), variant) {
            _ if tracker.is_still() => fine(CurveKind::Rest),
            _ if matches!(prediction, Prediction::Fixed(_)) => coarse(CurveKind::Own(0)),
            // A straight line needs no model. A falling or circling entity stays with the learned model, which knows
            // where the floor and the walls are.
            (Some(law @ Classical::Linear), _) | (Some(law), None) => fine(CurveKind::Classical(law)),
            (_, Some(variant)) => coarse(CurveKind::Own(variant)),
            _ => coarse(best_law()),
        }
    }

    /// The variant of the learned model to use, if it beats the classical predictors.
    fn leading_variant(&self) -> Option<u8> {
        let best_law = |scores: &[f32; CANDIDATES]| scores[FIRST_LAW..].iter().copied().fold(f32::INFINITY, f32::min);
        let head_start = HEAD_START * best_law(&self.fast);
        let variant = usize::from(self.lasting[1] + LASTING * head_start < self.lasting[0]);
        let leads = self.lasting[variant] <= best_law(&self.lasting) + LASTING * head_start
            && self.slow[variant] <= BAD_PATCH * best_law(&self.slow) + SLOW * head_start;
        leads.then_some(variant as u8)
    }
}

/// An impact's acceleration lasts one step, so it must not be extrapolated.
fn usable(law: Classical, tracker: &Tracker) -> Classical {
    if law == Classical::Accelerating && !tracker.is_accelerating_smoothly() { Classical::Linear } else { law }
}
