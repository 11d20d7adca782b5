//! Carries the packets over one unreliable channel of bevy_renet.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_renet::renet::{ClientId, ConnectionConfig, ServerEvent};
use bevy_renet::{RenetClient, RenetReceive, RenetSend, RenetServer, RenetServerEvent};
use forerun_renet::Greeting;

use crate::clock::Clock;
use crate::{Connection, ForerunSystems, ServerConnection, Viewer};

/// Connects forerun to the game's `RenetServer` or `RenetClient`, whenever that resource exists.
///
/// The server gets a [`Viewer`] entity for each client, and a client spawns and despawns its own
/// [`Replica`](crate::Replica)s. The game keeps renet's plugins, its transport and its other channels.
#[derive(Clone, Copy, Debug)]
pub struct ForerunRenetPlugin {
    channel: u8,
}

impl Default for ForerunRenetPlugin {
    /// Channel 3, the first after renet's default channels.
    fn default() -> Self {
        Self::new(3)
    }
}

impl ForerunRenetPlugin {
    /// Uses the channel of this id, which nothing else may.
    pub fn new(channel: u8) -> Self {
        Self { channel }
    }

    /// Adds this plugin's channel to the config for a `RenetServer` or a `RenetClient`. renet panics without it.
    pub fn add_channel_to(&self, mut config: ConnectionConfig) -> ConnectionConfig {
        config.server_channels_config.push(forerun_renet::channel(self.channel));
        config.client_channels_config.push(forerun_renet::channel(self.channel));
        config
    }
}

/// The [`Viewer`] entity of a renet client.
#[derive(Component, Debug, PartialEq, Eq)]
#[component(immutable, on_remove = unlist)]
#[require(Viewer, Unheard)]
pub struct RenetViewer(ClientId);

/// Holds a greeting until the client has answered.
#[derive(Component)]
struct Unheard(Option<Greeting>);

impl Default for Unheard {
    fn default() -> Self {
        Self(Some(Greeting::default()))
    }
}

impl RenetViewer {
    /// renet's id for the client.
    pub fn client_id(&self) -> ClientId {
        self.0
    }
}

/// Finds the [`Viewer`] that one of the game's own renet messages came from.
#[derive(Resource, Debug, Default)]
pub struct RenetViewers(HashMap<ClientId, Entity>);

impl RenetViewers {
    /// The viewer entity of this client, while it is connected.
    pub fn get(&self, client: ClientId) -> Option<Entity> {
        self.0.get(&client).copied()
    }
}

#[derive(Resource, Clone, Copy)]
struct ChannelId(u8);

impl Plugin for ForerunRenetPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(ChannelId(self.channel))
            .init_resource::<RenetViewers>()
            .configure_sets(PreUpdate, ForerunSystems::ReceivePackets.after(RenetReceive))
            .configure_sets(PostUpdate, ForerunSystems::SendPackets.before(RenetSend))
            .add_observer(follow_clients)
            .add_systems(PreUpdate, (receive_on_server, receive_on_client).in_set(ForerunSystems::ReceivePackets))
            .add_systems(PostUpdate, (send_from_server, send_from_client).in_set(ForerunSystems::SendPackets));
    }
}

fn follow_clients(event: On<RenetServerEvent>, mut viewers: ResMut<RenetViewers>, mut commands: Commands) {
    let (ServerEvent::ClientConnected { client_id } | ServerEvent::ClientDisconnected { client_id, .. }) = event.0;
    if let Some(viewer) = viewers.0.remove(&client_id) {
        commands.entity(viewer).try_despawn();
    }
    if let ServerEvent::ClientConnected { .. } = event.0 {
        viewers.0.insert(client_id, commands.spawn(RenetViewer(client_id)).id());
    }
}

fn unlist(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(client) = world.get::<RenetViewer>(entity).map(RenetViewer::client_id) else { return };
    if let Some(mut viewers) = world.get_resource_mut::<RenetViewers>().filter(|all| all.get(client) == Some(entity)) {
        viewers.0.remove(&client);
    }
}

fn receive_on_server(
    mut renet: Option<ResMut<RenetServer>>,
    mut viewers: Query<(Entity, &RenetViewer, &mut Connection, &mut Unheard)>,
    channel: Res<ChannelId>,
    mut commands: Commands,
) {
    for (entity, viewer, mut connection, mut unheard) in &mut viewers {
        // renet sends no disconnect events when the server resource is removed or replaced, so each client is checked
        // here.
        match renet.as_mut().filter(|renet| renet.is_connected(viewer.0)) {
            Some(renet) => {
                // On a one-way link, only renet's own acknowledgements come back.
                unheard.0.take_if(|_| renet.rtt(viewer.0) > 0.0);
                while let Some(packet) = renet.receive_message(viewer.0, channel.0) {
                    connection.deliver(packet);
                    unheard.0 = None;
                }
            }
            None => commands.entity(entity).try_despawn(),
        }
    }
}

fn send_from_server(
    mut renet: If<ResMut<RenetServer>>,
    mut viewers: Query<(&RenetViewer, &mut Connection, &mut Unheard)>,
    channel: Res<ChannelId>,
    clock: Res<Clock>,
) {
    for (viewer, mut connection, mut unheard) in &mut viewers {
        if unheard.0.as_mut().is_some_and(|greeting| greeting.is_pausing(clock.now)) {
            connection.drain_outgoing().for_each(drop);
        } else if renet.is_connected(viewer.0) {
            connection.drain_outgoing().for_each(|packet| renet.send_message(viewer.0, channel.0, packet));
        }
    }
}

/// Marks the connection that this plugin made.
#[derive(Component)]
#[require(ServerConnection)]
struct OverRenet;

fn receive_on_client(
    renet: Option<ResMut<RenetClient>>,
    connection: Option<Single<(Entity, &mut Connection), With<OverRenet>>>,
    channel: Res<ChannelId>,
    mut commands: Commands,
) {
    match (renet.filter(|renet| renet.is_connected()), connection.map(Single::into_inner)) {
        (Some(mut renet), Some((_, mut connection))) => {
            std::iter::from_fn(|| renet.receive_message(channel.0)).for_each(|packet| connection.deliver(packet));
        }
        (Some(_), None) => _ = commands.spawn(OverRenet),
        (None, Some((entity, _))) => commands.entity(entity).try_despawn(),
        (None, None) => {}
    }
}

fn send_from_client(
    mut renet: If<ResMut<RenetClient>>,
    mut connection: Single<&mut Connection, With<OverRenet>>,
    channel: Res<ChannelId>,
) {
    connection.drain_outgoing().for_each(|packet| renet.send_message(channel.0, packet));
}
