//! Every replica on a receiver, by slot, by id and by life.

use std::hash::{Hash, Hasher};

use super::channels::DrawnChannels;
use super::replica::{Phase, Replica};
use crate::values::EntityId;
use crate::values::hash::Map;

#[derive(Debug, Default)]
pub(super) struct ReplicaTable {
    pub slots: Vec<Option<Box<Replica>>>,
    /// The slot that the game knows under each id.
    listed: SlotMap,
    /// The slot of each id's latest life, whose time may not have come.
    latest: SlotMap,
    lives: SlotMap,
    required_epochs: Map<EntityId, u32>,
    /// Entities that ended between frames, with no replica left to say so.
    pub departed: Vec<EntityId>,
    /// The stamp at which a repair began, while one is under way.
    pub doubted_ms: Option<i64>,
    /// By life, the channels of what the last repair left out.
    dropped: Map<u64, Box<DrawnChannels>>,
}

impl ReplicaTable {
    pub fn get(&self, slot: usize) -> Option<&Replica> {
        self.slots.get(slot)?.as_deref()
    }

    pub fn get_mut(&mut self, slot: usize) -> Option<&mut Replica> {
        self.slots.get_mut(slot)?.as_deref_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Replica> {
        self.slots.iter().filter_map(Option::as_deref)
    }

    /// The replica that the game knows under this id, and its slot.
    pub fn listed(&self, entity: EntityId) -> Option<(usize, &Replica)> {
        let slot = self.listed.get(entity.0)?;
        Some((slot, self.get(slot)?))
    }

    pub fn listed_mut(&mut self, entity: EntityId) -> Option<&mut Replica> {
        self.get_mut(self.listed.get(entity.0)?)
    }

    /// The id's latest life, unless that is over.
    pub fn newest(&self, entity: EntityId) -> Option<&Replica> {
        self.get(self.latest.get(entity.0)?).filter(|replica| replica.phase != Phase::Gone)
    }

    pub fn newest_mut(&mut self, entity: EntityId) -> Option<&mut Replica> {
        self.get_mut(self.latest.get(entity.0)?)
    }

    pub fn slot_of_life(&self, life: u64) -> Option<usize> {
        self.lives.get(life)
    }

    pub fn with_life(&self, life: u64) -> Option<&Replica> {
        self.get(self.slot_of_life(life)?)
    }

    /// Whether a later life of the same id has already been shown.
    pub fn is_superseded(&self, replica: &Replica) -> bool {
        let latest = self.latest.get(replica.entity().0).and_then(|slot| self.get(slot));
        latest.is_some_and(|latest| latest.phase != Phase::Waiting && latest.life_order() > replica.life_order())
    }

    /// For a listed replica that has been taken out to be drawn: whether its id has passed to another since.
    pub fn is_displaced(&self, entity: EntityId) -> bool {
        self.listed.get(entity.0).is_none_or(|slot| self.get(slot).is_some())
    }

    pub fn required_epoch(&self, entity: EntityId) -> u32 {
        self.required_epochs.get(&entity).copied().unwrap_or(0)
    }

    pub fn require_epoch(&mut self, entity: EntityId, epoch: u32) {
        if epoch == 0 {
            self.required_epochs.remove(&entity);
        } else {
            self.required_epochs.insert(entity, epoch);
        }
    }

    /// Makes `slot` what the game knows under this id. Returns whether that ended an earlier life.
    pub fn list(&mut self, entity: EntityId, slot: usize) -> bool {
        let Some(old) = self.listed.insert(entity.0, slot) else { return false };
        self.get_mut(old).into_iter().for_each(|old| old.phase = Phase::Gone);
        true
    }

    /// Undoes [`Self::list`]. Returns whether the game knew `slot` under this id.
    pub fn unlist(&mut self, entity: EntityId, slot: usize) -> bool {
        self.listed.remove_if_at(entity.0, slot)
    }

    /// Puts a replica in a slot, and ends the one that was there.
    pub fn install(&mut self, slot: usize, mut replica: Replica) -> &mut Replica {
        // A life that comes back does not fire its pulses again.
        let life = replica.identity().life;
        let earlier = self.with_life(life).map_or(self.dropped.get(&life), |earlier| earlier.channels.as_ref());
        if let Some((new, old)) = replica.channels.as_mut().zip(earlier) {
            new.note_fired(old);
        }
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, || None);
        }
        self.vacate(slot);
        self.place(slot, replica)
    }

    /// Puts a replica in place of one of the same life.
    pub fn renew(&mut self, slot: usize, mut replica: Replica, has_same_channels: bool) -> &mut Replica {
        self.slots[slot].take().into_iter().for_each(|old| replica.succeed(*old, has_same_channels));
        self.place(slot, replica)
    }

    fn place(&mut self, slot: usize, replica: Replica) -> &mut Replica {
        self.slots[slot] = Some(Box::new(replica));
        self.index(slot);
        self.get_mut(slot).expect("it was just put there")
    }

    /// Makes a slot the one for its replica's id and life, unless a later replica has them.
    pub fn index(&mut self, slot: usize) {
        let Some(replica) = self.get(slot) else { return };
        let (entity, life, order) = (replica.entity(), replica.identity().life, replica.life_order());
        let outranks = |other: Option<&Replica>| other.is_none_or(|other| other.life_order() < order);
        if outranks(self.latest.get(entity.0).and_then(|slot| self.get(slot))) {
            self.latest.insert(entity.0, slot);
        }
        if outranks(self.with_life(life)) {
            self.lives.insert(life, slot);
        }
    }

    /// Drops a later life of an id, if it was last mentioned before a packet that shows this one.
    pub fn drop_later_life(&mut self, entity: EntityId, life: u64, sequence: u64) {
        let is_false = |replica: &Replica| replica.identity().life > life && replica.last_packet < sequence;
        if let Some(slot) = self.latest.get(entity.0).filter(|&slot| self.get(slot).is_some_and(is_false)) {
            self.vacate(slot);
        }
    }

    /// Starts a repair. Each replica goes on being drawn until the sender renews it, or is known not to have it.
    pub fn doubt_all(&mut self, stamp_ms: i64) {
        self.doubted_ms = Some(stamp_ms);
        self.dropped.clear();
        self.slots.iter_mut().flatten().for_each(|replica| replica.is_doubted = true);
    }

    pub fn drop_doubted(&mut self) {
        for slot in 0..self.slots.len() {
            if self.get(slot).is_some_and(|replica| replica.is_doubted) {
                self.vacate(slot);
            }
        }
        self.doubted_ms = None;
    }

    /// Ends everything, for a new session.
    pub fn clear(&mut self) {
        self.doubted_ms = None;
        (0..self.slots.len()).for_each(|slot| self.vacate(slot));
        self.dropped.clear();
    }

    fn vacate(&mut self, slot: usize) {
        let Some(replica) = self.slots[slot].take() else { return };
        let entity = replica.entity();
        if self.unlist(entity, slot) {
            self.departed.push(entity);
        }
        self.latest.remove_if_at(entity.0, slot);
        let life = replica.identity().life;
        self.lives.remove_if_at(life, slot);
        if let Some(channels) = replica.channels.filter(|_| replica.is_doubted && self.doubted_ms.is_some()) {
            self.dropped.insert(life, channels);
        }
    }
}

/// The slot of each id or life.
#[derive(Debug, Default)]
struct SlotMap(Map<Key, u16>);

/// As bytes, so that an entry has no padding.
#[derive(Debug, PartialEq, Eq)]
struct Key([u8; 8]);

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(u64::from_ne_bytes(self.0));
    }
}

impl SlotMap {
    fn get(&self, key: u64) -> Option<usize> {
        self.0.get(&Key(key.to_ne_bytes())).map(|&slot| slot.into())
    }

    fn insert(&mut self, key: u64, slot: usize) -> Option<usize> {
        self.0.insert(Key(key.to_ne_bytes()), slot as u16).map(usize::from)
    }

    /// Removes `key` if it maps to `slot`, and says whether it did.
    fn remove_if_at(&mut self, key: u64, slot: usize) -> bool {
        self.get(key) == Some(slot) && self.0.remove(&Key(key.to_ne_bytes())).is_some()
    }
}
