//! Joining, reconnecting, and what silence means.

use forerun::{EntityId, Event, Kind, Receiver, SendError, Sender, Silence, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);

/// One at rest, one on a line and one that weaves until 6 s.
fn populated(variant: Variant, link: forerun_lab::Link) -> Rig {
    let mut rig = Rig::new(&variant.config(), link);
    rig.spawn(A, &resting(DVec3::X * 30.0));
    rig.spawn(B, &line(SPEED));
    rig.spawn(C, &weave_until(1, 6.0));
    rig.run(3.0);
    rig
}

/// Checks that the last viewer draws just what there is, and that its events add up to that.
#[track_caller]
fn assert_in_step(rig: &Rig) {
    let client = rig.clients.last().unwrap();
    assert_eq!(client.seen(), rig.paths.keys().copied().collect::<Vec<_>>());
    for (&entity, path) in &rig.paths {
        assert_at_most("error", client.worst_error(entity, path, rig.now() - 0.2), 1.5 * TOLERANCE);
        let starts = client.count(Event::Spawned { entity, kind: Kind::UNNAMED });
        assert_eq!(starts, client.count(Event::Despawned(entity)) + 1);
    }
    let frame = client.log.last().unwrap();
    let delay = client.receiver.delay(Kind::UNNAMED).as_secs_f64();
    assert_at_most("error in the delay", (frame.now - frame.drawn - delay).abs(), 0.02);
}

#[test]
fn a_late_joiner_gets_what_lives_and_nothing_that_has_ended() {
    each_variant(|variant| {
        let mut rig = populated(variant, POOR);
        rig.despawn(A);
        rig.run(4.0);
        rig.join(BAD);
        rig.run(2.0);
        assert_in_step(&rig);
        assert_eq!(rig.clients[1].events.len(), 2);
    });
}

#[test]
fn a_new_receiver_is_noticed_and_sent_everything_again() {
    each_variant(|variant| {
        for is_announced in [true, false] {
            let mut rig = populated(variant, POOR);
            let client = rig.client_mut();
            (client.receiver, client.clock_us, client.events) =
                (Receiver::new(&variant.config()), -777_000_000, vec![]);
            if is_announced {
                rig.sender.add_viewer(VIEWER);
            }
            rig.run(if is_announced { 0.5 } else { 2.5 });
            assert_eq!(rig.client().seen(), [A, B, C]);
            rig.run_until(8.0);
            assert_in_step(&rig);
        }
    });
}

#[test]
fn a_new_sender_replaces_the_old_one_whose_late_packets_are_ignored() {
    each_variant(|variant| {
        let mut rig = populated(variant, POOR);
        let old = rig.client().packets.clone();
        rig.sender = Sender::new(&variant.config());
        rig.sender.add_viewer(VIEWER);
        rig.origin = rig.origin - ms(500_000);
        rig.paths.clear();
        rig.spawn(B, &resting(DVec3::Y * 9.0));
        rig.run(1.0);
        old.iter().for_each(|(_, packet)| rig.deliver(packet));
        rig.run(1.0);
        assert_in_step(&rig);
        assert_eq!((rig.client().count(Event::Despawned(A)), rig.client().events_since(4.0)), (1, vec![]));
    });
}

#[test]
fn a_viewer_that_is_removed_and_added_again_catches_up() {
    each_variant(|variant| {
        let mut rig = populated(variant, POOR);
        rig.sender.remove_viewer(VIEWER).unwrap();
        assert_eq!(rig.sender.packet(VIEWER), Err(SendError::UnknownViewer(VIEWER)));
        rig.despawn(A);
        rig.run(4.0);
        assert!(rig.client().receiver.pose(B).unwrap().stale);
        rig.sender.add_viewer(VIEWER);
        rig.run(1.5);
        assert_in_step(&rig);
    });
}

#[test]
fn the_picture_is_mended_after_an_outage_of_any_length_in_either_direction() {
    each_variant(|variant| {
        for (seconds, down, up) in
            [0.7, 3.0, 20.0].into_iter().flat_map(|s| [(s, DEAD, DEAD), (s, DEAD, POOR), (s, POOR, DEAD)])
        {
            let mut rig = populated(variant, POOR);
            (rig.client_mut().down.link, rig.client_mut().up.link) = (down, up);
            rig.despawn(A);
            rig.spawn(EntityId(9), &resting(DVec3::Z));
            rig.run(seconds);
            rig.client_mut().set_link(POOR);
            rig.run_until((rig.now() + 2.0).max(7.0));
            assert_in_step(&rig);
        }
    });
}

#[test]
fn ends_may_differ_in_tolerance_and_delay() {
    each_variant(|variant| {
        let (mut rig, path) = (Rig::new(&variant.config_with(|kind| kind.tolerance(0.01)), CLEAN), weave_until(1, 1.0));
        rig.client_mut().receiver = Receiver::new(&Variant { delayed: !variant.delayed, ..variant }.config());
        rig.spawn(A, &path);
        rig.run(3.0);
        assert_at_most("error", rig.client().worst_error(A, &path, 2.0), variant.rest_step() / 10.0);
    });
}

#[test]
fn silence_says_whether_an_entity_is_on_its_curve_lost_or_out_of_budget() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        let story = |rig: &mut Rig, seconds: f64| {
            rig.client_mut().log.clear();
            rig.run(seconds);
            let mut story: Vec<Silence> = rig.client().log.iter().map(|frame| frame.silence).collect();
            story.dedup();
            story
        };
        rig.spawn(A, &walk(3.0, 99.0));
        assert_eq!(story(&mut rig, 3.0), [Silence::Stale, Silence::OnCurve]);

        rig.hold();
        rig.run_to_update(A);
        rig.release();
        assert_eq!(story(&mut rig, 1.0), [Silence::OnCurve, Silence::Lost, Silence::OnCurve]);

        // Packets that are only out of order lose nothing.
        rig.hold();
        rig.run(0.6);
        rig.release().iter().rev().for_each(|packet| rig.deliver(packet));
        assert_eq!(story(&mut rig, 1.0), [Silence::OnCurve]);

        rig.sender.set_budget(VIEWER, Some(300)).unwrap();
        (10..40).for_each(|id| rig.spawn(EntityId(id), &resting(DVec3::X * id as f64)));
        assert_eq!(story(&mut rig, 6.0), [Silence::OnCurve, Silence::OutOfBudget, Silence::OnCurve]);

        rig.hold();
        assert_eq!(story(&mut rig, 2.0), [Silence::OnCurve, Silence::Stale]);
    });
}
