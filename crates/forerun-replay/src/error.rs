//! What can go wrong in recording or playing.

use std::io;

use crate::format::container::VERSION;

/// Why a replay was not recorded or opened, or why it ends early.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The file could not be made or written. What was written before still plays.
    #[error("cannot write the replay")]
    Write(#[source] io::Error),
    /// An earlier write failed.
    #[error("the replay stopped at an earlier error")]
    Stopped,
    /// The named setting is out of range.
    #[error("{0}")]
    Setting(&'static str),
    /// The time is before that of the last frame. Nothing was recorded.
    #[error("the time is before that of the replay's last frame")]
    OutOfOrder,
    /// A sender was given to a viewer's replay, or a receiver to a sender's. Nothing was recorded.
    #[error("a replay records either a sender or a receiver, and not both")]
    MixedEnds,
    /// The frame was recorded without the entities that are past this limit.
    #[error("a replay holds at most {limit} {what}")]
    TooMany {
        /// "kinds" or "entities at once".
        what: &'static str,
        /// How many are allowed.
        limit: usize,
    },
    /// The file could not be read.
    #[error("cannot read the replay")]
    Read(#[source] io::Error),
    /// The file does not begin as a replay does.
    #[error("this is not a forerun replay")]
    NotAReplay,
    /// A later release wrote it.
    #[error("the replay is in format {version}, and this release reads up to format {VERSION}; update forerun")]
    TooNew {
        /// Its format.
        version: u16,
    },
    /// It was finished with no frames.
    #[error("the replay is empty")]
    Empty,
    /// The file stops before its end: the game crashed or is still recording, or a copy was cut short.
    #[error("the replay is cut short after byte {offset}")]
    Cut {
        /// How many bytes are whole.
        offset: u64,
    },
    /// Part of the file fails its checksum, or holds what no writer would write.
    #[error("the replay is damaged after byte {offset}")]
    Damaged {
        /// How many bytes are whole.
        offset: u64,
    },
}
