//! Every blender over the range of its setting: error against jerk.

use std::time::Duration;

use forerun::Replication;
use forerun::blend::{ProjectiveVelocity, Smooth};
use forerun::vehicles::{LinearBlending, PathTracking};
use forerun_compare::{Cell, Chart, Series, Study, Table};
use rayon::prelude::*;

use super::VehicleStudyError;
use super::test_set::{PAPER_INTERVAL_MS, PERFECT_LINK, TestSet, at_interval, percent_below};

const CLASSICAL: [&str; 3] = ["linear", "turning", "accelerating"];
const LINEAR_LAGS_MS: [u64; 7] = [17, 25, 40, 70, 120, 200, 400];
const PROJECTIVE_PERIODS_MS: [u64; 8] = [17, 50, 100, 150, 200, 300, 500, 800];
const TRACKING_LAGS_MS: [u64; 4] = [25, 50, 100, 200];
const FIRMNESSES: [f32; 6] = [10.0, 30.0, 100.0, 300.0, 1000.0, 10_000.0];

#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// Linear or projective velocity blending, over a classical predictor.
    Baseline,
    /// The same blenders, over the default predictor.
    Hybrid,
    PathTracking,
    /// The default predictor and blender.
    Ours,
}

struct SweepPoint {
    group: Group,
    method: String,
    setting: String,
    error: f64,
    jerk: f64,
}

fn candidates(test_set: TestSet) -> Vec<(Group, String, String, Replication)> {
    let (mut all, default) = (Vec::new(), || at_interval(PAPER_INTERVAL_MS));
    all.push((Group::Ours, "default + smooth".into(), "as fitted".into(), default()));
    for firmness in FIRMNESSES {
        let replication = default().blender(Smooth::new(firmness));
        all.push((Group::Ours, "default + smooth".into(), format!("{firmness} m/s²"), replication));
    }
    let classical = CLASSICAL.map(|name| (Group::Baseline, name, default().predictor_named(name)));
    for (group, predictor, replication) in classical.into_iter().chain([(Group::Hybrid, "default", default())]) {
        for ms in LINEAR_LAGS_MS {
            let blended = replication.clone().blender(LinearBlending::new(Duration::from_millis(ms)));
            all.push((group, format!("{predictor} + linear"), format!("{ms} ms"), blended));
        }
        for ms in PROJECTIVE_PERIODS_MS {
            let blended = replication.clone().blender(ProjectiveVelocity::over(Duration::from_millis(ms)));
            all.push((group, format!("{predictor} + projective"), format!("{ms} ms"), blended));
        }
    }
    let gains = test_set.profile.contents().kinds.first().map(|kind| kind.vehicles.path_tracking).unwrap_or_default();
    let [lateral, heading, _] = gains.into();
    for ms in TRACKING_LAGS_MS {
        let tracking =
            default().predictor_named("fc").blender(PathTracking::new(lateral, heading, Duration::from_millis(ms)));
        all.push((Group::PathTracking, "fc + path-tracking".into(), format!("{ms} ms"), tracking));
    }
    all
}

pub(super) fn sweep(test_set: TestSet, study: &mut Study) -> Result<(), VehicleStudyError> {
    let measure = |(group, method, setting, replication)| {
        let score = test_set.replay(replication, PERFECT_LINK)?.score();
        Ok(SweepPoint { group, method, setting, error: score.error_mean, jerk: score.jerk_rms })
    };
    let points: Vec<SweepPoint> =
        candidates(test_set).into_par_iter().map(measure).collect::<Result<_, VehicleStudyError>>()?;
    let (fitted, swept) = (&points[0], &points[1..]);

    let headings = ["rival", "method", "setting", "error (m)", "jerk (m/s³)", "default is below by (%)"];
    let mut table = Table::new("Error against smoothness at a 300 ms interval", &headings);
    let best = |group: Group, max_jerk: f64| {
        let allowed = swept.iter().filter(|point| point.group == group && point.jerk <= max_jerk);
        allowed.min_by(|a, b| a.error.total_cmp(&b.error))
    };
    let smoothest =
        |group: Group| swept.iter().filter(|point| point.group == group).min_by(|a, b| a.jerk.total_cmp(&b.jerk));
    for (label, point) in [
        ("none", Some(fitted)),
        ("best baseline with no more jerk", best(Group::Baseline, fitted.jerk)),
        ("best baseline at any jerk", best(Group::Baseline, f64::INFINITY)),
        ("smoothest baseline", smoothest(Group::Baseline)),
        ("smoothest setting of the default", smoothest(Group::Ours)),
        ("most accurate setting of the default", best(Group::Ours, f64::INFINITY)),
        ("best of those blenders on the default predictor, no more jerk", best(Group::Hybrid, fitted.jerk)),
        ("best path tracking at any jerk", best(Group::PathTracking, f64::INFINITY)),
    ] {
        let mut row: Vec<Cell> = vec![label.into()];
        row.extend(
            point.map_or(["no setting is that smooth", ""], |point| [&point.method, &point.setting]).map(Cell::from),
        );
        let figures =
            point.map_or([f64::NAN; 3], |point| [point.error, point.jerk, percent_below(fitted.error, point.error)]);
        row.extend(figures.map(Cell::from));
        table.rows.push(row);
    }
    table.notes.push(format!(
        "Of {} settings. A baseline is linear or projective velocity blending over any classical predictor. The error \
         is the mean, and the jerk the RMS over frames at 60 Hz.",
        swept.len()
    ));
    study.tables.push(table);

    let series = swept.chunk_by(|a, b| a.method == b.method).map(|line| Series {
        name: line[0].method.clone(),
        points: line.iter().map(|point| [point.jerk.log10(), point.error.log10()]).collect(),
    });
    study.charts.push(Chart {
        title: "Error against jerk, over each blender's settings".into(),
        x_label: "log10 of RMS jerk (m/s³)".into(),
        y_label: "log10 of mean error (m)".into(),
        series: series.collect(),
    });
    Ok(())
}
