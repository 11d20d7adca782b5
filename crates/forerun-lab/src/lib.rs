//! Runs forerun over recorded play: a simulated link, replay, prediction, and the error of each.
//!
//! This crate is internal to forerun: its API may change in any release.

mod feed;
pub mod forecast;
mod link;
mod metrics;
mod off_path;
mod predict;
mod replay;

pub use link::{Channel, Link};
pub use metrics::{Miss, PredictionError, Score, Scorer, UDP_IP_HEADER, misses, quantile, truth_at};
pub use predict::predict;
pub use replay::{FRAME_RATE, Outcome, Packet, Replay, ReplayError};
