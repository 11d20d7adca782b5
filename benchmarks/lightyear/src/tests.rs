//! Checks that the harness is fair to Lightyear, and no more than fair.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bevy::math::{EulerRot, Quat};
use forerun::{State, Time};
use forerun_lab::Link;
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};

use crate::body::Encoding;
use crate::replay::{self, Outcome};
use crate::report::Report;
use crate::settings::Settings;

const CLEAN: Link = Link::new(Duration::from_millis(50), Duration::ZERO, 0.0);

fn run(trace: &Trace, link: Link, settings: &Settings) -> Outcome {
    static CLOCK: Mutex<()> = Mutex::new(());
    let _clock = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
    replay::run(trace, link, settings).unwrap()
}

/// Three bodies that circle at 10 m/s for 10 s, recorded at 22 Hz.
fn circles(orientation: OrientationColumns) -> Trace {
    let roll = if orientation == OrientationColumns::Quaternion { 1.3 } else { 0.0 };
    let track = |n: u32| {
        let row = |step: u32| {
            let seconds = f64::from(step) / 22.0;
            let angle = seconds + f64::from(n);
            let (sin, cos) = angle.sin_cos();
            let state = State::at([10.0 * cos, 0.0, 10.0 * sin])
                .with_velocity([-10.0 * sin as f32, 0.0, 10.0 * cos as f32])
                .with_orientation(
                    Quat::from_euler(EulerRot::YXZ, angle as f32, sin as f32, roll * angle as f32).into(),
                );
            Row { time: Time::from_secs(seconds), state }
        };
        Track::new(n.to_string(), (0..220).map(row).collect())
    };
    let mut columns = Columns::default();
    (columns.orientation, columns.velocity) = (orientation, true);
    Trace::new(columns, (0..3).map(track).collect())
}

fn tuned(encoding: Encoding, interval_ms: u64) -> Settings {
    let (send_interval, delay) = (Duration::from_millis(interval_ms), Duration::from_millis(interval_ms + 120));
    Settings { encoding, send_interval: Some(send_interval), delay: Some(delay), ..Settings::default() }
}

#[test]
fn each_encoding_draws_the_truth_and_the_tighter_ones_cost_less() {
    for columns in [OrientationColumns::Quaternion, OrientationColumns::YawPitch] {
        let trace = circles(columns);
        let costs = [Encoding::Transform, Encoding::Floats, Encoding::Hermite, Encoding::Packed].map(|encoding| {
            let Report { score, delay_s, .. } = Report::new(&trace, &run(&trace, CLEAN, &tuned(encoding, 50)));
            assert!(score.error_mean < 0.02 && score.angle_mean_deg < 1.5, "{encoding:?}: {score:?}");
            assert!((score.coverage - 1.0).abs() < 0.005 && (delay_s - 0.17).abs() < 0.03, "{delay_s} s, {score:?}");
            score.bytes_per_entity_s
        });
        assert!(costs.is_sorted_by(|a, b| a > b), "{costs:?}");
    }
}

#[test]
fn velocities_round_the_corners_between_rare_snapshots() {
    let trace = circles(OrientationColumns::Quaternion);
    let error = |encoding| Report::new(&trace, &run(&trace, CLEAN, &tuned(encoding, 300))).score.error_mean;
    assert!(error(Encoding::Hermite) < 0.5 * error(Encoding::Packed));
}

#[test]
fn the_seed_decides_everything_and_the_future_nothing() {
    let (trace, cut) = (circles(OrientationColumns::Quaternion), Time::from_millis(5000));
    let mut changed = trace.clone();
    for row in changed.tracks.iter_mut().flat_map(|track| &mut track.rows).filter(|row| row.time >= cut) {
        row.state.position[1] = 1.0;
    }
    let halves = |trace: &Trace, seed| {
        let outcome = run(trace, Link::default().with_seed(seed), &Settings::default());
        outcome.packets.into_iter().partition::<Vec<_>, _>(|packet| packet.sent < cut)
    };
    let (plain, changed) = (halves(&trace, 1), halves(&changed, 1));
    assert!(plain.0 == changed.0 && plain.1 != changed.1);
    assert!(plain.0 != halves(&trace, 2).0);
}
