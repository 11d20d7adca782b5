//! Small neural networks on integer SIMD kernels, with the same bits on every CPU.
//!
//! This crate is internal to forerun: its API may change in any release.
//!
//! Weights and activations are 16-bit integers, and their products are summed in 32 bits that cannot overflow. Such a
//! sum is exact, so its order, and with it the vector width, does not matter. Everything else is IEEE arithmetic on
//! one element at a time.
//!
//! ```
//! use forerun_infer::{DenseWeights, Mlp, Scratch};
//!
//! let difference = DenseWeights { inputs: 2, outputs: 1, weights: vec![1.0, -1.0], biases: vec![0.0] };
//! let mlp = Mlp::quantise(&[difference])?;
//! let mut outputs = [0.0; 2];
//! mlp.run(&[3.0, 1.0, 0.5, 2.0], &mut outputs, &mut Scratch::default());
//! assert!((outputs[0] - 2.0).abs() < 1e-3 && (outputs[1] + 1.5).abs() < 1e-3);
//! # Ok::<(), forerun_infer::ModelError>(())
//! ```

mod activation;
mod dense;
mod error;
mod kernel;
mod matrix;
mod mlp;
mod recurrent;
mod scratch;
mod standardiser;

pub use dense::DenseWeights;
pub use error::ModelError;
pub use kernel::Path;
pub use mlp::Mlp;
pub use recurrent::{Cell, Recurrent, RecurrentLayerWeights, RecurrentWeights};
pub use scratch::Scratch;
pub use standardiser::Standardiser;

/// What training shares with inference. Not covered by semantic versioning.
#[doc(hidden)]
pub mod fitting {
    pub use crate::activation::tanh;
    pub use crate::kernel::{AlignedFloats, vectorised};
    pub use crate::matrix::{Columns, Left, Rectify, Rows, multiply, sanitise};
    pub use crate::recurrent::step_cell;
}
