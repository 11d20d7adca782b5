//! The obstacles seam: how a game tells forerun what its entities can hit.
//!
//! Give a level to [`Receiver::set_level`](crate::Receiver::set_level), and each kind a [`Shape`].

pub(crate) mod clearance;
pub(crate) mod floors;
mod height_field;
pub(crate) mod hull;
mod scenery;
mod shape;
pub(crate) mod solids;

use std::fmt::Debug;

pub use self::scenery::{Scenery, SceneryBuilder, SceneryError};
pub use self::shape::Shape;

/// The static things that an entity can hit: floors, walls, posts, rocks. Let them reach well below the ground, so that
/// the nearest way out of one is never underneath.
///
/// [`Scenery`] implements this for meshes, height fields and simple shapes. A game with a physics engine can answer
/// from that engine's closest-point query.
pub trait Obstacles: Debug + Send + Sync {
    /// The surface nearest to `point`, in the world frame. It may be `None` if that is over `reach` metres away.
    fn nearest(&self, point: [f64; 3], reach: f32) -> Option<Surface>;
}

/// Where the nearest surface is, seen from a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// Metres to the surface; negative inside the obstacle.
    pub distance: f32,
    /// The unit vector that leads out of the obstacle, or away from it.
    pub normal: [f32; 3],
}

impl Surface {
    /// A surface this far away, with this outward normal.
    pub fn new(distance: f32, normal: [f32; 3]) -> Self {
        Self { distance, normal }
    }
}
