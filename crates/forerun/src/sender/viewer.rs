//! One connection on a sender: its links to entities, by slot.

use std::time::Duration;

use super::budget::{Budget, Room};
use super::control::Confirmations;
use super::delivery::{Delivery, Discord};
use super::link::{Link, Visibility};
use super::pack::PackProgress;
use super::pressure::Pressure;
use super::view::View;
use super::world::{Index, LinkChange, LinkChanges, World, push_frugally};
use super::wrapping_millis::WrappingMillis;
use crate::protocol::limits::{SESSIONS_KEPT, SLOT_REUSE_MARGIN};
use crate::protocol::wire::ack::session_after;
use crate::values::stats::{Counters, seconds};
use crate::values::{ConnectionStats, Delay, EntityStats, ViewerId};

/// On a one-way link, an end is sent this many times.
const ONE_WAY_ENDS: u8 = 4;
/// A viewer that is silent this long gets a new session, if it would otherwise hold on to ended entities.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Viewer {
    pub id: ViewerId,
    /// `None` until the next tick opens one.
    pub session: Option<u32>,
    /// The sessions before, whose acknowledgements may still come, and whether this one repairs the last.
    pub retired: [Option<u32>; SESSIONS_KEPT],
    pub is_repairing: bool,
    /// How many packets the last session had, in its low bits.
    retired_packets: u32,
    /// Where its tiers start, which says whether it has the profile.
    pub first_tier: u8,
    /// The schemas that it is known to hold.
    pub schemas: Vec<u16>,
    pub confirmations: Confirmations,
    pub view: View,
    pub links: Vec<Option<Link>>,
    /// No slot before this is free.
    first_free: usize,
    /// The slots of the links that are not shown, and since when.
    unseen: Vec<(u16, WrappingMillis)>,
    /// How many links are due, and whether any is not yet known to be up to date.
    pub due: usize,
    pub is_unsettled: bool,
    pub delivery: Delivery,
    pub budget: Option<Box<Budget>>,
    pub pressure: Pressure,
    pub progress: PackProgress,
    pub stats: ConnectionStats,
    pub counters: Counters,
    /// For each slot, the seconds that its entries have waited. It stays empty until one has.
    starved_s: Vec<f32>,
}

impl Viewer {
    pub fn new(id: ViewerId) -> Self {
        Self {
            id,
            session: None,
            retired: [None; SESSIONS_KEPT],
            is_repairing: false,
            retired_packets: 0,
            first_tier: 0,
            schemas: Vec::new(),
            confirmations: Confirmations::default(),
            view: View::default(),
            links: Vec::new(),
            first_free: 0,
            unseen: Vec::new(),
            due: 0,
            is_unsettled: false,
            delivery: Delivery::default(),
            budget: None,
            pressure: Pressure::default(),
            progress: PackProgress::default(),
            stats: ConnectionStats::default(),
            counters: Counters::default(),
            starved_s: Vec::new(),
        }
    }

    /// Forgets all that the receiver was told. The viewer's settings and statistics stay.
    pub fn restart(&mut self, changes: &mut LinkChanges) {
        self.end_session(false);
        (0..self.links.len()).for_each(|slot| self.close(slot as u16, changes));
        self.links.clear();
        self.view.refused.clear();
        self.view.is_cut_short = true;
    }

    /// Sends all that it sees again, in a new session and in the same slots, so that the game there sees no break.
    pub fn repair(&mut self, cause: Discord, changes: &mut LinkChanges) {
        self.stats.divergences = self.stats.divergences.saturating_add((cause == Discord::Diverged).into());
        if cause == Discord::NewReceiver {
            self.view.needs_refresh |= !std::mem::take(&mut self.view.refused).is_empty();
        }
        self.start_again(true, changes);
    }

    /// Ends the session, and keeps only the links that are shown.
    pub fn start_again(&mut self, is_repair: bool, changes: &mut LinkChanges) {
        self.end_session(is_repair);
        for slot in 0..self.links.len() {
            match &mut self.links[slot] {
                Some(link) if link.shown_tier().is_some() => link.start_again(),
                _ => self.close(slot as u16, changes),
            }
        }
        self.is_unsettled = true;
    }

    /// Opens a session with nearly this number, unless it has one.
    pub fn open_session(&mut self, number: impl FnOnce() -> u32) {
        let last = self.retired[0].map(|last| (last, self.retired_packets));
        self.session.get_or_insert_with(|| last.into_iter().fold(number(), session_after));
    }

    fn end_session(&mut self, is_repaired: bool) {
        if let Some(session) = self.session.take() {
            self.retired.rotate_right(1);
            (self.retired[0], self.retired_packets) = (Some(session), self.delivery.next_sequence as u32);
        }
        self.is_repairing = is_repaired;
        (self.delivery, self.progress, self.due) = Default::default();
        self.delivery.first_lost = Some(0);
        self.schemas.clear();
        self.unseen.clear();
    }

    pub fn link(&self, slot: u16) -> Option<&Link> {
        self.links.get(usize::from(slot))?.as_ref()
    }

    /// Makes a hidden link in the first free slot, if there is one below `limit`.
    pub fn open(&mut self, index: Index, limit: usize, changes: &mut LinkChanges) -> Option<u16> {
        self.first_free += self.links[self.first_free..].iter().take_while(|link| link.is_some()).count();
        let slot = Some(self.first_free).filter(|&slot| slot < limit)?;
        if slot == self.links.len() {
            push_frugally(&mut self.links, None);
        }
        self.links[slot] = Some(Link::new(index));
        changes.push((index, LinkChange::Opened));
        Some(slot as u16)
    }

    /// Shows the entity in `slot` in a tier that it was not shown in.
    pub fn show(&mut self, slot: u16, tier: u8, now: WrappingMillis, changes: &mut LinkChanges) {
        let Some(link) = &mut self.links[usize::from(slot)] else { return };
        leave_audience(link, changes);
        link.tier = tier;
        link.set_visibility(Visibility::Shown);
        // This tier's newest update may be from an earlier tick, and the viewer still needs it.
        link.timer.wait(now);
        changes.push((link.entity, LinkChange::Joined { tier, sent_tier: link.sent_tier() }));
        self.is_unsettled = true;
    }

    /// Hides the link in `slot`, which was shown.
    pub fn hide(&mut self, slot: u16, now: WrappingMillis, changes: &mut LinkChanges) {
        let Some(link) = &mut self.links[usize::from(slot)] else { return };
        if !link.was_sent() {
            // It came and went while it waited, so the viewer need never know of it.
            return self.close(slot, changes);
        }
        leave_audience(link, changes);
        link.set_visibility(Visibility::Hidden);
        self.unseen.push((slot, now));
        self.is_unsettled = true;
    }

    /// Ends the hidden links that are not worth keeping, and frees the slots of those that are done with.
    pub fn sweep_unseen(&mut self, world: &World, changes: &mut LinkChanges) {
        let (now, is_one_way, limits) =
            (WrappingMillis::of(world.now), world.config.is_one_way(), world.config.limits());
        let keep_hidden = if is_one_way { Duration::ZERO } else { limits.keep_hidden };
        let lingers = Delay::MAX.max(limits.rewind_window) + SLOT_REUSE_MARGIN;
        let (mut unseen, mut is_stuck) = (std::mem::take(&mut self.unseen), false);
        unseen.retain(|&(slot, since)| {
            let Some(link) = self.links[usize::from(slot)].as_mut().filter(|link| link.shown_tier().is_none()) else {
                return false;
            };
            let unseen_for = Duration::from_millis(now.millis_since(since).unsigned_abs().into());
            let has_news = world.news[link.entity as usize] != Default::default();
            if unseen_for >= keep_hidden || has_news && !world.status(link.entity).is_alive {
                self.is_unsettled |= link.visibility() != Visibility::Ended;
                link.set_visibility(Visibility::Ended);
            }
            if link.visibility() != Visibility::Ended || unseen_for < lingers {
                return true;
            }
            let is_done = if is_one_way {
                link.was_sent_times(ONE_WAY_ENDS)
            } else {
                link.is_settled() && !link.has_entries_in_flight()
            };
            if is_done {
                self.close(slot, changes);
            }
            is_stuck |= !is_done;
            !is_done
        });
        self.unseen = unseen;
        if is_stuck && self.delivery.is_silent_for(world.now, GIVE_UP_AFTER) {
            self.repair(Discord::OutOfTouch, changes);
        }
    }

    /// Whether the link in `slot` was still shown after this tick.
    pub fn was_shown_after(&self, slot: u16, tick: WrappingMillis) -> bool {
        self.unseen.iter().rfind(|unseen| unseen.0 == slot).is_some_and(|unseen| unseen.1.millis_since(tick) > 0)
    }

    pub fn close(&mut self, slot: u16, changes: &mut LinkChanges) {
        let Some(link) = self.links[usize::from(slot)].take() else { return };
        leave_audience(&link, changes);
        changes.push((link.entity, LinkChange::Closed));
        self.starved_s.get_mut(usize::from(slot)).into_iter().for_each(|seconds| *seconds = 0.0);
        self.first_free = self.first_free.min(slot.into());
    }

    /// What its budget and its path leave for the next packet, if either sets a limit.
    pub fn room(&mut self, world: &World) -> Option<Room> {
        let path = self.delivery.congestion.room(world.now, world.config.limits().least_packet_size);
        self.budget_room(world).into_iter().chain(path).reduce(Room::and)
    }

    pub fn budget_room(&mut self, world: &World) -> Option<Room> {
        self.budget.as_mut().map(|budget| budget.room(world.now, world.config.limits().least_packet_size))
    }

    pub fn note_starved(&mut self, slot: u16, waited_ms: u16) {
        self.starved_s.resize(self.starved_s.len().max(self.links.capacity()), 0.0);
        self.starved_s[usize::from(slot)] += f32::from(waited_ms) / 1000.0;
        self.counters.starved_us = self.counters.starved_us.saturating_add(1000 * u64::from(waited_ms));
    }

    pub fn stats(&self) -> ConnectionStats {
        ConnectionStats {
            round_trip: seconds(self.delivery.round_trip.get()),
            jitter: seconds(self.delivery.round_trip_spread.get()),
            loss: self.delivery.loss.get() as f32,
            lacks_profile: self.first_tier > 0,
            entities: self.counters.stats(),
            ..self.stats
        }
    }

    /// The figures of the link that shows or hides an entity, unless that has been ended.
    pub fn entity_stats(&self, index: Index) -> Option<EntityStats> {
        // A viewer that sees everything has most entities in the slot of their own index.
        let mut slots = [index as usize].into_iter().chain(0..self.links.len());
        slots.find_map(|slot| {
            let link = self.links.get(slot)?.as_ref()?;
            let starved = || seconds(self.starved_s.get(slot).copied().unwrap_or(0.0).into());
            (link.entity == index && link.visibility() != Visibility::Ended).then(|| link.counters.stats(starved()))
        })
    }
}

fn leave_audience(link: &Link, changes: &mut LinkChanges) {
    changes.extend(link.shown_tier().map(|tier| (link.entity, LinkChange::Left { tier })));
}
