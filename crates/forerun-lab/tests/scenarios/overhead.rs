//! What a connection costs besides its updates: acknowledgements, heartbeats and checksums.

use forerun::{Config, ConfigError, ConnectionStats, Receiver, Silence, ViewerId};
use forerun_lab::Link;
use glam::DVec3;

use crate::support::paths::{Path, line, moving, position, resting, shifted};
use crate::support::{A, BAD, CLEAN, DEAD, POOR, Rig, TOLERANCE, assert_at_most, link, ms};

/// Turns so sharply that it needs an update in every tick.
fn circling() -> Path {
    moving(|t| DVec3::new((9.0 * t).cos(), 0.0, (9.0 * t).sin()) * 3.0)
}

/// A rig that has had time to open its connection.
fn settled(config: &Config, link: Link, path: &Path) -> Rig {
    let mut rig = Rig::new(config, link);
    rig.spawn(A, path);
    rig.run(10.0);
    rig
}

/// Packets, their bytes and the bytes of acknowledgements, each for one second of the next minute.
fn rates(rig: &mut Rig) -> [f64; 3] {
    let count = |rig: &Rig| {
        let ConnectionStats { packets, bytes, .. } = rig.sender.stats(ViewerId(0)).unwrap();
        [packets, bytes, rig.client().receiver.stats().ack_bytes]
    };
    let before = count(rig);
    rig.run(60.0);
    [0, 1, 2].map(|index| (count(rig)[index] - before[index]) as f64 / 60.0)
}

fn is_stale(rig: &Rig) -> bool {
    rig.client().receiver.silence() == Silence::Stale
}

#[test]
fn a_packet_is_answered_with_a_few_bytes() {
    let mut rig = settled(&Config::default(), POOR, &circling());
    rig.tick_at(10.0);
    let [packets, _, ack_bytes] = rates(&mut rig);
    assert!(packets > 9.9);
    assert_at_most("bytes of acknowledgement for each packet", ack_bytes / packets, 5.0);
}

#[test]
fn an_idle_connection_is_nearly_silent_and_never_stale() {
    let impatient = Config::builder().stale_after(ms(600)).build().unwrap();
    for (config, link, most_packets) in
        [(&impatient, CLEAN, 0.5), (&Config::default(), POOR, 0.7), (&Config::default(), link(500, 20, 0.02), 2.0)]
    {
        let mut rig = settled(config, link, &resting(DVec3::X));
        let [packets, bytes, ack_bytes] = rates(&mut rig);
        assert_at_most("packets a second", packets, most_packets);
        assert_at_most("bytes a second, both ways", bytes + ack_bytes, 18.0 * most_packets);
        assert!(rig.client().log.iter().all(|frame| frame.now < 2.0 || frame.silence != Silence::Stale));
        assert_eq!(rig.client().errors, []);
    }
}

#[test]
fn an_idle_connection_that_dies_is_noticed_and_one_that_returns_is_too() {
    for phase in 0..8 {
        let mut rig = settled(&Config::default(), CLEAN, &resting(DVec3::X));
        rig.run(0.27 * f64::from(phase));
        rig.client_mut().set_link(DEAD);
        rig.run(2.85);
        assert!(is_stale(&rig));
        rig.client_mut().set_link(CLEAN);
        rig.run(0.35);
        assert!(!is_stale(&rig));
    }
}

#[test]
fn an_entity_that_moves_without_updates_keeps_the_connection_from_idling() {
    let mut rig = settled(&Config::default(), CLEAN, &line(1.0));
    rig.client_mut().set_link(DEAD);
    rig.run(1.1);
    assert!(is_stale(&rig), "it must not be extrapolated for longer than `stale_after`");
}

#[test]
fn motion_ends_idling_at_once_even_if_its_first_packet_is_lost() {
    let mut rig = settled(&Config::default(), CLEAN, &resting(DVec3::ZERO));
    let (start, walk) = (rig.now(), shifted(&line(2.0), -position(&line(2.0), rig.now())));
    rig.follow(A, &walk);
    rig.hold();
    rig.run_to_update(A);
    rig.release();
    rig.run(1.5);
    assert_at_most("metres", rig.client().worst_error(A, &walk, start + 0.6), TOLERANCE);
}

#[test]
fn a_new_receiver_on_an_idle_connection_is_served() {
    let mut rig = settled(&Config::default(), CLEAN, &resting(DVec3::X));
    rig.client_mut().receiver = Receiver::new(&Config::default());
    rig.run(4.0);
    assert_eq!(rig.client().seen(), [A]);
}

#[test]
fn leaving_out_the_checksum_saves_its_bytes_and_draws_the_same() {
    for link in [POOR, BAD] {
        let mut with = settled(&Config::default(), link, &circling());
        let mut without = settled(&Config::builder().without_checksum().build().unwrap(), link, &circling());
        let ([packets, bytes, ack_bytes], [_, fewer_bytes, fewer_ack_bytes]) = (rates(&mut with), rates(&mut without));
        assert!((1.3..1.7).contains(&((bytes - fewer_bytes) / packets)), "{bytes} {fewer_bytes} {packets}");
        assert_at_most("share of the acknowledgements' bytes", fewer_ack_bytes / ack_bytes, 0.62);
        assert!(with.client().track(A, 0.0) == without.client().track(A, 0.0));
    }
}

#[test]
fn a_one_way_link_cannot_go_without_its_checksum() {
    let refusal = Config::builder().one_way(ms(50)).without_checksum().build();
    assert!(matches!(refusal, Err(ConfigError::Conflict(_))));
}

#[test]
fn one_late_packet_does_not_make_every_later_answer_late() {
    let (config, frame) = (Config::default(), |count: i64| forerun::Time::from_micros(33_333 * count));
    let (mut sender, mut receiver) = (forerun::Sender::new(&config), Receiver::new(&config));
    sender.add_viewer(ViewerId(0));
    sender.spawn(frame(0), A, forerun::Kind::UNNAMED, &forerun::State::at([0.0; 3])).unwrap();
    // The game answers 30 times a second, and the server sends 15 times.
    for tick in 1..80 {
        let now = frame(2 * tick);
        sender.teleport(now, A, &forerun::State::at([tick as f64; 3]).with_velocity([0.0; 3])).unwrap();
        sender.tick(now);
        let packet = sender.packet(ViewerId(0)).unwrap().unwrap().to_vec();
        let arrival = 2 * tick + i64::from(tick == 40);
        receiver.receive(frame(arrival), &packet).unwrap();
        let answer = (arrival..2 * tick + 2).find_map(|at| Some((at, receiver.packet(frame(at))?.to_vec())));
        let (answered, ack) = answer.unwrap();
        sender.receive(frame(answered), ViewerId(0), &ack).unwrap();
        assert!(answered == arrival || tick == 41, "tick {tick} was answered late");
    }
}
