//! Choosing, cutting and recognising the recordings that a fit uses.

use std::collections::BTreeSet;

use forerun::{Profile, Time};
use forerun_trace::{Trace, Track};

/// With at least this many recordings, whole ones are held out. With fewer, each may be the only recording of its map,
/// so training needs a part of each.
const MANY_RECORDINGS: usize = 12;

/// Splits recordings into a training set, and a validation set of about `share` of them.
///
/// With many recordings, whole ones are held out. With a few, the end of each is held out.
pub fn split(traces: &[Trace], share: f64) -> (Vec<Trace>, Vec<Trace>) {
    let (mut kept, mut held): (Vec<Trace>, Vec<Trace>) = (Vec::new(), Vec::new());
    for (index, trace) in traces.iter().enumerate() {
        if traces.len() >= MANY_RECORDINGS {
            let is_held = ((index + 1) as f64 * share + 0.5).floor() > (index as f64 * share + 0.5).floor();
            if is_held { &mut held } else { &mut kept }.push(trace.clone());
        } else if let Some(cut) = time_of_share(trace, 1.0 - share) {
            kept.push(trace.between(Time::from_micros(i64::MIN), cut));
            held.push(trace.between(cut, Time::MAX));
        }
    }
    (kept, held)
}

/// The time before which `share` of the rows lie.
fn time_of_share(trace: &Trace, share: f64) -> Option<Time> {
    let mut times: Vec<Time> = trace.tracks.iter().flat_map(|track| track.rows.iter().map(|row| row.time)).collect();
    let index = ((times.len() as f64 * share) as usize).min(times.len().checked_sub(1)?);
    Some(*times.select_nth_unstable(index).1)
}

/// This `share` of a recording's rows. They are its first if `along` is 0, and its last if it is 1.
pub(crate) fn part(trace: &Trace, share: f64, along: f64) -> Trace {
    let first = (1.0 - share) * along;
    let [start, end] = [first, first + share].map(|share| time_of_share(trace, share).unwrap_or_default());
    trace.between(start, end)
}

pub(crate) fn row_count(traces: &[Trace]) -> usize {
    traces.iter().flat_map(|trace| &trace.tracks).map(|track| track.rows.len()).sum()
}

/// Seconds of all stretches together.
pub(crate) fn entity_seconds(traces: &[Trace]) -> f64 {
    let stretches = traces.iter().flat_map(|trace| &trace.tracks).flat_map(Track::stretches);
    stretches.map(|rows| rows[rows.len() - 1].time.secs_since(rows[0].time)).sum()
}

/// The end of each recording, so that together they last about `entity_s` entity-seconds at most.
pub fn excerpt(traces: &[Trace], entity_s: f64) -> Vec<Trace> {
    match entity_s / entity_seconds(traces) {
        share if share < 1.0 => {
            split(traces, share.max(if traces.len() < MANY_RECORDINGS { 0.0 } else { 0.5 / traces.len() as f64 })).1
        }
        _ => traces.to_vec(),
    }
}

/// The kinds of whole entities, in order of name.
pub(crate) fn kinds(traces: &[Trace]) -> BTreeSet<&str> {
    let tracks = traces.iter().flat_map(|trace| &trace.tracks);
    tracks.filter(|track| track.point.is_empty()).map(|track| track.kind.as_str()).collect()
}

/// The kind of recordings that have only one.
pub(crate) fn only_kind(traces: &[Trace]) -> &str {
    traces.iter().flat_map(|trace| &trace.tracks).next().map_or("", |track| &track.kind)
}

/// The recordings that have this kind, with nothing else in them.
pub(crate) fn of_kind(traces: &[Trace], kind: &str) -> Vec<Trace> {
    let only = |trace: &Trace| {
        let tracks = trace.tracks.iter().filter(|track| track.kind == kind && track.point.is_empty());
        Trace::new(trace.columns.clone(), tracks.cloned().collect())
    };
    traces.iter().map(only).filter(|trace| !trace.tracks.is_empty()).collect()
}

/// A hash of a recording's times and positions, to the millimetre.
pub(crate) fn signature(trace: &Trace) -> String {
    let mix = |hash: u64, value: i64| (hash.rotate_left(23) ^ value as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let of_track = |track: &Track| {
        let numbers = |row: &forerun_trace::Row| row.state.position.map(|metres| (metres * 1000.0).round() as i64);
        track.rows.iter().fold(0, |hash, row| numbers(row).into_iter().fold(mix(hash, row.time.as_micros()), mix))
    };
    format!("{:016x}", trace.tracks.iter().map(of_track).fold(0, u64::wrapping_add))
}

/// Whether `trace` is one of the recordings that `profile` was fitted on, in which case a score on it would be too
/// good.
pub fn was_fitted_on(profile: &Profile, trace: &Trace) -> bool {
    profile.contents().recordings.contains(&signature(trace))
}
