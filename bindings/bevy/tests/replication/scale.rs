//! Scale, which needs no code.

use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::viewer_id;
use forerun::{Channel, Config, Replication};

use crate::rig::{Path, Rig, circle};
use crate::transports::Transport;

fn scaled(scale: f32) -> Transform {
    Transform::from_scale(Vec3::splat(scale))
}

/// Along x: on the server, and then on each client.
fn everywhere<T: Transport>(rig: &mut Rig<T>, entity: Entity) -> [f32; 3] {
    [rig.truth(entity), rig.drawn(0, entity), rig.drawn(1, entity)].map(|transform| transform.scale.x)
}

pub fn scale_comes_with_the_replica_and_follows_the_server<T: Transport>() {
    const ODD: Vec3 = Vec3::new(0.01, -1.0, 250.0);
    let mut rig = Rig::<T>::new();
    rig.clients[0].app.add_observer(|added: On<Add, Replica>, transforms: Query<&Transform>| {
        assert!(transforms.get(added.entity).unwrap().scale.abs_diff_eq(ODD, 0.001));
    });
    let balloon = rig.spawn(Transform::from_scale(ODD));
    rig.run(1.0);
    rig.edit(balloon).insert(Path(|seconds| scaled(2.0 + 0.5 * seconds.sin())));
    rig.run(1.0);
    let error = rig.mean(2.0, |rig| (rig.drawn(1, balloon).scale - rig.truth(balloon).scale).abs().max_element());
    assert!(error < 0.05, "{error}");
    rig.edit(balloon).remove::<Path>().insert(Transform::IDENTITY);
    rig.run(1.0);
    assert_eq!([0, 1].map(|client| rig.drawn(client, balloon).scale), [Vec3::ONE; 2]);
}

pub fn an_owners_scale_goes_up_once_it_changes<T: Transport>() {
    let mut rig = Rig::<T>::new();
    rig.clients[0].app.add_systems(Update, |mut new: Query<&mut Transform, Added<Replica>>| {
        new.iter_mut().for_each(|mut transform| transform.scale = Vec3::splat(3.0));
    });
    let car = rig.spawn(OwnedBy(rig.viewer(0)));
    rig.run(1.0);
    assert_eq!(everywhere(&mut rig, car), [1.0, 3.0, 1.0], "dressing a replica is no claim");
    rig.replica(0, car).insert(scaled(0.5));
    rig.run(1.0);
    assert_eq!(everywhere(&mut rig, car), [0.5; 3]);
    rig.edit(car).insert((Transform::IDENTITY, Teleport));
    rig.run(1.0);
    assert_eq!(everywhere(&mut rig, car), [1.0; 3]);
    rig.edit(car).insert(scaled(2.0));
    rig.run(1.0);
    let [server, _, other] = everywhere(&mut rig, car);
    assert_eq!([server, other], [2.0; 2], "it is the server's again");
}

#[test]
fn a_child_has_its_scale_in_the_world_whether_or_not_its_replica_has_a_parent() {
    let mut rig = <Rig>::new();
    let platform = rig.spawn(scaled(4.0));
    let riders = [0.25, 0.5].map(|scale| rig.spawn((scaled(scale).with_translation(Vec3::X), ChildOf(platform))));
    rig.run(1.0);
    let parent = rig.replica(1, platform).id();
    riders.iter().for_each(|&rider| _ = rig.replica(1, rider).insert(ChildOf(parent)));
    rig.run(0.1);
    assert_eq!(riders.map(|rider| everywhere(&mut rig, rider)), [[0.25, 1.0, 0.25], [0.5, 2.0, 0.5]]);
    assert!(rig.error(1, riders[0]) < 0.05 && (rig.drawn(0, riders[0]).translation.x - 4.0).abs() < 0.1);

    rig.edit(platform).insert(scaled(0.0));
    rig.run(1.0);
    assert!(rig.drawn(1, platform).scale == Vec3::ZERO && rig.drawn(1, riders[0]).is_finite());
}

#[test]
fn a_shot_finds_the_scale_of_the_drawn_time_even_after_a_despawn() {
    let mut rig = <Rig>::new();
    let targets = [rig.spawn(()), rig.spawn(scaled(2.0))];
    rig.run(1.0);
    let tokens = targets.map(|target| {
        let replica = rig.replica(0, target).id();
        let world = rig.clients[0].app.world();
        world.resource::<ForerunClient>().token(world.get(replica).unwrap()).unwrap()
    });
    rig.run(0.1);
    targets.iter().for_each(|&target| _ = rig.edit(target).insert(scaled(5.0)));
    rig.run(0.1);
    rig.edit(targets[1]).despawn();
    let server = rig.server.world().resource::<ForerunServer>();
    let seen = tokens.map(|token| server.rewind(rig.viewer(0), &token).unwrap());
    assert_eq!(seen.map(|seen| (seen.scale.x, seen.transform.scale.x)), [(1.0, 1.0), (2.0, 1.0)]);
}

#[test]
fn scale_costs_next_to_nothing_until_it_changes_and_can_be_turned_off() {
    let [with, without] = [ForerunPlugin::default(), ForerunPlugin::default().without_scale()].map(|plugin| {
        let mut rig = <Rig>::with(&plugin);
        let car = rig.spawn(Path(|seconds| circle(3.0 * seconds.sin())));
        rig.run(1.0);
        let bytes = |rig: &Rig| rig.server.world().resource::<ForerunServer>().stats(rig.viewer(0)).unwrap().bytes;
        let before = bytes(&rig);
        rig.run(5.0);
        let spent = bytes(&rig) - before;
        rig.edit(car).remove::<Path>().insert(scaled(2.0));
        rig.run(1.0);
        (spent as f32, rig.drawn(0, car).scale.x)
    });
    assert!(with.0 < 1.05 * without.0 && (with.1, without.1) == (2.0, 1.0), "{with:?} against {without:?}");
}

#[test]
fn the_smallest_packets_and_budgets_and_the_fullest_kinds_still_work() {
    let with = |count| (0..count).fold(Replication::default(), |kind, n| kind.channel(&format!("c{n}"), Channel::Flag));
    for (packet_size, channels, budget) in [(300, 8, 300), (1200, 64, 1000)] {
        let config = Config::builder().packet_size(packet_size).kind_named("car", with(0));
        let config = config.kind_named("full", with(channels)).build().unwrap();
        let mut rig = <Rig>::with(&ForerunPlugin::new(&config).with_upstream(&config));
        let viewer = viewer_id(rig.viewer(0));
        rig.server.world_mut().resource_mut::<ForerunServer>().sender_mut().set_budget(viewer, Some(budget)).unwrap();
        let entities = ["car", "other", "full"].map(|kind| rig.spawn((ReplicateTransform::kind(kind), scaled(2.0))));
        rig.run(2.0);
        assert_eq!(entities.map(|entity| rig.drawn(0, entity).scale.x), [2.0, 2.0, 1.0]);
    }
}
