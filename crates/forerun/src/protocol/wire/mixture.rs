//! The odds of three grid coordinates: a mixture of logistic distributions, coded one axis after another.

use forerun_infer::fitting::tanh;
use glam::{Mat3, Vec3};

use super::coder::Coder;

/// How many distributions a mixture has.
pub const COMPONENTS: usize = 4;
/// A network gives each a weight, three means, three scales and three couplings.
pub const PARAMETERS: usize = 10;
/// Logarithms from a network are kept within this.
const LOG_LIMIT: f32 = 8.0;
/// Added to every probability, so that no value is impossible.
pub const FLOOR: f32 = 1e-7;

/// One distribution, in grid steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Component {
    /// Its share of the mixture, on any scale.
    pub weight: f32,
    /// Relative to each axis's centre.
    pub mean: Vec3,
    /// For each axis, given the earlier ones.
    pub scale: Vec3,
    /// How far y's mean follows x's miss, and z's follows x's and y's.
    pub coupling: Vec3,
}

/// What is known of three coordinates before a network runs, and how its outputs bear on them.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    /// The built-in estimate of how far each axis will miss its centre, in steps.
    pub spread: Vec3,
    /// One for each axis that can move at all, and nearly zero for one that the world seems not to have.
    pub freedom: Vec3,
    /// From a network's outputs to a component's mean, to the logarithm of its scale, and to its coupling.
    pub maps: [Mat3; 3],
}

impl Prior {
    /// The mixture, given a network's outputs if there is one.
    pub fn mixture(&self, outputs: Option<&[f32]>) -> [Component; COMPONENTS] {
        // From calm to wild. In the last, an axis that has been still moves as much as the others.
        let wild = (3.0 * self.spread).max(Vec3::splat(1.7 * (self.spread.max_element() + 1.0)));
        let built_in = [(0.09, 0.3 * self.spread), (0.45, 0.7 * self.spread), (0.25, 1.6 * self.spread), (0.08, wild)];
        let mut mixture =
            built_in.map(|(weight, scale)| Component { weight, scale: scale * self.freedom, ..Component::default() });
        for (component, outputs) in mixture.iter_mut().zip(outputs.unwrap_or_default().chunks_exact(PARAMETERS)) {
            let [mean, log, coupling] = [0, 1, 2].map(|map| self.maps[map] * Vec3::from_slice(&outputs[1 + 3 * map..]));
            (component.mean, component.coupling) = (mean, coupling);
            component.weight *= exp(outputs[0]);
            component.scale *= log.map(exp);
        }
        mixture
    }
}

impl Component {
    /// The mean on `axis`, given how far the earlier axes missed theirs.
    pub fn mean_given(&self, axis: usize, values: Vec3) -> f32 {
        let miss = values - self.mean;
        self.mean[axis] + [0.0, self.coupling.x * miss.x, self.coupling.y * miss.x + self.coupling.z * miss.y][axis]
    }
}

/// The exponential to within a few per cent where it matters, which is close enough for a network to learn around.
#[inline]
fn exp(log: f32) -> f32 {
    (0..8).fold(1.0 + log.clamp(-LOG_LIMIT, LOG_LIMIT) / 256.0, |power: f32, _| power * power)
}

/// The logistic function.
#[inline]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

/// A mixture whose axes are being coded, in the order x, y, z.
pub(super) struct Posterior<'a> {
    pub coder: &'a mut dyn Coder,
    pub mixture: [Component; COMPONENTS],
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
        let means = mixture.map(|component| component.mean_given(axis, *values));
        let gains = mixture.map(|component| 1.0 / component.scale[axis]);
        let total: f32 = mixture.iter().map(|component| component.weight).sum();
        let weights = mixture.map(|component| component.weight / total);
        let below = |code: i64| {
            let edge = (code as f64 - 0.5 - centre) as f32;
            std::array::from_fn::<_, COMPONENTS, _>(|k| weights[k] * sigmoid((edge - means[k]) * gains[k]))
        };
        let likeliest = (0..COMPONENTS).fold(0, |best, k| if weights[k] > weights[best] { k } else { best });
        let start = (centre + f64::from(means[likeliest])).round().clamp(-1e16, 1e16) as i64;

        // The value lies from `low` up to `high`. Steps from the start double until they pass it, and then halve.
        let (mut low, mut high) = ((i64::MIN / 4, [0.0; COMPONENTS]), (i64::MAX / 4, weights));
        let (mut cut, mut stride) = (start + 1, 1);
        while high.0 - low.0 > 1 {
            let edge = (cut, below(cut));
            let mass = |from: &[f32; COMPONENTS], to: &[f32; COMPONENTS]| {
                (0..COMPONENTS).map(|k| (to[k] - from[k]).max(0.0)).sum::<f32>() + FLOOR
            };
            let (under, over) = (mass(&low.1, &edge.1), mass(&edge.1, &high.1));
            let chance = ((65_536.0 * over / (under + over)) as u16).clamp(16, 65_520);
            let is_over = coder.bit(chance, value >= cut);
            *(if is_over { &mut low } else { &mut high }) = edge;
            let reach = stride.min((high.0 - low.0) / 2);
            (cut, stride) = (if is_over { cut + reach } else { cut - reach }, stride.saturating_mul(2));
        }
        for (k, component) in mixture.iter_mut().enumerate() {
            component.weight = (high.1[k] - low.1[k]).max(0.0) + FLOOR * weights[k];
        }
        values[axis] = (low.0 as f64 - centre) as f32;
        low.0
    }
}
