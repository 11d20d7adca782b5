//! How much coarser a viewer's entities are sent, so that they fit in the bytes that it has.
//!
//! Leaving out a few samples saves bytes at once, but each makes the next dearer, so it goes only so far. A coarser
//! tier has fewer updates, which are smaller and lead from one to the next. The level follows what the updates would
//! cost if none waited. Waits only trim it slowly, since they grow for a while with any change of tier.

use super::budget::Room;
use super::world::Index;
use crate::config::RELIEF_TIERS;
use crate::values::Time;
use crate::values::math::share;
use crate::values::stats::Average;

/// About what each tier costs, as a share of the one before.
const SAVING: f32 = 0.66;
/// The multiple of its bytes that a viewer's curves may need, and its samples. A curve that waits is soon far off,
/// while leaving out a few samples costs less than a change of tier.
const USE: [f32; 2] = [1.05, 1.15];
/// Seconds over which rates are measured, and over which the level rises and falls.
const MEASURED_S: f32 = 0.4;
const RISE_S: f32 = 0.15;
const FALL_S: f32 = 1.5;
/// While entries wait longer than this on average, tiers are added at this many a second, up to one. Otherwise those
/// are given back at the second rate.
const PATIENCE_MS: f32 = 150.0;
const TRIM: [f32; 2] = [0.5, -0.2];
/// By this much, even a kind of high priority is in the coarsest tier.
const HIGHEST: f32 = 2.0 * RELIEF_TIERS as f32;
/// An entity keeps its tier until the level has fallen this far below what put it there.
const HYSTERESIS: f32 = 0.2;
/// A change of tier costs about this many bytes.
const CHANGE_BYTES: f32 = 25.0;
/// Such changes get at least the first share of the limit. In a mild shortage, that would crowd out so many samples
/// that it became severe, so then they get the second.
const CHANGES_SHARE: [f32; 2] = [0.3, 0.08];
const RECENT_S: f64 = 5.0;

#[derive(Debug, Default)]
pub(super) struct Pressure {
    /// Tiers, for a kind of the usual priority.
    level: f32,
    /// The part of that which is for waits.
    trim: f32,
    updated: Time,
    /// When the level was last above zero.
    felt: Option<Time>,
    /// New updates and packets since then, and in a second.
    counts: [f32; 2],
    rates: [f32; 2],
    /// How many entities are each number of tiers coarser than distance alone would make them.
    pub relieved: [u32; 1 + RELIEF_TIERS],
    /// How many changes of tier can be afforded now.
    changes: f32,
    /// Of an entry that did not have to wait.
    bits: Average<256>,
    /// The share of new updates that are samples.
    samples: Average<256>,
}

impl Pressure {
    pub fn is_none(&self) -> bool {
        self.level == 0.0
    }

    /// Whether there has been any lately. That changes seldom, so it is cheap to tell the viewer.
    pub fn is_recent(&self) -> bool {
        self.felt.is_some_and(|felt| self.updated.secs_since(felt) < RECENT_S)
    }

    pub fn note_update(&mut self, is_sample: bool) {
        self.counts[0] += USE[usize::from(is_sample)].recip();
        self.samples.add(u8::from(is_sample).into());
    }

    /// Notes a packet, with the bits and the number of its entries that did not have to wait.
    pub fn note_packet(&mut self, bits: u32, entries: u32) {
        self.counts[1] += 1.0;
        self.bits.add_sum((bits as f32 / self.saving()).into(), entries);
    }

    /// `room` is none if nothing limits the viewer's bytes. Returns whether any entity may need another tier.
    pub fn update(&mut self, now: Time, mean_wait_ms: f32, room: Option<Room>) -> bool {
        let elapsed = (now.secs_since(std::mem::replace(&mut self.updated, now)) as f32).clamp(0.001, MEASURED_S);
        self.counts[0] /= self.saving();
        for (rate, count) in self.rates.iter_mut().zip(std::mem::take(&mut self.counts)) {
            *rate += (count - *rate * elapsed) / MEASURED_S;
        }
        let (mut level, mut changes) = (0.0, f32::MAX);
        if let Some(Room { rate, header_bytes, .. }) = room {
            let spare = (rate - self.rates[1] * header_bytes).max(rate / 3.0);
            let demand = self.rates[0] * self.bits.get() as f32 / 8.0;
            // While changes of tier are queued, asking for more of them would only add to the waits.
            if mean_wait_ms <= PATIENCE_MS || self.changes >= 1.0 {
                self.trim = (self.trim + elapsed * TRIM[usize::from(mean_wait_ms <= PATIENCE_MS)]).clamp(0.0, 1.0);
            }
            let wanted = self.trim + (libm::log2f(spare / demand.max(1.0)) / libm::log2f(SAVING)).max(-HIGHEST);
            let window = if wanted > self.level { RISE_S } else { FALL_S };
            level = (self.level + (wanted - self.level) * share(elapsed, window)).clamp(0.0, HIGHEST);
            let mildness = (3.0 - 2.0 * demand / spare).clamp(0.0, 1.0) * self.samples.get() as f32;
            let changes_share = CHANGES_SHARE[0] + (CHANGES_SHARE[1] - CHANGES_SHARE[0]) * mildness;
            let each_second = (spare - demand).max(changes_share * rate) / CHANGE_BYTES;
            changes = (self.changes + elapsed * each_second).min(1.0 + each_second * MEASURED_S / 2.0);
        }
        (self.changes, self.felt) = (changes, if level > 0.0 { Some(now) } else { self.felt });
        std::mem::replace(&mut self.level, level).max(level) > 0.0 || self.relieved[1..] != [0; RELIEF_TIERS]
    }

    /// Takes one change of tier from the allowance, if there is one.
    pub fn afford_change(&mut self) -> bool {
        let is_afforded = self.changes >= 1.0;
        self.changes -= f32::from(is_afforded);
        is_afforded
    }

    /// The factor by which the present tiers make updates fewer, which is about that by which they make them smaller.
    fn saving(&self) -> f32 {
        let cost = self.relieved.iter().rev().fold(0.0, |coarser, &count| count as f32 + SAVING * coarser);
        ((cost + 1.0) / (self.relieved.iter().sum::<u32>() + 1) as f32).sqrt()
    }

    /// The least and the most tiers to add for one entity. Each has its own threshold, so they change one at a time.
    pub fn extra_tiers(&self, entity: Index, expendability: f32) -> [u8; 2] {
        let threshold = (entity.wrapping_mul(0x9e37_79b9) >> 24) as f32 / 256.0;
        let tiers = |level: f32| ((level * expendability + threshold) as u8).min(RELIEF_TIERS as u8);
        [tiers(self.level), tiers(self.level + HYSTERESIS.min(self.level))]
    }
}
