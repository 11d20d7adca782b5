//! The experiments of Predictive Simulation (Gutmann and Konagaya), and its loop of server and thin client.

mod client;
mod datagrams;
mod latency;
mod networks;
mod recorded;
mod regressions;
mod rig;
mod server;
mod session;

use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::ForecastError;
use forerun_compare::Study;
use forerun_learn::forecast::FitError;
use forerun_trace::Trace;

pub use client::{Client, Mismatch};
pub use rig::{Errors, Rig};
pub use server::Server;
pub use session::{Outcome, Session};

/// Why a study could not be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum XrError {
    /// The forecaster refused a setting or a trace.
    #[error(transparent)]
    Forecast(#[from] ForecastError),
    /// The networks could not be trained.
    #[error(transparent)]
    Fit(#[from] FitError),
    /// There is nothing to score.
    #[error("the traces have no tracked points that last a quarter of a second plus the horizon")]
    NothingToScore,
}

/// The paper's experiments on a model of its rig. `timed` adds Figure 1, which reads the clock and uses loopback sockets.
///
/// # Errors
/// If the effort is out of range.
pub fn reproduce(options: &forerun_learn::forecast::Options, timed: bool) -> Result<Study, XrError> {
    let mut study = Study {
        title: "Predictive Simulation (Gutmann and Konagaya)".into(),
        notes: vec!["All motion here is simulated. ALVR and WiVRn are modelled, not run.".into()],
        ..Study::default()
    };
    let rig = Rig::ideal(options.seed);
    study.tables.push(rig::settings_table());
    if timed {
        latency::figure_1(&mut study)?;
    }
    study.tables.push(regressions::table_1(options.seed)?);
    regressions::figure_3(|method| regressions::measure(&rig, method), &mut study)?;
    study.tables.push(regressions::methods(&rig)?);
    study.tables.push(networks::section_7(&rig, options)?);
    study.tables.push(session::table(options.seed)?);
    Ok(study)
}

/// Every method on recorded tracked points.
///
/// The networks are fitted to `training` if there is any. Otherwise they come from `model`, or are left out.
///
/// # Errors
/// If the traces have no tracked points to score, or the horizon or the effort is out of range.
pub fn on_recordings(
    traces: &[Trace],
    training: &[Trace],
    model: Option<&Arc<ForecastModel>>,
    horizon: Duration,
    options: &forerun_learn::forecast::Options,
) -> Result<Study, XrError> {
    recorded::study(traces, training, model, horizon, options)
}
