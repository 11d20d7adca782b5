//! Signed distances to simple shapes, each about its own origin.

use glam::{Quat, Vec2, Vec3};

use super::Surface;

#[derive(Clone, Copy, Debug)]
pub(super) enum Solid {
    Sphere {
        radius: f32,
    },
    /// Upright, and centred on the origin.
    Cylinder {
        radius: f32,
        half_height: f32,
    },
    Cuboid {
        half_size: Vec3,
        rotation: Quat,
    },
    /// Its corners are the origin and these two, anticlockwise from outside.
    Triangle {
        second: Vec3,
        third: Vec3,
    },
}

impl Solid {
    /// The corners of a box that holds the shape.
    pub fn bounds(&self) -> [Vec3; 2] {
        let reach = match *self {
            Self::Sphere { radius } => Vec3::splat(radius),
            Self::Cylinder { radius, half_height } => Vec3::new(radius, half_height, radius),
            Self::Cuboid { half_size, rotation } => {
                Vec3::AXES.iter().map(|&axis| (rotation * (axis * half_size)).abs()).sum()
            }
            Self::Triangle { second, third } => {
                return [second.min(third).min(Vec3::ZERO), second.max(third).max(Vec3::ZERO)];
            }
        };
        [-reach, reach]
    }

    pub fn surface(&self, point: Vec3) -> Surface {
        let (distance, normal) = match *self {
            Self::Sphere { radius } => (point.length() - radius, point.normalize_or(Vec3::X)),
            Self::Cylinder { radius, half_height } => {
                // In the plane through the axis and the point, a cylinder is a rectangle.
                let radial = Vec2::new(point.x, point.z);
                let (distance, normal) =
                    cuboid(Vec3::new(radial.length(), point.y, 0.0), Vec3::new(radius, half_height, f32::MAX));
                let outwards = radial.normalize_or(Vec2::X) * normal.x;
                (distance, Vec3::new(outwards.x, normal.y, outwards.y))
            }
            Self::Cuboid { half_size, rotation } => {
                let (distance, normal) = cuboid(rotation.inverse() * point, half_size);
                (distance, rotation * normal)
            }
            Self::Triangle { second, third } => {
                let face = second.cross(third).normalize_or_zero();
                let away = point - nearest_on_triangle(point, second, third, face);
                let side = if away.dot(face) < 0.0 { -1.0 } else { 1.0 };
                (side * away.length(), (side * away).normalize_or(face))
            }
        };
        Surface::new(distance, normal.to_array())
    }
}

/// The signed distance to a box about the origin, and the outward normal.
pub(crate) fn cuboid(point: Vec3, half_size: Vec3) -> (f32, Vec3) {
    let beyond = point.abs() - half_size;
    let outside = beyond.max(Vec3::ZERO);
    match outside.try_normalize() {
        Some(normal) => (outside.length(), normal * point.signum()),
        None => (beyond.max_element(), Vec3::AXES[beyond.max_position()] * point.signum()),
    }
}

fn nearest_on_triangle(point: Vec3, second: Vec3, third: Vec3, face: Vec3) -> Vec3 {
    let edges = [(Vec3::ZERO, second), (second, third - second), (third, -third)];
    if edges.iter().all(|&(start, edge)| edge.cross(point - start).dot(face) >= 0.0) {
        return point - face * point.dot(face);
    }
    let on_edge = |(start, edge): (Vec3, Vec3)| {
        start + edge * ((point - start).dot(edge) / edge.length_squared()).clamp(0.0, 1.0)
    };
    let nearer = |a: Vec3, b: Vec3| if a.distance_squared(point) <= b.distance_squared(point) { a } else { b };
    let [a, b, c] = edges.map(on_edge);
    nearer(nearer(a, b), c)
}
