//! Streams a replay to a file.

use std::io::Write;

use forerun::{Receiver, Sender, Time};

use super::ReplayBuilder;
use super::capture::End;
use super::encoder::Encoder;
use crate::ReplayError;
use crate::format::container::{END, push_preamble, push_record};

/// Streams what a sender or a viewer sees to a replay, for a [`Player`](crate::Player).
///
/// It holds only the last two seconds, and then writes and flushes them, so a crash loses no more than that. Writing
/// blocks: give it a writer that hands bytes to another thread if a frame cannot wait for the disk.
///
/// ```
/// use forerun::{Config, EntityId, Kind, Sender, State, Time};
/// use forerun_replay::{Player, ReplayWriter};
///
/// let (mut sender, ball) = (Sender::new(&Config::default()), EntityId(7));
/// let mut writer = ReplayWriter::builder().start(Vec::new())?;
/// sender.spawn(Time::ZERO, ball, Kind::named("ball"), &State::at([1.0, 0.0, 2.0]))?;
/// writer.record_sender(Time::ZERO, &sender)?;
///
/// let mut player = Player::from_bytes(writer.finish()?)?;
/// player.advance(Time::ZERO);
/// assert_eq!(player.pose(ball).unwrap().position, [1.0, 0.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ReplayWriter<W: Write = Box<dyn Write + Send + Sync>> {
    /// `None` once a write has failed, since the file may then end in part of a record.
    writer: Option<W>,
    encoder: Encoder,
    /// How many kinds have been written, once the header has.
    kinds_written: Option<usize>,
}

impl ReplayWriter {
    /// Starts from the default settings.
    pub fn builder() -> ReplayBuilder {
        ReplayBuilder::new()
    }
}

impl<W: Write> ReplayWriter<W> {
    pub(super) fn new(encoder: Encoder, writer: W) -> Result<Self, ReplayError> {
        let (mut this, mut bytes) = (Self { writer: Some(writer), encoder, kinds_written: None }, Vec::new());
        push_preamble(&mut bytes);
        this.write(&bytes)?;
        Ok(this)
    }

    /// Records every living entity as it was last given. Call it in each tick, after [`Sender::tick`].
    pub fn record_sender(&mut self, now: Time, sender: &Sender) -> Result<(), ReplayError> {
        self.record(now, End::Sender(sender))
    }

    /// Records every entity in view as it is drawn. Call it in each frame, after [`Receiver::advance`].
    ///
    /// An entity that the viewer controls is recorded as the sender confirmed it, and one that it owns is left out.
    pub fn record_receiver(&mut self, now: Time, receiver: &Receiver) -> Result<(), ReplayError> {
        self.record(now, End::Viewer(receiver))
    }

    /// Writes out every frame so far.
    pub fn flush(&mut self) -> Result<(), ReplayError> {
        let bytes = self.take_records();
        self.write(&bytes)
    }

    /// Ends the replay and hands back the writer. Dropping it does the same, but hides any error.
    pub fn finish(mut self) -> Result<W, ReplayError> {
        self.end()?;
        self.writer.take().ok_or(ReplayError::Stopped)
    }

    fn record(&mut self, now: Time, end: End<'_>) -> Result<(), ReplayError> {
        self.writer.as_ref().ok_or(ReplayError::Stopped)?;
        let result = self.encoder.record(now, end);
        if self.encoder.is_due() {
            self.flush()?;
        }
        result
    }

    /// The header waits for the first chunk, because only a frame tells the end and its profile.
    fn take_records(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let Some(chunk) = self.encoder.chunk.take() else { return bytes };
        let kinds = self.encoder.kinds();
        let written = self.kinds_written.replace(kinds.len());
        if written.is_none() {
            self.encoder.header.write(&mut bytes);
        }
        kinds[written.unwrap_or(0)..].iter().for_each(|kind| kind.write(&mut bytes));
        chunk.write(&mut bytes);
        bytes
    }

    fn end(&mut self) -> Result<(), ReplayError> {
        let mut bytes = self.take_records();
        push_record(&mut bytes, END, &[]);
        self.write(&bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), ReplayError> {
        let mut writer = self.writer.take().ok_or(ReplayError::Stopped)?;
        writer.write_all(bytes).and_then(|()| writer.flush()).map_err(ReplayError::Write)?;
        self.writer = Some(writer);
        Ok(())
    }
}

impl<W: Write> Drop for ReplayWriter<W> {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
