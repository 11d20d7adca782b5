//! Writes whole lines from a running game, so that a crash loses only the last few.

use std::io::{self, Write};
use std::time::Duration;

use forerun::Time;

use crate::RecordError;

/// Lines are written out when this many bytes of them wait.
const BUFFER_BYTES: usize = 1 << 16;

pub(crate) struct LineStream<W: Write> {
    /// `None` once a write has failed, since the file may then end in part of a line.
    writer: Option<W>,
    buffer: Vec<u8>,
    flush_interval: Duration,
    flushed_at: Option<Time>,
}

impl<W: Write> LineStream<W> {
    pub fn start(writer: W, header: Vec<u8>, flush_interval: Duration) -> Result<Self, RecordError> {
        let mut stream = Self { writer: Some(writer), buffer: header, flush_interval, flushed_at: None };
        stream.flush()?;
        Ok(stream)
    }

    pub fn check_running(&self) -> Result<(), RecordError> {
        self.writer.as_ref().map(drop).ok_or(RecordError::Stopped)
    }

    /// Adds the line that `append` writes, at this time of the game.
    pub fn push(&mut self, time: Time, append: impl FnOnce(&mut Vec<u8>)) -> Result<(), RecordError> {
        self.check_running()?;
        append(&mut self.buffer);
        // The absolute value, so that a clock that is set back does not delay the next flush.
        let since_flush = time.secs_since(*self.flushed_at.get_or_insert(time)).abs();
        if since_flush >= self.flush_interval.as_secs_f64() {
            self.flushed_at = Some(time);
            self.flush()
        } else if self.buffer.len() >= BUFFER_BYTES {
            self.write_buffer(|_| Ok(()))
        } else {
            Ok(())
        }
    }

    pub fn flush(&mut self) -> Result<(), RecordError> {
        self.write_buffer(W::flush)
    }

    pub fn finish(&mut self) -> Result<W, RecordError> {
        self.flush()?;
        self.writer.take().ok_or(RecordError::Stopped)
    }

    fn write_buffer(&mut self, then: impl FnOnce(&mut W) -> io::Result<()>) -> Result<(), RecordError> {
        let mut writer = self.writer.take().ok_or(RecordError::Stopped)?;
        writer.write_all(&self.buffer).and_then(|()| then(&mut writer))?;
        self.buffer.clear();
        self.writer = Some(writer);
        Ok(())
    }
}
