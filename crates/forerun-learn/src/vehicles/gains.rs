//! The grid search for path tracking's gains (section IV.D).

use std::time::Duration;

use forerun::vehicles::PathTracking;
use forerun::{Config, Replication};
use forerun_lab::{Link, Replay, misses};
use forerun_trace::{Row, Trace, Track};
use rayon::prelude::*;

/// γ₁ and γ₂.
const LATERAL: [f32; 7] = [10.0, 20.0, 40.0, 80.0, 130.0, 200.0, 320.0];
const HEADING: [f32; 6] = [5.0, 10.0, 15.0, 20.0, 30.0, 45.0];
/// The paper sets γ₃ by hand, for this message interval.
const LAG: Duration = Duration::from_millis(100);
const INTERVAL: Duration = Duration::from_millis(300);
/// Lower gains are smoother, so they win if their error is within this factor of the least.
const ERROR_MARGIN: f64 = 1.2;
/// The search replays up to this many clips of up to this many seconds.
const CLIPS: usize = 12;
const CLIP_S: f64 = 8.0;

/// Of the pairs whose mean adjusted error is within 20% of the least, the one with the lowest sum.
///
/// With nothing of that kind to replay, it gives the paper's gains.
pub fn tune_path_tracking<'a>(traces: impl IntoIterator<Item = &'a Trace>, kind: &str) -> PathTracking {
    let clips = clips(traces, kind);
    let grid: Vec<[f32; 2]> = LATERAL.iter().flat_map(|&lateral| HEADING.map(|heading| [lateral, heading])).collect();
    let controller = |[lateral, heading]: [f32; 2]| PathTracking::new(lateral, heading, LAG);
    let errors: Vec<f64> =
        grid.par_iter().map(|&pair| adjusted_error(&clips, controller(pair)).unwrap_or(f64::NAN)).collect();
    choose(&grid, &errors).map(controller).unwrap_or_default()
}

fn choose(grid: &[[f32; 2]], errors: &[f64]) -> Option<[f32; 2]> {
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
    let good = grid.iter().zip(errors).filter(|(_, error)| **error <= ERROR_MARGIN * least).map(|(pair, _)| *pair);
    good.min_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1])))
}

/// Clips of this kind, spread evenly over the recordings.
fn clips<'a>(traces: impl IntoIterator<Item = &'a Trace>, kind: &str) -> Vec<Trace> {
    let mut all: Vec<(&Trace, &[Row])> = Vec::new();
    for trace in traces {
        for mut rows in trace.tracks.iter().filter(|track| track.kind == kind).flat_map(Track::stretches) {
            while let Some(first) = rows.first() {
                let (clip, rest) = rows.split_at(rows.partition_point(|row| row.time.secs_since(first.time) <= CLIP_S));
                all.extend((clip.len() > 2).then_some((trace, clip)));
                rows = rest;
            }
        }
    }
    let chosen = all.iter().step_by(all.len().div_ceil(CLIPS).max(1));
    chosen.map(|(trace, rows)| Trace::new(trace.columns.clone(), vec![Track::new("", rows.to_vec())])).collect()
}

/// The mean error from where the vehicle was γ₃ earlier. The plain error is nearly all lag, which these gains do not
/// change.
fn adjusted_error(clips: &[Trace], controller: PathTracking) -> Option<f64> {
    let replication = Replication::default().predictor_named("turning").interval(INTERVAL).blender(controller);
    let config = Config::builder().replication(replication).build().ok()?;
    let (mut sum, mut count) = (0.0, 0.0);
    for clip in clips {
        let outcome = Replay::new(clip, &config).link(Link::new(Duration::ZERO, Duration::ZERO, 0.0)).run().ok()?;
        misses(clip, &outcome.shown, -LAG.as_secs_f64(), |miss| (sum, count) = (sum + miss.distance, count + 1.0));
    }
    Some(sum / count)
}

#[cfg(test)]
mod tests {
    use super::choose;

    #[test]
    fn the_lowest_gains_within_a_fifth_of_the_least_error_win() {
        let grid = [[10.0, 5.0], [40.0, 10.0], [80.0, 20.0], [320.0, 45.0]];
        assert_eq!(choose(&grid, &[1.3, 1.19, f64::NAN, 1.0]), Some([40.0, 10.0]));
        assert_eq!(choose(&grid, &[f64::NAN; 4]), None);
    }
}
