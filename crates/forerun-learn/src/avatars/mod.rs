//! Fits Smart Reckoning and AntReckoning.

mod ant;
mod entries;
mod examples;
mod recording;
mod reptree;
mod smart;

use std::time::Duration;

use forerun::fitting::avatars::{AvatarModels, PredictionStep};
pub use forerun::fitting::avatars::{Learner, View};
use forerun::fitting::{KindProfile, Windows};
use forerun_trace::Trace;
use rayon::prelude::*;

pub use self::ant::{replay_forces, train_ant, train_ant_without_pheromone};
pub use self::entries::Entries;
pub use self::examples::{Phase, PhaseExamples};
pub use self::recording::{Move, StepFrame, SteppedTrace};
pub use self::smart::{train_phase, train_smart};
use crate::Options;

/// The settings of the paper's methods.
#[derive(Clone, Debug)]
pub struct AvatarOptions {
    /// What an avatar sees.
    pub view: View,
    /// Dead reckoning holds if it ends a step within this many metres.
    pub tolerance: f64,
    /// How far ahead to predict. By default, the shortest step over which dead reckoning fails as often as it did in
    /// the paper, and at most the paper's one second.
    pub step: Option<Duration>,
    /// Entries past this many are thinned evenly. The default is about the size of the paper's training set.
    pub most_entries: usize,
    /// How the sender will estimate velocities.
    pub windows: Windows,
    /// The same seed gives the same models.
    pub seed: u64,
}

impl Default for AvatarOptions {
    fn default() -> Self {
        Self {
            view: View::default(),
            tolerance: 0.3,
            step: None,
            most_entries: 20_000,
            windows: Windows::default(),
            seed: 1,
        }
    }
}

impl AvatarOptions {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<(), AvatarError> {
        let step = self.given_step().unwrap_or(PredictionStep { seconds: 1.0, tolerance: self.tolerance as f32 });
        match (step.is_valid(), self.view.is_valid()) {
            (false, _) => Err(AvatarError::PredictionStep),
            (_, false) => Err(AvatarError::View),
            _ => Ok(()),
        }
    }

    fn given_step(&self) -> Option<PredictionStep> {
        self.step.map(|step| PredictionStep { seconds: step.as_secs_f32(), tolerance: self.tolerance as f32 })
    }
}

/// Why the paper's methods could not be fitted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AvatarError {
    /// The step or the tolerance is out of range.
    #[error("the step must be from 10ms to 10s, and the tolerance from 0.1mm to 1km")]
    PredictionStep,
    /// The view is out of range.
    #[error("a view holds at most 16 neighbours, reaches from 1mm to 1000km, and is at most 360deg wide")]
    View,
    /// There is too little motion.
    #[error("entities of kind {kind:?} make {found} steps in all, and at least {} are needed", entries::MIN_ENTRIES)]
    TooFewEntries {
        /// The kind to predict.
        kind: String,
        /// How many entries it has.
        found: usize,
    },
}

/// For [`crate::fit()`]: adds every method to a kind whose sender is already tuned.
pub(crate) fn add_models(kind: &mut KindProfile, traces: &[Trace], options: &Options) -> Result<(), AvatarError> {
    let usual = AvatarOptions::default();
    let options = AvatarOptions {
        tolerance: options.tolerance.into(),
        most_entries: (usual.most_entries as f32 * options.effort.clamp(0.05, 2.0)) as usize,
        windows: kind.codings.first().map_or(usual.windows, |coding| coding.tuning.windows),
        seed: options.seed,
        ..usual
    };
    kind.avatars = fit(traces, &kind.name, &options)?;
    Ok(())
}

/// Trains every method for one kind, with entities of all kinds as its neighbours. A kind that hardly moves gets
/// models that leave it to dead reckoning, so that a method can be chosen for a whole profile.
pub fn fit(traces: &[Trace], kind: &str, options: &AvatarOptions) -> Result<AvatarModels, AvatarError> {
    Ok(train_all(&Entries::new(traces, kind, options)?, options.seed))
}

/// Smart Reckoning with each of the four learners, and AntReckoning.
pub fn train_all(entries: &Entries, seed: u64) -> AvatarModels {
    let smart = Learner::ALL.par_iter().map(|&learner| train_smart(entries, learner, seed)).collect();
    AvatarModels { smart, ant: Some(train_ant(entries)) }
}

#[cfg(test)]
mod tests;
