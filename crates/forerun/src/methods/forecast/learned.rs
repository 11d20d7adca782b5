//! The learned forecast: a linear filter plus a perceptron, which give a curve for every horizon at once.

use forerun_infer::{Mlp, Standardiser};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::features::{FeatureLayout, Normalisation};
use super::history::{History, RelativeMotion, Twist};
use super::regression::{Weight, lagrange};

/// The horizons that the network forecasts, in seconds. A cubic joins them.
pub const KNOTS: [f32; 6] = [0.02, 0.04, 0.06, 0.08, 0.1, 0.15];
/// Seconds. Past the last knot the point slows down, and travels at most as far as it would in this time at its speed
/// there.
const FADE_TIME: f64 = 0.2;
/// Forecast rates are limited to this multiple of the recent speed. No plausible forecast is faster.
pub(super) const MAX_RELATIVE_SPEED: f32 = 8.0;
const MAX_COEFFICIENT: f32 = 1e6;

/// The mean rate up to each knot, of position and then of orientation.
pub(super) type Knots = [[Vec3; KNOTS.len()]; 2];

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
    pub normalisation: Normalisation,
    pub rates: Knots,
    /// The logarithm of the radius, in units of `radius_units`.
    pub log_radii: [f32; KNOTS.len()],
    pub radius_units: [f32; KNOTS.len()],
}

/// The weights that interpolate the knots at one horizon: for each knot, one for the change and one for the rate.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KnotWeights {
    pub ahead: f64,
    knots: [[f32; 2]; KNOTS.len()],
}

impl KnotWeights {
    pub fn at(ahead: f64) -> Self {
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
    pub fn motion(&self, knot_weights: &KnotWeights) -> RelativeMotion {
        let sum = |rates: &[Vec3; KNOTS.len()], unit: f32, part: usize| {
            let local: Vec3 = rates.iter().zip(&knot_weights.knots).map(|(rate, weights)| *rate * weights[part]).sum();
            (self.normalisation.frame * local * unit).as_dvec3()
        };
        let [change, rate] = [0, 1].map(|part| Twist {
            linear: sum(&self.rates[0], self.normalisation.speed, part),
            angular: sum(&self.rates[1], self.normalisation.turning_speed, part),
        });
        RelativeMotion { change, rate }
    }

    /// Interpolates the error per second of horizon, which changes slowly.
    pub fn radius(&self, ahead: f32) -> f32 {
        let after = KNOTS.partition_point(|&knot| knot < ahead).clamp(1, KNOTS.len() - 1);
        let share = ((ahead - KNOTS[after - 1]) / (KNOTS[after] - KNOTS[after - 1])).clamp(0.0, 1.0);
        let between = |values: &[f32; KNOTS.len()]| values[after - 1] + share * (values[after] - values[after - 1]);
        let relative = libm::expf(between(&self.log_radii).min(10.0)) * between(&self.radius_units).abs();
        relative.min(MAX_RELATIVE_SPEED) * self.normalisation.speed * ahead
    }
}
