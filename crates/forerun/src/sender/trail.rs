//! Where an entity has really been in the rewind window.

use std::collections::VecDeque;

use glam::{Quat, Vec3};

use super::wrapping_millis::WrappingMillis;
use crate::values::compact::{CompactOrientation, CompactPosition};
use crate::values::math::rotation_between;
use crate::values::{Placement, Time};

/// Points are at least this far apart at normal speed, but for the newest.
pub(super) const SPACING_MS: i32 = 45;

/// How much of its path each entity keeps.
#[derive(Clone, Copy, Debug)]
pub(super) struct TrailSize {
    pub points: usize,
    /// On the game clock.
    pub spacing_ms: i32,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    /// The lowest bit says that the entity did not travel here.
    stamp: u32,
    position: CompactPosition,
    orientation: CompactOrientation,
}

impl Point {
    fn new(time: Time, placement: &Placement, is_teleport: bool) -> Self {
        Self {
            stamp: WrappingMillis::of(time).0 & !1 | u32::from(is_teleport),
            position: CompactPosition::of(placement.position),
            orientation: CompactOrientation::of(placement.orientation),
        }
    }

    fn time(&self) -> WrappingMillis {
        WrappingMillis(self.stamp & !1)
    }

    fn is_teleport(&self) -> bool {
        self.stamp & 1 == 1
    }

    fn is_at(&self, other: &Self) -> bool {
        (self.position, self.orientation) == (other.position, other.orientation)
    }
}

/// A straight part of a trail.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub times: [Time; 2],
    pub start: CompactPosition,
    pub travel: Vec3,
    pub orientation: Quat,
    pub turn: Vec3,
}

#[derive(Debug, Default)]
pub(super) struct Trail(VecDeque<Point>);

impl Trail {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn push(&mut self, time: Time, placement: &Placement, is_teleport: bool, size: TrailSize) {
        let (point, points) = (Point::new(time, placement, is_teleport), &mut self.0);
        let mut newest = points.iter().rev();
        let is_needless = newest.next().zip(newest.next()).is_some_and(|(last, before)| {
            let is_close = (0..size.spacing_ms).contains(&last.time().millis_since(before.time()));
            !is_teleport && !last.is_teleport() && (is_close || last.is_at(before) && last.is_at(&point))
        });
        if is_needless {
            points.pop_back();
        } else if points.len() == size.points {
            points.pop_front();
        }
        // One that never moves needs only two.
        points.reserve_exact(if points.len() < 2 { 2 } else { size.points } - points.len());
        points.push_back(point);
    }

    /// The point that is nearest to the middle of two times, if any is between them. `near` is the newest state.
    pub fn midway(&self, [from, to]: [Time; 2], near: &Placement) -> Option<(Time, Placement)> {
        let timed = self.0.iter().rev().map(|point| (point.time().time(to), point));
        let between = timed.take_while(|&(time, _)| time > from).filter(|&(time, _)| time <= to);
        let (time, point) = between.min_by_key(|&(time, _)| (time.micros_since(from) - to.micros_since(time)).abs())?;
        Some((
            time,
            Placement { position: point.position.get(near.position), orientation: point.orientation.get(), ..*near },
        ))
    }

    /// Its segments, oldest first. The last goes on to `latest`, where the entity is taken to be at `now`.
    pub fn segments(&self, now: Time, latest: &Placement) -> impl Iterator<Item = Segment> + Clone {
        let ends = self.0.iter().skip(1).copied().chain([Point::new(now, latest, false)]);
        self.0.iter().zip(ends).map(move |(from, to)| {
            let (end, orientation) = (if to.is_teleport() { from } else { &to }, from.orientation.get());
            Segment {
                times: [from.time().time(now), to.time().time(now)],
                start: from.position,
                travel: end.position.metres_from(from.position),
                orientation,
                turn: rotation_between(orientation, end.orientation.get()),
            }
        })
    }
}
