//! Quantised matrices and their product. A value is a 16-bit integer times a floating-point scale, called its step.
//! Each row or column has its own step.

use crate::activation::clamp;
use crate::kernel::{
    CacheLines, LANES, NonZeros, Path, Product, SparseProduct, SparseWeights, pair, unpair, vectorised,
};
use crate::scratch::GROUP_ROWS;

/// Values are limited to this before they are quantised, which keeps every later result finite.
const MAX_VALUE: f32 = 1e9;
/// A row or column with nothing above this counts as zero, which keeps subnormal numbers out of the steps.
pub(crate) const MIN_VALUE: f32 = 1e-12;

/// Whether to apply a ReLU while loading a matrix, which saves a separate pass over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rectify {
    /// Values keep their sign.
    No,
    /// Negative values become zero.
    Yes,
}

impl Rectify {
    /// The layers of a stack have a ReLU between them, but none before the first.
    pub fn before_layer(index: usize) -> Self {
        if index == 0 { Self::No } else { Self::Yes }
    }

    fn floor(self) -> f32 {
        if self == Self::Yes { 0.0 } else { -MAX_VALUE }
    }

    /// A key that sorts like the value's magnitude, and is negative if the ReLU removes the value. The compiler can
    /// vectorise a maximum of these integers, but not a maximum of floats.
    #[inline(always)]
    fn magnitude_key(self, value: f32) -> i32 {
        value.to_bits().cast_signed() & if self == Self::Yes { -1 } else { i32::MAX }
    }
}

/// Makes an input safe for a network: NaN becomes 0, and the magnitude is limited.
#[inline(always)]
pub fn sanitise(value: f32) -> f32 {
    clamp(if value.is_nan() { 0.0 } else { value }, -MAX_VALUE, MAX_VALUE)
}

#[inline(always)]
fn at_least(value: f32, floor: f32) -> f32 {
    if value > floor { value } else { floor }
}

/// Rounds to the nearest integer, ties to even. At 1.5 * 2^23 a float's last place is 1, so the addition rounds and
/// leaves the integer in the low bits.
#[inline(always)]
pub(crate) fn round(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

/// The step that maps `largest` to `limit`, and its reciprocal.
#[inline(always)]
fn step_and_gain(largest: f32, limit: f32) -> (f32, f32) {
    if largest > MIN_VALUE { (largest / limit, limit / largest) } else { (0.0, 0.0) }
}

/// Writes the integers for a row whose `largest` magnitude is known, and returns their step.
#[inline(always)]
fn quantise_row(values: &[f32], largest: f32, limit: i16, row: &mut [i16], read: impl Fn(f32) -> f32) -> f32 {
    let (step, gain) = step_and_gain(largest, f32::from(limit));
    for (integer, &value) in row.iter_mut().zip(values) {
        *integer = round(read(value) * gain);
    }
    step
}

/// Like `quantise_row`, for a row that holds NaN or a huge value.
#[cold]
fn sanitise_and_quantise_row(values: &[f32], floor: f32, limit: i16, row: &mut [i16]) -> f32 {
    let read = |value| at_least(sanitise(value), floor);
    let largest = values.iter().fold(0.0, |most, &value| at_least(read(value).abs(), most));
    quantise_row(values, largest, limit, row, read)
}

/// The largest magnitude at which `depth` products of two such integers still sum within 32 bits.
fn shared_limit(depth: usize) -> i16 {
    (i32::MAX as usize / depth).isqrt().min(i16::MAX as usize) as i16
}

/// The left side of a product, with a step for each row.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    lines: CacheLines,
    steps: Vec<f32>,
    count: usize,
    depth: usize,
    non_zeros: NonZeros,
}

impl Rows {
    /// Quantises a row-major matrix, to be multiplied by [`Columns::load`]ed ones.
    pub fn load(&mut self, path: Path, values: &[f32], width: usize, rectify: Rectify) {
        self.load_within(path, values, width, rectify, shared_limit(width));
    }

    /// Makes room, so that loading up to `count` rows of this width does not allocate.
    pub(crate) fn reserve(&mut self, count: usize, width: usize) {
        self.lines.grow(count * width.div_ceil(LANES * 2));
        if self.steps.len() < count {
            self.steps.resize(count, 0.0);
        }
    }

    /// Quantises each row so that its largest magnitude becomes `limit`.
    pub(crate) fn load_within(&mut self, path: Path, values: &[f32], width: usize, rectify: Rectify, limit: i16) {
        let (count, floor) = (values.len() / width, rectify.floor());
        self.reserve(count, width);
        (self.count, self.depth) = (count, width);
        let stride = self.line_stride();
        let (rows, steps) = (self.lines.values_mut().chunks_exact_mut(stride * LANES * 2), &mut self.steps);
        vectorised(
            path,
            #[inline(always)]
            || {
                // Two loops, so that one row's reduction and division overlap with the next row's.
                for (values, step) in values.chunks_exact(width).zip(steps.iter_mut()) {
                    let magnitude_key = values.iter().fold(0, |most, &value| rectify.magnitude_key(value).max(most));
                    *step = f32::from_bits(magnitude_key.cast_unsigned());
                }
                for ((values, row), step) in values.chunks_exact(width).zip(rows).zip(steps.iter_mut()) {
                    *step = if *step <= MAX_VALUE {
                        quantise_row(values, *step, limit, row, |value| at_least(value, floor))
                    } else {
                        sanitise_and_quantise_row(values, floor, limit, row)
                    };
                }
            },
        );
    }

    /// As [`multiply`], skipping the values that are zero.
    pub(crate) fn multiply_sparse(
        &mut self,
        path: Path,
        right: &SparseWeights,
        steps: &[f32],
        biases: &[f32],
        out: &mut [f32],
    ) {
        right.reserve(GROUP_ROWS, &mut self.non_zeros);
        let (row_stride, row_steps) = (self.line_stride() * LANES * 2, &self.steps[..self.count]);
        let left = self.lines.values_mut();
        let product = SparseProduct { left, row_stride, row_steps, column_steps: steps, biases, out };
        right.multiply(path, product, &mut self.non_zeros);
    }

    /// With an odd width, the value after a row's last is stale. That is harmless, because the right side has a zero
    /// there.
    fn line_stride(&self) -> usize {
        self.depth.div_ceil(LANES * 2)
    }
}

/// The right side of a product, with a step for each column. Two rows at a time are interleaved into pairs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    lines: CacheLines,
    steps: Vec<f32>,
    gains: Vec<f32>,
    depth: usize,
}

impl Columns {
    /// Packs integers that are given one column after another.
    pub(crate) fn from_integers(integers: &[i16], steps: Vec<f32>) -> Self {
        let mut packed = Self { depth: integers.len() / steps.len(), steps, ..Self::default() };
        packed.lines.grow(packed.depth.div_ceil(2) * packed.line_stride());
        let stride = packed.line_stride() * LANES;
        for (column, integers) in integers.chunks_exact(packed.depth).enumerate() {
            for (index, two) in integers.chunks(2).enumerate() {
                packed.lines.pairs_mut()[index * stride + column] = pair(two[0], two.get(1).copied().unwrap_or(0));
            }
        }
        packed
    }

    /// The inverse of `from_integers`.
    pub(crate) fn integers(&self) -> Vec<i16> {
        let (pairs, stride) = (self.lines.pairs(), self.line_stride() * LANES);
        let column = |column| (0..self.depth).map(move |row| unpair(pairs[row / 2 * stride + column])[row % 2]);
        (0..self.steps.len()).flat_map(column).collect()
    }

    /// Quantises a row-major matrix of [`sanitise`] values, with few enough bits that no product of two loaded matrices
    /// can overflow.
    pub fn load(&mut self, path: Path, values: &[f32], width: usize, rectify: Rectify) {
        self.depth = values.len() / width;
        self.steps.clear();
        self.steps.resize(width, 0.0);
        self.gains.resize(width, 0.0);
        let (stride, floor, limit) = (self.line_stride(), rectify.floor(), f32::from(shared_limit(self.depth)));
        self.lines.grow(self.depth.div_ceil(2) * stride);
        let (steps, gains, pairs) = (&mut self.steps[..], &mut self.gains[..], self.lines.pairs_mut());
        vectorised(
            path,
            #[inline(always)]
            || {
                for row in values.chunks_exact(width) {
                    for (largest, &value) in steps.iter_mut().zip(row) {
                        *largest = at_least(at_least(value, floor).abs(), *largest);
                    }
                }
                for (step, gain) in steps.iter_mut().zip(gains.iter_mut()) {
                    (*step, *gain) = step_and_gain(*step, limit);
                }
                for (rows, pairs) in values.chunks(2 * width).zip(pairs.chunks_exact_mut(stride * LANES)) {
                    let (first, second) = rows.split_at(width);
                    let (second, weight) = if second.is_empty() { (first, 0.0) } else { (second, 1.0) };
                    for (((packed, &a), &b), &gain) in pairs.iter_mut().zip(first).zip(second).zip(gains.iter()) {
                        *packed = pair(round(at_least(a, floor) * gain), round(at_least(b, floor) * gain * weight));
                    }
                }
            },
        );
    }

    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    pub(crate) fn steps(&self) -> &[f32] {
        &self.steps
    }

    /// The stride is odd, so that the lines of one column are spread over every set of the cache.
    fn line_stride(&self) -> usize {
        self.steps.len().div_ceil(LANES) | 1
    }
}

/// The left side of a product.
#[derive(Clone, Copy, Debug)]
pub enum Left<'a> {
    /// A matrix as it was loaded.
    Rows(&'a Rows),
    /// The transpose of a matrix as it was loaded.
    Transposed(&'a Columns),
}

/// Writes `left * right`, plus `biases` in each row, to the row-major `out`.
pub fn multiply(path: Path, left: Left<'_>, right: &Columns, biases: Option<&[f32]>, out: &mut [f32]) {
    let (lines, row_steps, depth, row_stride, pair_stride) = match left {
        Left::Rows(rows) => (&rows.lines, &rows.steps[..rows.count], rows.depth, rows.line_stride() * LANES, 1),
        Left::Transposed(columns) => {
            (&columns.lines, &columns.steps[..], columns.depth, 1, columns.line_stride() * LANES)
        }
    };
    assert_eq!(depth, right.depth, "the two sides of a product differ in depth");
    path.multiply(Product {
        left: lines.pairs(),
        row_stride,
        pair_stride,
        row_steps,
        right: &right.lines.0,
        line_stride: right.line_stride(),
        pairs: depth.div_ceil(2),
        column_steps: &right.steps,
        biases,
        out,
    });
}
