//! Gives the sender the state of each entity that has [`ReplicateTransform`].

use std::borrow::Cow;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use forerun::{Kind, SendError, State, Time};

use super::ownership::{Claim, Owner};
use super::{ForerunServer, OwnedBy};
use crate::sample::{Feed, Observed, ObservedItem, Sampler, follow_speed};
use crate::{Teleport, entity_id};

/// Sends this entity's translation and rotation to every [`Viewer`](crate::Viewer), which gets a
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
}

fn end(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let owner = world.get::<Sent>(entity).and_then(|sent| sent.owner);
    let Some(mut server) = world.get_resource_mut::<ForerunServer>() else { return };
    server.require_epoch(entity, owner, 0);
    let now = server.now;
    // An entity that is despawned in its first frame never reached the sender, so this may fail.
    _ = server.sender.despawn(now, entity_id(entity));
}

pub(super) fn sample(
    mut server: ResMut<ForerunServer>,
    mut entities: Query<(Entity, Observed, &mut Sent, Option<(&OwnedBy, &Claim)>), With<ReplicateTransform>>,
    teleported: Query<Entity, (With<Teleport>, With<ReplicateTransform>)>,
    sampler: Sampler,
    mut reparented: Local<Vec<Entity>>,
    mut commands: Commands,
) {
    let server = &mut *server;
    follow_speed(&mut server.sender, &sampler.clock);
    for entity in &teleported {
        if let Ok((_, _, mut sent, _)) = entities.get_mut(entity) {
            sent.feed.is_cut = true;
            sent.owner.iter_mut().for_each(|owner| owner.is_overruled = true);
        }
        commands.entity(entity).try_remove::<Teleport>();
    }

    for (entity, observed, mut sent, ownership) in &mut entities {
        let sent = sent.bypass_change_detection();
        let (time, state) = sent.sample(&sampler, &observed, ownership.map(|(_, claim)| claim));
        sent.is_fresh = sent.feed.give(entity, &mut server.sender, time, &state);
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
        let Ok((_, _, mut sent, _)) = entities.get_mut(entity) else { continue };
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
