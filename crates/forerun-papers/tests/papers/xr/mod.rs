//! Predictive Simulation from end to end: fitting, the scenarios that players meet, the rig and the particle loop.

mod fitting;
mod paper;
mod scenarios;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use forerun::fitting::forecast::ForecastModel;
use forerun_learn::forecast::{Options, fit};
use forerun_trace::Trace;
use forerun_worlds::hands::Hands;

/// Fitted once, to twenty seconds of simulated hands.
static MODEL: LazyLock<Arc<ForecastModel>> =
    LazyLock::new(|| Arc::new(fit(&[hands(20, 1)], &Options::default(), &|_| {}).unwrap().0));

fn hands(seconds: u64, seed: u64) -> Trace {
    Hands::new().duration(Duration::from_secs(seconds)).orientations(true).seed(seed).simulate().unwrap()
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
