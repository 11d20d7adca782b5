//! Sends the server the replicas that this client owns and simulates.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::{ForerunClient, SERVER, ServerConnection};
use crate::connection::Purpose;
use crate::sample::{Feed, Observed, Sampler, follow_speed};
use crate::{Connection, Teleport};

/// This client owns the replica: the game moves its `Transform`, and the plugin sends that to the server.
///
/// The plugin inserts it with the `Transform` to start from, and again whenever the server teleports the entity.
#[derive(Component, Debug)]
#[component(on_discard = release, clone_behavior = Ignore)]
pub struct Owned {
    pub(super) feed: Feed,
    pub(super) epoch: u32,
    pub(super) velocity: Vec3,
    pub(super) angular_velocity: Vec3,
}

impl Owned {
    /// Units a second when it was handed over, for the game's physics to carry on with.
    pub fn initial_velocity(&self) -> Vec3 {
        self.velocity
    }

    /// Radians a second when it was handed over.
    pub fn initial_angular_velocity(&self) -> Vec3 {
        self.angular_velocity
    }
}

fn release(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(id) = world.get::<Owned>(entity).map(|owned| owned.feed.id) else { return };
    let Some(mut client) = world.get_resource_mut::<ForerunClient>() else { return };
    let now = client.now;
    // The sender may not have had it yet, or may have been replaced by a disconnect.
    _ = client.sender.despawn(now, id);
}

pub(super) fn send(
    mut client: ResMut<ForerunClient>,
    mut connection: Single<&mut Connection, With<ServerConnection>>,
    mut entities: Query<(Entity, Observed, &mut Owned, Has<Teleport>)>,
    sampler: Sampler,
    mut has_owned: Local<bool>,
    mut commands: Commands,
) {
    let (sender, clock) = (&mut client.sender, &*sampler.clock);
    follow_speed(sender, clock);
    for (entity, observed, mut owned, is_teleported) in &mut entities {
        let owned = owned.bypass_change_detection();
        if is_teleported {
            owned.feed.is_cut = true;
            commands.entity(entity).try_remove::<Teleport>();
        }
        let (time, state) = sampler.sample(&observed);
        if owned.feed.give(entity, sender, time, &state) {
            _ = sender.set_epoch(owned.feed.id, owned.epoch);
        }
        *has_owned = true;
    }
    // A client that has never owned anything sends only acknowledgements.
    if clock.is_tick && *has_owned {
        sender.tick(clock.now);
        while let Ok(Some(packet)) = sender.packet(SERVER) {
            connection.send(Purpose::Updates, packet);
        }
    }
}
