//! The fixture that the tests share: a sender and its viewers, joined only by bytes, in virtual time.

// Each test program uses its own part.
#![allow(dead_code, unused_imports)]

mod client;
pub mod gestures;
pub mod paths;
mod rig;
mod variant;

use std::time::Duration;

pub use client::{Bottleneck, Client, Sample};
use forerun::{EntityId, Time};
use forerun_lab::Link;
pub use rig::Rig;
pub use variant::{LEARNED, Learned, Variant, each_variant, profile, sample_profile};

/// The default tolerances.
pub const TOLERANCE: f64 = 0.1;
pub const ANGLE_TOLERANCE: f32 = 10_f32.to_radians();
/// Seconds between frames, and between send ticks.
pub const FRAME: f64 = 1.0 / 60.0;
pub const TICK: f64 = 1.0 / 30.0;

pub const CLEAN: Link = link(50, 0, 0.0);
pub const POOR: Link = link(50, 10, 0.05);
pub const BAD: Link = link(50, 25, 0.2).with_duplicates(0.05);
pub const DEAD: Link = link(50, 0, 1.0);

pub const A: EntityId = EntityId(1);
pub const B: EntityId = EntityId(2);
pub const C: EntityId = EntityId(3);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn link(latency_ms: u64, jitter_ms: u64, loss: f64) -> Link {
    Link::new(ms(latency_ms), ms(jitter_ms), loss)
}

/// Flips one bit of a packet, counting round its body, and changes any checksum to match.
pub fn damage(packet: &[u8], bit: usize, has_checksum: bool) -> Vec<u8> {
    let mut change = vec![0; packet.len() - 2 * usize::from(has_checksum)];
    let bit = bit % (8 * change.len());
    change[bit / 8] = 1 << (bit % 8);
    // A CRC is linear, so its change does not depend on the bytes that are implied.
    change.extend(crc::Crc::<u16>::new(&crc::CRC_16_XMODEM).checksum(&change).to_be_bytes());
    packet.iter().zip(change).map(|(byte, change)| byte ^ change).collect()
}

/// The largest of some values, which must exist and be numbers.
#[track_caller]
pub fn worst(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    assert!(!values.is_empty() && values.iter().all(|value| value.is_finite()), "nothing sound to measure");
    values.into_iter().fold(f64::MIN, f64::max)
}

#[track_caller]
pub fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    -worst(values.into_iter().map(|value| -value))
}

#[track_caller]
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    assert!(!values.is_empty(), "nothing to measure");
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn assert_at_most(what: &str, value: f64, limit: f64) {
    assert!(value <= limit, "{what} is {value}, over {limit}");
}

#[track_caller]
pub fn assert_at_least(what: &str, value: f64, limit: f64) {
    assert!(value >= limit, "{what} is {value}, under {limit}");
}

/// Beats at a steady rate, with no drift from rounding.
#[derive(Clone, Copy, Debug)]
pub struct Metronome {
    start: f64,
    hertz: f64,
    beats: u64,
}

impl Metronome {
    pub fn new(start: f64, hertz: f64) -> Self {
        Self { start, hertz, beats: 0 }
    }

    fn next(&self) -> Time {
        Time::from_secs(self.start + self.beats as f64 / self.hertz)
    }

    /// The number of the beat at `now`, if there is one.
    fn beat(&mut self, now: Time) -> Option<u64> {
        (self.next() <= now).then(|| {
            self.beats += 1;
            self.beats - 1
        })
    }
}
