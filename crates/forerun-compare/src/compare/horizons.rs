//! Prediction error at several horizons, with no network. It measures the predictors, or the forecasters if the traces
//! hold tracked points.

use std::time::Duration;

use forerun::Profile;
use forerun::forecast::{ForecastError, MAX_HORIZON};
use forerun_lab::{PredictionError, ReplayError, forecast, predict};
use forerun_trace::Trace;

use super::evaluator::StageRunner;
use super::{CompareError, Forecast, ForerunSetting, HorizonCurve, Options, sample};

const HORIZONS_MS: [u64; 6] = [50, 100, 200, 300, 400, 600];
const POINT_HORIZONS_MS: [u64; 3] = [20, 40, 80];

/// For each forecaster: its name, whether it is someone else's method, and the settings to choose from.
const FORECASTERS: [(&str, bool, &[&str]); 10] = [
    ("forerun, learned", false, &["learned"]),
    ("forerun, adaptive", false, &["adaptive"]),
    ("no prediction", true, &["hold"]),
    ("line", true, &["line-2", "line-4", "line-7", "line-15"]),
    ("parabola", true, &["parabola-5", "parabola-10", "parabola-20", "parabola-30"]),
    ("One Euro filter", true, &["one-euro-5-20", "one-euro-12-100", "one-euro-30-100"]),
    ("ALVR model", true, &["alvr-2", "alvr-4", "alvr-7"]),
    ("WiVRn model", true, &["wivrn"]),
    ("GRU", true, &["gru"]),
    ("LSTM", true, &["lstm"]),
];

/// How far ahead a server forecasts its players' points.
pub(crate) fn round_trip(latency_s: f64) -> Duration {
    Duration::from_millis((2e3 * latency_s).round() as u64).clamp(Duration::from_millis(10), MAX_HORIZON)
}

pub(super) fn of_predictors(
    traces: &[Trace],
    profile: Option<&Profile>,
    predictors: &[(String, ForerunSetting)],
    stages: StageRunner<'_>,
) -> Result<Vec<HorizonCurve>, CompareError> {
    let horizons = HORIZONS_MS.map(Duration::from_millis);
    stages.each("predicting at each horizon", predictors, |(name, ours)| {
        let config = ours.config(profile)?;
        let mut errors = horizons.map(|_| PredictionError::default());
        for trace in traces {
            let predicted = predict(trace, &config, &horizons).map_err(ReplayError::from)?;
            for ((error, predicted), horizon) in errors.iter_mut().zip(&predicted).zip(horizons) {
                error.add(trace, predicted, horizon);
            }
        }
        let forecasts = errors.iter().zip(horizons).map(|(error, horizon)| Forecast::of(error, horizon, "")).collect();
        Ok(HorizonCurve { method: name.clone(), is_peer: false, forecasts })
    })
}

/// Each forecaster gets its best setting at each horizon. A forecaster is left out if the profile lacks its model.
pub(super) fn of_forecasters(
    traces: &[Trace],
    profile: Option<&Profile>,
    options: &Options,
    stages: StageRunner<'_>,
    warnings: &mut Vec<String>,
) -> Vec<HorizonCurve> {
    let mut horizons = POINT_HORIZONS_MS.map(Duration::from_millis).to_vec();
    horizons.push(round_trip(options.link.latency.as_secs_f64()));
    horizons.sort_unstable();
    horizons.dedup();
    let tuning = sample::limit_size(traces.to_vec(), options.sweep_entity_s / 3.0);
    let model = profile.and_then(Profile::forecast_model);
    let error_on = |traces: &[Trace], setting: &str, horizon| -> Result<PredictionError, ForecastError> {
        let mut error = PredictionError::default();
        for trace in traces {
            error.add(trace, &forecast::predict(trace, model, Some(setting), horizon)?, horizon);
        }
        Ok(error)
    };
    let at_best = |settings: &[&str], horizon| {
        let mut best = (f64::INFINITY, settings[0]);
        for &setting in settings.iter().filter(|_| settings.len() > 1) {
            let error = error_on(&tuning, setting, horizon)?.mean();
            best = if error < best.0 { (error, setting) } else { best };
        }
        Ok(Forecast::of(&error_on(traces, best.1, horizon)?, horizon, best.1))
    };
    let curves =
        stages.each("forecasting at each horizon", &FORECASTERS, |&(name, is_peer, settings)| {
            match horizons.iter().map(|&horizon| at_best(settings, horizon)).collect() {
                Ok(forecasts) => Ok(Some(HorizonCurve { method: name.to_owned(), is_peer, forecasts })),
                Err(ForecastError::NotFitted(_)) => Ok(None),
                Err(error) => Err(error),
            }
        });
    let curves = curves.inspect_err(|error| warnings.push(format!("forecasters are not compared: {error}")));
    curves.unwrap_or_default().into_iter().flatten().collect()
}

impl Forecast {
    fn of(error: &PredictionError, horizon: Duration, label: &str) -> Self {
        Self {
            horizon_s: horizon.as_secs_f64(),
            label: label.to_owned(),
            error_mean: error.mean(),
            error_rms: error.rms(),
            angle_mean_deg: error.angle_mean(),
        }
    }
}
