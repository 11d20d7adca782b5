//! Replays the test traces through the real sender and receiver.

use std::time::Duration;

use forerun::{Config, Profile, Replication};
use forerun_lab::{FRAME_RATE, Link, Miss, Outcome, Replay, Score, Scorer, misses};
use forerun_trace::Trace;

use super::VehicleStudyError;

/// The paper's link, which has no latency and no loss.
pub(super) const PERFECT_LINK: Link = Link::new(Duration::ZERO, Duration::ZERO, 0.0);
/// The message interval of most of the paper's results.
pub(super) const PAPER_INTERVAL_MS: u64 = 300;

/// The default predictor and blender, with small tolerances. The paper's messages are not quantised, and these
/// tolerances make the quantiser's steps too fine to matter.
pub(super) fn finely_quantised() -> Replication {
    Replication::default().tolerance(0.01).angle_tolerance(1_f32.to_radians())
}

pub(super) fn at_interval(milliseconds: u64) -> Replication {
    finely_quantised().interval(Duration::from_millis(milliseconds))
}

#[derive(Clone, Copy)]
pub(super) struct TestSet<'a> {
    pub traces: &'a [Trace],
    pub profile: &'a Profile,
}

/// What was drawn of each trace.
pub(super) struct Replayed<'a>(Vec<(&'a Trace, Outcome)>);

impl<'a> TestSet<'a> {
    pub fn replay(&self, replication: Replication, link: Link) -> Result<Replayed<'a>, VehicleStudyError> {
        let config = Config::builder().profile(self.profile).replication(replication).build()?;
        // The sender ticks faster than the frame rate, so that a message can leave in any frame.
        let run = |trace| Ok((trace, Replay::new(trace, &config).link(link).tick_rate(2.0 * FRAME_RATE).run()?));
        self.traces.iter().map(run).collect::<Result<_, _>>().map(Replayed)
    }
}

impl Replayed<'_> {
    pub fn score(&self) -> Score {
        let mut scorer = Scorer::default();
        self.0.iter().for_each(|(trace, outcome)| scorer.add(trace, outcome));
        scorer.score()
    }

    /// Visits each frame with the index of its trace, against the truth of `lag` seconds earlier.
    pub fn misses(&self, lag: f64, mut visit: impl FnMut(usize, Miss)) {
        for (index, (trace, outcome)) in self.0.iter().enumerate() {
            misses(trace, &outcome.shown, -lag, |miss| visit(index, miss));
        }
    }

    /// The mean and the standard deviation of the distance from the truth of `lag` seconds earlier.
    pub fn error(&self, lag: f64) -> [f64; 2] {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        self.misses(lag, |_, miss| {
            count += 1.0;
            sum += miss.distance;
            squares += miss.distance * miss.distance;
        });
        let mean: f64 = sum / count;
        [mean, (squares / count - mean * mean).max(0.0).sqrt()]
    }

    pub fn shown(&self, index: usize) -> &Trace {
        &self.0[index].1.shown
    }
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}

/// How many per cent `ours` is below `theirs`.
pub(super) fn percent_below(ours: f64, theirs: f64) -> f64 {
    100.0 * (1.0 - ours / theirs)
}
