//! Jitter, loss and order.

use forerun::{Delay, EntityId, Event, Kind, Silence, State, Time};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

fn speeds(track: &[Sample]) -> impl Iterator<Item = f64> {
    track.windows(2).map(|pair| pair[0].velocity_to(&pair[1]).x)
}

#[test]
fn a_bullet_never_moves_backwards_under_jitter() {
    each_variant(|variant| {
        let slowed = moving(|t| DVec3::new(200.0 * t - 2.0 * t * t + (3.0 * t).sin(), -4.9 * t * t, 0.0));
        for (seed, path) in (0..).zip([line(200.0), slowed].into_iter().flat_map(with_and_without_rates)) {
            let mut rig = Rig::new(&variant.config(), link(60, 40, 0.0).with_seed(seed));
            rig.spawn(A, &path);
            rig.run(15.0);
            assert_at_least("speed", least(speeds(&rig.client().track(A, 0.0))), 0.0);
            assert_at_least("speed once under way", least(speeds(&rig.client().track(A, 2.0))), 100.0);
        }
    });
}

#[test]
fn no_frame_freezes_when_the_latency_steps_up_and_back() {
    each_variant(|variant| {
        for is_automatic in [false, true] {
            let mut rig = variant.rig();
            if is_automatic {
                rig.client_mut().receiver.set_delay(Delay::Automatic);
            }
            rig.spawn(A, &moving(|t| DVec3::new(SPEED * t, 0.0, (3.0 * t).sin())));
            for latency_ms in [50, 150, 50] {
                rig.client_mut().set_link(link(latency_ms, 0, 0.0));
                rig.run(20.0);
            }
            assert_at_least("speed", least(speeds(&rig.client().track(A, 2.0))), SPEED / 2.0);
            assert_eq!(rig.client().count(Event::Resynced), 0);
        }
    });
}

#[test]
fn no_tick_rate_starves_a_receiver_on_a_clean_link() {
    each_variant(|variant| {
        for hertz in [10.0, 20.0, 30.0, 64.0, 128.0, 240.0] {
            let mut rig = variant.rig();
            rig.tick_at(hertz);
            rig.spawn(A, &line(SPEED));
            (2..8).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
            rig.run(5.0);
            let client = rig.client();
            assert!(client.log.iter().skip(5).all(|frame| frame.silence == Silence::OnCurve), "at {hertz} Hz");
            assert_eq!((client.receiver.stats().entities.starved, &client.errors[..]), (ms(0), &[][..]));
            assert_at_least("speed", least(speeds(&client.track(A, 1.5))), 0.8 * SPEED);
            assert_at_most("error", client.worst_error(A, &line(SPEED), 1.0), 1.5 * TOLERANCE);
        }
    });
}

#[test]
fn speed_is_even_at_any_frame_rate_and_phase() {
    each_variant(|variant| {
        let every_tick = variant.config_with(|kind| kind.tolerance(0.01).interval(ms(15)));
        for config in [variant.config(), every_tick] {
            let mut rig = Rig::new(&config, CLEAN);
            rig.tick_at(64.0);
            rig.spawn(A, &line(SPEED));
            for hertz in [60.0, 72.0, 90.0, 144.0] {
                for phase in [0.0, 0.3, 0.55, 0.9] {
                    rig.join(CLEAN);
                    rig.clients.last_mut().unwrap().frames = Metronome::new(phase / hertz, hertz);
                }
            }
            rig.run(6.0);
            for client in &rig.clients[1..] {
                let unevenness = worst(speeds(&client.track(A, 2.0)).map(|speed| (speed / SPEED - 1.0).abs()));
                assert_at_most("unevenness", unevenness, 0.01);
            }
        }
    });
}

#[test]
fn packets_swapped_around_a_bounce_give_the_same_picture() {
    each_variant(|variant| {
        let path = moving(|t| DVec3::X * SPEED * (3.02 - (t - 3.02).abs()));
        let run = |order: [usize; 2]| {
            let mut rig = Rig::new(&variant.config_with(|kind| kind.interval(ms(30))), CLEAN);
            rig.spawn(A, &path);
            rig.run(2.999);
            rig.hold();
            rig.run_until(3.06);
            let packets = rig.release();
            assert_eq!(packets.len(), 2);
            // Neither may come sooner than the link could bring it, or the clocks would differ between the runs.
            rig.run(0.02);
            for index in order {
                rig.run(0.02);
                rig.deliver(&packets[index]);
            }
            rig.run(1.0);
            assert_eq!(rig.client().errors, []);
            // With no delay neither packet is ahead of playback, so the two runs agree only once both are blended in.
            rig.client().track(A, if variant.delayed { 0.0 } else { 3.5 })
        };
        let (in_order, swapped) = (run([0, 1]), run([1, 0]));
        assert_eq!(in_order.len(), swapped.len());
        let apart = in_order.iter().zip(&swapped).map(|(a, b)| a.position.distance(b.position));
        assert_at_most("difference", worst(apart), if variant.delayed { 1e-9 } else { variant.step() });
    });
}

#[test]
fn every_update_that_arrives_between_two_frames_takes_effect() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        // Out and back within three ticks: only the updates in between show that it went anywhere.
        let dodge = moving(|t| DVec3::X * 20.0 * (0.05 - (t - 2.0 - TICK).abs()).max(0.0));
        rig.client_mut().frames = Metronome::new(0.0, 300.0);
        rig.spawn(A, &dodge);
        rig.spawn(B, &resting(DVec3::Y));
        rig.run(1.99);
        rig.hold();
        rig.spawn(C, &resting(DVec3::Z));
        rig.run(TICK);
        rig.despawn(B);
        rig.run(TICK);
        rig.teleport(C, &resting(DVec3::Z * 3.0));
        rig.run(2.0 * TICK);
        let packets = rig.release();
        assert_eq!(packets.len(), 4);
        packets.iter().for_each(|packet| rig.deliver(packet));
        rig.run(1.0);

        let client = rig.client();
        assert_eq!(client.seen(), [A, C]);
        assert_at_most("error", client.position(C).distance(DVec3::Z * 3.0), variant.rest_step());
        assert_at_most("error", client.position(A).length(), variant.rest_step());
        // With no delay, the dodge and the place before the teleport are past by the time that they are heard of.
        if variant.delayed {
            let furthest = worst(client.track(A, 1.0).iter().map(|sample| sample.position.x));
            assert_at_most("error at the end of the dodge", (furthest - 1.0).abs(), TOLERANCE);
            let events = [Event::Spawned { entity: C, kind: Kind::UNNAMED }, Event::Despawned(B), Event::Teleported(C)];
            assert_eq!(client.events_since(2.0), events);
        } else {
            let spawned = Event::Spawned { entity: C, kind: Kind::UNNAMED };
            assert_eq!([spawned, Event::Despawned(B)].map(|event| client.count(event)), [1, 1]);
        }
    });
}

#[test]
fn every_packet_after_a_lost_one_decodes_on_arrival() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), link(50, 0, 0.4));
        (0..4).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
        let mut delivered = 0;
        for tick in 0..600_u64 {
            rig.hold();
            rig.run(TICK);
            // Single losses, and bursts of half a second. The link loses acknowledgements too.
            for packet in rig.release().iter().filter(|_| tick % 3 != 1 && tick % 100 < 85) {
                rig.deliver(packet);
                delivered += 1;
                assert_eq!(rig.client().receiver.stats().packets, delivered);
            }
        }
        assert!(delivered > 100);
        assert_eq!(rig.client().errors, []);
    });
}

#[test]
fn repeated_packets_and_times_leave_the_picture_finite_and_right() {
    each_variant(|variant| {
        for path in with_and_without_rates(weave_until(1, 3.0)) {
            let mut rig = Rig::new(&variant.config(), link(50, 20, 0.0).with_duplicates(0.7));
            rig.spawn(A, &path);
            while rig.now() < 3.0 {
                let (now, state) = (rig.clock(), path(rig.now()));
                let mut nudged: State = state;
                nudged.position[0] += 0.3;
                for state in [nudged, state] {
                    rig.sender.update(now, A, &state).unwrap();
                    rig.sender.tick(now);
                }
                rig.run(0.0041);
                let now = rig.client().clock(Time::from_secs(rig.now()));
                let receiver = &mut rig.client_mut().receiver;
                let poses = [(); 2].map(|()| {
                    receiver.advance(now);
                    receiver.pose(A)
                });
                assert_eq!(poses[0].map(|pose| pose.position), poses[1].map(|pose| pose.position));
                for pose in poses.into_iter().flatten() {
                    let rates = pose.velocity.into_iter().chain(pose.angular_velocity).chain(pose.orientation.unwrap());
                    assert!(rates.map(f64::from).chain(pose.position).all(f64::is_finite));
                }
                rig.run(FRAME - 0.0041);
            }
            rig.run(2.0);
            assert_at_most("error at rest", rig.client().worst_error(A, &path, 4.5), variant.rest_step());
        }
    });
}
