//! The limits on a log. Past any of them, reading stops with an error. A later release may raise them.

use std::time::Duration;

/// Bytes in one line.
pub const LINE_BYTES: usize = 1 << 20;
/// Cells in one row.
pub const COLUMNS: usize = 16_384;
/// Bytes in the name of an entity, a kind or a point.
pub const NAME_BYTES: usize = 256;
/// Channels, of all kinds together.
pub const CHANNELS: usize = 1024;
/// Entities, counting each tracked point as one.
pub const TRACKS: usize = 200_000;
/// From the first row to the last.
pub const TIME_SPAN: Duration = Duration::from_secs(7 * 24 * 3600);
/// Bytes of text, after any gzip is unpacked.
pub const UNPACKED_BYTES: u64 = 8 << 30;
/// How many times larger than its gzip file a log may be. Real logs unpack 3 to 30 times.
pub const UNPACKING_RATIO: u64 = 300;
/// Consecutive lines that give no row.
pub const LINES_WITHOUT_A_ROW: u64 = 2_000_000;
/// Rows of a [`Trace`](crate::Trace) read into memory, at about 150 bytes each. Eight values of channels count as one
/// row. Converting and inspecting have no such limit.
pub const ROWS_IN_MEMORY: usize = 30_000_000;
