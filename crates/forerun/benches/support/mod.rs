//! What the benchmarks share: simulated traffic, a recorded crowd of clients, and timing.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod crowd;
pub mod plain;
pub mod screen;
pub mod traffic;

use std::fmt;
use std::time::Instant;

use forerun::{Config, Profile, Replication};

/// Fitted on simulated cars. Its network is a seventh of the size that `fit` makes from a long recording.
pub fn profile() -> Profile {
    Profile::from_bytes(include_bytes!("../../tests/fixtures/cars-v1.profile")).unwrap()
}

/// Samples, with networks fitted on simulated cars. They are narrower than those that `fit` makes from a long recording.
pub fn trained_samples(replication: Replication) -> Config {
    let profile = Profile::from_bytes(include_bytes!("../../tests/fixtures/cars-v2.profile")).unwrap();
    Config::builder().profile(&profile).replication(replication).build().unwrap()
}

/// As a game runs it: each update takes the model's curve, or a classical one where that has lately done better.
pub fn learned() -> Config {
    Config::builder().profile(&profile()).build().unwrap()
}

/// The model's curve for every update.
pub fn always_learned(replication: Replication) -> Config {
    let profile = profile();
    let model = profile.contents().kinds[0].learned.as_deref().unwrap().clone();
    Config::builder().profile(&profile).replication(replication.predictor(model)).build().unwrap()
}

/// Whether the command line names this part, or names none.
pub fn is_wanted(part: &str) -> bool {
    let named: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    named.is_empty() || named.iter().any(|name| name == part)
}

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
