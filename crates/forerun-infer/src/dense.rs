//! One fully connected layer: its floating-point weights, their quantisation, and its stored form.

use serde::{Deserialize, Serialize};

use crate::error::{MAX_WIDTH, ModelError, check_shape, check_size, check_values};
use crate::kernel::{Path, SparseWeights};
use crate::matrix::{Columns, Left, MIN_VALUE, Rectify, Rows, multiply, round};
use crate::scratch::GROUP_ROWS;

/// The bound on weights, steps and biases. With the bound on activations it keeps outputs below 1e31.
const MAX_PARAMETER: f32 = 1e9;

/// A fully connected layer in floating point, as training leaves it.
#[derive(Clone, Debug, PartialEq)]
pub struct DenseWeights {
    /// The width of the layer's input.
    pub inputs: usize,
    /// The width of the layer's output.
    pub outputs: usize,
    /// Row-major: `inputs` weights for the first output, then for the second, and so on.
    pub weights: Vec<f32>,
    /// One for each output.
    pub biases: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredDense", into = "StoredDense")]
pub(crate) struct Dense {
    weights: Columns,
    biases: Vec<f32>,
    /// The largest integer activation with which no sum can overflow.
    activation_limit: i16,
    /// The same weights, laid out for the sparse product. Present if a ReLU comes before the layer and this CPU has
    /// that kernel.
    sparse_weights: Option<SparseWeights>,
}

/// The weight from input `i` to output `o` is `weights[o * inputs + i] * steps[o]`.
#[derive(Serialize, Deserialize)]
struct StoredDense {
    inputs: usize,
    weights: Vec<i16>,
    steps: Vec<f32>,
    biases: Vec<f32>,
}

fn check_layer(inputs: usize, outputs: usize, weights: usize, biases: &[f32]) -> Result<(), ModelError> {
    check_size("inputs to a layer", inputs, MAX_WIDTH)?;
    check_size("outputs from a layer", outputs, MAX_WIDTH)?;
    check_shape("weights in a layer", weights, inputs * outputs)?;
    check_shape("biases in a layer", biases.len(), outputs)?;
    check_values("biases", biases, MAX_PARAMETER)
}

impl Dense {
    pub fn quantise(layer: &DenseWeights) -> Result<Self, ModelError> {
        check_layer(layer.inputs, layer.outputs, layer.weights.len(), &layer.biases)?;
        check_values("weights", &layer.weights, MAX_PARAMETER)?;
        // A sum of weights times activations must fit in 31 bits. `budget` is the limit on a row's summed integer
        // weight magnitudes. It leaves the largest activation at four times the mean weight, where weights and
        // activations add about the same rounding error.
        let budget = (i32::MAX as f32 * layer.inputs as f32 / 4.0).sqrt();
        let (mut weights, mut steps) = (Vec::with_capacity(layer.weights.len()), Vec::with_capacity(layer.outputs));
        for row in layer.weights.chunks_exact(layer.inputs) {
            let largest = row.iter().fold(0.0, |most, weight| weight.abs().max(most));
            let total: f32 = row.iter().map(|weight| weight.abs()).sum();
            let step = (total / budget).max(largest / f32::from(i16::MAX));
            let negligible = largest <= MIN_VALUE;
            weights.extend(row.iter().map(|weight| if negligible { 0 } else { round(weight / step) }));
            steps.push(if negligible { 0.0 } else { step });
        }
        StoredDense { inputs: layer.inputs, weights, steps, biases: layer.biases.clone() }.try_into()
    }

    pub fn inputs(&self) -> usize {
        self.weights.depth()
    }

    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    pub fn weight_count(&self) -> usize {
        self.inputs() * self.outputs()
    }

    pub fn biases(&self) -> &[f32] {
        &self.biases
    }

    pub fn load(&self, path: Path, inputs: &[f32], rectify: Rectify, rows: &mut Rows) {
        rows.reserve(GROUP_ROWS, self.inputs());
        rows.load_within(path, inputs, self.inputs(), rectify, self.activation_limit);
    }

    /// Builds the sparse weights. Call it if the inputs come from a ReLU, which makes about half of them zero.
    pub fn prepare_sparse(&mut self) {
        let can_skip = Path::available().any(SparseWeights::is_supported);
        self.sparse_weights = can_skip.then(|| SparseWeights::new(&self.weights.integers(), self.inputs()));
    }

    /// Applies the layer to rows that its own `load` has quantised.
    pub fn apply(&self, path: Path, rows: &mut Rows, outputs: &mut [f32]) {
        match self.sparse_weights.as_ref().filter(|_| SparseWeights::is_supported(path)) {
            Some(weights) => rows.multiply_sparse(path, weights, self.weights.steps(), &self.biases, outputs),
            None => multiply(path, Left::Rows(rows), &self.weights, Some(&self.biases), outputs),
        }
    }
}

impl TryFrom<StoredDense> for Dense {
    type Error = ModelError;

    fn try_from(StoredDense { inputs, weights, steps, biases }: StoredDense) -> Result<Self, ModelError> {
        check_layer(inputs, steps.len(), weights.len(), &biases)?;
        check_values("steps", &steps, MAX_PARAMETER)?;
        // No partial sum exceeds the largest activation times the sum of the weights' magnitudes. Deriving the limit
        // from the weights makes overflow impossible whatever a file holds.
        let magnitude = |row: &[i16]| row.iter().map(|&weight| i32::from(weight).abs()).sum();
        let largest_row_sum = weights.chunks_exact(inputs).map(magnitude).fold(1, i32::max);
        let activation_limit = i16::try_from(i32::MAX / largest_row_sum).unwrap_or(i16::MAX);
        Ok(Self { weights: Columns::from_integers(&weights, steps), biases, activation_limit, sparse_weights: None })
    }
}

impl From<Dense> for StoredDense {
    fn from(Dense { weights, biases, .. }: Dense) -> Self {
        Self { inputs: weights.depth(), weights: weights.integers(), steps: weights.steps().to_vec(), biases }
    }
}
