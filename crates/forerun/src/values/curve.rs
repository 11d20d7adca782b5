//! A predicted path: made once for an update, then evaluated each frame.

use glam::Vec3;

use crate::values::course::Course;
use crate::values::trigonometry::sin_cos;
use crate::values::{Freedom, Motion, Placement, Time};

/// How many knots a spline has.
pub const KNOTS: usize = 11;
/// The knots' times as shares of the span. They are closer at the start, where most frames fall.
pub const KNOT_SHARES: [f32; KNOTS] = [0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0];
/// Acceleration ends after this many seconds, so that no curve runs away.
const ACCELERATION_LASTS_S: f32 = 4.0;

/// Position and orientation as functions of time, from one update onwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    start: Time,
    origin: Placement,
    freedom: Freedom,
    shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Line,
    Parabola { acceleration: Vec3 },
    Arc,
    Knots { span: f32, offsets: [Vec3; KNOTS], turns: [Vec3; KNOTS] },
    Inferred { lead_in_s: f32, span: f32, courses: [Course; 2] },
}

impl Curve {
    /// Stays where the motion is.
    pub fn still(motion: &Motion) -> Self {
        let mut curve = Self::linear(motion);
        (curve.origin.velocity, curve.origin.angular_velocity) = (Vec3::ZERO, Vec3::ZERO);
        curve
    }

    /// Keeps the motion's velocity and angular velocity.
    pub fn linear(motion: &Motion) -> Self {
        Self { start: motion.time, origin: motion.placement, freedom: motion.freedom, shape: Shape::Line }
    }

    /// Keeps the motion's acceleration and angular velocity.
    pub fn accelerating(motion: &Motion) -> Self {
        Self { shape: Shape::Parabola { acceleration: motion.acceleration }, ..Self::linear(motion) }
    }

    /// Keeps the motion's speed, and turns its velocity with the body about the vertical.
    pub fn turning(motion: &Motion) -> Self {
        Self { shape: Shape::Arc, ..Self::linear(motion) }
    }

    /// A smooth curve through points of `path`, which is called with rising times from 0 to `span` seconds.
    ///
    /// `path` gives the displacement from the motion's position, and the rotation vector from its orientation, both
    /// in world axes. Past `span` the curve goes straight on. If any point is not finite, the curve is a line.
    pub fn through(motion: &Motion, span: f32, mut path: impl FnMut(f32) -> ([f32; 3], [f32; 3])) -> Self {
        let points = KNOT_SHARES.map(|share| path(share * span));
        Self::from_knots(motion, span, points.map(|point| point.0.into()), points.map(|point| point.1.into()))
    }

    pub(crate) fn from_knots(motion: &Motion, span: f32, offsets: [Vec3; KNOTS], turns: [Vec3; KNOTS]) -> Self {
        let is_valid = |knots: &[Vec3; KNOTS]| knots.iter().all(|knot| knot.length_squared() < 1e14);
        if (1e-3..1e3).contains(&span) && is_valid(&offsets) && is_valid(&turns) {
            Self { shape: Shape::Knots { span, offsets, turns }, ..Self::linear(motion) }
        } else {
            Self::linear(motion)
        }
    }

    /// A curve from a pose and the courses of its position and rotation, which lead in from `lead_in_s` before.
    pub(crate) fn inferred(
        start: Time,
        pose: Placement,
        freedom: Freedom,
        [lead_in_s, span]: [f32; 2],
        courses: [Course; 2],
    ) -> Self {
        let angular_velocity = freedom.spin(courses[1].rates[0]);
        let origin = Placement { velocity: courses[0].rates[0], angular_velocity, ..pose };
        Self { start, origin, freedom, shape: Shape::Inferred { lead_in_s, span, courses } }
    }

    /// The lead-in of each course, if the curve was inferred with the one before starting at `previous`.
    pub(crate) fn lead_in(&self, previous: Time) -> Option<(Freedom, [[Vec3; 3]; 2])> {
        let Shape::Inferred { lead_in_s, courses, .. } = &self.shape else { return None };
        let is_next = (self.start.secs_since(previous) as f32 - lead_in_s).abs() < 1e-4;
        is_next.then(|| (self.freedom, courses.map(|course| course.lead_in)))
    }

    /// Makes an inferred curve's lead-in arrive where and how the `next` one's, which knows more, sets out.
    ///
    /// If either `has_bulge`, the turn keeps its own rate: a bulge marks a flick, and matching it would spread that.
    pub(crate) fn revise(&mut self, next: &Self, has_bulge: bool) {
        let (Some((freedom, cubics)), Shape::Inferred { lead_in_s, courses, .. }) =
            (next.lead_in(self.start), &mut self.shape)
        else {
            return;
        };
        let [offset, turn] = cubics.map(|[a, b, c]| a + b + c);
        self.origin.position = next.origin.position + offset.as_dvec3();
        self.origin.orientation = freedom.turn(next.origin.orientation, turn);
        let scale = *lead_in_s / next.start.secs_since(self.start) as f32;
        let smoothed = if has_bulge { &mut courses[..1] } else { courses };
        for (Course { lead_in, .. }, [a, b, c]) in smoothed.iter_mut().zip(cubics) {
            // The slope at the far end stays as it is.
            let change = (a + 2.0 * b + 3.0 * c) * scale - lead_in[0];
            (lead_in[0], lead_in[1]) = (lead_in[0] + change, lead_in[1] - 2.0 * change);
        }
    }

    /// Adds a parabola to the rotation of an inferred curve's lead-in, which is this `turn` halfway.
    pub(crate) fn bulge(&mut self, turn: Vec3) {
        if let Shape::Inferred { courses: [_, Course { lead_in: [a, b, _], .. }], .. } = &mut self.shape {
            (*a, *b) = (*a + 4.0 * turn, *b - 4.0 * turn);
        }
    }

    /// Moves an inferred curve's start to `pose`.
    pub(crate) fn start_from(&mut self, pose: &Placement) {
        if self.is_inferred() {
            (self.origin.position, self.origin.orientation) = (pose.position, pose.orientation);
        }
    }

    /// A straight line for the same entity.
    pub(crate) fn line_from(&self, start: Time, origin: Placement) -> Self {
        Self { start, origin, freedom: self.freedom, shape: Shape::Line }
    }

    /// The seconds since the sample before, if it is inferred.
    pub(crate) fn gap_before(&self) -> Option<f32> {
        if let Shape::Inferred { lead_in_s, .. } = self.shape { Some(lead_in_s) } else { None }
    }

    pub(crate) fn is_inferred(&self) -> bool {
        matches!(self.shape, Shape::Inferred { .. })
    }

    /// The time of the update that this curve came from.
    pub fn start(&self) -> Time {
        self.start
    }

    /// The update's own placement.
    pub fn origin(&self) -> Placement {
        self.origin
    }

    /// The placement at `time`. Before the start it runs straight back.
    pub fn at(&self, time: Time) -> Placement {
        let seconds = time.secs_since(self.start);
        let (t, origin) = (seconds as f32, &self.origin);
        let steady_turn = (origin.angular_velocity * t, origin.angular_velocity);
        let ((offset, velocity), (turn, angular_velocity)) = match &self.shape {
            // In double precision, because a line can last for hours.
            Shape::Line => ((origin.velocity.as_dvec3() * seconds, origin.velocity), steady_turn),
            Shape::Parabola { acceleration } => {
                let during = t.clamp(0.0, ACCELERATION_LASTS_S);
                let gained = *acceleration * during;
                let offset = origin.velocity * t + gained * (t - during / 2.0);
                ((offset.as_dvec3(), origin.velocity + gained), steady_turn)
            }
            Shape::Arc => {
                let (offset, velocity) = arc(origin.velocity, origin.angular_velocity.y, t);
                ((offset.as_dvec3(), velocity), steady_turn)
            }
            Shape::Knots { span, offsets, turns } => {
                let segment = Segment::at(t, *span);
                let (offset, velocity) = segment.of(offsets);
                let (turn, spin) = segment.of(turns);
                ((offset.as_dvec3(), velocity), (turn, self.freedom.spin(spin)))
            }
            Shape::Inferred { span, courses, .. } => {
                let ((offset, velocity), (turn, spin)) = (courses[0].at(t, *span), courses[1].at(t, *span));
                ((offset.as_dvec3(), velocity), (turn, self.freedom.spin(spin)))
            }
        };
        let orientation = self.freedom.turn(origin.orientation, turn);
        Placement { position: origin.position + offset, orientation, velocity, angular_velocity }
    }

    pub(crate) fn is_still(&self) -> bool {
        self.shape == Shape::Line && self.origin.velocity == Vec3::ZERO
    }
}

/// Displacement and velocity after `t` seconds of turning about +Y at `rate`.
pub(crate) fn arc(velocity: Vec3, rate: f32, t: f32) -> (Vec3, Vec3) {
    let sideways = Vec3::Y.cross(velocity);
    if (rate * t).abs() < 1e-3 {
        return (velocity * t + sideways * (rate * t * t / 2.0), velocity + sideways * (rate * t));
    }
    let (level, climb) = (velocity.with_y(0.0), Vec3::Y * velocity.y);
    // The half angle keeps 1 - cos precise on a gentle turn.
    let (half_sin, half_cos) = sin_cos(rate * t / 2.0);
    let (sin, versine) = (2.0 * half_sin * half_cos, 2.0 * half_sin * half_sin);
    ((level * sin + sideways * versine) / rate + climb * t, level * (1.0 - versine) + sideways * sin + climb)
}

/// A place between two knots of a cubic Hermite spline.
struct Segment {
    index: usize,
    span: f32,
    /// From 0 to 1.
    along: f32,
    /// Seconds before the first knot (negative) or after the last.
    outside: f32,
}

impl Segment {
    fn at(t: f32, span: f32) -> Self {
        let inside = t.clamp(0.0, span);
        let share = inside / span;
        let index = KNOT_SHARES[1..KNOTS - 1].iter().filter(|&&knot| knot <= share).count();
        let along = (share - KNOT_SHARES[index]) / (KNOT_SHARES[index + 1] - KNOT_SHARES[index]);
        Self { index, span, along, outside: t - inside }
    }

    /// The value and its rate.
    fn of(&self, knots: &[Vec3; KNOTS]) -> (Vec3, Vec3) {
        let (index, u) = (self.index, self.along);
        let length = (KNOT_SHARES[index + 1] - KNOT_SHARES[index]) * self.span;
        let slope = |knot| tangent(knots, knot) / self.span;
        let (start, end) = (slope(index), slope(index + 1));
        let chord = (knots[index + 1] - knots[index]) / length;
        let (square, cube) = (3.0 * chord - 2.0 * start - end, start + end - 2.0 * chord);
        let rate = start + u * (2.0 * square + 3.0 * u * cube);
        (knots[index] + length * u * (start + u * (square + u * cube)) + rate * self.outside, rate)
    }
}

/// The slope of the parabola through a knot and its neighbours, so that constant acceleration is followed exactly.
fn tangent(knots: &[Vec3; KNOTS], knot: usize) -> Vec3 {
    let middle = knot.clamp(1, KNOTS - 2);
    let [before, at, after] = [KNOT_SHARES[middle - 1], KNOT_SHARES[middle], KNOT_SHARES[middle + 1]];
    let first = (knots[middle] - knots[middle - 1]) / (at - before);
    let second = (knots[middle + 1] - knots[middle]) / (after - at);
    first + (second - first) * ((2.0 * KNOT_SHARES[knot] - before - at) / (after - before))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thrown() -> Motion {
        let placement = Placement { velocity: Vec3::new(4.0, 6.0, 0.0), ..Placement::default() };
        Motion { placement, acceleration: Vec3::new(0.0, -9.8, 0.0), ..Motion::default() }
    }

    #[test]
    fn knots_on_a_parabola_give_that_parabola() {
        let exact = Curve::accelerating(&thrown());
        let offset = |t: f32| exact.at(Time::from_secs(t.into())).position.as_vec3().into();
        let bent = Curve::through(&thrown(), 1.0, |t| (offset(t), [0.0; 3]));
        for time in (0..1000).step_by(7).map(Time::from_millis) {
            assert!(bent.at(time).position.distance(exact.at(time).position) < 1e-4);
            assert!(bent.at(time).velocity.distance(exact.at(time).velocity) < 1e-3);
        }
    }

    #[test]
    fn a_full_turn_comes_back_to_its_start() {
        let (offset, velocity) = arc(Vec3::NEG_Z * 10.0, 1.0, std::f32::consts::TAU);
        assert!(offset.length() < 1e-4 && velocity.distance(Vec3::NEG_Z * 10.0) < 1e-4);
        let (half_way, _) = arc(Vec3::NEG_Z * 10.0, 1.0, std::f32::consts::PI);
        assert!(half_way.distance(Vec3::NEG_X * 20.0) < 1e-4, "a positive yaw rate turns left");
    }

    #[test]
    fn a_path_that_is_not_finite_gives_a_line() {
        let curve = Curve::through(&thrown(), 1.0, |_| ([f32::NAN; 3], [0.0; 3]));
        assert_eq!(curve, Curve::linear(&thrown()));
    }
}
