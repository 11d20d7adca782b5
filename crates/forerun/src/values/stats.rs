//! Figures for a game's network overlay and logs.

use std::time::Duration;

/// One connection, as one of its ends sees it. Counts run from when it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// Bytes from the sender to the receiver, without the transport's headers.
    pub bytes: u64,
    /// Packets from the sender to the receiver.
    pub packets: u64,
    /// Bytes of acknowledgements.
    pub ack_bytes: u64,
    /// The recent mean.
    pub round_trip: Duration,
    /// How much the trip has recently varied from one packet to the next.
    pub jitter: Duration,
    /// The share of the sender's recent packets that were lost.
    pub loss: f32,
    /// How often the two ends were found to hold different histories, which was then mended. A damaged packet that
    /// passed its checksum counts once. A count that keeps rising means that a predictor is not deterministic.
    pub divergences: u32,
    /// The receiver does not have the sender's profile, so it is being served without one. See
    /// [`Receiver::set_profile`](crate::Receiver::set_profile).
    pub lacks_profile: bool,
    /// The sum over every entity that it has carried.
    pub entities: EntityStats,
}

/// One entity on one connection.
///
/// To save memory, an entity's bytes stop counting at 512 MiB, and its largest correction is up to 1% high.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EntityStats {
    /// Its share of the packets, without their headers.
    pub bytes: u64,
    /// Updates, with repeats.
    pub updates: u64,
    /// The mean correction in metres. On a sender that is how far a curve was off when it was replaced, and on a
    /// receiver it is the jump that had to be blended.
    pub mean_correction: f32,
    /// The largest of those.
    pub largest_correction: f32,
    /// On a sender, how long updates waited for budget. On a receiver, how long it was drawn with no packets arriving
    /// or with updates known to be missing.
    pub starved: Duration,
}

/// What [`EntityStats`] are made from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counters {
    bits: u64,
    updates: u64,
    pub starved_us: u64,
    corrections: u32,
    largest_correction: f32,
    correction_sum: f64,
}

impl Counters {
    /// One entry in a packet.
    pub fn entry(bits: usize, has_update: bool) -> Self {
        Self { bits: bits as u64, updates: has_update.into(), ..Self::default() }
    }

    /// The same on a sender, with the metres that its update corrects.
    pub fn sent(bits: u32, has_update: bool, correction: Option<f32>) -> Self {
        Self { bits: bits.into(), updates: has_update.into(), ..correction.map(Self::correction).unwrap_or_default() }
    }

    pub fn correction(metres: f32) -> Self {
        Self { corrections: 1, largest_correction: metres, correction_sum: metres.into(), ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.bits += other.bits;
        self.updates += other.updates;
        self.starved_us = self.starved_us.saturating_add(other.starved_us);
        if let Some(corrections) = self.corrections.checked_add(other.corrections) {
            (self.corrections, self.correction_sum) = (corrections, self.correction_sum + other.correction_sum);
        }
        self.largest_correction = self.largest_correction.max(other.largest_correction);
    }

    pub fn stats(&self) -> EntityStats {
        EntityStats {
            bytes: self.bits.div_ceil(8),
            updates: self.updates,
            mean_correction: (self.correction_sum / f64::from(self.corrections.max(1))) as f32,
            largest_correction: self.largest_correction,
            starved: Duration::from_micros(self.starved_us),
        }
    }
}

/// [`Counters`] in half the memory, for one entity on a receiver. Its counts saturate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CompactCounters {
    bits: u32,
    updates: u32,
    starved_s: f32,
    mean_correction: f32,
    largest_correction: Largest,
    /// Once this saturates, the mean becomes a moving average.
    corrections: u16,
}

impl CompactCounters {
    /// Adds counters that hold at most one correction.
    pub fn add(&mut self, other: &Counters) {
        self.bits = self.bits.saturating_add(other.bits as u32);
        self.updates = self.updates.saturating_add(other.updates as u32);
        self.starved_s += other.starved_us as f32 * 1e-6;
        if other.corrections > 0 {
            self.corrections = self.corrections.saturating_add(1);
            self.mean_correction += (other.largest_correction - self.mean_correction) / f32::from(self.corrections);
            self.largest_correction.add(other.largest_correction);
        }
    }

    pub fn stats(&self) -> EntityStats {
        EntityStats {
            bytes: self.bits.div_ceil(8).into(),
            updates: self.updates.into(),
            mean_correction: self.mean_correction,
            largest_correction: self.largest_correction.get(),
            starved: seconds(self.starved_s.into()),
        }
    }
}

/// The same for one entity of one viewer on a sender, where every update after the first is a correction.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(2))]
pub(crate) struct SentCounters {
    bits: u32,
    updates: u32,
    correction_sum: f32,
    largest_correction: Largest,
}

impl SentCounters {
    pub fn add(&mut self, bits: u32, has_update: bool, correction: Option<f32>) {
        (self.bits, self.updates) = (self.bits.saturating_add(bits), self.updates.saturating_add(has_update.into()));
        self.correction_sum += correction.unwrap_or(0.0);
        self.largest_correction.add(correction.unwrap_or(0.0));
    }

    pub fn stats(self, starved: Duration) -> EntityStats {
        EntityStats {
            bytes: self.bits.div_ceil(8).into(),
            updates: self.updates.into(),
            mean_correction: self.correction_sum / (self.updates.max(2) - 1) as f32,
            largest_correction: self.largest_correction.get(),
            starved,
        }
    }
}

/// The largest of some numbers that are not negative: the high half of an `f32`, rounded up.
#[derive(Clone, Copy, Debug, Default)]
struct Largest(u16);

impl Largest {
    fn add(&mut self, value: f32) {
        self.0 = self.0.max(value.to_bits().div_ceil(1 << 16) as u16);
    }

    fn get(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// The mean of the samples so far, and past `N` of them a running mean of about the last `N`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Average<const N: u32> {
    mean: f64,
    count: u32,
}

impl<const N: u32> Average<N> {
    pub fn add(&mut self, sample: f64) {
        self.add_sum(sample, 1);
    }

    /// Adds `count` samples that come to `sum`.
    pub fn add_sum(&mut self, sum: f64, count: u32) {
        self.count = (self.count + count).min(N);
        self.mean += (sum - f64::from(count) * self.mean) / f64::from(self.count.max(count).max(1));
    }

    /// Makes it as if every sample had been this much larger.
    pub fn shift(&mut self, by: f64) {
        self.mean += by;
    }

    pub fn get(&self) -> f64 {
        self.mean
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// A duration from an estimate in seconds, which may have strayed below zero.
pub(crate) fn seconds(estimate: f64) -> Duration {
    Duration::try_from_secs_f64(estimate).unwrap_or_default()
}
