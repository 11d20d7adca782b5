//! Kernels for x86-64. Each `multiply_*` needs its instructions and a product whose bounds have been checked.

use std::arch::x86_64::*;

use super::Product;
use super::product::Kernel;

pub(super) fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl")
}

#[target_feature(enable = "avx512f,avx512bw,avx512vl")]
pub(super) fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx2")]
pub(super) fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// `_mm512_dpwssd_epi32`, which the compiler would split into a multiplication and an addition.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn dpwssd(mut sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: the instruction touches only these registers.
    unsafe {
        std::arch::asm!(
            "vpdpwssd {}, {}, {}",
            inout(zmm_reg) sums,
            in(zmm_reg) a,
            in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

struct Avx512<const VNNI: bool>;

impl<const VNNI: bool> Kernel for Avx512<VNNI> {
    type Sums = __m512i;
    type Loaded = __m512i;

    #[inline(always)]
    unsafe fn multiply_add(sums: __m512i, line: __m512i, pair: i32) -> __m512i {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let pair = _mm512_set1_epi32(pair);
            if VNNI { dpwssd(sums, line, pair) } else { _mm512_add_epi32(sums, _mm512_madd_epi16(line, pair)) }
        }
    }
}

/// Up to 24 of the 32 registers hold sums. The few rows left over each take a single pass over the weights.
#[inline(always)]
unsafe fn bands_of_avx512<K: Kernel>(mut product: Product<'_>) {
    let row = &mut 0;
    // SAFETY: the caller's promise.
    unsafe {
        product.band::<K, 8, 3>(row);
        product.band::<K, 4, 4>(row);
        product.band::<K, 3, 4>(row);
        product.band::<K, 2, 8>(row);
        product.band::<K, 1, 12>(row);
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
pub(super) unsafe fn multiply_avx512_vnni(product: Product<'_>) {
    // SAFETY: the caller's promise.
    unsafe { bands_of_avx512::<Avx512<true>>(product) }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vl")]
pub(super) unsafe fn multiply_avx512(product: Product<'_>) {
    // SAFETY: the caller's promise.
    unsafe { bands_of_avx512::<Avx512<false>>(product) }
}

struct Avx2;

impl Kernel for Avx2 {
    type Sums = [__m256i; 2];
    type Loaded = [__m256i; 2];

    #[inline(always)]
    unsafe fn multiply_add(sums: Self::Sums, line: Self::Loaded, pair: i32) -> Self::Sums {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let pair = _mm256_set1_epi32(pair);
            [
                _mm256_add_epi32(sums[0], _mm256_madd_epi16(line[0], pair)),
                _mm256_add_epi32(sums[1], _mm256_madd_epi16(line[1], pair)),
            ]
        }
    }
}

/// Tiles have only two rows. More would need more broadcasts, which leave the multiplier of a Zen 1 idle for a sixth of
/// the time.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn multiply_avx2(mut product: Product<'_>) {
    let row = &mut 0;
    // SAFETY: the caller's promise.
    unsafe {
        product.band::<Avx2, 2, 2>(row);
        product.band::<Avx2, 1, 4>(row);
    }
}

/// What every x86-64 CPU has.
struct Sse2;

impl Kernel for Sse2 {
    type Sums = [__m128i; 4];
    type Loaded = [__m128i; 4];

    #[inline(always)]
    unsafe fn multiply_add(mut sums: Self::Sums, line: Self::Loaded, pair: i32) -> Self::Sums {
        for (sums, line) in sums.iter_mut().zip(line) {
            // SAFETY: the target has SSE2.
            *sums = unsafe { _mm_add_epi32(*sums, _mm_madd_epi16(line, _mm_set1_epi32(pair))) };
        }
        sums
    }
}

pub(super) unsafe fn multiply_sse2(mut product: Product<'_>) {
    let row = &mut 0;
    // SAFETY: the caller's promise.
    unsafe {
        product.band::<Sse2, 2, 1>(row);
        product.band::<Sse2, 1, 2>(row);
    }
}
