//! The training loop: shards of a batch in parallel, then each layer's update in parallel.

use forerun_infer::fitting::{AlignedFloats, sanitise};
use forerun_infer::{DenseWeights, Path};
use rayon::prelude::*;

use super::layer::{Layer, ProductBuffers, add};
use super::optimiser::{Optimiser, StepParameters, squared_length};
use super::order::example_at;
use super::{Examples, Progress, Schedule};

/// The most rows in a shard. More would push a layer's activations out of the second-level cache.
const SHARD_ROWS: usize = 256;
/// Progress is reported on the caller's thread, once in this many steps. Each return to that thread lets the pool sleep
/// and its caches go cold.
const STEPS_PER_REPORT: usize = 32;

/// The forward and backward passes of one kind of network, with what they need to remember.
pub(super) trait Pass: Send + Sync {
    fn forward(&mut self, layers: &[Layer], inputs: &[f32], work: &mut ProductBuffers) -> &[f32];

    /// Writes each layer's gradient. `deltas` holds the loss's derivatives with respect to the outputs of `forward`,
    /// and may be overwritten.
    fn backward(
        &mut self,
        layers: &[Layer],
        inputs: &[f32],
        deltas: &mut AlignedFloats,
        gradients: &mut [AlignedFloats],
        work: &mut ProductBuffers,
    );
}

/// A fixed part of every batch.
struct Shard<P> {
    rows: std::ops::Range<usize>,
    pass: P,
    work: ProductBuffers,
    indices: Vec<usize>,
    inputs: AlignedFloats,
    deltas: AlignedFloats,
    gradients: Vec<AlignedFloats>,
    loss: f32,
}

impl<P: Pass> Shard<P> {
    fn new(rows: std::ops::Range<usize>, pass: P, layers: &[Layer]) -> Self {
        let gradients = layers.iter().map(|layer| AlignedFloats::zeros(layer.parameters.len())).collect();
        let (work, indices, inputs, deltas) = Default::default();
        Self { rows, pass, work, indices, inputs, deltas, gradients, loss: 0.0 }
    }

    fn learn(&mut self, examples: &(impl Examples + ?Sized), layers: &[Layer], schedule: &Schedule, step: usize) {
        let (input_width, output_width) = (examples.input_width(), examples.output_width());
        let first = step as u64 * schedule.batch as u64;
        self.indices.clear();
        self.indices.extend(self.rows.clone().map(|row| example_at(first + row as u64, examples.len(), schedule.seed)));
        let inputs = self.inputs.resize(self.rows.len() * input_width);
        for (&index, input) in self.indices.iter().zip(inputs.chunks_exact_mut(input_width)) {
            examples.input(index, input);
        }
        inputs.iter_mut().for_each(|input| *input = sanitise(*input));
        let outputs = self.pass.forward(layers, inputs, &mut self.work);
        self.deltas.resize(outputs.len()).fill(0.0);
        self.loss = 0.0;
        let rows = outputs.chunks_exact(output_width).zip(self.deltas.chunks_exact_mut(output_width));
        for (&index, (output, deltas)) in self.indices.iter().zip(rows) {
            let loss = examples.loss(index, output, deltas);
            if loss.is_finite() && squared_length(self.work.path, deltas).is_finite() {
                self.loss += loss;
            } else {
                deltas.fill(0.0);
            }
        }
        self.pass.backward(layers, inputs, &mut self.deltas, &mut self.gradients, &mut self.work);
    }
}

/// Limits a gradient's length to a multiple of the recent ones', so that the limit suits any scale of loss.
#[derive(Default)]
struct GradientClipper {
    mean_length: f32,
}

impl GradientClipper {
    fn gain(&mut self, length: f32, clip: f32) -> f32 {
        if !length.is_normal() {
            return 0.0;
        }
        if self.mean_length == 0.0 {
            self.mean_length = length;
        }
        let allowed = length.min(clip * self.mean_length);
        self.mean_length += 0.1 * (allowed - self.mean_length);
        allowed / length
    }
}

pub(super) fn train<P: Pass>(
    examples: &(impl Examples + ?Sized),
    start: &[DenseWeights],
    new_pass: impl Fn() -> P,
    schedule: &Schedule,
    mut progress: impl FnMut(Progress),
) -> Vec<DenseWeights> {
    let Schedule { steps, batch, .. } = *schedule;
    assert!(batch > 0, "a batch needs examples");
    if examples.is_empty() {
        return start.to_vec();
    }
    let path = Path::default();
    let mut layers: Vec<Layer> = start.iter().map(Layer::new).collect();
    let mut optimisers: Vec<Optimiser> = layers.iter().map(Optimiser::new).collect();
    // An even number keeps two cores busy, unless the batch is too small to be worth cutting.
    let count = if batch < 64 { 1 } else { batch.div_ceil(SHARD_ROWS).next_multiple_of(2) };
    let shard = |index| Shard::new(batch * index / count..batch * (index + 1) / count, new_pass(), &layers);
    let mut shards: Vec<Shard<P>> = (0..count).map(shard).collect();
    let mut clipper = GradientClipper::default();

    let mut take_step = |number: usize| {
        shards.par_iter_mut().for_each(|shard| shard.learn(examples, &layers, schedule, number));
        let (first, others) = shards.split_first_mut().expect("there is a shard");
        let sum = |(index, total): (usize, &mut AlignedFloats)| {
            others.iter().for_each(|shard| add(path, total, &shard.gradients[index]));
            squared_length(path, total)
        };
        let squares: Vec<f32> = first.gradients.par_iter_mut().enumerate().map(sum).collect();
        let gain = clipper.gain(squares.iter().sum::<f32>().sqrt(), schedule.clip) / batch as f32;
        if gain > 0.0 {
            let step = StepParameters { gain, rate: schedule.rate_at(number), weight_decay: schedule.weight_decay };
            (&mut layers, &mut optimisers, &mut first.gradients).into_par_iter().for_each(
                |(layer, optimiser, gradient)| {
                    optimiser.update(layer, gradient, step);
                    layer.quantise(path);
                },
            );
        }
        Progress { step: number + 1, steps, loss: shards.iter().map(|shard| shard.loss).sum::<f32>() / batch as f32 }
    };
    for first in (0..steps).step_by(STEPS_PER_REPORT) {
        let numbers = first..steps.min(first + STEPS_PER_REPORT);
        let reports: Vec<Progress> = rayon::scope(|_| numbers.map(&mut take_step).collect());
        reports.into_iter().for_each(&mut progress);
    }
    layers.iter().map(Layer::to_weights).collect()
}

pub(super) fn whole_gradient(examples: &impl Examples, at: &[DenseWeights], pass: impl Pass) -> Vec<DenseWeights> {
    let mut layers: Vec<Layer> = at.iter().map(Layer::new).collect();
    let mut shard = Shard::new(0..examples.len(), pass, &layers);
    shard.learn(examples, &layers, &Schedule::default(), 0);
    layers.iter_mut().zip(shard.gradients).for_each(|(layer, gradient)| layer.parameters = gradient);
    layers.iter().map(Layer::to_weights).collect()
}
