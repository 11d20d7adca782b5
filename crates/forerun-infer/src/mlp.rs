//! The multilayer perceptron.

use serde::{Deserialize, Serialize};

use crate::dense::{Dense, DenseWeights};
use crate::error::{MAX_LAYERS, ModelError, check_shape, check_size, check_total};
use crate::kernel::{AlignedFloats, Path};
use crate::matrix::{Rectify, Rows};
use crate::scratch::{Scratch, group_buffer, groups};

/// Fully connected layers with a ReLU between them and a linear output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedMlp")]
pub struct Mlp {
    layers: Vec<Dense>,
}

#[derive(Deserialize)]
struct UncheckedMlp {
    layers: Vec<Dense>,
}

impl TryFrom<UncheckedMlp> for Mlp {
    type Error = ModelError;

    fn try_from(UncheckedMlp { mut layers }: UncheckedMlp) -> Result<Self, ModelError> {
        check_size("layers", layers.len(), MAX_LAYERS)?;
        check_total(layers.iter().map(Dense::weight_count))?;
        for (before, after) in layers.iter().zip(&layers[1..]) {
            check_shape("inputs to a layer", after.inputs(), before.outputs())?;
        }
        layers[1..].iter_mut().for_each(Dense::prepare_sparse);
        Ok(Self { layers })
    }
}

impl Mlp {
    /// Rounds trained layers to 16-bit integers.
    ///
    /// # Errors
    /// If the layers do not fit together or hold a number that is not finite, or past the limits: 16 layers, 4,096
    /// inputs or outputs to a layer, and 2²² weights.
    pub fn quantise(layers: &[DenseWeights]) -> Result<Self, ModelError> {
        UncheckedMlp { layers: layers.iter().map(Dense::quantise).collect::<Result<_, _>>()? }.try_into()
    }

    /// The width of a row of inputs.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    /// The width of a row of outputs.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs()
    }

    /// Runs a batch of rows, which lie one after another. A row's result depends on that row alone.
    ///
    /// A row is rounded relative to its largest value, so its inputs should be of similar size: see
    /// [`Standardiser`](crate::Standardiser). NaN counts as 0, magnitudes are limited to 1e9, and outputs are finite.
    ///
    /// # Panics
    /// If `inputs` and `outputs` do not hold the same whole number of rows.
    pub fn run(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut Scratch) {
        for (inputs, outputs) in groups(inputs, self.inputs(), outputs, self.outputs()) {
            self.run_group(scratch.path, inputs, outputs, &mut scratch.rows, &mut scratch.values);
        }
    }

    /// The width of the last layer before the outputs. It is 0 if there is no hidden layer.
    pub fn last_hidden(&self) -> usize {
        self.layers[1..].last().map_or(0, Dense::inputs)
    }

    /// As [`run`](Self::run), and also writes each row of the last hidden layer, before its ReLU.
    ///
    /// # Panics
    /// If the three do not hold the same whole number of rows.
    pub fn run_keeping_hidden(
        &self,
        inputs: &[f32],
        outputs: &mut [f32],
        mut hidden: &mut [f32],
        scratch: &mut Scratch,
    ) {
        for (inputs, outputs) in groups(inputs, self.inputs(), outputs, self.outputs()) {
            self.run_group(scratch.path, inputs, outputs, &mut scratch.rows, &mut scratch.values);
            let (count, width) = (inputs.len() / self.inputs(), self.last_hidden());
            let kept = hidden.split_off_mut(..count * width).expect("there is room for each row's hidden layer");
            kept.copy_from_slice(group_buffer(&mut scratch.values, count, width));
        }
    }

    pub(crate) fn run_group(
        &self,
        path: Path,
        inputs: &[f32],
        outputs: &mut [f32],
        rows: &mut Rows,
        values: &mut AlignedFloats,
    ) {
        let count = inputs.len() / self.inputs();
        let mut layer = &self.layers[0];
        layer.load(path, inputs, Rectify::No, rows);
        for next in &self.layers[1..] {
            let values = group_buffer(values, count, layer.outputs());
            layer.apply(path, rows, values);
            next.load(path, values, Rectify::Yes, rows);
            layer = next;
        }
        layer.apply(path, rows, outputs);
    }
}
