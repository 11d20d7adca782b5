//! A fully connected layer in training: its parameters, and its forward and backward passes.

use forerun_infer::fitting::{AlignedFloats, Columns, Left, Rectify, Rows, multiply, vectorised};
use forerun_infer::{DenseWeights, Path};
use rand::Rng;

/// Buffers for the quantised sides of products.
#[derive(Default)]
pub(super) struct ProductBuffers {
    pub path: Path,
    pub rows: Rows,
    pub left: Columns,
    pub right: Columns,
}

pub(super) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    /// A row of `outputs` weights for each input, then the row of biases. Gradients have the same layout.
    pub parameters: AlignedFloats,
    weights: Columns,
    transposed: Columns,
    buffer: AlignedFloats,
}

/// Weights drawn evenly from `-bound..bound`, and biases of zero.
pub(super) fn random_weights(inputs: usize, outputs: usize, bound: f32, random: &mut impl Rng) -> DenseWeights {
    let weights = (0..inputs * outputs).map(|_| (2.0 * random.random::<f32>() - 1.0) * bound).collect();
    DenseWeights { inputs, outputs, weights, biases: vec![0.0; outputs] }
}

/// Writes the transpose of a row-major matrix of `width` columns.
pub(super) fn transpose(matrix: &[f32], width: usize, into: &mut [f32]) {
    // Eight rows at a time, so that each visit to a row of the result writes a run of values.
    const RUN: usize = 8;
    let height = matrix.len() / width;
    let whole = height - height % RUN;
    for (first, block) in (0..whole).step_by(RUN).zip(matrix.chunks_exact(RUN * width)) {
        let rows: [&[f32]; RUN] = std::array::from_fn(|row| &block[row * width..][..width]);
        for (column, into) in (0..width).zip(into.chunks_exact_mut(height)) {
            for (value, row) in into[first..first + RUN].iter_mut().zip(rows) {
                *value = row[column];
            }
        }
    }
    for (row, values) in matrix.chunks_exact(width).enumerate().skip(whole) {
        for (into, &value) in into.chunks_exact_mut(height).zip(values) {
            into[row] = value;
        }
    }
}

/// Adds `values` to `sums`, element by element.
pub(super) fn add(path: Path, sums: &mut [f32], values: &[f32]) {
    vectorised(
        path,
        #[inline(always)]
        || sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
    );
}

impl Layer {
    pub fn new(start: &DenseWeights) -> Self {
        let DenseWeights { inputs, outputs, .. } = *start;
        assert!(inputs > 0 && outputs > 0, "a layer needs inputs and outputs");
        assert!(start.weights.len() == inputs * outputs && start.biases.len() == outputs, "a layer has the wrong size");
        let mut parameters = AlignedFloats::zeros((inputs + 1) * outputs);
        let (weights, biases) = parameters.split_at_mut(inputs * outputs);
        transpose(&start.weights, inputs, weights);
        biases.copy_from_slice(&start.biases);
        let (weights, transposed, buffer) = Default::default();
        let mut layer = Self { inputs, outputs, parameters, weights, transposed, buffer };
        layer.quantise(Path::default());
        layer
    }

    pub fn to_weights(&self) -> DenseWeights {
        let mut weights = vec![0.0; self.inputs * self.outputs];
        transpose(&self.parameters[..self.inputs * self.outputs], self.outputs, &mut weights);
        DenseWeights { inputs: self.inputs, outputs: self.outputs, weights, biases: self.biases().to_vec() }
    }

    pub fn biases(&self) -> &[f32] {
        &self.parameters[self.inputs * self.outputs..]
    }

    /// Call it after every change to the parameters.
    pub fn quantise(&mut self, path: Path) {
        let weights = &self.parameters[..self.inputs * self.outputs];
        self.weights.load(path, weights, self.outputs, Rectify::No);
        transpose(weights, self.outputs, self.buffer.resize(weights.len()));
        self.transposed.load(path, &self.buffer, self.inputs, Rectify::No);
    }

    pub fn forward(&self, inputs: &[f32], rectify: Rectify, outputs: &mut [f32], work: &mut ProductBuffers) {
        work.rows.load(work.path, inputs, self.inputs, rectify);
        multiply(work.path, Left::Rows(&work.rows), &self.weights, Some(self.biases()), outputs);
    }

    /// From the loss's derivatives with respect to the outputs (their deltas), computes those with respect to the
    /// inputs.
    pub fn backward(&self, output_deltas: &[f32], input_deltas: &mut [f32], work: &mut ProductBuffers) {
        work.rows.load(work.path, output_deltas, self.outputs, Rectify::No);
        multiply(work.path, Left::Rows(&work.rows), &self.transposed, None, input_deltas);
    }

    /// From the outputs' deltas, computes the loss's gradient with respect to the parameters, summed over the rows.
    pub fn gradient(
        &self,
        inputs: &[f32],
        rectify: Rectify,
        deltas: &[f32],
        gradient: &mut [f32],
        work: &mut ProductBuffers,
    ) {
        let (weights, biases) = gradient.split_at_mut(self.inputs * self.outputs);
        work.left.load(work.path, inputs, self.inputs, rectify);
        work.right.load(work.path, deltas, self.outputs, Rectify::No);
        multiply(work.path, Left::Transposed(&work.left), &work.right, None, weights);
        biases.fill(0.0);
        deltas.chunks_exact(self.outputs).for_each(|row| add(work.path, biases, row));
    }
}
