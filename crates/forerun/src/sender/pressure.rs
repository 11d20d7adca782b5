//! How much coarser a viewer's entities are sent, so that they fit in the bytes that it has.
//!
//! Leaving updates out would make the next ones dearer, and the entities jump. A coarser tier has fewer updates, which
//! are smaller and lead from one to the next.

use super::budget::Room;
use super::world::Index;
use crate::config::RELIEF_TIERS;
use crate::values::Time;

/// Pressure rises while an entry has waited longer than this, and otherwise falls.
const PATIENCE_MS: f32 = 120.0;
/// In tiers a second: the fastest rise, the fall when nothing waits, and the fall while bytes go unused.
const RISE: f32 = 1.2;
const FALL: f32 = 0.3;
const RELEASE: f32 = 1.5;
/// By this much, even a kind of high priority is in the coarsest tier.
const HIGHEST: f32 = 2.0 * RELIEF_TIERS as f32;
/// An entity keeps its tier until the pressure has fallen this far below what put it there.
const HYSTERESIS: f32 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Pressure {
    /// Tiers, for a kind of the usual priority.
    level: f32,
    updated: Time,
}

impl Pressure {
    pub fn is_none(&self) -> bool {
        self.level == 0.0
    }

    /// `room` is none if nothing limits the viewer's bytes. Returns whether the level changed.
    pub fn update(&mut self, now: Time, longest_wait_ms: u16, room: Option<Room>) -> bool {
        let elapsed = (now.secs_since(std::mem::replace(&mut self.updated, now)) as f32).clamp(0.0, 0.2);
        let level = room.map_or(0.0, |room| {
            let rise = (FALL * (f32::from(longest_wait_ms) / PATIENCE_MS - 1.0)).min(RISE);
            let is_unused = room.is_full && longest_wait_ms == 0;
            (self.level + elapsed * if is_unused { -RELEASE } else { rise }).clamp(0.0, HIGHEST)
        });
        std::mem::replace(&mut self.level, level) != level
    }

    /// The least and the most tiers to add for one entity. Each has its own threshold, so they change one at a time.
    pub fn extra_tiers(&self, entity: Index, expendability: f32) -> [u8; 2] {
        let threshold = (entity.wrapping_mul(0x9e37_79b9) >> 24) as f32 / 256.0;
        let tiers = |level: f32| ((level * expendability + threshold) as u8).min(RELIEF_TIERS as u8);
        [tiers(self.level), tiers(self.level + HYSTERESIS.min(self.level))]
    }
}
