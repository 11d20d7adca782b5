//! Keeps the last few seconds of play, for a kill-cam.

use std::time::Duration;

use forerun::{Receiver, Sender, Time};

use super::builder::DEFAULT_INTERVAL;
use super::capture::End;
use super::encoder::Encoder;
use crate::ReplayError;
use crate::format::container::{END, push_preamble, push_record};
use crate::format::header::Header;

/// Keeps the last few seconds of what a sender or a viewer saw, already coded, and forgets the rest.
///
/// [`ReplayBuilder::recent`](crate::ReplayBuilder::recent) makes one with other settings.
#[derive(Debug)]
pub struct RecentPlay {
    encoder: Encoder,
    length: Duration,
    /// Each finished chunk's record, after the time of its first frame.
    chunks: Vec<(i64, Vec<u8>)>,
}

impl RecentPlay {
    /// Keeps this much of the time that the record calls are given.
    pub fn new(length: Duration) -> Self {
        Self::with_encoder(Encoder::new(Header::default(), DEFAULT_INTERVAL), length)
    }

    pub(super) fn with_encoder(encoder: Encoder, length: Duration) -> Self {
        Self { encoder, length, chunks: Vec::new() }
    }

    /// As [`ReplayWriter::record_sender`](crate::ReplayWriter::record_sender).
    pub fn record_sender(&mut self, now: Time, sender: &Sender) -> Result<(), ReplayError> {
        self.record(now, End::Sender(sender))
    }

    /// As [`ReplayWriter::record_receiver`](crate::ReplayWriter::record_receiver).
    pub fn record_receiver(&mut self, now: Time, receiver: &Receiver) -> Result<(), ReplayError> {
        self.record(now, End::Viewer(receiver))
    }

    /// A whole replay that ends with the last frame, to [play](crate::Player::from_bytes), send or save. Recording can
    /// go on.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        push_preamble(&mut bytes);
        Header { start: self.start(), ..self.encoder.header.clone() }.write(&mut bytes);
        self.encoder.kinds().iter().for_each(|kind| kind.write(&mut bytes));
        self.chunks.iter().for_each(|(_, chunk)| bytes.extend_from_slice(chunk));
        self.encoder.chunk.iter().for_each(|chunk| chunk.write(&mut bytes));
        push_record(&mut bytes, END, &[]);
        bytes
    }

    fn start(&self) -> i64 {
        (self.encoder.last.unwrap_or_default() - self.length).as_micros()
    }

    fn record(&mut self, now: Time, end: End<'_>) -> Result<(), ReplayError> {
        let result = self.encoder.record(now, end);
        let is_due = self.encoder.is_due();
        if let Some(chunk) = self.encoder.chunk.take_if(|_| is_due) {
            let mut bytes = Vec::new();
            chunk.write(&mut bytes);
            self.chunks.push((chunk.extent.first, bytes));
        }
        while self.chunks.get(1).is_some_and(|&(first, _)| first <= self.start()) {
            self.chunks.remove(0);
        }
        result
    }
}
