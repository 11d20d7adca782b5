//! The plugin's frame for 1,000 moving entities, against plain calls that read and write the same transforms.
//!
//! The plugin is charged for all of `App::update`, with Bevy's own schedules and clocks. The two take turns, a network
//! tick at a time, so a busy machine slows both alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_forerun::{Connection, ForerunPlugin, Replica, ReplicateTransform, ServerConnection, Viewer};
use forerun::{Config, EntityId, Kind, Receiver, Sender, State, ViewerId};

const ENTITIES: usize = 1000;
const FRAME: Duration = Duration::from_micros(16_667);
const WARM_UP_ROUNDS: u32 = 100;
const ROUNDS: u32 = 1000;
const VIEWER: ViewerId = ViewerId(0);

type Packets = Vec<Vec<u8>>;

trait Ends {
    /// The game's own work, which is not timed.
    fn move_to(&mut self, truth: &[Transform]);
    fn server_frame(&mut self, frame: u32, acks: Packets) -> Packets;
    fn client_frame(&mut self, frame: u32, packets: Packets) -> Packets;
    /// In the truth's order.
    fn drawn(&mut self) -> Vec<Transform>;
}

struct Plain {
    sender: Sender,
    receiver: Receiver,
    truth: Vec<Transform>,
    drawn: Vec<Transform>,
}

impl Plain {
    fn new() -> Self {
        let (mut sender, receiver) = (Sender::new(&Config::default()), Receiver::new(&Config::default()));
        sender.add_viewer(VIEWER);
        Self { sender, receiver, truth: vec![default(); ENTITIES], drawn: vec![default(); ENTITIES] }
    }
}

impl Ends for Plain {
    fn move_to(&mut self, truth: &[Transform]) {
        self.truth.copy_from_slice(truth);
    }

    fn server_frame(&mut self, frame: u32, acks: Packets) -> Packets {
        let (now, mut packets) = (forerun::Time::ZERO + FRAME * frame, Vec::new());
        acks.iter().for_each(|ack| self.sender.receive(now, VIEWER, ack).unwrap());
        for (id, transform) in (0..).map(EntityId).zip(&self.truth) {
            let state = State::at(transform.translation.as_dvec3().into()).with_orientation(transform.rotation.into());
            match frame {
                0 => self.sender.spawn(now, id, Kind::UNNAMED, &state).unwrap(),
                _ => self.sender.update(now, id, &state).unwrap(),
            }
        }
        if frame.is_multiple_of(2) {
            self.sender.tick(now);
            while let Some(packet) = self.sender.packet(VIEWER).unwrap() {
                packets.push(packet.to_vec());
            }
        }
        packets
    }

    fn client_frame(&mut self, frame: u32, packets: Packets) -> Packets {
        let now = forerun::Time::ZERO + FRAME * frame;
        packets.iter().for_each(|packet| self.receiver.receive(now, packet).unwrap());
        black_box(self.receiver.advance(now));
        for (id, pose) in self.receiver.poses() {
            let transform = &mut self.drawn[id.0 as usize];
            transform.translation = pose.position.map(|metres| metres as f32).into();
            transform.rotation = pose.orientation.map_or(transform.rotation, Quat::from_array);
        }
        self.receiver.packet(now).map(<[u8]>::to_vec).into_iter().collect()
    }

    fn drawn(&mut self) -> Vec<Transform> {
        self.drawn.clone()
    }
}

struct Plugged {
    /// Each with its connection.
    server: (App, Entity),
    client: (App, Entity),
    entities: Vec<Entity>,
}

impl Plugged {
    fn new() -> Self {
        fn end(connection: impl Bundle) -> (App, Entity) {
            let mut app = App::new();
            app.add_plugins((TimePlugin, ForerunPlugin::default()));
            app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
            let connection = app.world_mut().spawn(connection).id();
            (app, connection)
        }
        let mut server = end(Viewer);
        let entities = (0..ENTITIES).map(|_| server.0.world_mut().spawn(ReplicateTransform::default()).id()).collect();
        Self { server, client: end(ServerConnection), entities }
    }

    fn frame((app, connection): &mut (App, Entity), packets: Packets) -> Packets {
        let mut inbox = app.world_mut().get_mut::<Connection>(*connection).unwrap();
        packets.into_iter().for_each(|packet| inbox.deliver(packet));
        app.update();
        app.world_mut().get_mut::<Connection>(*connection).unwrap().drain_outgoing().collect()
    }
}

impl Ends for Plugged {
    fn move_to(&mut self, truth: &[Transform]) {
        for (&entity, transform) in self.entities.iter().zip(truth) {
            *self.server.0.world_mut().get_mut(entity).unwrap() = *transform;
        }
    }

    fn server_frame(&mut self, _: u32, acks: Packets) -> Packets {
        Self::frame(&mut self.server, acks)
    }

    fn client_frame(&mut self, _: u32, packets: Packets) -> Packets {
        Self::frame(&mut self.client, packets)
    }

    fn drawn(&mut self) -> Vec<Transform> {
        let world = self.client.0.world_mut();
        let mut replicas = world.query::<(&Replica, &Transform)>();
        replicas.iter(world).sort_by_key::<&Replica, _>(|replica| replica.id()).map(|drawn| *drawn.1).collect()
    }
}

/// Cars that weave, each in its own way.
fn truth(frame: u32) -> Vec<Transform> {
    let seconds = (FRAME * frame).as_secs_f32();
    let car = |n: usize| {
        let phase = n as f32 + seconds * (0.3 + n as f32 / 2000.0);
        let place = Vec3::new(30.0 * phase.sin() + n as f32, 0.0, 12.0 * (2.0 * phase).sin());
        Transform::from_translation(place).with_rotation(Quat::from_rotation_y(phase.cos().atan2((2.0 * phase).cos())))
    };
    (0..ENTITIES).map(car).collect()
}

/// The lower quartile, the median and the upper quartile.
fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}

fn main() {
    let mut contestants: [(Box<dyn Ends>, Packets); 2] =
        [(Box::new(Plain::new()), vec![]), (Box::new(Plugged::new()), vec![])];
    // Microseconds a frame, by round, contestant and end.
    let mut rounds = Vec::new();
    for round in 0..WARM_UP_ROUNDS + ROUNDS {
        let mut micros = [[0.0; 2]; 2];
        for index in if round.is_multiple_of(2) { [0, 1] } else { [1, 0] } {
            let (ends, acks) = &mut contestants[index];
            for frame in [2 * round, 2 * round + 1] {
                ends.move_to(&truth(frame));
                let start = Instant::now();
                let packets = ends.server_frame(frame, std::mem::take(acks));
                let middle = Instant::now();
                *acks = ends.client_frame(frame, packets);
                micros[index][1] += middle.elapsed().as_secs_f64() * 1e6 / 2.0;
                micros[index][0] += (middle - start).as_secs_f64() * 1e6 / 2.0;
            }
        }
        rounds.extend((round >= WARM_UP_ROUNDS).then_some(micros));
    }

    let last = truth(2 * (WARM_UP_ROUNDS + ROUNDS) - 1);
    for (ends, _) in &mut contestants {
        let drawn = ends.drawn();
        let error: f32 =
            drawn.iter().zip(&last).map(|(drawn, truth)| drawn.translation.distance(truth.translation)).sum();
        assert!(drawn.len() == ENTITIES && error < 0.15 * ENTITIES as f32, "a contestant did not draw the truth");
    }
    println!("{ENTITIES} entities, medians of {ROUNDS} rounds");
    for (end, name) in ["server", "client"].into_iter().enumerate() {
        let [plain, plugin] = [0, 1].map(|index| quartiles(rounds.iter().map(|round| round[index][end]))[1]);
        let [low, ratio, high] = quartiles(rounds.iter().map(|round| round[1][end] / round[0][end]));
        println!(
            "{name}: plain {plain:.0} µs, plugin {plugin:.0} µs, ratio {ratio:.2} (quartiles {low:.2} to {high:.2})"
        );
    }
}
