//! One connection on a sender: its links to entities, by slot.

use std::collections::BTreeSet;
use std::time::Duration;

use glam::DVec3;

use super::baseline_changes::BaselineChange;
use super::budget::Budget;
use super::delivery::{Delivery, Fate, Replaced, SentEntry};
use super::interest::Interest;
use super::link::{Link, Visibility};
use super::pack::PackProgress;
use super::world::{Index, World};
use super::wrapping_millis::WrappingMillis;
use crate::protocol::limits::SLOT_REUSE_MARGIN;
use crate::protocol::wire::ack::Ack;
use crate::values::stats::{Counters, seconds};
use crate::values::{ConnectionStats, Delay, EntityId, Time, ViewerId};

/// On a one-way link, an end is sent this many times.
const ONE_WAY_ENDS: u8 = 4;
/// A viewer that is silent this long is started afresh, if it would otherwise hold on to ended entities.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);

/// The capacity that a viewer's buffers start with. They grow when they need to.
#[derive(Clone, Copy, Debug)]
pub(super) struct InitialCapacity {
    pub links: usize,
    pub packets: usize,
    pub entries: usize,
}

impl InitialCapacity {
    /// A small game has memory to spare, so the first few viewers get buffers that will seldom grow.
    pub fn after(viewers: usize) -> Self {
        if viewers < 8 {
            Self { links: 64, packets: 32, entries: 256 }
        } else {
            Self { links: 0, packets: 8, entries: 0 }
        }
    }
}

#[derive(Debug)]
pub(super) struct Viewer {
    pub id: ViewerId,
    pub capacity: InitialCapacity,
    /// `None` until the next tick opens one.
    pub session: Option<u32>,
    pub interest: Interest,
    pub focus: Option<DVec3>,
    pub chosen: BTreeSet<EntityId>,
    /// When interest was last worked out, and whether it must be again at once.
    pub refreshed: Time,
    pub needs_refresh: bool,
    pub links: Vec<Option<Link>>,
    /// No slot before this is free.
    first_free: usize,
    pub delivery: Delivery,
    pub budget: Option<Budget>,
    pub progress: PackProgress,
    pub stats: ConnectionStats,
    pub counters: Counters,
}

impl Viewer {
    pub fn new(id: ViewerId, capacity: InitialCapacity) -> Self {
        Self {
            id,
            capacity,
            session: None,
            interest: Interest::Everything,
            focus: None,
            chosen: BTreeSet::new(),
            refreshed: Time::ZERO,
            needs_refresh: true,
            links: Vec::with_capacity(capacity.links),
            first_free: 0,
            delivery: Delivery::new(capacity),
            budget: None,
            progress: PackProgress::default(),
            stats: ConnectionStats::default(),
            counters: Counters::default(),
        }
    }

    /// Forgets all that the receiver was told. The viewer's settings and statistics stay.
    pub fn restart(&mut self, world: &mut World) {
        (self.session, self.needs_refresh, self.delivery, self.progress) =
            (None, true, Delivery::new(self.capacity), PackProgress::default());
        (0..self.links.len()).for_each(|slot| self.close(slot, world));
        self.links.clear();
    }

    pub fn link(&self, slot: u16) -> Option<&Link> {
        self.links.get(usize::from(slot))?.as_ref()
    }

    /// The link that shows or hides an entity, unless that has been ended.
    pub fn link_to(&self, index: Index) -> Option<&Link> {
        // A viewer that sees everything has most entities in the slot of their own index.
        let mut links = self.links.get(index as usize).into_iter().chain(&self.links).flatten();
        links.find(|link| link.entity == index && link.visibility() != Visibility::Ended)
    }

    /// Makes a hidden link in the first free slot, if there is one.
    pub fn open(&mut self, world: &mut World, index: Index) -> Option<u16> {
        self.first_free += self.links[self.first_free..].iter().take_while(|link| link.is_some()).count();
        let slot = Some(self.first_free).filter(|&slot| slot < world.config.limits().max_entities)?;
        if slot == self.links.len() {
            // Links are most of a crowded server's memory, so their capacity grows in small steps instead of doubling.
            self.links.reserve_exact(if slot == self.links.capacity() { 4 + slot / 32 } else { 0 });
            self.links.push(None);
        }
        world.get_mut(index).links += 1;
        self.links[slot] = Some(Link::new(index));
        Some(slot as u16)
    }

    /// Shows the entity in `slot` in `tier`, or keeps showing it.
    pub fn show(&mut self, world: &mut World, slot: u16, tier: u8) {
        let Some(link) = &mut self.links[usize::from(slot)] else { return };
        if link.visibility() != Visibility::Shown || link.tier != tier {
            leave_audience(link, world);
            (link.tier, link.unseen_cs) = (tier, 0);
            link.set_visibility(Visibility::Shown);
            // This tier's latest update may be from an earlier tick, and the viewer still needs it.
            link.review(world.get(link.entity), self.id, WrappingMillis::of(world.now));
            let (entity, tier) = (world.get_mut(link.entity), usize::from(tier));
            entity.audience[tier] += 1;
            entity.overdue[tier] |= entity.stream.latest_serial(tier) < link.ledger.newest_sent();
            entity.is_dirty = true;
        }
    }

    /// Hides or ends the link in `slot`, whose entity is not seen, and frees the slot once it is done with.
    pub fn lose_sight(&mut self, world: &mut World, slot: usize, has_ended: bool, elapsed_cs: u16) {
        let Some(link) = self.links.get_mut(slot).and_then(Option::as_mut) else { return };
        let (now, is_one_way, limits) = (world.now, world.config.is_one_way(), world.config.limits());
        let keep_hidden = if is_one_way { Duration::ZERO } else { limits.keep_hidden };
        let lingers = Delay::MAX.max(limits.rewind_window) + SLOT_REUSE_MARGIN;
        let was_sent = link.ledger.newest_sent().is_some();
        if !was_sent && !has_ended {
            // It came and went while waiting for the budget, so the viewer never knew of it.
            return self.close(slot, world);
        }
        if link.visibility() == Visibility::Shown {
            leave_audience(link, world);
            link.set_visibility(Visibility::Hidden);
        } else {
            link.unseen_cs = link.unseen_cs.saturating_add(elapsed_cs);
        }
        let unseen = Duration::from_millis(10 * u64::from(link.unseen_cs));
        if has_ended || unseen >= keep_hidden {
            link.set_visibility(Visibility::Ended);
        }
        if link.visibility() == Visibility::Ended && unseen >= lingers {
            if link.is_settled() || is_one_way && link.was_sent_times(ONE_WAY_ENDS) || !was_sent {
                self.close(slot, world);
            } else if self.delivery.is_silent_for(now, GIVE_UP_AFTER) {
                self.restart(world);
            }
        }
    }

    fn close(&mut self, slot: usize, world: &mut World) {
        let Some(link) = self.links[slot].take() else { return };
        leave_audience(&link, world);
        world.hold(BaselineChange { entity: link.entity, released: link.ledger.held(), taken: None });
        world.get_mut(link.entity).links -= 1;
        self.delivery.forget(slot as u16);
        self.first_free = self.first_free.min(slot);
    }

    pub fn acknowledge(&mut self, now: Time, ack: &Ack, world: &mut World) {
        let (links, game_time) = (&mut self.links, WrappingMillis::of(world.time_scale.game_time(now)));
        let resolved = |entry: SentEntry, fate: Fate| match &mut links[usize::from(entry.slot)] {
            Some(link) if fate == Fate::Arrived => {
                link.note_arrived(game_time, &entry).into_iter().for_each(|hold| world.hold(hold))
            }
            Some(link) => link.note_lost(now, &entry, fate),
            None => {}
        };
        if let Err(Replaced) = self.delivery.acknowledge(now, ack, resolved) {
            self.restart(world);
        }
    }

    pub fn expire_packets(&mut self, now: Time) {
        let links = &mut self.links;
        self.delivery.expire(now, |entry| {
            links[usize::from(entry.slot)].iter_mut().for_each(|link| link.note_lost(now, &entry, Fate::Unknown));
        });
    }

    pub fn stats(&self) -> ConnectionStats {
        ConnectionStats {
            round_trip: seconds(self.delivery.round_trip.get()),
            jitter: seconds(self.delivery.round_trip_spread.get()),
            loss: self.delivery.loss.get() as f32,
            entities: self.counters.stats(),
            ..self.stats
        }
    }
}

fn leave_audience(link: &Link, world: &mut World) {
    world.get_mut(link.entity).audience[usize::from(link.tier)] -= u32::from(link.visibility() == Visibility::Shown);
}
