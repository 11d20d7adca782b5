//! The kernel in plain Rust, which defines what the others compute.

use super::product::Kernel;
use super::{CacheLine, LANES, Product};

struct Portable;

impl Kernel for Portable {
    type Sums = [i32; LANES];
    type Loaded = [i16; 2 * LANES];

    #[inline(always)]
    unsafe fn multiply_add(mut sums: Self::Sums, line: Self::Loaded, pair: i32) -> Self::Sums {
        // SAFETY: `load` needs no special instructions.
        let pairs = unsafe { Self::load(CacheLine([pair; LANES])) };
        let product = |index: usize| i32::from(line[index]) * i32::from(pairs[index]);
        for (lane, sum) in sums.iter_mut().enumerate() {
            // Nothing wraps, but an overflow check would stop the compiler from vectorising.
            *sum = sum.wrapping_add(product(2 * lane).wrapping_add(product(2 * lane + 1)));
        }
        sums
    }
}

/// # Safety
/// The product's bounds have been checked.
pub(super) unsafe fn multiply(mut product: Product<'_>) {
    // SAFETY: the caller's promise; no special instructions are used.
    unsafe { product.band::<Portable, 1, 1>(&mut 0) }
}
