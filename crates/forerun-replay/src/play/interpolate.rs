//! An entity's pose and channels at any time between two frames.

use std::f64::consts::TAU;

use forerun::{Channel, Pose, State};
use glam::{DVec3, Quat, Vec3};

use super::chunk::{Chunk, Entry};
use super::window::Window;
use crate::format::header::Scales;
use crate::format::kind::KindRecord;
use crate::format::nearest;

/// An entity with no new state for longer than this many microseconds was standing still, and not moving slowly.
pub const LONGEST_GAP: i64 = 500_000;

fn share(time: i64, start: i64, end: i64) -> f64 {
    if end > start { ((time - start) as f64 / (end - start) as f64).clamp(0.0, 1.0) } else { 0.0 }
}

pub fn pose(window: &Window, entry: Entry, scales: Scales, time: i64) -> Pose {
    let (frame, key) = (window.current(), window.chunk.key(entry));
    let (mut from, mut to) = ((key, window.chunk.motion(key)), None);
    for next in window.keys(entry).skip(1) {
        if next.1.teleports != from.1.teleports {
            break;
        } else if next.0.shown > time {
            to = Some(next);
            break;
        }
        from = next;
    }
    let (chunk, next_frame) = window.next_frame();
    let is_near = |shown: i64| shown - from.0.shown <= LONGEST_GAP;
    let is_imminent = |shown: i64| chunk.frame(next_frame).is_some_and(|next| shown <= next.now);
    let to = to.filter(|(key, _)| is_near(key.shown) || is_imminent(key.shown)).unwrap_or(from);
    let start = if is_near(to.0.shown) { from.0.shown } else { from.0.shown.max(frame.now) };
    let seconds = (to.0.time - from.0.time) as f32 / 1e6;
    let mut pose = blend(&from.1.state(scales), &to.1.state(scales), share(time, start, to.0.shown), seconds);
    pose.stale = frame.is_stale;
    pose
}

/// Rates that the states lack are found from the change between them.
fn blend(from: &State, to: &State, along: f64, seconds: f32) -> Pose {
    let rate = |from: Option<[f32; 3]>, to: Option<[f32; 3]>, change: Vec3| match from {
        Some(from) => (Vec3::from(from) + (Vec3::from(to.unwrap_or(from)) - Vec3::from(from)) * along as f32).into(),
        None if seconds > 0.0 => (change / seconds).into(),
        None => [0.0; 3],
    };
    let mut pose = Pose::default();
    let travel = DVec3::from(to.position) - DVec3::from(from.position);
    pose.position = (DVec3::from(from.position) + travel * along).into();
    pose.velocity = rate(from.velocity, to.velocity, travel.as_vec3());
    if let Some(start) = from.orientation.map(Quat::from_array) {
        let end = to.orientation.map_or(start, Quat::from_array);
        let end = if start.dot(end) < 0.0 { -end } else { end };
        pose.orientation = Some(start.lerp(end, along as f32).into());
        let turn = (end * start.conjugate()).to_scaled_axis();
        pose.angular_velocity = rate(from.angular_velocity, to.angular_velocity, turn);
    }
    for (index, &extra) in from.extras().iter().enumerate() {
        let next = to.extras().get(index).map_or(extra, |&next| next);
        // A stepped number, such as a weapon slot, has no values in between.
        let is_stepped = [extra, next].iter().all(|&value| value as i32 as f32 == value);
        pose.extras[index] = if is_stepped { extra } else { extra + (next - extra) * along as f32 };
    }
    pose
}

/// Sets all but the pulses.
pub fn channels(window: &Window, entry: Entry, kind: &KindRecord, time: i64, values: &mut [f64]) {
    let ((next, frame), chunk) = (window.next_frame(), &window.chunk);
    let outline = |chunk: &Chunk, entry| (chunk.identity(entry).kind, chunk.motion(chunk.key(entry)).teleports);
    let is_unbroken = |&later: &Entry| outline(next, later) == outline(chunk, entry);
    let from = chunk.channels(entry);
    let to =
        next.find(frame, chunk.identity(entry).life).filter(is_unbroken).map_or(from, |later| next.channels(later));
    let along = next.frame(frame).map_or(0.0, |next| share(time, window.current().now, next.now));
    let wrapped = |radians: f64| radians - TAU * nearest(radians / TAU) as f64;
    for (index, (record, value)) in kind.channels.iter().zip(values).enumerate() {
        let (from, to) = (record.value(from[index]), record.value(to[index]));
        *value = match record.channel {
            Channel::Smooth(_) => from + (to - from) * along,
            Channel::Angle(_) => wrapped(from + wrapped(to - from) * along),
            Channel::Pulse => *value,
            _ => from,
        };
    }
}
