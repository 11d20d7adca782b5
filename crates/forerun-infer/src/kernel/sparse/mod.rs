//! The sparse matrix product, for rows that come from a ReLU and so are about half zeros.
//!
//! Many CPUs that have AVX2 but nothing newer multiply 16-bit integers no faster than floats, so the only gain is from
//! doing fewer multiplications. This kernel lists a row's non-zero values, and interleaves their weights two at a time.
//! Its integer sums equal those of the dense product.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_variables))]

#[cfg(target_arch = "x86_64")]
mod avx2;

use super::{CacheLines, LANES, Path};

/// The length of a run: the values that one shuffle instruction compacts.
const RUN: usize = 8;
/// Where each of 16 columns is stored, so that interleaving within the halves of a register leaves them in order.
const COLUMN_ORDER: [usize; LANES] = [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15];

/// A layer's weights, one input after another, padded with zeros to whole runs of inputs and whole vectors of outputs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SparseWeights {
    lines: CacheLines,
    runs: usize,
    vectors: usize,
}

/// Working memory: for each row, its non-zero values, their input indices, and how many pairs they make.
#[derive(Clone, Debug, Default)]
pub(crate) struct NonZeros {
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

impl SparseWeights {
    /// Whether `path` has a sparse product.
    pub fn is_supported(path: Path) -> bool {
        match path.0 {
            #[cfg(target_arch = "x86_64")]
            super::Instructions::Avx2 => true,
            _ => false,
        }
    }

    /// `integers` holds all the weights of the first output, then those of the second, and so on.
    pub fn new(integers: &[i16], inputs: usize) -> Self {
        let (runs, vectors) = (inputs.div_ceil(RUN), (integers.len() / inputs).div_ceil(LANES));
        let mut lines = CacheLines::default();
        lines.grow(runs * RUN * vectors / 2);
        for (output, weights) in integers.chunks_exact(inputs).enumerate() {
            for (input, &weight) in weights.iter().enumerate() {
                lines.values_mut()[(input * vectors + output / LANES) * LANES + COLUMN_ORDER[output % LANES]] = weight;
            }
        }
        Self { lines, runs, vectors }
    }

    /// The space for one row's list of non-zeros. It has a spare run, because the list is written a whole run at a time
    /// and is padded to a whole pair.
    fn list_capacity(&self) -> usize {
        (self.runs + 1) * RUN
    }

    /// Makes room for this layer with up to `rows` rows.
    pub fn reserve(&self, rows: usize, non_zeros: &mut NonZeros) {
        if non_zeros.values.len() < rows * self.list_capacity() {
            non_zeros.values.resize(rows * self.list_capacity(), 0);
            non_zeros.inputs.resize(rows * self.list_capacity(), 0);
        }
        non_zeros.pairs.resize(rows, 0);
    }

    pub fn multiply(&self, path: Path, product: SparseProduct<'_>, non_zeros: &mut NonZeros) {
        assert!(Self::is_supported(path) && product.row_steps.len() <= non_zeros.pairs.len());
        // SAFETY: the path proves that the CPU has AVX2.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            avx2::multiply(self, product, non_zeros);
        }
    }
}
