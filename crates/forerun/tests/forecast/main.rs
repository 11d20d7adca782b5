//! The forecaster and its input packets, in virtual time.

mod adaptation;
mod bad_input;
mod input;
mod methods;

use std::time::Duration;

use forerun::forecast::{Forecast, Forecaster};
use forerun::{State, Time};
use glam::DVec3;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn forecaster(points: usize, method: &str) -> Forecaster {
    Forecaster::builder(points).method(method.parse().unwrap()).build().unwrap()
}

/// Shows point 0 the path at these milliseconds, and forecasts from the last of them.
fn follow(
    forecaster: &mut Forecaster,
    times: impl IntoIterator<Item = i64>,
    path: impl Fn(f64) -> [f64; 3],
    horizon: Duration,
) -> Forecast {
    let mut now = Time::ZERO;
    for millis in times {
        now = Time::from_millis(millis);
        forecaster.observe(now, [(0, State::at(path(now.as_secs())))]).unwrap();
    }
    forecaster.forecast(now, horizon).unwrap()[0].unwrap()
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    DVec3::from(a).distance(b.into())
}
