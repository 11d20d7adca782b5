//! Time: counters that wrap, clocks that drift, and ends that freeze.

use forerun::{Delay, EntityId, Event, Kind, Silence, Time};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const DAY_US: i64 = 86_400_000_000;

/// Seconds by which the last frame was behind the sender's present.
fn lag(rig: &Rig) -> f64 {
    let frame = rig.client().log.last().unwrap();
    frame.now - frame.drawn
}

#[test]
fn counters_that_wrap_under_reordering_change_nothing() {
    each_variant(|variant| {
        // After `ticks` packets, and when the sender's clock shows `clock_us`, two seconds of play begin.
        let run = |ticks: u32, clock_us: i64| {
            let start = f64::from(ticks) / 100.0;
            let config = variant.builder().kind(Kind::named("pulse"), forerun::Replication::default().interval(ms(10)));
            let mut rig = Rig::new(&config.build().unwrap(), link(20, 0, 0.0));
            (rig.origin, rig.is_prompt) = (Time::from_micros(clock_us - i64::from(ticks) * 10_000), true);
            rig.tick_at(100.0);
            (rig.client_mut().frames, rig.client_mut().is_logging) = (Metronome::new(0.004, 10.0), false);
            rig.spawn_as(B, Kind::named("pulse"), &resting(DVec3::ZERO));
            rig.run_until(start);
            assert_eq!(rig.sender.stats(rig.client().id).unwrap().packets, u64::from(ticks));

            (rig.client_mut().frames, rig.client_mut().is_logging) = (Metronome::new(start + 0.004, 50.0), true);
            let path = weave(1);
            rig.spawn(A, &altered(&path.clone(), move |t, _| path(((t - start) * 100.0).round() / 100.0)));
            for tick in 0..200 {
                rig.client_mut().down.link.latency = ms(if tick % 3 == 0 { 55 } else { 20 });
                rig.run_until(start + f64::from(tick + 1) / 100.0);
                if let Some(token) = rig.client().receiver.token(A) {
                    let seen = rig.sender.rewind(rig.clock(), rig.client().id, &token).unwrap();
                    assert_at_most("rewind", rig.client().position(A).distance(seen.pose.position.into()), 0.001);
                }
            }
            assert_eq!(rig.client().errors, []);
            rig.client().track(A, 0.0).into_iter().map(|sample| sample.pose).collect::<Vec<_>>()
        };
        // Packets are numbered in 7 bits and acknowledged in 16; tokens have 16 bits of milliseconds and 40 of microseconds.
        let plain = run(1000, 1_000_000);
        assert!(plain.len() > 80);
        assert!(run(1000, 65_000_000) == plain);
        assert!(run(65_500, (1 << 40) / 10_000 * 10_000 - 1_000_000) == plain);
    });
}

#[test]
fn clocks_that_are_months_from_zero_give_the_same_picture() {
    each_variant(|variant| {
        let run = |shift_us: i64| {
            let mut rig = Rig::new(&variant.config(), BAD);
            rig.origin = Time::from_micros(shift_us);
            rig.client_mut().clock_us += shift_us;
            rig.spawn(A, &weave(1));
            rig.run(6.0);
            rig.client().track(A, 0.0)
        };
        let plain = run(0);
        assert!(plain.len() > 300 && run(90 * DAY_US) == plain && run(-90 * DAY_US) == plain);
    });
}

#[test]
fn tick_rates_that_do_not_divide_a_second_gather_no_drift() {
    each_variant(|variant| {
        for hertz in [30.0, 60.0, 64.0, 90.0] {
            let (mut rig, path) = (variant.rig(), moving(|t| DVec3::new(SPEED * t, 0.0, t.sin())));
            rig.is_prompt = true;
            rig.tick_at(hertz);
            rig.client_mut().frames = Metronome::new(0.004, 10.0);
            rig.spawn(A, &path);
            // Every variant keeps time alike, so one runs for long.
            let seconds = if variant.learned == Learned::Nothing && !variant.delayed { 7200.0 } else { 300.0 };
            rig.client_mut().is_logging = false;
            rig.run(seconds - 30.0);
            rig.client_mut().is_logging = true;
            rig.run(30.0);
            // A rounding of a third of a microsecond in each tick would be 3 ms or more in five minutes.
            let track = rig.client().track(A, 0.0);
            let late = track.iter().map(|sample| (sample.now - variant.delay() - sample.drawn).abs());
            assert_at_most("drift in the clock", worst(late), 0.001);
            let ahead = mean(track.iter().map(|sample| sample.position.x - SPEED * sample.drawn));
            assert_at_most("drift along the path", ahead.abs(), TOLERANCE / 2.0);
        }
    });
}

#[test]
fn the_delay_returns_to_its_target_after_a_late_first_packet_and_stays_through_hours_of_drift() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), link(50, 5, 0.02));
        rig.is_prompt = true;
        rig.client_mut().drift = if variant.learned == Learned::Curves { 200e-6 } else { -200e-6 };
        rig.spawn(A, &resting(DVec3::X));
        rig.hold();
        rig.run(2.0);
        let first = rig.release().remove(0);
        rig.deliver(&first);
        rig.run(3.0);
        assert_at_most("error in the delay", (lag(&rig) - variant.delay()).abs(), 0.005);

        rig.tick_at(4.0);
        rig.client_mut().frames = Metronome::new(rig.now(), 2.0);
        for _ in 0..8 * 60 {
            rig.client_mut().log.clear();
            rig.client_mut().packets.clear();
            rig.run(60.0);
            let errors = rig.client().log.iter().map(|frame| (frame.now - frame.drawn - variant.delay()).abs());
            assert_at_most("error in the delay", worst(errors), 0.01);
        }
        assert_eq!(rig.client().events_since(5.0), []);
    });
}

/// The allocation tests check that the memory is bounded.
#[test]
fn a_receiver_that_was_paused_for_long_is_current_at_once_with_no_fast_replay() {
    each_variant(|variant| {
        for has_churn in [false, true] {
            let (mut rig, path) = (variant.rig(), moving(|t| DVec3::new(SPEED * t, 0.0, t.sin())));
            rig.spawn(A, &path);
            rig.spawn(B, &resting(DVec3::X));
            rig.run(3.0);
            rig.client_mut().is_frozen = true;
            rig.tick_at(10.0);
            rig.run(450.0);
            if has_churn {
                rig.despawn(B);
            }
            rig.run(449.0);
            rig.tick_at(30.0);
            rig.run(1.0);
            rig.client_mut().is_frozen = false;
            rig.run(3.0);

            let client = rig.client();
            let track = client.track(A, 903.0);
            let behind = |sample: &Sample| (sample.now - variant.delay() - sample.drawn).abs();
            assert_at_most("seconds behind at first", worst(track.iter().map(behind)), 0.3);
            assert_at_most("seconds behind", worst(client.track(A, 903.5).iter().map(behind)), TICK);
            // Acknowledgements wait for a tick, and half of that wait looks like an offset between the clocks.
            assert_at_most("seconds behind at last", worst(client.track(A, 905.5).iter().map(behind)), TICK / 2.0);
            assert_at_most("error", client.worst_error(A, &path, 903.5), 2.0 * TOLERANCE);
            let speeds = track.windows(2).map(|pair| pair[0].velocity_to(&pair[1]).x);
            // That is the playback clock's fastest slew.
            assert_at_most("speed", worst(speeds), 1.26 * SPEED);
            assert_eq!(client.seen().len(), if has_churn { 1 } else { 2 });
        }
    });
}

#[test]
fn a_freeze_at_either_end_is_one_resync_and_no_lasting_delay() {
    each_variant(|variant| {
        for (is_sender, clock_stops, is_automatic) in (0..8).map(|bits| (bits & 1 == 0, bits & 2 != 0, bits & 4 != 0)) {
            println!("sender {is_sender}, clock stops {clock_stops}, automatic {is_automatic}");
            let mut rig = Rig::new(&variant.config(), link(50, 5, 0.0));
            if is_automatic {
                rig.client_mut().receiver.set_delay(Delay::Automatic);
            }
            (0..3).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
            // From the sender's clock, which the drawn time follows if that stops.
            let lag = |rig: &Rig| rig.clock().secs_since(rig.client().receiver.drawn_time(Kind::UNNAMED).unwrap());
            rig.run(5.0);
            let before = lag(&rig);
            (rig.is_frozen, rig.client_mut().is_frozen) = (is_sender, !is_sender);
            rig.run(5.0);
            (rig.is_frozen, rig.client_mut().is_frozen) = (false, false);
            match (clock_stops, is_sender) {
                (true, true) => rig.origin = rig.origin - ms(5000),
                (true, false) => rig.client_mut().clock_us -= 5_000_000,
                (false, _) => {}
            }
            rig.run(3.0);
            assert_at_most("change in the delay", (lag(&rig) - before).abs(), 0.02);
            assert_eq!(rig.client().count(Event::Resynced), 1);
            assert_eq!((rig.client().receiver.silence(), rig.client().seen().len()), (Silence::OnCurve, 3));
        }
    });
}

#[test]
fn a_day_with_no_packets_leaves_an_entity_stopped_and_stale() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        rig.spawn(A, &line(SPEED));
        rig.run(2.0);
        rig.is_frozen = true;
        rig.run(2.0);
        rig.tick_at(0.01);
        rig.client_mut().frames = Metronome::new(rig.now(), 0.1);
        rig.run(86_400.0);

        let client = rig.client();
        assert!(client.track(A, 0.0).iter().all(|sample| sample.now > 2.7 || !sample.pose.stale));
        let stopped = client.track(A, 3.1);
        assert!(stopped.len() > 8000 && stopped.iter().all(|sample| sample.pose == stopped[0].pose));
        assert_eq!((stopped[0].pose.stale, stopped[0].pose.velocity), (true, [0.0; 3]));
        assert_at_most("extrapolation", stopped[0].position.x - SPEED * 2.0, SPEED * 1.1);
        assert_eq!(client.receiver.state(A).unwrap().velocity, Some([0.0; 3]));
        assert_eq!(client.receiver.silence(), Silence::Stale);
        assert_eq!(client.count(Event::Resynced), 0);
    });
}
