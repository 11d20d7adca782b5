//! A viewer's replay, beside what the viewer drew.

use std::time::Duration;

use forerun::{Channel, Config, Delay, Event, Kind, Receiver, Replication, Sender, State, Time, ViewerId};
use forerun_replay::{Player, RecentPlay, ReplayWriter};

use crate::game::*;

const VIEWER: ViewerId = ViewerId(1);

fn exchange(now: Time, sender: &mut Sender, receiver: &mut Receiver) {
    while let Some(packet) = sender.packet(VIEWER).unwrap() {
        receiver.receive(now, packet).unwrap();
    }
    if let Some(ack) = receiver.packet(now) {
        sender.receive(now, VIEWER, ack).unwrap();
    }
}

#[test]
fn it_shows_what_the_viewer_saw_with_each_kind_at_its_own_delay() {
    let (mut sender, mut receiver) = (Sender::new(&config()), Receiver::new(&config()));
    let (mut writer, mut frames) = (ReplayWriter::builder().start(Vec::new()).unwrap(), Vec::new());
    sender.add_viewer(VIEWER);
    receiver.set_kind_delay(Kind::named("car"), Delay::Fixed(Duration::from_millis(150)));
    // The sender falls silent before the end, so the last poses are stale.
    for frame in 0..300 {
        let now = at(frame as f64 / 3.0);
        if frame % 3 == 0 && frame / 3 <= LAST_TICK {
            play_tick(&mut sender, frame / 3);
            exchange(now, &mut sender, &mut receiver);
        }
        let events = receiver.advance(now).to_vec();
        writer.record_receiver(now, &receiver).unwrap();
        let drawn = receiver.poses().map(|(entity, pose)| (entity, pose, receiver.channels(entity).collect()));
        frames.push((now, events, drawn.collect::<Vec<(_, _, Vec<_>)>>()));
    }
    assert_eq!(frames.iter().flat_map(|frame| &frame.1).filter(|&&event| event == HONK).count(), 6);
    assert!(frames[299].2[0].1.stale);

    let mut player = Player::from_bytes(writer.finish().unwrap()).unwrap();
    for (now, mut events, drawn) in frames {
        events.retain(|&event| event != Event::Resynced);
        let played = player.advance(now);
        assert!(played.len() == events.len() && events.iter().all(|event| played.contains(event)), "{events:?}");
        assert_eq!(player.poses().count(), drawn.len());
        for (entity, pose, channels) in drawn {
            let mut state = State::at(pose.position).with_velocity(pose.velocity).with_extras(&pose.extras);
            (state.orientation, state.angular_velocity) = (pose.orientation, Some(pose.angular_velocity));
            assert_near(player.pose(entity).unwrap(), &state, 0.001);
            assert_eq!(player.pose(entity).unwrap().stale, pose.stale);
            assert!(channels.iter().all(|&(id, value)| (player.channel(entity, id).unwrap() - value).abs() < 0.002));
        }
    }
}

#[test]
fn a_controlled_entity_moves_evenly_though_its_states_arrive_unevenly() {
    let (mut sender, mut receiver) = (Sender::new(&Config::default()), Receiver::new(&Config::default()));
    let mut recent = RecentPlay::new(Duration::from_secs(60));
    sender.add_viewer(VIEWER);
    sender.spawn(Time::ZERO, CAR, Kind::UNNAMED, &State::default()).unwrap();
    sender.set_controller(CAR, Some(VIEWER)).unwrap();
    for ms in (0..5000).step_by(10) {
        let now = Time::from_millis(ms);
        if ms % 50 == 0 {
            sender.confirm(now, CAR, ms as u32, &State::at([now.as_secs(), 0.0, 0.0])).unwrap();
            sender.tick(now);
        }
        if ms % 50 == ms / 50 % 2 * 30 {
            exchange(now, &mut sender, &mut receiver);
        }
        receiver.advance(now);
        recent.record_receiver(now, &receiver).unwrap();
    }
    let mut player = Player::from_bytes(recent.to_bytes()).unwrap();
    let mut x_at = |ms| {
        show(&mut player, Time::from_millis(ms));
        player.pose(CAR).unwrap().position[0]
    };
    for ms in (500..4500).step_by(10) {
        let speed = (x_at(ms + 10) - x_at(ms)) * 100.0;
        assert!((speed - 1.0).abs() < 0.1, "{speed} m/s at {ms} ms");
    }
}

#[test]
fn pulses_from_before_an_entity_came_into_view_are_not_played() {
    let config = Config::builder().replication(Replication::default().channel("horn", Channel::Pulse)).build().unwrap();
    let (mut sender, mut receiver) = (Sender::new(&config), Receiver::new(&config));
    let (mut recent, mut heard) = (RecentPlay::new(Duration::MAX), Vec::new());
    sender.add_viewer(VIEWER);
    sender.spawn(at(0.0), CAR, Kind::UNNAMED, &State::default()).unwrap();
    for tick in 0..100 {
        let now = at(tick.into());
        match tick {
            10 | 30 | 31 | 80 => sender.pulse(now, CAR, HORN).unwrap(),
            20 => sender.hide(VIEWER, CAR).unwrap(),
            60 => sender.show(VIEWER, CAR).unwrap(),
            _ => {}
        }
        sender.tick(now);
        exchange(now, &mut sender, &mut receiver);
        heard.extend(receiver.advance(now).iter().filter(|&&event| event == HONK).map(|_| tick));
        recent.record_receiver(now, &receiver).unwrap();
    }
    let mut player = Player::from_bytes(recent.to_bytes()).unwrap();
    let events: Vec<_> = (0..100).flat_map(|tick| player.advance(at(tick.into())).to_vec()).collect();
    assert_eq!(heard.len(), 2);
    assert_eq!(events, [spawned(CAR, ""), HONK, Event::Despawned(CAR), spawned(CAR, ""), HONK]);
}

#[test]
fn a_pulse_that_comes_with_an_end_plays_before_it_from_either_end_even_if_the_id_is_reused() {
    let config = Config::builder().replication(Replication::default().channel("horn", Channel::Pulse)).build().unwrap();
    let (mut sender, mut receiver) = (Sender::new(&config), Receiver::new(&config));
    let mut recents = [(); 2].map(|()| RecentPlay::new(Duration::MAX));
    sender.add_viewer(VIEWER);
    for tick in 0..60 {
        let now = at(tick.into());
        if tick == 20 || tick == 40 {
            sender.pulse(now, CAR, HORN).unwrap();
            sender.despawn(now, CAR).unwrap();
        }
        if tick == 0 || tick == 20 {
            sender.spawn(now, CAR, Kind::UNNAMED, &State::default()).unwrap();
        }
        sender.tick(now);
        exchange(now, &mut sender, &mut receiver);
        receiver.advance(now);
        recents[0].record_sender(now, &sender).unwrap();
        recents[1].record_receiver(now, &receiver).unwrap();
    }
    for recent in recents {
        let mut player = Player::from_bytes(recent.to_bytes()).unwrap();
        let events: Vec<_> = (0..60).flat_map(|tick| player.advance(at(tick.into())).to_vec()).collect();
        assert_eq!(events, [spawned(CAR, ""), HONK, Event::Despawned(CAR)].repeat(2));
    }
}
