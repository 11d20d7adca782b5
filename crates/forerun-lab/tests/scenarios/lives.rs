//! Teleports, spawns and the reuse of ids.

use forerun::{Event, Kind, SendError, State};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const SPAWNED: Event = Event::Spawned { entity: A, kind: Kind::UNNAMED };

/// How many times the entity crossed from one lane to the other, where the lanes are `gap` apart along Y.
#[track_caller]
fn cuts(track: &[Sample], gap: f64) -> usize {
    let off_lane = |sample: &Sample| sample.position.y.abs().min((sample.position.y - gap).abs());
    assert_at_most("distance from both lanes", worst(track.iter().map(off_lane)), TOLERANCE);
    track.windows(2).filter(|pair| (pair[1].position.y - pair[0].position.y).abs() > gap / 2.0).count()
}

#[test]
fn a_teleport_is_one_cut_with_no_frame_between_and_no_spike_in_velocity() {
    each_variant(|variant| {
        for (gap, is_marked) in [(90.0, false), (90.0, true), (0.5, true)] {
            for (path, at) in
                with_and_without_rates(line(SPEED)).into_iter().flat_map(|p| [(p.clone(), 2.0), (p, 2.01)])
            {
                let mut rig = variant.rig();
                rig.spawn(A, &path);
                rig.run(at);
                let beyond = shifted(&path, DVec3::Y * gap);
                if is_marked {
                    rig.teleport(A, &beyond);
                } else {
                    rig.follow(A, &beyond);
                }
                rig.run(1.0);
                let track = rig.client().track(A, 1.0);
                assert_eq!((cuts(&track, gap), rig.client().count(Event::Teleported(A))), (1, 1));
                let velocities = track.iter().map(|sample| sample.pose.velocity.map(f64::from));
                assert_at_most("velocity across", worst(velocities.clone().map(|v| v[1].abs())), 0.1 * SPEED);
                assert_at_most("velocity along", worst(velocities.map(|v| v[0].abs())), 1.1 * SPEED);
                assert_at_most("error", rig.client().worst_error(A, &beyond, at + 0.5), TOLERANCE);
            }
        }
    });
}

#[test]
fn fast_things_and_sparse_states_are_not_taken_for_teleports() {
    each_variant(|variant| {
        for (speed, hertz) in [(900.0, 60.0), (80.0, 2.0)] {
            for path in with_and_without_rates(line(speed)) {
                let mut rig = variant.rig();
                rig.tick_at(hertz);
                rig.spawn(A, &path);
                rig.run(4.0);
                assert_eq!(rig.client().events_since(0.0), [SPAWNED]);
            }
        }
    });
}

#[test]
fn a_teleport_whose_packet_is_lost_repeated_or_reordered_is_still_one_cut() {
    each_variant(|variant| {
        // Of the packet before the teleport, its own, and the next.
        for order in [&[0, 2][..], &[0], &[0, 1, 1, 2, 1], &[1, 0, 2], &[2, 1, 0], &[2, 0, 1]] {
            let mut rig = variant.rig();
            rig.spawn(A, &weave(1));
            rig.run(2.0);
            rig.hold();
            rig.run_to_update(A);
            rig.teleport(A, &shifted(&weave(1), DVec3::Y * 90.0));
            (0..2).for_each(|_| rig.run_to_update(A));
            let packets = rig.release();
            for &index in order {
                rig.deliver(&packets[packets.len() - 3 + index]);
                rig.run(0.02);
            }
            rig.run(1.0);
            let lanes: Vec<bool> = rig.client().track(A, 0.0).iter().map(|sample| sample.position.y > 89.0).collect();
            assert!(lanes.is_sorted() && lanes.last() == Some(&true), "in order {order:?}");
            assert!(rig.client().track(A, 0.0).iter().all(|sample| !(1.0..89.0).contains(&sample.position.y)));
            assert_eq!(rig.client().count(Event::Teleported(A)), 1);
        }
    });
}

#[test]
fn a_packet_from_the_last_life_of_an_id_is_ignored() {
    each_variant(|variant| {
        // Late enough, at last, for another entity to have taken the old life's place in the packets.
        for late in [0.4, 1.0, 3.0] {
            let (mut rig, home) = (variant.rig(), resting(DVec3::X * 100.0));
            rig.spawn(A, &weave(1));
            rig.run(2.0);
            rig.hold();
            rig.run_to_update(A);
            let old = rig.release();
            rig.despawn(A);
            rig.spawn(A, &home);
            rig.run(late - 0.3);
            rig.spawn(B, &home);
            rig.run(0.3);
            let delivered = rig.now();
            old.iter().for_each(|packet| rig.deliver(packet));
            rig.run(1.0);
            for entity in [A, B] {
                assert_at_most("error", rig.client().worst_error(entity, &home, delivered), variant.rest_step());
            }
            assert_eq!(rig.client().events_since(delivered), []);
        }
    });
}

#[test]
fn an_id_reused_within_a_tick_is_one_end_and_one_start() {
    each_variant(|variant| {
        for seed in 0..10 {
            let mut rig = Rig::new(&variant.config(), BAD.with_seed(seed));
            // B's end frees a lower slot, so that the new life comes before the old in half the runs.
            rig.spawn(B, &line(1.0));
            rig.spawn(A, &line(SPEED));
            rig.run(1.0);
            if seed % 2 == 0 {
                rig.despawn(B);
            }
            rig.run(3.0);
            rig.despawn(A);
            rig.spawn(A, &shifted(&line(SPEED), DVec3::Y * 100.0));
            rig.run(2.0);
            let mut events = rig.client().events_since(4.0);
            // The link is bad enough for an outage.
            events.retain(|event| *event != Event::Resynced);
            assert_eq!(events, [Event::Despawned(A), SPAWNED]);
            assert_eq!(cuts(&rig.client().track(A, 2.0), 100.0), 1);
        }
    });
}

#[test]
fn a_spawn_gives_nothing_and_then_its_own_place_and_never_the_origin() {
    each_variant(|variant| {
        for path in with_and_without_rates(resting(DVec3::X * 500.0)) {
            let mut rig = variant.rig();
            rig.run(1.01);
            rig.spawn(A, &path);
            rig.run(1.0);
            let track = rig.client().track(A, 0.0);
            assert!(track[0].now > 1.06 && track[0].drawn >= 1.009);
            assert_eq!(rig.client().events, [(track[0].now, SPAWNED)]);
            assert_at_most("error", rig.client().worst_error(A, &path, track[0].now), variant.rest_step());
        }
    });
}

#[test]
fn a_bullet_that_lives_80_ms_is_shown_moving_for_80_ms() {
    each_variant(|variant| {
        for (path, born) in
            with_and_without_rates(line(200.0)).into_iter().flat_map(|p| [(p.clone(), 2.005), (p, 2.02)])
        {
            let mut rig = variant.rig();
            rig.client_mut().frames = Metronome::new(0.0, 500.0);
            rig.run(born);
            rig.spawn(A, &path);
            rig.run(0.08);
            rig.despawn(A);
            rig.run(1.0);
            let track = rig.client().track(A, 0.0);
            // It has a frame at each end. With no delay, its end is known only from the tick after.
            let slack = if variant.delayed { 0.0021 } else { TICK };
            assert_at_most("error in its time on show", (track.len() as f64 / 500.0 - 0.08).abs(), slack);
            let speeds = track[..track.len() - 1].windows(2).map(|pair| pair[0].velocity_to(&pair[1]).x);
            assert_at_least("speed", least(speeds), 190.0);
            let ends = [(track[0], born), (track[track.len() - 1], born + 0.08)];
            let missed = ends.map(|(sample, time)| sample.position.distance(position(&path, time)));
            assert_at_most("error at its ends", worst(missed), TOLERANCE);
            assert_eq!(rig.client().events_since(0.0), [SPAWNED, Event::Despawned(A)]);
        }
    });
}

#[test]
fn a_late_joiner_first_sees_a_door_where_it_was_left() {
    each_variant(|variant| {
        for is_watched in [true, false] {
            let door = turning(|t| (DVec3::X * t.min(1.0), glam::DQuat::from_rotation_y(1.5 * t.min(1.0))));
            let mut rig = variant.rig();
            rig.spawn(A, &door);
            rig.run(0.5);
            if !is_watched {
                rig.sender.remove_viewer(rig.client().id).unwrap();
            }
            rig.run(1.0);
            rig.paths.clear();
            rig.run(60.0);
            rig.join(POOR);
            rig.run(1.0);
            let track = rig.clients[1].track(A, 0.0);
            assert!(track[0].now < 61.8);
            assert_at_most("error", worst(track.iter().map(|sample| sample.error(&door))), variant.rest_step());
            assert_at_most("angle error", worst(track.iter().map(|sample| sample.angle_error(&door))), 0.01);
        }
    });
}

#[test]
fn calls_that_make_no_sense_are_refused_by_name() {
    let variant = Variant { delayed: false, learned: Learned::Nothing };
    let mut rig = Rig::new(&variant.builder().max_entities(2).build().unwrap(), CLEAN);
    rig.run(1.0);
    rig.spawn(A, &line(SPEED));
    rig.spawn(B, &line(SPEED));
    let (now, state) = (rig.clock(), State::at([0.0; 3]));
    assert_eq!(rig.sender.spawn(now, A, Kind::UNNAMED, &state), Err(SendError::AlreadySpawned(A)));
    assert_eq!(rig.sender.spawn(now, C, Kind::UNNAMED, &state), Err(SendError::TooManyEntities(2)));
    assert_eq!(rig.sender.update(now, C, &state), Err(SendError::UnknownEntity(C)));
    assert_eq!(rig.sender.despawn(now, C), Err(SendError::UnknownEntity(C)));
    assert_eq!(rig.sender.update(now - ms(1), A, &state), Err(SendError::OutOfOrder(A)));
    rig.run(1.0);
    assert_at_most("error", rig.client().worst_error(A, &line(SPEED), 1.2), TOLERANCE);

    // At the limit, a newcomer waits for the slot of one that has ended.
    rig.despawn(B);
    rig.spawn(C, &line(SPEED));
    rig.run(2.0);
    assert_eq!(rig.client().seen(), [A, C]);
}
