//! Turns the receiver's events into entities and components.
//!
//! An event only changes the entity's record, and [`apply`] then makes the world match the record. This handles
//! replicon, where a Bevy entity may arrive before or after its events, or go and come back.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use forerun::{ChannelId, EntityId, Event, Kind};

use super::{Controlled, ForerunClient, OutOfView, Owned, Replica, Teleported, controlled};
use crate::ids::entity_of;
use crate::sample::Feed;
use crate::scale::DrawnScale;
use crate::space::{Units, place_now, world_transform};
use crate::{Channels, Dynamics, Pulsed};

/// Finds the client's entity for one of the server's.
type Finder = fn(&World, Entity) -> Option<Entity>;

#[derive(Debug, Default)]
pub(crate) struct Roster {
    /// Set when another plugin, such as replicon, spawns and despawns the entities.
    pub finder: Option<Finder>,
    records: HashMap<EntityId, Record>,
    /// The records that the world does not match yet. An id may be here twice.
    pending: Vec<EntityId>,
    ended: Vec<Entity>,
    /// Each with its entity's record, which may be gone by the end of the frame.
    pulses: Vec<(EntityId, Record, ChannelId)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    kind: Kind,
    entity: Option<Entity>,
    is_hidden: bool,
    is_teleported: bool,
    /// Set while this client is the owner.
    epoch: Option<u32>,
    is_controlled: bool,
    is_confirmed: bool,
    /// Where it last was in the world, for while it has no entity.
    last: Transform,
}

impl Roster {
    pub(super) fn entity(&self, id: EntityId) -> Option<Entity> {
        self.records.get(&id)?.entity
    }

    pub(super) fn has_news(&self) -> bool {
        !self.pending.is_empty() || !self.ended.is_empty() || !self.pulses.is_empty()
    }

    pub(super) fn note(&mut self, event: Event) {
        match event {
            Event::Spawned { entity, kind } => {
                self.records.insert(entity, Record { kind, ..default() });
                self.pending.push(entity);
            }
            Event::Despawned(id) => self.ended.extend(self.records.remove(&id).and_then(|record| record.entity)),
            Event::Hidden(id) => self.change(id, |record| record.is_hidden = true),
            Event::Shown(id) => self.change(id, |record| record.is_hidden = false),
            Event::Teleported(id) => self.change(id, |record| record.is_teleported = true),
            Event::Granted { entity, epoch } => self.change(entity, |record| record.epoch = Some(epoch)),
            Event::Revoked(id) => self.change(id, |record| record.epoch = None),
            Event::Controlled(id) => self.change(id, |record| record.is_controlled = true),
            Event::Confirmed(id) => self.change(id, |record| record.is_confirmed = true),
            Event::Released(id) => self.change(id, |record| record.is_controlled = false),
            Event::Pulsed { entity, channel } => {
                self.pulses.extend(self.records.get(&entity).map(|&record| (entity, record, channel)));
            }
            _ => {}
        }
    }

    fn change(&mut self, id: EntityId, change: impl FnOnce(&mut Record)) {
        if let Some(record) = self.records.get_mut(&id) {
            change(record);
            self.pending.push(id);
        }
    }

    /// The roster with every replica ended.
    pub(super) fn ended(mut self) -> Self {
        self.ended.extend(self.records.drain().filter_map(|(_, record)| record.entity));
        self.ended.sort_unstable();
        self
    }

    /// Called when something else has removed a replica. With replicon the entity may only be hidden, so it is looked
    /// for again. Otherwise the game removed it, and it is not spawned again.
    pub(super) fn forget(&mut self, id: EntityId, entity: Entity, last: Transform) {
        match self.entity(id) == Some(entity) {
            true if self.finder.is_some() => self.change(id, |record| (record.entity, record.last) = (None, last)),
            true => _ = self.records.remove(&id),
            false => {}
        }
    }
}

/// Makes the world match the records. The game's observers run during this and may change anything, so state is looked
/// up again after each change to the world.
pub(super) fn apply(world: &mut World) {
    let roster = &mut world.resource_mut::<ForerunClient>().roster;
    let (finder, ended, pending) =
        (roster.finder, std::mem::take(&mut roster.ended), std::mem::take(&mut roster.pending));
    let mut pulses = std::mem::take(&mut roster.pulses);
    for (_, record, _) in &mut pulses {
        record.last = record.entity.map_or(record.last, |entity| world_transform(world, entity));
    }
    for entity in ended {
        match world.get_entity_mut(entity) {
            Ok(mut entity) if finder.is_some() => {
                _ = entity.remove::<(Replica, Owned, Controlled, OutOfView, Channels, DrawnScale)>()
            }
            Ok(entity) => entity.despawn(),
            Err(_) => {}
        }
    }
    let mut missing: Vec<_> = pending.into_iter().filter(|&id| !apply_record(world, id, finder)).collect();
    missing.sort_unstable();
    missing.dedup();
    world.resource_mut::<ForerunClient>().roster.pending.extend(missing);
    for (id, Record { kind, last, .. }, channel) in pulses {
        let client = world.resource::<ForerunClient>();
        let (entity, transform) = (client.roster.entity(id), client.drawn(id, last));
        world.write_message(Pulsed { entity, kind, channel, transform });
    }
}

impl ForerunClient {
    /// Where this frame draws an entity in the world, which is `otherwise` if it has no pose.
    fn drawn(&self, id: EntityId, otherwise: Transform) -> Transform {
        let spot = self.receiver.pose(id).map(|pose| self.settings.units.spot(pose.position, pose.orientation));
        spot.unwrap_or_default().applied_to(otherwise)
    }
}

/// Returns false if the record must wait for its entity.
fn apply_record(world: &mut World, id: EntityId, finder: Option<Finder>) -> bool {
    let mut client = world.resource_mut::<ForerunClient>();
    let Some(&record) = client.roster.records.get(&id) else { return true };
    let record = Record { last: client.drawn(id, record.last), ..record };
    client.roster.records.insert(id, record);
    let found = record.entity.or_else(|| match finder {
        Some(find) => entity_of(id.0).and_then(|server_entity| find(world, server_entity)),
        None => Some(world.spawn_empty().id()),
    });
    let Some(entity) = found.filter(|&entity| world.get_entity(entity).is_ok()) else { return false };
    let matched = Record { entity: Some(entity), is_teleported: false, is_confirmed: false, ..record };
    world.resource_mut::<ForerunClient>().roster.records.insert(id, matched);

    let (is_new, held_epoch) = (record.entity.is_none(), world.get::<Owned>(entity).map(|owned| owned.epoch));
    let granted = record.epoch.filter(|_| record.epoch != held_epoch);
    let was_controlled = world.get::<Controlled>(entity).is_some();
    let takes_control = record.is_controlled && !was_controlled;
    if held_epoch.is_some() && record.epoch.is_none() || was_controlled && !record.is_controlled {
        hand_back(world, id, entity);
    }

    // Placed first, so that observers find it where it is.
    let ForerunClient { receiver, settings, .. } = world.resource();
    let (units, confirmed) = (settings.units, receiver.confirmed(id).filter(|_| record.is_confirmed));
    let start = (granted.is_some() || takes_control).then(|| receiver.state(id)).flatten();
    let (channels, scale) = DrawnScale::first(receiver.channels(id).filter(|_| is_new), settings.has_scale);
    let pose = receiver.pose(id).map(|pose| (pose.position, pose.orientation));
    if let Some((position, orientation)) = start.map(|state| (state.position, state.orientation)).or(pose) {
        place_now(world, entity, units.spot(position, orientation).with_scale(scale.0));
    }

    if is_new {
        edit(world, entity, |entity| _ = entity.insert((Replica { id, kind: record.kind }, channels, scale)));
    }
    edit(world, entity, |entity| match record.is_hidden {
        true => _ = entity.insert_if_new(OutOfView),
        false => _ = entity.remove::<OutOfView>(),
    });
    if let Some(epoch) = granted {
        let velocity = start.and_then(|state| state.velocity).map_or(Vec3::ZERO, |velocity| units.in_units(velocity));
        let angular_velocity = start.and_then(|state| state.angular_velocity).map_or(Vec3::ZERO, Vec3::from);
        let owned = Owned::new(Feed::new(id, record.kind), epoch, velocity, angular_velocity);
        world.get_mut::<Channels>(entity).iter_mut().for_each(|channels| channels.unset());
        edit(world, entity, |entity| _ = entity.insert(owned));
    }
    if takes_control {
        edit(world, entity, |entity| _ = entity.insert(Controlled::new(units)));
    }
    confirmed.iter().for_each(|confirmed| controlled::confirm(world, entity, confirmed));
    if !is_new && (record.is_teleported || granted.is_some() && held_epoch.is_some()) {
        edit(world, entity, |entity| _ = entity.trigger(|entity| Teleported { entity }));
    }
    true
}

/// Ends this client's ownership or control. The receiver then blends from where the game last drew the entity.
fn hand_back(world: &mut World, id: EntityId, entity: Entity) {
    let units = *world.resource::<Units>();
    let offset = world.get::<Controlled>(entity).map_or(Transform::IDENTITY, |controlled| controlled.offset);
    let mut last = units.state(&(world_transform(world, entity) * offset));
    let velocity = world.get::<Dynamics>(entity).and_then(|dynamics| dynamics.velocity);
    last.velocity = velocity.map(|velocity| units.in_metres(velocity).as_vec3().into());
    // This fails if the transform is not finite, and the replica then jumps to its pose with no blend.
    _ = world.resource_mut::<ForerunClient>().receiver.continue_from(id, &last);
    edit(world, entity, |entity| _ = entity.remove::<(Owned, Controlled)>());
}

/// Changes an entity, unless an observer has despawned it.
fn edit(world: &mut World, entity: Entity, change: impl FnOnce(&mut EntityWorldMut)) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        change(&mut entity);
    }
}
