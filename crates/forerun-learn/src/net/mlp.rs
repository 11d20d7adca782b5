//! Training a multilayer perceptron.

use forerun_infer::DenseWeights;
use forerun_infer::fitting::{AlignedFloats, Rectify, vectorised};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::layer::{Layer, ProductBuffers, random_weights};
use super::train::{Pass, train};
use super::{Examples, Progress, Schedule};

/// Trains layers for [`Mlp::quantise`](forerun_infer::Mlp::quantise), with hidden layers of the given widths.
/// With no examples, it returns the untrained layers.
///
/// # Panics
/// If a width or the batch is 0.
pub fn train_mlp(
    examples: &(impl Examples + ?Sized),
    hidden: &[usize],
    schedule: &Schedule,
    progress: impl FnMut(Progress),
) -> Vec<DenseWeights> {
    let random = &mut ChaCha8Rng::seed_from_u64(schedule.seed);
    let start = random_mlp(examples.input_width(), hidden, examples.output_width(), schedule.zero_output, random);
    refine_mlp(examples, &start, schedule, progress)
}

/// Like [`train_mlp`], but continues from `start`.
///
/// # Panics
/// If the layers do not fit each other and the examples, or the batch is 0.
pub fn refine_mlp(
    examples: &(impl Examples + ?Sized),
    start: &[DenseWeights],
    schedule: &Schedule,
    progress: impl FnMut(Progress),
) -> Vec<DenseWeights> {
    check_mlp(start, examples.input_width(), examples.output_width());
    train(examples, start, MlpPass::default, schedule, progress)
}

/// Runs one row through the layers in floating point: slow, and the reference for the quantised network.
pub fn forward_mlp(layers: &[DenseWeights], input: &[f32]) -> Vec<f32> {
    layers.iter().enumerate().fold(input.to_vec(), |mut values, (index, layer)| {
        if index > 0 {
            values.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        let dot = |row: &[f32]| row.iter().zip(&values).map(|(weight, value)| weight * value).sum::<f32>();
        layer.weights.chunks_exact(layer.inputs).zip(&layer.biases).map(|(row, bias)| dot(row) + bias).collect()
    })
}

pub(super) fn random_mlp(
    inputs: usize,
    hidden: &[usize],
    outputs: usize,
    zero_output: bool,
    random: &mut impl Rng,
) -> Vec<DenseWeights> {
    let widths = [&[inputs], hidden, &[outputs]].concat();
    let layer = |(index, ends): (usize, &[usize])| {
        let bound = if zero_output && index == hidden.len() { 0.0 } else { (3.0 / ends[0] as f32).sqrt() };
        random_weights(ends[0], ends[1], bound, random)
    };
    widths.windows(2).enumerate().map(layer).collect()
}

pub(super) fn check_mlp(layers: &[DenseWeights], inputs: usize, outputs: usize) {
    let last = layers.iter().try_fold(inputs, |width, layer| (layer.inputs == width).then_some(layer.outputs));
    assert!(!layers.is_empty() && last == Some(outputs), "the layers do not lead from {inputs} to {outputs} values");
}

#[derive(Default)]
pub(super) struct MlpPass {
    /// Each layer's output, before the ReLU.
    outputs: Vec<AlignedFloats>,
    below: AlignedFloats,
}

impl Pass for MlpPass {
    fn forward(&mut self, layers: &[Layer], inputs: &[f32], work: &mut ProductBuffers) -> &[f32] {
        let rows = inputs.len() / layers[0].inputs;
        self.outputs.resize(layers.len(), AlignedFloats::default());
        let mut values = inputs;
        for (index, (layer, outputs)) in layers.iter().zip(&mut self.outputs).enumerate() {
            layer.forward(values, Rectify::before_layer(index), outputs.resize(rows * layer.outputs), work);
            values = outputs;
        }
        &self.outputs[layers.len() - 1]
    }

    /// On return, `deltas` holds the deltas of the first layer's outputs.
    fn backward(
        &mut self,
        layers: &[Layer],
        inputs: &[f32],
        deltas: &mut AlignedFloats,
        gradients: &mut [AlignedFloats],
        work: &mut ProductBuffers,
    ) {
        for index in (1..layers.len()).rev() {
            let inputs = &self.outputs[index - 1][..];
            layers[index].gradient(inputs, Rectify::Yes, deltas, &mut gradients[index], work);
            layers[index].backward(deltas, self.below.resize(inputs.len()), work);
            std::mem::swap(deltas, &mut self.below);
            vectorised(
                work.path,
                #[inline(always)]
                || deltas.iter_mut().zip(inputs).for_each(|(delta, &x)| *delta = if x > 0.0 { *delta } else { 0.0 }),
            );
        }
        layers[0].gradient(inputs, Rectify::No, deltas, &mut gradients[0], work);
    }
}
