//! The learned forecast: a linear filter plus a perceptron, which give a curve for every horizon at once.

use forerun_infer::{Mlp, Scratch, Standardiser};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::features::{Basis, Describer, Layout};
use super::history::{History, Motion, Twist};
use super::regression::{Weight, lagrange};
use super::tracker::Tracker;

/// The horizons that the network forecasts, in seconds. A cubic joins them.
pub const KNOTS: [f32; 6] = [0.02, 0.04, 0.06, 0.08, 0.1, 0.15];
/// Past the last knot the motion fades, and covers this many seconds' worth at most.
const FADE: f64 = 0.2;
/// In units of the recent speed. No sound forecast is faster.
const FASTEST: f32 = 8.0;
/// Between these values of [`Basis::variation`], steady motion fades into the kind that the network knows.
const STEADY: [f32; 2] = [0.12, 0.2];
const LARGEST_COEFFICIENT: f32 = 1e6;

/// Forecasts the mean rate up to each knot as a weighted sum of a row's vectors, with the same weight on every axis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LinearFilter {
    /// For each vector, its weight at each knot.
    pub weights: Vec<f32>,
    /// At each knot, the size of what the filter misses: the unit of the perceptron's correction.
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
            && self.weights.iter().chain(&self.residuals).all(|number| number.abs() <= LARGEST_COEFFICIENT)
    }
}

/// The learned model for every horizon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// What it reads.
    pub layout: Layout,
    /// The greatest speed and turning speed that were at all common in training.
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

impl Network {
    /// How many numbers the perceptron gives for each knot.
    pub fn outputs_per_knot(layout: Layout) -> usize {
        if layout.oriented { 7 } else { 4 }
    }

    pub(super) fn is_valid(&self) -> bool {
        let layout = self.layout;
        (Layout::STEPS[0]..=Layout::STEPS[1]).contains(&layout.step)
            && self.familiar.iter().all(|speed| (1e-3..=LARGEST_COEFFICIENT).contains(speed))
            && self.linear.fits(layout.linear_vectors())
            && self.angular.fits(layout.angular_vectors())
            && self.standardiser.width() == layout.width()
            && self.mlp.inputs() == layout.width()
            && self.mlp.outputs() == KNOTS.len() * Self::outputs_per_knot(layout)
    }

    /// Whether the point has all that the network reads.
    pub(super) fn serves(&self, history: &History) -> bool {
        !self.layout.oriented || history.orientation().is_some()
    }
}

/// One point's forecast at each knot, as mean rates in its own basis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Curve {
    basis: Basis,
    linear: [Vec3; KNOTS.len()],
    angular: [Vec3; KNOTS.len()],
    /// The logarithm of the radius, in units of `radius_units`.
    log_radii: [f32; KNOTS.len()],
    radius_units: [f32; KNOTS.len()],
}

/// How the knots combine at one horizon.
#[derive(Clone, Copy, Debug, Default)]
struct Blend {
    ahead: f64,
    knots: [[f32; 2]; KNOTS.len()],
}

impl Blend {
    fn at(ahead: f64) -> Self {
        // The curve starts at the newest sample, which is a knot at time zero with no change.
        let time = |knot: usize| knot.checked_sub(1).map_or(0.0, |knot| f64::from(KNOTS[knot]));
        let within = ahead.min(time(KNOTS.len()));
        let first = KNOTS.partition_point(|&knot| f64::from(knot) < within).saturating_sub(1).min(KNOTS.len() - 3);
        let mut weights = [Weight::default(); 4];
        lagrange(|at| time(first + at), within, &mut weights);
        let fade = 1.0 / (1.0 + (ahead - within) / FADE);
        let mut knots = [[0.0; 2]; KNOTS.len()];
        for (knot, weight) in (first..).zip(weights).filter(|&(knot, _)| knot > 0) {
            let value = weight.value + weight.rate * (ahead - within) * fade;
            knots[knot - 1] = [value, weight.rate * fade * fade].map(|weight| (weight * time(knot)) as f32);
        }
        Self { ahead, knots }
    }
}

impl Curve {
    fn motion(&self, blend: &Blend) -> Motion {
        let sum = |rates: &[Vec3; KNOTS.len()], unit: f32, part: usize| {
            let local: Vec3 = rates.iter().zip(&blend.knots).map(|(rate, weights)| *rate * weights[part]).sum();
            (self.basis.frame * local * unit).as_dvec3()
        };
        let [change, rate] = [0, 1].map(|part| Twist {
            linear: sum(&self.linear, self.basis.speed, part),
            angular: sum(&self.angular, self.basis.turning_speed, part),
        });
        Motion { change, rate }
    }

    /// Interpolates the error per second of horizon, which changes slowly.
    fn radius(&self, ahead: f32) -> f32 {
        let after = KNOTS.partition_point(|&knot| knot < ahead).clamp(1, KNOTS.len() - 1);
        let share = ((ahead - KNOTS[after - 1]) / (KNOTS[after] - KNOTS[after - 1])).clamp(0.0, 1.0);
        let between = |values: &[f32; KNOTS.len()]| values[after - 1] + share * (values[after] - values[after - 1]);
        let relative = libm::expf(between(&self.log_radii).min(10.0)) * between(&self.radius_units).abs();
        relative.min(FASTEST) * self.basis.speed * ahead
    }
}

/// Runs the network once for each new sample, and keeps the curves.
#[derive(Clone, Debug)]
pub(super) struct Curves {
    describer: Describer,
    /// `None` where a sample has arrived since the network last ran.
    curves: Vec<Option<Curve>>,
    batch: Vec<usize>,
    rows: Vec<f32>,
    outputs: Vec<f32>,
    scratch: Scratch,
    blend: Blend,
}

impl Curves {
    pub fn new(network: &Network, points: usize) -> Self {
        let mut rows = vec![0.0; points * network.mlp.inputs()];
        let (mut outputs, mut scratch) = (vec![0.0; points * network.mlp.outputs()], Scratch::default());
        // A full batch now, so that a second hand coming into view does not allocate.
        network.mlp.run(&rows, &mut outputs, &mut scratch);
        rows.clear();
        Self {
            describer: Describer::new(network.layout, points),
            curves: vec![None; points],
            batch: Vec::with_capacity(points),
            rows,
            outputs,
            scratch,
            blend: Blend::at(0.0),
        }
    }

    pub fn invalidate(&mut self, point: usize) {
        self.curves[point] = None;
    }

    /// Makes a curve for every point that lacks one and can have one.
    pub fn refresh(&mut self, network: &Network, tracker: &Tracker) {
        let is_due = |&point: &usize| {
            self.curves[point].is_none() && tracker.is_moving(point) && network.serves(tracker.history(point))
        };
        self.batch.clear();
        self.batch.extend((0..self.curves.len()).filter(is_due));
        if self.batch.is_empty() {
            return;
        }
        self.describer.prepare(tracker);
        self.rows.clear();
        for &point in &self.batch {
            let start = self.rows.len();
            let basis = self.describer.describe(tracker, point, &mut self.rows);
            let row = &self.rows[start..];
            self.curves[point] = Some(Curve {
                basis,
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
            let Some(curve) = &mut self.curves[point] else { continue };
            let correct = |rate: &mut Vec3, correction: &[f32], unit: f32| {
                *rate = (*rate + Vec3::from_slice(correction) * unit).clamp_length_max(FASTEST);
            };
            for (knot, outputs) in outputs.chunks_exact(Network::outputs_per_knot(network.layout)).enumerate() {
                correct(&mut curve.linear[knot], outputs, network.linear.residuals[knot]);
                curve.log_radii[knot] = outputs[3];
                if network.layout.oriented {
                    correct(&mut curve.angular[knot], &outputs[4..], network.angular.residuals[knot]);
                }
            }
        }
    }

    /// From 0, for motion like that in training, to 1, for a point that has no curve, is half as fast again, or is
    /// steadier than people move: a network that has only seen swings expects every motion to turn back.
    pub fn novelty(&self, network: &Network, point: usize) -> f64 {
        self.curves[point].as_ref().map_or(1.0, |Curve { basis, .. }| {
            let excess = (basis.speed / network.familiar[0]).max(basis.turning_speed / network.familiar[1]) - 1.0;
            let steadiness = (STEADY[1] - basis.variation) / (STEADY[1] - STEADY[0]);
            f64::from(steadiness.max(2.0 * excess)).clamp(0.0, 1.0)
        })
    }

    /// The motion `ahead` seconds after the point's newest sample and its radius in metres, if it has a curve.
    pub fn forecast(&mut self, point: usize, ahead: f64) -> Option<(Motion, f32)> {
        let curve = self.curves[point].as_ref()?;
        if self.blend.ahead != ahead {
            self.blend = Blend::at(ahead);
        }
        Some((curve.motion(&self.blend), curve.radius(ahead as f32)))
    }
}
