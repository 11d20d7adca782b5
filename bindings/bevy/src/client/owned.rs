//! Sends the server the replicas that this client owns and simulates.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::{ForerunClient, SERVER, ServerConnection};
use crate::connection::Purpose;
use crate::sample::{Feed, Observed, Sampler, follow_speed};
use crate::scale::DrawnScale;
use crate::{Channels, Connection, Teleport, claims, scale};

/// This client owns the replica: the game moves its `Transform`, and the plugin sends that to the server.
///
/// The plugin inserts it with the `Transform` to start from, and again whenever the server teleports the entity. The
/// scale is the server's until the game changes it in a later frame than that.
#[derive(Component, Debug)]
#[component(on_discard = release, clone_behavior = Ignore)]
pub struct Owned {
    feed: Feed,
    pub(super) epoch: u32,
    velocity: Vec3,
    angular_velocity: Vec3,
    /// The `Transform`'s scale in the last frame.
    last_scale: Option<Vec3>,
    /// The game has changed that, so the server takes it from this client.
    pub(crate) claims_scale: bool,
    has_warned_of_scale: bool,
}

impl Owned {
    pub(super) fn new(feed: Feed, epoch: u32, velocity: Vec3, angular_velocity: Vec3) -> Self {
        Self {
            feed,
            epoch,
            velocity,
            angular_velocity,
            last_scale: None,
            claims_scale: false,
            has_warned_of_scale: false,
        }
    }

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
    mut entities: Query<(Entity, Observed, &mut Owned, Option<&mut Channels>, &mut DrawnScale, Has<Teleport>)>,
    sampler: Sampler,
    mut has_owned: Local<bool>,
    mut commands: Commands,
) {
    let (has_scale, sender, clock) = (client.settings.has_scale, &mut client.sender, &*sampler.clock);
    follow_speed(sender, clock);
    for (entity, observed, mut owned, mut channels, mut drawn_scale, is_teleported) in &mut entities {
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
        if owned.feed.fed.is_none() {
            continue;
        }
        if has_scale {
            let (own, in_world) = (observed.transform.scale, sampler.scale(&observed));
            let is_changed = owned.last_scale.replace(own).is_some_and(|last| last != own);
            owned.claims_scale |= is_changed && !drawn_scale.is_changed();
            if owned.claims_scale {
                drawn_scale.bypass_change_detection().0 = Some(in_world);
            }
            scale::give((entity, &owned.feed), sender, clock.now, in_world, &mut owned.has_warned_of_scale);
        }
        if let Some(channels) = &mut channels {
            channels.bypass_change_detection().give(entity, &owned.feed, sender, clock.now);
        }
        claims::give(&owned.feed, sender, clock.now, |channel| {
            owned.claims_scale && scale::axis(channel).is_some()
                || channels.as_ref().is_some_and(|all| all.is_set(channel))
        });
    }
    // A client that has never owned anything sends only acknowledgements.
    if clock.is_tick && *has_owned {
        sender.tick(clock.now);
        while let Ok(Some(packet)) = sender.packet(SERVER) {
            connection.send(Purpose::Updates, packet);
        }
    }
}
