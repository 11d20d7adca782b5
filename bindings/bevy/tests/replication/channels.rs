//! Channels and pulses, from the server and from owners.

use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::{Channels, Pulsed};
use forerun::{Channel, ChannelId, Config, Delay, Kind, Replication};

use crate::rig::{Path, Rig, app, circle};
use crate::transports::{Bare, Transport};

pub const GEAR: ChannelId = ChannelId::named("gear");
pub const HORN: ChannelId = ChannelId::named("horn");
const FUEL: ChannelId = ChannelId::named("fuel");

fn controls() -> Replication {
    Replication::default().channel("gear", Channel::Integer).channel("horn", Channel::Pulse)
}

pub fn config(car: Replication) -> Config {
    Config::builder().kind_named("car", car).build().unwrap()
}

/// An owner may change gear and sound the horn, but the fuel is the server's.
pub fn plugin() -> ForerunPlugin {
    ForerunPlugin::new(&config(controls().channel("fuel", Channel::Smooth(0.01)))).with_upstream(&config(controls()))
}

pub fn channels_of<'a>(entity: &'a mut EntityWorldMut) -> Mut<'a, Channels> {
    entity.get_mut().unwrap()
}

/// On the server, and then on each client.
fn everywhere<T: Transport>(rig: &mut Rig<T>, car: Entity, channel: ChannelId) -> [f64; 3] {
    let [first, second] = [0, 1].map(|client| channels_of(&mut rig.replica(client, car)).get(channel));
    [channels_of(&mut rig.edit(car)).get(channel), first, second].map(Option::unwrap)
}

pub fn channels_come_with_the_replica_and_follow_the_server<T: Transport>() {
    let mut rig = Rig::<T>::with(&plugin());
    rig.clients[0].app.add_observer(|added: On<Add, Replica>, channels: Query<&Channels>| {
        assert_eq!(channels.get(added.entity).unwrap().get(GEAR), Some(-1.0));
    });
    let car = rig.spawn(Channels::default().with(GEAR, -1));
    rig.run(1.0);
    channels_of(&mut rig.edit(car)).set(FUEL, 0.75);
    rig.run(1.0);
    assert_eq!([GEAR, FUEL].map(|channel| everywhere(&mut rig, car, channel)), [[-1.0; 3], [0.75; 3]]);

    let changed = |rig: &mut Rig<T>| rig.replica(0, car).get_ref::<Channels>().unwrap().last_changed();
    let before = changed(&mut rig);
    rig.run(0.2);
    assert_eq!(changed(&mut rig), before);
}

pub fn every_pulse_fires_once_even_in_the_frame_of_a_despawn<T: Transport>() {
    let mut rig = Rig::<T>::with(&plugin());
    let car = rig.spawn((Path(circle), Channels::default()));
    rig.run(1.0);
    let replicas = [0, 1].map(|client| rig.replica(client, car).id());
    let [_, heard @ ..] = rig.messages::<Pulsed>(3.0, |rig, frame| {
        (0..frame % 3 * usize::from(frame < 120)).for_each(|_| channels_of(&mut rig.edit(car)).pulse(HORN));
    });
    for (pulses, replica) in heard.iter().zip(replicas) {
        assert_eq!(pulses.len(), 120);
        assert!(pulses.iter().all(|it| (it.entity, it.kind, it.channel) == (Some(replica), Kind::named("car"), HORN)));
    }

    let end = rig.truth(car).translation;
    channels_of(&mut rig.edit(car)).pulse(HORN);
    rig.edit(car).despawn();
    for pulses in &rig.messages::<Pulsed>(1.0, |_, _| {})[1..] {
        assert!(matches!(pulses[..], [last] if last.transform.translation.distance(end) < 1.5), "{pulses:?} at {end}");
    }
}

pub fn an_owner_sets_channels_and_fires_pulses_until_it_is_overruled<T: Transport>() {
    let mut rig = Rig::<T>::with(&plugin());
    let car = rig.spawn((Channels::default().with(GEAR, 2).with(FUEL, 1), OwnedBy(rig.viewer(0))));
    rig.run(1.0);
    assert_eq!(everywhere(&mut rig, car, GEAR), [2.0; 3]);

    channels_of(&mut rig.replica(0, car)).set(GEAR, 0);
    let heard = rig.messages::<Pulsed>(2.0, |rig, frame| {
        (frame < 20).then(|| channels_of(&mut rig.replica(0, car)).pulse(HORN));
    });
    assert_eq!((heard.map(|pulses| pulses.len()), everywhere(&mut rig, car, GEAR)), ([20, 0, 20], [0.0; 3]));

    channels_of(rig.edit(car).insert(Teleport)).set(GEAR, 5);
    assert_eq!(rig.mean(1.0, |rig| channels_of(&mut rig.edit(car)).get(GEAR).unwrap() as f32), 5.0);
    assert_eq!([GEAR, FUEL].map(|channel| everywhere(&mut rig, car, channel)), [[5.0; 3], [1.0; 3]]);
}

#[test]
fn a_handover_does_not_undo_the_servers_last_change_when_the_owner_draws_late() {
    let late = controls().delay(Delay::Fixed(std::time::Duration::from_millis(300)));
    let mut rig = <Rig>::with(&ForerunPlugin::new(&config(late)).with_upstream(&config(controls())));
    let car = rig.spawn(Channels::default().with(GEAR, 1));
    rig.run(1.0);
    let owner = OwnedBy(rig.viewer(0));
    channels_of(rig.edit(car).insert(owner)).set(GEAR, 2);
    assert_eq!(rig.mean(1.0, |rig| channels_of(&mut rig.edit(car)).get(GEAR).unwrap() as f32), 2.0);
    assert_eq!(everywhere(&mut rig, car, GEAR), [2.0; 3]);
}

#[test]
fn an_owner_cannot_set_a_channel_that_only_its_own_upstream_config_declares() {
    let strict = plugin().with_upstream(&config(Replication::default().channel("fuel", Channel::Smooth(0.01))));
    let eager = plugin().with_upstream(&config(controls().channel("fuel", Channel::Smooth(0.01))));
    let mut rig = <Rig>::of(app::<Bare>(&strict), vec![app::<Bare>(&eager), app::<Bare>(&strict)]);
    let car = rig.spawn((Channels::default().with(GEAR, 2), OwnedBy(rig.viewer(0))));
    rig.run(1.0);
    rig.replica(0, car).insert(Channels::default().with(GEAR, 6).with(FUEL, 0.5));
    let heard = rig.messages::<Pulsed>(1.0, |rig, _| channels_of(&mut rig.replica(0, car)).pulse(HORN));
    assert!(heard.iter().all(Vec::is_empty));
    assert_eq!([GEAR, FUEL].map(|channel| everywhere(&mut rig, car, channel)), [[2.0, 6.0, 2.0], [0.5; 3]]);
}

#[test]
fn a_value_that_a_channel_cannot_hold_stops_nothing_else() {
    let mut rig = <Rig>::with(&plugin());
    let channels = Channels::default().with(GEAR, f64::NAN).with(ChannelId::named("unknown"), 1).with(FUEL, 0.5);
    let car = rig.spawn((Path(circle), channels));
    rig.run(1.0);
    let drawn = channels_of(&mut rig.replica(0, car)).clone();
    assert!([GEAR, FUEL].map(|channel| drawn.get(channel)) == [Some(0.0), Some(0.5)] && rig.error(0, car) < 0.3);
}
