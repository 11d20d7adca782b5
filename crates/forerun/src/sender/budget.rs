//! A limit on the bytes sent to one viewer in any second.

use std::collections::VecDeque;
use std::time::Duration;

use crate::values::Time;

const WINDOW: Duration = Duration::from_secs(1);
/// Enough for the largest entry, so that none is stuck behind the limit.
pub(super) const LEAST_BYTES_PER_S: u32 = 300;

#[derive(Debug)]
pub(super) struct Budget {
    bytes_per_s: usize,
    /// The packets of the last second. This is what makes the limit exact.
    recent: VecDeque<(Time, usize)>,
    recent_bytes: usize,
    /// A token bucket, so that the second's bytes are spread over it.
    credit: f64,
    refilled: Option<Time>,
}

impl Budget {
    pub fn new(bytes_per_s: u32) -> Self {
        Self {
            bytes_per_s: bytes_per_s as usize,
            recent: VecDeque::with_capacity(64),
            recent_bytes: 0,
            credit: 0.0,
            refilled: None,
        }
    }

    pub fn set_rate(&mut self, bytes_per_s: u32) {
        self.bytes_per_s = bytes_per_s as usize;
    }

    /// The size of the largest packet that may be sent now.
    pub fn allowance(&mut self, now: Time) -> usize {
        while let Some((_, bytes)) = self.recent.pop_front_if(|(sent, _)| *sent + WINDOW < now) {
            self.recent_bytes -= bytes;
        }
        let rate = self.bytes_per_s as f64;
        let earned = self.refilled.replace(now).map_or(0.1, |last| now.secs_since(last).max(0.0)) * rate;
        self.credit = (self.credit + earned).min((rate / 8.0).max(LEAST_BYTES_PER_S.into()));
        (self.credit as usize).min(self.bytes_per_s.saturating_sub(self.recent_bytes))
    }

    pub fn spend(&mut self, now: Time, bytes: usize) {
        self.recent.push_back((now, bytes));
        self.recent_bytes += bytes;
        self.credit -= bytes as f64;
    }
}
