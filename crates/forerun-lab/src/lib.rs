//! Runs forerun over recorded play: a simulated link, replay, prediction, the error of each, and decoding captures.
//!
//! This crate is internal to forerun: its API may change in any release.

pub mod decode;
mod feed;
pub mod forecast;
mod link;
mod metrics;
mod off_path;
mod predict;
mod replay;
pub mod rigs;
pub mod values;

pub use link::{Channel, Link};
pub use metrics::{Miss, PredictionError, Score, Scorer, UDP_IP_HEADER, misses, quantile, truth_at};
pub use predict::predict;
pub use replay::{FRAME_RATE, Outcome, Packet, Replay, ReplayError};
