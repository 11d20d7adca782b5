//! Keeping an entity from a viewer.

use forerun::{Event, Interest, Kind, Replication, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);

#[test]
fn a_concealed_entity_and_its_riders_are_kept_from_a_viewer_whatever_would_show_them() {
    each_variant(|variant| {
        for interest in [Interest::Everything, Interest::Within(500.0), Interest::Chosen] {
            let beacon = Kind::named("beacon");
            let config = variant.builder().kind(beacon, Replication::default().always_visible()).build().unwrap();
            let mut rig = Rig::new(&config, POOR);
            let other = rig.join(POOR);
            rig.sender.set_interest(VIEWER, interest).unwrap();
            rig.sender.set_focus(VIEWER, [0.0; 3]).unwrap();
            rig.spawn_as(A, beacon, &weave(1));
            rig.spawn(B, &riding(&weave(1), DVec3::X));
            rig.sender.set_parent(B, Some(A)).unwrap();
            rig.sender.conceal(VIEWER, A).unwrap();
            [A, B].into_iter().for_each(|entity| rig.sender.show(VIEWER, entity).unwrap());
            rig.run(1.0);
            rig.sender.add_viewer(VIEWER);
            rig.run(1.0);
            assert_eq!((rig.sender.stats(VIEWER).unwrap().entities.bytes, rig.client().events_since(0.0)), (0, vec![]));
            assert_eq!(rig.clients[other.0 as usize].seen(), [A, B]);

            rig.sender.set_parent(B, None).unwrap();
            rig.run(1.0);
            assert_eq!(rig.client().seen(), [B]);
            rig.sender.reveal(VIEWER, A).unwrap();
            rig.sender.conceal(VIEWER, B).unwrap();
            rig.run(1.0);
            assert_eq!((rig.client().seen(), rig.client().count(Event::Hidden(B))), (vec![A], 1));
        }
    });
}

#[test]
fn a_despawn_ends_a_concealment() {
    let mut rig = Variant { delayed: false, learned: Learned::Nothing }.rig();
    assert_eq!(rig.sender.conceal(VIEWER, A), Err(forerun::SendError::UnknownEntity(A)));
    rig.spawn(A, &weave(1));
    rig.sender.conceal(VIEWER, A).unwrap();
    rig.despawn(A);
    rig.spawn(A, &weave(1));
    rig.run(0.5);
    assert_eq!(rig.client().seen(), [A]);
}

#[test]
fn hide_leaves_an_entity_out_of_everything_and_otherwise_only_undoes_show() {
    for (interest, left) in [(Interest::Everything, vec![B]), (Interest::Within(500.0), vec![A, B])] {
        let mut rig = Variant { delayed: false, learned: Learned::Nothing }.rig();
        rig.sender.set_interest(VIEWER, interest).unwrap();
        rig.sender.set_focus(VIEWER, [0.0; 3]).unwrap();
        [A, B].into_iter().for_each(|entity| rig.spawn(entity, &weave(entity.0)));
        rig.sender.hide(VIEWER, A).unwrap();
        rig.run(0.5);
        assert_eq!(rig.client().seen(), left);
        rig.sender.show(VIEWER, A).unwrap();
        rig.run(0.5);
        assert_eq!(rig.client().seen(), [A, B]);
    }
}
