//! The flags of a study that can run on the user's traces, with models fitted here or before.

use std::path::PathBuf;

use forerun::Profile;
use forerun_trace::Trace;

use crate::trace_args::TraceArgs;
use crate::{output, profile};

#[derive(clap::Args)]
pub struct RecordingArgs {
    /// Traces to measure on, in place of simulated motion
    #[arg(value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Other traces, to fit the models to
    #[arg(long, value_name = "TRACE", num_args = 1.., requires = "traces")]
    train: Vec<PathBuf>,
    /// A profile from `fit --papers` on other traces, in place of a fit here
    #[arg(long, requires = "traces", conflicts_with = "train")]
    profile: Option<PathBuf>,
    /// The same seed gives the same figures, apart from timings
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    #[command(flatten)]
    reading: TraceArgs,
}

/// With no `traces`, the study simulates its own.
pub struct Recordings {
    pub traces: Vec<Trace>,
    pub training: Vec<Trace>,
    pub profile: Option<Profile>,
}

impl RecordingArgs {
    pub fn files(&self) -> Vec<&PathBuf> {
        self.traces.iter().chain(&self.train).chain(&self.profile).collect()
    }

    pub fn read(&self) -> anyhow::Result<Recordings> {
        let profile = self.profile.as_deref().map(profile::load).transpose()?;
        let (traces, training) = (self.reading.read_all(&self.traces)?, self.reading.read_all(&self.train)?);
        if profile.iter().any(|profile| traces.iter().any(|trace| forerun_learn::was_fitted_on(profile, trace))) {
            output::warn("the profile was fitted on these traces, so its figures are too good");
        }
        Ok(Recordings { traces, training, profile })
    }
}
