//! Gives the sender the state of each entity that has [`ReplicateTransform`].

use std::borrow::Cow;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use forerun::{Kind, SendError, State, Time};

use super::ownership::{Claim, Owner};
use super::{ForerunServer, OwnedBy};
use crate::sample::{Feed, Observed, ObservedItem, Sampler, follow_speed};
use crate::{Channels, Teleport, entity_id, scale};

/// Sends this entity's `Transform` and [`Channels`] to every [`Viewer`](crate::Viewer), which gets a
/// [`Replica`](crate::Replica) of it. Remove it, or despawn the entity, to end them.
///
/// If its parent is marked too, it is sent in the parent's frame, and so does not slip on it.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
#[component(immutable, on_insert = begin, on_discard = end)]
#[require(Transform, Sent)]
pub struct ReplicateTransform {
    kind: Cow<'static, str>,
}

impl ReplicateTransform {
    /// An entity of this [`Kind`], which chooses its settings and its learned model, and tells a client what to draw.
    pub fn kind(name: impl Into<Cow<'static, str>>) -> Self {
        Self { kind: name.into() }
    }

    /// The kind's name, which is empty by default.
    pub fn kind_name(&self) -> &str {
        &self.kind
    }
}

/// What the sender has been told of an entity.
#[derive(Component, Debug, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Sent {
    pub feed: Feed,
    /// Whether the sender took a state in this frame.
    pub is_fresh: bool,
    /// In the world. There is none until the entity is in the sender.
    pub scale: Option<Vec3>,
    has_warned_of_scale: bool,
    parent: Option<Entity>,
    pub(super) owner: Option<Owner>,
}

impl Sent {
    /// The state to send, and its time.
    #[inline]
    pub fn sample(&self, sampler: &Sampler, observed: &ObservedItem<'_, '_>, claim: Option<&Claim>) -> (Time, State) {
        let (time, mut state) = sampler.sample(observed);
        if let Some(claim) = claim.filter(|_| self.owner.is_some_and(|owner| !owner.is_overruled)) {
            claim.complete(&mut state);
        }
        (time, state)
    }
}

fn begin(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let kind = world.get::<ReplicateTransform>(entity).map_or(Kind::UNNAMED, |marker| Kind::named(&marker.kind));
    if let Some(mut sent) = world.get_mut::<Sent>(entity) {
        *sent = Sent { feed: Feed::new(entity_id(entity), kind), ..default() };
    }
    if let Some(mut server) = world.get_resource_mut::<ForerunServer>() {
        server.scales.begin(entity);
    }
}

fn end(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some((owner, feed)) = world.get::<Sent>(entity).map(|sent| (sent.owner, sent.feed)) else { return };
    let mut channels = world.get::<Channels>(entity).filter(|_| feed.fed.is_some()).cloned();
    let Some(mut server) = world.get_resource_mut::<ForerunServer>() else { return };
    server.require_epoch(entity, owner, 0);
    let ForerunServer { sender, scales, now, .. } = &mut *server;
    scales.end(entity, sender, *now);
    // A rocket's last pulse comes in the frame of its despawn.
    channels.iter_mut().for_each(|channels| channels.give(entity, &feed, sender, *now));
    // An entity that is despawned in its first frame never reached the sender, so this may fail.
    _ = sender.despawn(*now, entity_id(entity));
    if let Some((given, mut own)) = channels.zip(world.get_mut::<Channels>(entity)) {
        *own = given;
    }
}

impl ForerunServer {
    #[inline]
    fn follow_scale(&mut self, entity: Entity, sent: &mut Sent, scale: Vec3) {
        let old = sent.scale.replace(scale);
        if scale != old.unwrap_or(Vec3::ONE) {
            self.scales.note(entity, &self.sender, self.now, old, scale);
            if self.settings.has_scale {
                scale::give((entity, &sent.feed), &mut self.sender, self.now, scale, &mut sent.has_warned_of_scale);
            }
        }
    }
}

pub(super) fn sample(
    mut server: ResMut<ForerunServer>,
    mut entities: Query<
        (Entity, Observed, &mut Sent, Option<&mut Channels>, Option<(&OwnedBy, &Claim)>),
        With<ReplicateTransform>,
    >,
    teleported: Query<Entity, (With<Teleport>, With<ReplicateTransform>)>,
    sampler: Sampler,
    mut reparented: Local<Vec<Entity>>,
    mut commands: Commands,
) {
    let server = &mut *server;
    follow_speed(&mut server.sender, &sampler.clock);
    for entity in &teleported {
        if let Ok((_, _, mut sent, ..)) = entities.get_mut(entity) {
            sent.feed.is_cut = true;
            sent.owner.iter_mut().for_each(|owner| owner.is_overruled = true);
        }
        commands.entity(entity).try_remove::<Teleport>();
    }

    for (entity, observed, mut sent, channels, ownership) in &mut entities {
        let sent = sent.bypass_change_detection();
        let (time, state) = sent.sample(&sampler, &observed, ownership.map(|(_, claim)| claim));
        sent.is_fresh = sent.feed.give(entity, &mut server.sender, time, &state);
        if sent.feed.fed.is_some() {
            if let Some(mut channels) = channels.filter(|channels| channels.is_changed() || sent.scale.is_none()) {
                channels.bypass_change_detection().give(entity, &sent.feed, &mut server.sender, sampler.clock.now);
            }
            server.follow_scale(entity, sent, sampler.scale(&observed));
        }
        if ownership.is_some() || sent.owner.is_some() {
            server.follow_owner(entity, sent, ownership.map(|(owner, _)| owner.0));
        }
        if observed.parent.is_some() || sent.parent.is_some() {
            reparented.push(entity);
        }
    }

    // After the rest, since a parent must be in the sender first.
    for entity in reparented.drain(..) {
        let parent = entities.get(entity).ok().and_then(|(_, observed, ..)| observed.parent).map(ChildOf::parent);
        let parent = parent.filter(|&parent| entities.contains(parent));
        let Ok((_, _, mut sent, ..)) = entities.get_mut(entity) else { continue };
        // The sender ignores a parent that is already set, and forgets one that was respawned.
        match server.sender.set_parent(entity_id(entity), parent.map(entity_id)) {
            Err(error @ SendError::BadParent(_)) if sent.parent != parent => {
                log::warn!("{entity} is replicated in the world's frame: {error}");
                _ = server.sender.set_parent(entity_id(entity), None);
            }
            _ => {}
        }
        sent.parent = parent;
    }
}
