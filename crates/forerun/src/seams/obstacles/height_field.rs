//! Ground that is given as heights on a grid.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::Surface;
use super::solids::Solid;

/// A query looks at no more than this many cells to each side.
const MOST_CELLS: f32 = 8.0;

#[derive(Clone, Debug)]
pub(super) struct HeightField {
    pub corner: DVec3,
    /// From one column to the next, and from one row to the next. Both are level, and they are at right angles.
    pub steps: [Vec3; 2],
    pub columns: usize,
    /// Above the corner, row by row.
    pub heights: Vec<f32>,
}

impl HeightField {
    /// There is none beside the field.
    pub fn surface(&self, point: DVec3, reach: f32) -> Option<Surface> {
        let point = (point - self.corner).as_vec3();
        let spacing = Vec2::from(self.steps.map(Vec3::length));
        let place = Vec2::from(self.steps.map(|step| step.xz().dot(point.xz()))) / (spacing * spacing);
        let last = Vec2::new(self.columns as f32, (self.heights.len() / self.columns) as f32) - 1.0;
        if !(place.cmpge(Vec2::ZERO) & place.cmple(last)).all() {
            return None;
        }
        let cell = |place: Vec2| place.max(Vec2::ZERO).min(last - 1.0).to_array().map(|index| index as usize);
        let [column, row] = cell(place);
        let [first, second, third] = self.triangle(column, row, place.x - column as f32 <= place.y - row as f32);
        let up = (second - first).cross(third - first);
        let above = (point - first).dot(up) / up.y;

        // Nothing that is further to the side than that can be nearer.
        let around = (above.abs().min(reach) / spacing).min(Vec2::splat(MOST_CELLS));
        let ([left, near], [right, far]) = (cell(place - around), cell(place + around));
        let mut best = (above.abs(), Vec3::Y);
        for (column, row) in (near..=far).flat_map(|row| (left..=right).map(move |column| (column, row))) {
            for [first, second, third] in [false, true].map(|is_upper| self.triangle(column, row, is_upper)) {
                let surface = Solid::Triangle { second: second - first, third: third - first }.surface(point - first);
                if surface.distance.abs() <= best.0 {
                    best = (surface.distance.abs(), Vec3::from(surface.normal));
                }
            }
        }
        let normal = if best.1.y < 0.0 { -best.1 } else { best.1 };
        Some(Surface::new(best.0.copysign(above), normal.into()))
    }

    /// Each cell is split from its first corner to the opposite one.
    fn triangle(&self, column: usize, row: usize, is_upper: bool) -> [Vec3; 3] {
        let side = if is_upper { (column, row + 1) } else { (column + 1, row) };
        [(column, row), side, (column + 1, row + 1)].map(|(column, row)| {
            self.steps[0] * column as f32
                + self.steps[1] * row as f32
                + Vec3::Y * self.heights[row * self.columns + column]
        })
    }
}
