//! The play area: the extent of the recordings, as walls, a floor and a ceiling that the learned predictor can use.

use std::f32::consts::{FRAC_1_SQRT_2, PI};
use std::hint::select_unpredictable;

use glam::{DVec3, Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::values::Placement;
use crate::values::trigonometry::sin_cos;

const DIAGONAL: f32 = FRAC_1_SQRT_2;
/// The outward normals of a prism with eight walls: the floor, the ceiling, then the walls.
pub const FACES: [Vec3; 10] = [
    Vec3::NEG_Y,
    Vec3::Y,
    Vec3::X,
    Vec3::NEG_X,
    Vec3::Z,
    Vec3::NEG_Z,
    Vec3::new(DIAGONAL, 0.0, DIAGONAL),
    Vec3::new(-DIAGONAL, 0.0, DIAGONAL),
    Vec3::new(DIAGONAL, 0.0, -DIAGONAL),
    Vec3::new(-DIAGONAL, 0.0, -DIAGONAL),
];
/// Seconds ahead at which a falling path is checked against the faces.
const OVERSHOOT_S: [f32; 3] = [0.15, 0.3, 0.6];

/// The region that the recordings cover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayArea {
    /// The middle of the region.
    pub centre: [f64; 3],
    /// Metres from the centre to each of [`FACES`].
    pub faces: [f32; 10],
    /// Metres that a typical entity covers in a few tenths of a second: how near a face must be to matter.
    pub reach: f32,
    /// The usual vertical acceleration off the floor, in m/s².
    pub gravity: f32,
    /// How many octaves of sinusoidal position features there are. More let the network learn paths and corners, but
    /// overfit short recordings.
    pub octaves: u8,
}

impl PlayArea {
    /// How many numbers [`Self::describe_if`] gives.
    pub(crate) fn width(&self) -> usize {
        1 + 3 + 6 + 2 + 5 + 2 * 7 + 3 * OVERSHOOT_S.len() + 6 * usize::from(self.octaves)
    }

    /// Whether `position` is in or near the region.
    fn contains(&self, position: DVec3) -> bool {
        let offset = (position - DVec3::from(self.centre)).as_vec3();
        FACES.iter().zip(self.faces).all(|(normal, face)| normal.dot(offset) <= 1.3 * face.abs() + self.reach)
    }

    /// Appends the features of a placement, or NaN for "unknown" unless they are wanted and it is in the area.
    pub(crate) fn describe_if(&self, wanted: bool, placement: &Placement, to_frame: Quat, out: &mut impl Extend<f32>) {
        if wanted && self.contains(placement.position) {
            self.describe(placement, to_frame, out);
        } else {
            out.extend(std::iter::once(0.0).chain(std::iter::repeat_n(f32::NAN, self.width() - 1)));
        }
    }

    /// Appends the features of a position in the area, with directions rotated by `to_frame`.
    fn describe(&self, placement: &Placement, to_frame: Quat, out: &mut impl Extend<f32>) {
        let offset = (placement.position - DVec3::from(self.centre)).as_vec3();
        let half_size = Vec3::new(self.faces[2], self.faces[1], self.faces[4]).max(Vec3::splat(self.reach));
        let across = offset / half_size;
        let (to_frame, per_reach, velocity) = (Mat3::from_quat(to_frame), self.reach.recip(), placement.velocity);
        let gaps = |offset: Vec3| -> [f32; 10] {
            std::array::from_fn(|face| (self.faces[face] - FACES[face].dot(offset)) * per_reach)
        };
        let nearness = |gap: f32, range: f32| range / (range + gap).max(0.5 * range);
        let here = gaps(offset);

        out.extend([1.0]);
        out.extend(across.to_array());
        out.extend(to_frame.x_axis.to_array());
        out.extend(to_frame.z_axis.to_array());
        out.extend([velocity.x, velocity.z]);
        let (floor, ceiling) = (here[0], here[1]);
        out.extend([0.03, 0.15, 0.7].map(|range| nearness(floor, range)));
        out.extend([nearness((floor + 0.3 * velocity.y * per_reach).max(0.0), 0.3), nearness(ceiling, 0.7)]);

        // The nearest wall now, and the one that will be nearest shortly.
        for ahead in [here, gaps(offset + velocity * 0.4)] {
            let wall =
                (3..FACES.len()).fold(2, |best, wall| select_unpredictable(ahead[wall] < ahead[best], wall, best));
            let weight = nearness(ahead[wall].max(0.0), 1.0);
            out.extend((to_frame * FACES[wall] * weight).to_array());
            out.extend([0.2, 1.0].map(|range| nearness(here[wall], range)));
            out.extend([weight, weight * FACES[wall].dot(velocity)]);
        }

        // How far past the faces free flight would carry it. A bounce or a landing must take that much off the path.
        for t in OVERSHOOT_S {
            let ends = gaps(offset + velocity * t + Vec3::Y * (self.gravity * t * t / 2.0));
            let past: Vec3 = FACES.iter().zip(ends).map(|(face, gap)| face * if gap < 0.0 { -gap } else { 0.0 }).sum();
            out.extend((to_frame * past).to_array());
        }

        for coordinate in across.to_array() {
            let (mut sin, mut cos) = sin_cos(PI * coordinate);
            for _ in 0..self.octaves {
                out.extend([sin, cos]);
                (sin, cos) = (2.0 * sin * cos, cos * cos - sin * sin);
            }
        }
    }
}
