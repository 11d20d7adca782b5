//! Chooses between a profile's networks and the built-in formulas, by how each has lately drawn one entity.
//!
//! So a profile gives way on motion, a map or tolerances that it does not know.

use std::time::Duration;

use crate::values::stats::Average;
use crate::values::{Curve, Motion, Placement, Time};

/// A round's guesses are for this far ahead, which is about when the next sample comes.
const HORIZON: Duration = Duration::from_millis(100);
/// A round that would be scored later than this says more about the pause than about the guesses.
const LATEST_S: f32 = 0.4;
/// The errors are averaged over about this many rounds. After so many, there is a rest between rounds.
const WINDOW: u32 = 24;
const REST: Duration = Duration::from_millis(300);
/// The networks lead until their error is this many times the formulas', ahead of a sample or behind it. They also code
/// for less, and the errors behind are small.
const BAD_PATCH: [f64; 2] = [1.15, 1.5];
/// Their head start ahead and behind, in tolerances over all those rounds, so that an unlucky one does not replace
/// them.
const HEAD_START: [f64; 2] = [2.0, 1.0];
/// No round counts for more tolerances than this, so that one impact does not decide.
const WORST: f32 = 8.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Contest {
    /// What the formulas and the networks expect at `due`, if a round is open.
    guesses: Option<[Placement; 2]>,
    due: Time,
    /// Their errors in tolerances, there and on the way to each round's sample.
    ahead: [Average<WINDOW>; 2],
    behind: [Average<WINDOW>; 2],
}

impl Contest {
    pub fn networks_lead(&self) -> bool {
        [&self.ahead, &self.behind].into_iter().enumerate().all(|(side, [plain, trained])| {
            trained.get() <= BAD_PATCH[side] * plain.get() + HEAD_START[side] / f64::from(plain.count().max(1))
        })
    }

    pub fn abandon_round(&mut self) {
        self.guesses = None;
    }

    /// Scores the open round against the `truth` if its time has come. Returns whether a new one should start.
    pub fn score_round(&mut self, truth: &Motion, tolerances: [f32; 2]) -> bool {
        let late = truth.time.secs_since(self.due) as f32;
        if let Some(guesses) = self.guesses.take_if(|_| late >= 0.0).filter(|_| late <= LATEST_S) {
            score(&mut self.ahead, guesses.map(|guess| guess.coasted(late)), &truth.placement, tolerances);
        }
        self.guesses.is_none() && (self.ahead[0].count() < WINDOW || self.due + REST <= truth.time)
    }

    /// Starts a round with the `[plain, trained]` curves of one sample, and scores them on a pose that led to it.
    pub fn open_round(&mut self, curves: [&Curve; 2], (time, passed): (Time, Placement), tolerances: [f32; 2]) {
        score(&mut self.behind, curves.map(|curve| curve.at(time)), &passed, tolerances);
        self.due = curves[0].start() + HORIZON;
        self.guesses = Some(curves.map(|curve| curve.at(self.due)));
    }
}

fn score(errors: &mut [Average<WINDOW>; 2], guesses: [Placement; 2], truth: &Placement, [metres, radians]: [f32; 2]) {
    for (error, guess) in errors.iter_mut().zip(guesses) {
        let miss = truth.offset_from(&guess);
        error.add((miss.position.length() / metres + miss.rotation.length() / radians).min(WORST).into());
    }
}
