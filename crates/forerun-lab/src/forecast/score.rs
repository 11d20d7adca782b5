//! Measures forecasts against the rows that followed them.

use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::{ForecastError, Method};
use forerun_trace::Trace;
use glam::{DVec3, Quat};

use super::{forecast_rows, state_at};

/// The start of each stretch is not scored, since no method has a history there.
const WARM_UP: Duration = Duration::from_millis(250);

/// The running mean and spread of some numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    count: usize,
    sum: f64,
    squares: f64,
}

impl Tally {
    /// Adds a number.
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        self.sum += value;
        self.squares += value * value;
    }

    /// How many were added.
    pub fn count(&self) -> usize {
        self.count
    }

    /// NaN if there are none.
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// The standard deviation.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count as f64 - self.mean() * self.mean()).abs().sqrt()
    }
}

/// How well a method forecast some traces.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// Metres from the truth.
    pub distance: Tally,
    /// Radians from the truth, where there is an orientation.
    pub angle: Tally,
    /// 1 where the truth lay within the error radius, else 0.
    pub covered: Tally,
}

/// Scores the forecast made at every row, apart from the first quarter of a second of each stretch.
///
/// # Errors
/// As for [`predict`](super::predict).
pub fn score(
    traces: &[Trace],
    model: Option<&Arc<ForecastModel>>,
    method: Method,
    horizon: Duration,
) -> Result<Score, ForecastError> {
    let mut score = Score::default();
    for trace in traces {
        for (track, forecasts) in trace.tracks.iter().zip(forecast_rows(trace, model, Some(method), horizon)?) {
            let mut forecasts = forecasts.into_iter();
            for stretch in track.stretches() {
                for (index, forecast) in (0..stretch.len()).zip(&mut forecasts) {
                    let time = stretch[index].time;
                    let truth = state_at(&stretch[index..], time + horizon);
                    let Some((truth, _)) = truth.filter(|_| time >= stretch[0].time + WARM_UP) else { continue };
                    let distance = DVec3::from(forecast.position).distance(truth.position.into());
                    score.distance.add(distance);
                    score.covered.add(f64::from(distance <= f64::from(forecast.radius)));
                    if let Some((shown, truth)) = forecast.orientation.zip(truth.orientation) {
                        let turn = Quat::from_array(shown) * Quat::from_array(truth).conjugate();
                        score.angle.add(2.0 * f64::from(turn.xyz().length().atan2(turn.w.abs())));
                    }
                }
            }
        }
    }
    Ok(score)
}
