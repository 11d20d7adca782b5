//! Records what a sender or a viewer saw, and plays it back.
//!
//! - [`ReplayWriter`] streams a whole match to a file, which still opens after a crash.
//! - [`RecentPlay`] keeps the last few seconds in memory, for a kill-cam.
//! - [`Player`] plays either at any speed, with the events and poses of a [`Receiver`](forerun::Receiver).
//!
//! A replay holds states and no packets, so it plays with no config or profile, and in every later release.
//! docs/replays.md has a guide and the format.

mod error;
mod format;
#[cfg(doctest)]
#[doc = include_str!("../../../docs/replays.md")]
mod manual {}
mod play;
mod record;

pub use error::ReplayError;
pub use play::Player;
pub use record::{RecentPlay, ReplayBuilder, ReplayWriter};
#[doc(hidden)]
pub use {format::container::MAGIC, play::Row};
