//! Records a game's states as a trace while it plays.

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use forerun::{Channel, ChannelId, MAX_EXTRAS, MAX_INPUTS, State, StateError, Time};

use crate::channels::{self, ChannelError};
use crate::names::{self, NameError};
use crate::output::Sink;
use crate::stream::LineStream;
use crate::write::{RowFormat, TrackLabel};
use crate::{Columns, OrientationColumns, OutputError, Row, limits};

/// Streams a game's states to a trace for `forerun fit`.
///
/// It holds at most 64 KiB and one row, however long the game runs and however many entities come and go. It writes
/// whole rows, and flushes once a second of the game's time, so a crash loses only the last second, with or without
/// gzip. Writing blocks: give it a writer that hands bytes to another thread if a frame cannot wait for the disk.
///
/// Kinds may differ in what their states hold. A part that a state lacks is left as empty cells.
///
/// ```
/// use forerun::{State, Time};
/// use forerun_trace::Recorder;
///
/// let mut recorder = Recorder::builder().inputs(["steer"]).start(Vec::new())?;
/// let now = Time::from_millis(50);
/// recorder.record(now, 7, "car", &State::at([1.0, 0.0, 2.0]).with_inputs(&[-0.5]))?;
/// recorder.record(now, 8, "ball", &State::at([4.0, 1.0, 2.0]))?;
/// let text = recorder.finish()?;
/// assert!(text.starts_with(b"time,entity,kind,x,y,z,"));
/// # Ok::<(), forerun_trace::RecordError>(())
/// ```
pub struct Recorder<W: Write = Box<dyn Write + Send + Sync>> {
    stream: LineStream<W>,
    format: RowFormat,
    entity: String,
    /// The channels of the row being written.
    cells: Vec<(usize, f64)>,
    span: Option<(Time, Time)>,
}

/// Declares what a [`Recorder`] must know before its first row.
#[derive(Clone, Debug)]
#[must_use]
pub struct RecorderBuilder {
    inputs: Vec<String>,
    channels: Vec<(String, Channel)>,
    points: bool,
    flush_interval: Duration,
}

/// Why something was not recorded. After any but [`Io`](Self::Io) and [`Stopped`](Self::Stopped), recording can go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The file could not be made.
    #[error(transparent)]
    Create(#[from] OutputError),
    /// A write failed. The rows before it can still be read.
    #[error("cannot write the recording")]
    Io(#[from] io::Error),
    /// An earlier write failed.
    #[error("the recording stopped at an earlier error")]
    Stopped,
    /// The state is not valid.
    #[error(transparent)]
    State(#[from] StateError),
    /// A name could not be read back.
    #[error(transparent)]
    Name(#[from] NameError),
    /// Over [`MAX_INPUTS`] inputs were named, or one of them twice.
    #[error("a recording takes up to {MAX_INPUTS} inputs, with different names")]
    InputNames,
    /// The state has more inputs than [`RecorderBuilder::inputs`] named.
    #[error("the state has {given} inputs, but the recording names {named}")]
    UnnamedInputs {
        /// In the state.
        given: usize,
        /// In the recording.
        named: usize,
    },
    /// A tracked point was given without [`RecorderBuilder::points`].
    #[error("the recording was not started with tracked points")]
    NoPoints,
    /// The time would make the recording longer than [`limits::TIME_SPAN`].
    #[error("the time is too far from the recording's others; start a new recording")]
    TimeSpan,
    /// A channel or its value cannot go in a trace.
    #[error(transparent)]
    Channel(#[from] ChannelError),
}

impl RecorderBuilder {
    /// Names the columns of [`State::inputs`], in its order. A kind may fill only the first few.
    pub fn inputs(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.inputs = names.into_iter().map(Into::into).collect();
        self
    }

    /// Adds a column for each of these channels, for [`Recorder::record_with_channels`].
    ///
    /// It takes [`Replication::channels`](forerun::Replication::channels), so call it for each kind. Kinds may share a
    /// channel of one name and sort, and the trace then states the least of their tolerances.
    pub fn channels(mut self, channels: impl IntoIterator<Item = (impl Into<String>, Channel)>) -> Self {
        for (name, channel) in channels {
            let (name, sort) = (name.into(), channels::sort_of(channel));
            match self.channels.iter_mut().find(|known| known.0 == name && channels::sort_of(known.1) == sort) {
                Some((_, known)) if channels::tolerance_of(*known) <= channels::tolerance_of(channel) => {}
                Some((_, known)) => *known = channel,
                None => self.channels.push((name, channel)),
            }
        }
        self
    }

    /// Adds the `point` column, for [`Recorder::record_point`].
    pub fn points(mut self) -> Self {
        self.points = true;
        self
    }

    /// Sets how much of the game's time a crash may lose. The default is a second.
    pub fn flush_interval(mut self, interval: Duration) -> Self {
        self.flush_interval = interval;
        self
    }

    /// Records to a new file, compressed if its name ends in `.gz`.
    ///
    /// It refuses to replace a file, so that a game that restarts after a crash keeps what it had recorded.
    pub fn create(self, path: impl AsRef<Path>) -> Result<Recorder, RecordError> {
        let path = path.as_ref();
        self.check()?;
        let file = File::create_new(path).map_err(|source| OutputError::new(path, source))?;
        self.start(Box::new(Sink::new(path, file)))
    }

    /// Records to any writer, which need not be buffered.
    pub fn start<W: Write>(self, writer: W) -> Result<Recorder<W>, RecordError> {
        self.check()?;
        let columns = Columns {
            flat: false,
            orientation: OrientationColumns::Quaternion,
            velocity: true,
            angular_velocity: true,
            inputs: self.inputs,
            extras: MAX_EXTRAS,
            channels: self.channels,
        };
        let format = RowFormat::with_names(columns, true, self.points);
        let stream = LineStream::start(writer, format.header(), self.flush_interval)?;
        Ok(Recorder { stream, format, entity: String::new(), cells: Vec::new(), span: None })
    }

    fn check(&self) -> Result<(), RecordError> {
        let is_repeated = |index: usize| self.inputs[..index].contains(&self.inputs[index]);
        if self.inputs.len() > MAX_INPUTS || (0..self.inputs.len()).any(is_repeated) {
            return Err(RecordError::InputNames);
        }
        channels::check_columns(&self.channels)?;
        Ok(self.inputs.iter().try_for_each(|name| names::check_input(name))?)
    }
}

impl Recorder {
    /// Starts with no inputs, channels or tracked points.
    pub fn builder() -> RecorderBuilder {
        RecorderBuilder {
            inputs: Vec::new(),
            channels: Vec::new(),
            points: false,
            flush_interval: Duration::from_secs(1),
        }
    }
}

impl<W: Write> Recorder<W> {
    /// Records an entity's state. `entity` is its id or name, and `kind` may be empty.
    ///
    /// Entities may come in any order and at any rates.
    pub fn record(&mut self, time: Time, entity: impl Display, kind: &str, state: &State) -> Result<(), RecordError> {
        self.record_point(time, entity, kind, "", state)
    }

    /// Records an entity's state with some of the [channels](RecorderBuilder::channels).
    ///
    /// A channel that is left out keeps its value. That of a pulse is how many fired since the entity's last row.
    pub fn record_with_channels(
        &mut self,
        time: Time,
        entity: impl Display,
        kind: &str,
        state: &State,
        channels: &[(ChannelId, f64)],
    ) -> Result<(), RecordError> {
        self.record_row(&Row { time, state: *state }, &entity, kind, "", channels)
    }

    /// Records the state of one of an entity's tracked points, such as its head or a hand.
    pub fn record_point(
        &mut self,
        time: Time,
        entity: impl Display,
        kind: &str,
        point: &str,
        state: &State,
    ) -> Result<(), RecordError> {
        self.record_row(&Row { time, state: *state }, &entity, kind, point, &[])
    }

    fn record_row(
        &mut self,
        row @ &Row { time, ref state }: &Row,
        entity: &dyn Display,
        kind: &str,
        point: &str,
        channels: &[(ChannelId, f64)],
    ) -> Result<(), RecordError> {
        self.stream.check_running()?;
        if !point.is_empty() && !self.format.point {
            return Err(RecordError::NoPoints);
        }
        state.validate()?;
        let (given, named) = (state.inputs().len(), self.format.columns.inputs.len());
        if given > named {
            return Err(RecordError::UnnamedInputs { given, named });
        }
        self.format.place(channels.iter().copied(), &mut self.cells)?;
        self.entity.clear();
        write!(self.entity, "{entity}").map_err(|_| NameError::EmptyEntity)?;
        let label = TrackLabel { entity: &self.entity, kind, point };
        label.check()?;
        let (first, last) = self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time)));
        if last > first + limits::TIME_SPAN {
            return Err(RecordError::TimeSpan);
        }
        self.span = Some((first, last));
        self.stream.push(time, |line| self.format.push_row(line, label, row, &self.cells))
    }

    /// Writes out every row so far.
    pub fn flush(&mut self) -> Result<(), RecordError> {
        self.stream.flush()
    }

    /// Writes out every row and hands back the writer. Dropping the recorder does the same, but hides any error.
    pub fn finish(mut self) -> Result<W, RecordError> {
        self.stream.finish()
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        let _ = self.stream.flush();
    }
}
