//! The bytes between the two ends. docs/wire-format.md is the specification.
//!
//! Each structure has one `code` function that both writes and reads it, so the two cannot disagree.

pub(crate) mod ack;
pub(crate) mod baseline;
pub(crate) mod bulge;
pub(crate) mod channels;
pub(crate) mod checksum;
pub(crate) mod codec;
pub(crate) mod coder;
pub(crate) mod confirmation;
pub(crate) mod delta;
pub(crate) mod digest;
pub(crate) mod entropy;
pub(crate) mod entry;
pub(crate) mod header;
pub(crate) mod mixture;
pub(crate) mod packed;
pub(crate) mod part;
pub(crate) mod pose;
pub(crate) mod quantiser;
pub(crate) mod request;
mod residuals;
pub(crate) mod schema;
pub(crate) mod tuning;
pub(crate) mod update;

use crate::values::ViewerId;

/// Why a packet was refused. Nothing in a refused packet is applied.
///
/// Only [`UnknownVersion`](Self::UnknownVersion) and [`ConfigMismatch`](Self::ConfigMismatch) call for a disconnect.
/// Neither is given for one stray or damaged packet, nor while the sender's own packets are arriving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// It fails its checksum, or says something impossible.
    #[error("the packet is cut short or damaged")]
    Damaged,
    /// It is longer than the configured packet size.
    #[error("the packet has {size} bytes, over the limit of {limit}")]
    Oversized {
        /// Its length.
        size: usize,
        /// The limit.
        limit: usize,
    },
    /// The sender uses another version of the wire format.
    #[error("the packet has wire format {0}, which this forerun does not read")]
    UnknownVersion(u8),
    /// The two ends disagree on a setting. [`Receiver::mismatch`](crate::Receiver::mismatch) and
    /// [`Sender::mismatch`](crate::Sender::mismatch) say which, and of what kind. Other kinds go on being sent.
    #[error("the two ends disagree on a predictor, on extra numbers or on the checksum")]
    ConfigMismatch,
    /// It builds on a packet that this receiver does not have. The sender recovers by itself.
    #[error("the packet builds on one that this receiver does not hold")]
    MissingBaseline,
    /// It would take the receiver past its limit on entities.
    #[error("the packet has more entities than the limit of {0}")]
    TooManyEntities(usize),
    /// The viewer that it came from has not been added.
    #[error("{0} has not been added")]
    UnknownViewer(ViewerId),
}
