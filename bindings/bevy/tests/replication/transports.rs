//! Each transport's sockets, replaced by the rig's links.

use bevy::prelude::*;
use bevy_forerun::{Connection, ServerConnection, Viewer};

pub struct Datagram {
    pub bytes: Vec<u8>,
    pub is_reliable: bool,
}

fn unreliable(packets: impl IntoIterator<Item = Vec<u8>>) -> Vec<Datagram> {
    packets.into_iter().map(|bytes| Datagram { bytes, is_reliable: false }).collect()
}

pub trait Transport {
    fn add_to(_: &mut App) {}
    fn mark(_: &mut EntityWorldMut) {}
    /// Returns the viewer.
    fn connect(server: &mut App, client: &mut App, id: u64) -> Entity;
    fn disconnect(server: &mut App, client: &mut App, viewer: Entity);
    fn take_from_server(server: &mut App, viewer: Entity) -> Vec<Datagram>;
    fn take_from_client(client: &mut App) -> Vec<Datagram>;
    fn give_server(server: &mut App, viewer: Entity, bytes: Vec<u8>);
    fn give_client(client: &mut App, bytes: Vec<u8>);
}

/// The plugin's own `Connection`, as a game with another transport would use it.
pub struct Bare;

fn connection(client: &mut App) -> (Entity, Mut<'_, Connection>) {
    client.world_mut().query::<(Entity, &mut Connection)>().single_mut(client.world_mut()).unwrap()
}

impl Transport for Bare {
    fn connect(server: &mut App, client: &mut App, _: u64) -> Entity {
        client.world_mut().spawn(ServerConnection);
        server.world_mut().spawn(Viewer).id()
    }

    fn disconnect(server: &mut App, client: &mut App, viewer: Entity) {
        let entity = connection(client).0;
        client.world_mut().despawn(entity);
        server.world_mut().despawn(viewer);
    }

    fn take_from_server(server: &mut App, viewer: Entity) -> Vec<Datagram> {
        unreliable(server.world_mut().get_mut::<Connection>(viewer).unwrap().drain_outgoing())
    }

    fn take_from_client(client: &mut App) -> Vec<Datagram> {
        unreliable(connection(client).1.drain_outgoing())
    }

    fn give_server(server: &mut App, viewer: Entity, bytes: Vec<u8>) {
        server.world_mut().get_mut::<Connection>(viewer).unwrap().deliver(bytes);
    }

    fn give_client(client: &mut App, bytes: Vec<u8>) {
        connection(client).1.deliver(bytes);
    }
}

#[cfg(feature = "renet")]
pub use over_renet::Renet;

#[cfg(feature = "renet")]
mod over_renet {
    use bevy_forerun::{ForerunRenetPlugin, RenetViewer, RenetViewers};
    use bevy_renet::{RenetClient, RenetClientPlugin, RenetServer, RenetServerPlugin};

    use super::*;

    pub struct Renet;

    fn renet_of(server: &mut App, viewer: Entity) -> (Mut<'_, RenetServer>, u64) {
        let id = server.world().get::<RenetViewer>(viewer).unwrap().client_id();
        (server.world_mut().resource_mut(), id)
    }

    impl Transport for Renet {
        fn add_to(app: &mut App) {
            app.add_plugins((RenetServerPlugin, RenetClientPlugin, ForerunRenetPlugin::default()));
        }

        fn connect(server: &mut App, client: &mut App, id: u64) -> Entity {
            let channels = || ForerunRenetPlugin::default().add_channel_to(default());
            let mut renet = RenetClient::new(channels());
            renet.set_connected();
            client.insert_resource(renet);
            server.world_mut().get_resource_or_insert_with(|| RenetServer::new(channels())).add_connection(id);
            server.world_mut().run_system_cached(RenetServerPlugin::emit_server_events_system).unwrap();
            server.world_mut().flush();
            server.world().resource::<RenetViewers>().get(id).unwrap()
        }

        fn disconnect(server: &mut App, client: &mut App, viewer: Entity) {
            let (mut renet, id) = renet_of(server, viewer);
            renet.remove_connection(id);
            client.world_mut().resource_mut::<RenetClient>().disconnect();
        }

        fn take_from_server(server: &mut App, viewer: Entity) -> Vec<Datagram> {
            let (mut renet, id) = renet_of(server, viewer);
            unreliable(renet.get_packets_to_send(id).unwrap())
        }

        fn take_from_client(client: &mut App) -> Vec<Datagram> {
            unreliable(client.world_mut().resource_mut::<RenetClient>().get_packets_to_send())
        }

        fn give_server(server: &mut App, viewer: Entity, bytes: Vec<u8>) {
            let (mut renet, id) = renet_of(server, viewer);
            renet.process_packet_from(&bytes, id).unwrap();
        }

        fn give_client(client: &mut App, bytes: Vec<u8>) {
            client.world_mut().resource_mut::<RenetClient>().process_packet(&bytes);
        }
    }
}

#[cfg(feature = "replicon")]
pub use over_replicon::Replicon;

#[cfg(feature = "replicon")]
mod over_replicon {
    use bevy::state::app::StatesPlugin;
    use bevy_forerun::ForerunRepliconPlugin;
    use bevy_replicon::prelude::*;

    use super::*;

    pub struct Replicon;

    /// The channel's number goes last.
    fn datagram(channels: &[Channel], channel: usize, message: &[u8]) -> Datagram {
        Datagram { bytes: [message, &[channel as u8]].concat(), is_reliable: channels[channel] != Channel::Unreliable }
    }

    impl Transport for Replicon {
        fn add_to(app: &mut App) {
            app.add_plugins((StatesPlugin, RepliconPlugins, ForerunRepliconPlugin));
        }

        fn mark(entity: &mut EntityWorldMut) {
            entity.insert(Replicated);
        }

        fn connect(server: &mut App, client: &mut App, _: u64) -> Entity {
            server.world_mut().resource_mut::<NextState<ServerState>>().into_inner().set_if_neq(ServerState::Running);
            client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
            server.world_mut().spawn(ConnectedClient { max_size: 1200 }).id()
        }

        fn disconnect(server: &mut App, client: &mut App, viewer: Entity) {
            client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Disconnected);
            server.world_mut().despawn(viewer);
        }

        fn take_from_server(server: &mut App, viewer: Entity) -> Vec<Datagram> {
            let channels = server.world().resource::<RepliconChannels>().server_channels().to_vec();
            let mut taken = Vec::new();
            server.world_mut().resource_mut::<ServerMessages>().retain_sent(|(to, channel, message)| {
                taken.extend((*to == viewer).then(|| datagram(&channels, *channel, message)));
                *to != viewer
            });
            taken
        }

        fn take_from_client(client: &mut App) -> Vec<Datagram> {
            let channels = client.world().resource::<RepliconChannels>().client_channels().to_vec();
            let mut messages = client.world_mut().resource_mut::<ClientMessages>();
            messages.drain_sent().map(|(channel, message)| datagram(&channels, channel, &message)).collect()
        }

        fn give_server(server: &mut App, viewer: Entity, mut bytes: Vec<u8>) {
            let channel = bytes.pop().unwrap();
            server.world_mut().resource_mut::<ServerMessages>().insert_received(viewer, channel, bytes);
        }

        fn give_client(client: &mut App, mut bytes: Vec<u8>) {
            let channel = bytes.pop().unwrap();
            client.world_mut().resource_mut::<ClientMessages>().insert_received(channel, bytes);
        }
    }
}

#[cfg(feature = "renet")]
#[test]
fn a_renet_client_that_has_not_answered_gets_the_silence_that_netcode_needs() {
    use crate::rig::{Path, app, circle};

    let plugin = bevy_forerun::ForerunPlugin::new(&forerun::Config::default());
    let [mut server, mut client] = [(); 2].map(|()| app::<Renet>(&plugin));
    server.finish();
    let viewer = Renet::connect(&mut server, &mut client, 0);
    server.world_mut().spawn((bevy_forerun::ReplicateTransform::kind("car"), Transform::default(), Path(circle)));
    let silent = Vec::from_iter((0..90).map(|_| {
        server.update();
        Renet::take_from_server(&mut server, viewer).is_empty()
    }));
    let longest = silent.split(|is_silent| !is_silent).map(<[bool]>::len).max().unwrap();
    assert!((19..45).contains(&longest), "{longest} frames");
}
