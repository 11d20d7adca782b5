//! Repeats the experiments of the papers that forerun implements. Each module is one paper, and returns its results as
//! a [`Study`](forerun_compare::Study).
//!
//! This crate is internal to forerun: its API may change in any release.

pub mod avatars;
#[cfg(doctest)]
mod manual;
pub mod vehicles;
pub mod xr;
