//! Speeds, seeks and what is drawn between frames.

use std::time::Duration;

use forerun::{Config, Event, Kind, Sender, State, Time};
use forerun_replay::{Player, ReplayError, ReplayWriter};

use crate::game::*;

fn player() -> Player {
    Player::from_bytes(recording()).unwrap()
}

#[test]
fn every_speed_gives_the_same_events_and_stops_at_the_end() {
    let (launch, impact) = (spawned(ROCKET, "rocket"), Event::Despawned(ROCKET));
    let start = [spawned(CAR, "car"), spawned(DOOR, "door"), HONK, HONK, launch, impact, launch, impact];
    let expected = [&start[..], &[HONK, HONK, Event::Teleported(CAR), HONK, HONK]].concat();
    for speed in [0.1, 1.0, 7.3, 1e300] {
        let (mut player, mut events) = (player(), Vec::new());
        player.set_speed(speed).unwrap();
        for frame in 0..2000 {
            let new = player.advance(Time::from_millis(16 * frame)).to_vec();
            let honks = new.iter().filter(|&&event| event == HONK).count();
            assert_eq!(player.channel(CAR, HORN), Some(honks as f64));
            let tick = (speed * 0.32 * frame as f64).min(60.0);
            assert!(player.time().secs_since(at(tick)).abs() < 2e-6);
            assert_shows(&player, player.time().secs_since(at(0.0)).mul_add(20.0, 1e-9));
            events.extend(new);
        }
        assert_eq!(events, expected, "at {speed} times");
    }
}

#[test]
fn it_pauses_and_plays_backwards_with_no_pulses() {
    let (mut player, mut events) = (player(), Vec::new());
    show(&mut player, Time::MAX);
    player.set_speed(0.0).unwrap();
    assert_eq!((player.advance(at(0.0)).len(), player.time()), (0, at(60.0)));
    player.set_speed(-1.0).unwrap();
    assert!(matches!(player.set_speed(f64::NAN), Err(ReplayError::Setting(_))) && player.speed() == -1.0);
    for tick in (1..260).map(|quarter| f64::from(quarter) / 4.0) {
        events.extend_from_slice(player.advance(at(tick)));
        assert_shows(&player, (60.0 - tick).max(0.0));
    }
    let (launch, impact) = (spawned(ROCKET, "rocket"), Event::Despawned(ROCKET));
    assert_eq!(events, [Event::Teleported(CAR), launch, impact, launch, impact]);
}

#[test]
fn a_seek_lands_anywhere_and_reports_only_the_difference() {
    let mut player = player();
    assert_eq!(show(&mut player, at(27.0)), [spawned(CAR, "car"), spawned(DOOR, "door")]);
    let jumps = [Event::Teleported(CAR), Event::Teleported(DOOR)];
    assert_eq!(show(&mut player, at(47.0)), jumps);
    assert_eq!(show(&mut player, at(15.0)), [jumps[0], jumps[1], spawned(ROCKET, "rocket")]);
    assert_eq!(show(&mut player, at(22.0))[2..], [Event::Despawned(ROCKET), spawned(ROCKET, "rocket")]);
    for tick in (0..121).map(|step| f64::from(step * 47 % 121) / 2.0) {
        assert!(!show(&mut player, at(tick)).contains(&HONK));
        assert_shows(&player, tick);
    }
}

/// Records at 50 Hz for five seconds. `state` may give the car a state, and say how many milliseconds old it is.
fn record(state: impl Fn(i64) -> Option<(i64, f64)>) -> Player {
    let mut sender = Sender::new(&Config::default());
    let mut writer = ReplayWriter::builder().flush_interval(Duration::from_millis(700)).start(Vec::new()).unwrap();
    sender.spawn(Time::ZERO, CAR, Kind::UNNAMED, &State::default()).unwrap();
    for ms in (0..5000).step_by(20) {
        if let Some((age, x)) = state(ms) {
            sender.update(Time::from_millis(ms - age), CAR, &State::at([x, 0.0, 0.0])).unwrap();
        }
        writer.record_sender(Time::from_millis(ms), &sender).unwrap();
    }
    Player::from_bytes(writer.finish().unwrap()).unwrap()
}

#[test]
fn states_that_come_seldom_and_late_are_drawn_at_their_own_times() {
    let mut player = record(|ms| (ms % 140 == 100).then(|| (ms % 33, (ms - ms % 33) as f64 / 100.0)));
    for ms in (0..4700).step_by(7) {
        player.advance(Time::from_millis(ms));
        let truth = State::at([ms as f64 / 100.0, 0.0, 0.0]).with_velocity([10.0, 0.0, 0.0]);
        assert_near(player.pose(CAR).unwrap(), &truth, 0.001);
    }
}

#[test]
fn what_was_left_alone_does_not_creep_towards_its_next_state() {
    let mut player = record(|ms| (ms == 1000).then_some((0, 1.0)));
    for (ms, x) in [(500, 0.0), (980, 0.0), (990, 0.5), (1000, 1.0), (4000, 1.0)] {
        show(&mut player, Time::from_millis(ms));
        assert_eq!(player.pose(CAR).unwrap().position[0], x);
    }
}
