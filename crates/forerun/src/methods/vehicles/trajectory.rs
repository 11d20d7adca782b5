//! A predicted path with its impacts: finds the next impact, and joins the segments into one curve.

use std::time::Duration;

use forerun_infer::Scratch;
use glam::Vec3;

use super::body::{body, top_speed};
use super::response::{CollisionModel, Contact};
use crate::seams::obstacles::Obstacles;
use crate::seams::obstacles::clearance::Outline;
use crate::seams::obstacles::hull::Touch;
use crate::values::curve::KNOT_SHARES;
use crate::values::{Curve, Motion, Placement};

/// The first impact, and one repeat.
pub(super) const MAX_IMPACTS: usize = 2;
/// How many seconds ahead impacts are looked for. Further on, the driver has time to steer clear.
pub(super) const LOOKAHEAD: f32 = 0.7;
/// The search's smallest time step in seconds: when closing on something, and when only running alongside it.
const MIN_CLOSING_STEP: f32 = 0.001;
const MIN_SCRAPING_STEP: f32 = 0.01;
/// The seconds that a body takes to leave what it has hit.
const REBOUND_TIME: f32 = 0.08;

/// A predicted collision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Impact {
    /// Seconds after the update.
    pub time: f32,
    pub contact: Contact,
}

/// A sequence of curves. Each after the first starts at an impact.
pub(super) struct Trajectory<'a> {
    model: &'a CollisionModel,
    motion: &'a Motion,
    /// Each with its start, in seconds after the update.
    segments: [(f32, Curve); MAX_IMPACTS + 1],
    impacts: usize,
}

impl<'a> Trajectory<'a> {
    /// `curve` is where the vehicle goes if it hits nothing.
    pub fn new(model: &'a CollisionModel, motion: &'a Motion, curve: Curve) -> Self {
        Self { model, motion, segments: [(0.0, curve); MAX_IMPACTS + 1], impacts: 0 }
    }

    fn motion_at(&self, seconds: f32) -> Motion {
        let segment =
            self.segments[..=self.impacts].iter().rfind(|segment| segment.0 <= seconds).unwrap_or(&self.segments[0]);
        let time = self.motion.time + Duration::from_secs_f32(seconds);
        let mut placement = segment.1.at(time);
        // At the very start, the update's own velocity is more accurate than the spline's slope.
        if self.impacts == 0 && seconds < KNOT_SHARES[1] {
            (placement.velocity, placement.angular_velocity) =
                (segment.1.origin().velocity, segment.1.origin().angular_velocity);
        }
        Motion { time, placement, ..*self.motion }
    }

    /// Adds a segment that starts at the impact, and follows the collision network's response.
    pub fn hit(&mut self, impact: Impact, scratch: &mut Scratch) {
        if self.impacts < MAX_IMPACTS {
            let response = self.model.respond(&self.motion_at(impact.time), &impact.contact, scratch);
            self.impacts += 1;
            self.segments[self.impacts] = (impact.time, response);
        }
    }

    /// The next impact with a static obstacle.
    pub fn next_obstacle(&self, obstacles: &dyn Obstacles) -> Option<Impact> {
        self.search(None, |own, _, reach| self.model.hull.touch_obstacles(own, obstacles, reach))
    }

    /// The next impact with a vehicle that follows `other`.
    pub fn next_vehicle(&self, other: &Curve) -> Option<Impact> {
        self.search(Some(other), |own, other, reach| self.model.hull.touch_hull(own, other?, reach))
    }

    /// Finds the next impact by conservative advancement: each time step is as long as the gap safely allows, so an
    /// open road costs one query.
    fn search(
        &self,
        other: Option<&Curve>,
        touch: impl Fn(&Placement, Option<&Placement>, f32) -> Option<Touch>,
    ) -> Option<Impact> {
        let from = if self.impacts == 0 { 0.0 } else { self.segments[self.impacts].0 + REBOUND_TIME };
        let mut time = from;
        while time <= LOOKAHEAD {
            let motion = self.motion_at(time);
            let (own, other) = (body(&motion), other.map(|other| other.at(motion.time)));
            let speeds = other.iter().chain([&own]).map(|body| top_speed(body, self.model.hull.radius()));
            // The margins allow for acceleration.
            let speed_limit = 1.2 * speeds.sum::<f32>() + 4.0;
            let touch = touch(&own, other.as_ref(), speed_limit * (LOOKAHEAD + MIN_SCRAPING_STEP - time))?;
            let contact = Contact::new(&own, touch.point.into(), touch.normal.into(), other.as_ref());
            let closing_speed = contact.closing_speed(&own);
            if touch.gap <= 0.0 && contact.is_impact(&own) {
                let overshoot = (-touch.gap / closing_speed).min(MIN_SCRAPING_STEP);
                return Some(Impact { time: (time - overshoot).max(from), contact });
            }
            let min_step =
                (self.model.hull.stride() / closing_speed.max(1e-3)).clamp(MIN_CLOSING_STEP, MIN_SCRAPING_STEP);
            // Use half of the gap, because the probes on the outline may overstate it by that much.
            time += (0.5 * touch.gap / speed_limit).max(min_step);
        }
        None
    }

    /// One curve for the whole trajectory.
    pub fn curve(&self) -> Curve {
        if self.impacts == 0 {
            return self.segments[0].1;
        }
        // Choose the span so that a knot falls on the first impact. Otherwise the spline would round that corner off.
        let impact = self.segments[1].0;
        let spans = KNOT_SHARES[1..].iter().map(|share| impact / share);
        let span = spans.filter(|&span| span >= LOOKAHEAD).fold(f32::INFINITY, f32::min);
        let span = if span.is_finite() { span } else { LOOKAHEAD };
        let origin = self.motion.placement;
        let (mut before, mut turned) = (origin.orientation, Vec3::ZERO);
        Curve::through(self.motion, span, |seconds| {
            let at = self.motion_at(seconds).placement;
            turned += self.motion.freedom.turn_between(std::mem::replace(&mut before, at.orientation), at.orientation);
            ((at.position - origin.position).as_vec3().into(), turned.into())
        })
    }
}
