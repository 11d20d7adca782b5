//! The same game on plain snapshots: every entity 20 times a second, quantised and packed into bits.
//!
//! It shares the example's rules, bots, inputs, prediction and transport. No snapshot depends on another, so it needs
//! no acknowledgements.

mod client;
mod server;
mod wire;

pub use client::SnapshotClient;
pub use server::SnapshotServer;

const TICK_STEPS: u32 = 3;
