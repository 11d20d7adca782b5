//! What one viewer has been told about one entity, and what it is due. A server has one for each pair, so it is small.

use super::delivery::Fate;
use super::encode::Published;
use super::entity::Entity;
use super::stream::{Acknowledged, UpdateId, UpdateInfo};
use super::timer::Timer;
use super::world::{Index, World};
use super::wrapping_millis::WrappingMillis;
use crate::protocol::limits::{LONG_GAP_MS, MAX_UPDATES_SINCE_BASELINE};
use crate::protocol::wire::entry::Basis;
use crate::seams::predict::batch::CurveKind;
use crate::seams::predict::sampled::RECENT_US;
use crate::values::ViewerId;
use crate::values::stats::SentCounters;

/// After this many losses in a row the receiver may lack the baseline, so the history starts again with a whole update.
const MOST_LOSSES: u8 = 4;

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
    /// The newest update sent, and the newest acknowledged.
    sent: Option<UpdateId>,
    held: Option<UpdateId>,
    /// Bit `n` says that the update `n + 1` before that was acknowledged too.
    history: u16,
    /// Its entries in flight. The last `sends` that were sent are copies of the current one.
    in_flight: u16,
    sends: u8,
    /// Updates after the one held that were lost, or else came too late to be reported.
    losses: u8,
    pub timer: Timer,
    pub counters: SentCounters,
}

const _: () = assert!(size_of::<Option<Link>>() <= 36, "links are most of a crowded server's memory");

/// What a viewer's links read. An entity is large, so they keep to what is published of it where they can.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub world: &'a World,
    pub published: &'a Published,
    pub viewer: ViewerId,
}

/// What an entry for a link would hold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub basis: Basis,
    /// A whole update with none is a [blank](super::entity::Entity::blank).
    pub update: Option<UpdateId>,
    pub baseline: Option<Acknowledged>,
}

impl Link {
    pub fn new(entity: Index) -> Self {
        Self {
            entity,
            tier: 0,
            visibility: Visibility::Hidden,
            sent: None,
            held: None,
            history: 0,
            in_flight: 0,
            sends: 0,
            losses: 0,
            timer: Timer::default(),
            counters: SentCounters::default(),
        }
    }

    /// Forgets what the viewer has acknowledged, so that it is sent a whole update.
    pub fn start_again(&mut self) {
        let Self { entity, tier, visibility, sent, counters, .. } = *self;
        *self = Self { tier, visibility, sent, counters, ..Self::new(entity) };
    }

    /// For a viewer that could not read the updates of its tier.
    pub fn forget_sent(&mut self) {
        self.sent = None;
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    pub fn visibility(&self) -> Visibility {
        self.visibility
    }

    pub fn shown_tier(&self) -> Option<u8> {
        (self.visibility == Visibility::Shown).then_some(self.tier)
    }

    pub fn set_visibility(&mut self, visibility: Visibility) {
        if visibility != self.visibility {
            (self.visibility, self.sends) = (visibility, 0);
        }
    }

    pub fn was_sent(&self) -> bool {
        self.sent.is_some()
    }

    pub fn sent_tier(&self) -> Option<u8> {
        self.sent.map(UpdateId::tier)
    }

    pub fn was_sent_times(&self, times: u8) -> bool {
        self.sends >= times
    }

    /// The update that the viewer is most likely drawing.
    pub fn likely_held(&self) -> Option<UpdateId> {
        if self.losses > 0 { self.held } else { self.sent }
    }

    /// Whether `update` is the next after the last that was sent, in a tier that the viewer has settled into.
    pub fn is_in_step(&self, update: UpdateId) -> bool {
        let is_settled = self.history != 0 && self.held.is_some_and(|held| held.tier() == update.tier());
        is_settled && self.sent.is_some_and(|sent| update.since(sent) == Some(1))
    }

    /// Whether the viewer is known to hold all that there is to say.
    pub fn is_settled(&self) -> bool {
        self.sends > 0 && !self.timer.is_unanswered()
    }

    pub fn has_entries_in_flight(&self) -> bool {
        self.in_flight > 0
    }

    /// Whether the viewer was last told that the entity is at rest, or does not draw it.
    pub fn is_still(&self, entity: &Entity) -> bool {
        let is_rest = |sent| {
            let stream = entity.stream_of(sent);
            sent == stream.newest && stream.latest.update.choice.curve == CurveKind::Rest
        };
        self.visibility != Visibility::Shown || self.sent.is_some_and(is_rest)
    }

    /// Whether it may be due, though its entity has no news.
    pub fn is_pending(&self, now: WrappingMillis) -> bool {
        self.timer.is_waiting() | (self.sends == 0) | self.timer.is_overdue(now)
    }

    /// Its tier's newest update, if the viewer needs that and has not been sent it.
    #[inline]
    fn newer(&self, subject: &Subject<'_>) -> Option<UpdateId> {
        // A hidden entity needs no newer update. Nor does one that this viewer simulates, unless children are drawn
        // relative to it, or the sender has changed its channels.
        let head = subject.published.head(self.entity, self.tier);
        let is_enough_for_owner = |sent| {
            let entity = subject.world.get(self.entity);
            let is_own = entity.identity.owner == Some(subject.viewer) && entity.children.is_empty();
            let stream = entity.stream_of(sent);
            is_own
                && stream.is_in_epoch(sent, entity.identity.epoch)
                && (entity.channels.is_none() || sent.tier() == self.tier && stream.has_newest_channels(sent))
        };
        let is_enough = |sent| self.visibility != Visibility::Shown || head.has_owner && is_enough_for_owner(sent);
        let newest = head.newest?;
        self.sent.is_none_or(|sent| sent != newest && !is_enough(sent)).then_some(newest)
    }

    /// Returns whether it is due, and starts or stops its wait to match.
    #[inline]
    pub fn review(&mut self, subject: &Subject<'_>, now: WrappingMillis) -> bool {
        let is_due = self.sends == 0 || self.timer.is_overdue(now) || self.newer(subject).is_some();
        if is_due {
            self.timer.wait(now);
        } else {
            self.timer.stop_waiting();
        }
        is_due
    }

    /// `can_refer` says whether the packet builds on an acknowledged one. If bytes are `scarce`, an ended entity's last
    /// update is not repeated.
    #[inline]
    pub fn plan(&self, subject: &Subject<'_>, can_refer: bool, are_scarce: bool) -> Plan {
        // A viewer that may not know the entity needs an update with any entry, or a late packet could bring it back.
        let is_needless = self.held.is_some()
            && (self.visibility == Visibility::Hidden || self.visibility == Visibility::Ended && are_scarce);
        let repeat = || {
            let sent = self.sent.filter(|_| self.sent != self.held && !is_needless)?;
            let stream = subject.world.get(self.entity).stream_of(sent);
            // A later update would give away where a hidden entity has gone.
            stream.info(sent).map(|_| sent).or((self.visibility == Visibility::Shown).then_some(stream.newest))
        };
        let Some(update) = self.newer(subject).or_else(repeat) else {
            let basis = if self.held.is_some() { Basis::Nothing } else { Basis::Whole };
            return Plan { basis, update: None, baseline: None };
        };
        let can_refer = can_refer
            && self.losses < MOST_LOSSES
            && self.in_flight + u16::from(self.losses) < MAX_UPDATES_SINCE_BASELINE.into()
            && !self.lacks_samples_before(update, subject, are_scarce);
        let held = self.held.filter(|_| can_refer);
        let usable = held.and_then(|newest| {
            subject.published.head(self.entity, newest.tier()).usable(Acknowledged { newest, earlier: self.history })
        });
        let basis = match usable {
            None => Basis::Whole,
            Some((usable, false)) => Basis::Fewer(1 + usable.earlier.count_ones() as usize),
            Some((_, true)) => Basis::Newest,
        };
        Plan { basis, update: Some(update), baseline: usable.map(|(usable, _)| usable) }
    }

    /// Whether `update` is a sample that follows many which this viewer was not sent. It then needs the whole update's
    /// rates. While bytes are `scarce`, a long gap after another sample does less harm than paying for them.
    #[inline]
    fn lacks_samples_before(&self, update: UpdateId, subject: &Subject<'_>, are_scarce: bool) -> bool {
        let is_repair = are_scarce && (self.losses > 0 || self.sent == Some(update));
        let drawn = if is_repair { self.held } else { self.sent };
        let Some(drawn) = drawn.filter(|&drawn| update.since(drawn).is_none_or(|steps| steps > 1)) else {
            return false;
        };
        let entity = subject.world.get(self.entity);
        if entity.identity.is_controlled && entity.identity.owner == Some(subject.viewer) && entity.children.is_empty()
        {
            return false;
        }
        let info = |id| entity.stream_of(id).info(id);
        let Some(sample) = info(update).filter(|info| info.is_inferred) else { return false };
        // A history that is read near the end of a stale curve would take the curve's error for speed.
        let longest_gap_ms = |before: &UpdateInfo| match before.is_inferred {
            false => RECENT_US / 1000,
            true if are_scarce => i64::MAX,
            true => LONG_GAP_MS,
        };
        info(drawn).is_none_or(|before| sample.time_ms - before.time_ms > longest_gap_ms(&before))
    }

    /// Notes an entry. `repeats` says when to repeat a first, a second and a later sending. Before those, it goes
    /// again in so many `quick` ticks after this one, without waiting to hear whether it arrived.
    #[inline]
    pub fn note_sent(
        &mut self,
        update: Option<UpdateId>,
        repeats: [WrappingMillis; 3],
        (quick, now): (u8, WrappingMillis),
        expects_ack: bool,
    ) {
        if update.is_some() && update != self.sent {
            (self.sent, self.sends) = (update, 0);
        }
        (self.in_flight, self.sends) = (self.in_flight + u16::from(expects_ack), self.sends.saturating_add(1));
        let unhurried = usize::from(self.sends.saturating_sub(quick.max(1))).min(2);
        self.timer = Timer::repeat_at(if self.sends <= quick { now } else { repeats[unhurried] });
    }

    /// Notes what became of its oldest entry in flight, which had this update.
    #[inline]
    pub fn note_fate(&mut self, update: Option<UpdateId>, fate: Fate, now: WrappingMillis) {
        self.in_flight -= 1;
        let update = update.filter(|_| update != self.held);
        if fate == Fate::Arrived {
            if self.in_flight < self.sends.into() {
                self.timer.note_answered();
            }
            let Some(update) = update else { return };
            let steps = self.held.and_then(|held| update.since(held)).filter(|_| self.losses < MOST_LOSSES);
            self.history = steps.map_or(0, |steps| (self.history << 1 | 1).unbounded_shl(steps - 1));
            (self.held, self.losses) = (Some(update), 0);
            return;
        }
        if update.is_some() {
            // The ends agree on a baseline only if they agree on what was lost.
            self.losses = self.losses.saturating_add(if fate == Fate::Unknown { MOST_LOSSES } else { 1 });
        }
        if self.in_flight == 0 {
            self.timer.note_lost(now);
        }
    }
}
