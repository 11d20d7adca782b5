//! The updates made for one entity, kept as baselines and for lag compensation.

use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::time::Duration;

use crate::config::MAX_TIERS;
use crate::wire::coder::Encoder;
use crate::wire::script::Script;
use crate::wire::update::{PacketContext, Predicted};
use crate::{Config, Time};

/// Counts an entity's updates, across its tiers.
pub(super) type Serial = NonZeroU32;

const MOST_KEPT: usize = 128;
/// Enough for one tier that is updated 14 times a second.
const USUAL_KEPT: usize = 24;
/// Viewers are seldom spread over more baselines than this.
const SCRIPTS: usize = 3;

/// One update of a stream.
#[derive(Clone, Copy, Debug)]
pub(super) struct Issued<'a> {
    pub serial: Serial,
    pub time_ms: i64,
    /// Metres by which the curve before it had gone wrong.
    pub correction: f32,
    pub predicted: &'a Predicted,
}

/// What serving a viewer needs of an update. The update itself is twenty times the size, and stays out of the cache.
#[derive(Clone, Copy, Debug)]
struct Mark {
    serial: Serial,
    /// Its index in [`Stream::updates`].
    place: u32,
    time_ms: i64,
    correction: f32,
    /// How many viewers hold it as their newest.
    holders: u32,
    /// When it was last replaced or let go, on the sender's clock.
    needed: Time,
}

#[derive(Debug, Default)]
pub(super) struct Stream {
    /// In rising order of serial and of time.
    marks: Vec<Mark>,
    updates: Vec<Predicted>,
    vacant: Vec<u32>,
    latest: [Option<Serial>; MAX_TIERS],
    /// For each tier, its latest update as coded against each baseline, by the first viewer that needed it.
    scripts: Vec<[OnceLock<(Serial, Script)>; SCRIPTS]>,
    /// The time of the newest update, which may not have been pushed yet.
    last_ms: Option<i64>,
}

impl Stream {
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Issued<'_>> + Clone {
        self.marks.iter().map(|mark| self.issued(mark))
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    pub fn get(&self, serial: Serial) -> Option<Issued<'_>> {
        self.index_of(serial).map(|index| self.issued(&self.marks[index]))
    }

    pub fn latest_serial(&self, tier: usize) -> Option<Serial> {
        self.latest[tier]
    }

    pub fn latest(&self, tier: usize) -> Option<Issued<'_>> {
        self.get(self.latest[tier]?)
    }

    /// The update whose time has these low bits.
    pub fn named(&self, name: u16) -> Option<Issued<'_>> {
        self.marks.iter().find(|mark| mark.time_ms as u16 == name).map(|mark| self.issued(mark))
    }

    /// Keeps an update, however old, for a viewer that has nothing newer: it is that viewer's baseline and picture.
    pub fn hold(&mut self, serial: Serial) {
        self.get_mut(serial).into_iter().for_each(|mark| mark.holders += 1);
    }

    /// Undoes [`Self::hold`].
    pub fn release(&mut self, now: Time, serial: Serial) {
        if let Some(mark) = self.get_mut(serial) {
            (mark.holders, mark.needed) = (mark.holders - 1, now.max(mark.needed));
        }
    }

    /// A time for a new update, at or just after `wanted_ms`, that names it alone.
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
        self.marks.last().is_some_and(|mark| mark.serial.checked_add(1 + MAX_TIERS as u32).is_none())
    }

    /// Starts counting again. No viewer may hold any of it.
    pub fn clear(&mut self) {
        *self = Self { last_ms: self.last_ms, ..Self::default() };
    }

    /// Makes `predicted` the latest of `tier`, and drops what nobody has needed for `keep`.
    pub fn push(&mut self, now: Time, keep: Duration, tier: usize, predicted: Predicted, correction: f32) {
        let serial = self.marks.last().map_or(Serial::MIN, |mark| mark.serial.saturating_add(1));
        if let Some(old) = self.latest[tier].replace(serial).and_then(|old| self.get_mut(old)) {
            old.needed = now;
        }
        self.drop_unneeded(now - keep);

        // One that moves at all will fill its window in each tier, so it gets the room at once.
        let room = if serial == Serial::MIN { 1 } else { USUAL_KEPT * self.latest.iter().flatten().count() };
        self.marks.reserve_exact(room.saturating_sub(self.marks.len()));
        self.updates.reserve_exact(room.saturating_sub(self.updates.len()));
        self.vacant.reserve_exact(self.updates.capacity() - self.vacant.len());
        let place = self.vacant.pop().unwrap_or(self.updates.len() as u32);
        match self.updates.get_mut(place as usize) {
            Some(vacant) => *vacant = predicted,
            None => self.updates.push(predicted),
        }
        self.marks.push(Mark { serial, place, time_ms: predicted.update.time_ms, correction, holders: 0, needed: now });

        if self.scripts.len() <= tier {
            self.scripts.reserve_exact(tier + 1 - self.scripts.len());
            self.scripts.resize_with(tier + 1, Default::default);
        }
        self.scripts[tier].iter_mut().for_each(|script| _ = script.take());
    }

    /// Codes `issued` against `baseline`. Viewers that do the same share the work.
    pub fn write_difference(
        &self,
        coder: &mut Encoder<'_>,
        config: &Config,
        packet: &mut PacketContext,
        [issued, baseline]: [Issued<'_>; 2],
    ) {
        let tier = self.latest.iter().position(|&latest| latest == Some(issued.serial));
        let record = || (baseline.serial, Script::record(config, &issued.predicted.update, baseline.predicted));
        let mut scripts =
            tier.into_iter().flat_map(|tier| &self.scripts[tier]).map(|script| script.get_or_init(record));
        match scripts.find(|script| script.0 == baseline.serial).filter(|script| script.1.is_whole()) {
            Some((_, script)) => script.play(coder, config, packet, issued.time_ms),
            // Errors are for readers: the sender's own values are in range.
            None => _ = { issued.predicted.update }.code(coder, config, packet, Some(baseline.predicted)),
        }
    }

    fn drop_unneeded(&mut self, since: Time) {
        let mut excess = (self.marks.len() + 1).saturating_sub(MOST_KEPT);
        self.marks.retain(|mark| {
            let is_unneeded = mark.holders == 0 && !self.latest.contains(&Some(mark.serial));
            let is_dropped = is_unneeded && (mark.needed < since || excess > 0);
            if is_dropped {
                excess = excess.saturating_sub(1);
                self.vacant.push(mark.place);
            }
            !is_dropped
        });
    }

    fn issued(&self, mark: &Mark) -> Issued<'_> {
        let Mark { serial, time_ms, correction, place, .. } = *mark;
        Issued { serial, time_ms, correction, predicted: &self.updates[place as usize] }
    }

    fn index_of(&self, serial: Serial) -> Option<usize> {
        let back = self.marks.last()?.serial.get().checked_sub(serial.get())?;
        // The newest few, which are the ones asked for, have no gaps between them.
        let guess = (self.marks.len() - 1).saturating_sub(back as usize);
        self.marks[guess..].iter().position(|mark| mark.serial == serial).map(|further| guess + further)
    }

    fn get_mut(&mut self, serial: Serial) -> Option<&mut Mark> {
        self.index_of(serial).map(|index| &mut self.marks[index])
    }

    #[cfg(test)]
    pub fn nearly_exhaust(&mut self) {
        let newest = self.marks.len() - 1;
        self.marks.push(Mark { serial: Serial::new(u32::MAX - 20).unwrap(), holders: 1, ..self.marks[newest] });
    }
}
