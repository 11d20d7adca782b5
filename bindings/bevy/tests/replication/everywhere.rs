//! What must hold over every transport.

use bevy::prelude::*;
use bevy_forerun::InputReceived;
use bevy_forerun::prelude::*;
use forerun::Kind;
use forerun::forecast::Forecaster;

use crate::rig::{Path, Rig, circle};
use crate::transports::Transport;

pub fn replicas_follow_closely_for_few_bytes<T: Transport>() {
    let mut rig = Rig::<T>::new();
    let car = rig.spawn(Path(circle));
    rig.run(1.5);
    rig.replica(0, car).get_mut::<Transform>().unwrap().scale = Vec3::splat(3.0);
    for client in 0..2 {
        // Drawing what arrives would be 0.6 m behind.
        let error = rig.mean(2.0, |rig| rig.error(client, car));
        assert!(error < 0.12, "{error} m");
        assert!(rig.drawn(client, car).rotation.angle_between(rig.truth(car).rotation) < 0.1);
        assert_eq!(rig.replica(client, car).get::<Replica>().unwrap().kind(), Kind::named("car"));
    }
    assert_eq!(rig.drawn(0, car).scale, Vec3::splat(3.0));
    let sent = rig.server.world().resource::<ForerunServer>().entity_stats(rig.viewer(0), car).unwrap();
    assert!((1..300).contains(&sent.bytes), "{sent:?}");
}

pub fn replicas_end_with_their_entities_and_late_joiners_see_the_rest<T: Transport>() {
    let mut rig = Rig::<T>::new();
    rig.disconnect(1);
    let [despawned, unmarked, moving] = [(); 3].map(|()| rig.spawn(Path(circle)));
    let parked = rig.spawn(Transform::from_xyz(5.0, 0.0, 5.0));
    rig.run(1.0);
    assert_eq!(rig.replicated(0), [despawned, unmarked, moving, parked]);

    let replica = rig.replica(0, despawned).id();
    rig.edit(despawned).despawn();
    rig.edit(unmarked).remove::<ReplicateTransform>();
    rig.run(0.5);
    rig.connect(1);
    rig.run(1.5);
    assert!(rig.clients[0].app.world().get_entity(replica).is_err());
    for client in 0..2 {
        assert_eq!(rig.replicated(client), [moving, parked]);
        assert!(rig.error(client, parked) < 0.05 && rig.error(client, moving) < 0.3);
    }
}

pub fn a_disconnect_ends_every_replica_and_a_reconnect_brings_them_back<T: Transport>() {
    let mut rig = Rig::<T>::new();
    let car = rig.spawn(Path(circle));
    rig.run(1.0);
    let viewer = rig.viewer(0);
    rig.disconnect(0);
    rig.run(0.1);
    assert_eq!((rig.replicated(0), rig.replicated(1)), (vec![], vec![car]));
    assert!(rig.server.world().get_entity(viewer).is_err());
    assert!(rig.server.world().resource::<ForerunServer>().stats(viewer).is_none());

    rig.connect(0);
    rig.run(1.5);
    assert_eq!(rig.replicated(0), [car]);
    assert!(rig.error(0, car) < 0.3);
}

pub fn a_teleport_is_a_cut<T: Transport>() {
    let mut rig = Rig::<T>::new();
    let car = rig.spawn(());
    rig.run(1.0);
    // Too short a jump to be found by itself.
    rig.edit(car).insert((Transform::from_xyz(2.0, 0.0, 0.0), Teleport));
    let between = rig.mean(1.0, |rig| f32::from((0..2).any(|n| (0.1..1.9).contains(&rig.drawn(n, car).translation.x))));
    assert_eq!(between, 0.0);
    assert!(!rig.edit(car).contains::<Teleport>());
    for client in 0..2 {
        assert!(matches!(rig.cuts(client), [cut] if (cut.x - 2.0).abs() < 0.1), "{:?}", rig.cuts(client));
    }
}

/// A rig in which the first client owns a car that starts at x = 20.
fn with_owned_car<T: Transport>() -> (Rig<T>, Entity) {
    let mut rig = Rig::<T>::new();
    let car = rig.spawn((Transform::from_xyz(20.0, 0.0, 0.0), OwnedBy(rig.viewer(0))));
    for client in &mut rig.clients {
        client.app.add_systems(Update, |mut owned: Query<&mut Transform, With<Owned>>, time: Res<Time>| {
            owned.iter_mut().for_each(|mut transform| transform.translation.z += 5.0 * time.delta_secs());
        });
    }
    rig.run(2.0);
    (rig, car)
}

pub fn an_owner_drives_and_the_others_see_it<T: Transport>() {
    let (mut rig, car) = with_owned_car::<T>();
    assert!(rig.replica(0, car).contains::<Owned>() && !rig.replica(1, car).contains::<Owned>());
    assert!(rig.truth(car).translation.z > 6.0 && (rig.truth(car).translation.x - 20.0).abs() < 0.1);
    assert!(rig.mean(1.0, |rig| rig.error(0, car)) < 0.15 && rig.mean(1.0, |rig| rig.error(1, car)) < 0.15);

    // Its own teleport is a cut for the others, and does not come back to it.
    rig.replica(0, car).insert(Teleport).get_mut::<Transform>().unwrap().translation.x = 22.0;
    rig.run(1.0);
    assert_eq!((rig.cuts(0).len(), rig.cuts(1).len()), (0, 1));
    assert!((rig.drawn(1, car).translation.x - 22.0).abs() < 0.1);
}

pub fn the_server_can_overrule_an_owner<T: Transport>() {
    let (mut rig, car) = with_owned_car::<T>();
    rig.edit(car).insert((Transform::from_xyz(-20.0, 0.0, 0.0), Teleport));
    let believed_old_claims = rig.mean(1.5, |rig| f32::from(rig.truth(car).translation.x > -19.0));
    assert_eq!(believed_old_claims, 0.0);
    assert!(rig.truth(car).translation.z > 4.0, "the owner drives on from there");
    assert!(rig.error(0, car) < 0.3 && rig.error(1, car) < 0.3);
    assert_eq!((rig.cuts(0).len(), rig.cuts(1).len()), (1, 1));
}

pub fn an_entity_is_handed_on_and_returns_to_the_server_when_its_owner_leaves<T: Transport>() {
    let (mut rig, car) = with_owned_car::<T>();
    let (second, mut last) = (rig.viewer(1), rig.drawn(0, car).translation);
    rig.edit(car).insert(OwnedBy(second));
    let jumps = rig.mean(1.5, |rig| {
        let drawn = rig.drawn(0, car).translation;
        f32::from(drawn.distance(std::mem::replace(&mut last, drawn)) > 0.4)
    });
    assert_eq!(jumps, 0.0);
    assert!(!rig.replica(0, car).contains::<Owned>() && rig.replica(1, car).contains::<Owned>());
    assert!(rig.truth(car).translation.z > 12.0 && rig.error(0, car) < 0.3 && rig.error(1, car) < 0.3);

    rig.disconnect(1);
    rig.run(0.1);
    assert!(!rig.edit(car).contains::<OwnedBy>());
    rig.edit(car).insert((Transform::IDENTITY, Teleport));
    rig.run(1.0);
    assert!(rig.drawn(0, car).translation.length() < 0.1);
}

pub fn the_server_rebuilds_what_a_shooter_saw<T: Transport>() {
    let mut rig = Rig::<T>::new();
    let target = rig.spawn(Path(|seconds| Transform::from_xyz(3.0 * (4.0 * seconds).sin(), 0.0, -20.0)));
    rig.run(2.0);
    let (drawn, replica) = (rig.drawn(1, target), rig.replica(1, target).id());
    let world = rig.clients[1].app.world();
    let token = world.resource::<ForerunClient>().token(world.get(replica).unwrap()).unwrap();

    rig.run(0.1);
    let seen = rig.server.world().resource::<ForerunServer>().rewind(rig.viewer(1), &token).unwrap();
    assert_eq!(seen.entity, target);
    assert!(seen.transform.translation.distance(drawn.translation) < 0.001);
    let truth = rig.server.world().resource::<ForerunServer>().rewind_to_truth(rig.viewer(1), &token).unwrap();
    assert!(truth.rewound.pose == seen.rewound.true_pose && truth.transform != seen.transform);
    rig.run(1.5);
    let late = rig.server.world().resource::<ForerunServer>().rewind(rig.viewer(1), &token);
    assert_eq!(late, Err(forerun::TokenError::TooOld));
}

pub fn a_hand_is_forecast_one_round_trip_ahead<T: Transport>() {
    let mut rig = Rig::<T>::with(&ForerunPlugin::default().with_forecaster(Forecaster::builder(2).build().unwrap()));
    let path = Path(|seconds| Transform::from_xyz(seconds, 1.2, 0.0));
    let hand = rig.clients[0].app.world_mut().spawn((TrackedPoint(1), path)).id();
    let [unseen, forecast, others] = [(0, 0), (0, 1), (1, 1)].map(|(client, point)| {
        let point = ForecastPoint::new(rig.viewer(client), point);
        rig.server.world_mut().spawn(point).id()
    });
    rig.run(3.0);
    // At 1 m/s, the server is ahead of the real hand by the trip back: 50 ms, and the wait for a frame.
    let real = rig.clients[0].app.world().get::<Transform>(hand).unwrap().translation;
    let lead = rig.truth(forecast).translation.x - real.x;
    assert!((0.04..0.08).contains(&lead), "{lead} m");
    let is_forecast = |entity| rig.server.world().get::<ForecastPoint>(entity).unwrap().forecast().is_some();
    assert_eq!([unseen, forecast, others].map(is_forecast), [false, true, false]);
}

pub fn acknowledgements_leave_only_with_inputs<T: Transport>() {
    let mut rig = Rig::<T>::new();
    let car = rig.spawn(Path(circle));
    rig.run(1.0);
    let ack_bytes = |rig: &Rig<T>| rig.clients[0].app.world().resource::<ForerunClient>().stats().ack_bytes;
    let (first, mut arrived) = (ack_bytes(&rig), Vec::new());
    for frame in 0..120_u8 {
        let (before, has_input) = (ack_bytes(&rig), frame.is_multiple_of(3));
        if has_input {
            rig.clients[0].app.world_mut().resource_mut::<ForerunClient>().send_input([frame]);
        }
        rig.frame();
        assert!(has_input || ack_bytes(&rig) == before);
        arrived.extend(rig.server.world_mut().resource_mut::<Messages<InputReceived>>().drain());
    }
    assert!(arrived.len() > 30);
    assert!(arrived.iter().all(|input| input.viewer == rig.viewer(0) && input.bytes[0].is_multiple_of(3)));
    let last = ack_bytes(&rig);
    rig.run(1.0);
    assert!(first < last && last < ack_bytes(&rig), "they go on alone once the inputs stop");
    assert!(rig.error(0, car) < 0.3);
}
