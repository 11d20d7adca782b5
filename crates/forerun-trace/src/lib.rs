//! Reads, writes and records forerun's traces.
//!
//! A trace is CSV in seconds, metres and radians: right-handed, Y up, forward -Z. docs/traces.md describes it.
//!
//! - [`Recorder`] writes one from a running game.
//! - [`write()`] saves a [`Trace`] that is in memory.
//! - [`Capture`] writes a connection's packets, for `forerun decode`.
#![cfg_attr(
    feature = "read",
    doc = " - [`read()`] loads a [`Trace`] from a file.",
    doc = " - [`Log`] reads, converts and inspects a game's own log, in whatever form it was saved."
)]
//!
//! Reading, converting and inspecting need the `read` feature, which is on by default. A game that only records can
//! set `default-features = false`, and then builds neither the reader nor its dependencies.

mod angles;
mod capture;
mod channels;
#[cfg(feature = "read")]
mod convert;
#[cfg(feature = "read")]
mod inspect;
pub mod limits;
#[cfg(feature = "read")]
mod log;
mod model;
mod names;
mod output;
mod record;
mod stream;
mod teleports;
mod write;

pub use capture::{Capture, End};
pub use channels::{ChannelError, ChannelTrack};
#[cfg(feature = "read")]
pub use convert::ConvertError;
#[cfg(feature = "read")]
pub use inspect::{Check, Finding, Inspection, ValueSummary};
#[cfg(feature = "read")]
pub use log::{
    AngleUnit, Axes, ColumnMap, ColumnUse, DateOrder, DecimalMark, Frame, Log, OptionError, QuaternionOrder, ReadError,
    ReadErrorKind, ReadOptions, Summary, TimeUnit, Understanding, Wide, metres_in, read,
};
pub use model::{Columns, OrientationColumns, Row, Trace, Track};
pub use names::NameError;
pub use output::{OutputError, OutputFile};
pub use record::{RecordError, Recorder, RecorderBuilder};
pub use write::{WriteError, write, write_to};
