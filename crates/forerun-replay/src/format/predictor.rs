//! Predicts one number from its past, by whichever of five formulas has lately been the nearest.
//!
//! It uses only the floating-point operations that give the same bits on every CPU.

use super::coder::{Coder, Hint, NumberModel};
use super::nearest;

const FORMULAS: usize = 5;
/// A score is about this many times a formula's mean error.
const SCORE_UNITS: u32 = 16;
/// Scores mean nothing until a number has been coded this often.
const WARM: u8 = 2;

/// A model for numbers that are expected to miss by no bits, one, and more, and one for those that are not yet warm.
pub type ResidualModels = [NumberModel; 4];

#[derive(Clone, Copy, Debug, Default)]
pub struct Predictor {
    /// Steps a microsecond, and how much that last changed.
    rate: f64,
    change: f64,
    scores: [u32; FORMULAS],
    count: u8,
    was_exact: bool,
}

/// How a number got to its next value.
#[derive(Clone, Copy)]
pub struct Move {
    pub steps: i64,
    pub micros: f64,
    /// Its rate, where other numbers tell it.
    pub known_rate: Option<f64>,
}

impl Predictor {
    fn guesses(&self, Move { micros, known_rate, .. }: Move) -> [i64; FORMULAS] {
        let Self { rate, change, .. } = *self;
        let rates = [0.0, rate, rate + change, rate - change / 2.0, known_rate.unwrap_or(rate + change / 2.0)];
        rates.map(|rate| nearest(rate * micros))
    }

    /// Returns the steps that were coded.
    pub fn code(&mut self, coder: &mut Coder<'_>, models: &mut ResidualModels, given: Move) -> i64 {
        let best = (1..FORMULAS).fold(0, |best, next| if self.scores[next] < self.scores[best] { next } else { best });
        let bits = u32::BITS - (self.scores[best] / SCORE_UNITS).leading_zeros();
        let (formula, bits, model) =
            if self.count < WARM { (FORMULAS - 1, 5, 3) } else { (best, bits, bits.min(2) as usize) };
        let (guess, hint) = (self.guesses(given)[formula], Hint { bits, follows_zero: self.was_exact });
        let residual = coder.number(&mut models[model], hint, given.steps.wrapping_sub(guess));
        let steps = guess.wrapping_add(residual);
        self.learn(Move { steps, ..given });
        self.was_exact = residual == 0;
        steps
    }

    pub fn learn(&mut self, coded: Move) {
        for (guess, score) in self.guesses(coded).into_iter().zip(&mut self.scores) {
            let error = guess.abs_diff(coded.steps).min(1 << 24) as u32;
            *score = if self.count < WARM { SCORE_UNITS * error } else { *score - score.div_ceil(8) + 2 * error };
        }
        let rate = if coded.micros > 0.0 { coded.steps as f64 / coded.micros } else { 0.0 };
        (self.rate, self.change) = (rate, if self.count == 0 { 0.0 } else { rate - self.rate });
        self.count = WARM.min(self.count + 1);
    }

    pub fn stop(&mut self) {
        (self.rate, self.change) = (0.0, 0.0);
    }
}
