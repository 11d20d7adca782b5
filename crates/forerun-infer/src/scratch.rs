//! Working memory.

use crate::kernel::{AlignedFloats, Path};
use crate::matrix::Rows;

/// How many rows pass through all layers together: enough to reuse the weights, few enough to stay in the cache.
pub(crate) const GROUP_ROWS: usize = 32;

/// Working memory for running networks, and the choice of instruction set.
///
/// After a network has run once on a scratch, with at least one row, it never allocates there again. One scratch serves
/// any number of networks, and a run does not depend on earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub(crate) path: Path,
    pub(crate) rows: Rows,
    /// A layer's output, or a recurrent layer's gates from its input at every step.
    pub(crate) values: AlignedFloats,
    /// A recurrent layer's gates from its previous state.
    pub(crate) feedback: AlignedFloats,
    pub(crate) hidden: AlignedFloats,
    pub(crate) cell_state: AlignedFloats,
    /// A recurrent layer's hidden state after every step.
    pub(crate) sequence: AlignedFloats,
}

impl Scratch {
    /// Working memory that runs on `path`. The default takes the fastest.
    pub fn with_path(path: Path) -> Self {
        Self { path, ..Self::default() }
    }

    /// The path in use.
    pub fn path(&self) -> Path {
        self.path
    }
}

/// The first `count` rows of a buffer that has room for a whole group.
pub(crate) fn group_buffer(buffer: &mut AlignedFloats, count: usize, width: usize) -> &mut [f32] {
    &mut buffer.resize(GROUP_ROWS * width)[..count * width]
}

/// Cuts a batch into groups of rows.
pub(crate) fn groups<'a>(
    inputs: &'a [f32],
    input_width: usize,
    outputs: &'a mut [f32],
    output_width: usize,
) -> impl Iterator<Item = (&'a [f32], &'a mut [f32])> {
    assert!(
        inputs.len().is_multiple_of(input_width) && outputs.len() == inputs.len() / input_width * output_width,
        "{} inputs and {} outputs are not a batch for a network from {input_width} to {output_width}",
        inputs.len(),
        outputs.len(),
    );
    inputs.chunks(GROUP_ROWS * input_width).zip(outputs.chunks_mut(GROUP_ROWS * output_width))
}
