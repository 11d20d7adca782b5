//! Profiles of each format, and the predictions that were first made from them. Later releases must agree.
//!
//! They were fitted on simulated play, with narrow networks to keep them small.

use std::sync::Arc;
use std::time::Duration;

use forerun::blend::{Blender, Frame, Memory};
use forerun::forecast::{Forecaster, Method};
use forerun::vehicles::Scenery;
use forerun::{Config, EntityId, Kind, Placement, Profile, Receiver, Replication, Sender, State, Time, ViewerId};
use libm::{cos, sin};

use crate::profile_file::{FIXTURE, SAMPLED_FIXTURE, fnv};
use crate::session::SETUPS;
use crate::spec::kinds::Schema;
use crate::spec::writer::Writer;
use crate::spec::{List, Update, terms};

pub const VEHICLES: &[u8] = include_bytes!("../fixtures/vehicles-v1.profile");
pub const AVATARS: &[u8] = include_bytes!("../fixtures/avatars-v1.profile");
pub const HANDS: &[u8] = include_bytes!("../fixtures/hands-v1.profile");

/// In metres, and in a quaternion's parts. A later wire format may round a model's inputs differently.
const CURVE_SLACK: f64 = 1e-3;
/// Forecasts do not cross the wire, so this only covers the six decimals of the files.
const FORECAST_SLACK: f64 = 1e-6;

/// Draws each update's curve 300 ms after its start, so that neither clocks nor smoothing affect the result.
#[derive(Debug)]
struct Ahead;

impl Blender for Ahead {
    fn blend(&self, frame: &Frame<'_>, _: &mut Memory) -> Placement {
        frame.curve().at(frame.curve().start() + Duration::from_millis(300))
    }
}

/// Goes round the origin on an ellipse, facing the way that it moves. Odd entities go the other way.
fn circling(entity: u64, t: f64, speed: f64) -> State {
    let (radius, sense) = (12.0 + entity as f64 / 2.0, if entity.is_multiple_of(2) { 1.0 } else { -1.0 });
    let rate = sense * speed / radius;
    let angle = rate * t + entity as f64;
    let [vx, vz] = [-rate * radius * sin(angle), 0.7 * rate * radius * cos(angle)];
    let half_yaw = libm::atan2(-vx, -vz) / 2.0;
    State::at([radius * cos(angle), 0.45, 0.7 * radius * sin(angle)])
        .with_orientation([0.0, sin(half_yaw) as f32, 0.0, cos(half_yaw) as f32])
        .with_velocity([vx as f32, 0.0, vz as f32])
        .with_angular_velocity([0.0, -rate as f32, 0.0])
        .with_inputs(&[0.5 * sense as f32, sin(t).abs() as f32, 0.0])
}

fn line(label: String, position: [f64; 3], orientation: Option<[f32; 4]>) -> String {
    let numbers = position.into_iter().chain(orientation.into_iter().flatten().map(f64::from));
    numbers.fold(label, |line, number| format!("{line} {number:.6}")) + "\n"
}

/// The curves that a receiver makes of four entities' updates, twice a second.
fn curves(name: &str, profile: &Profile, replication: Replication, speed: f64) -> String {
    let replication = replication.tolerance(0.0001).angle_tolerance(0.0001).interval(Duration::from_millis(100));
    let config = Config::builder().profile(profile).replication(replication.blender(Ahead)).build().unwrap();
    let (mut sender, mut receiver, viewer) = (Sender::new(&config), Receiver::new(&config), ViewerId(1));
    let (kind, entities) = (Kind::named(profile.kinds().next().unwrap()), [0, 1, 2, 3].map(EntityId));
    sender.add_viewer(viewer);
    for entity in entities {
        sender.spawn(Time::ZERO, entity, kind, &circling(entity.0, 0.0, speed)).unwrap();
    }
    let mut text = String::new();
    for (tick, now) in (1..=30).map(|tick| (tick, Time::from_millis(100 * tick))) {
        for entity in entities {
            sender.update(now, entity, &circling(entity.0, now.as_secs(), speed)).unwrap();
        }
        sender.tick(now);
        while let Some(packet) = sender.packet(viewer).unwrap() {
            receiver.receive(now, packet).unwrap();
        }
        receiver.packet(now).into_iter().for_each(|ack| sender.receive(now, viewer, ack).unwrap());
        receiver.advance(now + Duration::from_millis(50));
        for entity in entities.into_iter().filter(|_| tick % 5 == 0) {
            let pose = receiver.pose(entity).unwrap();
            text += &line(format!("{name}/{}/{tick}", entity.0), pose.position, pose.orientation);
        }
    }
    text
}

/// A standalone packet with a whole sample of each of four entities. No sender writes it, so that its choices of when
/// and what to send do not affect the result.
fn packet_of_samples(tick: u64, curve: u64) -> Vec<u8> {
    let (mut writer, mut list, agreed) = (Writer::after(&[0x82]), List::default(), &SETUPS[5].agreed);
    writer.bits(32, terms(Some(fnv(SAMPLED_FIXTURE)), false, true).into());
    // The session, the viewer, the sequence number, the stamp and the flags.
    writer.bits(32, 1);
    [1, tick].into_iter().for_each(|number| writer.number(number));
    writer.signed(100 * tick as i64);
    writer.bits(3, 0);
    writer.flag(false);
    writer.bit(2048, false);
    // The fixture's steps at levels -12 and -8.
    let (step, angle_step) = (0.56 / 8.0, std::f64::consts::TAU / 56.0);
    for entity in 0..4 {
        let state = circling(entity, tick as f64 / 10.0, 12.0);
        let ([_, y, _, w], position) = (state.orientation.unwrap(), state.position.map(|x| (x / step).round() as i64));
        let identity = Update { entity, life: entity, kind: agreed.kind, freedom: 1, ..Update::default() };
        writer.entry(agreed, &mut list, 0, 2);
        writer.whole_update(
            &mut list,
            &Update { levels: [-12, -8], curve, position, ..identity },
            &Schema::default(),
            0,
        );
        let yaw = (2.0 * libm::atan2(y.into(), w.into()) / angle_step).round() as i64;
        [yaw, 0, 0, 0, 0].into_iter().for_each(|code| writer.signed(code));
    }
    writer.bit(list.end_chance(), true);
    writer.seal(&[])
}

/// The curves that a receiver infers from those samples, twice a second.
fn inferred_curves(name: &str, curve: u64) -> String {
    let profile = Profile::from_bytes(SAMPLED_FIXTURE).unwrap();
    let config = Config::builder().profile(&profile).replication(Replication::default().blender(Ahead));
    let (mut receiver, mut text) = (Receiver::new(&config.build().unwrap()), String::new());
    for (tick, now) in (1..=30).map(|tick| (tick, Time::from_millis(100 * tick as i64))) {
        receiver.receive(now, &packet_of_samples(tick, curve)).unwrap();
        receiver.advance(now + Duration::from_millis(50));
        for entity in (0..4).filter(|_| tick % 5 == 0) {
            let pose = receiver.pose(EntityId(entity)).unwrap();
            text += &line(format!("{name}/{entity}/{tick}"), pose.position, pose.orientation);
        }
    }
    text
}

/// Forecasts of three points of a waving hand, 40 ms ahead.
fn forecasts(profile: &Profile, method: Method) -> String {
    let mut forecaster = Forecaster::builder(3).profile(profile).method(method).build().unwrap();
    let mut text = String::new();
    for (frame, now) in (1..=180).map(|frame| (frame, Time::from_micros(11_111 * frame))) {
        let t = now.as_secs();
        let joint = |point: usize| {
            let (reach, bend) = (0.04 * point as f64, 0.5 * sin(5.0 * t));
            let position = [0.2 * sin(3.0 * t) + reach * cos(bend), 1.2 + reach * sin(bend), 0.1 * cos(4.0 * t)];
            (point, State::at(position).with_orientation([0.0, 0.0, sin(bend / 2.0) as f32, cos(bend / 2.0) as f32]))
        };
        forecaster.observe(now, (0..3).map(joint)).unwrap();
        let forecasts = forecaster.forecast(now, Duration::from_millis(40)).unwrap();
        for (point, forecast) in forecasts.iter().flatten().enumerate().filter(|_| frame % 30 == 0) {
            text += &line(format!("{method}/{point}/{frame}"), forecast.position, forecast.orientation);
        }
    }
    text
}

fn assert_same(made: &str, recorded: &str, slack: f64) {
    assert_eq!(made.lines().count(), recorded.lines().count(), "today's predictions are:\n{made}");
    for (made, recorded) in made.lines().zip(recorded.lines()) {
        let is_near = |(a, b): (&str, &str)| match (a.parse::<f64>(), b.parse::<f64>()) {
            (Ok(a), Ok(b)) => (a - b).abs() <= 1.01 * slack,
            _ => a == b,
        };
        let words = || (made.split(' '), recorded.split(' '));
        let is_same = words().0.count() == words().1.count() && words().0.zip(words().1).all(is_near);
        assert!(is_same, "\n   today: {made}\nrecorded: {recorded}");
    }
}

#[test]
fn the_learned_predictor_of_format_1_predicts_as_it_did() {
    let profile = Profile::from_bytes(FIXTURE).unwrap();
    // Given as the game's own, so that the sender cannot choose a classical curve in its place.
    let model = profile.contents().kinds[0].learned.as_deref().unwrap().clone();
    let made = curves("learned", &profile, Replication::default().predictor(model), 12.0);
    assert_same(&made, include_str!("../fixtures/cars-v1.predictions"), CURVE_SLACK);
}

#[test]
fn the_sample_model_of_format_2_predicts_as_it_did() {
    let made = inferred_curves("sampled", 7);
    assert_ne!(made, inferred_curves("sampled", 6), "the network is in use");
    assert_same(&made, include_str!("../fixtures/cars-v2.predictions"), CURVE_SLACK);
}

#[test]
fn the_vehicle_models_of_format_1_predict_as_they_did() {
    let profile = Profile::from_bytes(VEHICLES).unwrap();
    let post = Arc::new(Scenery::builder().cylinder([-12.5, -5.0, 0.0], 1.0, 10.0).build().unwrap());
    let made = ["fc", "lstm", "framework", "collisions"]
        .map(|name| curves(name, &profile, Replication::default().predictor_named(name).obstacles(post.clone()), 12.0));
    assert_same(&made.concat(), include_str!("../fixtures/vehicles-v1.predictions"), CURVE_SLACK);
}

#[test]
fn the_avatar_models_of_format_1_predict_as_they_did() {
    let profile = Profile::from_bytes(AVATARS).unwrap();
    let made = ["smart-reptree", "smart-bagging", "smart-lwl", "smart-mlp", "ant"]
        .map(|name| curves(name, &profile, Replication::default().predictor_named(name), 6.0));
    assert_same(&made.concat(), include_str!("../fixtures/avatars-v1.predictions"), CURVE_SLACK);
}

#[test]
fn the_forecasters_of_format_1_predict_as_they_did() {
    let profile = Profile::from_bytes(HANDS).unwrap();
    let made = [Method::Network, Method::Gru, Method::Lstm].map(|method| forecasts(&profile, method));
    // That release's `learned` was the network alone.
    assert_same(
        &made.concat().replace("network", "learned"),
        include_str!("../fixtures/hands-v1.predictions"),
        FORECAST_SLACK,
    );
}
