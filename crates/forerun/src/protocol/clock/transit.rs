//! What a receiver learns from when packets arrive: the sender's time, the latency, the jitter and the loss.
//!
//! The estimates come from each packet's own trip, not from the usual gap between packets, so silence changes nothing.

use std::time::Duration;

use super::IMPOSSIBLE_US;
use crate::protocol::wire::header::Header;
use crate::values::stats::Average;
use crate::values::time::micros;
use crate::values::{Delay, Time};

const BUCKETS: usize = 4;
const BUCKET_US: i64 = 1_000_000;
/// A packet this much slower than the quickest sat in a queue through a freeze, and says nothing about the link.
const BACKLOG_US: i64 = 400_000;
/// Packets that arrive within this time of each other came together.
const BURST_US: i64 = 20_000;
/// An update is sent a tick after the motion leaves its curve, plus about this long for the error to reach the
/// tolerance.
const DETECTION_S: f64 = 0.03;
/// Ticks are taken to be no further apart than this.
const LONGEST_TICK_MS: i64 = 200;

#[derive(Clone, Debug)]
pub(crate) struct TransitEstimator {
    /// The link clock less the receiver's own.
    link_us: i64,
    /// The sender's clock less the link clock, as the sender last told it.
    reported_us: Option<i64>,
    /// The same offset from the previous connection. It is still right if the sender has not changed.
    inherited_us: Option<i64>,
    offset_us: i64,
    assumed_latency_us: i64,
    /// The least apparent trip in each of the last few seconds that had packets.
    least_us: [i64; BUCKETS],
    bucket: usize,
    bucket_opened: Time,
    last_us: i64,
    last_stamp_ms: i64,
    /// The least time between two packets' stamps, which estimates the sender's tick.
    tick_ms: Option<i64>,
    /// How much longer than the least a trip takes.
    queueing: Average<16>,
    jitter: Average<512>,
    burst: Burst,
    pub loss: Average<256>,
}

/// The first of the packets that came together, and the estimates before it.
#[derive(Clone, Copy, Debug, Default)]
struct Burst {
    arrived: Time,
    stamp_ms: i64,
    queueing: Average<16>,
    jitter: Average<512>,
}

impl TransitEstimator {
    pub fn new(now: Time, first: &Header, assumed_latency: Duration) -> Self {
        Self {
            link_us: Time::from_millis(first.stamp_ms).micros_since(now),
            reported_us: None,
            inherited_us: None,
            offset_us: 0,
            assumed_latency_us: micros(assumed_latency),
            least_us: [0; BUCKETS],
            bucket: 0,
            bucket_opened: now,
            last_us: 0,
            last_stamp_ms: first.stamp_ms,
            tick_ms: None,
            queueing: Average::default(),
            jitter: Average::default(),
            burst: Burst { arrived: now, stamp_ms: first.stamp_ms, ..Burst::default() },
            loss: Average::default(),
        }
    }

    /// Starts from what the last session knew of the sender's clock.
    pub fn inherit(&mut self, last: &Self) {
        self.inherited_us = last.reported_us.or(last.inherited_us).map(|offset| offset + last.link_us - self.link_us);
    }

    /// Whether the packet that has just arrived came with others sent long before, because this end was frozen.
    pub fn is_backlog(&self, header: &Header) -> bool {
        (header.stamp_ms - self.burst.stamp_ms).abs() > BACKLOG_US / 1000
    }

    /// The link clock at `now`, less a packet's stamp.
    pub fn since_stamp_us(&self, now: Time, header: &Header) -> i64 {
        now.plus_micros(self.link_us).micros_since(Time::from_millis(header.stamp_ms))
    }

    pub fn arrive(&mut self, now: Time, header: &Header, is_newest: bool) {
        let (trip, old_least) = (self.since_stamp_us(now, header), self.least());
        if now.micros_since(self.bucket_opened) >= BUCKET_US {
            (self.bucket, self.bucket_opened) = ((self.bucket + 1) % BUCKETS, now);
            self.least_us[self.bucket] = trip;
        }
        self.least_us[self.bucket] = self.least_us[self.bucket].min(trip);
        let least = self.least();
        if now.micros_since(self.burst.arrived).abs() > BURST_US {
            self.burst =
                Burst { arrived: now, stamp_ms: header.stamp_ms, queueing: self.queueing, jitter: self.jitter };
        }
        // The minimum of a few samples is noisy. Queueing is measured from it, so shift that to keep the mean trip
        // steady.
        if (least - old_least).abs() < BACKLOG_US {
            self.queueing.shift((old_least - least) as f64 / 1e6);
        }
        if self.is_backlog(header) {
            (self.queueing, self.jitter) = (self.burst.queueing, self.burst.jitter);
        } else if trip - least < BACKLOG_US && (trip - self.last_us).abs() < BACKLOG_US {
            self.queueing.add((trip - least) as f64 / 1e6);
            self.jitter.add((trip - self.last_us).abs() as f64 / 1e6);
        }
        let gap_ms = (header.stamp_ms - self.last_stamp_ms).abs();
        if gap_ms > 0 {
            self.tick_ms = Some(self.tick_ms.unwrap_or(LONGEST_TICK_MS).min(gap_ms));
        }
        (self.last_us, self.last_stamp_ms) = (trip, header.stamp_ms);

        // A sender never takes its report back, so the earlier one was damage.
        self.reported_us.take_if(|_| is_newest && header.offset_us.is_none());
        if let Some(reported) = header.offset_us.filter(|_| is_newest) {
            let is_new = self.reported_us != Some(reported);
            (self.reported_us, self.offset_us) = (Some(reported), reported);
            // Trips from before a clock jumped would look impossible now, and so would one of a damaged packet.
            if least + reported < -IMPOSSIBLE_US && (is_new || trip + reported >= -IMPOSSIBLE_US) {
                self.least_us.fill(trip);
            }
        }
        if self.reported_us.is_none() || trip + self.offset_us < -IMPOSSIBLE_US {
            let guess = self.assumed_latency_us - least;
            let is_plausible =
                |offset: &i64| self.reported_us.is_none() && (guess..guess + BACKLOG_US).contains(offset);
            self.offset_us = self.inherited_us.filter(is_plausible).unwrap_or(guess);
        }
    }

    fn least(&self) -> i64 {
        self.least_us.into_iter().min().unwrap_or(0)
    }

    /// The time on the sender's clock.
    pub fn sender_time(&self, now: Time) -> Time {
        now.plus_micros(self.link_us).plus_micros(self.offset_us)
    }

    /// Seconds one way, on average.
    pub fn latency(&self) -> f64 {
        ((self.least() + self.offset_us) as f64 / 1e6 + self.queueing.get()).clamp(0.0, 10.0)
    }

    /// The mean difference between one packet's trip and the next's, in seconds.
    pub fn jitter(&self) -> f64 {
        self.jitter.get()
    }

    /// A delay at which nearly every update arrives in time. The more loss there is, the more time it adds for a
    /// resend.
    pub fn automatic_delay_us(&self) -> i64 {
        let repair = (2.0 * self.latency() + 0.08) * (4.0 * self.loss.get()).min(1.0);
        let tick = self.tick_ms.unwrap_or(0).max(30) as f64 / 1e3;
        let seconds = self.latency() + 2.5 * self.jitter() + tick + DETECTION_S + repair;
        ((seconds * 1e6) as i64).min(micros(Delay::MAX))
    }
}
