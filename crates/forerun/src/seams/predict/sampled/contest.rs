//! Chooses between a profile's networks and the built-in formulas, by how each has lately drawn one entity.
//!
//! So a profile gives way on motion, a map or tolerances that it does not know.

use std::time::Duration;

use crate::values::{Curve, Motion, Placement, Time};

/// A round's guesses are for this far ahead, which is about when the next sample comes.
const HORIZON: Duration = Duration::from_millis(100);
/// A round that would be scored later than this says more about the pause than about the guesses.
const LATEST_S: f32 = 0.4;
/// The errors are averaged over about this many rounds. After so many, there is a rest between rounds.
const WINDOW: f32 = 24.0;
const REST: Duration = Duration::from_millis(300);
/// The networks lead until their error is this many times the formulas', ahead of a sample or behind it. They also code
/// for less, and the errors behind are small.
const BAD_PATCH: [f32; 2] = [1.15, 1.5];
/// Their head start ahead and behind, in tolerances over all those rounds, so that an unlucky one does not replace
/// them.
const HEAD_START: [f32; 2] = [2.0, 1.0];
/// No round counts for more tolerances than this, so that one impact does not decide.
const WORST: f32 = 8.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Contest {
    /// What the formulas and the networks expect at `due`, if a round is open.
    guesses: Option<[Placement; 2]>,
    due: Time,
    /// Their errors there, and on the way to each round's sample.
    ahead: Errors,
    behind: Errors,
}

/// The running means of `[plain, trained]`, in tolerances.
#[derive(Clone, Debug, Default)]
struct Errors {
    means: [f32; 2],
    rounds: f32,
}

impl Errors {
    fn add(&mut self, guesses: [Placement; 2], truth: &Placement, [metres, radians]: [f32; 2]) {
        self.rounds = (self.rounds + 1.0).min(WINDOW);
        for (mean, guess) in self.means.iter_mut().zip(guesses) {
            let miss = truth.offset_from(&guess);
            let error = (miss.position.length() / metres + miss.rotation.length() / radians).min(WORST);
            *mean += (error - *mean) / self.rounds;
        }
    }
}

impl Contest {
    pub fn networks_lead(&self) -> bool {
        [&self.ahead, &self.behind].into_iter().enumerate().all(
            |(side, &Errors { means: [plain, trained], rounds })| {
                trained <= BAD_PATCH[side] * plain + HEAD_START[side] / rounds.max(1.0)
            },
        )
    }

    pub fn abandon_round(&mut self) {
        self.guesses = None;
    }

    /// Scores the open round against the `truth` if its time has come. Returns whether a new one should start.
    pub fn score_round(&mut self, truth: &Motion, tolerances: [f32; 2]) -> bool {
        let late = truth.time.secs_since(self.due) as f32;
        if let Some(guesses) = self.guesses.take_if(|_| late >= 0.0).filter(|_| late <= LATEST_S) {
            self.ahead.add(guesses.map(|guess| guess.coasted(late)), &truth.placement, tolerances);
        }
        self.guesses.is_none() && (self.ahead.rounds < WINDOW || self.due + REST <= truth.time)
    }

    /// Starts a round with the `[plain, trained]` curves of one sample, and scores them on a pose that led to it.
    pub fn open_round(&mut self, curves: [&Curve; 2], (time, passed): (Time, Placement), tolerances: [f32; 2]) {
        self.behind.add(curves.map(|curve| curve.at(time)), &passed, tolerances);
        self.due = curves[0].start() + HORIZON;
        self.guesses = Some(curves.map(|curve| curve.at(self.due)));
    }
}
