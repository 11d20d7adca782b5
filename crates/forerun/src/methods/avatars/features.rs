//! Smart Reckoning's features (section 4.2 of the paper).
//!
//! An angle that covers the full circle is given as its cosine and sine, so that features do not jump at ±180°.

use std::f32::consts::TAU;

use glam::{DVec2, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::avatar::{Avatar, heading_of, turn_between};
use crate::seams::predict::Scene;

/// The most neighbours that a [`View`] may hold.
pub const MAX_NEIGHBOURS: usize = 16;
pub(super) const MAX_FEATURES: usize = OWN_FEATURES.len() + MAX_NEIGHBOURS * NEIGHBOUR_FEATURES.len();

pub(crate) const OWN_FEATURES: [&str; 11] = [
    "x",
    "z",
    "facing_x",
    "facing_z",
    "heading_x",
    "heading_z",
    "heading_to_facing_cos",
    "heading_to_facing_sin",
    "heading_to_last_move_cos",
    "heading_to_last_move_sin",
    "reckoning_held",
];
pub(crate) const NEIGHBOUR_FEATURES: [&str; 4] = ["x", "z", "distance", "angle"];

/// An avatar's field of vision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The paper's N: how many of the nearest count.
    pub neighbours: usize,
    /// The paper's d, in metres.
    pub radius: f32,
    /// The paper's α: the whole width of the view, in radians.
    pub angle: f32,
}

impl Default for View {
    /// The paper's values, taking its unit of distance to be a metre.
    fn default() -> Self {
        Self { neighbours: 7, radius: 100.0, angle: 80_f32.to_radians() }
    }
}

/// One row of features.
#[derive(Clone, Copy, Debug)]
pub struct AvatarFeatures {
    values: [f32; MAX_FEATURES],
    width: usize,
}

impl std::ops::Deref for AvatarFeatures {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[..self.width]
    }
}

impl View {
    /// Whether it holds at most [`MAX_NEIGHBOURS`], reaches 1 mm to 1,000 km, and is no wider than a circle.
    pub fn is_valid(&self) -> bool {
        self.neighbours <= MAX_NEIGHBOURS && (1e-3..=1e6).contains(&self.radius) && (0.0..=TAU).contains(&self.angle)
    }

    /// The radius of the first search for neighbours, in metres. In a dense crowd it finds enough of them, and the
    /// search of the whole view is skipped.
    pub fn first_radius(&self) -> f64 {
        f64::from(self.radius) / 4.0
    }

    /// How many features there are.
    pub fn width(&self) -> usize {
        OWN_FEATURES.len() + self.neighbours * NEIGHBOUR_FEATURES.len()
    }

    /// Computes an avatar's features. An undefined direction, such as the heading of an avatar at rest, is `(0, 0)`.
    pub fn features(&self, avatar: &Avatar, scene: &Scene<'_>, tolerance: f32) -> AvatarFeatures {
        let heading = heading_of(avatar.velocity).unwrap_or_default();
        let facing = avatar.facing.unwrap_or_default();
        let (last_move, missed_by) = avatar.last_move().unwrap_or_default();
        let last_heading = heading_of(last_move).unwrap_or_default();
        let position = avatar.position.as_vec2();
        let own = [position, facing, heading, turn_between(heading, facing), turn_between(heading, last_heading)];

        let mut values = [0.0; MAX_FEATURES];
        values[..OWN_FEATURES.len() - 1].copy_from_slice(own.map(|pair| pair.to_array()).as_flattened());
        values[OWN_FEATURES.len() - 1] = f32::from(missed_by <= tolerance);
        let view_direction = avatar.facing.unwrap_or(avatar.reference_direction());
        let seen = self.nearest_in_view(avatar.position, view_direction, scene);
        for (slot, offset) in values[OWN_FEATURES.len()..].as_chunks_mut().0.iter_mut().zip(&seen[..self.neighbours]) {
            // A missing neighbour is encoded as one straight ahead, at the edge of the view.
            let offset = if offset.is_finite() { *offset } else { view_direction * self.radius };
            let (there, bearing) = (position + offset, turn_between(view_direction, offset));
            *slot = [there.x, there.y, offset.length(), libm::atan2f(bearing.y, bearing.x)];
        }
        AvatarFeatures { values, width: self.width() }
    }

    /// Offsets from the avatar, nearest first, and infinite where there is nobody.
    fn nearest_in_view(&self, position: DVec2, view_direction: Vec2, scene: &Scene<'_>) -> [Vec2; MAX_NEIGHBOURS] {
        let mut nearest = [Vec2::INFINITY; MAX_NEIGHBOURS];
        let Some(last) = self.neighbours.checked_sub(1) else { return nearest };
        let min_cosine = libm::cosf(self.angle / 2.0);
        // Ties in distance are broken by position, so the result does not depend on the order of the search.
        let rank = |offset: &Vec2| (offset.length_squared(), offset.x, offset.y);
        for radius in [self.first_radius(), f64::from(self.radius)] {
            nearest.fill(Vec2::INFINITY);
            scene.neighbours(radius, |other| {
                let offset = (other.placement.position.xz() - position).as_vec2();
                if offset.dot(view_direction) >= min_cosine * offset.length() && rank(&offset) < rank(&nearest[last]) {
                    let place = nearest[..last].partition_point(|nearer| rank(nearer) <= rank(&offset));
                    nearest.copy_within(place..last, place + 1);
                    nearest[place] = offset;
                }
            });
            if nearest[last].is_finite() {
                break;
            }
        }
        nearest
    }
}
