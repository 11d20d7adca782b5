//! A replica's components, and its `Transform` in each frame.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use forerun::{Cause, EntityId, Kind, Pose};

use super::{ForerunClient, Owned};
use crate::Channels;
use crate::ids::entity_of;
use crate::scale::DrawnScale;
use crate::space::{Placer, Units, world_transform};

/// On a client, an entity whose `Transform` follows one of the server's. Observe `Add` to give it a model.
///
/// It is added with the first pose, when playback reaches the spawn. Its pose is in the world's frame, even under a
/// parent. So is its scale, which the plugin leaves to the game until the server's is other than 1. It
/// has [`Channels`].
#[derive(Component, Debug, PartialEq, Eq)]
#[component(immutable, on_remove = forget, clone_behavior = Ignore)]
#[require(Transform, DrawnScale)]
pub struct Replica {
    pub(super) id: EntityId,
    pub(super) kind: Kind,
}

impl Replica {
    /// Its id in the [receiver](ForerunClient::receiver).
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Compare it with `Kind::named("car")`.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The entity in the server's world, for naming it in the game's own messages. A forged id may give none.
    pub fn server_entity(&self) -> Option<Entity> {
        entity_of(self.id.0)
    }
}

/// The replica has left this client's area of interest, and stays where it was last drawn. Hide it while it has this.
#[derive(Component, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct OutOfView;

/// A replica was cut to a new place in this frame, and is there already. End its trails, and move a following camera.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Teleported {
    /// The replica.
    pub entity: Entity,
}

/// Insert it on a replica to be told the rest of each pose, for animation and sound.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DrawnPose {
    /// Units a second, in the world's frame.
    pub velocity: Vec3,
    /// Radians a second, in the world's frame.
    pub angular_velocity: Vec3,
    /// The extra numbers that its kind declares, then zeros.
    pub extras: [f32; forerun::MAX_EXTRAS],
    /// Nothing has come from the server for too long, so it has been stopped.
    pub stale: bool,
}

impl DrawnPose {
    pub(crate) fn new(Pose { velocity, angular_velocity, extras, stale, .. }: Pose, units: Units) -> Self {
        Self { velocity: units.in_units(velocity), angular_velocity: angular_velocity.into(), extras, stale }
    }
}

/// A replica had been drawn in the wrong place. [`ForerunClient::report_corrections`] turns these on.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Corrected {
    /// The replica.
    pub entity: Entity,
    /// By how many units.
    pub distance: f32,
    /// The likeliest reason.
    pub cause: Cause,
}

fn forget(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(id) = world.get::<Replica>(entity).map(Replica::id) else { return };
    let last = world_transform(&world, entity);
    if let Some(mut client) = world.get_resource_mut::<ForerunClient>() {
        client.roster.forget(id, entity, last);
    }
}

pub(super) fn read_channels(
    client: Res<ForerunClient>,
    mut replicas: Query<(&Replica, &mut Channels, &mut DrawnScale, Option<&Owned>)>,
) {
    for (replica, mut channels, mut scale, owned) in &mut replicas {
        let next = scale.next(client.receiver.channels(replica.id), client.settings.has_scale, |channel, value| {
            if owned.is_none() || !channels.is_set(channel) {
                Channels::take_into(&mut channels, channel, value);
            }
        });
        if owned.is_none_or(|owned| !owned.claims_scale) {
            scale.set_if_neq(next);
        }
    }
}

pub(crate) fn draw(
    client: Res<ForerunClient>,
    units: Res<Units>,
    mut transforms: ParamSet<(Query<(&Replica, &mut Transform), Without<ChildOf>>, Placer)>,
    children: Query<(Entity, &Replica), With<ChildOf>>,
) {
    let spot =
        |replica: &Replica| client.receiver.pose(replica.id).map(|pose| units.spot(pose.position, pose.orientation));
    transforms.p0().iter_mut().for_each(|(replica, mut transform)| {
        // A replica at rest is not marked as changed, which saves work in Bevy's transform propagation and renderer.
        if let Some(spot) = spot(replica) {
            transform.set_if_neq(spot.applied_to(*transform));
        }
    });
    transforms.p1().place(children.iter().filter_map(|(entity, replica)| Some((entity, spot(replica)?))));
}

pub(super) fn report_poses(
    client: Res<ForerunClient>,
    units: Res<Units>,
    mut replicas: Query<(&Replica, &mut DrawnPose)>,
) {
    for (replica, mut drawn) in &mut replicas {
        if let Some(pose) = client.receiver.pose(replica.id) {
            drawn.set_if_neq(DrawnPose::new(pose, *units));
        }
    }
}

pub(super) fn report_corrections(
    client: Res<ForerunClient>,
    units: Res<Units>,
    mut messages: MessageWriter<Corrected>,
) {
    messages.write_batch(client.receiver.corrections().iter().filter_map(|correction| {
        let distance = units.in_units([correction.metres; 3]).x;
        Some(Corrected { entity: client.roster.entity(correction.entity)?, distance, cause: correction.cause })
    }));
}
