//! Trains a network on the mean squared error, as the paper does for all three.

use forerun::fitting::vehicles::{Layers, ScaledNetwork};
use forerun_infer::{Mlp, ModelError, Recurrent};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::net::{Examples, Progress, RecurrentShape, Schedule, Standardiser, train_mlp, train_recurrent};

/// The FC and collision networks' hidden layers.
const DENSE_LAYERS: [usize; 3] = [100; 3];
/// How many examples set the scale of the inputs and outputs.
const SCALING_EXAMPLES: usize = 8192;

/// Random examples that are generated on demand, each from its own seed.
pub(super) struct SampledExamples<F, const I: usize, const O: usize> {
    draw: F,
    schedule: Schedule,
    standardiser: Standardiser,
    unit: f32,
}

impl<F: Fn(&mut ChaCha8Rng) -> ([f32; I], [f32; O]) + Sync, const I: usize, const O: usize> SampledExamples<F, I, O> {
    pub fn new(schedule: Schedule, draw: F) -> Option<Self> {
        let random = &mut ChaCha8Rng::seed_from_u64(schedule.seed);
        let (inputs, targets): (Vec<_>, Vec<_>) = (0..SCALING_EXAMPLES).map(|_| draw(random)).unzip();
        let standardiser = Standardiser::fit(inputs.as_flattened(), I).ok()?;
        let squares: f32 = targets.as_flattened().iter().map(|target| target * target).sum();
        Some(Self { draw, schedule, standardiser, unit: (squares / SCALING_EXAMPLES as f32).sqrt().max(1e-6) })
    }

    fn example(&self, index: usize) -> ([f32; I], [f32; O]) {
        (self.draw)(&mut ChaCha8Rng::seed_from_u64(self.schedule.seed.rotate_left(32) ^ index as u64))
    }

    pub fn train_dense(self, progress: impl FnMut(Progress)) -> Option<ScaledNetwork<Mlp, I, O>> {
        let layers = Mlp::quantise(&train_mlp(&self, &DENSE_LAYERS, &self.schedule, progress));
        self.into_network(layers)
    }

    pub fn train_recurrent(
        self,
        shape: &RecurrentShape,
        progress: impl FnMut(Progress),
    ) -> Option<ScaledNetwork<Recurrent, I, O>> {
        let layers = Recurrent::quantise(&train_recurrent(&self, shape, &self.schedule, progress));
        self.into_network(layers)
    }

    fn into_network<L: Layers>(self, layers: Result<L, ModelError>) -> Option<ScaledNetwork<L, I, O>> {
        ScaledNetwork::new(self.standardiser, layers.ok()?, self.unit).ok()
    }
}

impl<F: Fn(&mut ChaCha8Rng) -> ([f32; I], [f32; O]) + Sync, const I: usize, const O: usize> Examples
    for SampledExamples<F, I, O>
{
    fn len(&self) -> usize {
        self.schedule.steps * self.schedule.batch
    }

    fn input_width(&self) -> usize {
        I
    }

    fn output_width(&self) -> usize {
        O
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        into.copy_from_slice(&self.example(index).0);
        self.standardiser.apply(into);
    }

    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let mut squares = 0.0;
        for ((slope, output), target) in gradient.iter_mut().zip(output).zip(self.example(index).1) {
            let error = output - target / self.unit;
            *slope = 2.0 * error;
            squares += error * error;
        }
        squares
    }
}
