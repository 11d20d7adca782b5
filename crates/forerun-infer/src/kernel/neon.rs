//! The kernel for 64-bit Arm.

use std::arch::aarch64::*;

use super::product::Kernel;
use super::{CacheLine, Product, unpair};

struct Neon;

impl Kernel for Neon {
    type Sums = [int32x4_t; 4];
    /// For each half of the line, the first and the second members of its pairs.
    type Loaded = [int16x8x2_t; 2];

    #[inline(always)]
    unsafe fn load(line: CacheLine) -> Self::Loaded {
        // SAFETY: both are 64 bytes of integers, and the target has NEON.
        unsafe {
            let [a, b, c, d] = std::mem::transmute::<CacheLine, [int16x8_t; 4]>(line);
            [vuzpq_s16(a, b), vuzpq_s16(c, d)]
        }
    }

    #[inline(always)]
    unsafe fn multiply_add(sums: Self::Sums, [low, high]: Self::Loaded, pair: i32) -> Self::Sums {
        let [x, y] = unpair(pair);
        // SAFETY: the target has NEON.
        unsafe {
            [
                vmlal_n_s16(vmlal_n_s16(sums[0], vget_low_s16(low.0), x), vget_low_s16(low.1), y),
                vmlal_high_n_s16(vmlal_high_n_s16(sums[1], low.0, x), low.1, y),
                vmlal_n_s16(vmlal_n_s16(sums[2], vget_low_s16(high.0), x), vget_low_s16(high.1), y),
                vmlal_high_n_s16(vmlal_high_n_s16(sums[3], high.0, x), high.1, y),
            ]
        }
    }
}

/// # Safety
/// The product's bounds have been checked.
pub(super) unsafe fn multiply(mut product: Product<'_>) {
    let row = &mut 0;
    // SAFETY: the caller's promise, and the target has NEON.
    unsafe {
        product.band::<Neon, 4, 1>(row);
        product.band::<Neon, 1, 2>(row);
    }
}
