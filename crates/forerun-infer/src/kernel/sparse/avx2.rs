//! The sparse product on AVX2.

use std::arch::x86_64::*;

use super::{NonZeros, RUN, SparseProduct, SparseWeights};
use crate::kernel::LANES;
use crate::kernel::product::scale_row;

/// Indexed by a bit mask of the zeros in a run: the shuffle that moves the non-zero values to the front, and how many
/// they are.
static SHUFFLES: ([[u8; 2 * RUN]; 256], [u8; 256]) = {
    let (mut shuffles, mut counts, mut index) = ([[0; 2 * RUN]; 256], [0; 256], 0);
    while index < 256 * RUN {
        let (mask, lane) = (index / RUN, index % RUN);
        if mask >> lane & 1 == 0 {
            let to = 2 * counts[mask] as usize;
            (shuffles[mask][to], shuffles[mask][to + 1]) = (2 * lane as u8, 2 * lane as u8 + 1);
            counts[mask] += 1;
        }
        index += 1;
    }
    (shuffles, counts)
};

#[target_feature(enable = "avx2")]
pub(super) fn multiply(layer: &SparseWeights, mut product: SparseProduct<'_>, non_zeros: &mut NonZeros) {
    let (list_capacity, NonZeros { values, inputs, pairs }) = (layer.list_capacity(), &mut *non_zeros);
    for (row, pairs) in pairs[..product.row_steps.len()].iter_mut().enumerate() {
        // Values past the row's width are stale. That is harmless, because their weights are zero.
        let runs = product.left[row * product.row_stride..][..layer.runs * RUN].as_chunks().0;
        *pairs = list_non_zeros(
            runs,
            &mut values[row * list_capacity..][..list_capacity],
            &mut inputs[row * list_capacity..][..list_capacity],
        );
    }
    let mut first = 0;
    while first < layer.vectors {
        // SAFETY: each strip ends within the vectors, and `list_non_zeros` has given only inputs within the runs.
        first += unsafe {
            match layer.vectors - first {
                1 => strip::<1>(layer, first, non_zeros, &mut product),
                2 => strip::<2>(layer, first, non_zeros, &mut product),
                3 | 6 => strip::<3>(layer, first, non_zeros, &mut product),
                5 => strip::<5>(layer, first, non_zeros, &mut product),
                _ => strip::<4>(layer, first, non_zeros, &mut product),
            }
        };
    }
}

/// Writes a row's non-zero values, and the input index of each. Returns how many pairs they make.
#[target_feature(enable = "avx2")]
fn list_non_zeros(row: &[[i16; RUN]], values: &mut [i16], inputs: &mut [u16]) -> usize {
    assert!(row.len() * RUN < values.len().min(inputs.len()));
    let (mut count, mut indices) = (0, _mm_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7));
    for run in row {
        // SAFETY: a run and a shuffle are 16 bytes. No earlier run added more than its length to `count`, so the
        // assertion leaves room for this one.
        unsafe {
            let run = _mm_loadu_si128(run.as_ptr().cast());
            let zeros = _mm_cmpeq_epi16(run, _mm_setzero_si128());
            let mask = usize::from(_mm_movemask_epi8(_mm_packs_epi16(zeros, zeros)) as u8);
            let shuffle = _mm_loadu_si128(SHUFFLES.0[mask].as_ptr().cast());
            _mm_storeu_si128(values.as_mut_ptr().add(count).cast(), _mm_shuffle_epi8(run, shuffle));
            _mm_storeu_si128(inputs.as_mut_ptr().add(count).cast(), _mm_shuffle_epi8(indices, shuffle));
            count += usize::from(SHUFFLES.1[mask]);
        }
        indices = _mm_add_epi16(indices, _mm_set1_epi16(RUN as i16));
    }
    (values[count], inputs[count]) = (0, 0);
    count.div_ceil(2)
}

/// Computes `VECTORS` vectors of columns for every row, so that their weights stay in the first-level cache. Returns
/// that number.
///
/// # Safety
/// Those vectors, and the inputs listed for the product's rows, are within the layer.
#[target_feature(enable = "avx2")]
unsafe fn strip<const VECTORS: usize>(
    layer: &SparseWeights,
    first: usize,
    non_zeros: &NonZeros,
    product: &mut SparseProduct<'_>,
) -> usize {
    let (weights, stride) = (layer.lines.0.as_ptr().cast::<__m256i>().wrapping_add(first), layer.vectors);
    let (width, column) = (product.column_steps.len(), first * LANES);
    let (steps, biases) = (&product.column_steps[column..], &product.biases[column..]);
    for (row, &row_step) in product.row_steps.iter().enumerate() {
        let listed = row * layer.list_capacity()..row * layer.list_capacity() + 2 * non_zeros.pairs[row];
        let (values, inputs) = (&non_zeros.values[listed.clone()], &non_zeros.inputs[listed]);
        let mut sums = [[_mm256_setzero_si256(); 2]; VECTORS];
        for (values, inputs) in values.as_chunks::<2>().0.iter().zip(inputs.as_chunks::<2>().0) {
            let of = |input: u16| weights.wrapping_add(usize::from(input).wrapping_mul(stride));
            let (one, other) = (of(inputs[0]), of(inputs[1]));
            // SAFETY: two 16-bit integers are as large as one of 32 bits.
            let pair = _mm256_set1_epi32(unsafe { values.as_ptr().cast::<i32>().read_unaligned() });
            unrolled!(v < VECTORS, {
                // SAFETY: the caller's promise, and lines are aligned.
                let (a, b) = unsafe { (one.add(v).read(), other.add(v).read()) };
                sums[v][0] = _mm256_add_epi32(sums[v][0], _mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), pair));
                sums[v][1] = _mm256_add_epi32(sums[v][1], _mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), pair));
            });
        }
        // SAFETY: both are 64 bytes of integers for each vector.
        let sums: [[i32; LANES]; VECTORS] = unsafe { std::mem::transmute_copy(&sums) };
        let out = &mut product.out[row * width + column..];
        // The first call has a constant length, and unrolls.
        if steps.len() >= VECTORS * LANES {
            scale_row(sums.as_flattened(), row_step, steps, biases, out);
        } else {
            scale_row(&sums.as_flattened()[..steps.len()], row_step, steps, biases, out);
        }
    }
    VECTORS
}
