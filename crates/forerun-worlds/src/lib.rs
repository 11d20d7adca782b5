//! Simulated games that produce traces.
//!
//! This crate is internal to forerun: its API may change in any release.

pub mod arena;
pub mod cars;
pub mod hands;
mod range;
pub mod town;

pub use range::RangeError;
