//! Stacked LSTM or GRU layers over a sequence of fixed length, with a perceptron on the last hidden state.

use serde::{Deserialize, Serialize};

use crate::activation::{sigmoid, tanh};
use crate::dense::{Dense, DenseWeights};
use crate::error::{MAX_LAYERS, ModelError, check_shape, check_size, check_total};
use crate::kernel::{Path, vectorised};
use crate::matrix::Rectify;
use crate::mlp::Mlp;
use crate::scratch::{GROUP_ROWS, Scratch, group_buffer, groups};

const MAX_STEPS: usize = 256;

/// The kind of recurrent unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cell {
    /// Long short-term memory. Its gates, in order: input, forget, candidate, output.
    Lstm,
    /// Gated recurrent unit. Its gates, in order: reset, update, candidate. Reset applies after the weights.
    Gru,
}

impl Cell {
    /// How many gates each unit has.
    pub fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Gru => 3,
        }
    }
}

/// One recurrent layer in floating point. The outputs of both parts are ordered by gate: every unit's first gate, then
/// every unit's second, and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct RecurrentLayerWeights {
    /// From the layer's input to the gates.
    pub input: DenseWeights,
    /// From the previous hidden state to the gates.
    pub hidden: DenseWeights,
}

/// A recurrent network in floating point, as training leaves it.
#[derive(Clone, Debug, PartialEq)]
pub struct RecurrentWeights {
    /// The kind of unit in every layer.
    pub cell: Cell,
    /// The length of a sequence.
    pub steps: usize,
    /// From the input upwards.
    pub layers: Vec<RecurrentLayerWeights>,
    /// The layers of an [`Mlp`] that reads the top layer's last hidden state.
    pub head: Vec<DenseWeights>,
}

/// Stacked LSTM or GRU layers with a dense head. Every sequence starts from a state of zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedRecurrent")]
pub struct Recurrent {
    cell: Cell,
    steps: usize,
    layers: Vec<Layer>,
    head: Mlp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Layer {
    input: Dense,
    hidden: Dense,
}

#[derive(Deserialize)]
struct UncheckedRecurrent {
    cell: Cell,
    steps: usize,
    layers: Vec<Layer>,
    head: Mlp,
}

impl TryFrom<UncheckedRecurrent> for Recurrent {
    type Error = ModelError;

    fn try_from(UncheckedRecurrent { cell, steps, layers, head }: UncheckedRecurrent) -> Result<Self, ModelError> {
        check_size("steps in a sequence", steps, MAX_STEPS)?;
        check_size("recurrent layers", layers.len(), MAX_LAYERS)?;
        check_total(layers.iter().map(|layer| layer.input.weight_count() + layer.hidden.weight_count()))?;
        let mut width = layers[0].input.inputs();
        for Layer { input, hidden } in &layers {
            check_shape("inputs to a recurrent layer", input.inputs(), width)?;
            width = hidden.inputs();
            check_shape("gates", input.outputs(), cell.gates() * width)?;
            check_shape("gates", hidden.outputs(), cell.gates() * width)?;
        }
        check_shape("inputs to the head", head.inputs(), width)?;
        Ok(Self { cell, steps, layers, head })
    }
}

impl Recurrent {
    /// Rounds a trained network to 16-bit integers.
    ///
    /// # Errors
    /// As for [`Mlp::quantise`], and if a sequence has no steps or more than 256.
    pub fn quantise(weights: &RecurrentWeights) -> Result<Self, ModelError> {
        let layer = |layer: &RecurrentLayerWeights| {
            Ok(Layer { input: Dense::quantise(&layer.input)?, hidden: Dense::quantise(&layer.hidden)? })
        };
        let layers = weights.layers.iter().map(layer).collect::<Result<_, ModelError>>()?;
        let head = Mlp::quantise(&weights.head)?;
        UncheckedRecurrent { cell: weights.cell, steps: weights.steps, layers, head }.try_into()
    }

    /// The kind of unit.
    pub fn cell(&self) -> Cell {
        self.cell
    }

    /// The length of a sequence.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The width of a row of inputs: a whole sequence, oldest step first.
    pub fn inputs(&self) -> usize {
        self.steps * self.layers[0].input.inputs()
    }

    /// The width of a row of outputs.
    pub fn outputs(&self) -> usize {
        self.head.outputs()
    }

    /// Runs a batch of sequences, one in each row. Inputs and outputs are treated as in [`Mlp::run`].
    ///
    /// # Panics
    /// If `inputs` and `outputs` do not hold the same whole number of rows.
    pub fn run(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut Scratch) {
        for (inputs, outputs) in groups(inputs, self.inputs(), outputs, self.outputs()) {
            let count = inputs.len() / self.inputs();
            for (index, layer) in self.layers.iter().enumerate() {
                let below =
                    if index == 0 { inputs } else { &scratch.sequence[..count * self.steps * layer.input.inputs()] };
                scratch.rows.reserve(GROUP_ROWS * self.steps, layer.input.inputs());
                layer.input.load(scratch.path, below, Rectify::No, &mut scratch.rows);
                self.run_layer(layer, count, scratch);
            }
            let last = &scratch.hidden[..count * self.head.inputs()];
            self.head.run_group(scratch.path, last, outputs, &mut scratch.rows, &mut scratch.values);
        }
    }

    /// Takes the layer's loaded inputs from `scratch.rows`, and leaves its states in `sequence` and `hidden`.
    fn run_layer(&self, layer: &Layer, count: usize, scratch: &mut Scratch) {
        let (path, units, gates) = (scratch.path, layer.hidden.inputs(), layer.hidden.outputs());
        // The input's part of the gates does not depend on the state, so it is computed for all steps in one product.
        let from_input = group_buffer(&mut scratch.values, count, self.steps * gates);
        layer.input.apply(path, &mut scratch.rows, from_input);
        let feedback = group_buffer(&mut scratch.feedback, count, gates);
        let sequence = group_buffer(&mut scratch.sequence, count, self.steps * units);
        let (hidden, cell_state) =
            (group_buffer(&mut scratch.hidden, count, units), group_buffer(&mut scratch.cell_state, count, units));
        hidden.fill(0.0);
        cell_state.fill(0.0);
        for step in 0..self.steps {
            if step > 0 {
                layer.hidden.load(path, hidden, Rectify::No, &mut scratch.rows);
                layer.hidden.apply(path, &mut scratch.rows, feedback);
            }
            for (row, (hidden, cell_state)) in hidden.chunks_mut(units).zip(cell_state.chunks_mut(units)).enumerate() {
                let at = row * self.steps + step;
                let from_input = &mut from_input[at * gates..][..gates];
                let feedback = if step == 0 { layer.hidden.biases() } else { &feedback[row * gates..][..gates] };
                step_cell(path, self.cell, from_input, feedback, cell_state, hidden);
                sequence[at * units..][..units].copy_from_slice(hidden);
            }
        }
    }
}

/// Advances one row's state by a step. `from_input` and `feedback` are the parts of its gates that come from the input
/// and from the previous state. The activated gates are left in `from_input`.
pub fn step_cell(
    path: Path,
    cell: Cell,
    from_input: &mut [f32],
    feedback: &[f32],
    cell_state: &mut [f32],
    hidden: &mut [f32],
) {
    vectorised(
        path,
        #[inline(always)]
        || match cell {
            Cell::Lstm => lstm_step(from_input, feedback, cell_state, hidden),
            Cell::Gru => gru_step(from_input, feedback, hidden),
        },
    );
}

/// Applies `activation` to the sum of both parts of some gates, in place.
#[inline(always)]
fn activate(from_input: &mut [f32], feedback: &[f32], activation: impl Fn(f32) -> f32) {
    for (gate, feedback) in from_input.iter_mut().zip(feedback) {
        *gate = activation(*gate + feedback);
    }
}

/// `c' = f c + i g` and `h' = o tanh(c')`.
#[inline(always)]
fn lstm_step(gates: &mut [f32], feedback: &[f32], cell_state: &mut [f32], hidden: &mut [f32]) {
    let units = hidden.len();
    activate(&mut gates[..2 * units], feedback, sigmoid);
    activate(&mut gates[2 * units..3 * units], &feedback[2 * units..], tanh);
    activate(&mut gates[3 * units..], &feedback[3 * units..], sigmoid);
    let (forget, candidate, output) = (&gates[units..], &gates[2 * units..], &gates[3 * units..]);
    for (((c, i), f), g) in cell_state.iter_mut().zip(gates.iter()).zip(forget).zip(candidate) {
        *c = f * *c + i * g;
    }
    for ((h, o), c) in hidden.iter_mut().zip(output).zip(cell_state.iter()) {
        *h = o * tanh(*c);
    }
}

/// `n = tanh(W x + r (U h))` and `h' = (1 - z) n + z h`.
#[inline(always)]
fn gru_step(gates: &mut [f32], feedback: &[f32], hidden: &mut [f32]) {
    let units = hidden.len();
    activate(&mut gates[..2 * units], feedback, sigmoid);
    let (gates, candidate) = gates.split_at_mut(2 * units);
    for ((n, r), feedback) in candidate.iter_mut().zip(gates.iter()).zip(&feedback[2 * units..]) {
        *n = tanh(*n + r * feedback);
    }
    for ((h, z), n) in hidden.iter_mut().zip(&gates[units..]).zip(candidate.iter()) {
        *h = (1.0 - z) * n + z * *h;
    }
}
