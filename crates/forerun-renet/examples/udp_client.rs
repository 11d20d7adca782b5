//! Joins `udp_server`, walks the player that it is given to a spot, and whistles until the server's dog has caught up.
//!
//! `cargo run -p forerun-renet --example udp_client -- [SERVER_ADDRESS]`

mod game;

use std::collections::BTreeMap;
use std::error::Error;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use forerun::{EntityId, Event, Kind, State};
use forerun_renet::Client;
use renet::RenetClient;
use renet_netcode::{ClientAuthentication, NetcodeClientTransport};

const GOAL: [f64; 3] = [6.0, 0.0, -4.0];
const METRES_PER_S: f64 = 5.0;

/// Plays until a dog is drawn at the goal.
pub fn main() -> Result<(), Box<dyn Error>> {
    let server_addr: SocketAddr = std::env::args().nth(1).as_deref().unwrap_or(game::DEFAULT_ADDRESS).parse()?;
    let local = if server_addr.ip().is_loopback() { server_addr.ip() } else { Ipv4Addr::UNSPECIFIED.into() };
    let client_id = std::process::id().into();
    let identity =
        ClientAuthentication::Unsecure { protocol_id: game::PROTOCOL, client_id, server_addr, user_data: None };
    let mut transport = NetcodeClientTransport::new(game::unix_time(), identity, UdpSocket::bind((local, 0))?)?;
    let mut renet = RenetClient::new(game::channels());
    let (down, up) = game::configs()?;
    let mut client = Client::new(game::CHANNEL, &down, &up);

    let (mut kinds, mut frames) = (BTreeMap::new(), game::Frames::start());
    let mut player: Option<(EntityId, [f64; 3])> = None;
    let [x, _, z] = loop {
        let game::Frame { now, elapsed, is_tick } = frames.wait();
        renet.update(elapsed);
        transport.update(elapsed, &mut renet)?;
        for error in client.receive(now, &mut renet) {
            eprintln!("{error}");
        }

        for event in client.receiver_mut().advance(now).to_vec() {
            match event {
                Event::Spawned { entity, kind } => _ = kinds.insert(entity, kind),
                Event::Despawned(entity) => _ = kinds.remove(&entity),
                Event::Granted { entity, epoch } => {
                    let start = client.receiver().state(entity).ok_or("the player has no state")?;
                    if player.replace((entity, start.position)).is_none() {
                        client.sender_mut().spawn(now, entity, Kind::UNNAMED, &start)?;
                    }
                    client.sender_mut().set_epoch(entity, epoch)?;
                    println!("owns {entity}");
                }
                _ => {}
            }
        }
        if let Some((entity, position)) = &mut player {
            let left = game::approach(position, GOAL, METRES_PER_S * elapsed.as_secs_f64());
            client.sender_mut().update(now, *entity, &State::at(*position))?;

            // A game draws every pose here.
            let mut dogs = client.receiver().poses().filter(|(entity, _)| kinds.get(entity) == Some(&game::DOG));
            let has_come = |mut position| game::approach(&mut position, GOAL, 0.0) < 0.1;
            if let Some((_, dog)) = dogs.find(|(_, dog)| left == 0.0 && has_come(dog.position)) {
                break dog.position;
            }
        }
        if is_tick {
            client.send_input(now, &mut renet, game::WHISTLE);
            client.tick(now, &mut renet);
            // Each flush also sends a datagram of renet's own, so flushing in every frame would cost more than forerun.
            if renet.is_connected() {
                transport.send_packets(&mut renet)?;
            }
        }
    };

    let cars = client.receiver().poses().filter(|(entity, _)| kinds.get(entity) == Some(&game::CAR)).count();
    let stats = client.receiver().stats();
    println!("sees {cars} cars, and the dog at ({x:.0}, {z:.0})");
    println!("{} bytes in {} packets, with a round trip of {:.0?}", stats.bytes, stats.packets, stats.round_trip);
    transport.disconnect();
    Ok(())
}
