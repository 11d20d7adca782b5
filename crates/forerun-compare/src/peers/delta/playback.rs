//! Draws a cubic through the snapshots that have arrived, and goes straight on for a while when they run out.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

use forerun::{State, Time};
use glam::{DQuat, DVec3, DVec4};

use super::{Grid, Snapshot};

const MAX_EXTRAPOLATION_S: f64 = 0.2;

/// The receiver's buffer of poses.
#[derive(Clone, Debug)]
pub struct Playback {
    grid: Grid,
    /// Each snapshot's poses, in order of track.
    buffer: BTreeMap<Time, Vec<Pose>>,
}

#[derive(Clone, Copy, Debug)]
struct Pose {
    track: usize,
    born_ms: i64,
    time: Time,
    position: DVec3,
    orientation: DVec4,
}

impl Playback {
    /// An empty buffer.
    pub fn new(grid: Grid) -> Self {
        Self { grid, buffer: BTreeMap::new() }
    }

    /// Adds a snapshot. They may come in any order.
    pub fn add(&mut self, snapshot: &Snapshot) {
        let time = self.grid.time_of(snapshot.tick);
        let poses = snapshot.entities.iter().map(|entity| Pose {
            track: entity.track,
            born_ms: entity.born_ms,
            time,
            position: self.grid.position_of(&entity.values),
            orientation: self.grid.orientation_of(&entity.values).into(),
        });
        self.buffer.insert(time, poses.collect());
    }

    /// Calls `show` with the track and the state of each entity that is alive at `time`, which must not go back.
    pub fn draw(&mut self, time: Time, mut show: impl FnMut(usize, State)) {
        while self.buffer.keys().nth(2).is_some_and(|&third| third <= time) {
            self.buffer.pop_first();
        }
        let mut past = self.buffer.range(..=time).rev().map(|(_, poses)| &poses[..]);
        let mut future = self.buffer.iter().filter(|(at, _)| **at > time).map(|(_, poses)| &poses[..]);
        let [from, before, to, after] =
            [past.next(), past.next(), future.next(), future.next()].map(Option::unwrap_or_default);
        let is_born = |pose: &&Pose| Time::from_millis(pose.born_ms) <= time;

        for pose in from {
            let next = on_track(to, pose).filter(is_born);
            if next.is_none_or(|next| next.born_ms == pose.born_ms) {
                let after = next.and(same_life(after, pose));
                show(pose.track, self.state(time, same_life(before, pose), pose, next, after));
            }
        }
        // An entity that has spawned since the last snapshot is drawn back along its first step.
        for pose in to.iter().filter(is_born).filter(|pose| same_life(from, pose).is_none()) {
            show(pose.track, self.state(time, same_life(after, pose), pose, None, None));
        }
    }

    fn state(&self, time: Time, before: Option<&Pose>, from: &Pose, to: Option<&Pose>, after: Option<&Pose>) -> State {
        let next = to.unwrap_or(from);
        let knots = [before.unwrap_or(from), from, next, after.unwrap_or(next)];
        let (times, at) = (knots.map(|pose| pose.time.secs_since(from.time)), time.secs_since(from.time));
        let mut state = State::at(curve(times, knots.map(|pose| pose.position), at).into());
        if self.grid.has_orientation() {
            let nearest_sign = knots.map(|pose| pose.orientation * pose.orientation.dot(from.orientation).signum());
            let orientation = curve(times, nearest_sign, at).normalize_or(from.orientation);
            state.orientation = Some(DQuat::from_vec4(orientation).as_quat().to_array());
        }
        state
    }
}

fn on_track<'a>(poses: &'a [Pose], pose: &Pose) -> Option<&'a Pose> {
    poses.binary_search_by_key(&pose.track, |other| other.track).ok().map(|index| &poses[index])
}

fn same_life<'a>(poses: &'a [Pose], pose: &Pose) -> Option<&'a Pose> {
    on_track(poses, pose).filter(|other| other.born_ms == pose.born_ms)
}

/// The Catmull-Rom cubic between the middle two knots, or a straight line if they are the same knot. Times are in
/// seconds from the second knot.
fn curve<V>(times: [f64; 4], values: [V; 4], at: f64) -> V
where
    V: Copy + Add<Output = V> + Sub<Output = V> + Mul<f64, Output = V>,
{
    let slope = |a: usize, b: usize| {
        (values[b] - values[a]) * if times[a] == times[b] { 0.0 } else { 1.0 / (times[b] - times[a]) }
    };
    let span = times[2];
    if span == 0.0 {
        return values[1] + slope(0, 1) * at.clamp(-MAX_EXTRAPOLATION_S, MAX_EXTRAPOLATION_S);
    }
    let (done, left) = (at / span, 1.0 - at / span);
    values[1]
        + (values[2] - values[1]) * (done * done * (3.0 - 2.0 * done))
        + (slope(0, 2) * left - slope(1, 3) * done) * (span * done * left)
}
