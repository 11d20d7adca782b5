//! What one viewer has been told about one entity, and what it is due. A server has one for each pair, so it is small.

use super::delivery::Carried;
use super::entity::Entity;
use super::holds::Hold;
use super::ledger::Ledger;
use super::moment::Moment;
use super::stream::{Issued, Serial};
use super::timer::Timer;
use super::world::Index;
use crate::stats::SmallTally;
use crate::wire::entry::Basis;
use crate::{Time, ViewerId};

/// A receiver keeps a few more updates than this to decode against.
const MOST_SINCE_BASELINE: u8 = 20;
/// After this many losses in a row, the baseline itself is under suspicion.
const MOST_LOSSES: u8 = 4;
const UNREWARDED_UNIT_MS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Shown,
    Hidden,
    Ended,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub entity: Index,
    pub tier: u8,
    standing: Standing,
    /// Hundredths of a second since the entity was last in sight.
    pub unseen_cs: u16,
    pub ledger: Ledger,
    /// Counts its entries. The last `sends` of them carried the present news.
    entries: u16,
    sends: u8,
    timer: Timer,
    /// How long its last entry waited, so that one loss does not send it to the back of the queue.
    unrewarded: u8,
    pub tally: SmallTally,
}

const _: () = assert!(size_of::<Option<Link>>() <= 64, "a link fits in a cache line");

/// What an entry for a link would hold.
pub(super) struct News<'a> {
    pub basis: Basis,
    pub update: Option<Issued<'a>>,
    pub baseline: Option<Issued<'a>>,
}

impl Link {
    pub fn new(entity: Index) -> Self {
        Self {
            entity,
            tier: 0,
            standing: Standing::Hidden,
            unseen_cs: 0,
            ledger: Ledger::default(),
            entries: 0,
            sends: 0,
            timer: Timer::default(),
            unrewarded: 0,
            tally: SmallTally::default(),
        }
    }

    pub fn standing(&self) -> Standing {
        self.standing
    }

    pub fn set_standing(&mut self, standing: Standing) {
        if standing != self.standing {
            (self.standing, self.sends) = (standing, 0);
        }
    }

    /// The update that the viewer is most likely drawing.
    pub fn likely_held(&self) -> Option<Serial> {
        if self.is_in_doubt() { self.ledger.held() } else { self.ledger.newest_sent() }
    }

    /// For how long its news has waited for budget.
    pub fn waited_ms(&self, now: Moment) -> u32 {
        self.timer.waited_ms(now) + if self.is_in_doubt() { UNREWARDED_UNIT_MS * u32::from(self.unrewarded) } else { 0 }
    }

    /// Its turn has come. Returns the milliseconds that it waited.
    pub fn end_wait(&mut self, now: Moment) -> u32 {
        let queued_ms = self.timer.waited_ms(now);
        // A repeat that is still in flight must not keep its place at the front as well.
        self.unrewarded =
            if self.is_in_doubt() { 0 } else { (queued_ms / UNREWARDED_UNIT_MS).try_into().unwrap_or(u8::MAX) };
        queued_ms
    }

    fn is_in_doubt(&self) -> bool {
        self.ledger.losses > 0
    }

    /// Whether the viewer is known to hold all that there is to say.
    pub fn is_settled(&self) -> bool {
        self.sends > 0 && !self.timer.is_unanswered()
    }

    pub fn has_told(&self, times: u8) -> bool {
        self.sends >= times
    }

    /// The update that the viewer should hold.
    fn target<'a>(&self, entity: &'a Entity, viewer: ViewerId) -> Option<Issued<'a>> {
        let (stream, sent) = (&entity.stream, self.ledger.newest_sent());
        // An owner needs no more than it was sent, unless it draws others on it. Nor does a viewer that has lost it.
        let is_hidden = self.standing != Standing::Shown;
        if is_hidden || entity.identity.owner == Some(viewer) && entity.children == 0 {
            let is_enough = |sent: &Issued| is_hidden || sent.predicted.update.identity.epoch == entity.identity.epoch;
            if let Some(enough) = sent.and_then(|sent| stream.get(sent)).filter(is_enough) {
                return Some(enough);
            }
        }
        let latest = stream.latest_serial(self.tier.into()).max(sent);
        latest.and_then(|latest| stream.get(latest)).or_else(|| stream.all().next_back())
    }

    /// Whether it may be due, though its entity has had no update since that was last asked.
    pub fn is_pending(&self, now: Moment) -> bool {
        self.timer.is_waiting() | (self.sends == 0) | self.timer.is_overdue(now)
    }

    /// Returns whether it is due, and starts or stops its wait to match.
    pub fn review(&mut self, entity: &Entity, viewer: ViewerId, now: Moment) -> bool {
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
    pub fn news<'a>(&self, entity: &'a Entity, viewer: ViewerId, can_refer: bool) -> News<'a> {
        let held = self.ledger.held();
        let update = self.target(entity, viewer).filter(|target| Some(target.serial) != held);
        let can_refer = can_refer && self.ledger.losses < MOST_LOSSES && self.ledger.unanswered < MOST_SINCE_BASELINE;
        let baseline = held.filter(|_| can_refer).and_then(|held| entity.stream.get(held));
        let basis = match (update, baseline) {
            (None, _) => Basis::Nothing,
            (_, None) => Basis::Whole,
            (_, Some(baseline)) if self.is_in_doubt() => Basis::At(baseline.time_ms),
            _ => Basis::Newest,
        };
        News { basis, update, baseline }
    }

    /// Notes an entry, and returns its number. `repeats` says when to repeat a first, a second and a later sending.
    pub fn note_sent(&mut self, update: Option<Serial>, repeats: [Moment; 3]) -> u16 {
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
    pub fn note_arrived(&mut self, game_time: Moment, carried: &Carried) -> Option<Hold> {
        if self.entries.wrapping_sub(carried.number) < self.sends.into() {
            self.timer.note_answered();
        }
        let released = self.ledger.held();
        let serial = carried.update.filter(|_| carried.update > released)?;
        self.ledger.note_arrived(serial, game_time);
        Some(Hold { entity: self.entity, released, taken: Some(serial) })
    }

    pub fn note_lost(&mut self, now: Time, carried: &Carried) {
        if carried.update > self.ledger.held() {
            self.ledger.losses = self.ledger.losses.saturating_add(1);
        }
        if carried.number == self.entries {
            self.timer.note_lost(Moment::of(now));
        }
    }
}
