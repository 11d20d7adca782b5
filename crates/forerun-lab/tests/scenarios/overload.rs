//! More to send than a budget or a path has room for.

use forerun::{EntityId, Kind, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);

fn weavers(variant: Variant, link: forerun_lab::Link, count: u64) -> Rig {
    let mut rig = Rig::new(&variant.config(), link);
    (0..count).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
    rig
}

/// Plays on, and returns the bytes a second with UDP and IP, and the mean error.
fn measure(rig: &mut Rig, seconds: f64) -> (f64, f64) {
    let (from, first) = (rig.now(), rig.client().packets.len());
    rig.run(seconds);
    let bytes: usize = rig.client().packets[first..].iter().map(|packet| packet.1.len() + 28).sum();
    let errors = |(&entity, path)| rig.client().track(entity, from).into_iter().map(move |sample| sample.error(path));
    (bytes as f64 / seconds, mean(rig.paths.iter().flat_map(errors)))
}

fn payload_and_error(rig: &mut Rig, seconds: f64) -> (f64, f64) {
    let before = rig.sender.stats(VIEWER).unwrap().bytes;
    let error = measure(rig, seconds).1;
    ((rig.sender.stats(VIEWER).unwrap().bytes - before) as f64 / seconds, error)
}

/// Plays 60 weavers that each live for `life` seconds. Returns the bytes a second, the share of the living that was
/// drawn once they had had time to arrive, and the most seconds for which one was drawn after its end.
fn churn(variant: Variant, life: f64, budget: Option<u32>) -> [f64; 3] {
    let mut rig = Rig::new(&variant.config(), POOR);
    rig.sender.set_budget(VIEWER, budget).unwrap();
    let born = |id: u64| id as f64 * life / 60.0;
    for id in (0..).take_while(|&id| born(id) < life + 12.0) {
        rig.run_until(born(id));
        rig.spawn(EntityId(id), &weave(id));
        id.checked_sub(60).into_iter().for_each(|old| rig.despawn(EntityId(old)));
    }
    let frames = || rig.client().log.iter().filter(|frame| frame.now > life + 4.0);
    let shares = frames().map(|frame| {
        let is_due = |id: &u64| (0.1..life).contains(&(frame.drawn - born(*id)));
        let due = (0..).take_while(|&id| born(id) < frame.now).filter(is_due).count();
        frame.poses.iter().filter(|pose| is_due(&pose.0.0)).count() as f64 / due as f64
    });
    let overstays = frames().flat_map(|frame| frame.poses.iter().map(|pose| frame.now - born(pose.0.0 + 60)));
    let bytes: usize = rig.client().packets.iter().filter(|packet| packet.0 > life).map(|packet| packet.1.len()).sum();
    [bytes as f64 / 12.0, mean(shares), worst(overstays)]
}

#[test]
fn at_half_the_budget_it_needs_a_viewer_draws_the_living_and_not_the_dead() {
    each_variant(|variant| {
        for life in [3.0, 10.0] {
            let [needed, ..] = churn(variant, life, None);
            let [_, living, overstay] = churn(variant, life, Some(needed as u32 / 2));
            println!(
                "lives of {life} s need {needed:.0} B/s; at half, {living:.3} are drawn, {overstay:.2} s too long"
            );
            assert_at_least("the share of the living that is drawn", living, 0.9);
            assert_at_most("seconds drawn after the end", overstay, 1.0);
        }
    });
}

#[test]
fn a_short_budget_is_not_spent_on_shots_that_ended_while_they_waited() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        rig.sender.set_budget(VIEWER, Some(1500)).unwrap();
        for id in 0..2400_u64 {
            let (born, heading) = (rig.now(), DVec3::new((id as f64).sin(), 0.0, (id as f64).cos()));
            rig.spawn(EntityId(id), &moving(move |t| heading * 40.0 * (t - born)));
            id.checked_sub(200).into_iter().for_each(|old| rig.despawn(EntityId(old)));
            rig.run(0.005);
        }
        let seen = rig.client().seen();
        assert_at_least("living shots drawn", seen.iter().filter(|id| id.0 >= 2200).count() as f64, 15.0);
        assert!(seen[0].0 >= 2000, "{} ended over a second ago", seen[0]);
    });
}

#[test]
fn a_short_budget_coarsens_what_matters_least() {
    each_variant(|variant| {
        let hero = Kind::named("hero");
        let config = variant.builder().kind(hero, variant.replication().priority(30.0)).build().unwrap();
        let mut rig = Rig::new(&config, CLEAN);
        (0..60)
            .for_each(|seed| rig.spawn_as(EntityId(seed), if seed < 3 { hero } else { Kind::UNNAMED }, &weave(seed)));
        rig.run(2.0);
        let (needed, usual) = payload_and_error(&mut rig, 4.0);
        rig.sender.set_budget(VIEWER, Some((0.6 * needed) as u32)).unwrap();
        rig.run(8.0);
        let (_, strained) = measure(&mut rig, 6.0);
        let error = |id| rig.client().track(EntityId(id), 14.0).into_iter().map(move |at| at.error(&weave(id)));
        assert_at_most("the heroes' error", mean((0..3).flat_map(error)), 0.7 * strained);
        assert_at_most("the crowd's error", strained, 1.0);

        rig.sender.set_budget(VIEWER, None).unwrap();
        rig.run(2.0);
        assert_at_most("the error afterwards", measure(&mut rig, 4.0).1, 1.2 * usual);
    });
}

#[test]
fn a_budget_that_is_a_little_short_does_a_little_harm_from_its_first_second() {
    each_variant(|variant| {
        for share in [0.85].into_iter().chain((variant.learned != Learned::Curves).then_some(0.8)) {
            let mut rig = weavers(variant, CLEAN, 60);
            rig.run(2.0);
            let (needed, usual) = payload_and_error(&mut rig, 3.0);
            // Any curve that waits is already off by more than the tolerance, which few samples are.
            let slack = if variant.learned == Learned::Curves { 0.6 } else { 0.35 };
            rig.sender.set_budget(VIEWER, Some((share * needed) as u32)).unwrap();
            assert_at_most("error in a second", worst((0..12).map(|_| measure(&mut rig, 1.0).1)), usual + slack);
        }
    });
}

#[test]
fn a_starved_viewer_draws_things_late_but_does_not_fling_them() {
    for learned in [Learned::Nothing, Learned::Samples] {
        let mut rig = weavers(Variant { delayed: false, learned }, POOR, 80);
        rig.sender.set_budget(VIEWER, Some(300)).unwrap();
        rig.run(20.0);
        let poses = rig.client().log.iter().flat_map(|frame| &frame.poses);
        let distances = poses.map(|(_, pose)| DVec3::from(pose.position).length());
        assert_at_most("metres from the middle", worst(distances), 20.0 * SPEED);
    }
}

#[test]
fn a_queue_on_the_path_drains_after_a_hiccup_and_the_picture_recovers() {
    each_variant(|variant| {
        let mut rig = weavers(variant, CLEAN, 60);
        rig.tick_at(60.0);
        rig.run(2.0);
        let rate = 1.5 * measure(&mut rig, 2.0).0;
        rig.client_mut().bottleneck = Some(Bottleneck { rate, busy_until: 0.0 });
        let (needed, usual) = measure(&mut rig, 4.0);
        rig.client_mut().bottleneck = Some(Bottleneck { rate, busy_until: rig.now() + 2.0 });
        rig.run(16.0);
        let (bytes, error) = measure(&mut rig, 4.0);
        assert_at_most("bytes a second", bytes, 1.1 * needed);
        assert_at_most("error", error, 1.2 * usual);
    });
}

#[test]
fn a_sender_backs_off_to_what_a_narrow_path_carries() {
    each_variant(|variant| {
        let mut rig = weavers(variant, CLEAN, 200);
        rig.run(2.0);
        let rate = 0.7 * measure(&mut rig, 2.0).0;
        rig.client_mut().bottleneck = Some(Bottleneck { rate, busy_until: 0.0 });
        rig.run(8.0);
        let queue = (0..120).map(|_| {
            rig.run(0.1);
            (rig.client().bottleneck.as_ref().unwrap().busy_until - rig.now()).max(0.0)
        });
        assert_at_most("seconds in the queue", mean(queue), 0.15);
        let (bytes, error) = measure(&mut rig, 4.0);
        assert_at_least("bytes a second", bytes, 0.6 * rate);
        assert_at_most("error", error, 1.5);
    });
}

#[test]
fn a_path_that_becomes_longer_is_not_taken_for_a_queue_for_long() {
    each_variant(|variant| {
        let mut rig = weavers(variant, CLEAN, 150);
        rig.run(2.0);
        let usual = measure(&mut rig, 2.0).0;
        rig.client_mut().set_link(link(220, 0, 0.0));
        rig.run(14.0);
        assert_at_least("bytes a second", measure(&mut rig, 2.0).0, 0.95 * usual);
    });
}

#[test]
fn bytes_have_no_cliff_as_the_round_trip_grows_at_a_high_tick_rate() {
    each_variant(|variant| {
        let bytes = [50, 150, 250, 350, 500, 700].map(|latency_ms| {
            let mut rig = weavers(variant, link(latency_ms, 5, 0.02), 40);
            rig.tick_at(128.0);
            rig.run(6.0);
            measure(&mut rig, 3.0).0
        });
        println!("{bytes:.0?}");
        assert_at_most("bytes a second", worst(bytes), 1.3 * bytes[0]);
    });
}
