//! The adapter over renet's in-memory connections, in virtual time.

use std::time::Duration;

use forerun::{Config, EntityId, Kind, PacketError, Replication, SendError, State, Time, ViewerId};
use forerun_renet::{Client, Server};
use renet::{ConnectionConfig, RenetClient, RenetServer};

const CHANNEL: u8 = 3;
const ID: u64 = 42;
const FRAME: Duration = Duration::from_millis(20);

struct Game {
    now: Time,
    renet_server: RenetServer,
    renet_client: RenetClient,
    server: Server,
    client: Client,
    refused: Vec<PacketError>,
}

impl Game {
    fn new(client_config: &Config) -> Self {
        let channels = vec![forerun_renet::channel(CHANNEL)];
        let mut renet_server = RenetServer::new(ConnectionConfig {
            server_channels_config: channels.clone(),
            client_channels_config: channels,
            ..ConnectionConfig::default()
        });
        Self {
            now: Time::ZERO,
            renet_client: renet_server.new_local_client(ID),
            renet_server,
            server: Server::new(CHANNEL, &Config::default(), &Config::default()),
            client: Client::new(CHANNEL, client_config, client_config),
            refused: Vec::new(),
        }
    }

    /// With an entity at 5 m that the server sends, and one at 9 m that the client sends.
    fn under_way() -> Self {
        let mut game = Self::new(&Config::default());
        game.server.sender_mut().spawn(game.now, EntityId(1), Kind::UNNAMED, &State::at([5.0; 3])).unwrap();
        game.client.sender_mut().spawn(game.now, EntityId(2), Kind::UNNAMED, &State::at([9.0; 3])).unwrap();
        game.run(25);
        game
    }

    fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.now += FRAME;
            self.renet_server.update(FRAME);
            self.renet_client.update(FRAME);
            while let Some(event) = self.renet_server.get_event() {
                self.server.handle_event(&event);
            }
            self.refused.extend(self.server.receive(self.now, &mut self.renet_server).iter().map(|refused| refused.1));
            self.refused.extend(self.client.receive(self.now, &mut self.renet_client));
            self.server.receivers_mut().for_each(|(_, receiver)| _ = receiver.advance(self.now));
            self.client.receiver_mut().advance(self.now);
            self.server.tick(self.now, &mut self.renet_server);
            self.client.tick(self.now, &mut self.renet_client);
            _ = self.renet_server.process_local_client(ID, &mut self.renet_client);
        }
    }

    fn assert_each_sees_the_other(&self) {
        let down = self.client.receiver().pose(EntityId(1)).unwrap();
        let up = self.server.receiver(ID).unwrap().state(EntityId(2)).unwrap();
        assert!(!down.stale && (down.position[0] - 5.0).abs() < 0.01 && (up.position[0] - 9.0).abs() < 0.01);
    }
}

#[test]
fn updates_and_acknowledgements_share_one_channel_in_both_directions() {
    let game = Game::under_way();
    game.assert_each_sees_the_other();
    assert_eq!(game.refused, []);
    for stats in [game.server.sender().stats(ViewerId(ID)), game.client.sender().stats(Client::SERVER)] {
        assert!(stats.unwrap().round_trip >= FRAME, "acknowledgements reach the sender");
    }
}

#[test]
fn a_tick_on_lent_threads_queues_the_same_messages() {
    let [alone, shared] = [false, true].map(|is_shared| {
        let mut game = Game::under_way();
        for id in 10..400 {
            game.server.sender_mut().spawn(game.now, EntityId(id), Kind::UNNAMED, &State::at([id as f64; 3])).unwrap();
        }
        game.now += FRAME;
        if is_shared {
            game.server.tick_parallel(game.now, &mut game.renet_server, |work| {
                std::thread::scope(|scope| _ = scope.spawn(work));
            });
        } else {
            game.server.tick(game.now, &mut game.renet_server);
        }
        game.renet_server.get_packets_to_send(ID).unwrap().concat()
    });
    assert!(alone.len() > 1000);
    assert_eq!(alone, shared);
}

#[test]
fn an_input_and_the_acknowledgement_make_one_message() {
    let mut game = Game::under_way();
    let mut acknowledgements = 0;
    for step in 0..100_u8 {
        // It needs an update in every frame, and the client sends an input in every third.
        let state = State::at([5.0 + f64::from(step % 2), 5.0, 5.0]);
        game.now += FRAME;
        game.server.sender_mut().update(game.now, EntityId(1), &state).unwrap();
        game.server.tick(game.now, &mut game.renet_server);
        game.renet_server.process_local_client(ID, &mut game.renet_client).unwrap();
        let is_sent = step.is_multiple_of(3);
        if is_sent {
            game.client.send_input(game.now, &mut game.renet_client, &[step]);
        }
        assert_eq!(game.client.receive(game.now, &mut game.renet_client), []);
        game.renet_server.process_local_client(ID, &mut game.renet_client).unwrap();

        let ack_bytes = |game: &Game| game.server.sender().stats(ViewerId(ID)).unwrap().ack_bytes;
        let before = ack_bytes(&game);
        assert_eq!(game.server.receive(game.now, &mut game.renet_server), []);
        assert!(game.server.inputs().eq(is_sent.then_some((ID, &[step][..]))));
        assert!(is_sent || ack_bytes(&game) == before, "an acknowledgement went without an input");
        acknowledgements += usize::from(ack_bytes(&game) > before);
    }
    // Small packets are answered every 80 ms at most, which is with every second input.
    assert!(acknowledgements > 15);
}

#[test]
fn acknowledgements_go_alone_once_the_inputs_stop() {
    let mut game = Game::under_way();
    game.client.send_input(game.now, &mut game.renet_client, &[]);
    game.run(2);
    assert!(game.server.inputs().eq([(ID, &[][..])]));
    let before = game.client.receiver().stats().ack_bytes;
    game.run(25);
    assert!(game.client.receiver().stats().ack_bytes > before);
}

#[test]
fn a_disconnect_frees_the_client_and_a_reconnect_starts_afresh() {
    let mut game = Game::under_way();
    game.renet_server.disconnect_local_client(ID, &mut game.renet_client);
    game.run(75);
    assert!(game.server.receiver(ID).is_none());
    assert_eq!(game.server.sender().stats(ViewerId(ID)), Err(SendError::UnknownViewer(ViewerId(ID))));
    assert!(game.client.receiver().pose(EntityId(1)).unwrap().stale);

    game.renet_client = game.renet_server.new_local_client(ID);
    game.run(4);
    game.assert_each_sees_the_other();
    assert_eq!(game.refused, []);
}

#[test]
fn a_reconnect_between_two_frames_mends_itself() {
    let mut game = Game::under_way();
    game.renet_server.disconnect_local_client(ID, &mut game.renet_client);
    game.renet_client = game.renet_server.new_local_client(ID);
    game.run(200);
    game.assert_each_sees_the_other();
}

#[test]
fn a_client_that_has_not_answered_gets_the_silence_that_netcode_needs_to_repeat_its_handshake() {
    let longest_silence = |game: &mut Game, is_connected: bool| {
        let (mut last_sent, mut longest_s) = (game.now, 0.0_f64);
        for step in 0..60 {
            game.now += FRAME;
            game.renet_server.get_event().inspect(|event| game.server.handle_event(event));
            game.server.sender_mut().update(game.now, EntityId(1), &State::at([f64::from(step % 2); 3])).unwrap();
            game.server.tick(game.now, &mut game.renet_server);
            if game.renet_server.get_packets_to_send(ID).unwrap().len() > usize::from(is_connected) {
                longest_s = longest_s.max(game.now.secs_since(std::mem::replace(&mut last_sent, game.now)));
            }
        }
        longest_s
    };
    let mut game = Game::new(&Config::default());
    game.server.sender_mut().spawn(game.now, EntityId(1), Kind::UNNAMED, &State::at([0.0; 3])).unwrap();
    assert!(longest_silence(&mut game, false) > 0.3);
    // Each flush then has an acknowledgement of renet's own too.
    game.run(50);
    assert!(longest_silence(&mut game, true) < 0.1);
}

#[test]
fn a_crowd_goes_in_full_packets() {
    let mut game = Game::new(&Config::default());
    for id in 0..1000 {
        game.server.sender_mut().spawn(game.now, EntityId(id), Kind::UNNAMED, &State::at([id as f64; 3])).unwrap();
    }
    game.run(2);
    assert_eq!(game.client.receiver().poses().count(), 1000);
}

#[test]
fn stray_messages_are_reported_and_do_no_harm() {
    let mut game = Game::under_way();
    for message in [vec![], vec![0x80], vec![0xc8, 2, 3], vec![7; 20], vec![7; 5000]] {
        game.renet_client.send_message(CHANNEL, message.clone());
        game.renet_server.send_message(ID, CHANNEL, message);
    }
    game.run(5);
    assert_eq!(game.refused.len(), 10);
    assert!(game.refused.contains(&PacketError::Oversized { size: 5000, limit: 1200 }));
    game.assert_each_sees_the_other();
}

#[test]
fn both_ends_are_told_of_different_configs() {
    let other = Config::builder().replication(Replication::default().predictor_named("linear")).build().unwrap();
    let mut game = Game::new(&other);
    // The ends agree kind by kind, so they differ only once such an entity is sent.
    game.server.sender_mut().spawn(game.now, EntityId(1), Kind::UNNAMED, &State::at([5.0; 3])).unwrap();
    game.run(25);
    assert!(game.refused.len() >= 2 && game.refused.iter().all(|&error| error == PacketError::ConfigMismatch));
    assert!(game.client.receiver().mismatch().is_some());
    assert!(game.server.sender().mismatch(ViewerId(ID)).is_some());
}
