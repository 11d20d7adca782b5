//! Ends of different builds.

use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::{PacketRefused, ProfileLacking};
use forerun::{Config, Extra, Kind, Profile, Replication, Setting};

use crate::channels::config;
use crate::rig::{Path, Rig, app, circle};
use crate::transports::{Bare, Transport};

pub fn an_old_client_plays_on_and_is_handed_the_profile<T: Transport>() {
    let profile = Profile::from_bytes(include_bytes!("../../../../crates/forerun/tests/fixtures/cars-v2.profile"));
    let profile = profile.unwrap();
    let new = ForerunPlugin::new(&Config::builder().profile(&profile).build().unwrap());
    let mut rig = Rig::<T>::of(app::<T>(&new), vec![app::<T>(&ForerunPlugin::default()), app::<T>(&new)]);
    let car = rig.spawn(Path(circle));
    let [server, old, current] = rig.messages::<ProfileLacking>(1.5, |_, _| {});
    assert!(matches!(server[..], [told] if told.connection == rig.viewer(0)) && old.len() == 1 && current.is_empty());

    let replica = rig.replica(0, car).id();
    rig.clients[0].app.world_mut().resource_mut::<ForerunClient>().set_profile(&profile).unwrap();
    assert_eq!(rig.mean(1.0, |rig| f32::from(rig.error(0, car) > 0.4)), 0.0);
    assert!(!rig.server.world().resource::<ForerunServer>().stats(rig.viewer(0)).unwrap().lacks_profile);
    assert!(rig.replica(0, car).id() == replica && rig.cuts(0).is_empty());

    rig.disconnect(0);
    rig.run(0.1);
    rig.connect(0);
    assert!(rig.messages::<ProfileLacking>(1.5, |_, _| {}).iter().all(Vec::is_empty) && rig.error(0, car) < 0.4);
}

/// Asserts that an end was told of the cars' extra numbers, and of no other mismatch.
fn assert_told(refusals: &[PacketRefused]) {
    let mut mismatches = refusals.iter().filter_map(|refused| refused.mismatch.as_ref()).peekable();
    assert!(mismatches.peek().is_some(), "{refusals:?}");
    assert!(mismatches.all(|it| (it.name.as_deref(), it.setting) == (Some("car"), Setting::Extras)), "{refusals:?}");
}

pub fn both_ends_name_the_kind_that_they_disagree_on_and_the_rest_plays_on<T: Transport>() {
    let new = Config::builder().kind(Kind::named("car"), Replication::default().extra(Extra::Stepped));
    let [new, old] = [new.build().unwrap(), config(Replication::default())].map(|it| ForerunPlugin::new(&it));
    let mut rig = Rig::<T>::of(app::<T>(&new), vec![app::<T>(&old), app::<T>(&new)]);
    let (car, post) = (rig.spawn(Path(circle)), rig.spawn(ReplicateTransform::kind("post")));
    rig.messages::<PacketRefused>(2.0, |_, _| {})[..2].iter().for_each(|refusals| assert_told(refusals));
    assert_eq!((rig.replicated(0), rig.replicated(1)), (vec![post], vec![car, post]));
}

#[test]
fn both_ends_name_a_disagreement_on_what_an_owner_sends() {
    let [plain, extra] = [Replication::default(), Replication::default().extra(Extra::Stepped)]
        .map(|car| ForerunPlugin::default().with_upstream(&config(car)));
    let mut rig = <Rig>::of(app::<Bare>(&plain), vec![app::<Bare>(&extra), app::<Bare>(&plain)]);
    rig.spawn(OwnedBy(rig.viewer(0)));
    rig.messages::<PacketRefused>(2.0, |_, _| {})[..2].iter().for_each(|refusals| assert_told(refusals));
}
