//! What one viewer has been told about one entity, and what it is due. A server has one for each pair, so it is small.

use super::baseline_changes::BaselineChange;
use super::delivery::{Fate, SentEntry};
use super::entity::Entity;
use super::ledger::{Ledger, MOST_LOSSES};
use super::stream::{Acknowledged, Serial, StoredUpdate};
use super::timer::Timer;
use super::world::Index;
use super::wrapping_millis::WrappingMillis;
use crate::protocol::limits::{LONG_GAP_MS, MAX_UPDATES_SINCE_BASELINE};
use crate::protocol::wire::entry::Basis;
use crate::seams::predict::batch::CurveKind;
use crate::values::stats::CompactCounters;
use crate::values::{Time, ViewerId};

const LAST_WAIT_UNIT_MS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visibility {
    Shown,
    Hidden,
    Ended,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub entity: Index,
    pub tier: u8,
    visibility: Visibility,
    /// Hundredths of a second since the entity was last in sight.
    pub unseen_cs: u16,
    pub ledger: Ledger,
    /// Counts the entries sent. The last `sends` of them were copies of the current one.
    entries: u16,
    sends: u8,
    timer: Timer,
    /// How long its last entry waited. If that entry is lost, the resend keeps this priority.
    last_wait: u8,
    pub counters: CompactCounters,
}

const _: () = assert!(size_of::<Option<Link>>() <= 64, "a link fits in a cache line");

/// What an entry for a link would hold.
pub(super) struct PendingEntry<'a> {
    pub basis: Basis,
    pub update: Option<StoredUpdate<'a>>,
    pub baseline: Option<Acknowledged>,
}

impl Link {
    pub fn new(entity: Index) -> Self {
        Self {
            entity,
            tier: 0,
            visibility: Visibility::Hidden,
            unseen_cs: 0,
            ledger: Ledger::default(),
            entries: 0,
            sends: 0,
            timer: Timer::default(),
            last_wait: 0,
            counters: CompactCounters::default(),
        }
    }

    pub fn visibility(&self) -> Visibility {
        self.visibility
    }

    pub fn set_visibility(&mut self, visibility: Visibility) {
        if visibility != self.visibility {
            (self.visibility, self.sends) = (visibility, 0);
        }
    }

    /// The update that the viewer is most likely drawing.
    pub fn likely_held(&self) -> Option<Serial> {
        if self.has_losses() { self.ledger.held() } else { self.ledger.newest_sent() }
    }

    /// How long its entry has waited for budget.
    pub fn waited_ms(&self, now: WrappingMillis) -> u32 {
        self.timer.waited_ms(now) + if self.has_losses() { LAST_WAIT_UNIT_MS * u32::from(self.last_wait) } else { 0 }
    }

    /// Its turn has come. Returns the milliseconds that it waited.
    pub fn end_wait(&mut self, now: WrappingMillis) -> u32 {
        let queued_ms = self.timer.waited_ms(now);
        // A repeat that is still in flight must not keep its place at the front as well.
        self.last_wait =
            if self.has_losses() { 0 } else { (queued_ms / LAST_WAIT_UNIT_MS).try_into().unwrap_or(u8::MAX) };
        queued_ms
    }

    fn has_losses(&self) -> bool {
        self.ledger.losses > 0
    }

    /// Whether the viewer is known to hold all that there is to say.
    pub fn is_settled(&self) -> bool {
        self.sends > 0 && !self.timer.is_unanswered()
    }

    /// Whether the viewer was last told that the entity is at rest, or does not draw it.
    pub fn is_still(&self, entity: &Entity) -> bool {
        let sent = self.ledger.newest_sent().and_then(|serial| entity.stream.get(serial));
        self.visibility != Visibility::Shown
            || sent.is_some_and(|sent| sent.predicted.update.choice.curve == CurveKind::Rest)
    }

    pub fn was_sent_times(&self, times: u8) -> bool {
        self.sends >= times
    }

    /// The update that the viewer should hold.
    fn target<'a>(&self, entity: &'a Entity, viewer: ViewerId) -> Option<StoredUpdate<'a>> {
        let (stream, sent) = (&entity.stream, self.ledger.newest_sent());
        // A hidden entity needs no newer update. Nor does one that this viewer owns, unless children are drawn relative
        // to it.
        let is_hidden = self.visibility != Visibility::Shown;
        if is_hidden || entity.identity.owner == Some(viewer) && entity.children == 0 {
            let is_enough =
                |sent: &StoredUpdate| is_hidden || sent.predicted.update.identity.epoch == entity.identity.epoch;
            if let Some(enough) = sent.and_then(|sent| stream.get(sent)).filter(is_enough) {
                return Some(enough);
            }
        }
        let latest = stream.latest_serial(self.tier.into()).max(sent);
        latest.and_then(|latest| stream.get(latest)).or_else(|| stream.all().next_back())
    }

    /// Whether it may be due, though its entity has had no update since that was last asked.
    pub fn is_pending(&self, now: WrappingMillis) -> bool {
        self.timer.is_waiting() | (self.sends == 0) | self.timer.is_overdue(now)
    }

    /// Returns whether it is due, and starts or stops its wait to match.
    pub fn review(&mut self, entity: &Entity, viewer: ViewerId, now: WrappingMillis) -> bool {
        let sent = self.ledger.newest_sent();
        let is_unchanged = || {
            sent == entity.stream.latest_serial(self.tier.into())
                || sent == self.target(entity, viewer).map(|target| target.serial)
        };
        let is_due = self.sends == 0 || self.timer.is_overdue(now) || !is_unchanged();
        if is_due {
            self.timer.wait(now);
        } else {
            self.timer.stop_waiting();
        }
        is_due
    }

    /// `can_refer` says whether the packet builds on an acknowledged one.
    pub fn pending_entry<'a>(&self, entity: &'a Entity, viewer: ViewerId, can_refer: bool) -> PendingEntry<'a> {
        let held = self.ledger.held();
        let update = self.target(entity, viewer).filter(|target| Some(target.serial) != held);
        let can_refer =
            can_refer && self.ledger.losses < MOST_LOSSES && self.ledger.unanswered < MAX_UPDATES_SINCE_BASELINE;
        let can_refer = can_refer && !update.is_some_and(|update| self.lacks_samples_before(update, entity));
        let baseline = self.ledger.acknowledged().filter(|_| can_refer).and_then(|held| entity.stream.usable(held));
        let basis = match (update, baseline) {
            (None, _) => Basis::Nothing,
            (_, None) => Basis::Whole,
            (_, Some((usable, false))) => Basis::Fewer(1 + usable.earlier.count_ones() as usize),
            _ => Basis::Newest,
        };
        PendingEntry { basis, update, baseline: baseline.map(|(usable, _)| usable) }
    }

    /// Whether `update` is a sample that follows many which this viewer was not sent. It then needs the whole update's
    /// rates.
    fn lacks_samples_before(&self, update: StoredUpdate<'_>, entity: &Entity) -> bool {
        let tier = entity.stream.of_tier(self.tier.into()).filter(|stored| stored.serial < update.serial);
        let mut recent = tier.take_while(|stored| update.time_ms - stored.time_ms <= LONG_GAP_MS);
        if !update.is_inferred || recent.next().is_none_or(|previous| self.ledger.was_sent(previous.serial)) {
            return false;
        }
        // One that is still in flight may be lost.
        let worth = |stored: StoredUpdate<'_>| {
            u8::from(self.ledger.was_sent(stored.serial)) + u8::from(self.ledger.held() == Some(stored.serial))
        };
        recent.map(worth).fold(0, u8::saturating_add) < 2
    }

    /// Notes an entry, and returns its number. `repeats` says when to repeat a first, a second and a later sending.
    pub fn note_sent(&mut self, update: Option<Serial>, repeats: [WrappingMillis; 3]) -> u16 {
        let new = update.filter(|_| update > self.ledger.newest_sent());
        if let Some(serial) = new {
            self.ledger.note_sent(serial);
            self.sends = 0;
        }
        (self.entries, self.sends) = (self.entries.wrapping_add(1), self.sends.saturating_add(1));
        self.timer = Timer::repeat_at(repeats[usize::from(self.sends - 1).min(2)]);
        self.entries
    }

    /// Returns the change of baseline, if there is one.
    pub fn note_arrived(&mut self, game_time: WrappingMillis, entry: &SentEntry) -> Option<BaselineChange> {
        if self.entries.wrapping_sub(entry.number) < self.sends.into() {
            self.timer.note_answered();
        }
        let released = self.ledger.held();
        let serial = entry.update.filter(|_| entry.update > released)?;
        self.ledger.note_arrived(serial, game_time);
        Some(BaselineChange { entity: self.entity, released, taken: Some(serial) })
    }

    pub fn note_lost(&mut self, now: Time, entry: &SentEntry, fate: Fate) {
        if entry.update > self.ledger.held() {
            // The ends agree on a baseline only if they agree on what was lost.
            self.ledger.losses = self.ledger.losses.saturating_add(if fate == Fate::Unknown { MOST_LOSSES } else { 1 });
        }
        if entry.number == self.entries {
            self.timer.note_lost(WrappingMillis::of(now));
        }
    }
}
