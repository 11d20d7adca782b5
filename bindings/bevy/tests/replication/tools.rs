//! What tells a developer how things are going: errors, diagnostics and recordings.

use std::sync::Arc;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::{Corrected, ForerunDiagnosticsPlugin, PacketRefused};
use forerun::obstacles::Scenery;
use forerun::{Cause, Config, Extra, PacketError, Replication};

use crate::rig::{Path, Rig, app, circle};
use crate::transports::{Bare, Transport};

fn refusals(app: &mut App) -> Vec<PacketError> {
    app.world_mut().resource_mut::<Messages<PacketRefused>>().drain().map(|refused| refused.error).collect()
}

#[test]
fn ends_with_different_configs_are_told_so() {
    let other = Config::builder().replication(Replication::default().extra(Extra::Stepped)).build().unwrap();
    let mut rig = <Rig>::of(app::<Bare>(&ForerunPlugin::default()), vec![app::<Bare>(&ForerunPlugin::new(&other))]);
    rig.spawn(Path(circle));
    let told = rig.mean(1.0, |rig| f32::from(refusals(&mut rig.clients[0].app).contains(&PacketError::ConfigMismatch)));
    assert!(told > 0.0 && rig.replicated(0).is_empty());
}

#[test]
fn a_level_keeps_replicas_out_even_after_a_reconnect() {
    let mut rig = <Rig>::new();
    let wall = Scenery::builder().cuboid([11.0, 0.0, 0.0], [1.0, 9.0, 9.0], [0.0, 0.0, 0.0, 1.0]).build().unwrap();
    rig.clients[0].app.world_mut().resource_mut::<ForerunClient>().set_level(Some(Arc::new(wall)));
    rig.disconnect(0);
    rig.run(0.1);
    rig.connect(0);
    let ball = rig.spawn(Path(|seconds| Transform::from_xyz(9.9 - (20.0 * (seconds % 2.0 - 1.0)).abs(), 0.0, 0.0)));
    rig.run(0.5);
    let [inside, unaided] =
        [0, 1].map(|client| rig.mean(4.0, |rig| (rig.drawn(client, ball).translation.x - 10.0).max(0.0)));
    assert!(inside == 0.0 && unaided > 0.0, "{inside} against {unaided}");
}

#[test]
fn damaged_packets_are_reported_and_change_nothing() {
    let mut rig = <Rig>::new();
    let (car, viewer) = (rig.spawn(Path(circle)), rig.viewer(0));
    rig.run(1.0);
    for bytes in [&[][..], &[0x80], &[0x80, 1], &[0x80, 2, 9], &[0x80, 7, 7], &[3; 2000]] {
        Bare::give_server(&mut rig.server, viewer, bytes.to_vec());
        Bare::give_client(&mut rig.clients[0].app, bytes.to_vec());
        rig.frame();
        assert_eq!([refusals(&mut rig.server).len(), refusals(&mut rig.clients[0].app).len()], [1, 1], "{bytes:?}");
    }
    assert!(rig.mean(1.0, |rig| rig.error(0, car)) < 0.12);
}

#[test]
fn a_client_that_asks_is_told_of_corrections_in_its_units_even_after_a_reconnect() {
    let mut rig = <Rig>::with(&ForerunPlugin::default().with_units_per_metre(100.0));
    let mut client = rig.clients[0].app.world_mut().resource_mut::<ForerunClient>();
    client.report_corrections(Some(50.0)).unwrap();
    assert!(client.report_corrections(Some(f32::NAN)).is_err());
    rig.disconnect(0);
    rig.run(0.1);
    rig.connect(0);
    let ball = rig.spawn(Path(|seconds| Transform::from_xyz((1000.0 * (seconds % 2.0 - 1.0)).abs(), 0.0, 0.0)));
    rig.spawn(());
    let ([_, asked, other], replica) = (rig.messages::<Corrected>(5.0, |_, _| {}), rig.replica(0, ball).id());
    assert!(asked.iter().all(|it| it.entity == replica && (50.0..1000.0).contains(&it.distance)), "{asked:?}");
    assert!(asked.iter().filter(|it| it.cause == Cause::Unforeseen).count() >= 3 && other.is_empty(), "{asked:?}");
}

#[test]
fn diagnostics_describe_the_link_on_both_ends() {
    let app = || {
        let mut app = app::<Bare>(&ForerunPlugin::default());
        app.add_plugins(ForerunDiagnosticsPlugin);
        app
    };
    let mut rig = <Rig>::of(app(), vec![app(), app()]);
    rig.spawn(Path(|seconds| circle(3.0 * seconds.sin())));
    rig.run(10.0);
    let bytes_per_s = rig.clients[0].app.world().resource::<ForerunClient>().stats().bytes as f64 / 10.0;
    for app in [&rig.server, &rig.clients[0].app] {
        let mean = |path| app.world().resource::<DiagnosticsStore>().get(&path).unwrap().average().unwrap();
        assert!((mean(ForerunDiagnosticsPlugin::BYTES_PER_SECOND) / bytes_per_s - 1.0).abs() < 0.25);
        assert!((95.0..140.0).contains(&mean(ForerunDiagnosticsPlugin::ROUND_TRIP)));
        assert!((0.5..15.0).contains(&mean(ForerunDiagnosticsPlugin::LOSS)));
    }
}

#[cfg(feature = "record")]
mod recording {
    use forerun_trace::{RecordError, Recorder, RecorderBuilder, Trace};

    use super::*;
    use crate::channels::{GEAR, HORN, channels_of, plugin};
    use bevy_forerun::Channels;
    use forerun::ChannelId;

    /// Plays two seconds, the middle of which is paused, with no connection.
    fn record(builder: RecorderBuilder, parts: impl Bundle) -> (Result<(), RecordError>, Trace) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("match.csv");
        let mut rig = <Rig>::of(app::<Bare>(&ForerunPlugin::default()), vec![]);
        rig.server.insert_resource(Recording::new(builder.create(&path).unwrap()));
        rig.server.world_mut().spawn((Path(circle), parts));
        rig.spawn(ReplicateTransform::kind("post"));
        for speed in [1.0, 0.0, 0.0, 1.0] {
            rig.server.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(speed);
            rig.run(0.5);
        }
        let outcome = rig.server.world_mut().remove_resource::<Recording>().unwrap().finish();
        (outcome, forerun_trace::read(&path).unwrap())
    }

    fn steered_car() -> impl Bundle {
        let mut dynamics = Dynamics::default();
        dynamics.inputs.push(-0.5);
        (ReplicateTransform::kind("car"), dynamics)
    }

    #[test]
    fn it_holds_each_state_at_the_games_time() {
        let (outcome, trace) = record(Recorder::builder().inputs(["steer"]), steered_car());
        outcome.unwrap();
        let car = trace.tracks.iter().find(|track| track.kind == "car").unwrap();
        assert_eq!((trace.tracks.len(), car.rows.len()), (2, 60));
        for row in &car.rows {
            let truth = circle(row.time.as_secs() as f32).translation.as_dvec3();
            assert!(truth.distance(row.state.position.into()) < 0.001 && row.state.inputs() == [-0.5], "{row:?}");
        }
    }

    #[test]
    fn a_row_that_is_left_out_is_reported_and_the_rest_are_kept() {
        let (outcome, trace) = record(Recorder::builder(), steered_car());
        assert!(matches!(outcome, Err(RecordError::UnnamedInputs { given: 1, named: 0 })));
        assert!(matches!(&trace.tracks[..], [post] if post.kind == "post"));
    }

    #[test]
    fn it_holds_channels_scale_and_extra_numbers_and_reports_a_channel_that_has_no_column() {
        let [whole, bare] = [true, false].map(|has_columns| {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("match.csv");
            let mut rig = <Rig>::of(app::<Bare>(&plugin()), vec![]);
            let mut dynamics = Dynamics::default();
            dynamics.extras.push(0.25);
            let car = rig.spawn((Transform::from_scale(Vec3::splat(3.0)), dynamics, Channels::default().with(GEAR, 2)));
            channels_of(&mut rig.edit(car)).pulse(HORN);
            rig.run(0.1);
            let builder =
                if has_columns { Recording::builder(rig.server.world().resource()) } else { Recorder::builder() };
            rig.server.insert_resource(Recording::new(builder.create(&path).unwrap()));
            for _ in 0..3 {
                rig.run(0.1);
                channels_of(&mut rig.edit(car)).pulse(HORN);
            }
            rig.run(0.1);
            let outcome = rig.server.world_mut().remove_resource::<Recording>().unwrap().finish();
            (outcome, forerun_trace::read(&path).unwrap().tracks.remove(0))
        });
        let values = |id| -> Vec<f64> {
            let channel = whole.1.channels.iter().find(|channel| channel.id == id).unwrap();
            channel.changes.iter().map(|change| change.1).collect()
        };
        assert_eq!([GEAR, ChannelId::named("scale_y"), HORN].map(values), [vec![2.0], vec![2.0], vec![1.0; 3]]);
        assert!(whole.0.is_ok() && whole.1.rows.iter().all(|row| row.state.extras()[0] == 0.25));
        assert!(matches!(bare.0, Err(RecordError::Channel(_))) && bare.1.rows.len() == whole.1.rows.len());
    }

    #[test]
    fn a_recorder_with_no_columns_for_the_scale_is_no_error() {
        let giant = Path(|seconds| circle(seconds).with_scale(Vec3::splat(2.0)));
        let (outcome, trace) = record(
            Recorder::builder(),
            (ReplicateTransform::kind("car"), children![(giant, ReplicateTransform::default())]),
        );
        assert!(outcome.is_ok() && trace.tracks.len() == 3);
    }

    #[test]
    fn it_holds_tracked_points_if_asked() {
        let points = |builder| record(builder, TrackedPoint(0)).1.has_points();
        assert!(points(Recorder::builder().points()) && !points(Recorder::builder()));
    }
}
