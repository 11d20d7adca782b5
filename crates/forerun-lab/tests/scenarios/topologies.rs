//! A dedicated server, a relay host, a mesh of peers, and links with no way back.

use forerun::{EntityId, Event, Interest, Kind, Silence, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

fn mean_error(client: &Client, entity: EntityId, path: &Path) -> f64 {
    mean(client.track(entity, 2.0).iter().map(|sample| sample.error(path)))
}

#[test]
fn a_dedicated_server_gives_each_viewer_the_same_stream_whoever_else_is_there() {
    each_variant(|variant| {
        let run = |others: u64| {
            let mut rig = Rig::new(&variant.config(), POOR);
            (0..others).for_each(|index| _ = rig.join(link(20 + 30 * index, 10, 0.04 * index as f64)));
            (0..8).for_each(|seed| rig.spawn(EntityId(seed), &weave_until(seed, 4.0)));
            rig.run(7.0);
            for client in &rig.clients {
                let errors = rig.paths.iter().map(|(&entity, path)| client.worst_error(entity, path, 6.5));
                assert_at_most("error at rest", worst(errors), variant.rest_step());
            }
            rig.client().packets.clone()
        };
        assert!(run(0) == run(7));
    });
}

#[test]
fn outboxes_emptied_on_several_threads_hold_the_same_packets() {
    each_variant(|variant| {
        let [mut serial, mut parallel] = [(); 2].map(|()| {
            let mut rig = Rig::new(&variant.config(), POOR);
            (0..5).for_each(|_| _ = rig.join(POOR));
            (0..100).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
            rig.run(0.5);
            // From here on the test ticks.
            rig.steps_per_tick = u64::MAX;
            rig.run(0.3);
            rig.sender.tick(rig.clock());
            rig
        });
        let expected: Vec<Vec<Vec<u8>>> = (0..6)
            .map(|id| std::iter::from_fn(|| serial.sender.packet(ViewerId(id)).unwrap().map(<[u8]>::to_vec)).collect())
            .collect();
        let packets: Vec<Vec<Vec<u8>>> = std::thread::scope(|scope| {
            let empty = |mut outbox: forerun::Outbox<'_>| -> Vec<Vec<u8>> {
                let mut packer = forerun::Packer::new();
                std::iter::from_fn(|| outbox.packet(&mut packer).map(<[u8]>::to_vec)).collect()
            };
            let threads: Vec<_> = parallel.sender.outboxes().map(|outbox| scope.spawn(move || empty(outbox))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert!(expected.iter().all(|packets| !packets.is_empty()) && packets == expected);
    });
}

#[test]
fn a_relay_host_passes_each_player_on_to_the_others() {
    each_variant(|variant| {
        let paths = [1, 2, 3].map(|seed| weave_until(seed, 8.0));
        let mut host = Rig::new(&variant.config(), POOR);
        (1..3).for_each(|_| _ = host.join(POOR));
        let mut players = [0, 1, 2].map(|id| {
            let mut uplink = Rig::new(&variant.config(), POOR.with_seed(id));
            uplink.client_mut().frames = Metronome::new(FRAME - 1e-5, 60.0);
            uplink.spawn(EntityId(id), &paths[id as usize]);
            uplink
        });
        while host.now() < 11.0 {
            host.run(FRAME);
            for (id, uplink) in (0..).zip(&mut players) {
                uplink.run(FRAME);
                let (now, entity) = (host.clock(), EntityId(id));
                let Some(state) = uplink.client().receiver.state(entity) else { continue };
                if host.sender.update(now, entity, &state).is_err() {
                    host.sender.spawn(now, entity, Kind::UNNAMED, &state).unwrap();
                    host.sender.set_owner(entity, Some(ViewerId(id))).unwrap();
                }
            }
        }
        for client in &host.clients {
            let others: Vec<EntityId> = (0..3).filter(|&id| id != client.id.0).map(EntityId).collect();
            assert_eq!(client.seen(), others);
            for entity in others {
                let path = &paths[entity.0 as usize];
                // Each of the two hops has its tolerance, and its trip to predict across.
                assert_at_most("error", mean_error(client, entity, path), 4.0 * TOLERANCE);
                assert_at_most("error at rest", client.worst_error(entity, path, 10.5), 2.0 * variant.rest_step());
            }
        }
    });
}

#[test]
fn peers_in_a_full_mesh_each_see_all_the_others_on_unrelated_clocks() {
    each_variant(|variant| {
        // A peer has one sender, and at each of the others a receiver. No two of those share anything.
        for peer in 0..4 {
            let (mut rig, path) = (Rig::new(&variant.config(), POOR.with_seed(peer)), weave_until(peer, 6.0));
            rig.origin = forerun::Time::from_secs(1e5 * (peer as f64 - 1.5));
            for latency_ms in [10, 90] {
                rig.join(link(latency_ms, 5, 0.05).with_seed(peer));
            }
            rig.spawn(EntityId(peer), &path);
            rig.run(8.0);
            for client in &rig.clients {
                assert_at_most("error", mean_error(client, EntityId(peer), &path), 2.5 * TOLERANCE);
                assert_at_most("error at rest", client.worst_error(EntityId(peer), &path, 7.5), variant.rest_step());
            }
        }
    });
}

fn one_way(variant: Variant, link: forerun_lab::Link) -> Rig {
    Rig::new(&variant.builder().one_way(ms(50)).build().unwrap(), link)
}

#[test]
fn a_one_way_link_carries_a_whole_life_under_loss_with_nothing_sent_back() {
    each_variant(|variant| {
        let (mut rig, path) = (one_way(variant, link(50, 10, 0.15)), weave_until(1, 6.0));
        rig.spawn(A, &path);
        rig.spawn(B, &resting(DVec3::X));
        rig.spawn(C, &weave(2));
        rig.run(4.0);
        rig.despawn(C);
        rig.teleport(B, &resting(DVec3::Y));
        rig.run(8.0);
        let client = rig.client();
        assert_eq!(client.seen(), [A, B]);
        assert_eq!((client.count(Event::Teleported(B)), client.events.len()), (1, 5));
        assert_eq!((client.receiver.stats().ack_bytes, &client.errors[..]), (0, &[][..]));
        assert_at_most("error", mean_error(client, A, &path), 2.0 * TOLERANCE);
        assert_at_most("error at rest", client.worst_error(A, &path, 8.0), variant.rest_step());
        assert_at_most(
            "error in the delay",
            worst(client.track(A, 5.0).iter().map(|s| (s.now - s.drawn - variant.delay()).abs())),
            0.02,
        );
    });
}

#[test]
fn a_receiver_tunes_in_to_a_one_way_link_at_any_time_and_mends_what_an_outage_lost() {
    each_variant(|variant| {
        let mut rig = one_way(variant, DEAD);
        rig.spawn(A, &resting(DVec3::X));
        rig.spawn(B, &resting(DVec3::Z));
        rig.run(5.0);
        rig.client_mut().set_link(CLEAN);
        rig.run(1.5);
        assert_eq!(rig.client().seen(), [A, B]);

        rig.client_mut().set_link(DEAD);
        rig.despawn(B);
        rig.run(3.0);
        rig.client_mut().set_link(CLEAN);
        rig.run(0.5);
        assert_eq!(rig.client().receiver.silence(), Silence::Lost);
        rig.run(7.0);
        assert_eq!((rig.client().seen(), rig.client().receiver.silence()), (vec![A], Silence::OnCurve));
        assert_eq!(rig.client().count(Event::Despawned(A)), 0);
    });
}

#[test]
fn what_leaves_the_area_of_a_one_way_link_stops_being_sent_and_can_return() {
    each_variant(|variant| {
        let (mut rig, viewer) = (one_way(variant, CLEAN), ViewerId(0));
        rig.join(CLEAN);
        rig.spawn(A, &weave(1));
        rig.run(2.0);
        rig.sender.set_interest(viewer, Interest::Chosen).unwrap();
        rig.run(2.0);
        let updates = rig.sender.stats(viewer).unwrap().entities.updates;
        rig.run(2.0);
        assert_eq!((rig.client().seen(), rig.sender.stats(viewer).unwrap().entities.updates), (vec![], updates));
        rig.sender.show(viewer, A).unwrap();
        rig.run(1.0);
        assert_eq!(rig.client().seen(), [A]);
    });
}
