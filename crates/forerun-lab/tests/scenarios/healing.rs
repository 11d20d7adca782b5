//! Ends that have come to disagree, and packets that are late, stray or damaged.

use std::sync::atomic::{AtomicU32, Ordering};

use forerun::predict::{Curve, Motion, Parts, Predictor, Workspace};
use forerun::{Config, EntityId, Event, PacketError, Receiver, Replication, Sender, Time, ViewerId};
use glam::DVec3;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);
const COUNT: u64 = 4;

/// Four things that weave until `stop_s`, and have been seen for two seconds.
fn weaving(config: &Config, stop_s: f64) -> Rig {
    let mut rig = Rig::new(config, CLEAN);
    (0..COUNT).for_each(|seed| rig.spawn(EntityId(seed), &weave_until(seed, stop_s)));
    rig.run(2.0);
    rig
}

fn next_packet(rig: &mut Rig) -> Vec<u8> {
    rig.hold();
    while rig.client().held.as_ref().is_some_and(Vec::is_empty) {
        rig.run(0.001);
    }
    let packet = rig.release().remove(0);
    rig.run(CLEAN.latency.as_secs_f64());
    packet
}

fn largest_error(rig: &Rig, from: f64) -> f64 {
    assert_eq!(rig.client().seen(), (0..COUNT).map(EntityId).collect::<Vec<_>>());
    worst(rig.paths.iter().map(|(&entity, path)| rig.client().worst_error(entity, path, from)))
}

fn divergences(rig: &Rig) -> [u32; 2] {
    [rig.sender.stats(VIEWER).unwrap().divergences, rig.client().receiver.stats().divergences]
}

#[test]
fn a_damaged_packet_that_passes_its_checksum_is_counted_and_mended_within_two_seconds() {
    each_variant(|variant| {
        let unchecked = variant.builder().without_checksum().build().unwrap();
        // In the second, the damaged packet is the one that says where everything has stopped.
        for (config, has_checksum, stop_s) in
            [(variant.config(), true, 9.0), (variant.config(), true, 2.0), (unchecked, false, 9.0)]
        {
            let mut counted = 0;
            for seed in 0..24 {
                let (mut rig, mut random) = (weaving(&config, stop_s), ChaCha8Rng::seed_from_u64(seed));
                let (packet, taken) = (next_packet(&mut rig), rig.client().receiver.stats().packets);
                // Most damage spoils the packet's ending too, and is refused for that.
                while rig.client().receiver.stats().packets == taken {
                    let bits = [(); 3].map(|()| random.random_range(8..8 * packet.len()));
                    rig.deliver(&bits.iter().fold(packet.clone(), |packet, &bit| damage(&packet, bit, has_checksum)));
                }
                let healed = rig.now() + 2.0;
                rig.run(2.5);
                let limit = if stop_s < healed { 0.01 } else { 4.0 * TOLERANCE };
                assert_at_most(&format!("error with seed {seed}"), largest_error(&rig, healed), limit);
                assert!(matches!(divergences(&rig), [0, 0] | [1, 1]), "seed {seed}: {:?}", divergences(&rig));
                counted += divergences(&rig)[0];
            }
            assert_at_least("damaged packets that were taken", counted.into(), 8.0);
        }
    });
}

#[test]
fn a_repair_is_no_event_and_no_jump() {
    each_variant(|variant| {
        let mut rig = weaving(&variant.config(), 9.0);
        rig.sender.set_owner(EntityId(0), Some(VIEWER)).unwrap();
        rig.spawn(EntityId(9), &resting(DVec3::X));
        rig.run(1.0);
        // The viewer takes packets for longer than the sender waits to hear of them.
        rig.client_mut().up.link = DEAD;
        rig.run(5.0);
        rig.client_mut().up.link = CLEAN;
        let before = rig.sent(EntityId(9)).updates;
        rig.run(0.9);
        assert!(rig.sent(EntityId(9)).updates > before && divergences(&rig) == [0, 0]);
        assert_eq!((rig.client().events_since(3.0), &rig.client().errors), (vec![], &vec![]));
        assert_at_most("error", rig.client().worst_error(A, &rig.paths[&A], 8.0), 4.0 * TOLERANCE);
        assert_at_most("error at rest", rig.client().worst_error(EntityId(9), &resting(DVec3::X), 3.0), 0.01);
    });
}

#[test]
fn an_acknowledgement_of_a_packet_that_was_lost_is_mended() {
    let config = Config::default();
    let (mut rig, mut twin) = (weaving(&config, 2.2), weaving(&config, 2.2));
    // Only the twin gets the last packets, and only its acknowledgements arrive.
    rig.client_mut().set_link(DEAD);
    for _ in 0..60 {
        [&mut rig, &mut twin].into_iter().for_each(|rig| rig.run(FRAME));
        let mut acks = twin.client().up.clone();
        while let Some(ack) = acks.receive(Time::from_secs(rig.now())) {
            rig.sender.receive(rig.clock(), VIEWER, &ack).unwrap();
        }
    }
    assert!(rig.client().position(A).distance(position(&rig.paths[&A], 3.0)) > TOLERANCE);
    rig.client_mut().set_link(CLEAN);
    rig.run(2.5);
    assert_at_most("error", largest_error(&rig, 5.0), 0.01);
}

/// Its curves differ a little from one call to the next.
#[derive(Debug, Default)]
struct Unsteady(AtomicU32);

impl Predictor for Unsteady {
    fn name(&self) -> &str {
        "unsteady"
    }

    fn parts(&self) -> Parts {
        Parts::VELOCITIES
    }

    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, _: &mut Workspace) {
        for motion in motions {
            let factor = if self.0.fetch_add(1, Ordering::Relaxed) % 101 == 100 { 1.2 } else { 1.0 };
            let velocity = motion.placement().velocity();
            curves.push(Curve::through(motion, 1.0, |t| (velocity.map(|speed| factor * speed * t), [0.0; 3])));
        }
    }
}

#[test]
fn a_predictor_that_is_not_deterministic_is_counted_and_leaves_nothing_wrong() {
    let config = Config::builder().replication(Replication::default().predictor(Unsteady::default())).build().unwrap();
    let mut rig = weaving(&config, 30.0);
    rig.run_until(33.0);
    let [sent, heard] = divergences(&rig);
    assert!(sent >= 3 && heard == sent, "{sent} and {heard}");
    assert_at_most("error at rest", largest_error(&rig, 32.5), 0.01);
    let errors = rig.client().track(A, 1.0).into_iter().map(|sample| sample.error(&rig.paths[&A]).min(10.0));
    assert_at_most("mean error", mean(errors), 3.0 * TOLERANCE);
}

#[test]
fn a_sender_that_restarts_with_the_same_clock_is_seen_within_two_seconds() {
    for (config, played_s) in [Config::default(), Config::builder().one_way(ms(50)).build().unwrap()]
        .iter()
        .flat_map(|config| [0.2, 1.0, 30.0].map(|played_s| (config, played_s)))
    {
        let mut rig = Rig::new(config, CLEAN);
        rig.spawn(A, &weave(1));
        rig.run(played_s);
        (rig.sender, rig.origin) = (Sender::new(config), Time::from_secs(-played_s));
        rig.sender.add_viewer(VIEWER);
        rig.paths.clear();
        rig.spawn(B, &resting(DVec3::X));
        rig.run(2.0);
        assert_eq!(rig.client().seen(), [B], "after {played_s} s");
        assert_at_most("error", rig.client().position(B).distance(DVec3::X), 0.01);
    }
}

#[test]
fn a_late_packet_is_no_error() {
    each_variant(|variant| {
        for config in [variant.config(), variant.builder().without_checksum().build().unwrap()] {
            let mut rig = weaving(&config, 99.0);
            for latency_ms in [250, 20, 1000, 50] {
                rig.client_mut().set_link(link(latency_ms, latency_ms / 2, 0.05));
                rig.run(3.0);
            }
            let late = next_packet(&mut rig);
            rig.run(5.0);
            rig.deliver(&late);
            let late = next_packet(&mut rig);
            rig.sender.add_viewer(VIEWER);
            rig.run(0.5);
            rig.deliver(&late);
            assert_eq!(rig.client().errors, []);
        }
    });
}

/// The first packets that tell of a kind with other settings.
fn foreign_packets() -> Vec<Vec<u8>> {
    let other = Config::builder().replication(Replication::default().predictor_named("linear")).build().unwrap();
    let mut rig = Rig::new(&other, DEAD);
    rig.spawn(A, &weave(1));
    rig.run(0.5);
    let is_refused = |packet: &Vec<u8>| Receiver::new(&Config::default()).receive(Time::ZERO, packet).is_err();
    rig.client().packets.iter().map(|packet| packet.1.clone()).filter(is_refused).collect()
}

#[test]
fn a_stray_or_damaged_packet_never_calls_for_a_disconnect() {
    let is_fatal = |error: &PacketError| matches!(error, PacketError::ConfigMismatch | PacketError::UnknownVersion(_));
    let (config, foreign) = (Config::default(), foreign_packets());
    // In play, and on an idle connection, whose packets are two seconds apart.
    for stop_s in [99.0, 0.5] {
        let mut rig = weaving(&config, stop_s);
        // A stray that seems only just older than the present session is ignored, with no error.
        rig.run(1.0);
        let first = rig.client().packets[0].1.clone();
        for (bit, stray) in (0..48).zip(foreign.iter().cycle()) {
            rig.run(0.13);
            [stray, &damage(&first, bit, true)].into_iter().for_each(|packet| rig.deliver(packet));
            assert!(
                !Receiver::new(&config).receive(Time::ZERO, &damage(&first, bit, true)).is_err_and(|e| is_fatal(&e))
            );
        }
        assert!(rig.client().errors.len() > 80 && !rig.client().errors.iter().any(is_fatal));
    }
}

#[test]
fn a_sender_that_comes_back_with_other_settings_does() {
    let mut rig = weaving(&Config::default(), 99.0);
    rig.client_mut().set_link(DEAD);
    rig.run(1.0);
    foreign_packets()[..2].iter().for_each(|packet| rig.deliver(packet));
    assert_eq!(rig.client().errors, [PacketError::Damaged, PacketError::ConfigMismatch]);
    assert_eq!(rig.client().count(Event::Despawned(A)), 0);
}
