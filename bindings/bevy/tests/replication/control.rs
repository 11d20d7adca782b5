//! A client that predicts its player, while the server stays the authority.

use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::{Channels, Confirmed, Controlled, ControlledBy, InputReceived, LastInput, Smoothed};

use crate::channels::{GEAR, channels_of, plugin};
use crate::rig::Rig;
use crate::transports::Transport;

/// Every input is one step forward, so the newest number says all.
fn step(transform: &mut Transform, inputs: u32) {
    (0..inputs).for_each(|_| transform.translation.z -= 0.07);
}

fn serve(mut inputs: MessageReader<InputReceived>, player: Single<(&mut Transform, &mut LastInput)>) {
    let (mut transform, mut last) = player.into_inner();
    for input in inputs.read().map(|input| u32::from_le_bytes(input.bytes[..].try_into().unwrap())) {
        step(&mut transform, input.saturating_sub(last.0));
        last.0 = last.0.max(input);
    }
}

/// How far each confirmation moved the prediction.
#[derive(Resource, Default)]
struct Misses(Vec<f32>);

fn predict(
    player: Single<(&mut Transform, &mut Controlled)>,
    (mut client, mut misses): (ResMut<ForerunClient>, ResMut<Misses>),
    mut confirmations: MessageReader<Confirmed>,
    mut input: Local<u32>,
) {
    let (mut transform, mut controlled) = player.into_inner();
    for confirmed in confirmations.read() {
        let before = std::mem::replace(&mut *transform, confirmed.transform);
        step(&mut transform, *input - confirmed.input);
        controlled.correct(&before, &transform);
        misses.0.push(before.translation.distance(transform.translation));
    }
    *input += 1;
    step(&mut transform, 1);
    client.send_input(input.to_le_bytes());
}

/// A rig in which the first client controls a player, with the child that draws it there.
fn with_player<T: Transport>() -> (Rig<T>, Entity, Entity) {
    let mut rig = Rig::<T>::with(&plugin());
    rig.server.add_systems(Update, serve);
    rig.clients[0].app.init_resource::<Misses>().add_systems(Update, predict);
    let start = Transform::from_xyz(0.123, 0.0, 0.0);
    let player = rig.spawn((start, Channels::default(), ControlledBy(rig.viewer(0)), LastInput(0)));
    rig.run(1.0);
    let replica = rig.replica(0, player).id();
    let model = rig.clients[0].app.world_mut().spawn((Smoothed, ChildOf(replica))).id();
    (rig, player, model)
}

fn take_misses<T: Transport>(rig: &mut Rig<T>) -> Vec<f32> {
    std::mem::take(&mut rig.clients[0].app.world_mut().resource_mut::<Misses>().0)
}

/// The largest move sideways that the first client draws in one frame of the next second, and where it ends.
fn sideways<T: Transport>(rig: &mut Rig<T>, player: Entity, model: Entity) -> (f32, f32) {
    let drawn = |rig: &mut Rig<T>| {
        (rig.drawn(0, player) * *rig.clients[0].app.world().get::<Transform>(model).unwrap()).translation.x
    };
    (0..60).fold((0.0, drawn(rig)), |(largest, last), _| {
        rig.frame();
        (largest.max((drawn(rig) - last).abs()), drawn(rig))
    })
}

pub fn a_controller_predicts_exactly_and_a_shove_is_smoothed<T: Transport>() {
    let (mut rig, player, model) = with_player::<T>();
    assert!(rig.replica(0, player).contains::<Controlled>() && !rig.replica(1, player).contains::<Controlled>());
    take_misses(&mut rig);
    rig.run(2.0);
    let misses = take_misses(&mut rig);
    assert!((15..=21).contains(&misses.len()) && misses.iter().all(|&miss| miss == 0.0), "{misses:?}");
    assert!(rig.drawn(0, player).translation.z < rig.truth(player).translation.z && rig.error(1, player) < 0.5);

    rig.edit(player).get_mut::<Transform>().unwrap().translation.x = 1.0;
    let (largest, end) = sideways(&mut rig, player, model);
    assert!(largest < 0.15 && end == 1.0, "{largest} m in a frame, to {end}");
    rig.edit(player).insert(Teleport).get_mut::<Transform>().unwrap().translation.x = 2.0;
    assert_eq!(sideways(&mut rig, player, model), (1.0, 2.0));
}

pub fn a_controller_gets_channels_and_scale_and_then_hands_back_with_no_jump<T: Transport>() {
    let (mut rig, player, model) = with_player::<T>();
    channels_of(&mut rig.edit(player)).set(GEAR, 3);
    rig.edit(player).get_mut::<Transform>().unwrap().scale.y = 0.5;
    rig.run(1.0);
    assert_eq!((channels_of(&mut rig.replica(0, player)).get(GEAR), rig.drawn(0, player).scale.y), (Some(3.0), 0.5));

    rig.edit(player).remove::<ControlledBy>().get_mut::<Transform>().unwrap().translation.x = 1.0;
    let (largest, end) = sideways(&mut rig, player, model);
    assert!(largest < 0.3 && (end - 1.0).abs() < 0.1, "{largest} m in a frame, to {end}");
    assert!(!rig.replica(0, player).contains::<Controlled>() && rig.error(0, player) < 0.15);
}

#[test]
fn an_owner_outranks_a_controller_and_a_disconnect_ends_control() {
    let mut rig = <Rig>::new();
    let (first, second) = (rig.viewer(0), rig.viewer(1));
    let car = rig.spawn((ControlledBy(first), OwnedBy(second)));
    let roles = |rig: &mut Rig| {
        rig.run(1.0);
        (rig.replica(0, car).contains::<Controlled>(), rig.replica(1, car).contains::<Owned>())
    };
    assert_eq!(roles(&mut rig), (false, true));
    rig.edit(car).remove::<OwnedBy>();
    assert_eq!(roles(&mut rig), (true, false));
    rig.disconnect(0);
    rig.run(0.1);
    rig.connect(0);
    assert_eq!((roles(&mut rig), rig.edit(car).contains::<ControlledBy>()), ((false, false), false));
}

#[test]
fn a_confirmation_is_in_the_games_units_and_comes_at_the_chosen_interval() {
    let plugin = ForerunPlugin::default().with_units_per_metre(100.0);
    let mut rig = <Rig>::with(&plugin.with_confirmation_interval(std::time::Duration::from_millis(500)));
    let (mut dynamics, transform) = (Dynamics::default(), Transform::from_xyz(1234.567, -0.001, 9.0));
    (dynamics.velocity, dynamics.extras) = (Some(Vec3::Y * 250.0), vec![0.3]);
    rig.spawn((transform, dynamics.clone(), ControlledBy(rig.viewer(0)), LastInput(7)));
    let [_, own, other] = rig.messages::<Confirmed>(3.0, |_, _| {});
    assert!((5..=7).contains(&own.len()) && other.is_empty(), "{own:?}");
    assert!(own.iter().all(|it| (it.input, it.transform, &it.dynamics) == (7, transform, &dynamics)), "{own:?}");
}
