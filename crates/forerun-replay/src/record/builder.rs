//! A recording's settings.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use forerun::MAX_INPUTS;

use super::encoder::Encoder;
use super::{RecentPlay, ReplayWriter};
use crate::ReplayError;
use crate::format::container::MAX_NAME_BYTES;
use crate::format::header::Header;
use crate::format::nearest;

/// Each chunk starts with every entity's whole state, so shorter ones make a larger file.
pub(super) const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);

/// The settings of a [`ReplayWriter`] or a [`RecentPlay`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ReplayBuilder {
    header: Header,
    flush_interval: Duration,
}

/// Zero, which is out of range, for a step that is too large or not a positive number.
fn steps_per_unit(step: f32) -> u32 {
    if step <= 1.0 { nearest(1.0 / f64::from(step)).try_into().unwrap_or(0) } else { 0 }
}

impl ReplayBuilder {
    pub(super) fn new() -> Self {
        Self { header: Header::default(), flush_interval: DEFAULT_INTERVAL }
    }

    /// Sets the step of positions, from 0.000001 to 1 m, and of orientations, from 0.000001 to 0.1 radians. Each is
    /// 0.0001 by default. A velocity's step is ten of them a second.
    pub fn precision(mut self, metres: f32, radians: f32) -> Self {
        (self.header.scales.metre, self.header.scales.radian) = (steps_per_unit(metres), steps_per_unit(radians));
        self
    }

    /// Sets the step of inputs and extra numbers, from 0.000001 to 1. The default is 0.001.
    pub fn number_precision(mut self, step: f32) -> Self {
        self.header.scales.number = steps_per_unit(step);
        self
    }

    /// Names [`State::inputs`](forerun::State::inputs), in its order, for the columns of a converted trace. Inputs with
    /// no name are recorded too.
    pub fn inputs(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.header.inputs = names.into_iter().map(Into::into).collect();
        self
    }

    /// Sets how much time a crash may lose. The default is two seconds, and less makes the file larger.
    pub fn flush_interval(mut self, interval: Duration) -> Self {
        self.flush_interval = interval;
        self
    }

    /// Records to a new file.
    ///
    /// It refuses to replace a file, so that a game that restarts after a crash keeps what it had recorded.
    pub fn create(self, path: impl AsRef<Path>) -> Result<ReplayWriter, ReplayError> {
        let encoder = self.encoder()?;
        ReplayWriter::new(encoder, Box::new(File::create_new(path).map_err(ReplayError::Write)?))
    }

    /// Records to any writer, which need not be buffered.
    pub fn start<W: Write>(self, writer: W) -> Result<ReplayWriter<W>, ReplayError> {
        ReplayWriter::new(self.encoder()?, writer)
    }

    /// Keeps the last `length` of play in memory.
    pub fn recent(self, length: Duration) -> Result<RecentPlay, ReplayError> {
        Ok(RecentPlay::with_encoder(self.encoder()?, length))
    }

    fn encoder(self) -> Result<Encoder, ReplayError> {
        let names = &self.header.inputs;
        let is_bad = |(index, name): (usize, &String)| {
            name.is_empty() || name.len() > MAX_NAME_BYTES || names[..index].contains(name)
        };
        if !self.header.scales.are_in_range() {
            Err(ReplayError::Setting("a replay's precision must be from 0.000001 to 1, or to 0.1 for radians"))
        } else if names.len() > MAX_INPUTS || names.iter().enumerate().any(is_bad) {
            Err(ReplayError::Setting("a replay names up to 8 inputs, with different names of 1 to 256 bytes"))
        } else {
            Ok(Encoder::new(self.header, self.flush_interval))
        }
    }
}
