//! The odds of three grid coordinates: a mixture of logistic distributions, coded one axis after another.

use std::hint::select_unpredictable;

use forerun_infer::fitting::tanh;
use glam::{Mat3, Vec3};

use super::coder::Coder;
use crate::values::math::nearest;

/// How many distributions a mixture has.
pub const COMPONENTS: usize = 4;
/// A network gives each a weight, three means, three scales and three couplings.
pub const PARAMETERS: usize = 10;
/// Logarithms from a network are kept within this.
const LOG_LIMIT: f32 = 8.0;
/// Added to every probability, so that no value is impossible.
pub const FLOOR: f32 = 1e-7;

/// One number for each distribution. The compiler works on all four at once.
pub type Lanes = [f32; COMPONENTS];

/// The distributions, in grid steps.
#[derive(Clone, Copy, Debug)]
pub struct Mixture {
    /// Their shares, on any scale.
    pub weights: Lanes,
    /// For each axis, relative to its centre.
    pub means: [Lanes; 3],
    /// For each axis, given the earlier ones.
    pub scales: [Lanes; 3],
    /// How far y's mean follows x's miss, and z's follows x's and y's.
    pub couplings: [Lanes; 3],
}

#[inline(always)]
fn lanes(value: impl Fn(usize) -> f32) -> Lanes {
    [value(0), value(1), value(2), value(3)]
}

#[inline(always)]
fn sum([a, b, c, d]: Lanes) -> f32 {
    (a + c) + (b + d)
}

impl Mixture {
    /// The built-in mixture, for axes that are expected to miss their centres by `spread`. `freedom` is one for each
    /// axis that can move at all, and nearly zero for one that the world seems not to have.
    pub(super) fn new(spread: Vec3, freedom: Vec3) -> Self {
        // From calm to wild. In the last, an axis that has been still moves as much as the others.
        let wild = 1.7 * (spread.max_element() + 1.0);
        let scales = |spread: f32, freedom: f32| {
            let scales = [0.3 * spread, 0.7 * spread, 1.6 * spread, (3.0 * spread).max(wild)];
            lanes(|k| scales[k] * freedom)
        };
        let scales = [scales(spread.x, freedom.x), scales(spread.y, freedom.y), scales(spread.z, freedom.z)];
        Self { weights: [0.09, 0.45, 0.25, 0.08], means: Default::default(), scales, couplings: Default::default() }
    }

    /// Applies a network's outputs. The `maps` take them to the means, the logarithms of the scales and the couplings.
    pub fn correct(&mut self, maps: &[Mat3; 3], outputs: &[f32; COMPONENTS * PARAMETERS]) {
        let output = |parameter: usize| lanes(|k| outputs[k * PARAMETERS + parameter]);
        let mapped = |map: usize, axis: usize| {
            let (row, [x, y, z]) =
                (maps[map].row(axis), [output(1 + 3 * map), output(2 + 3 * map), output(3 + 3 * map)]);
            lanes(|k| row.x * x[k] + row.y * y[k] + row.z * z[k])
        };
        self.weights = lanes(|k| self.weights[k] * exp(output(0)[k]));
        for axis in 0..3 {
            let logs = mapped(1, axis);
            self.scales[axis] = lanes(|k| self.scales[axis][k] * exp(logs[k]));
            (self.means[axis], self.couplings[axis]) = (mapped(0, axis), mapped(2, axis));
        }
    }

    /// The means on `axis`, given how far the earlier axes missed theirs.
    #[inline]
    pub fn means_given(&self, axis: usize, values: Vec3) -> Lanes {
        let Self { means: [x, y, z], couplings: [yx, zx, zy], .. } = self;
        match axis {
            0 => *x,
            1 => lanes(|k| y[k] + yx[k] * (values.x - x[k])),
            _ => lanes(|k| z[k] + zx[k] * (values.x - x[k]) + zy[k] * (values.y - y[k])),
        }
    }
}

/// The exponential to within a few per cent where it matters, which is close enough for a network to learn around.
#[inline(always)]
fn exp(log: f32) -> f32 {
    (0..8).fold(1.0 + log.clamp(-LOG_LIMIT, LOG_LIMIT) / 256.0, |power: f32, _| power * power)
}

/// The logistic function.
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

/// A mixture whose axes are being coded, in the order x, y, z.
pub(crate) struct Posterior<'a> {
    pub coder: &'a mut dyn Coder,
    pub mixture: Mixture,
    /// The axes so far, relative to their centres.
    pub values: Vec3,
}

/// Where one axis may end up.
pub(crate) trait AxisCoder {
    /// Codes `value`, which is expected at `centre`. A reader ignores `value`, and returns what it reads.
    fn code(&mut self, axis: usize, centre: f64, value: i64) -> i64;
}

impl AxisCoder for Posterior<'_> {
    fn code(&mut self, axis: usize, centre: f64, value: i64) -> i64 {
        let Self { coder, mixture, values } = self;
        let (means, scales, share) =
            (mixture.means_given(axis, *values), mixture.scales[axis], sum(mixture.weights).recip());
        let (gains, weights) = (lanes(|k| scales[k].recip()), lanes(|k| mixture.weights[k] * share));
        let likeliest = (1..COMPONENTS).fold(0, |best, k| select_unpredictable(weights[k] > weights[best], k, best));
        let start = nearest((centre + f64::from(means[likeliest])).clamp(-1e16, 1e16));
        let below = |code: i64| {
            let edge = (code as f64 - 0.5 - centre) as f32;
            lanes(|k| weights[k] * sigmoid((edge - means[k]) * gains[k]))
        };
        let between = |from: Lanes, to: Lanes| lanes(|k| if to[k] > from[k] { to[k] - from[k] } else { 0.0 });

        // The value lies from `low` up to `high`. Steps from the start double until they pass it, and then halve.
        let (mut low, mut high) = ((i64::MIN / 4, [0.0; COMPONENTS]), (i64::MAX / 4, weights));
        let (mut cut, mut stride) = (start + 1, 1);
        while high.0 - low.0 > 1 {
            let edge = (cut, below(cut));
            let (under, over) = (sum(between(low.1, edge.1)) + FLOOR, sum(between(edge.1, high.1)) + FLOOR);
            let chance = ((65_536.0 * over / (under + over)) as u16).clamp(16, 65_520);
            let is_over = coder.bit(chance, value >= cut);
            *select_unpredictable(is_over, &mut low, &mut high) = edge;
            let reach = stride.min((high.0 - low.0) / 2);
            (cut, stride) = (select_unpredictable(is_over, cut + reach, cut - reach), stride.saturating_mul(2));
        }
        let masses = between(low.1, high.1);
        mixture.weights = lanes(|k| masses[k] + FLOOR * weights[k]);
        values[axis] = (low.0 as f64 - centre) as f32;
        low.0
    }
}
