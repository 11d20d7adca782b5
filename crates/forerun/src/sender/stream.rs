//! The updates made for one entity, kept as baselines and for lag compensation.

use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::time::Duration;

use crate::config::MAX_TIERS;
use crate::protocol::limits::MAX_BASELINE_REACH;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::cached_delta::CachedDelta;
use crate::protocol::wire::codec::Codec;
use crate::protocol::wire::coder::Encoder;
use crate::protocol::wire::update::{PacketContext, Predicted, Reference};
use crate::seams::predict::Workspace;
use crate::seams::predict::sampled::HISTORY;
use crate::values::Time;

/// Counts an entity's updates, across its tiers.
pub(super) type Serial = NonZeroU32;

const MOST_KEPT: usize = 128;
/// Enough for one tier that is updated 14 times a second, and for one that is sampled 30 times.
const USUAL_KEPT: [usize; 2] = [24, 56];
/// Viewers are seldom spread over more baselines than this.
const CACHED_DELTAS: usize = 6;

/// One update of a stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredUpdate<'a> {
    pub serial: Serial,
    pub time_ms: i64,
    /// Metres by which the curve before it had gone wrong.
    pub correction: f32,
    pub is_inferred: bool,
    pub predicted: &'a Predicted,
}

/// The updates that a viewer has acknowledged: the newest, and in bit `n` whether the one `n + 1` before it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Acknowledged {
    pub newest: Serial,
    pub earlier: u16,
}

const _: () = assert!(u16::BITS <= MAX_BASELINE_REACH);

impl Acknowledged {
    fn earlier(self) -> impl Iterator<Item = Serial> {
        let set = (0..u16::BITS).filter(move |bit| self.earlier >> bit & 1 == 1);
        set.filter_map(move |bit| Serial::new(self.newest.get() - bit - 1))
    }
}

/// The parts of an update that packing reads. The update itself is twenty times the size, and stays out of the cache.
#[derive(Clone, Copy, Debug)]
struct UpdateInfo {
    serial: Serial,
    /// Its index in [`Stream::updates`].
    place: u16,
    tier: u8,
    is_inferred: bool,
    time_ms: i64,
    correction: f32,
    /// How many viewers hold it as their newest.
    holders: u32,
    /// When it was last replaced or let go, on the sender's clock.
    needed: Time,
}

#[derive(Debug, Default)]
pub(crate) struct Stream {
    /// In rising order of serial and of time.
    infos: Vec<UpdateInfo>,
    updates: Vec<Predicted>,
    vacant: Vec<u16>,
    latest: [Option<Serial>; MAX_TIERS],
    /// For each tier, its latest update as coded against each baseline, by the first viewer that needed it.
    cached_deltas: Vec<[OnceLock<(Acknowledged, CachedDelta)>; CACHED_DELTAS]>,
    /// The time of the newest update, which may not have been pushed yet.
    last_ms: Option<i64>,
}

impl Stream {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = StoredUpdate<'_>> + Clone {
        self.infos.iter().map(|info| self.stored(info))
    }

    pub fn is_empty(&self) -> bool {
        self.infos.is_empty()
    }

    pub fn get(&self, serial: Serial) -> Option<StoredUpdate<'_>> {
        self.index_of(serial).map(|index| self.stored(&self.infos[index]))
    }

    pub fn latest_serial(&self, tier: usize) -> Option<Serial> {
        self.latest[tier]
    }

    pub fn latest(&self, tier: usize) -> Option<StoredUpdate<'_>> {
        self.get(self.latest[tier]?)
    }

    /// The updates of `tier`, newest first.
    pub fn of_tier(&self, tier: usize) -> impl Iterator<Item = StoredUpdate<'_>> {
        self.infos.iter().rev().filter(move |info| usize::from(info.tier) == tier).map(|info| self.stored(info))
    }

    /// The part of `acknowledged` that a baseline takes and that is still kept, and whether that baseline is full.
    pub fn usable(&self, acknowledged: Acknowledged) -> Option<(Acknowledged, bool)> {
        let (mut usable, mut oldest) = (Acknowledged { earlier: 0, ..acknowledged }, self.get(acknowledged.newest)?);
        for stored in acknowledged.earlier().take(HISTORY - 1).map_while(|serial| self.get(serial)) {
            if !oldest.is_inferred {
                break;
            }
            usable.earlier |= 1 << (usable.newest.get() - stored.serial.get() - 1);
            oldest = stored;
        }
        Some((usable, !oldest.is_inferred || usable.earlier.count_ones() as usize == HISTORY - 1))
    }

    /// The update whose time has these low bits.
    pub fn named(&self, name: u16) -> Option<StoredUpdate<'_>> {
        self.infos.iter().find(|info| info.time_ms as u16 == name).map(|info| self.stored(info))
    }

    /// Keeps an update, however old, for a viewer that has nothing newer. That viewer still draws it and decodes
    /// against it.
    pub fn hold(&mut self, serial: Serial) {
        self.get_mut(serial).into_iter().for_each(|info| info.holders += 1);
    }

    /// Undoes [`Self::hold`].
    pub fn release(&mut self, now: Time, serial: Serial) {
        if let Some(info) = self.get_mut(serial) {
            (info.holders, info.needed) = (info.holders - 1, now.max(info.needed));
        }
    }

    /// A time for a new update, at or just after `wanted_ms`, whose low 16 bits no kept update shares.
    pub fn claim_time(&mut self, wanted_ms: i64) -> i64 {
        let mut time_ms = self.last_ms.map_or(wanted_ms, |last| wanted_ms.max(last + 1));
        while self.named(time_ms as u16).is_some() {
            time_ms += 1;
        }
        self.last_ms = Some(time_ms);
        time_ms
    }

    /// Whether another tick could run out of serials, which takes two years at 60 updates a second.
    pub fn is_exhausted(&self) -> bool {
        self.infos.last().is_some_and(|info| info.serial.checked_add(1 + MAX_TIERS as u32).is_none())
    }

    /// Starts counting again. No viewer may hold any of it.
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Makes `predicted` the latest of `tier`, and drops what nobody has needed for `keep`.
    pub fn push(&mut self, now: Time, keep: Duration, tier: usize, predicted: Predicted, correction: f32) {
        let serial = self.infos.last().map_or(Serial::MIN, |info| info.serial.saturating_add(1));
        if let Some(old) = self.latest[tier].replace(serial).and_then(|old| self.get_mut(old)) {
            old.needed = now;
        }
        self.drop_unneeded(now - keep);

        // An entity that has had a second update will probably fill its history, so allocate all of that now.
        let usual = USUAL_KEPT[usize::from(predicted.curve.is_inferred())];
        let room = if serial == Serial::MIN { 1 } else { usual * self.latest.iter().flatten().count() };
        self.infos.reserve_exact(room.saturating_sub(self.infos.len()));
        self.updates.reserve_exact(room.saturating_sub(self.updates.len()));
        self.vacant.reserve_exact(self.updates.capacity() - self.vacant.len());
        let place = self.vacant.pop().unwrap_or(self.updates.len() as u16);
        match self.updates.get_mut(place as usize) {
            Some(vacant) => *vacant = predicted,
            None => self.updates.push(predicted),
        }
        self.infos.push(UpdateInfo {
            serial,
            place,
            tier: tier as u8,
            is_inferred: predicted.curve.is_inferred(),
            time_ms: predicted.update.time_ms,
            correction,
            holders: 0,
            needed: now,
        });

        if self.cached_deltas.len() <= tier {
            self.cached_deltas.reserve_exact(tier + 1 - self.cached_deltas.len());
            self.cached_deltas.resize_with(tier + 1, Default::default);
        }
        self.cached_deltas[tier].iter_mut().for_each(|cached_delta| _ = cached_delta.take());
    }

    /// Codes `stored` against `baseline`. Viewers that do the same share the work.
    pub fn write_difference(
        &self,
        coder: &mut Encoder<'_>,
        codec: &Codec,
        packet: &mut PacketContext,
        (stored, usable): (StoredUpdate<'_>, Acknowledged),
        workspace: &mut Workspace,
    ) {
        let newest = self.get(usable.newest).expect("a usable baseline is kept");
        let baseline = || {
            let mut earlier = usable.earlier().filter_map(|serial| Some(self.get(serial)?.predicted.update));
            Baseline::new(&newest.predicted.update, &mut earlier)
        };
        let (update, curve) = (&stored.predicted.update, (!newest.is_inferred).then_some(&newest.predicted.curve));
        let tier = self.latest.iter().position(|&latest| latest == Some(stored.serial));
        let mut record =
            || (usable, CachedDelta::record(codec, update, Reference { baseline: &baseline(), curve }, workspace));
        let cells = tier.into_iter().flat_map(|tier| &self.cached_deltas[tier]);
        let cached = cells.map(|cell| cell.get_or_init(&mut record)).find(|cached| cached.0 == usable);
        match cached.filter(|cached| cached.1.is_complete()) {
            Some((_, cached_delta)) => cached_delta.write(coder, codec, packet, stored.time_ms),
            // Errors are for readers: the sender's own values are in range.
            None => {
                _ = { *update }.code(coder, codec, packet, Some(Reference { baseline: &baseline(), curve }), workspace)
            }
        }
    }

    fn drop_unneeded(&mut self, since: Time) {
        let mut excess = (self.infos.len() + 1).saturating_sub(MOST_KEPT);
        self.infos.retain(|info| {
            let is_unneeded = info.holders == 0 && !self.latest.contains(&Some(info.serial));
            let is_dropped = is_unneeded && (info.needed < since || excess > 0);
            if is_dropped {
                excess = excess.saturating_sub(1);
                self.vacant.push(info.place);
            }
            !is_dropped
        });
    }

    fn stored(&self, info: &UpdateInfo) -> StoredUpdate<'_> {
        let UpdateInfo { serial, time_ms, correction, is_inferred, place, .. } = *info;
        StoredUpdate { serial, time_ms, correction, is_inferred, predicted: &self.updates[place as usize] }
    }

    fn index_of(&self, serial: Serial) -> Option<usize> {
        let back = self.infos.last()?.serial.get().checked_sub(serial.get())?;
        // The newest few, which are the ones asked for, have no gaps between them.
        let guess = (self.infos.len() - 1).saturating_sub(back as usize);
        self.infos[guess..].iter().position(|info| info.serial == serial).map(|further| guess + further)
    }

    fn get_mut(&mut self, serial: Serial) -> Option<&mut UpdateInfo> {
        self.index_of(serial).map(|index| &mut self.infos[index])
    }

    #[cfg(test)]
    pub fn nearly_exhaust(&mut self) {
        let newest = self.infos.len() - 1;
        self.infos.push(UpdateInfo { serial: Serial::new(u32::MAX - 20).unwrap(), holders: 1, ..self.infos[newest] });
    }
}
