//! Chooses each update's kind of curve, by how each kind has lately done on that entity.
//!
//! The sender makes every kind of prediction a few times a second, sends none of them, and scores them when their
//! time comes. So a learned model that meets a strange motion or an unseen place gives way to dead reckoning.

use std::time::Duration;

use glam::{DVec3, Vec3};

use super::batch::{Batch, CurveKind};
use super::{Classical, Curve};
use crate::Time;
use crate::rules::{Prediction, Rules};
use crate::tracker::Tracker;

/// The first five of [`CurveKind::ALL`]: two variants of the learned model, then the moving laws.
const ENTRANTS: usize = 5;
const FIRST_LAW: usize = 2;
/// The weight of a new round in each score. Laws take turns within a second, a strange motion shows within a few, and
/// a strange place may mislead only now and then, so it is remembered for minutes.
const FAST: f32 = 0.4;
const SLOW: f32 = 0.05;
const LASTING: f32 = 0.002;
/// The learned model's head start, in rounds of recent error, so that one unlucky round does not unseat it.
const HEAD_START: f32 = 1.5;
/// By this factor it may trail over a few seconds, while it leads in the long run.
const BAD_PATCH: f32 = 1.3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Contest {
    /// When the open round is judged, and each entrant's position and velocity for then.
    round: Option<(Time, [(DVec3, Vec3); ENTRANTS])>,
    fast: [f32; ENTRANTS],
    slow: [f32; ENTRANTS],
    lasting: [f32; ENTRANTS],
}

/// The kind of curve for an update, and whether it is expected to last and so deserves fine steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Choice {
    pub curve: CurveKind,
    pub fine: bool,
}

impl Contest {
    pub fn abandon_round(&mut self) {
        self.round = None;
    }

    /// Scores the open round if its time has come. Returns whether a new one should be entered.
    pub fn judge(&mut self, tracker: &Tracker, rules: &Rules) -> bool {
        let motion = tracker.motion();
        if let Some((due, guesses)) = self.round.take_if(|round| round.0 <= motion.time) {
            let late = motion.time.secs_since(due) as f32;
            for (entrant, (position, velocity)) in guesses.into_iter().enumerate() {
                let error = ((position - motion.placement.position).as_vec3() + velocity * late).length();
                self.fast[entrant] += FAST * (error - self.fast[entrant]);
                self.slow[entrant] += SLOW * (error - self.slow[entrant]);
                self.lasting[entrant] += LASTING * (error - self.lasting[entrant]);
            }
        }
        self.round.is_none() && tracker.still_for().is_none() && !matches!(rules.prediction, Prediction::Fixed(_))
    }

    /// Asks `batch` for the curves that [`Self::open_round`] takes.
    pub fn enter(tracker: &Tracker, rules: &Rules, batch: &mut Batch) {
        let variants = rules.prediction.variants();
        for variant in 0..variants {
            batch.push(rules.index, CurveKind::Own(variant), tracker.motion());
        }
    }

    /// Starts a round, taking this entity's share of `curves`.
    pub fn open_round<'a>(&mut self, tracker: &Tracker, rules: &Rules, curves: &mut impl Iterator<Item = &'a Curve>) {
        let motion = tracker.motion();
        let due = motion.time + Duration::from_secs_f32(rules.prediction.round_s());
        let guess = |curve: &Curve| {
            let placement = curve.at(due);
            (placement.position, placement.velocity)
        };
        let mut guesses = [(DVec3::ZERO, Vec3::ZERO); ENTRANTS];
        for (slot, law) in guesses[FIRST_LAW..].iter_mut().zip(Classical::MOVING) {
            *slot = guess(&usable(law, tracker).curve(motion));
        }
        for (variant, curve) in curves.take(rules.prediction.variants().into()).enumerate() {
            guesses[variant..FIRST_LAW].fill(guess(curve));
        }
        self.round = Some((due, guesses));
    }

    pub fn choose(&self, tracker: &Tracker, rules: &Rules) -> Choice {
        let fine = |curve| Choice { curve, fine: true };
        let coarse = |curve| Choice { curve, fine: false };
        let best_law = || {
            // A model's fallback must be no worse than any one law, so it does not gamble on the last few rounds.
            let scores = if matches!(rules.prediction, Prediction::Learned(_)) { &self.lasting } else { &self.fast };
            let index = (0..3).min_by(|&a, &b| scores[FIRST_LAW + a].total_cmp(&scores[FIRST_LAW + b]));
            CurveKind::Classical(usable(Classical::MOVING[index.unwrap_or(0)], tracker))
        };
        let variant = match &rules.prediction {
            Prediction::Learned(model) if model.is_familiar(tracker.motion()) => self.leading_variant(),
            _ => None,
        };
        match (tracker.law(), variant) {
            _ if tracker.is_still() => fine(CurveKind::Rest),
            _ if matches!(rules.prediction, Prediction::Fixed(_)) => coarse(CurveKind::Own(0)),
            // A learned model keeps a falling or circling thing, because it knows the floor and the walls.
            (Some(law @ Classical::Linear), _) | (Some(law), None) => fine(CurveKind::Classical(law)),
            (_, Some(variant)) => coarse(CurveKind::Own(variant)),
            _ => coarse(best_law()),
        }
    }

    /// The variant of the learned model to use, if it leads the classical laws.
    fn leading_variant(&self) -> Option<u8> {
        let best_law = |scores: &[f32; ENTRANTS]| scores[FIRST_LAW..].iter().copied().fold(f32::INFINITY, f32::min);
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
