//! The paper's test rig (section 6.2): a rigid hand that sweeps back and forth under a noisy tracker.
//!
//! The paper states neither its noise nor its latency, so both come from Table 1's rows without prediction, read as
//! millimetres. Its rows with prediction are not used, and so can check the result.

use std::f64::consts::{PI, SQRT_2};
use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::{ForecastError, Method};
use forerun::{State, Time};
use forerun_compare::Table;
use forerun_lab::forecast::Tally;
use forerun_trace::{Columns, Row, Trace, Track};
use glam::DVec3;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Metres a second.
const SPEED: f64 = 1.0;
/// How long a turn takes.
const TURN_S: f64 = 0.53;
/// From one turn to the next.
const LEG_S: f64 = 27.0 / 7.0;
/// From one sample to the next.
const INTERVAL_S: f64 = 0.011;
/// The paper's run of seven turns, four times over, so that the figures settle to about 1%.
const RUN_S: f64 = 4.0 * 27.0;
/// Seconds that are not scored, in which the longest window fills.
const WARM_UP_S: f64 = 1.0;

/// One of Table 1's conditions: the mean and the standard deviation of the error, in millimetres.
pub(super) struct Condition {
    pub name: &'static str,
    pub motionless: [f64; 2],
    pub moving: [f64; 2],
    pub predicted: [f64; 2],
}

pub(super) const CONDITIONS: [Condition; 2] = [
    Condition { name: "ideal", motionless: [2.39, 2.13], moving: [33.87, 10.15], predicted: [10.24, 5.68] },
    Condition { name: "nonideal", motionless: [4.21, 3.94], moving: [37.74, 11.40], predicted: [12.87, 6.49] },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Trajectory {
    Motionless,
    Steady,
    BackAndForth,
}

/// The rig, with its noise and its latency.
#[derive(Clone, Copy, Debug)]
pub struct Rig {
    pub(super) trajectory: Trajectory,
    /// Metres on each axis.
    noise: f64,
    /// The mean latency in seconds, which the forecaster is told.
    pub(super) latency: f64,
    /// The latency's standard deviation in seconds, which the forecaster is not told.
    pub(super) jitter: f64,
    pub(super) seed: u64,
}

/// The offset of the server's hand from the live hand, at each sample.
#[derive(Clone, Debug)]
pub struct Errors(pub(super) Vec<DVec3>);

impl Errors {
    /// The mean distance and its standard deviation, in millimetres.
    pub fn millimetres(&self) -> [f64; 2] {
        let mut tally = Tally::default();
        self.0.iter().for_each(|offset| tally.add(offset.length() * 1e3));
        [tally.mean(), tally.deviation()]
    }
}

impl Rig {
    /// The rig under Table 1's ideal conditions.
    pub fn ideal(seed: u64) -> Self {
        Self::derive(&CONDITIONS[0], seed)
    }

    pub(super) fn derive(condition: &Condition, seed: u64) -> Self {
        // Two samples differ by σ√2 on each axis, and such a vector's mean length is 2√(2/π) times that.
        let noise = condition.motionless[0] * 1e-3 / (SQRT_2 * 2.0 * (2.0 / PI).sqrt());
        let variance = 2.0 * noise * noise;
        // Noise across the motion adds about variance / distance to the mean, and noise along it adds to the spread.
        let [mean, deviation] = condition.moving.map(|millimetres| millimetres * 1e-3);
        let (latency, jitter) = ((mean - variance / mean) / SPEED, (deviation * deviation - variance).sqrt() / SPEED);
        Self { trajectory: Trajectory::BackAndForth, noise, latency, jitter, seed }
    }

    pub(super) fn with(self, change: impl FnOnce(&mut Self)) -> Self {
        let mut rig = self;
        change(&mut rig);
        rig
    }

    fn truth(&self, time: f64) -> DVec3 {
        let (straight, within) = (LEG_S - TURN_S, time.rem_euclid(LEG_S));
        let along = within.min(straight) + TURN_S / PI * (PI * (within - straight).max(0.0) / TURN_S).sin();
        let distance = match self.trajectory {
            Trajectory::Motionless => 0.0,
            Trajectory::Steady => time,
            Trajectory::BackAndForth if time.rem_euclid(2.0 * LEG_S) < LEG_S => along,
            Trajectory::BackAndForth => straight - along,
        };
        DVec3::X * SPEED * distance
    }

    /// One noisy sample of the hand's position. Table 1's error at rest is an average over the whole hand, yet its
    /// deviation is nearly as large as its mean. So the noise must move the whole hand at once, and one point is
    /// enough.
    fn sample(&self, time: f64, random: &mut ChaCha8Rng) -> DVec3 {
        self.truth(time) + DVec3::from([(); 3].map(|()| random.sample(StandardNormal))) * self.noise
    }

    fn rows(&self, seconds: f64, stream: u64) -> impl Iterator<Item = Row> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(stream);
        (0..(seconds / INTERVAL_S) as usize).map(move |sample| {
            let time = sample as f64 * INTERVAL_S;
            Row { time: Time::from_secs(time), state: State::at(self.sample(time, &mut random).into()) }
        })
    }

    /// A trace of this many samples to train on. Its noise is independent of the noise in [`Self::run`].
    pub(super) fn training_trace(&self, samples: usize) -> Trace {
        let rows = self.rows(samples as f64 * INTERVAL_S, 2).collect();
        Trace::new(Columns::default(), vec![Track::new("rig", rows).with_point("hand")])
    }

    /// Forecasts at every sample, and compares with a fresh sample at the moment that the result is shown. With no
    /// method it runs the forecaster's default. Every method meets the same noise and the same delays.
    ///
    /// # Errors
    /// If the forecaster refuses the method.
    pub fn run(&self, method: Option<Method>, model: Option<&Arc<ForecastModel>>) -> Result<Errors, ForecastError> {
        let mut forecaster = forerun_lab::forecast::forecaster(1, model, method)?;
        let (mut random, mut errors) = (ChaCha8Rng::seed_from_u64(self.seed), Vec::new());
        for Row { time, state } in self.rows(WARM_UP_S + RUN_S, 1) {
            forecaster.observe(time, [(0, state)])?;
            let forecast = forecaster.forecast(time, Duration::from_secs_f64(self.latency))?[0];
            let delay = self.latency + self.jitter * random.sample::<f64, _>(StandardNormal);
            let live = self.sample(time.as_secs() + delay, &mut random);
            let scored = forecast.filter(|_| time.as_secs() >= WARM_UP_S);
            errors.extend(scored.map(|forecast| DVec3::from(forecast.position) - live));
        }
        Ok(Errors(errors))
    }
}

pub(super) fn settings_table() -> Table {
    let headings = ["condition", "noise on each axis (mm)", "mean latency (ms)", "its standard deviation (ms)"];
    let mut table = Table::new("The rig, as derived from Table 1", &headings);
    for condition in &CONDITIONS {
        let Rig { noise, latency, jitter, .. } = Rig::derive(condition, 0);
        table.rows.push(vec![
            condition.name.into(),
            (noise * 1e3).into(),
            (latency * 1e3).into(),
            (jitter * 1e3).into(),
        ]);
    }
    table.notes = vec![
        "1 m/s back and forth, 0.53 s sine turns, seven turns in 27 s, a sample every 11 ms.".into(),
        "Noise: two samples of a motionless hand lie 2.26 σ apart on average. Table 1 is read as millimetres.".into(),
        "Latency: at 1 m/s, the error without prediction is the latency, in its mean and its spread, less the noise."
            .into(),
        "A forecaster is told the mean latency only. Table 1's rows with prediction were not used.".into(),
    ];
    table
}
