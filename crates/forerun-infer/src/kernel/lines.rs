//! Storage that is aligned so that no vector load straddles two cache lines.

use std::ops::{Deref, DerefMut};

/// The columns in one line.
pub(crate) const LANES: usize = 16;

/// One [`pair`] for each of 16 columns.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct CacheLine(pub [i32; LANES]);

/// Packs two consecutive terms of a dot product into 32 bits, in memory order. Multiply-add instructions take them
/// together.
#[inline(always)]
pub(crate) fn pair(first: i16, second: i16) -> i32 {
    let (low, high) = if cfg!(target_endian = "little") { (first, second) } else { (second, first) };
    i32::from(low as u16) | i32::from(high) << 16
}

#[inline(always)]
pub(crate) fn unpair(pair: i32) -> [i16; 2] {
    let (low, high) = (pair as i16, (pair >> 16) as i16);
    if cfg!(target_endian = "little") { [low, high] } else { [high, low] }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CacheLines(pub Vec<CacheLine>);

impl CacheLines {
    pub fn grow(&mut self, lines: usize) {
        if self.0.len() < lines {
            self.0.resize(lines, CacheLine::default());
        }
    }

    pub fn pairs(&self) -> &[i32] {
        // SAFETY: a `CacheLine` is `LANES` integers with no padding.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * LANES) }
    }

    pub fn pairs_mut(&mut self) -> &mut [i32] {
        // SAFETY: a `CacheLine` is `LANES` integers with no padding.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() * LANES) }
    }

    pub fn values_mut(&mut self) -> &mut [i16] {
        // SAFETY: a `CacheLine` is 64 bytes with no padding, and any bits are valid in both types.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() * LANES * 2) }
    }
}

/// A vector of floats that starts on a cache line.
#[derive(Clone, Debug, Default)]
pub struct AlignedFloats {
    lines: CacheLines,
    len: usize,
}

impl AlignedFloats {
    /// A vector of `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let mut floats = Self::default();
        floats.resize(len);
        floats
    }

    /// Sets the length, and never frees memory. Values past the old length are either zero or stale.
    pub fn resize(&mut self, len: usize) -> &mut [f32] {
        self.lines.grow(len.div_ceil(LANES));
        self.len = len;
        self
    }
}

impl Deref for AlignedFloats {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        // SAFETY: `resize` keeps `len` within the lines, and any bits are a valid float.
        unsafe { std::slice::from_raw_parts(self.lines.0.as_ptr().cast(), self.len) }
    }
}

impl DerefMut for AlignedFloats {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.lines.0.as_mut_ptr().cast(), self.len) }
    }
}
