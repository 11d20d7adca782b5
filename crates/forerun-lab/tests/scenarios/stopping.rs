//! Starting and stopping.

use forerun::{Delay, EntityId, Kind};
use glam::{DQuat, DVec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::paths::*;
use crate::support::*;

#[test]
fn a_walk_after_a_long_rest_starts_on_time_and_at_full_speed() {
    each_variant(|variant| {
        for start in [30.0, 30.0 + FRAME] {
            for path in with_and_without_rates(walk(start, 99.0)) {
                let mut rig = variant.rig();
                rig.spawn(A, &path);
                rig.run(32.0);
                let track = rig.client().track(A, 0.0);
                let before = track.iter().filter(|sample| sample.drawn <= start);
                assert_at_most("motion before the start", worst(before.map(|s| s.position.length())), 1e-9);
                let first = track.iter().position(|sample| sample.position.x > variant.rest_step()).unwrap();
                let speeds = track[first..].windows(2).take(12).map(|pair| pair[0].velocity_to(&pair[1]).x);
                assert_at_least("the first speeds", least(speeds.clone().take(4)), 0.85 * SPEED);
                // With no delay, a guess that was too fast is mended by slowing down.
                assert_at_least("later speeds", least(speeds), if variant.delayed { 0.8 } else { 0.5 } * SPEED);
                assert_at_least("speed over 200 ms", track[first].velocity_to(&track[first + 12]).x, 0.95 * SPEED);
                let caught_up = if variant.delayed { 1.0 } else { start + 0.5 };
                assert_at_most("error", rig.client().worst_error(A, &path, caught_up), 1.5 * TOLERANCE);
            }
        }
    });
}

#[test]
fn minutes_of_silence_leave_the_delay_and_jitter_estimates_alone() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), link(50, 15, 0.0));
        rig.client_mut().is_logging = false;
        rig.client_mut().receiver.set_delay(Delay::Automatic);
        (0..8).for_each(|seed| rig.spawn(EntityId(seed), &weave_until(seed, 30.0)));
        let mut estimates_after = |seconds| {
            rig.run(seconds);
            let receiver = &rig.client().receiver;
            [receiver.delay(Kind::UNNAMED), receiver.stats().jitter].map(|estimate| estimate.as_secs_f64())
        };
        let (busy, silent) = (estimates_after(30.0), estimates_after(180.0));
        assert_at_most("change in the delay", (silent[0] / busy[0] - 1.0).abs(), 0.1);
        assert_at_most("change in the jitter", (silent[1] / busy[1] - 1.0).abs(), 0.1);
    });
}

#[test]
fn a_stop_settles_within_a_step_and_stays() {
    each_variant(|variant| {
        let eased = moving(|t| DVec3::X * (7.0 - (2.0 - t.min(2.0)).powi(2)));
        for path in [walk(0.0, 2.01), weave_until(1, 2.01), eased].into_iter().flat_map(with_and_without_rates) {
            let mut rig = Rig::new(&variant.config(), POOR);
            rig.spawn(A, &path);
            rig.run(3.5);
            // The game puts it to sleep, and gives no more states.
            rig.paths.clear();
            rig.run(10.0);
            assert_at_most("error at rest", rig.client().worst_error(A, &path, 3.2), variant.rest_step());
            let track = rig.client().track(A, 3.2);
            assert!(track.iter().all(|sample| sample.pose == track[0].pose && sample.pose.velocity == [0.0; 3]));
        }
    });
}

#[test]
fn an_entity_whose_states_stop_in_mid_motion_comes_back_to_its_last_one() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        rig.spawn(A, &line(SPEED));
        rig.run(1.001);
        rig.paths.clear();
        rig.run(4.0);
        assert_at_most("error", rig.client().position(A).distance(DVec3::X * SPEED), variant.rest_step());
    });
}

#[test]
fn a_stop_that_is_lost_three_times_is_mended_a_round_trip_after_the_link_is() {
    each_variant(|variant| {
        let (mut rig, path) = (variant.rig(), walk(0.0, 3.0));
        rig.spawn(A, &path);
        rig.run(3.0);
        rig.hold();
        (0..3).for_each(|_| rig.run_to_update(A));
        rig.release();
        rig.run(0.1);
        let known = DVec3::from(rig.client().receiver.state(A).unwrap().position);
        assert_at_most("error in the state", known.distance(position(&path, 9.0)), variant.rest_step());
        // With no delay, half of that round trip is the packet's, and only a jump could get there in the other half.
        let blended = rig.now() + if variant.delayed { 0.0 } else { 0.12 };
        rig.run(2.0);
        assert_at_most("error in the pose", rig.client().worst_error(A, &path, blended), variant.rest_step());
    });
}

#[test]
fn a_dead_stop_overshoots_no_more_than_it_must_and_returns_once() {
    each_variant(|variant| {
        for stop in [3.001, 3.01, 3.02, 3.03] {
            let (mut rig, path) = (Rig::new(&variant.config(), link(100, 0, 0.0)), walk(0.0, stop));
            rig.spawn(A, &path);
            rig.run(5.0);
            let past: Vec<f64> = rig.client().track(A, 2.5).iter().map(|s| s.position.x - SPEED * stop).collect();
            let overshoot = worst(past.iter().copied());
            let unavoidable = if variant.delayed { 0.0 } else { SPEED * (0.1 + TICK) };
            assert_at_most("overshoot", overshoot, unavoidable + TOLERANCE);
            let (out, back) = past.split_at(past.iter().position(|&x| x == overshoot).unwrap());
            assert!(
                out.is_sorted_by(|a, b| *a <= b + 1e-5) && back.is_sorted_by(|a, b| a + 1e-5 >= *b),
                "it rings: {past:?}"
            );
            assert_at_most("error at rest", past.last().unwrap().abs(), variant.rest_step());
        }
    });
}

#[test]
fn anything_that_tumbles_and_stops_ends_within_the_angle_tolerance() {
    let tumble = |seed: u64| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut vector = |size: f64| DVec3::from([(); 3].map(|()| random.random_range(-size..size)));
        let (start, spin, wobble) = (vector(3.0), vector(8.0), vector(3.0));
        let (stop, eases) = (random.random_range(0.1..0.5), random.random::<bool>());
        let path = turning(move |t| {
            let t = t.min(stop);
            let t = if eases { t - t * t / (2.0 * stop) } else { t };
            let turns = [spin * t, wobble * t, start].map(DQuat::from_scaled_axis);
            (DVec3::X * t, turns[0] * turns[1] * turns[2])
        });
        with_and_without_rates(path)[seed as usize % 2].clone()
    };
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), POOR);
        rig.tick_at(30.0);
        rig.client_mut().is_logging = false;
        (0..1000).for_each(|seed| rig.spawn(EntityId(seed), &tumble(seed)));
        rig.run(1.6);
        rig.client_mut().is_logging = true;
        rig.run(FRAME);
        let errors = rig.paths.iter().map(|(&entity, path)| rig.client().track(entity, 0.0)[0].angle_error(path));
        assert_at_most("the final angle's error", worst(errors), ANGLE_TOLERANCE.into());
    });
}

#[test]
fn resting_on_a_boundary_between_codes_is_constant_and_costs_only_heartbeats() {
    each_variant(|variant| {
        // The boundary lies between the codes of two neighbours that are drawn apart.
        let drawn_at = |x: f64| {
            let mut rig = variant.rig();
            rig.spawn(A, &resting(DVec3::X * x));
            rig.run(0.4);
            rig.client().position(A).x
        };
        let above = (1..).map(|tenths_of_mm| drawn_at(f64::from(tenths_of_mm) * 1e-4)).find(|&x| x > 0.0).unwrap();
        let boundary = above / 2.0;
        assert!(drawn_at(boundary - 1e-6) < drawn_at(boundary + 1e-6));

        let trembling = move |t: f64| forerun::State::at([boundary + 1e-6 * (t * 137.0).sin(), 0.0, 0.0]);
        let mut rig = variant.rig();
        rig.spawn(A, &(std::rc::Rc::new(trembling) as Path));
        rig.run(3.0);
        let (updates, packets) = (rig.sent(A).updates, rig.client().packets.len());
        rig.run(20.0);
        let track = rig.client().track(A, 0.0);
        assert!(track.iter().all(|sample| sample.position == track[0].position));
        assert_eq!(rig.sent(A).updates, updates);
        let heartbeats = &rig.client().packets[packets..];
        assert_at_most("packets a second", heartbeats.len() as f64 / 20.0, 4.0);
        assert_at_most("bytes in each", mean(heartbeats.iter().map(|packet| packet.1.len() as f64)), 8.0);
    });
}

#[test]
fn every_blender_comes_to_rest_exactly_whether_or_not_the_states_go_on() {
    let named = forerun::Replication::blender_names().map(|name| forerun::Replication::default().blender_named(name));
    for replication in named.chain([forerun::Replication::snapshot_interpolation()]) {
        for last_state_s in [2.99, 3.05, 99.0] {
            let mut rig =
                Rig::new(&forerun::Config::builder().replication(replication.clone()).build().unwrap(), CLEAN);
            let path = moving(|t| DVec3::X * 10.0 * t.min(179.0 / 60.0));
            rig.spawn(A, &path);
            rig.run_until(f64::min(last_state_s, 4.0));
            rig.paths.retain(|_, _| last_state_s > 4.0);
            rig.run_until(12.0);
            assert_at_most(&format!("error of {replication:?}"), rig.client().worst_error(A, &path, 11.0), 0.01);
        }
    }
}

#[test]
fn one_state_after_a_long_rest_does_not_set_a_thing_drifting_for_as_long() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        rig.sender.spawn(rig.clock(), A, forerun::Kind::UNNAMED, &forerun::State::at([0.0; 3])).unwrap();
        rig.run(1.9);
        rig.sender.update(rig.clock(), A, &forerun::State::at([1.0, 0.0, 0.0])).unwrap();
        rig.run(3.5);
        assert_at_most("error", rig.client().position(A).distance(DVec3::X), 0.01);
    });
}

#[test]
fn a_teleport_with_no_velocity_is_shown_though_no_state_follows_or_the_game_is_paused() {
    each_variant(|variant| {
        for speed in [1.0, 0.0] {
            let mut rig = variant.rig();
            rig.spawn(A, &weave(1));
            rig.run(2.0);
            rig.sender.set_speed(rig.clock(), speed).unwrap();
            rig.paths.clear();
            rig.sender.teleport(rig.clock(), A, &forerun::State::at([90.0, 0.0, 0.0])).unwrap();
            rig.run(1.0);
            assert_at_most("error", rig.client().position(A).distance(DVec3::X * 90.0), TOLERANCE);
        }
    });
}

#[test]
fn a_thing_whose_states_always_come_seconds_apart_is_not_stopped_between_them() {
    each_variant(|variant| {
        let config = variant.config_with(|kind| kind.predictor_named("linear"));
        let (mut rig, path) = (Rig::new(&config, CLEAN), moving(|t| DVec3::X * 2.0 * t));
        let state = |t| forerun::State::at(path(t).position);
        rig.sender.spawn(rig.clock(), A, forerun::Kind::UNNAMED, &state(0.0)).unwrap();
        for _ in 0..8 {
            rig.run(3.0);
            rig.sender.update(rig.clock(), A, &state(rig.now())).unwrap();
        }
        assert_at_most("error", rig.client().worst_error(A, &path, 13.0), 1.0);
    });
}
