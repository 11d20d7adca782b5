//! The product for rows that a ReLU has left about half zero.
//!
//! Many CPUs that stop at AVX2 multiply 16-bit integers no faster than floats, so the gain has to come from multiplying
//! less. This lists a row's other values, and interleaves their weights two at a time. The sums are the same integers.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_variables))]

#[cfg(target_arch = "x86_64")]
mod avx2;

use super::{LANES, Lines, Path};

/// The values that one shuffle sorts.
const RUN: usize = 8;
/// Where each of 16 columns is stored, so that interleaving within the halves of a register leaves them in order.
const PLACES: [usize; LANES] = [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15];

/// A layer's weights, one input after another, padded with zeros to whole runs of inputs and whole vectors of outputs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ByInput {
    lines: Lines,
    runs: usize,
    vectors: usize,
}

/// Working memory: for each row, the values that are not zero, their inputs, and how many pairs they make.
#[derive(Clone, Debug, Default)]
pub(crate) struct Survivors {
    values: Vec<i16>,
    inputs: Vec<u16>,
    pairs: Vec<usize>,
}

/// As a [`Product`](super::Product), with the left side in rows.
pub(crate) struct SparseProduct<'a> {
    pub left: &'a [i16],
    pub row_stride: usize,
    pub row_steps: &'a [f32],
    pub column_steps: &'a [f32],
    pub biases: &'a [f32],
    pub out: &'a mut [f32],
}

impl ByInput {
    /// Whether `path` has a sparse product.
    pub fn suits(path: Path) -> bool {
        match path.0 {
            #[cfg(target_arch = "x86_64")]
            super::Instructions::Avx2 => true,
            _ => false,
        }
    }

    /// From integers that are given one output after another.
    pub fn new(integers: &[i16], inputs: usize) -> Self {
        let (runs, vectors) = (inputs.div_ceil(RUN), (integers.len() / inputs).div_ceil(LANES));
        let mut lines = Lines::default();
        lines.grow(runs * RUN * vectors / 2);
        for (output, weights) in integers.chunks_exact(inputs).enumerate() {
            for (input, &weight) in weights.iter().enumerate() {
                lines.values_mut()[(input * vectors + output / LANES) * LANES + PLACES[output % LANES]] = weight;
            }
        }
        Self { lines, runs, vectors }
    }

    /// The length of a row's list. It is written a whole run at a time, and ends on a whole pair.
    fn room(&self) -> usize {
        (self.runs + 1) * RUN
    }

    /// Makes room for this layer with up to `rows` rows.
    pub fn reserve(&self, rows: usize, survivors: &mut Survivors) {
        if survivors.values.len() < rows * self.room() {
            survivors.values.resize(rows * self.room(), 0);
            survivors.inputs.resize(rows * self.room(), 0);
        }
        survivors.pairs.resize(rows, 0);
    }

    pub fn multiply(&self, path: Path, product: SparseProduct<'_>, survivors: &mut Survivors) {
        assert!(Self::suits(path) && product.row_steps.len() <= survivors.pairs.len());
        // SAFETY: the path proves that the CPU has AVX2.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            avx2::multiply(self, product, survivors);
        }
    }
}
