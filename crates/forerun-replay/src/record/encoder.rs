//! Turns frames into chunks.

use std::time::Duration;

use forerun::{Profile, Time};

use super::capture::{Capture, End};
use crate::ReplayError;
use crate::format::frames::ChunkCoder;
use crate::format::header::Header;
use crate::format::kind::KindRecord;

#[derive(Debug)]
pub struct Encoder {
    pub header: Header,
    /// The frames that have not been taken, if there are any.
    pub chunk: Option<ChunkCoder<'static>>,
    pub last: Option<Time>,
    capture: Capture,
    interval: Duration,
}

impl Encoder {
    pub fn new(header: Header, interval: Duration) -> Self {
        Self { header, chunk: None, last: None, capture: Capture::default(), interval }
    }

    pub fn kinds(&self) -> &[KindRecord] {
        &self.capture.kinds
    }

    pub fn record(&mut self, now: Time, end: End<'_>) -> Result<(), ReplayError> {
        let is_viewer = matches!(end, End::Viewer(_));
        match self.last {
            Some(_) if is_viewer != self.header.is_viewer => return Err(ReplayError::MixedEnds),
            Some(last) if now < last => return Err(ReplayError::OutOfOrder),
            _ => self.last = Some(now),
        }
        (self.header.is_viewer, self.header.profile) = (is_viewer, end.config().profile().map(Profile::fingerprint));
        let frame = end.frame(now);
        let result = self.capture.take(end, frame, self.header.scales);
        let chunk = self.chunk.get_or_insert_with(|| ChunkCoder::new(&self.header, frame.now, None));
        chunk.code_frame(&self.capture.kinds, frame, &self.capture.samples).expect("a capture keeps to the limits");
        result
    }

    /// Whether the chunk must be taken before the next frame.
    pub fn is_due(&self) -> bool {
        self.chunk.as_ref().is_some_and(|chunk| {
            chunk.is_full()
                || Time::from_micros(chunk.extent.first) + self.interval <= Time::from_micros(chunk.extent.last)
        })
    }
}
