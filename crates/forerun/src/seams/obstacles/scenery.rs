//! Ready-made [`Obstacles`]: meshes and simple shapes in a bounding-volume tree.

use glam::{DVec3, Quat, Vec3};

use super::height_field::HeightField;
use super::solids::Solid;
use super::{Obstacles, Surface};
use crate::values::state::{MAX_POSITION, MAX_VALUE};

/// Triangles whose distances differ by less than this, in metres, share the nearest edge or corner.
const TIE: f32 = 1e-4;

/// Static meshes, height fields and simple shapes. A query allocates nothing, and its cost grows with the logarithm of
/// their number.
///
/// ```
/// use forerun::obstacles::{Obstacles, Scenery};
///
/// let scenery = Scenery::builder().cylinder([10.0, 0.0, 0.0], 2.0, 4.0).build()?;
/// assert_eq!(scenery.nearest([5.0, 1.0, 0.0], 10.0).map(|surface| surface.distance), Some(3.0));
/// # Ok::<(), forerun::obstacles::SceneryError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scenery {
    /// An implicit tree: the middle piece of a slice is its root, and the two halves are the root's branches.
    pieces: Vec<Piece>,
    fields: Vec<HeightField>,
}

/// Collects the parts of a [`Scenery`]. Positions are in the world frame, and sizes in metres.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SceneryBuilder {
    pieces: Vec<Piece>,
    fields: Vec<HeightField>,
    error: Option<SceneryError>,
}

/// Why a [`Scenery`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneryError {
    /// The named shape has a position, size or orientation that is not finite, or is out of range.
    #[error("a {0} needs a position within 1e9 m, a size above 0 and up to 1e5 m, and a rotation if it has one")]
    Shape(&'static str),
    /// A triangle names a vertex that the mesh lacks.
    #[error("a triangle names vertex {index} of a mesh with {vertices}")]
    Index {
        /// The index in the triangle.
        index: u32,
        /// How many vertices there are.
        vertices: usize,
    },
    /// A height field's grid or heights cannot be used.
    #[error("a height field needs 2 or more whole rows of 2 or more finite heights, and level steps at right angles")]
    HeightField,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    origin: DVec3,
    shape: Solid,
    /// The lowest and highest corners of this piece and its branches.
    bounds: [DVec3; 2],
}

impl SceneryBuilder {
    /// Adds a ball.
    pub fn sphere(self, centre: [f64; 3], radius: f32) -> Self {
        self.add("sphere", centre, &[radius], Solid::Sphere { radius })
    }

    /// Adds an upright cylinder that stands on `base`.
    pub fn cylinder(self, base: [f64; 3], radius: f32, height: f32) -> Self {
        let centre = [base[0], base[1] + f64::from(height) / 2.0, base[2]];
        self.add("cylinder", centre, &[radius, height], Solid::Cylinder { radius, half_height: height / 2.0 })
    }

    /// Adds a box, turned by the quaternion `[x, y, z, w]`.
    pub fn cuboid(self, centre: [f64; 3], half_size: [f32; 3], orientation: [f32; 4]) -> Self {
        let ([x, y, z], rotation) = (half_size, Quat::from_array(orientation));
        let shape = Solid::Cuboid { half_size: half_size.into(), rotation: rotation / rotation.length() };
        self.add("cuboid", centre, &[x, y, z, rotation.length()], shape)
    }

    /// Adds triangles that wind anticlockwise seen from outside. Whatever lies behind the nearest triangle is solid,
    /// so a wall that cars pass on both sides needs a thickness. Triangles with no area are skipped.
    pub fn mesh(mut self, vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Self {
        for triangle in triangles {
            if let Some(&index) = triangle.iter().find(|&&index| index as usize >= vertices.len()) {
                self.error.get_or_insert(SceneryError::Index { index, vertices: vertices.len() });
                break;
            }
            let [first, second, third] = triangle.map(|index| DVec3::from(vertices[index as usize]));
            let (second, third) = ((second - first).as_vec3(), (third - first).as_vec3());
            if second.cross(third).length_squared() != 0.0 {
                self = self.add(
                    "triangle",
                    first.into(),
                    &[second.length(), third.length()],
                    Solid::Triangle { second, third },
                );
            }
        }
        self
    }

    /// Adds ground, below which everything is solid. The `heights` are above `corner`, row by row, with `columns` in
    /// each. The `steps` lead from one column to the next and from one row to the next.
    ///
    /// Each cell is two triangles, which meet between its first corner and the opposite one.
    pub fn height_field(mut self, corner: [f64; 3], steps: [[f32; 3]; 2], columns: usize, heights: &[f32]) -> Self {
        let steps = steps.map(Vec3::from);
        let is_step = |step: &Vec3| step.y == 0.0 && (1e-3..=MAX_VALUE).contains(&step.length());
        let is_grid = columns >= 2 && heights.len() / columns >= 2 && heights.len().is_multiple_of(columns);
        if is_grid
            && corner.iter().all(|x| x.abs() <= MAX_POSITION)
            && heights.iter().all(|height| height.abs() <= MAX_VALUE)
            && steps.iter().all(is_step)
            && steps[0].normalize().dot(steps[1].normalize()).abs() < 1e-4
        {
            self.fields.push(HeightField { corner: corner.into(), steps, columns, heights: heights.to_vec() });
        } else {
            self.error.get_or_insert(SceneryError::HeightField);
        }
        self
    }

    /// Builds the tree, or reports the first part that was wrong.
    pub fn build(mut self) -> Result<Scenery, SceneryError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        arrange(&mut self.pieces);
        Ok(Scenery { pieces: self.pieces, fields: self.fields })
    }

    fn add(mut self, name: &'static str, origin: [f64; 3], sizes: &[f32], shape: Solid) -> Self {
        if origin.iter().all(|x| x.abs() <= MAX_POSITION) && sizes.iter().all(|&size| size > 0.0 && size <= MAX_VALUE) {
            let origin = DVec3::from(origin);
            let bounds = shape.bounds().map(|corner| origin + corner.as_dvec3());
            self.pieces.push(Piece { origin, shape, bounds });
        } else {
            self.error.get_or_insert(SceneryError::Shape(name));
        }
        self
    }
}

/// Splits at the median of the longest axis, and gives each root the bounds of its whole slice.
fn arrange(pieces: &mut [Piece]) {
    let union = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let Some(bounds) = pieces.iter().map(|piece| piece.bounds).reduce(union) else { return };
    let axis = (bounds[1] - bounds[0]).max_position();
    let centre = |piece: &Piece| piece.bounds[0][axis] + piece.bounds[1][axis];
    let (low, root, high) = pieces.select_nth_unstable_by(pieces.len() / 2, |a, b| centre(a).total_cmp(&centre(b)));
    root.bounds = bounds;
    arrange(low);
    arrange(high);
}

impl Scenery {
    /// Starts with nothing in it.
    pub fn builder() -> SceneryBuilder {
        SceneryBuilder::default()
    }
}

impl Obstacles for Scenery {
    fn nearest(&self, point: [f64; 3], reach: f32) -> Option<Surface> {
        let mut search = Search { point: point.into(), reach, solid: None, face: None };
        search.visit(&self.pieces);
        let found = search.solid.into_iter().chain(search.face.map(|(surface, _)| surface));
        let ground = self.fields.iter().filter_map(|field| field.surface(point.into(), reach));
        found.chain(ground.filter(|surface| surface.distance <= reach)).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}

struct Search {
    point: DVec3,
    /// Shrinks as nearer things are found.
    reach: f32,
    solid: Option<Surface>,
    /// The nearest triangle, and how squarely it faces the point.
    face: Option<(Surface, f32)>,
}

impl Search {
    fn visit(&mut self, pieces: &[Piece]) {
        if self.distance_to(pieces) > self.reach + TIE {
            return;
        }
        let (low, rest) = pieces.split_at(pieces.len() / 2);
        let Some((root, high)) = rest.split_first() else { return };
        self.consider(root);
        let (near, far) = if self.distance_to(low) <= self.distance_to(high) { (low, high) } else { (high, low) };
        self.visit(near);
        self.visit(far);
    }

    fn distance_to(&self, pieces: &[Piece]) -> f32 {
        pieces.get(pieces.len() / 2).map_or(f32::INFINITY, |Piece { bounds: [low, high], .. }| {
            self.point.clamp(*low, *high).distance(self.point) as f32
        })
    }

    fn consider(&mut self, piece: &Piece) {
        let surface = piece.shape.surface((self.point - piece.origin).as_vec3());
        let Solid::Triangle { second, third } = piece.shape else {
            if surface.distance <= self.solid.map_or(self.reach, |best| best.distance) {
                self.reach = self.reach.min(surface.distance.abs());
                self.solid = Some(surface);
            }
            return;
        };
        // Of the triangles that meet at the nearest edge, only the one that faces the point most squarely is sure
        // to tell inside from outside.
        let (distance, facing) = (surface.distance.abs(), second.cross(third).normalize().dot(surface.normal.into()));
        let beats = |(best, best_facing): (Surface, f32)| distance < best.distance.abs() - TIE || facing > best_facing;
        if distance <= self.reach + TIE && self.face.is_none_or(beats) {
            self.reach = self.reach.min(distance);
            self.face = Some((surface, facing));
        }
    }
}
