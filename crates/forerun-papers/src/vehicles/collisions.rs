//! Error after a collision (Figure 12), and the cases that the paper leaves open.

use std::time::Duration;

use forerun::Profile;
use forerun_compare::{Cell, Chart, Series, Study, Table};
use forerun_lab::{FRAME_RATE, quantile};
use forerun_worlds::cars::{Drive, Launches, Target};
use rayon::prelude::*;

use super::VehicleStudyError;
use super::test_set::{finely_quantised, mean};
use super::trial::{FRAMES, Timing, TrialMethod, TrialResult, measure};

/// The fractional part of the golden ratio. Its multiples, modulo 1, spread evenly between 0 and 1.
const GOLDEN_FRACTION: f64 = 0.618_033_988_749_895;

/// Runs one method over a set of trials.
struct Trials<'a> {
    drives: Vec<Drive>,
    profile: &'a Profile,
}

impl Trials<'_> {
    fn run(
        &self,
        method: &TrialMethod,
        interval_ms: u64,
        at_any_phase: bool,
    ) -> Result<Vec<TrialResult>, VehicleStudyError> {
        let run = |(index, drive): (usize, &Drive)| {
            let phase = if at_any_phase { (index as f64 * GOLDEN_FRACTION).fract() } else { 0.0 };
            measure(drive, self.profile, method, Timing { interval: Duration::from_millis(interval_ms), phase })
        };
        self.drives.par_iter().enumerate().map(run).collect()
    }
}

fn quantile_of(trials: &[TrialResult], share: f64, figure: impl Fn(&TrialResult) -> f64) -> Cell {
    quantile(&mut trials.iter().map(|trial| figure(trial) as f32).collect::<Vec<_>>(), share).into()
}

fn mean_peak(trials: &[TrialResult]) -> Cell {
    mean(trials.iter().map(TrialResult::peak_error)).into()
}

pub(super) fn after_impact(
    profile: &Profile,
    count: usize,
    seed: u64,
    study: &mut Study,
) -> Result<(), VehicleStudyError> {
    let launch =
        |target| Launches::new(count).seed(seed).target(target).simulate().map(|drives| Trials { drives, profile });
    let cylinders = launch(Target::Cylinder)?;
    figure_twelve(&cylinders, study)?;
    let cases = [
        ("foreseen", &cylinders, true),
        ("not on the map", &cylinders, false),
        ("near miss", &launch(Target::NearMiss)?, true),
        ("car against car", &launch(Target::Car)?, false),
    ];
    open_cases(&cases, study)
}

fn figure_twelve(trials: &Trials, study: &mut Study) -> Result<(), VehicleStudyError> {
    let method = |name, replication, knows_obstacles| TrialMethod { name, replication, knows_obstacles };
    let pair = |predictor, blender| finely_quantised().predictor_named(predictor).blender_named(blender);
    let methods = [
        method("dead reckoning, linear", pair("turning", "linear"), false),
        method("dead reckoning, linear, kept out", pair("turning", "linear"), true),
        method("framework, path tracking", pair("framework", "path-tracking"), true),
        method("forerun's default", finely_quantised(), false),
        method("forerun's default, kept out", finely_quantised(), true),
        method("collisions", finely_quantised().predictor_named("collisions"), true),
    ];
    let headings =
        ["interval (ms)", "method", "peak, mean (m)", "p95 (m)", "p95, any phase (m)", "p95 (deg)", "deepest (m)"];
    let count = trials.drives.len();
    let mut table = Table::new(format!("Peak error in the 2 s after each of {count} collisions; Figure 12"), &headings);
    for interval in [100, 250, 500] {
        let mut series = Vec::new();
        for method in &methods {
            let (forced, any_phase) = (trials.run(method, interval, false)?, trials.run(method, interval, true)?);
            let deepest = forced.iter().chain(&any_phase).map(|trial| trial.overlap).fold(0.0, f64::max);
            table.rows.push(vec![
                Cell::Count(interval),
                method.name.into(),
                mean_peak(&forced),
                quantile_of(&forced, 0.95, TrialResult::peak_error),
                quantile_of(&any_phase, 0.95, TrialResult::peak_error),
                quantile_of(&forced, 0.95, |trial| trial.peak_angle),
                deepest.into(),
            ]);
            let at = |frame: usize| mean(forced.iter().filter_map(|trial| trial.errors.get(frame).copied()));
            let points = (0..FRAMES).step_by(3).map(|frame| [frame as f64 / FRAME_RATE, at(frame)]).collect();
            series.push(Series { name: method.name.into(), points });
        }
        let title = format!("Error after a collision, at a {interval} ms interval");
        study.charts.push(Chart {
            title,
            x_label: "time since the impact (s)".into(),
            y_label: "mean error (m)".into(),
            series,
        });
    }
    table.notes = [
        "As in the paper, the first message after the impact comes a whole interval later. At any phase, the last one \
         before it is up to an interval old. No trial is left out; the paper left out a quarter.",
        "\"Kept out\" knows the cylinder and holds the replica out of it, as a physics engine would, but predicts no \
         impact. \"Deepest\" is the furthest that any replica's body reached into the cylinder.",
        "Published, in words: linear blending is very good at 100 ms; at 250 and 500 ms the collision network has the \
         lower peak error, mean and 95th percentile, and at 500 ms the lower rotation error.",
    ]
    .map(String::from)
    .into();
    study.tables.push(table);
    Ok(())
}

fn open_cases(cases: &[(&str, &Trials, bool)], study: &mut Study) -> Result<(), VehicleStudyError> {
    let headings =
        ["case", "interval (ms)", "method", "peak, mean (m)", "p95 (m)", "backtracking, p95 (m)", "most (m)"];
    let mut table = Table::new("Collisions past the paper, with messages at any phase", &headings);
    for &(case, trials, knows_obstacles) in cases {
        for interval in [250, 500] {
            for method in [
                TrialMethod { name: "forerun's default", replication: finely_quantised(), knows_obstacles: false },
                TrialMethod {
                    name: "collisions",
                    replication: finely_quantised().predictor_named("collisions"),
                    knows_obstacles,
                },
            ] {
                let measured = trials.run(&method, interval, true)?;
                table.rows.push(vec![
                    case.into(),
                    Cell::Count(interval),
                    method.name.into(),
                    mean_peak(&measured),
                    quantile_of(&measured, 0.95, TrialResult::peak_error),
                    quantile_of(&measured, 0.95, |trial| trial.backtracking),
                    quantile_of(&measured, 1.0, |trial| trial.backtracking),
                ]);
            }
        }
    }
    table.notes.push(
        "A near miss passes the cylinder by a few decimetres, so an impact may be predicted that does not come. \
         Backtracking is the distance moved against the true car's direction, from 0.3 s after the first message \
         that follows the impact to the end of the trial."
            .into(),
    );
    study.tables.push(table);
    Ok(())
}
