//! Where an entity has really been in the rewind window, and the extra numbers that it had.

use std::collections::VecDeque;

use glam::{DVec3, Quat, Vec4};

use super::entity::ASLEEP_AFTER_S;
use crate::values::compact::{CompactOrientation, CompactPosition};
use crate::values::{MAX_EXTRAS, Placement, State, Time};

/// Smooth motion needs a point about this often.
pub(super) const USUAL_SPACING_MS: usize = 45;
/// Past this many points, or changes of the extra numbers, the oldest are dropped even from the window.
const MOST_POINTS: usize = 2048;
/// States are joined into no longer a segment than this, in metres and microseconds.
const LONGEST_SEGMENT: (f64, i64) = (1000.0, 1 << 30);

/// How much of its path each entity keeps.
#[derive(Clone, Copy, Debug)]
pub(super) struct TrailSize {
    /// The start of the window, on the game clock.
    pub earliest: Time,
    pub usual_points: usize,
}

/// One state on a trail.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Knot {
    pub time: Time,
    pub position: DVec3,
    pub orientation: Quat,
}

/// A knot as it is kept. It is restored from the one after it.
#[derive(Clone, Copy, Debug)]
struct Point {
    /// Twice the microseconds to the next, plus 1 if the entity did not travel there.
    gap: u32,
    position: CompactPosition,
    orientation: CompactOrientation,
}

/// A straight part of a trail.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment(pub [Knot; 2]);

#[derive(Debug, Default)]
pub(super) struct Trail {
    /// The points before the newest, and the microseconds that they span.
    points: VecDeque<Point>,
    span_us: i64,
    newest: Option<Knot>,
    /// At most how far the states that the last segment leaves out are from it, as a share of what is allowed.
    deviation: f32,
    /// Each new set of values, and since when it has held.
    extras: VecDeque<(Time, [f32; MAX_EXTRAS])>,
}

impl Segment {
    /// How far along it `time` is, from 0 to 1.
    pub fn share(&self, time: Time) -> f32 {
        let [from, to] = &self.0;
        (time.micros_since(from.time) as f32 / to.time.micros_since(from.time).max(1) as f32).clamp(0.0, 1.0)
    }

    pub fn at(&self, share: f32) -> (DVec3, Quat) {
        let [from, to] = &self.0;
        (from.position.lerp(to.position, share.into()), from.orientation.lerp(to.orientation, share))
    }
}

impl Point {
    fn before(&self, next: &Knot) -> Knot {
        let time = next.time.plus_micros(-i64::from(self.gap >> 1));
        Knot { time, position: self.position.get(next.position), orientation: self.orientation.get() }
    }
}

impl Trail {
    /// Adds a state. The one before is dropped, if the trail stays within `slack` metres and radians of them all.
    pub fn push(&mut self, mut knot: Knot, is_teleport: bool, slack: [f32; 2], size: TrailSize) {
        let Some(mut last) = self.newest.replace(knot) else { return };
        knot.time = knot.time.max(last.time);
        self.newest = Some(knot);
        let is_teleport = is_teleport || Self::has_slept(&last, &knot);
        let before = self.points.back().filter(|point| !is_teleport && point.gap & 1 == 0);
        let joined = before.map(|point| Segment([point.before(&last), knot]));
        self.deviation += joined.map_or(f32::INFINITY, |joined| deviation(&joined, &last, slack));
        match joined.filter(|_| self.deviation <= 1.0) {
            Some(Segment([before, _])) => {
                self.span_us -= last.time.micros_since(before.time);
                (last, _) = (before, self.points.pop_back());
            }
            None => self.deviation = 0.0,
        }

        let gap_us = knot.time.micros_since(last.time).min(LONGEST_SEGMENT.1);
        self.span_us += gap_us;
        while let Some(oldest) = self.points.front() {
            let after_us = self.span_us - i64::from(oldest.gap >> 1);
            if self.points.len() < MOST_POINTS && knot.time.plus_micros(-after_us) >= size.earliest {
                break;
            }
            (self.span_us, _) = (after_us, self.points.pop_front());
        }
        if last.position.distance(knot.position) > CompactPosition::REACH / 2.0 {
            (self.span_us, _) = (0, self.points.clear());
            return;
        }
        // One that never moves needs only one point.
        let count = self.points.len();
        if count == self.points.capacity() {
            self.points.reserve_exact(if count == 0 { 1 } else { size.usual_points.max(count * 3 / 2) + 1 - count });
        }
        self.points.push_back(Point {
            gap: (gap_us as u32) << 1 | u32::from(is_teleport),
            position: CompactPosition::of(last.position),
            orientation: CompactOrientation::of(last.orientation),
        });
    }

    /// Whether the game put the entity to sleep between two states, so that it stayed where it was until the second.
    fn has_slept(from: &Knot, to: &Knot) -> bool {
        to.time.secs_since(from.time) as f32 > ASLEEP_AFTER_S
    }

    pub fn push_extras(&mut self, time: Time, state: &State, size: TrailSize) {
        let values = extras_of(state);
        if self.extras.back().is_none_or(|last| last.1 != values) {
            while self.extras.len() >= MOST_POINTS || self.extras.get(1).is_some_and(|next| next.0 <= size.earliest) {
                self.extras.pop_front();
            }
            self.extras.push_back((time, values));
        }
    }

    /// Each set of extra numbers and since when it held, newest first.
    pub fn extras(&self) -> impl Iterator<Item = (Time, [f32; MAX_EXTRAS])> + Clone {
        self.extras.iter().rev().copied()
    }

    /// The point that is nearest to the middle of two times, if any is between them. `near` is the newest state.
    pub fn midway(&self, [from, to]: [Time; 2], near: &Placement) -> Option<(Time, Placement)> {
        let knots = self.knots().map(|(knot, _)| knot).take_while(|knot| knot.time > from);
        let off_centre = |knot: &Knot| (knot.time.micros_since(from) - to.micros_since(knot.time)).abs();
        let Knot { time, position, orientation } = knots.filter(|knot| knot.time <= to).min_by_key(off_centre)?;
        Some((time, Placement { position, orientation, ..*near }))
    }

    /// How it was turned at `time`, if it goes back so far.
    pub fn orientation_at(&self, time: Time) -> Option<Quat> {
        let segment = self.segments(self.newest?, false, time).find(|segment| segment.0[0].time <= time)?;
        Some(segment.at(segment.share(time)).1)
    }

    /// Its segments, newest first. The first stays at `latest` until `end`, and the next leads there from the last
    /// state that was pushed.
    pub fn segments(&self, latest: Knot, is_teleport: bool, end: Time) -> impl Iterator<Item = Segment> {
        let is_teleport = is_teleport || self.newest.is_some_and(|last| Self::has_slept(&last, &latest));
        let knots = self.knots().map(move |(knot, has_stayed)| (knot, has_stayed.unwrap_or(is_teleport)));
        let mut to = Knot { time: end.max(latest.time), ..latest };
        [(latest, true)].into_iter().chain(knots).map(move |(from, has_stayed)| {
            let to = std::mem::replace(&mut to, from);
            Segment([from, if has_stayed { Knot { time: to.time, ..from } } else { to }])
        })
    }

    /// Its states, newest first, and whether the entity stayed at each until the next.
    fn knots(&self) -> impl Iterator<Item = (Knot, Option<bool>)> {
        let mut points = self.points.iter().rev();
        std::iter::successors(self.newest.map(|newest| (newest, None)), move |(next, _)| {
            points.next().map(|point| (point.before(next), Some(point.gap & 1 == 1)))
        })
    }
}

pub(super) fn extras_of(state: &State) -> [f32; MAX_EXTRAS] {
    std::array::from_fn(|index| state.extras().get(index).copied().unwrap_or(0.0))
}

/// How far a state is from a segment at the same time, as a share of the slack.
fn deviation(segment: &Segment, knot: &Knot, [metres, radians]: [f32; 2]) -> f32 {
    let ([from, to], (position, orientation)) = (&segment.0, segment.at(segment.share(knot.time)));
    if from.position.distance(to.position) > LONGEST_SEGMENT.0 || to.time.micros_since(from.time) > LONGEST_SEGMENT.1 {
        return f32::INFINITY;
    }
    // For small angles, a chord between unit quaternions is half the angle.
    let turned = Vec4::from(orientation * orientation.dot(knot.orientation).signum()).distance(knot.orientation.into());
    (position.distance(knot.position) as f32 / metres).max(2.0 * turned / radians)
}
