//! A server and its clients, joined by simulated links.

use std::time::Duration;

use forerun::{Config, Profile};
use forerun_arena::game::{Bot, STEPS_PER_SECOND};
use forerun_arena::net::{GameClient, GameServer, KillCam, Viewing, settings};
use forerun_lab::{Channel, Link};
use renet::{RenetClient, RenetServer};

pub struct Session {
    pub server: GameServer,
    pub renet: RenetServer,
    pub clients: Vec<Client>,
    config: Config,
}

pub struct Client {
    pub game: GameClient,
    pub renet: RenetClient,
    pub viewings: Vec<Viewing>,
    kill_cam: KillCam,
    down: Channel,
    up: Channel,
}

impl Session {
    pub fn new(bots: usize) -> Self {
        let config = settings::config(Some(&Profile::from_bytes(settings::PROFILE).unwrap())).unwrap();
        let (server, renet) = (GameServer::new(&config, 1).unwrap(), RenetServer::new(settings::connection()));
        let mut session = Self { server, renet, clients: Vec::new(), config };
        (0..bots).for_each(|_| session.join());
        session
    }

    /// Over a link of 50 ms, with 10 ms of jitter and 5% loss.
    pub fn join(&mut self) {
        let id = self.clients.len() as u64;
        let (game, renet) = (GameClient::new(&self.config, Bot::new(id)).unwrap(), self.renet.new_local_client(id));
        let [down, up] = [0, 1].map(|way| Channel::new(Link::default(), 2 * id + way));
        self.clients.push(Client { game, renet, viewings: Vec::new(), kill_cam: KillCam::default(), down, up });
    }

    /// Plays, and calls `check` after each step.
    pub fn play(&mut self, seconds: u32, mut check: impl FnMut(&Self)) {
        for _ in 0..seconds * STEPS_PER_SECOND {
            self.step();
            check(self);
        }
    }

    fn step(&mut self) {
        let elapsed = Duration::from_secs(1) / STEPS_PER_SECOND;
        let now = self.server.world.time() + elapsed;
        self.renet.update(elapsed);
        let is_tick = self.server.step(now, &mut self.renet).unwrap();
        for (id, Client { game, renet, viewings, kill_cam, down, up }) in (0..).zip(&mut self.clients) {
            let packets = if is_tick { self.renet.get_packets_to_send(id).unwrap_or_default() } else { Vec::new() };
            packets.iter().for_each(|packet| _ = down.send(now, packet));
            renet.update(elapsed);
            std::iter::from_fn(|| down.receive(now)).for_each(|packet| renet.process_packet(&packet));
            if game.step(now, now, renet).unwrap() {
                renet.get_packets_to_send().iter().for_each(|packet| _ = up.send(now, packet));
            }
            while let Some(packet) = up.receive(now + elapsed) {
                _ = self.renet.process_packet_from(&packet, id);
            }
            if let Some(player) = &game.player {
                viewings.extend(kill_cam.frame(now, game.receiver(), player.id).unwrap());
            }
        }
    }
}
