//! Path tracking and linear blending, on paths with known answers.

use std::time::Duration;

use forerun::vehicles::PathTracking;
use forerun::{Config, Replication, State, Time};
use forerun_trace::{Columns, Row, Trace, Track};
use glam::DVec3;

use super::{errors, every, largest, replay};

fn trace(path: impl Fn(f64) -> DVec3) -> Trace {
    let row = |frame: u32| {
        let time = f64::from(frame) / 60.0;
        let velocity = (path(time) - path(time - 1e-4)) / 1e-4;
        Row {
            time: Time::from_secs(time),
            state: State::at(path(time).into()).with_velocity(velocity.as_vec3().into()),
        }
    };
    let mut columns = Columns::default();
    columns.velocity = true;
    Trace::new(columns, vec![Track::new("car", (0..=360).map(row).collect())])
}

fn shown(truth: &Trace, replication: Replication) -> Trace {
    replay(truth, &Config::builder().replication(replication).build().unwrap()).run().unwrap().shown
}

#[test]
fn on_a_straight_each_trails_by_its_lag_less_a_frame() {
    let truth = trace(|time| DVec3::X * 20.0 * time);
    for (blender, lag) in [("linear", 0.4), ("path-tracking", 0.1)] {
        let shown = shown(&truth, every(300, "linear").blender_named(blender));
        assert!(largest(errors(&truth, &shown, 4.0, lag - 1.0 / 60.0)) < 0.02, "{blender}");
    }
}

#[test]
fn path_tracking_keeps_to_a_loop_that_linear_blending_cuts() {
    for across in [DVec3::Z, DVec3::Y] {
        let truth = trace(|time| 20.0 * (DVec3::X * time.cos() + across * time.sin()));
        let off_the_loop = |blender| {
            let shown = shown(&truth, every(100, "accelerating").blender_named(blender));
            largest(
                shown.tracks[0].rows[120..].iter().map(|row| (DVec3::from(row.state.position).length() - 20.0).abs()),
            )
        };
        assert!(off_the_loop("path-tracking") < 0.3 && off_the_loop("linear") > 1.0, "{across}");
    }
}

#[test]
fn a_replica_that_is_ahead_waits_and_does_not_run_away() {
    // It drops from 30 m/s to 5 m/s just after a message, so the prediction overshoots by 7 m.
    let truth = trace(|time| DVec3::X * (5.0 * time + 25.0 * time.min(1.21)));
    let shown = shown(&truth, every(300, "linear").blender_named("path-tracking"));
    assert!(shown.tracks[0].rows.windows(2).all(|pair| pair[1].state.position[0] >= pair[0].state.position[0]));
    assert!(largest(errors(&truth, &shown, 0.0, 0.0)) < 7.5);
    assert!(largest(errors(&truth, &shown, 4.0, 0.0)) < 0.6);
}

#[test]
fn path_tracking_follows_a_reversal_and_comes_to_rest_with_any_gains() {
    let truth = trace(|time| DVec3::X * 10.0 * (1.0 - (time.min(2.5) - 1.0).abs()));
    let wild = [PathTracking::new(f32::NAN, -1.0, Duration::ZERO), PathTracking::new(1e9, 1e9, Duration::ZERO)];
    for controller in wild.into_iter().chain([PathTracking::default()]) {
        let shown = shown(&truth, every(300, "linear").blender(controller));
        assert!(wild.contains(&controller) || largest(errors(&truth, &shown, 1.6, 0.0)) < 1.5);
        assert!(largest(errors(&truth, &shown, 4.0, 0.0)) < 0.02, "{controller:?}");
    }
}
