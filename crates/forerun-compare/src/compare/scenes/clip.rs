//! A few seconds of the truth and of what each method drew, packed small for the report's player.

use forerun::Time;
use forerun_lab::{FRAME_RATE, Miss};
use forerun_trace::{OrientationColumns, Row, Trace, Track};
use glam::{DVec3, Quat, Vec3};
use serde::Serialize;

use super::{Plane, name_of};

/// A clip's limits: frames, entities, and bytes of JSON.
struct Limits(i64, usize, usize);

const TYPICAL: Limits = Limits(360, 50, 800_000);
const WORST_MOMENT: Limits = Limits(180, 25, 90_000);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Clip {
    /// On the trace's clock.
    start_s: f64,
    frames: i64,
    /// The frame that the player shows first.
    poster: i64,
    /// The paths count in steps of this many metres.
    step_m: f64,
    has_heading: bool,
    /// The first is the one to watch, and the rest are its nearest neighbours.
    entities: Vec<Entity>,
}

#[derive(Clone, Debug, Serialize)]
struct Entity {
    name: String,
    /// One path for the truth and one for each method. A frame in which the entity is not drawn is a full stop. Any
    /// other frame is four numbers: the changes in the steps of right, down, depth and heading. The heading is in
    /// degrees clockwise from right.
    paths: Vec<String>,
}

impl Clip {
    /// A clip from the middle of the recording, which follows the entity that moves furthest in it. `screens` holds the
    /// truth, and then what each method drew.
    pub(super) fn typical(screens: &[Trace], plane: Plane, step_m: f64) -> Self {
        let mut times: Vec<Time> = screens[0].tracks.iter().flat_map(|track| &track.rows).map(|row| row.time).collect();
        let count = times.len();
        let middle = if count == 0 { Time::ZERO } else { *times.select_nth_unstable(count / 2).1 };
        let travelled = |track: &Track| {
            let rows = in_frames(track, frame_of(middle) - TYPICAL.0 / 2, TYPICAL.0);
            let steps = (1..rows.len()).filter(|&at| !Row::is_teleport_in(rows, at)).map(|at| &rows[at - 1..=at]);
            let distance: f64 =
                steps.map(|pair| DVec3::from(pair[1].state.position).distance(pair[0].state.position.into())).sum();
            if in_frames(track, frame_of(middle), 1).is_empty() { -1.0 } else { distance }
        };
        let distances = screens[0].tracks.iter().map(travelled).enumerate();
        let focus = distances.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(track, _)| track);
        Self::new(screens, focus, middle, &TYPICAL, plane, step_m)
    }

    pub(super) fn around(miss: &Miss, screens: &[Trace], plane: Plane, step_m: f64) -> Self {
        Self::new(screens, miss.track, miss.time, &WORST_MOMENT, plane, step_m)
    }

    fn new(screens: &[Trace], focus: usize, middle: Time, limits: &Limits, plane: Plane, step_m: f64) -> Self {
        let (truth, &Limits(length, max_entities, max_bytes)) = (&screens[0], limits);
        let (begins, ends) = truth.span().unwrap_or((middle, middle));
        let first = (frame_of(middle) - length / 2).max(frame_of(begins));
        let frames = length.min(frame_of(ends) - first + 1).max(1);
        let position_of = |track: usize| {
            let rows = in_frames(&truth.tracks[track], first, frames);
            Some(DVec3::from(
                rows.iter().min_by_key(|row| (frame_of(row.time) - frame_of(middle)).abs())?.state.position,
            ))
        };
        let origin = position_of(focus).unwrap_or_default();
        let mut nearest: Vec<(f64, usize)> = (0..truth.tracks.len())
            .filter_map(|track| Some((if track == focus { -1.0 } else { position_of(track)?.distance(origin) }, track)))
            .collect();
        nearest.sort_by(|a, b| a.0.total_cmp(&b.0));

        let entity = |&(_, track): &(f64, usize)| {
            let path = |screen: &Trace| {
                let pose = |row: &Row| pose_in_steps(row, origin, plane, step_m);
                pack(
                    in_frames(&screen.tracks[track], first, frames)
                        .iter()
                        .map(|row| (frame_of(row.time) - first, pose(row))),
                )
            };
            Entity { name: name_of(&truth.tracks[track]), paths: screens.iter().map(path).collect() }
        };
        let mut bytes = 0;
        let fits = |entity: &Entity| {
            bytes += serde_json::to_string(entity).map_or(0, |json| json.len());
            bytes <= max_bytes
        };
        Self {
            start_s: first as f64 / FRAME_RATE,
            frames,
            poster: (frame_of(middle) - first).clamp(0, frames - 1),
            step_m,
            has_heading: truth.columns.orientation != OrientationColumns::None && !truth.has_points(),
            entities: nearest.iter().take(max_entities).map(entity).take_while(fits).collect(),
        }
    }
}

fn frame_of(time: Time) -> i64 {
    (time.as_secs() * FRAME_RATE).round() as i64
}

fn in_frames(track: &Track, first: i64, count: i64) -> &[Row] {
    let before = |frame: i64| track.rows.partition_point(|row| frame_of(row.time) < frame);
    &track.rows[before(first)..before(first + count)]
}

fn pose_in_steps(row: &Row, origin: DVec3, plane: Plane, step_m: f64) -> [i64; 4] {
    let at = plane.project((DVec3::from(row.state.position) - origin).into()) / step_m;
    let forward = row.state.orientation.map_or(Vec3::X, |parts| Quat::from_array(parts) * Vec3::NEG_Z);
    let heading = plane.project(forward.as_dvec3().into());
    // Clamped, so that the page's script can add these up exactly in floating point.
    [at.x, at.y, at.z, heading.y.atan2(heading.x).to_degrees()].map(|value| value.clamp(-1e14, 1e14).round() as i64)
}

/// Each number is a zigzag varint: five bits a digit from the lowest, with 32 added to all digits but the last.
fn pack(poses: impl Iterator<Item = (i64, [i64; 4])>) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let (mut packed, mut next_frame, mut last, mut steps) = (String::new(), 0, [0; 4], [0; 4]);
    for (frame, pose) in poses {
        packed.extend((next_frame..frame).map(|_| '.'));
        for ((new, old), step) in pose.into_iter().zip(last).zip(&mut steps) {
            let change = new - old - std::mem::replace(step, new - old);
            let mut rest = 2 * change.unsigned_abs() - u64::from(change < 0);
            while rest >= 32 {
                packed.push(DIGITS[32 + rest as usize % 32].into());
                rest /= 32;
            }
            packed.push(DIGITS[rest as usize].into());
        }
        (next_frame, last) = (frame + 1, pose);
    }
    packed
}
