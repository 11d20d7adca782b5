//! A client's tracked arm, shown to another client as a rig.

use std::time::Duration;

use bevy::prelude::*;
use bevy_forerun::Skeleton;
use bevy_forerun::prelude::*;
use forerun::{Joint, Replication};

use crate::channels::config;
use crate::rig::Rig;
use crate::transports::Transport;

pub fn a_tracked_arm_reaches_the_others_skeletons_and_can_be_lost<T: Transport>() {
    let arm = forerun::Rig::new([Joint::free("elbow"), Joint::bone("wrist", 0)]).unwrap();
    let plugin = ForerunPlugin::new(&config(Replication::preset("hand").unwrap().rig(arm.clone())))
        .with_units_per_metre(100.0)
        .with_tracked_rig(&arm, 0.002, 0.02)
        .unwrap();
    let mut rig = Rig::<T>::with(&plugin);
    let elbow = Transform::from_xyz(20.0, 120.0, 0.0).with_rotation(Quat::from_rotation_x(0.5));
    let truth = [elbow, elbow * Transform::from_xyz(0.0, 0.0, -30.0)];
    let tracked = [0, 1].map(|point| rig.clients[0].app.world_mut().spawn((TrackedPoint(point), truth[point])).id());

    let body = Transform::from_xyz(500.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(2.0));
    let (avatar, viewer) = (rig.spawn(body), rig.viewer(0));
    let point = |point| (ForecastPoint::new(viewer, point).delayed(Duration::from_millis(50)), ChildOf(avatar));
    let joints = [0, 1].map(|index| (index, rig.server.world_mut().spawn(point(index)).id()));
    rig.edit(avatar).insert(Skeleton::new(joints));
    rig.run(1.0);

    let replica = rig.replica(1, avatar).id();
    let world = rig.clients[1].app.world_mut();
    let upper = world.spawn((Transform::IDENTITY, ChildOf(replica))).id();
    let lower = world.spawn((Transform::IDENTITY, ChildOf(upper))).id();
    world.entity_mut(replica).insert(Skeleton::new([(1, lower), (0, upper)]));
    rig.run(1.0);
    let [upper, lower] = [upper, lower].map(|bone| *rig.clients[1].app.world().get::<Transform>(bone).unwrap());
    assert!((upper * lower).translation.distance(truth[1].translation) < 1.0, "{upper:?} {lower:?}");
    assert!(upper.rotation.angle_between(elbow.rotation) < 0.05 && lower.rotation.angle_between(Quat::IDENTITY) < 0.08);

    rig.clients[0].app.world_mut().despawn(tracked[1]);
    rig.run(1.5);
    let id = rig.replica(1, avatar).get::<Replica>().unwrap().id();
    let drawn = rig.clients[1].app.world().resource::<ForerunClient>().receiver().joints(id);
    assert_eq!([0, 1].map(|joint| drawn[joint].unwrap().lost), [false, true]);
}
