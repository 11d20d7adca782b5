//! An entity's shape, as the spheres that are kept out of a level.

use glam::{DVec3, Quat, Vec3};

use super::Obstacles;
use super::clearance::{Outline, PUSHES, nearest};
use crate::values::Placement;
use crate::values::math::{yaw, yawed};

/// Spheres overlap so much that an edge gets at most this many metres between two, unless that would take too many.
const SCALLOP: f32 = 0.005;
const MOST_IN_A_ROW: f32 = 24.0;
const MOST_ON_A_SIDE: f32 = 8.0;

/// The part of an entity that a receiver keeps out of the level. Lengths are metres, and `centre` is from the entity's
/// origin, in its own axes.
///
/// Make it no larger than what the game itself collides with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    centre: Vec3,
    half_size: Vec3,
    is_box: bool,
}

impl Default for Shape {
    /// A ball 5 cm across that stands on the origin.
    fn default() -> Self {
        Self::sphere([0.0, 0.025, 0.0], 0.025)
    }
}

impl Shape {
    /// A ball. Like a capsule, it follows only the entity's yaw.
    pub fn sphere(centre: [f32; 3], radius: f32) -> Self {
        Self::capsule(centre, radius, 2.0 * radius)
    }

    /// A capsule that stays upright, as a character's does. The `height` includes its round ends.
    pub fn capsule(centre: [f32; 3], radius: f32, height: f32) -> Self {
        Self { centre: centre.into(), half_size: Vec3::new(radius, height / 2.0, radius), is_box: false }
    }

    /// A box that turns with the entity. Its faces and corners are kept out, but a thin post can cut into an edge.
    pub fn cuboid(centre: [f32; 3], half_size: [f32; 3]) -> Self {
        Self { centre: centre.into(), half_size: half_size.into(), is_box: true }
    }

    /// Its half sizes, how far its centre is from the origin, and for a capsule how much taller it is than wide.
    pub(crate) fn measures(&self) -> ([f32; 3], f32, f32) {
        let Vec3 { x, y, z } = self.half_size;
        ([x, y, z], self.centre.length(), if self.is_box { 0.0 } else { 2.0 * (y - x) })
    }

    pub(crate) fn spheres(&self) -> Spheres {
        let radius = self.half_size.min_element();
        let (span, most) = (self.half_size - radius, if self.is_box { MOST_ON_A_SIDE } else { MOST_IN_A_ROW });
        let mut spheres = Vec::new();
        let mut add_grid = |span: Vec3, gaps: Vec3, radius: f32| {
            let [x, y, z] = gaps.to_array().map(|gaps| gaps as usize + 1);
            let place = |n: usize| Vec3::from([n % x, n / x % y, n / x / y].map(|index| index as f32));
            let centre = |n| self.centre + span * (2.0 * place(n) / gaps.max(Vec3::ONE) - 1.0);
            spheres.extend((0..x * y * z).map(|n| (centre(n), radius)));
        };
        add_grid(span, (2.0 * span / (8.0 * radius * SCALLOP).sqrt()).ceil().min(Vec3::splat(most)), radius);
        if self.is_box {
            add_grid(self.half_size, Vec3::splat(2.0), 0.0);
        }
        let reach = self.centre.length() + if self.is_box { self.half_size.length() } else { self.half_size.y };
        Spheres { spheres, reach, stride: 0.8 * radius, is_upright: !self.is_box }
    }
}

#[derive(Debug)]
pub(crate) struct Spheres {
    /// Each one's centre and radius.
    spheres: Vec<(Vec3, f32)>,
    reach: f32,
    stride: f32,
    is_upright: bool,
}

impl Outline for Spheres {
    fn radius(&self) -> f32 {
        self.reach
    }

    fn stride(&self) -> f32 {
        self.stride
    }

    fn way_out(&self, pose: &Placement, obstacles: &dyn Obstacles) -> Vec3 {
        let turn: Quat = if self.is_upright { yawed(yaw(pose.orientation)) } else { pose.orientation };
        let mut way = Vec3::ZERO;
        for _ in 0..PUSHES {
            let before = way;
            // The last place that was asked about, and how clear it is, spare asking about its neighbours.
            let mut clear = (DVec3::ZERO, f32::NEG_INFINITY);
            for &(centre, radius) in &self.spheres {
                let point = pose.position + (turn * centre + way).as_dvec3();
                if clear.1 - point.distance(clear.0) as f32 >= radius {
                    continue;
                }
                let (distance, normal) = nearest(obstacles, point, self.reach).unwrap_or((self.reach, Vec3::ZERO));
                clear = (point, distance);
                way += normal * (radius - distance).max(0.0);
            }
            if way.distance(before) < 1e-4 {
                break;
            }
        }
        way
    }
}
