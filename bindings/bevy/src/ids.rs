//! Bevy's entities as forerun's ids, and back.

use bevy::ecs::entity::{EntityGeneration, EntityIndex};
use bevy::prelude::*;
use forerun::{EntityId, ViewerId};

/// The id under which the server sends this entity of its own.
pub fn entity_id(entity: Entity) -> EntityId {
    EntityId(number(entity))
}

/// The id by which the server's sender knows this [`Viewer`](crate::Viewer) entity.
pub fn viewer_id(viewer: Entity) -> ViewerId {
    ViewerId(number(viewer))
}

/// Smaller than `Entity::to_bits`, which inverts the index, and so cheaper to send.
fn number(entity: Entity) -> u64 {
    u64::from(entity.generation().to_bits()) << 32 | u64::from(entity.index_u32())
}

pub(crate) fn entity_of(number: u64) -> Option<Entity> {
    let generation = EntityGeneration::from_bits((number >> 32) as u32);
    Some(Entity::from_index_and_generation(EntityIndex::from_raw_u32(number as u32)?, generation))
}
