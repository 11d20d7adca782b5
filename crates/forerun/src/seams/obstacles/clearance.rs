//! Keeps a replica out of the obstacles, whatever its curve and its blender say.

use std::fmt::Debug;

use glam::{DVec3, Vec3};

use super::{Obstacles, Surface};
use crate::values::Placement;
use crate::values::math::{rotation, rotation_between, share};

/// The time constant, in seconds, with which an entity that was blocked catches up.
const CATCH_UP_S: f32 = 0.08;
/// An entity that is held back by its radius for this many seconds is on the wrong side of an obstacle, and jumps.
const MAX_STUCK_S: f32 = 1.0;
const MAX_STRIDES: f32 = 256.0;
/// Enough to get out of a corner between three obstacles.
pub(super) const PUSHES: usize = 4;

/// What is kept out.
pub(crate) trait Outline: Debug + Send + Sync {
    /// From the origin to its furthest part.
    fn radius(&self) -> f32;

    /// How far it can move between two checks, and not pass through a thin wall.
    fn stride(&self) -> f32;

    /// The move that takes it out of the obstacles.
    fn way_out(&self, pose: &Placement, obstacles: &dyn Obstacles) -> Vec3;
}

/// The distance to the nearest surface, and its normal. The game's answer is not trusted to be finite.
pub(super) fn nearest(obstacles: &dyn Obstacles, point: DVec3, reach: f32) -> Option<(f32, Vec3)> {
    let Surface { distance, normal } = obstacles.nearest(point.into(), reach)?;
    Some((distance.max(-reach), Vec3::from(normal).try_normalize()?)).filter(|_| distance <= reach)
}

/// What one replica's obstacles have done to it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blocked {
    held_back: Vec3,
    stuck_s: f32,
}

pub(crate) struct Clearance<'a> {
    pub outline: &'a dyn Outline,
    pub obstacles: &'a dyn Obstacles,
    /// Otherwise it stops where it first touches, as a shot does.
    pub slides: bool,
    /// Metres by which rounding and prediction may put it inside.
    pub tolerance: f32,
    /// Likewise, the seconds for which a sample may have been carried on.
    pub lead_s: f32,
}

impl Clearance<'_> {
    /// Moves from the last frame's pose, which was `elapsed` seconds ago, towards the one that is `wanted`.
    ///
    /// `truths` may give poses that the sender has vouched for. One that is really inside, as a door in its wall is, is
    /// left alone.
    pub fn advance(
        &self,
        blocked: &mut Blocked,
        (shown, elapsed): (Option<Placement>, f32),
        wanted: Placement,
        truths: &dyn Fn() -> Option<[Placement; 2]>,
    ) -> Placement {
        let way_out = |pose: &Placement| self.outline.way_out(pose, self.obstacles);
        let mut position = match shown.filter(|_| blocked.stuck_s < MAX_STUCK_S) {
            Some(shown) => {
                let lag = blocked.held_back * (1.0 - share(elapsed, CATCH_UP_S));
                let lag = if lag.length() < 1e-4 { Vec3::ZERO } else { lag };
                self.sweep(shown, Placement { position: wanted.position + lag.as_dvec3(), ..wanted })
            }
            None => wanted.position + way_out(&wanted).as_dvec3(),
        };
        let is_held = |position: DVec3, metres: f32| position.distance(wanted.position) > metres.into();
        let is_inside = |truth: &Placement| {
            way_out(truth).length() > 2.0 * (self.tolerance + truth.velocity.length() * self.lead_s)
        };
        if is_held(position, self.tolerance) && truths().iter().flatten().any(is_inside) {
            position = wanted.position;
        }
        let is_stuck = is_held(position, self.outline.radius().max(2.0 * self.tolerance));
        let stuck_s = if is_stuck && blocked.stuck_s < MAX_STUCK_S { blocked.stuck_s + elapsed } else { 0.0 };
        *blocked = Blocked { held_back: wanted.arm(position), stuck_s };
        Placement { position, ..wanted }
    }

    fn sweep(&self, from: Placement, to: Placement) -> DVec3 {
        let (travel, turn) = (from.arm(to.position), rotation_between(from.orientation, to.orientation));
        let radius = self.outline.radius();
        let length = (travel.length() + turn.length() * radius).max(1e-6);
        let strides = (length / self.outline.stride()).ceil().min(MAX_STRIDES);
        let (stride, mut left, mut pushed) = (length / strides, strides, DVec3::ZERO);
        let at = |left: f32| to.position - (travel * (left / strides)).as_dvec3();
        while left > 0.0 {
            let near = nearest(self.obstacles, at(left) + pushed, radius + left * stride);
            let clear = near.map_or(left, |near| ((near.0 - radius) / stride).floor());
            left = (left - clear.max(1.0)).max(0.0);
            if clear < 1.0 {
                let orientation = rotation(-turn * (left / strides)) * to.orientation;
                let way =
                    self.outline.way_out(&Placement { position: at(left) + pushed, orientation, ..to }, self.obstacles);
                pushed += way.as_dvec3();
                // A graze that rounding explains is no hit.
                if !self.slides && pushed.length() > self.tolerance.into() {
                    break;
                }
            }
        }
        at(left) + pushed
    }
}
