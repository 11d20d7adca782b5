//! Budgets, priority and the size of packets.

use forerun::{EntityId, Kind, Silence, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);

/// The most bytes sent in any second, with both its ends, that starts at `from` or later.
fn busiest_second(client: &Client, from: f64) -> f64 {
    let packets = &client.packets[client.packets.partition_point(|packet| packet.0 < from)..];
    worst((0..packets.len()).map(|first| {
        let second = packets[first..].iter().take_while(|packet| packet.0 <= packets[first].0 + 1.000_000_5);
        second.map(|packet| packet.1.len() as f64).sum()
    }))
}

#[test]
fn a_budget_is_never_exceeded_in_any_second_and_starves_nobody() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), POOR);
        let budgets = [300, 450, 600];
        rig.join(BAD);
        rig.join(POOR);
        (0..).zip(budgets).for_each(|(id, budget)| rig.sender.set_budget(ViewerId(id), Some(budget)).unwrap());
        (0..40).for_each(|seed| rig.spawn(EntityId(seed), &weave_until(seed, 24.0)));
        let heard = |rig: &Rig| -> Vec<u64> {
            let updates = |client: &Client, id| client.receiver.entity_stats(EntityId(id)).map_or(0, |s| s.updates);
            rig.clients.iter().flat_map(|client| (0..40).map(move |id| updates(client, id))).collect()
        };
        for _ in 0..2 {
            let before = heard(&rig);
            rig.run(12.0);
            assert!(heard(&rig).iter().zip(before).all(|(&after, before)| after > before), "somebody was starved");
        }
        for (client, budget) in rig.clients.iter().zip(budgets.map(f64::from)) {
            assert_at_least("bytes a second", rig.sender.stats(client.id).unwrap().bytes as f64 / 24.0, 0.8 * budget);
        }
        rig.run(10.0);
        for (client, budget) in rig.clients.iter().zip(budgets.map(f64::from)) {
            assert_at_most("bytes in a second", busiest_second(client, 0.0), budget);
            let errors = rig.paths.iter().map(|(&entity, path)| client.worst_error(entity, path, 33.5));
            assert_at_most("error at rest", worst(errors), variant.rest_step());
            assert!(client.log.iter().skip(30).all(|frame| frame.silence != Silence::Stale) || client.id.0 == 1);
        }
    });
}

#[test]
fn a_budget_changed_in_play_holds_from_then_on() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        (0..40).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
        for budget in [900, 400] {
            let start = rig.now();
            rig.sender.set_budget(VIEWER, Some(budget)).unwrap();
            rig.run(3.0);
            assert_at_most("bytes in a second", busiest_second(rig.client(), start), budget.into());
        }
        assert!(rig.sender.set_budget(VIEWER, Some(299)).is_err());
        rig.sender.set_budget(VIEWER, None).unwrap();
        rig.run(1.5);
        assert_at_least("bytes in a second", busiest_second(rig.client(), 6.0), 500.0);
        assert_eq!(rig.client().receiver.silence(), Silence::OnCurve);
    });
}

#[test]
fn under_a_short_budget_weight_and_error_go_first_and_age_wins_in_the_end() {
    each_variant(|variant| {
        let (hero, litter) = (Kind::named("hero"), Kind::named("litter"));
        let kinds = variant.builder().kind(hero, variant.replication().priority(20.0));
        let mut rig = Rig::new(&kinds.kind(litter, variant.replication().priority(0.1)).build().unwrap(), CLEAN);
        rig.sender.set_budget(VIEWER, Some(500)).unwrap();
        rig.spawn_as(A, hero, &weave(1));
        rig.spawn_as(B, litter, &weave(1));
        // Always a little off, and never by much.
        rig.spawn(C, &moving(|t| DVec3::X * 0.12 * (3.0 * t).sin()));
        (10..50).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
        rig.run(30.0);
        let crowd = mean((10..50).map(|id| rig.sent(EntityId(id)).updates as f64));
        let [hero, litter, fidget] = [A, B, C].map(|entity| rig.sent(entity).updates as f64);
        assert!(hero > crowd && crowd > fidget && crowd > litter, "{hero} {crowd} {fidget} {litter}");
        assert!(litter >= 2.0 && fidget >= 5.0, "{fidget} {litter}");
        // Precision gives way as well as the rate, so the error says more than the count of updates.
        let error = |id| mean(rig.client().track(id, 5.0).iter().map(|sample| sample.error(&rig.paths[&id])));
        let [hero, crowd, litter] = [error(A), mean((10..50).map(EntityId).map(error)), error(B)];
        assert!(crowd > 2.0 * hero && litter > 1.2 * crowd, "{hero} {crowd} {litter}");
    });
}

#[test]
fn a_crowd_arrives_whole_in_packets_of_the_set_size_and_is_sent_about_once() {
    each_variant(|variant| {
        for size in [300, 1200] {
            let config =
                if size == 1200 { variant.config() } else { variant.builder().packet_size(size).build().unwrap() };
            let mut rig = Rig::new(&config, CLEAN);
            rig.run(1.0);
            (0..2000).for_each(|id| rig.spawn(EntityId(id), &resting(DVec3::new(id as f64, 1.0, -3.0 * id as f64))));
            rig.paths.clear();
            rig.client_mut().frames = Metronome::new(1.0, 30.0);
            rig.run(0.7);
            let largest = worst(rig.client().packets.iter().map(|packet| packet.1.len() as f64));
            assert!((0.9 * size as f64..=size as f64).contains(&largest), "{largest}");
            assert_eq!(rig.client().seen().len(), 2000);
            assert_at_most("updates", rig.sender.stats(VIEWER).unwrap().entities.updates as f64, 2200.0);
        }
    });
}
