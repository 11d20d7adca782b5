//! Captures one connection's packets for `forerun decode`.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use forerun::Time;

use crate::output::Sink;
use crate::stream::LineStream;
use crate::write::push_millionths;
use crate::{OutputError, RecordError};

/// Writes the packets of one connection as a capture, which `forerun decode` reads.
///
/// Use it at either end, from the connection's first packet on, and pass the times that the sender or the receiver is
/// given. It buffers and flushes as a [`Recorder`](crate::Recorder) does.
///
/// ```
/// use forerun::{Config, Receiver, Time};
/// use forerun_trace::{Capture, End};
///
/// let mut receiver = Receiver::new(&Config::default());
/// let mut capture = Capture::start(Vec::new(), End::Receiver)?;
/// let (now, packet) = (Time::from_millis(50), [1, 2, 3]);
/// capture.received(now, &packet)?;
/// let result = receiver.receive(now, &packet);
/// assert!(capture.finish()?.ends_with(b",0.05,down,010203\n"));
/// # Ok::<(), forerun_trace::RecordError>(())
/// ```
pub struct Capture<W: Write = Box<dyn Write + Send + Sync>> {
    stream: LineStream<W>,
    end: End,
}

/// Where a [`Capture`] is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Beside a [`Sender`](forerun::Sender), for one of its viewers.
    Sender,
    /// Beside a [`Receiver`](forerun::Receiver).
    Receiver,
}

impl Capture {
    /// Captures to a new file, compressed if its name ends in `.gz`. It refuses to replace a file.
    pub fn create(path: impl AsRef<Path>, end: End) -> Result<Self, RecordError> {
        let path = path.as_ref();
        let file = File::create_new(path).map_err(|source| OutputError::new(path, source))?;
        Self::start(Box::new(Sink::new(path, file)), end)
    }
}

impl<W: Write> Capture<W> {
    /// Captures to any writer, which need not be buffered.
    pub fn start(writer: W, end: End) -> Result<Self, RecordError> {
        let header = b"sent,arrived,direction,payload\n".to_vec();
        Ok(Self { stream: LineStream::start(writer, header, Duration::from_secs(1))?, end })
    }

    /// Notes a packet that this end sends.
    pub fn sent(&mut self, now: Time, packet: &[u8]) -> Result<(), RecordError> {
        self.write(now, packet, true)
    }

    /// Notes a packet that has reached this end.
    pub fn received(&mut self, now: Time, packet: &[u8]) -> Result<(), RecordError> {
        self.write(now, packet, false)
    }

    /// Writes out every packet and hands back the writer. Dropping the capture does the same, but hides any error.
    pub fn finish(mut self) -> Result<W, RecordError> {
        self.stream.finish()
    }

    /// One end cannot know what happened at the other, so that time is a question mark.
    fn write(&mut self, now: Time, packet: &[u8], is_sent: bool) -> Result<(), RecordError> {
        let is_down = is_sent == (self.end == End::Sender);
        self.stream.push(now, |line| {
            line.extend(if is_sent { "" } else { "?," }.bytes());
            push_millionths(line, now.as_micros());
            line.extend(if is_sent { ",?" } else { "" }.bytes());
            line.extend(if is_down { ",down," } else { ",up," }.bytes());
            let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
            line.extend(packet.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
            line.push(b'\n');
        })
    }
}

impl<W: Write> Drop for Capture<W> {
    fn drop(&mut self) {
        let _ = self.stream.flush();
    }
}
