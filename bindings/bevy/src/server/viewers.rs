//! The server's connections: receiving from each viewer, and sending to it.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use forerun::forecast::InputReceiver;
use forerun::{ChannelId, EntityId, Event, Packer, PacketError, Receiver};

use super::ForerunServer;
use crate::clock::Clock;
use crate::connection::{Purpose, Refusals};
use crate::ids::entity_of;
use crate::sample::Sampler;
use crate::{Connection, InputReceived, ProfileLacking, viewer_id};

/// On the server, one connected client. The transport adds it, and removes it when the client leaves.
///
/// It starts by seeing everything. To set its interest or budget, observe `Add`, and use
/// [`ForerunServer::sender_mut`].
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(on_add = open, on_remove = close)]
#[require(Connection)]
pub struct Viewer;

/// On a [`Viewer`]: the entity whose place is the centre of its area of interest and its tiers.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Focus(#[entities] pub Entity);

/// What the server receives from one viewer.
#[derive(Debug)]
pub(crate) struct Peer {
    pub(super) receiver: Receiver,
    /// The entities that it teleported in this frame.
    pub(super) teleported: Vec<EntityId>,
    pub(super) pulses: Vec<(EntityId, ChannelId)>,
    /// Made by its first packet of tracked points.
    pub points: Option<InputReceiver>,
    has_sent_points: bool,
}

fn open(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(mut server) = world.get_resource_mut::<ForerunServer>() else { return };
    server.sender.add_viewer(viewer_id(entity));
    let peer = Peer {
        receiver: Receiver::new(&server.settings.up),
        teleported: Vec::new(),
        pulses: Vec::new(),
        points: None,
        has_sent_points: false,
    };
    server.peers.insert(entity, peer);
}

fn close(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(mut server) = world.get_resource_mut::<ForerunServer>() else { return };
    _ = server.sender.remove_viewer(viewer_id(entity));
    server.peers.remove(&entity);
}

pub(super) fn receive(
    mut server: ResMut<ForerunServer>,
    mut viewers: Query<(Entity, &mut Connection), With<Viewer>>,
    clock: Res<Clock>,
    mut refusals: Refusals,
    mut inputs: MessageWriter<InputReceived>,
    mut lacks: MessageWriter<ProfileLacking>,
) {
    let ForerunServer { sender, peers, settings, now, .. } = &mut *server;
    *now = clock.now;
    for (viewer, mut connection) in &mut viewers {
        let Some(peer) = peers.get_mut(&viewer) else { continue };
        for packet in std::mem::take(&mut connection.incoming) {
            let (purpose, body) = Purpose::of(&packet);
            let outcome = match purpose {
                Purpose::Updates => peer.receiver.receive(*now, body),
                Purpose::Ack => sender.receive(*now, viewer_id(viewer), body),
                Purpose::Input => {
                    inputs.write(InputReceived { viewer, bytes: body.to_vec() });
                    Ok(())
                }
                Purpose::Tracking => match &settings.forecaster {
                    Some(forecaster) => {
                        let points = peer.points.get_or_insert_with(|| InputReceiver::new(forecaster.clone()));
                        points.receive(*now, body).map_err(crate::tracking::as_packet_error)
                    }
                    // One such packet may be a stray.
                    None if std::mem::replace(&mut peer.has_sent_points, true) => Err(PacketError::ConfigMismatch),
                    None => Err(PacketError::Damaged),
                },
            };
            let mismatch = match purpose {
                Purpose::Updates => peer.receiver.mismatch(),
                Purpose::Ack => sender.mismatch(viewer_id(viewer)),
                _ => None,
            };
            refusals.check((viewer, &mut connection), outcome, mismatch);
        }
        if connection.note_profile(sender.stats(viewer_id(viewer)).is_ok_and(|stats| stats.lacks_profile)) {
            lacks.write(ProfileLacking { connection: viewer });
        }
        if let Some(ack) = peer.receiver.packet(*now) {
            connection.send(Purpose::Ack, ack);
        }
        peer.teleported.clear();
        peer.pulses.clear();
        for event in peer.receiver.advance(*now) {
            match *event {
                Event::Teleported(entity) => peer.teleported.push(entity),
                Event::Pulsed { entity, channel } => peer.pulses.push((entity, channel)),
                _ => {}
            }
        }
    }
}

pub(super) fn send(
    mut server: ResMut<ForerunServer>,
    mut connections: Query<&mut Connection, With<Viewer>>,
    focuses: Query<(Entity, &Focus)>,
    sampler: Sampler,
    mut packer: Local<Packer>,
) {
    if !sampler.clock.is_tick {
        return;
    }
    let sender = &mut server.sender;
    for (viewer, focus) in &focuses {
        // If the focus entity has no valid position, the viewer keeps its last focus.
        _ = sampler.position(focus.0).map(|position| sender.set_focus(viewer_id(viewer), position));
    }
    match ComputeTaskPool::try_get() {
        Some(pool) => sender.tick_parallel(sampler.clock.now, |work| {
            pool.scope(|scope| (0..pool.thread_num()).for_each(|_| scope.spawn(async move { work() })));
        }),
        None => sender.tick(sampler.clock.now),
    }
    for mut outbox in sender.outboxes() {
        let connection = entity_of(outbox.viewer().0).and_then(|viewer| connections.get_mut(viewer).ok());
        let Some(mut connection) = connection else { continue };
        while let Some(packet) = outbox.packet(&mut packer) {
            connection.send(Purpose::Updates, packet);
        }
    }
}
