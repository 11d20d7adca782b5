//! What a network learns from.

/// Numbered examples, and the loss on each.
///
/// Inputs should be of similar size (see [`Standardiser`](super::Standardiser)), and outputs of about size 1. Examples
/// need not be stored: mirrored or otherwise varied copies can be further indices, made when they are asked for.
pub trait Examples: Sync {
    /// How many examples there are.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of inputs. For a recurrent network, that is the whole sequence, oldest step first.
    fn input_width(&self) -> usize;

    /// The number of outputs.
    fn output_width(&self) -> usize;

    /// Writes every input of an example.
    fn input(&self, index: usize, into: &mut [f32]);

    /// Returns the loss of `output` on an example, and writes its derivative by each output to `gradient`, which
    /// starts at zero. An example whose loss or gradient is not finite is left out of its batch.
    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32;
}

/// Rows of inputs and targets, with the mean squared error as the loss.
#[derive(Clone, Debug)]
pub struct Table {
    input_width: usize,
    output_width: usize,
    inputs: Vec<f32>,
    targets: Vec<f32>,
}

impl Table {
    /// A table with no rows.
    ///
    /// # Panics
    /// If a width is 0.
    pub fn new(input_width: usize, output_width: usize) -> Self {
        assert!(input_width > 0 && output_width > 0, "a table needs inputs and outputs");
        Self { input_width, output_width, inputs: Vec::new(), targets: Vec::new() }
    }

    /// Adds a row.
    ///
    /// # Panics
    /// If a width is not the table's.
    pub fn push(&mut self, input: &[f32], target: &[f32]) {
        assert_eq!((input.len(), target.len()), (self.input_width, self.output_width), "a row has the wrong width");
        self.inputs.extend_from_slice(input);
        self.targets.extend_from_slice(target);
    }

    /// Every row's inputs, one row after another.
    pub fn inputs(&self) -> &[f32] {
        &self.inputs
    }

    /// The same, to standardise in place.
    pub fn inputs_mut(&mut self) -> &mut [f32] {
        &mut self.inputs
    }

    /// Every row's targets, one row after another.
    pub fn targets(&self) -> &[f32] {
        &self.targets
    }
}

impl Examples for Table {
    fn len(&self) -> usize {
        self.inputs.len() / self.input_width
    }

    fn input_width(&self) -> usize {
        self.input_width
    }

    fn output_width(&self) -> usize {
        self.output_width
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        into.copy_from_slice(&self.inputs[index * self.input_width..][..self.input_width]);
    }

    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let share = 1.0 / self.output_width as f32;
        let mut squares = 0.0;
        for ((delta, output), target) in gradient.iter_mut().zip(output).zip(&self.targets[index * self.output_width..])
        {
            let error = output - target;
            *delta = 2.0 * share * error;
            squares += error * error;
        }
        squares * share
    }
}
