//! Fits forerun profiles to recorded play. [`fit`] is the way in.
//!
//! This crate is internal to forerun: its API may change in any release.

pub mod avatars;
mod coding;
mod fit;
mod floors;
pub mod forecast;
mod motion;
pub mod net;
mod recordings;
mod report;
mod rigs;
mod sampled;
mod validate;
pub mod vehicles;

pub use fit::{FitError, Fitted, Options, fit, retune};
pub use recordings::{excerpt, split, was_fitted_on};
pub use report::{Candidate, FitReport, KindReport, SampleReport};
