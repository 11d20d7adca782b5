//! A small scripted game. The fixture is a recording of it, so it must not change.

use std::f64::consts::PI;
use std::time::Duration;

use forerun::{Channel, ChannelId, Config, EntityId, Event, Extra, Kind, Pose, Replication, Sender, State, Time};
use forerun_replay::{Player, ReplayWriter};
use glam::{DVec3, Quat, Vec3};

pub const CAR: EntityId = EntityId(1);
pub const DOOR: EntityId = EntityId(2);
pub const ROCKET: EntityId = EntityId(3);
pub const FUEL: ChannelId = ChannelId::named("fuel");
pub const TURRET: ChannelId = ChannelId::named("turret");
pub const GEAR: ChannelId = ChannelId::named("gear");
pub const HORN: ChannelId = ChannelId::named("horn");
pub const OPEN: ChannelId = ChannelId::named("open");
pub const HONK: Event = Event::Pulsed { entity: CAR, channel: HORN };
pub const LAST_TICK: i64 = 60;
pub const TELEPORT_TICK: i64 = 30;

pub fn at(tick: f64) -> Time {
    Time::from_secs(100.0 + tick / 20.0)
}

pub fn spawned(entity: EntityId, kind: &str) -> Event {
    Event::Spawned { entity, kind: Kind::named(kind) }
}

pub fn config() -> Config {
    let car = Replication::default().extra(Extra::Smooth(0.01)).extra(Extra::Stepped);
    let car = car.channel("fuel", Channel::Smooth(0.01)).channel("turret", Channel::Angle(0.01));
    let config = Config::builder()
        .kind_named("car", car.channel("gear", Channel::Integer).channel("horn", Channel::Pulse))
        .kind_named("door", Replication::default().channel("open", Channel::Flag))
        .kind_named("rocket", Replication::default());
    config.build().unwrap()
}

/// It drives in a circle, and is lifted by 50 m on the way.
pub fn car(tick: f64) -> State {
    let (angle, height) = (tick / 10.0, if tick < TELEPORT_TICK as f64 { 0.0 } else { 50.0 });
    State::at([1e5 + 5.0 * angle.cos(), height, -5.0 * angle.sin()])
        .with_orientation((Quat::from_rotation_y(angle as f32) * Quat::from_rotation_x(0.2)).into())
        .with_velocity([-10.0 * angle.sin() as f32, 0.0, -10.0 * angle.cos() as f32])
        .with_angular_velocity([0.0, 2.0, 0.0])
        .with_inputs(&[tick as f32 / 100.0, 1.0])
        .with_extras(&[tick as f32 / 80.0, 3.0 * (tick as f32 / 20.0).floor()])
}

pub fn rocket(tick: f64) -> State {
    State::at([tick, 1.0, 0.0])
}

/// Gives the sender one tick's states.
pub fn play_tick(sender: &mut Sender, tick: i64) {
    let (exact, now) = (tick as f64, at(tick as f64));
    match tick {
        0 => {
            sender.spawn(now, CAR, Kind::named("car"), &car(exact)).unwrap();
            sender.spawn(now, DOOR, Kind::named("door"), &State::at([1.0, 2.0, 3.0])).unwrap();
        }
        TELEPORT_TICK => sender.teleport(now, CAR, &car(exact)).unwrap(),
        _ => sender.update(now, CAR, &car(exact)).unwrap(),
    }
    let honks = if tick % 20 == 7 { 2.0 } else { 0.0 };
    sender.set_channels(now, CAR, &[9.0 - exact / 8.0, exact / 5.0, (tick / 25 * 1000) as f64, honks]).unwrap();
    sender.set_channel(now, DOOR, OPEN, tick >= 44).unwrap();
    if tick == 20 || tick == 26 {
        sender.despawn(now, ROCKET).unwrap();
    }
    match tick {
        10 | 20 => sender.spawn(now, ROCKET, Kind::named("rocket"), &rocket(exact)).unwrap(),
        11..26 => sender.update(now, ROCKET, &rocket(exact)).unwrap(),
        _ => {}
    }
    sender.tick(now);
}

/// The whole game, in chunks that end at ticks 20, 41 and 60.
pub fn recording() -> Vec<u8> {
    let builder = ReplayWriter::builder().inputs(["steer"]).flush_interval(Duration::from_secs(1));
    let (mut sender, mut writer) = (Sender::new(&config()), builder.start(Vec::new()).unwrap());
    for tick in 0..=LAST_TICK {
        play_tick(&mut sender, tick);
        writer.record_sender(at(tick as f64), &sender).unwrap();
    }
    writer.finish().unwrap()
}

pub fn show(player: &mut Player, time: Time) -> Vec<Event> {
    player.seek(time);
    player.advance(Time::ZERO).to_vec()
}

/// Within this many metres and radians, and ten times that for rates.
#[track_caller]
pub fn assert_near(pose: Pose, state: &State, slack: f32) {
    let distance = |drawn: [f32; 3], given: Option<[f32; 3]>| Vec3::from(drawn).distance(given.unwrap_or(drawn).into());
    assert_eq!(pose.orientation.is_some(), state.orientation.is_some());
    let [drawn, given] = [pose.orientation, state.orientation].map(|q| q.map_or(Quat::IDENTITY, Quat::from_array));
    let errors = [
        DVec3::from(pose.position).distance(state.position.into()) as f32,
        2.0 * (drawn * given.normalize().conjugate()).xyz().length(),
        distance(pose.velocity, state.velocity) / 10.0,
        distance(pose.angular_velocity, state.angular_velocity.filter(|_| state.orientation.is_some())) / 10.0,
    ];
    let extras = pose.extras.iter().zip(state.extras()).map(|(drawn, given)| (drawn - given).abs());
    assert!(errors.into_iter().chain(extras).all(|error| error <= slack), "{pose:?} is not {state:?}");
}

/// Checks all that the player shows at a tick, or between two.
#[track_caller]
pub fn assert_shows(player: &Player, tick: f64) {
    // Nothing is blended across the teleport.
    let held = if tick.floor() as i64 + 1 == TELEPORT_TICK { tick.floor() } else { tick };
    assert_near(player.pose(CAR).unwrap(), &car(held), if tick.fract() == 0.0 { 0.001 } else { 0.008 });
    let channel = |entity, id| player.channel(entity, id).unwrap();
    assert!((channel(CAR, FUEL) - (9.0 - held / 8.0)).abs() < 0.01);
    assert!(channel(CAR, TURRET).abs() <= PI && ((channel(CAR, TURRET) - held / 5.0) / 2.0).sin().abs() < 0.005);
    assert_eq!([channel(CAR, GEAR), channel(DOOR, OPEN)], [(tick / 25.0).floor() * 1000.0, (tick >= 44.0).into()]);
    assert_eq!(player.pose(DOOR).unwrap().position, [1.0, 2.0, 3.0]);
    assert_eq!(player.poses().count(), 2 + usize::from((10.0..26.0).contains(&tick)));
    if let Some(pose) = player.pose(ROCKET) {
        assert_near(pose, &rocket(tick.min(if tick < 20.0 { 19.0 } else { 25.0 })), 0.001);
    }
}

/// Everything that it stores, before any damage.
pub fn rows(player: &mut Player) -> Vec<(Time, EntityId, State, Vec<f64>)> {
    let mut rows = Vec::new();
    let Ok(()) = player.visit_rows(|row| {
        rows.push((row.time, row.entity, row.state, row.channels.iter().map(|channel| channel.2).collect()));
        Ok::<_, std::convert::Infallible>(())
    });
    rows
}
