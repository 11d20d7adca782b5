//! Compares forerun with models of other netcode on a user's traces, and writes the HTML report.
//!
//! This crate is internal to forerun: its API may change in any release.

pub mod compare;
pub mod peers;
pub mod report;
mod study;

pub use study::{Cell, Chart, Series, Study, Table};
