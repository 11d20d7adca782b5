//! Drives cars round a track, and gives each client a player to own and a dog that follows that player.
//!
//! `cargo run -p forerun-renet --example udp_server -- [ADDRESS]`. It ends when its last client has left.

mod game;

use std::collections::BTreeMap;
use std::error::Error;
use std::net::UdpSocket;

use forerun::{EntityId, Kind, SendError, Sender, State, Time, ViewerId};
use forerun_renet::Server;
use renet::{RenetServer, ServerEvent};
use renet_netcode::{NetcodeServerTransport, ServerAuthentication, ServerConfig};

const CARS: u64 = 8;
const PLAYER: Kind = Kind::named("player");
const DOG_METRES_PER_S: f64 = 3.0;

/// One client's part of the world.
struct Walk {
    player: EntityId,
    player_state: State,
    dog: EntityId,
    dog_position: [f64; 3],
    is_dog_called: bool,
}

impl Walk {
    fn spawn(now: Time, first_id: u64, sender: &mut Sender) -> Result<Self, SendError> {
        let (player, dog, start) = (EntityId(first_id), EntityId(first_id + 1), State::at([0.0; 3]));
        sender.spawn(now, player, PLAYER, &start)?;
        sender.spawn(now, dog, game::DOG, &start)?;
        Ok(Self { player, player_state: start, dog, dog_position: start.position, is_dog_called: false })
    }
}

fn car(index: u64, now: Time) -> State {
    let seconds = now.as_secs();
    let angle = index as f64 + 0.5 * seconds + 0.2 * (seconds + index as f64).sin();
    let (sin, cos) = (angle as f32 / 2.0).sin_cos();
    State::at([30.0 * angle.cos(), 0.0, -30.0 * angle.sin()]).with_orientation([0.0, sin, 0.0, cos])
}

/// Serves until the last client has left.
pub fn main() -> Result<(), Box<dyn Error>> {
    let socket = UdpSocket::bind(std::env::args().nth(1).as_deref().unwrap_or(game::DEFAULT_ADDRESS))?;
    let address = socket.local_addr()?;
    let settings = ServerConfig {
        current_time: game::unix_time(),
        max_clients: 16,
        protocol_id: game::PROTOCOL,
        public_addresses: vec![address],
        // A released game uses `Secure`: forerun leaves authentication and encryption to the transport.
        authentication: ServerAuthentication::Unsecure,
    };
    let mut transport = NetcodeServerTransport::new(settings, socket)?;
    let mut renet = RenetServer::new(game::channels());
    let (down, up) = game::configs()?;
    let mut server = Server::new(game::CHANNEL, &down, &up);
    println!("listening on {address}");

    for index in 0..CARS {
        server.sender_mut().spawn(Time::ZERO, EntityId(index), game::CAR, &car(index, Time::ZERO))?;
    }
    let (mut walks, mut joined, mut frames) = (BTreeMap::new(), 0, game::Frames::start());
    while joined == 0 || !walks.is_empty() {
        let game::Frame { now, elapsed, is_tick } = frames.wait();
        renet.update(elapsed);
        transport.update(elapsed, &mut renet)?;

        while let Some(event) = renet.get_event() {
            server.handle_event(&event);
            let sender = server.sender_mut();
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    let walk = Walk::spawn(now, CARS + 2 * joined, sender)?;
                    sender.set_owner(walk.player, Some(ViewerId(client_id)))?;
                    walks.insert(client_id, walk);
                    joined += 1;
                    println!("client {client_id} joined");
                }
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    let Some(walk) = walks.remove(&client_id) else { continue };
                    sender.despawn(now, walk.player)?;
                    sender.despawn(now, walk.dog)?;
                    let [x, _, z] = walk.player_state.position;
                    println!("client {client_id} left, with its player at ({x:.0}, {z:.0})");
                }
            }
        }
        for (client, error) in server.receive(now, &mut renet) {
            eprintln!("client {client}: {error}");
        }
        for (client, input) in server.inputs() {
            walks.entry(client).and_modify(|walk| walk.is_dog_called |= input == game::WHISTLE);
        }

        for (client, receiver) in server.receivers_mut() {
            receiver.advance(now);
            let Some(walk) = walks.get_mut(&client) else { continue };
            // Only the entity that this client owns is read, whatever else it sends. A game checks its speed here too.
            let claimed = receiver.state(walk.player).filter(|state| state.validate().is_ok());
            walk.player_state = claimed.unwrap_or(walk.player_state);
            let stride = if walk.is_dog_called { DOG_METRES_PER_S * elapsed.as_secs_f64() } else { 0.0 };
            game::approach(&mut walk.dog_position, walk.player_state.position, stride);
        }
        if is_tick {
            let sender = server.sender_mut();
            for index in 0..CARS {
                sender.update(now, EntityId(index), &car(index, now))?;
            }
            for walk in walks.values() {
                sender.update(now, walk.player, &walk.player_state)?;
                sender.update(now, walk.dog, &State::at(walk.dog_position))?;
            }
            server.tick(now, &mut renet);
            transport.send_packets(&mut renet);
        }
    }
    Ok(())
}
