//! Replays and kill-cams.

use std::time::Duration;

use bevy::prelude::*;
use bevy_forerun::forerun_replay::{Player, RecentPlay, ReplayWriter};
use bevy_forerun::prelude::*;
use bevy_forerun::{Channels, KillCam, Playback, Pulsed, ReplayRecording, Replayed};
use forerun::Kind;

use crate::channels::{GEAR, HORN, channels_of, plugin};
use crate::rig::{Cuts, Path, Rig, app, circle};
use crate::transports::Bare;

fn replayed(app: &mut App) -> Vec<(Entity, Transform)> {
    let mut all = app.world_mut().query_filtered::<(Entity, &Transform), With<Replayed>>();
    all.iter(app.world()).map(|(entity, transform)| (entity, *transform)).collect()
}

#[test]
fn a_servers_replay_plays_into_another_world_at_any_speed_and_can_be_sought() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let mut rig = <Rig>::of(app::<Bare>(&plugin()), vec![]);
    rig.server.insert_resource(ReplayRecording::of_server(ReplayWriter::builder().create(&path).unwrap()));
    let giant = Path(|seconds| circle(seconds).with_scale(Vec3::splat(2.0)));
    let car = rig.spawn((giant, Channels::default().with(GEAR, 4)));
    rig.messages::<Pulsed>(2.0, |rig, frame| {
        _ = (frame % 30 == 10).then(|| channels_of(&mut rig.edit(car)).pulse(HORN))
    });
    rig.edit(car).despawn();
    rig.run(0.5);
    rig.server.world_mut().remove_resource::<ReplayRecording>().unwrap().finish().unwrap();

    let mut rig = <Rig>::of(app::<Bare>(&ForerunPlugin::default()), vec![]);
    let mut player = Player::open(&path).unwrap();
    player.set_speed(2.0).unwrap();
    rig.server.insert_resource(Playback::new(player));
    let [pulses, ..] = rig.messages::<Pulsed>(0.9, |_, _| {});
    let (entity, transform) = replayed(&mut rig.server)[0];
    let playback = rig.server.world().resource::<Playback>();
    let truth = circle(playback.player().time().as_secs() as f32);
    assert!(transform.translation.distance(truth.translation) < 0.1 && transform.scale == Vec3::splat(2.0));
    assert_eq!((playback.entity(car), playback.is_at_end()), (Some(entity), false));
    assert_eq!(channels_of(&mut rig.edit(entity)).get(GEAR), Some(4.0));
    assert!(pulses.len() == 4 && pulses.iter().all(|it| (it.entity, it.kind) == (Some(entity), Kind::named("car"))));

    rig.server.world_mut().resource_mut::<Playback>().player_mut().seek(forerun::Time::from_secs(0.5));
    rig.frame();
    let cuts = &rig.server.world().resource::<Cuts>().0;
    assert!(matches!(cuts[..], [cut] if cut.distance(circle(0.5).translation) < 0.1), "{cuts:?}");
    rig.run(1.5);
    assert!(rig.server.world().resource::<Playback>().is_at_end() && replayed(&mut rig.server).is_empty());
}

#[test]
fn a_kill_cam_of_either_end_plays_beside_the_live_game_until_it_is_removed() {
    let mut rig = <Rig>::new();
    rig.server.insert_resource(KillCam::of_server(RecentPlay::new(Duration::from_secs(1))));
    rig.clients[1].app.insert_resource(KillCam::of_client(RecentPlay::new(Duration::from_secs(1))));
    let car = rig.spawn(Path(circle));
    rig.run(3.0);
    // The second replaces the first while that is playing.
    for of_server in [true, false] {
        let app = if of_server { &rig.server } else { &rig.clients[1].app };
        let player = Player::from_bytes(app.world().resource::<KillCam>().to_bytes()).unwrap();
        rig.clients[0].app.insert_resource(Playback::new(player));
        rig.run(0.5);
        let past = circle(rig.server.world().resource::<Time>().elapsed_secs() - 1.0).translation;
        let shown = replayed(&mut rig.clients[0].app);
        assert!(matches!(shown[..], [(_, at)] if at.translation.distance(past) < 0.8), "{shown:?} and {past}");
        assert!(rig.replicated(0) == [car] && rig.error(0, car) < 0.3);
    }
    rig.clients[0].app.world_mut().remove_resource::<Playback>();
    rig.frame();
    assert!(replayed(&mut rig.clients[0].app).is_empty());
}

#[test]
fn a_clients_replay_goes_on_across_a_reconnect() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let mut rig = <Rig>::new();
    rig.clients[0].app.insert_resource(ReplayRecording::of_client(ReplayWriter::builder().create(&path).unwrap()));
    rig.spawn(Path(circle));
    rig.run(1.0);
    rig.disconnect(0);
    rig.run(0.5);
    rig.connect(0);
    rig.run(1.0);
    rig.clients[0].app.world_mut().remove_resource::<ReplayRecording>().unwrap().finish().unwrap();

    rig.clients[1].app.insert_resource(Playback::new(Player::open(&path).unwrap()));
    let counts = [0.8, 0.5, 1.0].map(|seconds| {
        rig.run(seconds);
        replayed(&mut rig.clients[1].app).len()
    });
    assert_eq!(counts, [1, 0, 1]);
}
