//! A placement seen as a rigid body.

use glam::Vec3;

use crate::values::math::{heading, rotation};
use crate::values::{Freedom, Motion, Placement};

/// A motion's placement. An entity with no orientation is taken to face the way it travels.
pub fn body(motion: &Motion) -> Placement {
    let mut body = motion.placement;
    if motion.freedom == Freedom::None {
        body.orientation = rotation(Vec3::Y * heading(body.velocity));
    }
    body
}

/// An upper bound on the speed of any part of a body of this radius.
pub(super) fn top_speed(body: &Placement, radius: f32) -> f32 {
    body.velocity.length() + body.angular_velocity.length() * radius
}
