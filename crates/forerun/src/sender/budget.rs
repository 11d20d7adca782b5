//! A limit on the bytes sent to one viewer in any second.

use std::collections::VecDeque;
use std::time::Duration;

use crate::values::Time;

const WINDOW: Duration = Duration::from_secs(1);
/// A bucket holds the bytes of this many seconds, which is more than the longest usual tick.
const BURST_S: f64 = 0.15;
const USUAL_HEADER_BYTES: f32 = 7.0;

/// What a limit leaves for the next packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub bytes: usize,
    /// The limit's bytes a second, and what a packet takes of them besides its entries.
    pub rate: f32,
    pub header_bytes: f32,
}

impl Room {
    pub fn and(self, other: Self) -> Self {
        Self { bytes: self.bytes.min(other.bytes), ..if self.rate < other.rate { self } else { other } }
    }
}

/// Spreads a rate's bytes over time.
#[derive(Debug, Default)]
pub(super) struct TokenBucket {
    /// Bytes a second.
    pub rate: f64,
    credit: f64,
    refilled: Option<Time>,
}

impl TokenBucket {
    /// It can always hold the `largest` entry's packet, so that none is stuck behind the limit.
    pub fn room(&mut self, now: Time, largest: usize) -> Room {
        let earned = self.refilled.replace(now).map_or(0.1, |last| now.secs_since(last).max(0.0)) * self.rate;
        let most = (self.rate * BURST_S).max(largest as f64);
        self.credit = (self.credit + earned).min(most);
        Room { bytes: self.credit as usize, rate: self.rate as f32, header_bytes: USUAL_HEADER_BYTES }
    }

    pub fn spend(&mut self, bytes: usize) {
        self.credit -= bytes as f64;
    }
}

#[derive(Debug, Default)]
pub(super) struct Budget {
    bucket: TokenBucket,
    /// The packets of the last second. This is what makes the limit exact.
    recent: VecDeque<(Time, usize)>,
    recent_bytes: usize,
}

impl Budget {
    pub fn set_rate(&mut self, bytes_per_s: u32) {
        self.bucket.rate = bytes_per_s.into();
        self.recent.reserve(64_usize.saturating_sub(self.recent.len()));
    }

    pub fn room(&mut self, now: Time, largest: usize) -> Room {
        while let Some((_, bytes)) = self.recent.pop_front_if(|(sent, _)| *sent + WINDOW < now) {
            self.recent_bytes -= bytes;
        }
        let bytes = (self.bucket.rate as usize).saturating_sub(self.recent_bytes);
        let room = self.bucket.room(now, largest);
        Room { bytes: room.bytes.min(bytes), ..room }
    }

    pub fn spend(&mut self, now: Time, bytes: usize) {
        self.recent.push_back((now, bytes));
        self.recent_bytes += bytes;
        self.bucket.spend(bytes);
    }
}
