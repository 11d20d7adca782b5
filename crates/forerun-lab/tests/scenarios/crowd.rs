//! A server with many viewers: its threads, and a mass join.

use forerun::{Config, EntityId, Interest, Kind, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

/// Every viewer's packets, from a game with interest, tiers, budgets, parents, owners and churn.
fn packets(variant: Variant, threads: Option<usize>) -> Vec<Vec<(f64, Vec<u8>)>> {
    let mut rig = Rig::new(&variant.builder().tier(12.0, 3.0).build().unwrap(), POOR);
    (rig.threads, rig.steps_per_tick) = (threads, 3);
    let placed = |seed: u64| shifted(&weave(seed), DVec3::X * (seed % 150) as f64);
    (0..150).for_each(|seed| rig.spawn(EntityId(seed), &placed(seed)));
    for index in 1..36 {
        let viewer = rig.join(link(20 + 5 * index, 10, 0.05));
        rig.clients[index as usize].frames = Metronome::new(0.0, 20.0);
        rig.sender.set_interest(viewer, Interest::Within(15.0)).unwrap();
        rig.sender.set_focus(viewer, [4.0 * index as f64, 0.0, 0.0]).unwrap();
        rig.sender.set_budget(viewer, (index % 5 == 0).then_some(500)).unwrap();
    }
    for round in 0..10 {
        rig.despawn(EntityId(round));
        rig.spawn(EntityId(round), &placed(round + 50));
        rig.teleport(EntityId(20 + round), &placed(round + 100));
        rig.sender.set_parent(EntityId(130 + round), Some(EntityId(40 + round))).unwrap();
        rig.sender.set_owner(EntityId(45 + round), Some(ViewerId(round))).unwrap();
        rig.run(0.25);
    }
    assert!(rig.clients.iter().all(|client| client.errors.is_empty() && client.seen().len() > 5));
    rig.clients.into_iter().map(|client| client.packets).collect()
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    each_variant(|variant| {
        let alone = packets(variant, None);
        for threads in [0, 2, 5] {
            assert!(packets(variant, Some(threads)) == alone, "{threads} threads");
        }
    });
}

#[test]
fn a_mass_join_is_spread_over_ticks_and_leaves_nobody_out() {
    let (viewers, entities) = (200, 600);
    let mut rig = Rig::new(&Config::default(), CLEAN);
    for id in 0..entities {
        rig.sender.spawn(rig.clock(), EntityId(id), Kind::UNNAMED, &resting(DVec3::X * id as f64)(0.0)).unwrap();
    }
    (1..viewers).for_each(|_| _ = rig.join(CLEAN));
    rig.clients.iter_mut().for_each(|client| (client.is_logging, client.frames) = (false, Metronome::new(0.0, 15.0)));
    let sent = |rig: &Rig| -> f64 {
        (0..viewers).map(|id| rig.sender.stats(ViewerId(id)).unwrap().entities.updates as f64).sum()
    };
    let in_a_tick = (0..20).map(|_| {
        let before = sent(&rig);
        rig.run(TICK);
        sent(&rig) - before
    });
    assert_at_most("updates in a tick", worst(in_a_tick), 0.3 * (viewers * entities) as f64);
    assert!(rig.clients.iter().all(|client| client.seen().len() == entities as usize));

    let alone = rig.join(CLEAN);
    rig.run(TICK);
    assert_eq!(rig.sender.stats(alone).unwrap().entities.updates, entities, "a lone joiner does not wait");
}
