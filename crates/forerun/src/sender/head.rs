//! The little of a stream that each of its viewers reads, in one cache line, and the baselines that they ask for.

use std::sync::atomic::{AtomicU16, Ordering};

use super::stream::{Acknowledged, UpdateId, UpdateInfo};
use crate::seams::predict::sampled::HISTORY;
use crate::values::Kind;

/// An entity's viewers are seldom spread over more baselines than this. The others' are coded as they are packed.
const MOST_WANTED: usize = 12;
/// A baseline is named by this many bits of its mask, and above those by how far back it is.
const MASK_BITS: u32 = 10;

#[derive(Debug, Default)]
#[repr(align(64))]
pub(super) struct Head {
    /// There is none before the first update.
    pub newest: Option<UpdateId>,
    pub kind: Kind,
    pub info: UpdateInfo,
    pub digest: u16,
    /// Bit `n` says that the update `n` before the newest is inferred.
    inferred: u64,
    /// How many updates before the newest are kept.
    earlier: u8,
    pub has_owner: bool,
    /// Whether it was made for more than one viewer.
    pub is_shared: bool,
    /// The baselines that viewers have asked for, and then zeros. Their order depends on the threads, but no packet
    /// does.
    wanted: [AtomicU16; MOST_WANTED],
    /// Where the first one's difference is, among those of its group of entities.
    pub first_delta: u16,
}

const _: () = assert!(size_of::<Head>() == 64);

impl Head {
    /// Moves on to a new update, of a stream that keeps `earlier` before it.
    pub fn advance(&mut self, newest: UpdateId, info: UpdateInfo, earlier: u16) {
        (self.newest, self.info, self.inferred) =
            (Some(newest), info, self.inferred << 1 | u64::from(info.is_inferred));
        (self.earlier, self.wanted) = (earlier.min(u64::BITS as u16 - 1) as u8, Default::default());
    }

    /// The part of `acknowledged` that a baseline takes and that is still kept, and whether that baseline is full.
    pub fn usable(&self, acknowledged: Acknowledged) -> Option<(Acknowledged, bool)> {
        let back = self.newest?.since(acknowledged.newest).filter(|&back| back <= self.earlier.into())?;
        // From here on, bit 0 is the baseline's newest.
        let kept = u64::MAX >> (u64::BITS - 1 - (u32::from(self.earlier) - back));
        let held = (u64::from(acknowledged.earlier) << 1 | 1) & kept;
        let carried = held & !(self.inferred >> back);
        // It ends with the first that carries its curve, or with the last of a history.
        let from_last = (1..HISTORY).fold(held, |rest, _| rest & rest.wrapping_sub(1));
        let ends = carried | from_last;
        let taken = held & (ends ^ ends.wrapping_sub(1));
        Some((Acknowledged { earlier: (taken >> 1) as u16, ..acknowledged }, ends != 0))
    }

    /// Asks for the newest update to be coded against `baseline`.
    pub fn want(&self, baseline: Acknowledged) {
        let Some(key) = self.key(baseline) else { return };
        for place in &self.wanted {
            let found = match place.load(Ordering::Relaxed) {
                0 => place.compare_exchange(0, key, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(key),
                found => found,
            };
            if found == key {
                return;
            }
        }
    }

    pub fn wanted(&self) -> impl Iterator<Item = Acknowledged> {
        self.keys().take_while(|&key| key != 0).filter_map(|key| {
            Some(Acknowledged {
                newest: self.newest?.plus(-i32::from(key >> MASK_BITS)),
                earlier: key % (1 << MASK_BITS),
            })
        })
    }

    /// The place of `baseline` among those that are wanted.
    pub fn place_of(&self, baseline: Acknowledged) -> Option<usize> {
        let key = self.key(baseline)?;
        self.keys().position(|wanted| wanted == key)
    }

    fn keys(&self) -> impl Iterator<Item = u16> {
        self.wanted.iter().map(|key| key.load(Ordering::Relaxed))
    }

    fn key(&self, baseline: Acknowledged) -> Option<u16> {
        let back =
            self.newest?.since(baseline.newest).filter(|back| (1..1 << (u16::BITS - MASK_BITS)).contains(back))?;
        (baseline.earlier >> MASK_BITS == 0).then_some((back as u16) << MASK_BITS | baseline.earlier)
    }
}
