//! The dial from prediction to interpolation.

use forerun::{Delay, Kind, Replication};
use forerun_lab::Link;

use crate::support::paths::*;
use crate::support::*;

fn mean_error(client: &Client, path: &Path, from: f64) -> f64 {
    mean(client.track(A, from).iter().map(|sample| sample.error(path)))
}

#[test]
fn each_viewer_draws_at_its_own_delay_and_more_delay_is_more_accurate() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        let delays_ms = [0, 80, 300];
        for delay_ms in delays_ms {
            rig.join(CLEAN);
            rig.clients.last_mut().unwrap().receiver.set_delay(Delay::Fixed(ms(delay_ms)));
        }
        rig.spawn(A, &weave(1));
        rig.run(15.0);
        for (client, delay_ms) in rig.clients[1..].iter().zip(delays_ms) {
            assert_eq!(client.receiver.delay(Kind::UNNAMED), ms(delay_ms));
            let errors = client.track(A, 2.0).into_iter().map(|s| (s.now - s.drawn - delay_ms as f64 / 1e3).abs());
            // Packets wait for a frame or a step, and the clocks cannot tell that from an uneven path.
            assert_at_most("error in the delay", worst(errors), FRAME / 2.0);
        }
        let errors: Vec<f64> = rig.clients[1..].iter().map(|client| mean_error(client, &weave(1), 2.0)).collect();
        assert!(errors[0] > errors[1] && errors[1] > errors[2] && errors[2] < TOLERANCE / 2.0, "{errors:?}");
    });
}

#[test]
fn with_delay_the_curve_between_updates_beats_a_straight_line() {
    for learned in LEARNED {
        let error = |blender: &str| {
            let kind = |kind: Replication| kind.delay(Delay::Fixed(ms(400))).interval(ms(300)).blender_named(blender);
            let mut rig = Rig::new(&Variant { delayed: true, learned }.config_with(kind), CLEAN);
            rig.spawn(A, &weave(1));
            rig.run(15.0);
            mean_error(rig.client(), &weave(1), 2.0)
        };
        println!("{learned:?}");
        assert_at_most("error", error("smooth"), 0.7 * error("snapshot"));
    }
}

#[test]
fn kinds_have_delays_of_their_own_from_the_config_or_set_in_play() {
    each_variant(|variant| {
        let (ball, car) = (Kind::named("ball"), Kind::named("car"));
        let config = variant.builder().kind(ball, Replication::default().delay(Delay::Fixed(ms(500))));
        let mut rig = Rig::new(&config.build().unwrap(), CLEAN);
        for (entity, kind) in [(A, Kind::UNNAMED), (B, ball), (C, car)] {
            rig.spawn_as(entity, kind, &line(SPEED));
        }
        rig.run(2.0);
        rig.client_mut().receiver.set_kind_delay(car, Delay::Fixed(ms(350)));
        rig.run(3.0);
        for (entity, kind, delay) in [(A, Kind::UNNAMED, variant.delay()), (B, ball, 0.5), (C, car, 0.35)] {
            let (receiver, sample) = (&rig.client().receiver, rig.client().track(entity, 4.9).pop().unwrap());
            let drawn = receiver.drawn_time(kind).unwrap().as_secs();
            assert_eq!(receiver.delay(kind).as_secs_f64(), delay);
            assert_at_most("error in the delay", (sample.now - drawn - delay).abs(), FRAME / 2.0);
            assert_at_most("error", (sample.position.x - SPEED * drawn).abs(), TOLERANCE);
        }
    });
}

#[test]
fn the_delay_changes_in_play_without_a_jump() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        rig.spawn(A, &line(SPEED));
        rig.run(2.0);
        for (asked, reached) in [(400, 400), (0, 0), (5000, 1000), (100, 100)] {
            rig.client_mut().receiver.set_delay(Delay::Fixed(ms(asked)));
            rig.run(5.5);
            assert_eq!(rig.client().receiver.delay(Kind::UNNAMED), ms(reached));
        }
        let track = rig.client().track(A, 2.0);
        let changes = track.windows(2).map(|pair| (pair[0].velocity_to(&pair[1]).x / SPEED - 1.0).abs());
        assert_at_most("change in speed", worst(changes), 0.25);
        assert_eq!(rig.client().events_since(2.0), []);
    });
}

#[test]
fn an_automatic_delay_follows_latency_jitter_loss_and_the_tick() {
    for learned in LEARNED {
        let config = Variant { delayed: true, learned }.config_with(|kind| kind.delay(Delay::Automatic));
        let settle = |rig: &mut Rig, link: Link| {
            rig.client_mut().set_link(link);
            rig.run(60.0);
            let error = mean_error(rig.client(), &weave(1), rig.now() - 15.0);
            assert_at_most("error", error, 0.7 * TOLERANCE);
            rig.client().receiver.delay(Kind::UNNAMED).as_secs_f64()
        };
        let [mut rig, mut slow] = [(); 2].map(|()| Rig::new(&config, CLEAN));
        slow.tick_at(10.0);
        for rig in [&mut rig, &mut slow] {
            rig.spawn(A, &weave(1));
            rig.spawn(B, &weave(2));
        }
        let clean = settle(&mut rig, CLEAN);
        assert!((0.05 + TICK..0.15).contains(&clean), "{clean}");
        assert_at_most(
            "error in following the latency",
            (settle(&mut rig, link(150, 0, 0.0)) - clean - 0.1).abs(),
            0.02,
        );
        assert_at_least("delay under jitter", settle(&mut rig, link(50, 40, 0.0)), clean + 0.03);
        assert_at_least("delay under loss", settle(&mut rig, link(50, 0, 0.15)), clean + 0.05);
        settle(&mut rig, CLEAN);
        assert_at_most("delay afterwards", settle(&mut rig, CLEAN), clean + 0.03);
        assert_at_least("delay at a slow tick", settle(&mut slow, CLEAN), 0.15);
    }
}
