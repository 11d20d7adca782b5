//! What tells a developer how things are going: errors, diagnostics and recordings.

use std::sync::Arc;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_forerun::prelude::*;
use bevy_forerun::{ForerunDiagnosticsPlugin, PacketRefused};
use forerun::obstacles::Scenery;
use forerun::{Config, Extra, PacketError, Replication};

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
    fn it_holds_tracked_points_if_asked() {
        let points = |builder| record(builder, TrackedPoint(0)).1.has_points();
        assert!(points(Recorder::builder().points()) && !points(Recorder::builder()));
    }
}
