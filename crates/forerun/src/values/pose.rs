//! What a receiver gives the game to draw.

use glam::DVec3;

use crate::values::{Freedom, MAX_EXTRAS, Placement};

/// Where to draw an entity, in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Metres.
    pub position: [f64; 3],
    /// A quaternion `[x, y, z, w]`. If it is `None`, leave the entity's rotation as it is.
    pub orientation: Option<[f32; 4]>,
    /// Metres a second of game time, for animation and sound.
    pub velocity: [f32; 3],
    /// Radians a second of game time.
    pub angular_velocity: [f32; 3],
    /// The extra numbers that its kind declares, then zeros.
    pub extras: [f32; MAX_EXTRAS],
    /// Nothing has come from the sender for too long, so the entity has been stopped where it was.
    pub stale: bool,
}

impl Pose {
    pub(crate) fn new(placement: &Placement, origin: DVec3, freedom: Freedom, extras: [f32; MAX_EXTRAS]) -> Self {
        Self {
            position: (placement.position - origin).into(),
            orientation: (freedom != Freedom::None).then(|| placement.orientation.into()),
            velocity: placement.velocity.into(),
            angular_velocity: placement.angular_velocity.into(),
            extras,
            stale: false,
        }
    }
}
