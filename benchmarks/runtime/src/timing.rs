//! Timing in rounds, so that a slow spell of the machine falls on everything that is compared.

use std::fmt;
use std::time::Instant;

pub fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    *seconds += start.elapsed().as_secs_f64();
    result
}

/// The quartiles of some rounds.
pub struct Spread([f64; 3]);

impl Spread {
    pub fn of(rounds: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = rounds.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        Self([1, 2, 3].map(|quarter| sorted[quarter * sorted.len() / 4]))
    }

    /// Of each round's ratio, so that a slow spell of the machine falls on both.
    pub fn of_ratio(above: &[f64], below: &[f64]) -> Self {
        Self::of(above.iter().zip(below).map(|(above, below)| above / below))
    }

    pub fn median(&self) -> f64 {
        self.0[1]
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, median, high] = self.0;
        f.pad(&format!("{median:.2} ({low:.2} to {high:.2})"))
    }
}
