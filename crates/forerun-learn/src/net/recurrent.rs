//! Training stacked LSTM or GRU layers, by backpropagation through time.

use forerun_infer::fitting::{AlignedFloats, Rectify, step_cell, tanh, vectorised};
use forerun_infer::{Cell, DenseWeights, RecurrentLayerWeights, RecurrentWeights};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::layer::{Layer, ProductBuffers, add, random_weights};
use super::mlp::{MlpPass, check_mlp, random_mlp};
use super::train::{Pass, train, whole_gradient};
use super::{Examples, Progress, Schedule};

/// The size of a recurrent network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecurrentShape {
    /// The kind of unit.
    pub cell: Cell,
    /// The length of a sequence. An example's inputs are this many equal parts, oldest first.
    pub steps: usize,
    /// The units in each recurrent layer.
    pub hidden: Vec<usize>,
    /// The widths of the head's hidden layers: none for a linear head.
    pub head: Vec<usize>,
}

/// Trains a network for [`Recurrent::quantise`](forerun_infer::Recurrent::quantise).
/// With no examples, it returns the untrained network.
///
/// # Panics
/// If a size or the batch is 0, or the inputs do not divide into the steps.
pub fn train_recurrent(
    examples: &(impl Examples + ?Sized),
    shape: &RecurrentShape,
    schedule: &Schedule,
    progress: impl FnMut(Progress),
) -> RecurrentWeights {
    let RecurrentShape { cell, steps, .. } = *shape;
    let random = &mut ChaCha8Rng::seed_from_u64(schedule.seed);
    let mut width = examples.input_width() / steps;
    let mut layers = Vec::new();
    for &units in &shape.hidden {
        let mut input = random_weights(width, cell.gates() * units, (3.0 / width as f32).sqrt(), random);
        let hidden = random_weights(units, cell.gates() * units, (1.0 / units as f32).sqrt(), random);
        if cell == Cell::Lstm {
            // An open forget gate lets the first gradients reach the early steps.
            input.biases[units..2 * units].fill(1.0);
        }
        layers.push(RecurrentLayerWeights { input, hidden });
        width = units;
    }
    let head = random_mlp(width, &shape.head, examples.output_width(), schedule.zero_output, random);
    refine_recurrent(examples, &RecurrentWeights { cell, steps, layers, head }, schedule, progress)
}

/// Like [`train_recurrent`], but continues from `start`.
///
/// # Panics
/// If the layers do not fit each other and the examples, or the batch is 0.
pub fn refine_recurrent(
    examples: &(impl Examples + ?Sized),
    start: &RecurrentWeights,
    schedule: &Schedule,
    progress: impl FnMut(Progress),
) -> RecurrentWeights {
    let RecurrentWeights { cell, steps, .. } = *start;
    let mut width = start.layers.first().expect("a recurrent network needs a layer").input.inputs;
    assert_eq!(width * steps, examples.input_width(), "the inputs are not {steps} steps of {width}");
    for layer in &start.layers {
        let units = layer.hidden.inputs;
        check_mlp(std::slice::from_ref(&layer.input), width, cell.gates() * units);
        check_mlp(std::slice::from_ref(&layer.hidden), units, cell.gates() * units);
        width = units;
    }
    check_mlp(&start.head, width, examples.output_width());

    let new_pass = || RecurrentPass::new(start);
    let mut trained = train(examples, &flatten(start), new_pass, schedule, progress);
    let head = trained.split_off(2 * start.layers.len());
    let layer = |[input, hidden]: [DenseWeights; 2]| RecurrentLayerWeights { input, hidden };
    RecurrentWeights { cell, steps, layers: trained.as_chunks().0.iter().cloned().map(layer).collect(), head }
}

/// The gradient of the loss summed over all examples, in the order of `flatten`. It is public for the test against
/// automatic differentiation.
#[doc(hidden)]
pub fn recurrent_gradient(examples: &impl Examples, weights: &RecurrentWeights) -> Vec<DenseWeights> {
    whole_gradient(examples, &flatten(weights), RecurrentPass::new(weights))
}

/// Each recurrent layer's input and hidden parts, then the head's layers.
fn flatten(weights: &RecurrentWeights) -> Vec<DenseWeights> {
    weights.layers.iter().flat_map(|layer| [&layer.input, &layer.hidden]).chain(&weights.head).cloned().collect()
}

/// The layers are in the order of `flatten`. Sequences are stored time-major: all rows of the first step, then all rows
/// of the second.
struct RecurrentPass {
    steps: usize,
    inputs: AlignedFloats,
    tapes: Vec<Tape>,
    head: MlpPass,
    /// The deltas of a layer's hidden state at every step.
    state_deltas: AlignedFloats,
}

impl RecurrentPass {
    fn new(weights: &RecurrentWeights) -> Self {
        let (steps, tapes) = (weights.steps, weights.layers.iter().map(|_| Tape::new(weights.cell)).collect());
        Self {
            steps,
            inputs: AlignedFloats::default(),
            tapes,
            head: MlpPass::default(),
            state_deltas: AlignedFloats::default(),
        }
    }
}

impl Pass for RecurrentPass {
    fn forward(&mut self, layers: &[Layer], inputs: &[f32], work: &mut ProductBuffers) -> &[f32] {
        let (recurrent, head) = layers.split_at(2 * self.tapes.len());
        let width = layers[0].inputs;
        let by_step = (0..self.steps).flat_map(|step| inputs.chunks_exact(width).skip(step).step_by(self.steps));
        for (into, values) in self.inputs.resize(inputs.len()).chunks_exact_mut(width).zip(by_step) {
            into.copy_from_slice(values);
        }
        let mut sequence = &self.inputs[..];
        for (tape, parts) in self.tapes.iter_mut().zip(recurrent.as_chunks().0) {
            tape.forward(parts, sequence, self.steps, work);
            sequence = tape.states();
        }
        self.head.forward(head, &sequence[sequence.len() / self.steps * (self.steps - 1)..], work)
    }

    fn backward(
        &mut self,
        layers: &[Layer],
        _: &[f32],
        deltas: &mut AlignedFloats,
        gradients: &mut [AlignedFloats],
        work: &mut ProductBuffers,
    ) {
        let depth = self.tapes.len();
        let top = self.tapes[depth - 1].states();
        let last = top.len() / self.steps * (self.steps - 1);
        self.head.backward(&layers[2 * depth..], &top[last..], deltas, &mut gradients[2 * depth..], work);
        self.state_deltas.resize(top.len()).fill(0.0);
        layers[2 * depth].backward(deltas, &mut self.state_deltas[last..], work);
        for index in (0..depth).rev() {
            let (input, hidden) = (&layers[2 * index], &layers[2 * index + 1]);
            self.tapes[index].backward(hidden, &mut self.state_deltas, work);
            let tape = &self.tapes[index];
            let below = if index == 0 { &self.inputs[..] } else { self.tapes[index - 1].states() };
            let previous = &tape.hidden[..self.state_deltas.len()];
            input.gradient(below, Rectify::No, &tape.from_input, &mut gradients[2 * index], work);
            hidden.gradient(previous, Rectify::No, &tape.feedback, &mut gradients[2 * index + 1], work);
            if index > 0 {
                input.backward(&tape.from_input, self.state_deltas.resize(below.len()), work);
            }
        }
    }
}

/// The values from one recurrent layer's forward pass that its backward pass needs.
struct Tape {
    cell: Cell,
    /// The length of one step's state, over all rows.
    state_len: usize,
    /// It holds the input's part of the gates, then the activated gates, and after `backward` the deltas of the input's
    /// part.
    from_input: AlignedFloats,
    /// The previous state's part of the gates, and after `backward` that part's deltas.
    feedback: AlignedFloats,
    /// The zero state, then the state after each step.
    hidden: AlignedFloats,
    cell_state: AlignedFloats,
    /// The deltas that reach the previous step without passing through the gates: those of an LSTM's cell state, or of
    /// a GRU's hidden state.
    carried: AlignedFloats,
    through_gates: AlignedFloats,
}

impl Tape {
    fn new(cell: Cell) -> Self {
        let (from_input, feedback, hidden, cell_state, carried, through_gates) = Default::default();
        Self { cell, state_len: 0, from_input, feedback, hidden, cell_state, carried, through_gates }
    }

    fn states(&self) -> &[f32] {
        &self.hidden[self.state_len..]
    }

    fn forward(&mut self, [input, hidden]: &[Layer; 2], sequence: &[f32], steps: usize, work: &mut ProductBuffers) {
        let (units, gates) = (hidden.inputs, hidden.outputs);
        let rows = sequence.len() / steps / input.inputs;
        let len = rows * units;
        self.state_len = len;
        input.forward(sequence, Rectify::No, self.from_input.resize(steps * rows * gates), work);
        self.feedback.resize(self.from_input.len());
        self.hidden.resize((steps + 1) * len)[..len].fill(0.0);
        self.cell_state.resize((steps + 1) * len)[..len].fill(0.0);
        for step in 0..steps {
            let from_input = &mut self.from_input[step * rows * gates..][..rows * gates];
            let feedback = &mut self.feedback[step * rows * gates..][..rows * gates];
            let (h_before, h) = self.hidden[step * len..].split_at_mut(len);
            let (c_before, c) = self.cell_state[step * len..].split_at_mut(len);
            if step == 0 {
                feedback.chunks_exact_mut(gates).for_each(|row| row.copy_from_slice(hidden.biases()));
            } else {
                hidden.forward(h_before, Rectify::No, feedback, work);
            }
            for (row, (from_input, feedback)) in
                from_input.chunks_exact_mut(gates).zip(feedback.chunks_exact(gates)).enumerate()
            {
                let at = row * units..(row + 1) * units;
                let (h, c) = (&mut h[at.clone()], &mut c[at.clone()]);
                match self.cell {
                    Cell::Lstm => c.copy_from_slice(&c_before[at]),
                    Cell::Gru => h.copy_from_slice(&h_before[at]),
                }
                step_cell(work.path, self.cell, from_input, feedback, c, h);
            }
        }
    }

    /// `state_deltas` starts as the deltas from the layer above. This adds the deltas that flow back from later steps.
    fn backward(&mut self, hidden: &Layer, state_deltas: &mut [f32], work: &mut ProductBuffers) {
        let (units, gates, len) = (hidden.inputs, hidden.outputs, self.state_len);
        let rows = len / units;
        self.carried.resize(len).fill(0.0);
        for step in (0..state_deltas.len() / len).rev() {
            for (row, carried) in self.carried.chunks_exact_mut(units).enumerate() {
                let at = step * rows + row;
                let (from_input, feedback) =
                    (&mut self.from_input[at * gates..][..gates], &mut self.feedback[at * gates..][..gates]);
                let state = |offset| at * units + offset..(at + 1) * units + offset;
                let deltas = &state_deltas[state(0)];
                vectorised(
                    work.path,
                    #[inline(always)]
                    || match self.cell {
                        Cell::Lstm => {
                            lstm_backward(
                                from_input,
                                &self.cell_state[state(0)],
                                &self.cell_state[state(len)],
                                deltas,
                                carried,
                            );
                            feedback.copy_from_slice(from_input);
                        }
                        Cell::Gru => gru_backward(from_input, feedback, &self.hidden[state(0)], deltas, carried),
                    },
                );
            }
            if step > 0 {
                let feedback = &self.feedback[step * rows * gates..][..rows * gates];
                hidden.backward(feedback, self.through_gates.resize(len), work);
                add(work.path, &mut state_deltas[(step - 1) * len..], &self.through_gates);
            }
        }
    }
}

/// Cuts a row of gates into one slice for each kind of gate.
#[inline(always)]
fn split<const GATES: usize>(mut gates: &mut [f32], units: usize) -> [&mut [f32]; GATES] {
    std::array::from_fn(|_| gates.split_off_mut(..units).expect("a row holds every gate"))
}

/// Differentiates `c' = f c + i g` and `h' = o tanh(c')`, and replaces each gate by the delta of its pre-activation.
#[inline(always)]
fn lstm_backward(gates: &mut [f32], c_before: &[f32], c: &[f32], h_deltas: &[f32], c_deltas: &mut [f32]) {
    let units = c.len();
    let [input, forget, candidate, output] = split(gates, units);
    let (c_before, h_deltas, c_deltas) = (&c_before[..units], &h_deltas[..units], &mut c_deltas[..units]);
    for unit in 0..units {
        let (i, f, g, o, tanh_c) = (input[unit], forget[unit], candidate[unit], output[unit], tanh(c[unit]));
        let delta = c_deltas[unit] + h_deltas[unit] * o * (1.0 - tanh_c * tanh_c);
        input[unit] = delta * g * i * (1.0 - i);
        forget[unit] = delta * c_before[unit] * f * (1.0 - f);
        candidate[unit] = delta * i * (1.0 - g * g);
        output[unit] = h_deltas[unit] * tanh_c * o * (1.0 - o);
        c_deltas[unit] = delta * f;
    }
}

/// Differentiates `n = tanh(W x + r (U h))` and `h' = (1 - z) n + z h`, and replaces both parts of each gate by their
/// deltas.
#[inline(always)]
fn gru_backward(gates: &mut [f32], feedback: &mut [f32], h_before: &[f32], h_deltas: &[f32], carried: &mut [f32]) {
    let units = h_before.len();
    let [reset, update, candidate] = split(gates, units);
    let (h_deltas, carried, fed_back) =
        (&h_deltas[..units], &mut carried[..units], &mut feedback[2 * units..][..units]);
    for unit in 0..units {
        let (r, z, n) = (reset[unit], update[unit], candidate[unit]);
        let delta = h_deltas[unit] + carried[unit];
        let inner = delta * (1.0 - z) * (1.0 - n * n);
        reset[unit] = inner * fed_back[unit] * r * (1.0 - r);
        update[unit] = delta * (h_before[unit] - n) * z * (1.0 - z);
        candidate[unit] = inner;
        fed_back[unit] = inner * r;
        carried[unit] = delta * z;
    }
    feedback[..2 * units].copy_from_slice(&gates[..2 * units]);
}
