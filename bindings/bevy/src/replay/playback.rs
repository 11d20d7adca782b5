//! Plays a replay into the world.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use forerun::{EntityId, Event, Kind};
use forerun_replay::Player;

use crate::clock::Clock;
use crate::ids::entity_of;
use crate::scale::DrawnScale;
use crate::space::{Placer, Units, place_now};
use crate::{Channels, DrawnPose, ForerunClient, Pulsed, Teleported, entity_id};

/// While this resource exists, its replay plays in real time, as [`Replayed`] entities. Removing it despawns them.
#[derive(Resource, Debug)]
pub struct Playback {
    player: Player,
    /// Each with its kind and where it was last drawn. There is no map until the first frame.
    entities: Option<HashMap<EntityId, (Entity, Kind, Transform)>>,
}

/// An entity of a [`Playback`]. Observe `Add` to give it a model.
///
/// It is drawn as a [`Replica`](crate::Replica) is, with [`Channels`], [`Pulsed`], [`Teleported`] and [`DrawnPose`].
/// Live replicas go on beside it.
#[derive(Component, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore)]
#[require(Transform, DrawnScale)]
pub struct Replayed {
    id: EntityId,
    kind: Kind,
}

impl Replayed {
    /// Compare it with `Kind::named("car")`.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The entity in the world of the server that was recorded.
    pub fn server_entity(&self) -> Option<Entity> {
        entity_of(self.id.0)
    }
}

impl Playback {
    /// Takes a player that has not been advanced. It may have been given a time and a speed.
    pub fn new(player: Player) -> Self {
        Self { player, entities: None }
    }

    /// What shows one of the recorded server's entities now, such as the killer for a camera to follow.
    pub fn entity(&self, server_entity: Entity) -> Option<Entity> {
        self.entities.as_ref()?.get(&entity_id(server_entity)).map(|shown| shown.0)
    }

    /// Whether it has reached the last frame, where it waits.
    pub fn is_at_end(&self) -> bool {
        self.player.time() >= self.player.span().1
    }

    /// The player, for its time, its span and any damage.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The player, to seek or to set the speed. Leave `advance` to the plugin.
    pub fn player_mut(&mut self) -> &mut Player {
        &mut self.player
    }
}

pub(super) fn advance(
    playback: Option<ResMut<Playback>>,
    mut shown: Query<(Entity, &Replayed, &mut Channels, &mut DrawnScale)>,
    (clock, client): (Res<Clock>, Res<ForerunClient>),
    mut pulses: MessageWriter<Pulsed>,
    mut commands: Commands,
) {
    if playback.as_ref().is_none_or(|playback| playback.entities.is_none()) {
        shown.iter().for_each(|(entity, ..)| commands.entity(entity).try_despawn());
    }
    let Some(Playback { player, entities }) = playback.map(ResMut::into_inner) else { return };
    let (settings, entities) = (&client.settings, entities.get_or_insert_default());
    let events = player.advance(clock.now).to_vec();
    let drawn = |id, last: Transform| {
        let spot = player.pose(id).map(|pose| settings.units.spot(pose.position, pose.orientation));
        spot.unwrap_or_default().applied_to(last)
    };
    entities.iter_mut().for_each(|(&id, (.., last))| *last = drawn(id, *last));
    for event in events {
        match event {
            Event::Spawned { entity: id, kind } => {
                let (channels, scale) = DrawnScale::first(player.channels(id), settings.has_scale);
                let transform = drawn(id, Transform::from_scale(scale.0.unwrap_or(Vec3::ONE)));
                let entity = commands.spawn((Replayed { id, kind }, transform, channels, scale)).id();
                entities.insert(id, (entity, kind, transform));
            }
            Event::Despawned(id) => entities.remove(&id).iter().for_each(|it| commands.entity(it.0).try_despawn()),
            Event::Teleported(id) => {
                let Some(&(entity, ..)) = entities.get(&id) else { continue };
                commands.queue(move |world: &mut World| cut(world, entity, id));
            }
            Event::Pulsed { entity: id, channel } => {
                let Some(&(entity, kind, transform)) = entities.get(&id) else { continue };
                pulses.write(Pulsed { entity: player.pose(id).map(|_| entity), kind, channel, transform });
            }
            _ => {}
        }
    }
    for (_, replayed, mut channels, mut scale) in &mut shown {
        let next = scale.next(player.channels(replayed.id), settings.has_scale, |channel, value| {
            Channels::take_into(&mut channels, channel, value);
        });
        scale.set_if_neq(next);
    }
}

/// Moves an entity to its new place, and then says so.
fn cut(world: &mut World, entity: Entity, id: EntityId) {
    let pose = world.get_resource::<Playback>().and_then(|playback| playback.player.pose(id));
    if let Some(pose) = pose.filter(|_| world.get_entity(entity).is_ok()) {
        let spot = world.resource::<Units>().spot(pose.position, pose.orientation);
        place_now(world, entity, spot);
        world.trigger(Teleported { entity });
    }
}

pub(super) fn draw(
    playback: If<Res<Playback>>,
    mut shown: Query<(Entity, &Replayed, Option<&mut DrawnPose>)>,
    units: Res<Units>,
    mut placer: Placer,
) {
    placer.place(shown.iter_mut().filter_map(|(entity, replayed, drawn)| {
        let pose = playback.player.pose(replayed.id)?;
        drawn.into_iter().for_each(|mut drawn| _ = drawn.set_if_neq(DrawnPose::new(pose, *units)));
        Some((entity, units.spot(pose.position, pose.orientation)))
    }));
}
