//! Comparisons, peer models and the papers' experiments.
//!
//! This crate is internal to forerun: its API may change in any release.

pub mod avatars;
pub mod compare;
#[cfg(doctest)]
mod manual;
pub mod peers;
pub mod report;
mod study;
pub mod vehicles;
pub mod xr;

pub use study::{Cell, Chart, Series, Study, Table};
