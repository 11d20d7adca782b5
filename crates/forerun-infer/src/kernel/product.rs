//! The matrix product, written once for every instruction set and cut into tiles that fit the registers.

use std::ops::Range;

use super::{CacheLine, LANES};

/// Unrolls a loop of up to 12 iterations. The sums stay in registers only if every index is a constant, and the
/// compiler's own unrolling depends on the optimisation level.
macro_rules! unrolled {
    ($index:ident < $count:ident, $body:expr) => {
        unrolled!($index < $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11)
    };
    ($index:ident < $count:ident, $body:expr, $($iteration:literal)+) => {{
        const { assert!($count <= 12) };
        $(if const { $iteration < $count } {
            let $index: usize = $iteration;
            $body;
        })+
    }};
}

/// Reinterprets a line, as `transmute` would if it took generic types.
#[repr(C)]
union Bits<Loaded: Copy> {
    line: CacheLine,
    loaded: Loaded,
}

/// What an instruction set supplies. Each method is unsafe because the CPU must have the instructions.
pub(super) trait Kernel {
    /// Sixteen 32-bit sums, laid out like `[i32; 16]`.
    type Sums: Copy;
    /// A line's 32 integers, in registers.
    type Loaded: Copy;

    #[inline(always)]
    unsafe fn load(line: CacheLine) -> Self::Loaded {
        const { assert!(size_of::<Self::Loaded>() == size_of::<CacheLine>()) };
        // SAFETY: both are 64 bytes of integers.
        unsafe { Bits { line }.loaded }
    }

    /// Adds to each column's sum the dot product of its pair with `pair`.
    unsafe fn multiply_add(sums: Self::Sums, line: Self::Loaded, pair: i32) -> Self::Sums;
}

/// `out[row][column] = sum * (row_steps[row] * column_steps[column]) + biases[column]`, where `sum` is the integer
/// dot product of a row of `left` and a column of `right`.
pub(crate) struct Product<'a> {
    /// Pair `p` of row `r` is at `r * row_stride + p * pair_stride`.
    pub left: &'a [i32],
    pub row_stride: usize,
    pub pair_stride: usize,
    pub row_steps: &'a [f32],
    /// `line_stride` lines for each pair.
    pub right: &'a [CacheLine],
    pub line_stride: usize,
    pub pairs: usize,
    pub column_steps: &'a [f32],
    pub biases: Option<&'a [f32]>,
    pub out: &'a mut [f32],
}

impl Product<'_> {
    pub fn rows(&self) -> usize {
        self.row_steps.len()
    }

    /// Checks once what the inner loop relies on.
    pub(super) fn check_bounds(&self) {
        let (rows, columns) = (self.rows(), self.column_steps.len());
        assert!(self.pairs > 0 && self.out.len() == rows * columns);
        assert!(rows == 0 || (rows - 1) * self.row_stride + (self.pairs - 1) * self.pair_stride < self.left.len());
        assert!(columns <= self.line_stride * LANES && self.pairs * self.line_stride <= self.right.len());
    }

    /// Computes as many whole tiles of `ROWS` rows as there are from `*row` on, and moves `row` past them.
    ///
    /// # Safety
    /// The CPU has `K`'s instructions, and `check_bounds` has passed.
    #[inline(always)]
    pub(super) unsafe fn band<K: Kernel, const ROWS: usize, const LINES: usize>(&mut self, row: &mut usize) {
        let rows = *row..self.rows() - (self.rows() - *row) % ROWS;
        if rows.is_empty() {
            return;
        }
        *row = rows.end;
        let mut line = 0;
        // SAFETY: the caller's promise; `rows` is a whole number of tiles within the matrix.
        unsafe {
            self.tiles::<K, ROWS, LINES>(&rows, &mut line);
            if LINES > 4 {
                self.tiles::<K, ROWS, 4>(&rows, &mut line);
            }
            if LINES > 2 {
                self.tiles::<K, ROWS, 2>(&rows, &mut line);
            }
            if LINES > 1 {
                self.tiles::<K, ROWS, 1>(&rows, &mut line);
            }
        }
    }

    /// Rows are the inner loop, so that a strip of `right` stays in the first-level cache.
    #[inline(always)]
    unsafe fn tiles<K: Kernel, const ROWS: usize, const LINES: usize>(
        &mut self,
        rows: &Range<usize>,
        line: &mut usize,
    ) {
        while *line + LINES <= self.column_steps.len().div_ceil(LANES) {
            for row in rows.clone().step_by(ROWS) {
                // SAFETY: the caller's promise, and the tile lies within the matrix.
                let sums = unsafe { self.sum::<K, ROWS, LINES>(row, *line) };
                self.scale(&sums, row, *line);
            }
            *line += LINES;
        }
    }

    /// Offsets use wrapping arithmetic only to keep overflow checks out of the loop in builds that have them.
    #[inline(always)]
    unsafe fn sum<K: Kernel, const ROWS: usize, const LINES: usize>(
        &self,
        row: usize,
        line: usize,
    ) -> [[[i32; LANES]; LINES]; ROWS] {
        const { assert!(size_of::<K::Sums>() == size_of::<[i32; LANES]>()) };
        let mut left = self.left.as_ptr().wrapping_add(row * self.row_stride);
        let mut right = self.right.as_ptr().wrapping_add(line);
        // SAFETY: `check_bounds` covers every pair of every row and line. Sums and loaded lines are plain integers, for
        // which any bits are valid, and the assertion above gives the result the size of `sums`.
        unsafe {
            let mut sums = [[std::mem::zeroed::<K::Sums>(); LINES]; ROWS];
            for _ in 0..self.pairs {
                let mut lines = [std::mem::zeroed::<K::Loaded>(); LINES];
                unrolled!(l < LINES, lines[l] = K::load(right.wrapping_add(l).read()));
                unrolled!(r < ROWS, {
                    let pair = left.wrapping_add(r.wrapping_mul(self.row_stride)).read();
                    unrolled!(l < LINES, sums[r][l] = K::multiply_add(sums[r][l], lines[l], pair));
                });
                left = left.wrapping_add(self.pair_stride);
                right = right.wrapping_add(self.line_stride);
            }
            std::mem::transmute_copy(&sums)
        }
    }

    #[inline(always)]
    fn scale<const LINES: usize>(&mut self, sums: &[[[i32; LANES]; LINES]], row: usize, line: usize) {
        let (width, column) = (self.column_steps.len(), line * LANES);
        let no_biases = const { &[[0.0; LANES]; LINES] }.as_flattened();
        let biases = self.biases.map_or(no_biases, |biases| &biases[column..]);
        let steps = &self.column_steps[column..];
        for (index, (sums, &row_step)) in sums.iter().zip(&self.row_steps[row..]).enumerate() {
            let out = &mut self.out[(row + index) * width + column..];
            // The first call has a constant length, and unrolls.
            if steps.len() >= LINES * LANES {
                scale_row(sums.as_flattened(), row_step, steps, biases, out);
            } else {
                scale_row(&sums.as_flattened()[..steps.len()], row_step, steps, biases, out);
            }
        }
    }
}

#[inline(always)]
pub(super) fn scale_row(sums: &[i32], row_step: f32, steps: &[f32], biases: &[f32], out: &mut [f32]) {
    let (steps, biases, out) = (&steps[..sums.len()], &biases[..sums.len()], &mut out[..sums.len()]);
    for column in 0..sums.len() {
        out[column] = sums[column] as f32 * (row_step * steps[column]) + biases[column];
    }
}
