//! Conceals from each viewer the entities that replicon hides from it.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimePlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;

use crate::clock::Clock;
use crate::{ForerunServer, ReplicateTransform, entity_id, viewer_id};

/// On a viewer: what has been concealed from it here. What the game conceals itself is left alone.
#[derive(Component, Default)]
pub(super) struct Concealed(EntityHashSet);

pub(super) fn conceal(
    mut server: ResMut<ForerunServer>,
    mut viewers: Query<(Entity, &ClientVisibility, &mut Concealed)>,
    entities: Query<Entity, With<ReplicateTransform>>,
    (clock, registry): (Res<Clock>, Option<ResMut<FilterRegistry>>),
    mut hides_entities: Local<[Option<bool>; u32::BITS as usize]>,
) {
    let Some(mut registry) = registry.filter(|_| clock.is_tick) else { return };
    for (viewer, visibility, mut concealed) in &mut viewers {
        concealed.0.retain(|&entity| entities.contains(entity));
        for entity in &entities {
            let is_hidden = visibility.get(entity).iter().any(|bit| {
                *hides_entities[usize::from(*bit)].get_or_insert_with(|| is_of_whole_entities(bit, &mut registry))
            });
            // An entity whose first state was refused is not in the sender, and so is not sent either.
            if is_hidden {
                concealed.0.insert(entity);
                _ = server.sender.conceal(viewer_id(viewer), entity_id(entity));
            } else if concealed.0.remove(&entity) {
                _ = server.sender.reveal(viewer_id(viewer), entity_id(entity));
            }
        }
    }
}

/// Whether a filter hides entities, and not just some of their components.
///
/// Replicon keeps a filter's scope private. So it is tried on a server of its own, where the scope shows in whether a
/// client is told of a hidden entity's spawn and despawn.
fn is_of_whole_entities(bit: FilterBit, registry: &mut FilterRegistry) -> bool {
    let mut app = App::new();
    let plugins = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    app.add_plugins((TimePlugin, StatesPlugin, plugins)).finish();
    app.insert_resource(std::mem::take(registry));
    app.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
    let client = app.world_mut().spawn((ConnectedClient { max_size: 1200 }, AuthorizedClient)).id();
    let is_silent = |app: &mut App| {
        app.update();
        app.world_mut().resource_mut::<ServerMessages>().drain_sent().count() == 0
    };
    is_silent(&mut app);

    let entity = app.world_mut().spawn(Replicated).id();
    app.world_mut().get_mut::<ClientVisibility>(client).iter_mut().for_each(|seen| seen.set(entity, bit, false));
    let hides_spawn = is_silent(&mut app);
    app.world_mut().despawn(entity);
    let hides_despawn = is_silent(&mut app);
    *registry = app.world_mut().remove_resource().unwrap_or_default();
    hides_spawn || hides_despawn
}
