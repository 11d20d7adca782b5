//! Bevy's own ways: fixed steps, hierarchies, virtual time, change detection and pixels.

use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::viewer_id;
use forerun::{Config, Extra, Interest, Replication};

use crate::rig::{Path, Rig, app, circle};
use crate::transports::Bare;

fn updates(rig: &Rig, entity: Entity) -> u64 {
    rig.server.world().resource::<ForerunServer>().entity_stats(rig.viewer(0), entity).unwrap().updates
}

#[test]
fn what_a_fixed_step_moves_is_dated_by_that_step() {
    #[derive(Component)]
    struct Stepped;
    #[derive(Component)]
    struct Turned;

    // These curves follow a steady speed and turn exactly, so an update means that a state was misdated.
    let config = Config::builder().replication(Replication::default().predictor_named("adaptive")).build().unwrap();
    let mut rig = <Rig>::with(&ForerunPlugin::new(&config));
    rig.server
        .insert_resource(Time::<Fixed>::from_hz(25.0))
        .add_systems(FixedUpdate, |mut stepped: Query<&mut Transform, With<Stepped>>, time: Res<Time>| {
            stepped.iter_mut().for_each(|mut transform| transform.translation.x += 20.0 * time.delta_secs());
        })
        .add_systems(Update, |mut turned: Query<&mut Transform, With<Turned>>| {
            turned.iter_mut().for_each(|mut transform| transform.rotate_y(0.001));
        });
    let entities = [rig.spawn(Stepped), rig.spawn((Stepped, Turned, FixedStep)), rig.spawn((Stepped, Turned))];
    rig.run(1.0);
    let before = entities.map(|entity| updates(&rig, entity));
    rig.run(3.0);
    let [plain, marked, misdated] = [0, 1, 2].map(|n| updates(&rig, entities[n]) - before[n]);
    assert!(
        plain <= 3 && marked <= 4 && misdated > 2 * plain.max(marked).max(1),
        "{plain}, {marked} and {misdated} updates"
    );
}

#[test]
fn a_rider_does_not_slip_whether_or_not_its_replica_has_a_parent() {
    let mut rig = <Rig>::new();
    let platform = rig.spawn(Path(|seconds| circle(3.0 * seconds.sin())));
    let seat = Vec3::new(1.0, 1.0, 2.0);
    let rider = rig.spawn((Transform::from_translation(seat), ChildOf(platform)));
    rig.run(1.0);
    let parent = rig.replica(1, platform).id();
    rig.replica(1, rider).insert(ChildOf(parent));
    let before = updates(&rig, rider);
    let loose = rig.mean(2.0, |rig| rig.drawn(0, rider).translation.distance(rig.drawn(0, platform) * seat));
    let parented = rig.mean(2.0, |rig| rig.drawn(1, rider).translation.distance(seat));
    assert!(loose < 0.05 && parented < 0.05, "{loose} m and {parented} m");
    assert!(updates(&rig, rider) - before <= 2);
}

#[test]
fn replicas_follow_slow_motion_and_a_pause() {
    let mut rig = <Rig>::new();
    let car = rig.spawn(Path(circle));
    rig.run(1.0);
    rig.server.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(0.25);
    rig.run(1.5);
    // The velocity stays in the game's time.
    rig.replica(0, car).insert(DrawnPose::default());
    assert!(rig.mean(1.0, |rig| rig.error(0, car)) < 0.12);
    let speed_error = |rig: &mut Rig| (rig.replica(0, car).get::<DrawnPose>().unwrap().velocity.length() - 10.0).abs();
    assert!(rig.mean(2.0, speed_error) < 0.5);
    rig.server.world_mut().resource_mut::<Time<Virtual>>().pause();
    rig.run(1.0);
    assert!(rig.mean(1.5, |rig| rig.error(0, car)) < 0.2);
}

#[test]
fn a_replica_at_rest_is_not_marked_as_changed() {
    let mut rig = <Rig>::new();
    let (parked, moving) = (rig.spawn(Transform::from_xyz(1.0, 2.0, 3.0)), rig.spawn(Path(circle)));
    rig.run(1.5);
    let changed =
        |rig: &mut Rig| [parked, moving].map(|e| rig.replica(0, e).get_ref::<Transform>().unwrap().last_changed());
    let before = changed(&mut rig);
    rig.run(0.5);
    let after = changed(&mut rig);
    assert!(before[0] == after[0] && before[1] != after[1]);
}

#[test]
fn pixels_velocities_and_extra_numbers_arrive_in_the_games_units() {
    let config = Config::builder().replication(Replication::default().extra(Extra::Stepped)).build().unwrap();
    let mut rig = <Rig>::with(&ForerunPlugin::new(&config).with_units_per_metre(100.0));
    let mut dynamics = Dynamics::default();
    (dynamics.velocity, dynamics.extras) = (Some(Vec3::Y * 900.0), vec![4.0]);
    let ship = rig.spawn((Path(|seconds| Transform::from_xyz(0.0, 900.0 * seconds, 0.0)), dynamics));
    rig.run(1.0);
    rig.replica(0, ship).insert(DrawnPose::default());
    assert!(rig.mean(1.0, |rig| rig.error(0, ship)) < 12.0);
    let drawn = *rig.replica(0, ship).get::<DrawnPose>().unwrap();
    assert!((drawn.velocity.y - 900.0).abs() < 50.0 && drawn.extras[0] == 4.0, "{drawn:?}");
}

#[test]
fn what_is_far_from_the_focus_is_out_of_view() {
    let mut rig = <Rig>::new();
    let (player, post, viewer) = (rig.spawn(()), rig.spawn(Transform::from_xyz(10.0, 0.0, 0.0)), rig.viewer(0));
    rig.edit(viewer).insert(Focus(player));
    let mut server = rig.server.world_mut().resource_mut::<ForerunServer>();
    server.sender_mut().set_interest(viewer_id(viewer), Interest::Within(50.0)).unwrap();
    for (x, is_out) in [(0.0, false), (500.0, true), (0.0, false)] {
        rig.edit(player).insert(Transform::from_xyz(x, 0.0, 0.0));
        rig.run(1.0);
        assert_eq!([0, 1].map(|client| rig.replica(client, post).contains::<OutOfView>()), [is_out, false]);
    }
}

#[test]
fn a_transform_that_is_not_finite_is_left_out_until_it_is() {
    let mut rig = <Rig>::new();
    let broken = Transform::from_xyz(f32::NAN, 0.0, 0.0);
    let (from_birth, later) = (rig.spawn(broken), rig.spawn(()));
    rig.run(0.5);
    rig.edit(later).insert(broken);
    rig.run(0.5);
    assert_eq!((rig.replicated(0), rig.drawn(0, later).translation), (vec![later], Vec3::ZERO));
    for entity in [from_birth, later] {
        rig.edit(entity).insert((Transform::from_xyz(7.0, 0.0, 0.0), Teleport));
    }
    rig.run(0.5);
    assert!(rig.error(0, from_birth) < 0.1 && rig.error(0, later) < 0.1);
}

#[test]
fn an_observer_may_despawn_a_replica_as_it_arrives() {
    let mut rig = <Rig>::new();
    rig.clients[0].app.add_observer(|added: On<Add, Replica>, mut commands: Commands| {
        commands.entity(added.entity).despawn();
    });
    let car = rig.spawn((Path(circle), OwnedBy(rig.viewer(0))));
    rig.run(1.0);
    assert_eq!((rig.replicated(0), rig.replicated(1)), (vec![], vec![car]));
}

#[test]
fn a_crowd_of_viewers_is_packed_on_the_task_pool() {
    let app = || app::<Bare>(&ForerunPlugin::default());
    let mut rig = <Rig>::of(app(), (0..20).map(|_| app()).collect());
    let post = rig.spawn(Transform::from_xyz(1.0, 2.0, 3.0));
    rig.run(0.5);
    assert!((0..20).all(|client| rig.error(client, post) < 0.1));
}

#[cfg(feature = "replicon")]
#[test]
fn a_replica_is_found_again_when_replicon_brings_its_entity_back() {
    use bevy_replicon::prelude::{AppVisibilityExt, VisibilityFilter};

    use crate::transports::Replicon;

    #[derive(Component)]
    #[component(immutable)]
    struct Secret;

    impl VisibilityFilter for Secret {
        type ClientComponent = Self;
        type Scope = Entity;

        fn is_visible(&self, _: Entity, clearance: Option<&Self>) -> bool {
            clearance.is_some()
        }
    }

    let [mut server, client] = [(); 2].map(|()| app::<Replicon>(&ForerunPlugin::default()));
    server.add_visibility_filter::<Secret>();
    let mut rig = Rig::<Replicon>::of(server, vec![client]);
    let car = rig.spawn(Path(circle));
    rig.run(1.0);
    let first = rig.replica(0, car).id();
    rig.edit(car).insert(Secret);
    rig.run(0.5);
    assert_eq!(rig.replicated(0), []);
    rig.edit(car).remove::<Secret>();
    rig.run(0.5);
    assert!(rig.replica(0, car).id() != first && rig.error(0, car) < 0.3);
}
