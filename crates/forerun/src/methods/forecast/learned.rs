//! The learned forecast: a linear filter plus a perceptron, which give a curve for every horizon at once.

use forerun_infer::{Mlp, Scratch, Standardiser};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::features::{FeatureExtractor, FeatureLayout, Normalisation};
use super::history::{History, RelativeMotion, Twist};
use super::regression::{Weight, lagrange};
use super::tracked_points::TrackedPoints;

/// The horizons that the network forecasts, in seconds. A cubic joins them.
pub const KNOTS: [f32; 6] = [0.02, 0.04, 0.06, 0.08, 0.1, 0.15];
/// Seconds. Past the last knot the point slows down, and travels at most as far as it would in this time at its speed
/// there.
const FADE_TIME: f64 = 0.2;
/// Forecast rates are limited to this multiple of the recent speed. No plausible forecast is faster.
const MAX_RELATIVE_SPEED: f32 = 8.0;
/// Motion counts as steady when [`Normalisation::variation`] is below the first value, and as familiar to the network
/// above the second. Between them, the two forecasts are blended.
const STEADY_VARIATION: [f32; 2] = [0.12, 0.2];
const MAX_COEFFICIENT: f32 = 1e6;

/// Forecasts the mean rate up to each knot as a weighted sum of a row's vectors, with the same weight on every axis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LinearFilter {
    /// For each vector, its weight at each knot.
    pub weights: Vec<f32>,
    /// The size of the filter's error at each knot. The perceptron's correction is in these units.
    pub residuals: [f32; KNOTS.len()],
}

impl LinearFilter {
    /// The filter's forecast from the vectors at the start of `row`.
    pub fn apply(&self, row: &[f32]) -> [Vec3; KNOTS.len()] {
        let mut sums = [[0.0; KNOTS.len()]; 3];
        for (weights, vector) in self.weights.as_chunks::<{ KNOTS.len() }>().0.iter().zip(row.as_chunks::<3>().0) {
            for (sums, value) in sums.iter_mut().zip(vector) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
            }
        }
        std::array::from_fn(|knot| Vec3::from(sums.map(|axis| axis[knot])))
    }

    fn fits(&self, vectors: usize) -> bool {
        self.weights.len() == vectors * KNOTS.len()
            && self.weights.iter().chain(&self.residuals).all(|number| number.abs() <= MAX_COEFFICIENT)
    }
}

/// The learned model for every horizon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForecastNetwork {
    /// Which features it reads.
    pub layout: FeatureLayout,
    /// The highest speed and turning speed in the training data, leaving out rare outliers.
    pub familiar: [f32; 2],
    /// For position.
    pub linear: LinearFilter,
    /// For orientation; empty if the layout has none.
    pub angular: LinearFilter,
    /// Applied to a row after the filters and before the perceptron.
    pub standardiser: Standardiser,
    /// For each knot: the correction to position, the logarithm of the radius, and any correction to orientation.
    pub mlp: Mlp,
}

impl ForecastNetwork {
    /// How many numbers the perceptron gives for each knot.
    pub fn outputs_per_knot(layout: FeatureLayout) -> usize {
        if layout.oriented { 7 } else { 4 }
    }

    pub(super) fn is_valid(&self) -> bool {
        let layout = self.layout;
        (FeatureLayout::STEPS[0]..=FeatureLayout::STEPS[1]).contains(&layout.step)
            && self.familiar.iter().all(|speed| (1e-3..=MAX_COEFFICIENT).contains(speed))
            && self.linear.fits(layout.linear_vectors())
            && self.angular.fits(layout.angular_vectors())
            && self.standardiser.width() == layout.width()
            && self.mlp.inputs() == layout.width()
            && self.mlp.outputs() == KNOTS.len() * Self::outputs_per_knot(layout)
    }

    /// Whether the point has an orientation, if the network needs one.
    pub(super) fn has_inputs_for(&self, history: &History) -> bool {
        !self.layout.oriented || history.orientation().is_some()
    }
}

/// One point's forecast at each knot, as mean rates in the frame and units of its `normalisation`.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnotForecast {
    normalisation: Normalisation,
    linear: [Vec3; KNOTS.len()],
    angular: [Vec3; KNOTS.len()],
    /// The logarithm of the radius, in units of `radius_units`.
    log_radii: [f32; KNOTS.len()],
    radius_units: [f32; KNOTS.len()],
}

/// The weights that interpolate the knots at one horizon: for each knot, one for the change and one for the rate.
#[derive(Clone, Copy, Debug, Default)]
struct KnotWeights {
    ahead: f64,
    knots: [[f32; 2]; KNOTS.len()],
}

impl KnotWeights {
    fn at(ahead: f64) -> Self {
        // The curve starts at the newest sample, which is a knot at time zero with no change.
        let time = |knot: usize| knot.checked_sub(1).map_or(0.0, |knot| f64::from(KNOTS[knot]));
        let within = ahead.min(time(KNOTS.len()));
        let first = KNOTS.partition_point(|&knot| f64::from(knot) < within).saturating_sub(1).min(KNOTS.len() - 3);
        let mut weights = [Weight::default(); 4];
        lagrange(|at| time(first + at), within, &mut weights);
        let fade = 1.0 / (1.0 + (ahead - within) / FADE_TIME);
        let mut knots = [[0.0; 2]; KNOTS.len()];
        for (knot, weight) in (first..).zip(weights).filter(|&(knot, _)| knot > 0) {
            let value = weight.value + weight.rate * (ahead - within) * fade;
            knots[knot - 1] = [value, weight.rate * fade * fade].map(|weight| (weight * time(knot)) as f32);
        }
        Self { ahead, knots }
    }
}

impl KnotForecast {
    fn motion(&self, knot_weights: &KnotWeights) -> RelativeMotion {
        let sum = |rates: &[Vec3; KNOTS.len()], unit: f32, part: usize| {
            let local: Vec3 = rates.iter().zip(&knot_weights.knots).map(|(rate, weights)| *rate * weights[part]).sum();
            (self.normalisation.frame * local * unit).as_dvec3()
        };
        let [change, rate] = [0, 1].map(|part| Twist {
            linear: sum(&self.linear, self.normalisation.speed, part),
            angular: sum(&self.angular, self.normalisation.turning_speed, part),
        });
        RelativeMotion { change, rate }
    }

    /// Interpolates the error per second of horizon, which changes slowly.
    fn radius(&self, ahead: f32) -> f32 {
        let after = KNOTS.partition_point(|&knot| knot < ahead).clamp(1, KNOTS.len() - 1);
        let share = ((ahead - KNOTS[after - 1]) / (KNOTS[after] - KNOTS[after - 1])).clamp(0.0, 1.0);
        let between = |values: &[f32; KNOTS.len()]| values[after - 1] + share * (values[after] - values[after - 1]);
        let relative = libm::expf(between(&self.log_radii).min(10.0)) * between(&self.radius_units).abs();
        relative.min(MAX_RELATIVE_SPEED) * self.normalisation.speed * ahead
    }
}

/// Runs the network once for each new sample, and caches each point's forecast.
#[derive(Clone, Debug)]
pub(super) struct LearnedForecasts {
    extractor: FeatureExtractor,
    /// `None` where a sample has arrived since the network last ran.
    forecasts: Vec<Option<KnotForecast>>,
    batch: Vec<usize>,
    rows: Vec<f32>,
    outputs: Vec<f32>,
    scratch: Scratch,
    knot_weights: KnotWeights,
}

impl LearnedForecasts {
    pub fn new(network: &ForecastNetwork, points: usize) -> Self {
        let mut rows = vec![0.0; points * network.mlp.inputs()];
        let (mut outputs, mut scratch) = (vec![0.0; points * network.mlp.outputs()], Scratch::default());
        // Run a full batch now to size the buffers, so that nothing allocates when a second hand comes into view.
        network.mlp.run(&rows, &mut outputs, &mut scratch);
        rows.clear();
        Self {
            extractor: FeatureExtractor::new(network.layout, points),
            forecasts: vec![None; points],
            batch: Vec::with_capacity(points),
            rows,
            outputs,
            scratch,
            knot_weights: KnotWeights::at(0.0),
        }
    }

    pub fn invalidate(&mut self, point: usize) {
        self.forecasts[point] = None;
    }

    /// Runs the network for every point that has no cached forecast, and has the samples for one.
    pub fn refresh(&mut self, network: &ForecastNetwork, tracked: &TrackedPoints) {
        let is_due = |&point: &usize| {
            self.forecasts[point].is_none()
                && tracked.can_extrapolate(point)
                && network.has_inputs_for(tracked.history(point))
        };
        self.batch.clear();
        self.batch.extend((0..self.forecasts.len()).filter(is_due));
        if self.batch.is_empty() {
            return;
        }
        self.extractor.prepare(tracked);
        self.rows.clear();
        for &point in &self.batch {
            let start = self.rows.len();
            let normalisation = self.extractor.extract(tracked, point, &mut self.rows);
            let row = &self.rows[start..];
            self.forecasts[point] = Some(KnotForecast {
                normalisation,
                linear: network.linear.apply(row),
                angular: network.angular.apply(&row[3 * network.layout.linear_vectors()..]),
                log_radii: [0.0; KNOTS.len()],
                radius_units: network.linear.residuals,
            });
        }
        network.standardiser.apply(&mut self.rows);
        let outputs = &mut self.outputs[..self.batch.len() * network.mlp.outputs()];
        network.mlp.run(&self.rows, outputs, &mut self.scratch);
        for (&point, outputs) in self.batch.iter().zip(outputs.chunks_exact(network.mlp.outputs())) {
            let Some(forecast) = &mut self.forecasts[point] else { continue };
            let correct = |rate: &mut Vec3, correction: &[f32], unit: f32| {
                *rate = (*rate + Vec3::from_slice(correction) * unit).clamp_length_max(MAX_RELATIVE_SPEED);
            };
            for (knot, outputs) in outputs.chunks_exact(ForecastNetwork::outputs_per_knot(network.layout)).enumerate() {
                correct(&mut forecast.linear[knot], outputs, network.linear.residuals[knot]);
                forecast.log_radii[knot] = outputs[3];
                if network.layout.oriented {
                    correct(&mut forecast.angular[knot], &outputs[4..], network.angular.residuals[knot]);
                }
            }
        }
    }

    /// How unlike the training data the point's motion is, from 0 to 1. It is 1 if the point has no forecast, is 1.5
    /// times as fast as `familiar`, or moves more steadily than people do. Steady motion counts because a network that
    /// has only seen swings expects every motion to turn back.
    pub fn novelty(&self, network: &ForecastNetwork, point: usize) -> f64 {
        self.forecasts[point].as_ref().map_or(1.0, |KnotForecast { normalisation, .. }| {
            let excess = (normalisation.speed / network.familiar[0])
                .max(normalisation.turning_speed / network.familiar[1])
                - 1.0;
            let steadiness =
                (STEADY_VARIATION[1] - normalisation.variation) / (STEADY_VARIATION[1] - STEADY_VARIATION[0]);
            f64::from(steadiness.max(2.0 * excess)).clamp(0.0, 1.0)
        })
    }

    /// The motion `ahead` seconds after the point's newest sample and its radius in metres, if it has a cached
    /// forecast.
    pub fn forecast(&mut self, point: usize, ahead: f64) -> Option<(RelativeMotion, f32)> {
        let forecast = self.forecasts[point].as_ref()?;
        if self.knot_weights.ahead != ahead {
            self.knot_weights = KnotWeights::at(ahead);
        }
        Some((forecast.motion(&self.knot_weights), forecast.radius(ahead as f32)))
    }
}
