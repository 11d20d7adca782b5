//! AdamW, run in the eigenbasis of the covariance of a gradient's rows: one-sided SOAP.
//!
//! A layer's inputs are strongly correlated, but Adam scales each coordinate separately. In the eigenbasis the
//! coordinates are uncorrelated, so that scaling works better.

use forerun_infer::Path;
use forerun_infer::fitting::{AlignedFloats, vectorised};

use super::basis::{Eigenbasis, dot};
use super::layer::Layer;

const MOMENTUM: f32 = 0.95;
const VARIANCE_DECAY: f32 = 0.99;
/// Added to each variance, relative to the gradient's mean square. It is about the rounding noise of the integer
/// kernels. Without it, that noise would cause full-sized steps in directions where the true gradient is zero.
const DAMPING: f32 = 1e-7;
/// The steps between updates of the covariance, and between updates of the basis. Both intervals are shorter at the
/// start.
const OBSERVE_EVERY: usize = 8;
const REFRESH_EVERY: usize = 64;
/// Updating a basis takes time cubic in its size, so a layer with more inputs uses plain AdamW.
const MAX_BASIS: usize = 513;

/// The values of one optimiser step that all layers share.
#[derive(Clone, Copy)]
pub(super) struct StepParameters {
    /// Turns the summed gradient into the clipped mean.
    pub gain: f32,
    pub rate: f32,
    pub weight_decay: f32,
}

/// One layer's optimiser. Its averages are kept in the eigenbasis.
pub(super) struct Optimiser {
    path: Path,
    basis: Option<Eigenbasis>,
    updates: usize,
    means: AlignedFloats,
    variances: AlignedFloats,
    /// Each average's decay rate to the power of the number of updates, for Adam's bias correction.
    decay_powers: [f32; 2],
}

impl Optimiser {
    pub fn new(layer: &Layer) -> Self {
        let (path, rows, zeros) = (Path::default(), layer.inputs + 1, AlignedFloats::zeros(layer.parameters.len()));
        let basis = (rows <= MAX_BASIS).then(|| Eigenbasis::new(path, rows));
        Self { path, basis, updates: 0, means: zeros.clone(), variances: zeros, decay_powers: [1.0; 2] }
    }

    /// Overwrites `gradient`.
    pub fn update(&mut self, layer: &mut Layer, gradient: &mut [f32], step: StepParameters) {
        let path = self.path;
        let mean_square = squared_length(path, gradient) * step.gain * step.gain / gradient.len() as f32;
        // The constant keeps a unit with no gradient away from division by zero.
        let damping = DAMPING * mean_square + 1e-24;
        if let Some(basis) = &mut self.basis {
            let early = self.updates < REFRESH_EVERY;
            if early || self.updates.is_multiple_of(OBSERVE_EVERY) {
                basis.observe(gradient, step.gain);
            }
            if self.updates.is_multiple_of(REFRESH_EVERY) || early && self.updates.is_power_of_two() {
                basis.unproject(&mut self.means);
                basis.refresh(&mut self.variances);
                basis.project(&mut self.means);
            }
            basis.project(gradient);
        }
        self.updates += 1;
        self.decay_powers = [self.decay_powers[0] * MOMENTUM, self.decay_powers[1] * VARIANCE_DECAY];
        let correction = (1.0 - self.decay_powers[1]).sqrt() / (1.0 - self.decay_powers[0]);
        let moments = self.means.iter_mut().zip(self.variances.iter_mut());
        vectorised(
            path,
            #[inline(always)]
            || {
                for (value, (mean, variance)) in gradient.iter_mut().zip(moments) {
                    let delta = *value * step.gain;
                    *mean += (1.0 - MOMENTUM) * (delta - *mean);
                    *variance += (1.0 - VARIANCE_DECAY) * (delta * delta + damping - *variance);
                    // Clamped because, just after the basis changes, a large mean can be paired with a small variance.
                    *value = (correction * *mean / variance.sqrt()).clamp(-1.0, 1.0);
                }
            },
        );
        if let Some(basis) = &mut self.basis {
            basis.unproject(gradient);
        }
        let kept = 1.0 - step.rate * step.weight_decay;
        let changes = layer.parameters.iter_mut().zip(&*gradient);
        vectorised(
            path,
            #[inline(always)]
            || changes.for_each(|(value, change)| *value = *value * kept - step.rate * change),
        );
    }
}

pub(super) fn squared_length(path: Path, values: &[f32]) -> f32 {
    vectorised(
        path,
        #[inline(always)]
        || dot(values, values),
    )
}
