//! The error of the extra numbers and channels that were drawn.

use std::fmt;
use std::time::Duration;

use forerun::{Channel, Time};
use forerun_trace::Trace;
use serde::Serialize;

use super::{Declarations, Value};
use crate::{Outcome, misses, quantile};

/// Pulses are not counted this near the start of a trace, before the viewer has joined, or this near its end, when they
/// may be on their way.
const UNCOUNTED: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// A pulse is missed unless it fires between this long before its time is drawn, and this long after.
const WINDOW: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(2)];

/// Gathers any number of replays into a [`ValueScore`] for each value.
#[derive(Clone, Debug)]
pub struct ValueScorer<'a> {
    tallies: Vec<Tally<'a>>,
}

#[derive(Clone, Debug)]
struct Tally<'a> {
    kind: &'a str,
    value: &'a Value,
    /// One for each frame.
    errors: Vec<f32>,
    pulses: u64,
    missed: u64,
}

/// How well one kind's extra number or channel was drawn. A figure that does not apply is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ValueScore {
    /// Empty if the trace has no kinds.
    pub kind: String,
    /// How it was declared.
    #[serde(flatten)]
    pub value: Value,
    /// Of a smooth value in its own unit, or of an angle in radians.
    pub error_mean: Option<f64>,
    /// Likewise.
    pub error_p99: Option<f64>,
    /// The share of frames in which a stepped number, an integer or a flag was not the true one.
    pub wrong_share: Option<f64>,
    /// How many pulses there were.
    pub pulses: Option<u64>,
    /// How many of them did not fire.
    pub pulses_missed: Option<u64>,
}

/// Several values' scores together, with each value counting alike. A figure with nothing to measure is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueTotals {
    /// In tolerances.
    pub error_mean: f64,
    /// In tolerances.
    pub error_p99: f64,
    /// See [`ValueScore::wrong_share`].
    pub wrong_share: f64,
    /// Of all pulses.
    pub missed_share: f64,
}

impl<'a> ValueScorer<'a> {
    /// A scorer that has seen nothing.
    pub fn new(declarations: &'a Declarations) -> Self {
        let tally = |(kind, value)| Tally { kind, value, errors: Vec::new(), pulses: 0, missed: 0 };
        Self { tallies: declarations.iter().map(tally).collect() }
    }

    /// Adds a replay, with each frame scored against the truth of its own delay ago.
    pub fn add(&mut self, truth: &Trace, outcome: &Outcome) {
        self.add_shown(truth, &outcome.shown_at_mean_delay(), outcome.delay);
    }

    /// Adds what was drawn, scored against the truth of `delay` ago in the same frames as poses are.
    pub fn add_shown(&mut self, truth: &Trace, shown: &Trace, delay: Duration) {
        let Some((start, end)) = truth.span().filter(|_| !self.tallies.is_empty()) else { return };
        let of_kind = |kind: &str| {
            let first = self.tallies.partition_point(|tally| tally.kind < kind);
            first..self.tallies.partition_point(|tally| tally.kind <= kind)
        };
        let ranges: Vec<_> = truth.tracks.iter().map(|track| of_kind(&track.kind)).collect();
        misses(truth, shown, -delay.as_secs_f64(), |miss| {
            let (track, drawn) = (&truth.tracks[miss.track], &shown.tracks[miss.track]);
            for Tally { value, errors, .. } in &mut self.tallies[ranges[miss.track].clone()] {
                if value.sort != Channel::Pulse {
                    let error =
                        value.difference(value.at_row(drawn, &drawn.rows[miss.row]), value.at(track, miss.time));
                    errors.push(error.abs() as f32);
                }
            }
        });
        for ((track, drawn), range) in truth.tracks.iter().zip(&shown.tracks).zip(ranges) {
            for tally in &mut self.tallies[range] {
                let mut fired = one_by_one(tally.value.pulses(drawn)).map(|time| time - delay).peekable();
                let counted = start + UNCOUNTED[0]..=end - UNCOUNTED[1];
                for time in one_by_one(tally.value.pulses(track)).filter(|time| counted.contains(time)) {
                    while fired.next_if(|&fired| fired + WINDOW[0] < time).is_some() {}
                    tally.pulses += 1;
                    tally.missed += u64::from(fired.next_if(|&fired| fired <= time + WINDOW[1]).is_none());
                }
            }
        }
    }

    /// The figures over everything added.
    pub fn scores(self) -> Vec<ValueScore> {
        let score = |Tally { kind, value, mut errors, pulses, missed }: Tally| {
            let (frames, is_pulse) = (errors.len() as f64, value.sort == Channel::Pulse);
            let [is_gradual, is_exact] = [true, false].map(|has| frames > 0.0 && value.tolerance().is_some() == has);
            ValueScore {
                kind: kind.to_owned(),
                value: value.clone(),
                error_mean: is_gradual.then(|| errors.iter().copied().map(f64::from).sum::<f64>() / frames),
                error_p99: is_gradual.then(|| quantile(&mut errors, 0.99)),
                wrong_share: is_exact.then(|| errors.iter().filter(|&&error| error > 0.0).count() as f64 / frames),
                pulses: is_pulse.then_some(pulses),
                pulses_missed: is_pulse.then_some(missed),
            }
        };
        self.tallies.into_iter().map(score).collect()
    }
}

fn one_by_one(pulses: &[(Time, f64)]) -> impl Iterator<Item = Time> {
    pulses.iter().flat_map(|&(time, count)| std::iter::repeat_n(time, count as usize))
}

impl ValueTotals {
    /// The totals of these scores.
    pub fn of(scores: &[ValueScore]) -> Self {
        let mean = |figure: fn(&ValueScore) -> Option<f64>| {
            scores.iter().filter_map(figure).sum::<f64>() / scores.iter().filter_map(figure).count() as f64
        };
        Self {
            error_mean: mean(|score| Some(score.error_mean? / f64::from(score.value.tolerance()?))),
            error_p99: mean(|score| Some(score.error_p99? / f64::from(score.value.tolerance()?))),
            wrong_share: mean(|score| score.wrong_share),
            missed_share: mean(|score| Some(score.pulses_missed? as f64)) / mean(|score| Some(score.pulses? as f64)),
        }
    }
}

/// One line, with the value's name and declaration.
impl fmt::Display for ValueScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): ", self.value.label(&self.kind).escape_debug(), self.value)?;
        let figure = |error: f64| match self.value.sort {
            Channel::Angle(_) => format!("{:.2}°", error.to_degrees()),
            _ => format!("{error:.2e}").parse().unwrap_or(error).to_string(),
        };
        match (self.error_mean.zip(self.error_p99), self.wrong_share, self.pulses.zip(self.pulses_missed)) {
            (Some((mean, p99)), ..) => write!(f, "mean error {}, 99th percentile {}", figure(mean), figure(p99)),
            (_, Some(share), _) => write!(f, "wrong in {:.2}% of frames", 100.0 * share),
            (.., Some((pulses, missed))) => write!(f, "{missed} of {pulses} missed"),
            _ => f.write_str("never drawn"),
        }
    }
}
