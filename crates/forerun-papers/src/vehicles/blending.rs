//! Path tracking against linear and projective velocity blending (Table I and Figure 11).

use std::time::Duration;

use forerun::Replication;
use forerun::vehicles::PathTracking;
use forerun_compare::{Cell, Study, Table};
use rayon::prelude::*;

use super::VehicleStudyError;
use super::test_set::{PAPER_INTERVAL_MS, PERFECT_LINK, TestSet, at_interval, percent_below};

const LINEAR_LAG_S: f64 = 0.4;
const UNTUNED_LAG_S: f64 = 0.2;
const TUNED_LAG_S: f64 = 0.1;

/// The published Table I. Each interval in milliseconds has a row for linear blending and one for path tracking. A row
/// is the error's mean and standard deviation, and then the same for the adjusted error.
const TABLE_ONE: [(u64, [[f64; 4]; 2]); 3] = [
    (100, [[5.3, 3.0, 1.2, 1.0], [2.7, 1.5, 0.3, 0.2]]),
    (300, [[6.2, 2.3, 1.8, 1.1], [3.3, 1.2, 0.6, 0.3]]),
    (500, [[5.5, 3.2, 1.5, 1.2], [3.0, 1.7, 0.7, 0.6]]),
];

pub(super) fn table_one(test_set: TestSet, study: &mut Study) -> Result<(), VehicleStudyError> {
    let headings = ["interval (ms)", "blender", "error", "sd", "published", "sd", "adjusted", "sd", "published", "sd"];
    let mut table = Table::new("Error of linear blending and untuned path tracking (m); Table I", &headings);
    let untuned = PathTracking::new(80.0, 20.0, Duration::from_secs_f64(UNTUNED_LAG_S));
    for (interval, published) in TABLE_ONE {
        let reckoning = || at_interval(interval).predictor_named("turning");
        let blenders = [
            ("linear", reckoning().blender_named("linear"), LINEAR_LAG_S),
            ("path tracking", reckoning().blender(untuned), UNTUNED_LAG_S),
        ];
        for ((name, replication, lag), [error, deviation, adjusted, adjusted_deviation]) in
            blenders.into_iter().zip(published)
        {
            let replayed = test_set.replay(replication, PERFECT_LINK)?;
            let figures =
                [replayed.error(0.0), [error, deviation], replayed.error(lag), [adjusted, adjusted_deviation]];
            let figures = figures.into_iter().flatten().map(Cell::from);
            table.rows.push([Cell::Count(interval), name.into()].into_iter().chain(figures).collect());
        }
    }
    table.notes.push(
        "Both follow dead reckoning, with λ = 0.4 s and γ = 80, 20, 0.2 s. The adjusted error is against the truth of \
         λ or γ3 earlier. The paper's cars are its own, so compare ratios."
            .into(),
    );
    study.tables.push(table);
    Ok(())
}

pub(super) fn tuned(test_set: TestSet, study: &mut Study) -> Result<(), VehicleStudyError> {
    let pair = |predictor, blender| at_interval(PAPER_INTERVAL_MS).predictor_named(predictor).blender_named(blender);
    let methods: [(&str, Replication, f64); 6] = [
        ("dead reckoning, linear", pair("turning", "linear"), LINEAR_LAG_S),
        ("straight line, projective velocity", pair("linear", "projective"), 0.0),
        (
            "dead reckoning, path tracking, published gains",
            pair("turning", "linear").blender(PathTracking::default()),
            TUNED_LAG_S,
        ),
        ("dead reckoning, path tracking", pair("turning", "path-tracking"), TUNED_LAG_S),
        ("framework, path tracking", pair("framework", "path-tracking"), TUNED_LAG_S),
        ("forerun's default", at_interval(PAPER_INTERVAL_MS), 0.0),
    ];
    let measure = |(name, replication, lag): (&'static str, Replication, f64)| {
        let replayed = test_set.replay(replication, PERFECT_LINK)?;
        Ok((name, replayed.score(), replayed.error(lag)[0]))
    };
    let measured: Vec<_> = methods.into_par_iter().map(measure).collect::<Result<_, VehicleStudyError>>()?;
    let headings = ["method", "error (m)", "below linear (%)", "adjusted (m)", "jerk (m/s³)"];
    let mut table = Table::new("Tuned path tracking at a 300 ms interval; Figure 11", &headings);
    for &(name, score, adjusted) in &measured {
        let below = percent_below(score.error_mean, measured[0].1.error_mean);
        table.rows.push(vec![
            name.into(),
            score.error_mean.into(),
            below.into(),
            adjusted.into(),
            score.jerk_rms.into(),
        ]);
    }
    table.notes.push("Published: about 45% below linear blending, and tuned gains of 130, 10, 0.1 s.".into());
    for kind in &test_set.profile.contents().kinds {
        let [lateral, heading, lag] = kind.vehicles.path_tracking.into();
        let of_kind = if kind.name.is_empty() { String::new() } else { format!(" for {}", kind.name) };
        table.notes.push(format!("The grid search here chose {lateral}, {heading}, {lag} s{of_kind}."));
    }
    study.tables.push(table);
    Ok(())
}
