//! Prediction error against the message interval (Figures 8 and 9), and the time that a prediction takes (IV.C).

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use forerun::Placement;
use forerun::blend::{Blender, Frame, Memory};
use forerun::fitting::vehicles::{fc_inputs, lstm_inputs};
use forerun::fitting::{Tracker, Windows};
use forerun::predict::Curve;
use forerun_compare::{Cell, Chart, Series, Study, Table};
use rayon::prelude::*;

use super::VehicleStudyError;
use super::test_set::{PERFECT_LINK, TestSet, at_interval, mean};

const INTERVALS_MS: [u64; 6] = [100, 200, 300, 400, 500, 600];
/// Each column's title and predictor. `None` is the predictor that the profile chose.
const PREDICTORS: [(&str, Option<&str>); 4] =
    [("dead reckoning", Some("turning")), ("FC", Some("fc")), ("LSTM", Some("lstm")), ("forerun's default", None)];
/// The paper averages over trajectories and does not give their length.
const TRAJECTORY_S: f64 = 10.0;

/// Draws the prediction itself.
#[derive(Debug)]
struct Unblended;

impl Blender for Unblended {
    fn blend(&self, frame: &Frame<'_>, _: &mut Memory) -> Placement {
        frame.target(frame.time())
    }
}

pub(super) fn against_interval(test_set: TestSet, study: &mut Study) -> Result<(), VehicleStudyError> {
    let measure_all = |&interval| PREDICTORS.iter().map(|predictor| measure(test_set, predictor.1, interval)).collect();
    let errors: Vec<Vec<[f64; 2]>> =
        INTERVALS_MS.par_iter().map(measure_all).collect::<Result<_, VehicleStudyError>>()?;
    let figures = [
        (
            "RMS prediction error of a trajectory, mean (m); Figure 8",
            "Published, in words: every error is very low up to 200 ms, the FC network's less so. From there to 600 ms \
             both networks beat dead reckoning, and the LSTM is best at 300 to 400 ms.",
        ),
        (
            "Largest prediction error of a trajectory, mean (m); Figure 9",
            "Published, in words: almost 2 m for dead reckoning at 400 ms, and almost a metre less for the networks.",
        ),
    ];
    for (figure, (title, published)) in figures.into_iter().enumerate() {
        let headings: Vec<&str> =
            std::iter::once("interval (ms)").chain(PREDICTORS.map(|predictor| predictor.0)).collect();
        let mut table = Table::new(title, &headings);
        for (interval, errors) in INTERVALS_MS.into_iter().zip(&errors) {
            table.rows.push(
                std::iter::once(Cell::Count(interval)).chain(errors.iter().map(|error| error[figure].into())).collect(),
            );
        }
        table.notes = vec![
            format!("Every frame between messages, unblended, in trajectories of {TRAJECTORY_S} s."),
            published.into(),
        ];
        study.tables.push(table);
        let series = PREDICTORS.iter().enumerate().map(|(index, predictor)| Series {
            name: predictor.0.into(),
            points: INTERVALS_MS.iter().zip(&errors).map(|(&ms, errors)| [ms as f64, errors[index][figure]]).collect(),
        });
        let (x_label, y_label) = ("message interval (ms)".into(), "error (m)".into());
        study.charts.push(Chart { title: title.into(), x_label, y_label, series: series.collect() });
    }
    Ok(())
}

/// Finds each trajectory's RMS error and largest error, and returns the mean of each.
fn measure(test_set: TestSet, predictor: Option<&str>, interval: u64) -> Result<[f64; 2], VehicleStudyError> {
    let replication =
        predictor.into_iter().fold(at_interval(interval).blender(Unblended), |all, name| all.predictor_named(name));
    let mut trajectories: BTreeMap<_, [f64; 3]> = BTreeMap::new();
    test_set.replay(replication, PERFECT_LINK)?.misses(0.0, |trace, miss| {
        let key = (trace, miss.track, (miss.time.as_secs() / TRAJECTORY_S).floor() as i64);
        let [count, squares, largest] = trajectories.entry(key).or_default();
        *count += 1.0;
        *squares += miss.distance * miss.distance;
        *largest = largest.max(miss.distance);
    });
    let all = || trajectories.values();
    Ok([mean(all().map(|[count, squares, _]| (squares / count).sqrt())), mean(all().map(|[.., largest]| *largest))])
}

pub(super) fn timings(test_set: TestSet, study: &mut Study) {
    let kinds = test_set.profile.contents().kinds;
    let models = kinds.iter().map(|kind| &kind.vehicles);
    let networks = models.filter_map(|models| models.fc.as_ref().zip(models.lstm.as_ref())).next();
    let row = test_set.traces.iter().flat_map(|trace| &trace.tracks).find_map(|track| track.rows.last());
    let Some(((fc, lstm), row)) = networks.zip(row) else { return };
    let mut tracker = Tracker::default();
    tracker.observe(row.time, &row.state, &Windows::default());
    let (motion, scratch) = (tracker.motion(), &mut forerun_infer::Scratch::default());
    let ahead = row.time + std::time::Duration::from_millis(300);
    let measured = [
        microseconds(|| Curve::turning(black_box(motion)).at(black_box(ahead))),
        microseconds(|| fc.run([fc_inputs(black_box(motion), 0.3)], scratch)),
        microseconds(|| lstm.run([lstm_inputs(&[*black_box(motion); 3], 0.3)], scratch)),
    ];
    let mut table =
        Table::new("Time for 100,000 predictions (s); section IV.C", &["predictor", "measured", "published"]);
    for ((predictor, microseconds), published) in PREDICTORS.iter().zip(measured).zip([6.0, 6.0, 43.0]) {
        table.rows.push(vec![predictor.0.into(), (microseconds / 10.0).into(), published.into()]);
    }
    table.notes.push(
        "One position at a time on one core, from the best of 20 rounds of 200; the paper used an RTX 3090. These are \
         the only figures that change from run to run."
            .into(),
    );
    study.tables.push(table);
}

fn microseconds<T>(mut predict: impl FnMut() -> T) -> f64 {
    let mut round = || {
        let start = Instant::now();
        (0..200).for_each(|_| _ = black_box(predict()));
        start.elapsed().as_secs_f64() * 1e6 / 200.0
    };
    (0..20).map(|_| round()).fold(f64::INFINITY, f64::min)
}
