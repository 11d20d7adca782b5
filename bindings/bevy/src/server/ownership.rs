//! Entities that a client simulates, and the server passes on.

use bevy::prelude::*;
use forerun::{Channel, ChannelId, Kind, State};

use super::ForerunServer;
use super::entities::Sent;
use crate::ids::entity_of;
use crate::sample::Sampler;
use crate::scale::DrawnScale;
use crate::space::{Placer, Units};
use crate::{Channels, Pulsed, Teleport, claims, entity_id, scale, viewer_id};

/// Hands a replicated entity to this [`Viewer`](crate::Viewer), whose replica becomes [`Owned`](crate::Owned).
///
/// From [`Draw`](crate::ForerunSystems::Draw) on, the entity's `Transform` and [`Channels`] are what the owner claims.
/// Check them, and to overrule them, change them and insert [`Teleport`]. Removing this takes the entity back, as does
/// the viewer's despawn.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Owns)]
#[require(Claim, Channels)]
pub struct OwnedBy(pub Entity);

/// The entities that are [`OwnedBy`] a viewer.
#[derive(Component, Debug, Default)]
#[relationship_target(relationship = OwnedBy)]
pub struct Owns(Vec<Entity>);

/// The state that the owning client reports for an entity in this frame.
#[derive(Component, Debug, Default)]
pub(crate) struct Claim(Option<State>);

impl Claim {
    /// Copies the claim into `state`, apart from the position and orientation, which come from the `Transform`.
    pub(super) fn complete(&self, state: &mut State) {
        if let Some(claim) = self.0 {
            let pose = (state.position, state.orientation);
            *state = claim;
            (state.position, state.orientation) = pose;
        }
    }
}

/// The owner that the sender has been told of.
#[derive(Clone, Copy, Debug)]
pub(super) struct Owner {
    pub viewer: Entity,
    epoch: u32,
    /// The server has teleported the entity, and the owner's claims so far are void.
    pub is_overruled: bool,
}

impl ForerunServer {
    /// Brings the sender and the receivers up to date with an entity's owner and epoch.
    pub(super) fn follow_owner(&mut self, entity: Entity, sent: &mut Sent, viewer: Option<Entity>) {
        let id = entity_id(entity);
        if let Some(owner) = sent.owner.filter(|owner| Some(owner.viewer) == viewer && !owner.is_overruled) {
            // Relaying the owner's own teleport raises the epoch, which would make the owner jump back to that place.
            // So the epoch is restored.
            _ = self.sender.set_epoch(id, owner.epoch);
            return;
        }
        let Ok(epoch) = self.sender.set_owner(id, viewer.map(viewer_id)) else { return };
        self.require_epoch(entity, sent.owner, 0);
        sent.owner = viewer.map(|viewer| Owner { viewer, epoch, is_overruled: sent.feed.is_cut });
        self.require_epoch(entity, sent.owner, epoch);
    }

    /// Makes the owner's receiver ignore updates from before `epoch`. Zero accepts every update.
    pub(super) fn require_epoch(&mut self, entity: Entity, owner: Option<Owner>, epoch: u32) {
        if let Some(peer) = owner.and_then(|owner| self.peers.get_mut(&owner.viewer)) {
            peer.receiver.require_epoch(entity_id(entity), epoch);
        }
    }

    /// What the server's own upstream config says of a channel. A client can declare any that it likes.
    fn upstream(&self, kind: Kind, channel: ChannelId) -> Option<Channel> {
        self.settings.up.channels(kind).find(|(name, _)| ChannelId::named(name) == channel).map(|listed| listed.1)
    }
}

pub(super) fn take_claims(
    server: Res<ForerunServer>,
    mut owned: Query<(Entity, &OwnedBy, &mut Sent, &mut Claim, Option<&mut Channels>, Has<Teleport>)>,
    units: Res<Units>,
    mut placer: Placer,
) {
    placer.place(owned.iter_mut().filter_map(|(entity, owner, mut sent, mut claim, mut channels, is_teleported)| {
        // Only entities that a client owns are read, whatever else it sends. Reading starts once the sender has been
        // told of this owner, so that updates from an earlier epoch are ignored.
        let is_heard = !is_teleported && sent.owner.is_some_and(|told| told.viewer == owner.0);
        let (id, peer) = (entity_id(entity), server.peers.get(&owner.0).filter(|_| is_heard));
        claim.0 = peer.and_then(|peer| peer.receiver.state(id)).filter(|state| state.validate().is_ok());
        let state = claim.0?;
        sent.feed.is_cut |= peer?.teleported.contains(&id);
        // Until it has a pose, its channels are those of an earlier epoch.
        let (receiver, kind) = (&peer?.receiver, sent.feed.kind);
        let is_allowed = |&(channel, _): &_| server.upstream(kind, channel).is_some_and(|sort| sort != Channel::Pulse);
        let claimed = || receiver.pose(id).into_iter().flat_map(|_| claims::claimed(receiver, id)).filter(is_allowed);
        let has_scale = claimed().any(|(channel, _)| scale::axis(channel).is_some()) && server.settings.has_scale;
        let scale = DrawnScale(has_scale.then_some(Vec3::ONE)).next(claimed(), has_scale, |channel, value| {
            channels.iter_mut().for_each(|channels| Channels::take_into(channels, channel, value));
        });
        Some((entity, units.spot(state.position, state.orientation).with_scale(scale.0)))
    }));
}

/// Passes on the pulses of owners, and tells the game of them.
pub(super) fn take_pulses(
    server: Res<ForerunServer>,
    mut owned: Query<(&OwnedBy, &Sent, &mut Channels)>,
    sampler: Sampler,
    mut messages: MessageWriter<Pulsed>,
) {
    for (&viewer, peer) in &server.peers {
        for &(id, channel) in &peer.pulses {
            let Some(entity) = entity_of(id.0) else { continue };
            let Ok((owner, sent, mut channels)) = owned.get_mut(entity) else { continue };
            let kind = sent.feed.kind;
            if owner.0 == viewer && server.upstream(kind, channel) == Some(Channel::Pulse) {
                channels.add_pulse(channel);
                messages.write(Pulsed { entity: Some(entity), kind, channel, transform: sampler.in_world(entity).0 });
            }
        }
    }
}
