//! Limits the work of a comparison: splits traces at long gaps, and takes evenly spread samples of large ones.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use forerun::Time;
use forerun_trace::{Trace, Track};

/// A gap with no rows for longer than this is cut out, because a replay would draw every frame of it. One stray
/// timestamp can make such a gap.
const MAX_GAP_S: f64 = 30.0;
/// The shortest sample. In a shorter one most of the traffic is spawns, so entities are dropped instead of time.
const MIN_PART_S: f64 = 15.0;
const TARGET_PART_S: f64 = 30.0;
const MAX_PARTS: f64 = 8.0;
/// Replaying this many rows takes about as long as drawing one entity for a second.
const ROWS_PER_ENTITY_S: f64 = 120.0;
const MICROSECOND: Duration = Duration::from_micros(1);

/// Splits `traces` at long gaps. Returns `None` if they hold less than a second of motion to score.
pub(super) fn split_at_gaps(traces: &[Trace]) -> Option<Vec<Trace>> {
    let between_gaps = |trace: &Trace| {
        let mut times: Vec<Time> = trace.tracks.iter().flat_map(|track| &track.rows).map(|row| row.time).collect();
        times.sort_unstable();
        let runs = times.chunk_by(|earlier, later| later.secs_since(*earlier) <= MAX_GAP_S);
        cut(trace, &runs.map(|run| run[0]..run[run.len() - 1] + MICROSECOND).collect::<Vec<_>>())
    };
    let pieces: Vec<Trace> = traces.iter().flat_map(between_gaps).filter(has_motion).collect();
    (entity_seconds(&pieces) >= 1.0).then_some(pieces)
}

/// The time that [`Scorer`](forerun_lab::Scorer) divides bytes by.
pub(super) fn entity_seconds(traces: &[Trace]) -> f64 {
    let stretches = traces.iter().flat_map(|trace| &trace.tracks).flat_map(Track::stretches);
    stretches.filter(|rows| rows.len() > 2).map(|rows| rows[rows.len() - 1].time.secs_since(rows[0].time)).sum()
}

pub(super) fn seconds(trace: &Trace) -> f64 {
    trace.span().map_or(0.0, |(start, end)| end.secs_since(start))
}

/// Returns `traces` whole if their [`size`] is about `budget` or less, and otherwise a sample of about that size.
pub(super) fn limit_size(mut traces: Vec<Trace>, budget: f64) -> Vec<Trace> {
    // A sample from an unusually crowded time can still be too large, and is then sampled again.
    for slack in [1.25, 2.0, 2.0] {
        let size = size(&traces);
        if size <= slack * budget {
            break;
        }
        let sampled = sample(&traces, budget / size);
        if entity_seconds(&sampled) < 1.0 {
            break;
        }
        traces = sampled;
    }
    traces
}

fn has_motion(trace: &Trace) -> bool {
    entity_seconds(std::slice::from_ref(trace)) > 0.0
}

/// The work of replaying `traces`: their entity-seconds, plus one for every [`ROWS_PER_ENTITY_S`] rows.
fn size(traces: &[Trace]) -> f64 {
    let rows: usize = traces.iter().flat_map(|trace| &trace.tracks).map(|track| track.rows.len()).sum();
    entity_seconds(traces).max(traces.iter().map(seconds).sum()) + rows as f64 / ROWS_PER_ENTITY_S
}

/// Takes about `share` of the play, in parts that are evenly spaced over all the traces.
fn sample(traces: &[Trace], share: f64) -> Vec<Trace> {
    let total_s: f64 = traces.iter().map(seconds).sum();
    let max_entities = traces.iter().map(|trace| entity_numbers(trace).len()).max().unwrap_or(1);
    let stride = (MIN_PART_S.min(total_s) / (total_s * share)).round().clamp(1.0, max_entities.max(1) as f64);
    let kept_s = (total_s * share * stride).min(total_s);
    let count = (kept_s / TARGET_PART_S).floor().clamp(1.0, MAX_PARTS);
    let parts = (0..count as usize).map(|part| {
        let middle = (part as f64 + 0.5) * total_s / count;
        middle - kept_s / count / 2.0..middle + kept_s / count / 2.0
    });

    let (mut sampled, mut passed_s) = (Vec::new(), 0.0);
    for trace in traces {
        let origin = trace.span().unwrap_or_default().0.as_secs() - passed_s;
        let on_its_clock = |part: Range<f64>| Time::from_secs(origin + part.start)..Time::from_secs(origin + part.end);
        sampled.extend(cut(trace, &parts.clone().map(on_its_clock).collect::<Vec<_>>()));
        passed_s += seconds(trace);
    }
    for part in &mut sampled {
        let numbers = entity_numbers(part);
        part.tracks.retain(|track| numbers[&track.entity].is_multiple_of(stride as usize));
    }
    sampled.retain(has_motion);
    sampled
}

/// Numbers the entities in order of appearance. An entity's tracked points share its number.
fn entity_numbers(trace: &Trace) -> HashMap<String, usize> {
    let mut numbers = HashMap::new();
    for track in &trace.tracks {
        let next = numbers.len();
        numbers.entry(track.entity.clone()).or_insert(next);
    }
    numbers
}

/// Makes one trace for each of `ranges`, in one pass over the rows. The ranges must be sorted and must not overlap.
fn cut(trace: &Trace, ranges: &[Range<Time>]) -> Vec<Trace> {
    let mut parts = vec![Trace::new(trace.columns.clone(), Vec::new()); ranges.len()];
    for track in &trace.tracks {
        let mut rest = track.rows.as_slice();
        while let Some(first) = rest.first() {
            let index = ranges.partition_point(|range| range.end <= first.time);
            let Some(range) = ranges.get(index) else { break };
            let (start, end) = (range.start, range.end);
            let (until_end, later) = rest.split_at(rest.partition_point(|row| row.time < end));
            let rows = until_end[until_end.partition_point(|row| row.time < start)..].to_vec();
            if !rows.is_empty() {
                parts[index].tracks.push(track.part(rows));
            }
            rest = later;
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use forerun::State;
    use forerun_trace::{Columns, Row};

    use super::*;

    fn crowd(entities: usize, seconds: i64) -> Trace {
        let rows: Vec<Row> =
            (0..=10 * seconds).map(|n| Row { time: Time::from_millis(100 * n), state: State::default() }).collect();
        Trace::new(Columns::default(), (0..entities).map(|n| Track::new(n.to_string(), rows.clone())).collect())
    }

    #[test]
    fn a_small_trace_is_kept_whole() {
        let traces = vec![crowd(3, 20)];
        assert_eq!(limit_size(split_at_gaps(&traces).unwrap(), 100.0), traces);
    }

    #[test]
    fn a_long_trace_is_sampled_from_start_to_end() {
        let parts = limit_size(vec![crowd(2, 3000)], 500.0);
        let starts: Vec<f64> = parts.iter().map(|part| part.span().unwrap().0.as_secs()).collect();
        assert!((450.0..=550.0).contains(&size(&parts)));
        assert!(starts[0] < 300.0 && starts[starts.len() - 1] > 2700.0, "{starts:?}");
    }

    #[test]
    fn a_crowd_is_thinned_before_its_time_is_cut_short() {
        let parts = limit_size(vec![crowd(400, 30)], 500.0);
        assert!(size(&parts) < 600.0 && seconds(&parts[0]) > 12.0);
    }

    #[test]
    fn a_stray_timestamp_is_cut_away() {
        let mut trace = crowd(1, 5);
        trace.tracks[0].rows.push(Row { time: Time::from_secs(1e9), state: State::default() });
        assert_eq!(split_at_gaps(&[trace]), Some(vec![crowd(1, 5)]));
    }
}
