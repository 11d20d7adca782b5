//! An entity's outline, and where it touches things.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::clearance::{Outline, PUSHES, nearest};
use super::{Obstacles, solids};
use crate::values::Placement;

/// The closest spacing of the probes along the outline, as a share of the entity's half-width.
const FINEST_PROBE: f32 = 0.05;

/// A rectangle about the entity's origin, level with it. Fitted to the contacts in the recordings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f32; 2]", into = "[f32; 2]")]
pub struct Hull {
    half_width: f32,
    half_length: f32,
}

impl TryFrom<[f32; 2]> for Hull {
    type Error = &'static str;

    fn try_from([half_width, half_length]: [f32; 2]) -> Result<Self, Self::Error> {
        if (0.01..=1000.0).contains(&half_width) && (0.05..=20.0).contains(&(half_length / half_width)) {
            Ok(Self { half_width, half_length })
        } else {
            Err("a hull's half-width must be from 1 cm to 1 km, and its length within a factor of 20 of its width")
        }
    }
}

impl From<Hull> for [f32; 2] {
    fn from(hull: Hull) -> Self {
        [hull.half_width, hull.half_length]
    }
}

/// The part of an outline that is nearest to something, or deepest in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    /// On the outline, or in the middle of an overlap.
    pub point: DVec3,
    /// The way that the contact would push the entity.
    pub normal: Vec3,
    /// Metres; negative for an overlap.
    pub gap: f32,
}

impl Outline for Hull {
    fn radius(&self) -> f32 {
        Hull::radius(self)
    }

    fn stride(&self) -> f32 {
        0.05 * self.half_width.min(self.half_length)
    }

    fn way_out(&self, from: &Placement, obstacles: &dyn Obstacles) -> Vec3 {
        let mut pose = *from;
        for _ in 0..PUSHES {
            let Some(touch) = self.touch_obstacles(&pose, obstacles, 0.0) else { break };
            pose.position -= (touch.normal * touch.gap).as_dvec3();
        }
        from.arm(pose.position)
    }
}

impl Hull {
    /// How fast the outline moves sideways, by sliding and by yawing. On wheels, it is small while the tyres grip.
    pub fn slip(&self, body: &Placement) -> f32 {
        libm::hypotf(body.local(body.velocity).x, body.local(body.angular_velocity).y * self.half_length / 2.0)
    }

    /// From the origin to a corner.
    pub fn radius(&self) -> f32 {
        libm::hypotf(self.half_width, self.half_length)
    }

    /// The touch with static obstacles, if any is within `reach` of the outline.
    pub(crate) fn touch_obstacles(&self, pose: &Placement, obstacles: &dyn Obstacles, reach: f32) -> Option<Touch> {
        let nearest = |point: DVec3, reach: f32| {
            nearest(obstacles, point, reach).map(|(distance, normal)| (distance.max(-self.radius()), normal))
        };
        self.touch(pose, reach, nearest)
    }

    /// The touch with another hull of the same size, if it is within `reach` of the outline.
    pub(crate) fn touch_hull(&self, pose: &Placement, other: &Placement, reach: f32) -> Option<Touch> {
        // As tall as it is long, so that a small difference in height or tilt does not hide it.
        let half_size = Vec3::new(self.half_width, self.half_length.max(self.half_width), self.half_length);
        let nearest = |point: DVec3, reach: f32| {
            let (distance, normal) = solids::cuboid(other.local(other.arm(point)), half_size);
            (distance <= reach).then(|| (distance, other.orientation * normal))
        };
        self.touch(pose, reach, nearest)
    }

    /// Walks round the outline in steps as long as the clearance, so that nothing can hide between two probes.
    fn touch(
        &self,
        pose: &Placement,
        reach: f32,
        nearest: impl Fn(DVec3, f32) -> Option<(f32, Vec3)>,
    ) -> Option<Touch> {
        nearest(pose.position, self.radius() + reach)?;
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0]]
            .map(|[x, z]| pose.orientation * Vec3::new(x * self.half_width, 0.0, z * self.half_length));
        let finest = FINEST_PROBE * self.half_width;
        let mut closest: Option<Touch> = None;
        let (mut overlap, mut moment) = (0.0, Vec3::ZERO);
        for edge in corners.windows(2) {
            let (along, length) = (edge[1] - edge[0]).normalize_and_length();
            let inwards = -edge[0].midpoint(edge[1]).normalize_or_zero();
            let mut walked = 0.0;
            while walked < length {
                let point = pose.position + (edge[0] + along * walked).as_dvec3();
                let Some((gap, normal)) = nearest(point, reach + length) else { break };
                if gap < closest.map_or(reach, |touch| touch.gap) {
                    // Away from a corner it is the entity's own face that sets the direction.
                    let is_face = walked > 0.0 && normal.dot(inwards) > 0.0;
                    closest = Some(Touch { point, normal: if is_face { inwards } else { normal }, gap });
                }
                overlap += (-gap).max(0.0);
                moment += (-gap).max(0.0) * pose.arm(point);
                walked += gap.max(finest);
            }
        }
        // A face that lies flat on a wall is pushed in its middle, not at the corner that happens to be deepest.
        let middle = (overlap > 0.0).then(|| pose.position + (moment / overlap).as_dvec3());
        closest.map(|touch| Touch { point: middle.unwrap_or(touch.point), ..touch })
    }
}
