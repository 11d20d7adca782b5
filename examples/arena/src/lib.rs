//! An example game, to read and to copy from: a headless shooter for bots. docs/example-game.md is a tour of it.
//!
//! `game` has the rules, and sends nothing. `net` plays them over forerun and renet. The API may change in any release.

pub mod game;
#[cfg(feature = "net")]
pub mod net;
