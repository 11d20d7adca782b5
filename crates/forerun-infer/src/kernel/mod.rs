//! The instruction sets, and the choice between them at run time.
#![allow(unsafe_code)]

mod lines;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod portable;
#[macro_use]
mod product;
mod sparse;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod wasm;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use lines::AlignedFloats;
pub(crate) use lines::{CacheLine, CacheLines, LANES, pair, unpair};
pub(crate) use product::Product;
pub(crate) use sparse::{NonZeros, SparseProduct, SparseWeights};

/// An instruction set that this CPU has. Every path gives the same bits, so only tests and benchmarks choose one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path(Instructions);

/// A value is proof that the CPU has the instructions: only `Path::available` hands out those that some CPUs lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Sse2,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    Neon,
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    Simd128,
    Portable,
}

impl Path {
    /// Plain Rust, for any CPU.
    pub const PORTABLE: Self = Self(Instructions::Portable);

    /// The paths that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let candidates = [
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx512Vnni, x86::has_avx512() && is_x86_feature_detected!("avx512vnni")),
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx512, x86::has_avx512()),
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "x86_64")]
            (Instructions::Sse2, true),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            (Instructions::Neon, true),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            (Instructions::Simd128, true),
            (Instructions::Portable, true),
        ];
        candidates.into_iter().filter(|&(_, present)| present).map(|(instructions, _)| Self(instructions))
    }

    /// A short name, such as `avx2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => "avx512-vnni",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Instructions::Sse2 => "sse2",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Instructions::Neon => "neon",
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Instructions::Simd128 => "simd128",
            Instructions::Portable => "portable",
        }
    }

    pub(crate) fn multiply(self, product: Product<'_>) {
        product.check_bounds();
        // SAFETY: the bounds hold, and the variant proves that the CPU has the instructions.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512Vnni => x86::multiply_avx512_vnni(product),
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512 => x86::multiply_avx512(product),
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2 => x86::multiply_avx2(product),
                #[cfg(target_arch = "x86_64")]
                Instructions::Sse2 => x86::multiply_sse2(product),
                #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
                Instructions::Neon => neon::multiply(product),
                #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
                Instructions::Simd128 => wasm::multiply(product),
                Instructions::Portable => portable::multiply(product),
            }
        }
    }
}

impl Default for Path {
    /// The fastest path of this CPU.
    fn default() -> Self {
        Self::available().next().unwrap_or(Self::PORTABLE)
    }
}

/// Runs an `#[inline(always)]` closure compiled for the path's vector width. The bits stay the same, because Rust
/// neither fuses nor reorders floating-point operations.
#[inline(always)]
pub fn vectorised<T>(path: Path, work: impl FnOnce() -> T) -> T {
    match path.0 {
        // SAFETY: the variant proves that the CPU has the instructions.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx512Vnni | Instructions::Avx512 => unsafe { x86::with_avx512(work) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx2 => unsafe { x86::with_avx2(work) },
        _ => work(),
    }
}
