//! A small world in which everything happens often, and the two ends that replicate it.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use forerun::{Channel, Time, Token, ViewerId};
use forerun::{Config, Delay, EntityId, Event, Extra, Kind, Pose, Profile, Receiver, Replication, Sender, State};

use crate::profile_file::{FIXTURE, ProfileFile, SAMPLED_FIXTURE, fnv};
use crate::spec::{Agreed, Checker, Parts, fold};

pub const VIEWER: ViewerId = ViewerId(7);
pub const ENTITIES: u64 = 6;
pub const MAX_ENTITIES: usize = 64;
pub const TICK: Duration = Duration::from_millis(40);
pub const START: Time = Time::from_millis(5000);

pub const CHANNELS: [(&str, Channel); 5] = [
    ("speed", Channel::Smooth(0.01)),
    ("aim", Channel::Angle(0.02)),
    ("weapon", Channel::Integer),
    ("crouched", Channel::Flag),
    ("fire", Channel::Pulse),
];

pub struct Setup {
    pub config: Config,
    pub agreed: Agreed,
    pub kind: Kind,
}

/// Those of [`SETUPS`] that send samples, with the default blender.
pub const SAMPLED_SETUPS: [usize; 3] = [0, 2, 5];

/// Plain samples, learned curves, delayed samples with extra numbers and channels, one-way, snapshots, samples with networks,
/// classical curves, and the remaining blenders.
pub static SETUPS: LazyLock<Vec<Setup>> = LazyLock::new(|| {
    let (builder, usual) = (|| Config::builder().max_entities(MAX_ENTITIES), Replication::default);
    let classical = |config: forerun::ConfigBuilder, sample, velocities| Setup {
        config: config.build().unwrap(),
        agreed: Agreed {
            own: Parts { velocities, ..Parts::default() },
            sample,
            kind: hash("crate"),
            ..Agreed::default()
        },
        kind: Kind::named("crate"),
    };
    let delayed = usual().delay(Delay::Automatic).extra(Extra::Smooth(0.1)).extra(Extra::Stepped);
    let delayed = CHANNELS.into_iter().fold(delayed, |kind, (name, channel)| kind.channel(name, channel));
    let mut setups = vec![
        classical(builder(), Some(6), true),
        fitted(builder().replication(usual().predictor_named("learned")), FIXTURE, "learned"),
        classical(builder().replication(delayed), Some(6), true),
        classical(builder().one_way(Duration::ZERO), None, true),
        classical(builder().replication(Replication::snapshot_interpolation()), None, false),
        fitted(builder(), SAMPLED_FIXTURE, "sampled"),
        classical(builder().replication(usual().predictor_named("adaptive")), None, true),
    ];
    let others = Replication::blender_names().filter(|name| !["smooth", "snapshot"].contains(name));
    setups.extend(others.map(|name| classical(builder().replication(usual().blender_named(name)), Some(6), true)));
    setups
});

/// The first of those, with no checksum.
pub static UNCHECKED: LazyLock<Setup> = LazyLock::new(|| Setup {
    config: Config::builder().max_entities(MAX_ENTITIES).without_checksum().build().unwrap(),
    agreed: Agreed { omits_checksum: true, ..SETUPS[0].agreed.clone() },
    kind: SETUPS[0].kind,
});

fn fitted(config: forerun::ConfigBuilder, profile: &[u8], predictor: &str) -> Setup {
    let document = ProfileFile::parse(profile).unwrap().lowered();
    let (kind, features) = (&document["kinds"][0], &document["kinds"][0]["learned"]["features"]);
    let own = match predictor == "learned" || kind["predictor"] == "learned" {
        true => Parts {
            velocities: true,
            acceleration: features["acceleration"] == true,
            trend: features["trend"] == true,
            inputs: features["inputs"].as_array().unwrap().len(),
        },
        false => Parts { velocities: true, ..Parts::default() },
    };
    let name = kind["name"].as_str().unwrap();
    let codings = kind["codings"].as_array().unwrap();
    let coding = codings.iter().find(|coding| coding["predictor"] == predictor).unwrap_or(&codings[0]);
    let agreed = Agreed {
        header_tables: serde_json::from_value(document["header_odds"].clone()).unwrap(),
        kind_tables: serde_json::from_value(coding["odds"].clone()).unwrap(),
        sample: (predictor == "sampled").then_some(7),
        own,
        kind: hash(name),
        ..Agreed::default()
    };
    let config = config.profile(&Profile::from_bytes(profile).unwrap()).build().unwrap();
    Setup { config, agreed, kind: Kind::named(name) }
}

fn hash(kind: &str) -> u32 {
    if kind.is_empty() { 0 } else { fold(fnv(kind.as_bytes())) }
}

/// Entities 0 to 3 swerve: tumbling, level, with no orientation, and level again. The others are at rest.
pub fn truth(entity: u64, time: Time) -> State {
    let phase = entity as f64 + if entity < 4 { 2.0 * time.as_secs() } else { 0.0 };
    let state = State::at([4.0 * phase.sin() + entity as f64, 0.5, 2.0 * (1.7 * phase).cos()])
        .with_inputs(&[phase.sin() as f32, 1.0])
        .with_extras(&[phase.cos() as f32, entity as f32]);
    let (sin, cos) = (phase.sin() as f32).sin_cos();
    match entity {
        0 => state.with_orientation([0.6 * sin, 0.0, 0.8 * sin, cos]),
        2 => state,
        _ => state.with_orientation([0.0, sin, 0.0, cos]),
    }
}

/// What [`CHANNELS`] are given, in the order of those.
pub fn channel_values(entity: u64, time: Time) -> [f64; 5] {
    let (phase, tick) = (entity as f64 + 2.0 * time.as_secs(), time.as_micros() / TICK.as_micros() as i64);
    [phase.sin(), phase.cos(), -((tick / 9) as f64), (tick / 7 % 2) as f64, u8::from(tick % 5 == 0).into()]
}

/// Everything that a game can see of a receiver in one frame.
#[derive(Debug, PartialEq)]
pub struct Frame {
    pub events: Vec<Event>,
    pub drawn: Vec<(EntityId, Pose, Option<Token>, Option<State>)>,
    channels: Vec<(forerun::ChannelId, f64)>,
    pub ack: Option<Vec<u8>>,
    status: (forerun::Silence, forerun::ConnectionStats),
}

/// A receiver on its own clock. Each frame is checked for what a game may rely on, whatever the packets were.
pub struct Screen {
    pub receiver: Receiver,
    pub ahead: Duration,
    spawned: BTreeSet<EntityId>,
}

impl Screen {
    pub fn new(config: &Config) -> Self {
        let (mut receiver, ahead) = (Receiver::new(config), Duration::from_secs(1000));
        receiver.report_corrections(Some(0.1)).unwrap();
        Self { receiver, ahead, spawned: BTreeSet::new() }
    }

    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), forerun::PacketError> {
        self.receiver.receive(now + self.ahead, packet)
    }

    pub fn frame(&mut self, now: Time) -> Frame {
        let (receiver, now) = (&mut self.receiver, now + self.ahead);
        let events = receiver.advance(now).to_vec();
        for event in &events {
            let is_in_order = match *event {
                Event::Spawned { entity, .. } => self.spawned.insert(entity),
                Event::Despawned(entity) => self.spawned.remove(&entity),
                Event::Hidden(entity) | Event::Shown(entity) | Event::Teleported(entity) => {
                    self.spawned.contains(&entity)
                }
                Event::Granted { entity, .. } | Event::Revoked(entity) => self.spawned.contains(&entity),
                Event::Controlled(entity) | Event::Released(entity) | Event::Pulsed { entity, .. } => {
                    self.spawned.contains(&entity)
                }
                Event::Confirmed(entity) => self.spawned.contains(&entity),
                _ => true,
            };
            assert!(is_in_order, "{event:?} in {events:?}");
        }
        assert!(self.spawned.len() <= MAX_ENTITIES);
        for state in self.spawned.iter().filter_map(|&entity| receiver.state(entity)) {
            assert!(!matches!(state.validate(), Err(forerun::StateError::NotFinite(_))), "{state:?}");
        }
        let describe = |(entity, pose)| (entity, pose, receiver.token(entity), receiver.state(entity));
        let drawn: Vec<_> = receiver.poses().map(describe).collect();
        for (entity, pose, ..) in &drawn {
            assert_drawable(pose);
            assert!(self.spawned.contains(entity) && receiver.pose(*entity) == Some(*pose), "{entity} is astray");
        }
        let channels: Vec<_> = self.spawned.iter().flat_map(|&entity| receiver.channels(entity)).collect();
        assert!(channels.iter().all(|channel| channel.1.is_finite()), "{channels:?}");
        assert!(receiver.corrections().iter().all(|correction| correction.metres.is_finite()));
        let ack = receiver.packet(now).map(<[u8]>::to_vec);
        Frame { events, drawn, channels, ack, status: (receiver.silence(), receiver.stats()) }
    }
}

pub fn assert_drawable(pose: &Pose) {
    let mut rates = pose.velocity.iter().chain(&pose.angular_velocity).chain(&pose.extras);
    let is_unit = |quaternion: [f32; 4]| (quaternion.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 0.01;
    let is_finite = pose.position.iter().all(|x| x.is_finite()) && rates.all(|x| x.is_finite());
    assert!(is_finite && pose.orientation.is_none_or(is_unit), "{pose:?}");
}

pub struct Session {
    pub now: Time,
    pub sender: Sender,
    pub screen: Screen,
    /// Has read every packet that was sent.
    pub checker: Checker,
    pub sent: Vec<crate::spec::Packet>,
    kind: Kind,
    ticks: u32,
}

impl Session {
    pub fn new(setup: &Setup) -> Self {
        let mut sender = Sender::new(&setup.config);
        sender.add_viewer(VIEWER);
        for entity in 0..ENTITIES {
            sender.spawn(START, EntityId(entity), setup.kind, &truth(entity, START)).unwrap();
        }
        let (screen, checker) = (Screen::new(&setup.config), Checker::new(setup.agreed.clone()));
        Self { now: START, sender, screen, checker, sent: Vec::new(), kind: setup.kind, ticks: 0 }
    }

    /// Moves the world on by a tick, and gives the viewer's packets, undelivered.
    pub fn tick(&mut self) -> Vec<Vec<u8>> {
        self.advance_world();
        let packets: Vec<_> = std::iter::from_fn(|| self.sender.packet(VIEWER).unwrap().map(<[u8]>::to_vec)).collect();
        self.sent = packets.iter().map(|packet| self.checker.read(packet)).collect();
        packets
    }

    pub fn advance_world(&mut self) {
        (self.now, self.ticks) = (self.now + TICK, self.ticks + 1);
        let (now, sender, is_odd_round) = (self.now, &mut self.sender, self.ticks / 12 % 2 == 1);
        let state = |entity| truth(entity, now);
        match self.ticks % 12 {
            2 => sender.set_parent(EntityId(3), (!is_odd_round).then_some(EntityId(1))).unwrap(),
            4 => sender.teleport(now, EntityId(2), &state(2)).unwrap(),
            6 => _ = sender.set_owner(EntityId(5), (!is_odd_round).then_some(VIEWER)).unwrap(),
            8 if !is_odd_round => sender.despawn(now, EntityId(4)).unwrap(),
            8 => sender.spawn(now, EntityId(4), self.kind, &state(4)).unwrap(),
            _ => {}
        }
        (0..4).for_each(|entity| sender.update(now, EntityId(entity), &state(entity)).unwrap());
        if sender.config().channels(self.kind).len() > 0 {
            (0..5).for_each(|entity| _ = sender.set_channels(now, EntityId(entity), &channel_values(entity, now)));
            if self.ticks % 24 == 10 {
                sender.set_controller(EntityId(5), Some(VIEWER)).unwrap();
            }
            if self.ticks.is_multiple_of(4) {
                _ = sender.confirm(now, EntityId(5), self.ticks, &truth(0, now));
            }
        }
        sender.tick(now);
    }

    /// Draws a frame, rewinds each of its tokens, and delivers its acknowledgement.
    pub fn frame(&mut self) -> Frame {
        let frame = self.screen.frame(self.now);
        for token in frame.drawn.iter().filter_map(|drawn| drawn.2) {
            self.sender.rewind(self.now, VIEWER, &token).iter().for_each(|seen| assert_drawable(&seen.pose));
        }
        frame.ack.iter().for_each(|ack| _ = self.sender.receive(self.now, VIEWER, ack));
        frame
    }

    /// A tick and a frame with nothing lost.
    pub fn round(&mut self) -> Frame {
        self.tick().iter().for_each(|packet| _ = self.screen.receive(self.now, packet));
        self.frame()
    }
}
