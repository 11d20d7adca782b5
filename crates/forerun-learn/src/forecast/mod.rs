//! Fits the forecaster's model to traces of tracked points.

pub(crate) mod augment;
pub(crate) mod clips;
mod examples;
mod linear;
mod network;
mod recurrent;

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::forecast::{ForecastModel, UncheckedForecastModel};
use forerun::forecast::{ForecastError, Method};
use forerun_infer::ModelError;
use forerun_lab::forecast::score;
use forerun_trace::Trace;

use clips::Clips;

/// The horizon at which a network must beat the adaptive forecast to be kept.
const VALIDATION_HORIZON: Duration = Duration::from_millis(40);
/// The share of the progress that the paper's networks take.
const PAPERS_SHARE: f32 = 0.6;

/// Settings for [`fit`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The same seed and traces give the same model.
    pub seed: u64,
    /// Scales the training steps; 1 is the default.
    pub effort: f32,
    /// Also trains the paper's GRU and LSTM for each latency from 10 to 100 ms.
    pub papers: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 1, effort: 1.0, papers: false }
    }
}

impl Options {
    fn steps(&self, at_default_effort: usize) -> Result<usize, FitError> {
        if !(self.effort > 0.0 && self.effort <= 1000.0) {
            return Err(FitError::Effort(self.effort));
        }
        Ok((at_default_effort as f32 * self.effort).ceil() as usize)
    }
}

/// Why no model could be fitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FitError {
    /// No trace has a `point` column.
    #[error("the traces have no tracked points")]
    NoPoints,
    /// There is too little unbroken motion for the paper's networks.
    #[error("the traces are too short to train a recurrent network on")]
    TooShort,
    /// The effort is not above 0 and at most 1,000.
    #[error("the effort must be above 0 and at most 1000, not {0}")]
    Effort(f32),
    /// The forecaster refuses the traces.
    #[error(transparent)]
    Forecast(#[from] ForecastError),
    /// Training gave a network that cannot be run.
    #[error("training failed: {0}")]
    Network(#[from] ModelError),
    /// Training gave a model that a profile would refuse.
    #[error("training failed: {0}")]
    Model(&'static str),
}

/// Learns to forecast the tracked points in the traces, and says in a few lines how well that went.
///
/// An eighth of the play is held out. If the network does not beat the adaptive forecast there, or there is too little
/// play to tell, the model is left without one. `progress` is called with the share done.
///
/// # Errors
/// If there are no tracked points, an entity has too many, or the effort is out of range.
pub fn fit(
    traces: &[Trace],
    options: &Options,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(ForecastModel, String), FitError> {
    options.steps(0)?;
    let clips = Clips::cut(traces)?;
    let share = if options.papers { 1.0 - PAPERS_SHARE } else { 1.0 };
    let network = network::fit(&clips, options, &|done| progress(done * share))?;
    let mut parts = UncheckedForecastModel { network, latency_models: Vec::new() };
    let mut summary = validate(&clips, &mut parts)?;
    if options.papers {
        let latencies: Vec<_> = (1..=10).map(|tens| Duration::from_millis(10 * tens)).collect();
        parts.latency_models =
            recurrent::fit(&clips, &latencies, options, &|done| progress(share + done * PAPERS_SHARE))?;
        summary += match parts.latency_models.is_empty() {
            true => "\nThere is too little play for the paper's GRU and LSTM.",
            false => "\nThe paper's GRU and LSTM were fitted for each latency from 10 to 100 ms.",
        };
    }
    progress(1.0);
    Ok((parts.try_into().map_err(FitError::Model)?, summary))
}

/// Fits only the paper's GRU and LSTM, for these latencies.
///
/// # Errors
/// As for [`fit`], and if the traces are too short or a latency is not from 1 ms to 1 s.
pub fn fit_recurrent(traces: &[Trace], latencies: &[Duration], options: &Options) -> Result<ForecastModel, FitError> {
    let latency_models = recurrent::fit(&Clips::cut(traces)?, latencies, options, &|_| {})?;
    if latency_models.is_empty() {
        return Err(FitError::TooShort);
    }
    UncheckedForecastModel { network: None, latency_models }.try_into().map_err(FitError::Model)
}

/// Runs the real forecaster on the held-out clips, drops the network if it loses, and says what happened.
fn validate(clips: &Clips, parts: &mut UncheckedForecastModel) -> Result<String, FitError> {
    let model = Arc::new(ForecastModel::try_from(parts.clone()).map_err(FitError::Model)?);
    let scored = |method| score(&clips.held_out, Some(&model), method, VALIDATION_HORIZON);
    let held = scored(Method::Hold)?;
    if parts.network.is_none() || held.distance.count() == 0 {
        parts.network = None;
        return Ok("Tracked points: too little play to learn from, so the adaptive forecast will be used.".into());
    }
    let (adaptive, learned) = (scored(Method::Adaptive)?, scored(Method::Learned)?);
    let mut summary = if learned.distance.mean() < adaptive.distance.mean() {
        String::from("Tracked points: kept the learned forecast.")
    } else {
        parts.network = None;
        String::from("Tracked points: the learned forecast was no better, so the adaptive one will be used.")
    };
    let scores = [learned, adaptive, held];
    let mut line = |what: &str, unit: &str, [learned, adaptive, held]: [f64; 3]| {
        let _ = write!(
            summary,
            "\nMean {what} at {VALIDATION_HORIZON:?} on held-out play: {learned:.1}{unit} learned, \
             {adaptive:.1}{unit} adaptive, {held:.1}{unit} with no prediction."
        );
    };
    line("error", " mm", scores.map(|score| score.distance.mean() * 1e3));
    if held.angle.count() > 0 {
        line("angle", "°", scores.map(|score| score.angle.mean().to_degrees()));
    }
    Ok(summary)
}
