//! Runs the [`Forecaster`] over recorded tracked points, and measures its error.

mod frames;
mod score;

use std::sync::Arc;
use std::time::Duration;

use forerun::State;
use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::{Forecast, ForecastError, Forecaster, MAX_HORIZON, Method};
use forerun_trace::{Row, Trace, Track};

pub use frames::{Frames, state_at, users};
pub use score::{Score, Tally, score};

/// The pose expected one horizon after each row, under that row's time.
///
/// `method` is one of [`Method::NAMES`]; the default is the forecaster's own.
///
/// # Errors
/// If the method is unknown or needs a model that is not there, the horizon is past [`MAX_HORIZON`], or an entity has
/// too many points.
pub fn predict(
    trace: &Trace,
    model: Option<&Arc<ForecastModel>>,
    method: Option<&str>,
    horizon: Duration,
) -> Result<Trace, ForecastError> {
    let forecasts = forecast_rows(trace, model, method.map(str::parse).transpose()?, horizon)?;
    let predicted = |(track, forecasts): (&Track, Vec<Forecast>)| {
        let row = |(row, forecast): (&Row, Forecast)| {
            let mut state = State::at(forecast.position);
            state.orientation = forecast.orientation;
            Row { time: row.time, state }
        };
        Track::new(&track.entity, track.rows.iter().zip(forecasts).map(row).collect()).with_point(&track.point)
    };
    let mut columns = trace.columns.clone();
    (columns.velocity, columns.angular_velocity) = (false, false);
    columns.inputs.clear();
    Ok(Trace::new(columns, trace.tracks.iter().zip(forecasts).map(predicted).collect()))
}

/// For each track, the forecast made at each of its rows by its entity's own forecaster.
///
/// # Errors
/// As for [`predict`].
pub fn forecast_rows(
    trace: &Trace,
    model: Option<&Arc<ForecastModel>>,
    method: Option<Method>,
    horizon: Duration,
) -> Result<Vec<Vec<Forecast>>, ForecastError> {
    if horizon > MAX_HORIZON {
        return Err(ForecastError::Horizon(horizon));
    }
    let mut rows: Vec<_> = trace.tracks.iter().map(|track| Vec::with_capacity(track.rows.len())).collect();
    for tracks in users(trace) {
        let mut forecaster = forecaster(tracks.len(), model, method)?;
        let points: Vec<&[Row]> = tracks.iter().map(|&track| trace.tracks[track].rows.as_slice()).collect();
        let mut frames = Frames::new(&points);
        while let Some((time, seen)) = frames.advance() {
            forecaster.observe(time, seen.iter().map(|&(point, row)| (point, &points[point][row].state)))?;
            let forecasts = forecaster.forecast(time, horizon)?;
            seen.iter().for_each(|&(point, _)| rows[tracks[point]].extend(forecasts[point]));
        }
    }
    Ok(rows)
}

/// A forecaster of this many points, with the model and the method if they are given.
///
/// # Errors
/// As for [`ForecasterBuilder::build`](forerun::forecast::ForecasterBuilder::build).
pub fn forecaster(
    points: usize,
    model: Option<&Arc<ForecastModel>>,
    method: Option<Method>,
) -> Result<Forecaster, ForecastError> {
    let builder = Forecaster::builder(points).model(model.cloned().unwrap_or_default());
    match method {
        Some(method) => builder.method(method),
        None => builder,
    }
    .build()
}
