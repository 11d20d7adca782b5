//! Carries the packets as bevy_replicon's messages, and leaves spawning to it.

mod visibility;

use bevy::prelude::*;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;

use self::visibility::Concealed;
use crate::server::BeforeTick;
use crate::{Connection, ForerunClient, ForerunSystems, ServerConnection, Viewer};

/// Connects forerun to bevy_replicon, over any of its backends.
///
/// Add it after `RepliconPlugins` and [`ForerunPlugin`](crate::ForerunPlugin), at the same place on both ends, and
/// before the backend reads the channels. Each authorised client's entity becomes a [`Viewer`].
///
/// Replicon spawns and despawns, so an entity needs its `Replicated` as well as
/// [`ReplicateTransform`](crate::ReplicateTransform). The client's entity becomes a [`Replica`](crate::Replica) when
/// both have arrived. Do not have replicon replicate `Transform` for such entities.
///
/// An entity that replicon's visibility hides from a client is [concealed](forerun::Sender::conceal) from it, with all
/// that ride on it. A filter that hides only some components does not count.
#[derive(Clone, Copy, Debug, Default)]
pub struct ForerunRepliconPlugin;

#[derive(Message)]
struct Down(Vec<u8>);

#[derive(Message)]
struct Up(Vec<u8>);

/// Marks the connection that this plugin made.
#[derive(Component)]
#[require(ServerConnection)]
struct OverReplicon;

impl Plugin for ForerunRepliconPlugin {
    fn build(&self, app: &mut App) {
        // Packets are written with no length prefix. An independent message does not wait for replicon's own tick.
        app.add_server_message_with::<Down>(
            Channel::Unreliable,
            |_, sent, out| write(&sent.0, out),
            |_, bytes| read(bytes).map(Down),
        )
        .make_message_independent::<Down>()
        .add_client_message_with::<Up>(
            Channel::Unreliable,
            |_, sent, out| write(&sent.0, out),
            |_, bytes| read(bytes).map(Up),
        )
        .configure_sets(
            PreUpdate,
            ForerunSystems::ReceivePackets.after(ServerSystems::Receive).after(ClientSystems::Receive),
        )
        .configure_sets(PostUpdate, ForerunSystems::SendPackets.before(ServerSystems::Send).before(ClientSystems::Send))
        .add_observer(|added: On<Add, AuthorizedClient>, mut commands: Commands| {
            commands.entity(added.entity).try_insert((Viewer, Concealed::default()));
        })
        .add_observer(|removed: On<Remove, AuthorizedClient>, mut commands: Commands| {
            commands.entity(removed.entity).try_remove::<(Viewer, Concealed)>();
        })
        .add_systems(OnEnter(ClientState::Connected), |mut commands: Commands| {
            commands.spawn((OverReplicon, DespawnOnExit(ClientState::Connected)));
        })
        .add_systems(PreUpdate, (receive_on_server, receive_on_client).in_set(ForerunSystems::ReceivePackets))
        .add_systems(PostUpdate, visibility::conceal.in_set(BeforeTick))
        .add_systems(PostUpdate, (send_from_server, send_from_client).in_set(ForerunSystems::SendPackets));
    }

    fn finish(&self, app: &mut App) {
        let mut client = app.world_mut().get_resource_mut::<ForerunClient>().expect("ForerunPlugin must be added too");
        client.roster.finder =
            Some(|world, entity| world.get_resource::<ServerEntityMap>()?.to_client().get(&entity).copied());
    }
}

fn write(packet: &[u8], out: &mut Vec<u8>) -> Result {
    out.extend_from_slice(packet);
    Ok(())
}

fn read(bytes: &mut Bytes) -> Result<Vec<u8>> {
    Ok(std::mem::take(bytes).into())
}

fn receive_on_server(
    mut messages: ResMut<Messages<FromClient<Up>>>,
    mut viewers: Query<&mut Connection, With<Viewer>>,
) {
    for FromClient { client_id, message } in messages.drain() {
        if let Some(mut connection) = client_id.entity().and_then(|viewer| viewers.get_mut(viewer).ok()) {
            connection.deliver(message.0);
        }
    }
}

fn send_from_server(
    mut messages: MessageWriter<ToClients<Down>>,
    mut viewers: Query<(Entity, &mut Connection), With<AuthorizedClient>>,
) {
    for (viewer, mut connection) in &mut viewers {
        let addressed = |packet| ToClients { targets: SendTargets::Single(viewer.into()), message: Down(packet) };
        messages.write_batch(connection.drain_outgoing().map(addressed));
    }
}

fn receive_on_client(
    mut messages: ResMut<Messages<Down>>,
    mut connection: Single<&mut Connection, With<OverReplicon>>,
) {
    messages.drain().for_each(|message| connection.deliver(message.0));
}

fn send_from_client(mut messages: MessageWriter<Up>, mut connection: Single<&mut Connection, With<OverReplicon>>) {
    messages.write_batch(connection.drain_outgoing().map(Up));
}
