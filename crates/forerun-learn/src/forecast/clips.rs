//! Cuts recordings into short clips of one user each, and holds some out.

use forerun::Time;
use forerun::fitting::forecast::{FeatureLayout, TrackedPoints};
use forerun::forecast::{ForecastError, MAX_POINTS};
use forerun_lab::forecast::{Frames, users};
use forerun_lab::quantile;
use forerun_trace::{Row, Trace, Track};

use super::FitError;

/// The shortest and longest clip, in seconds. Within that range, the length is chosen to give about `MIN_CLIPS` clips.
const CLIP_LENGTHS: [f64; 2] = [1.5, 10.0];
const MIN_CLIPS: f64 = 24.0;
const HELD_OUT_EVERY: usize = 8;
/// With more rows than this, only an evenly spread subset of the clips is used, which bounds time and memory.
const MAX_ROWS: usize = 3_000_000;

pub(crate) struct Clips {
    /// Each holds one entity.
    pub training: Vec<Trace>,
    pub held_out: Vec<Trace>,
}

impl Clips {
    pub fn cut(traces: &[Trace]) -> Result<Self, FitError> {
        let mut recordings: Vec<(&Trace, Vec<&Track>, Time, f64)> = Vec::new();
        for trace in traces.iter().filter(|trace| trace.has_points()) {
            for user in users(trace) {
                let tracks = user.iter().map(|&track| &trace.tracks[track]);
                let tracks: Vec<_> = tracks.filter(|track| !track.point.is_empty() && !track.rows.is_empty()).collect();
                if tracks.len() > MAX_POINTS {
                    return Err(ForecastError::PointCount(tracks.len()).into());
                }
                let times =
                    || tracks.iter().flat_map(|track| [track.rows[0].time, track.rows[track.rows.len() - 1].time]);
                if let Some((start, end)) = times().min().zip(times().max()) {
                    recordings.push((trace, tracks, start, end.secs_since(start)));
                }
            }
        }
        if recordings.is_empty() {
            return Err(FitError::NoPoints);
        }
        let longest_tracked = |tracks: &[&Track]| tracks.iter().map(|track| tracked_seconds(track)).fold(0.0, f64::max);
        let seconds: f64 = recordings.iter().map(|(_, tracks, ..)| longest_tracked(tracks)).sum();
        let length = (seconds / MIN_CLIPS).clamp(CLIP_LENGTHS[0], CLIP_LENGTHS[1]);
        let rows: usize = recordings.iter().flat_map(|(_, tracks, ..)| tracks).map(|track| track.rows.len()).sum();
        let clips = recordings.iter().flat_map(|(trace, tracks, start, seconds)| {
            let even_length = (seconds + 1e-3) / (seconds / length).round().max(1.0);
            split(tracks, *start, even_length).map(|tracks| Trace::new(trace.columns.clone(), tracks))
        });
        let (mut training, mut held_out) = (Vec::new(), Vec::new());
        for (index, clip) in clips.step_by(rows.div_ceil(MAX_ROWS)).enumerate() {
            if index % HELD_OUT_EVERY == 2 { &mut held_out } else { &mut training }.push(clip);
        }
        Ok(Self { training, held_out })
    }

    pub fn training_rows(&self) -> usize {
        self.tracks().map(|track| track.rows.len()).sum()
    }

    fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.training.iter().flat_map(|clip| &clip.tracks)
    }

    /// The median seconds between rows, within the range that a network can use.
    pub fn step(&self) -> f32 {
        let steps = self.tracks().flat_map(|track| track.rows.windows(2));
        let mut steps: Vec<f32> = steps.map(|pair| pair[1].time.secs_since(pair[0].time) as f32).collect();
        (quantile(&mut steps, 0.5).max(0.0) as f32).clamp(FeatureLayout::STEPS[0], FeatureLayout::STEPS[1])
    }

    /// The feature layout that suits these clips, and the number of independent rows, in which all the joints of a hand
    /// count as one.
    pub fn layout(&self) -> Result<(FeatureLayout, usize), ForecastError> {
        let rows = self.tracks().flat_map(|track| &track.rows);
        let oriented = 2 * rows.filter(|row| row.state.orientation.is_some()).count() > self.training_rows();
        let mut groups = 0;
        for clip in &self.training {
            replay(&rows_of(clip), 4, false, |tracked, seen| {
                groups += seen.iter().filter(|&&(point, _)| tracked.group(point) == point).count();
            })?;
        }
        let grouped = 4 * groups < 3 * self.training_rows();
        Ok((FeatureLayout { step: self.step(), grouped, oriented }, groups))
    }
}

fn tracked_seconds(track: &Track) -> f64 {
    track.stretches().map(|rows| rows[rows.len() - 1].time.secs_since(rows[0].time)).sum()
}

/// The tracks cut at every `length` seconds from `start`, skipping the times at which there are no rows.
fn split<'a>(tracks: &'a [&Track], start: Time, length: f64) -> impl Iterator<Item = Vec<Track>> + 'a {
    let clip_of = move |row: &Row| (row.time.secs_since(start) / length) as u64;
    let mut rests: Vec<&[Row]> = tracks.iter().map(|track| track.rows.as_slice()).collect();
    std::iter::from_fn(move || {
        let clip = rests.iter().filter_map(|rest| rest.first().map(clip_of)).min()?;
        let take = |(track, rest): (&&Track, &mut &[Row])| {
            let rows = rest.split_off(..rest.partition_point(|row| clip_of(row) == clip))?;
            (!rows.is_empty()).then(|| Track::new(&track.entity, rows.to_vec()).with_point(&track.point))
        };
        Some(tracks.iter().zip(&mut rests).filter_map(take).collect())
    })
}

pub(crate) fn rows_of(clip: &Trace) -> Vec<&[Row]> {
    clip.tracks.iter().map(|track| track.rows.as_slice()).collect()
}

/// Feeds the rows to the runtime's own [`TrackedPoints`]. After each frame, it calls `visit` with that state and the
/// `(point, row)` indices just added.
pub(super) fn replay(
    points: &[&[Row]],
    samples: usize,
    pivots: bool,
    mut visit: impl FnMut(&TrackedPoints, &[(usize, usize)]),
) -> Result<(), ForecastError> {
    let mut tracked = TrackedPoints::new(points.len(), samples, pivots, None)?;
    let (mut frames, mut kept) = (Frames::new(points), Vec::new());
    while let Some((time, seen)) = frames.advance() {
        kept.clear();
        for &(point, row) in seen {
            // An augmented copy can go out of range, or give two rows the same time. Such a row is skipped.
            if tracked.push(point, time, &points[point][row].state) == Ok(true) {
                kept.push((point, row));
            }
        }
        tracked.update_skeleton();
        visit(&tracked, &kept);
    }
    Ok(())
}
