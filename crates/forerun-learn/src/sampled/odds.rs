//! The examples of a network that gives the odds of three coordinates. Its loss is their cost in nats.

use forerun::fitting::{COMPONENTS, CONTEXT, FLOOR, Odds, PARAMETERS, ReceivedSample, SampleFeatures, sigmoid};
use glam::Vec3;

use super::rows::Rows;
use crate::net::Examples;

/// One example's gradient is kept within this, so that a sharp component does not swamp its batch.
const LARGEST_GRADIENT: f32 = 8.0;

pub(crate) struct OddsExamples(pub Rows<Odds>);

impl OddsExamples {
    pub(super) fn new(runs: &[Vec<ReceivedSample>], stage: usize, features: &SampleFeatures) -> Self {
        Self(Rows::new(runs, features.width() + CONTEXT, |_, sample, inputs| {
            Some(sample.odds(stage, features, inputs)).filter(|odds| odds.misses[1].is_some())
        }))
    }
}

impl Examples for OddsExamples {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn input_width(&self) -> usize {
        self.0.width
    }

    fn output_width(&self) -> usize {
        COMPONENTS * PARAMETERS
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        self.0.input(index, into);
    }

    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let Odds { prior: mut mixture, maps, misses } = *self.0.target(index);
        mixture.correct(&maps, output.as_array().expect("it has the output's width"));
        let (values, total) = (Vec3::from(misses.map(|miss| miss.unwrap_or(0.0))), mixture.weights.iter().sum::<f32>());
        let mut joint = mixture.weights.map(|weight| weight / total);
        // The slopes of each component's log-likelihood, by its conditional means and its log-scales.
        let (mut by_mean, mut by_scale) = ([Vec3::ZERO; COMPONENTS], [Vec3::ZERO; COMPONENTS]);
        for axis in (0..3).filter(|&axis| misses[axis].is_some()) {
            let gains = mixture.scales[axis].map(f32::recip);
            let offsets = mixture.means_given(axis, values).map(|mean| values[axis] - mean);
            let edges =
                [-0.5, 0.5].map(|edge| std::array::from_fn::<_, COMPONENTS, _>(|k| (offsets[k] + edge) * gains[k]));
            let below = edges.map(|edges| edges.map(sigmoid));
            for k in 0..COMPONENTS {
                let [low, high] = below.map(|below| below[k] * (1.0 - below[k]));
                let mass = (below[1][k] - below[0][k]).max(0.0) + FLOOR;
                joint[k] *= mass;
                if mass > 1e-4 || offsets[k].abs() * gains[k] < 4.0 {
                    by_mean[k][axis] = (low - high) * gains[k] / mass;
                    by_scale[k][axis] = (low * edges[0][k] - high * edges[1][k]) / mass;
                } else {
                    // Far out, the tail is an exponential, whose slopes rounding would otherwise hide.
                    by_mean[k][axis] = gains[k].copysign(offsets[k]);
                    by_scale[k][axis] = offsets[k].abs() * gains[k] - 1.0;
                }
            }
        }
        let likelihood: f32 = joint.iter().sum();
        for (k, gradient) in gradient.chunks_exact_mut(PARAMETERS).enumerate() {
            let [mean, coupling] =
                [mixture.means, mixture.couplings].map(|axes| Vec3::from(axes.map(|lanes| lanes[k])));
            let (share, slope, miss) = (joint[k] / likelihood, by_mean[k], values - mean);
            let mean = slope - Vec3::new(coupling.x * slope.y + coupling.y * slope.z, coupling.z * slope.z, 0.0);
            let coupling = Vec3::new(slope.y * miss.x, slope.z * miss.x, slope.z * miss.y);
            gradient[0] = mixture.weights[k] / total - share;
            for (index, (map, slope)) in maps.iter().zip([mean, by_scale[k], coupling]).enumerate() {
                (map.transpose() * slope * -share)
                    .clamp_length_max(LARGEST_GRADIENT)
                    .write_to_slice(&mut gradient[1 + 3 * index..]);
            }
        }
        -libm::logf(likelihood)
    }
}
