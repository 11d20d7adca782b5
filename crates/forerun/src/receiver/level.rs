//! What one kind can hit on a receiver: the level, and any obstacles of its own.

use glam::DVec3;

use crate::seams::obstacles::{Obstacles, Surface};

/// Its points have the first origin, as all that a receiver keeps does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level<'a> {
    /// Its own coordinates are less by `origin`.
    pub shared: Option<&'a dyn Obstacles>,
    pub origin: DVec3,
    pub own: Option<&'a dyn Obstacles>,
}

impl Level<'_> {
    pub fn is_empty(&self) -> bool {
        self.shared.is_none() && self.own.is_none()
    }
}

impl Obstacles for Level<'_> {
    fn nearest(&self, point: [f64; 3], reach: f32) -> Option<Surface> {
        let shared = self.shared.and_then(|level| level.nearest((DVec3::from(point) - self.origin).into(), reach));
        let own = self.own.and_then(|own| own.nearest(point, reach));
        shared.into_iter().chain(own).reduce(|a, b| if a.distance <= b.distance { a } else { b })
    }
}
