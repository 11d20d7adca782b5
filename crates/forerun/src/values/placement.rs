//! A position and an orientation, with their rates.

use glam::{DVec3, Quat, Vec3};

use crate::values::Freedom;
use crate::values::math::{rotation, rotation_between};

/// Where something is and how it is moving, as curves and blenders give it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub(crate) position: DVec3,
    pub(crate) orientation: Quat,
    pub(crate) velocity: Vec3,
    pub(crate) angular_velocity: Vec3,
}

impl Placement {
    /// A placement from metres, a quaternion `[x, y, z, w]`, metres a second and radians a second.
    pub fn new(position: [f64; 3], orientation: [f32; 4], velocity: [f32; 3], angular_velocity: [f32; 3]) -> Self {
        Self {
            position: position.into(),
            orientation: Quat::from_array(orientation),
            velocity: velocity.into(),
            angular_velocity: angular_velocity.into(),
        }
    }

    /// Metres.
    pub fn position(&self) -> [f64; 3] {
        self.position.into()
    }

    /// A quaternion `[x, y, z, w]`.
    pub fn orientation(&self) -> [f32; 4] {
        self.orientation.into()
    }

    /// Metres a second.
    pub fn velocity(&self) -> [f32; 3] {
        self.velocity.into()
    }

    /// Radians a second.
    pub fn angular_velocity(&self) -> [f32; 3] {
        self.angular_velocity.into()
    }

    /// This placement after `seconds` at constant velocity and angular velocity.
    pub(crate) fn coasted(mut self, seconds: f32) -> Self {
        self.position += (self.velocity * seconds).as_dvec3();
        self.orientation = rotation(self.angular_velocity * seconds) * self.orientation;
        self
    }

    /// This placement, given in the frame of its `parent` if it has one, in the world.
    ///
    /// What has no orientation does not turn with its parent, so its own riders are placed along the world's axes.
    pub(crate) fn in_world(&self, parent: Option<&Self>, freedom: Freedom) -> Self {
        let Some(parent) = parent else { return *self };
        let arm = parent.orientation * self.position.as_vec3();
        let (orientation, angular_velocity) = match freedom {
            Freedom::None => Default::default(),
            _ => (
                parent.orientation * self.orientation,
                parent.angular_velocity + parent.orientation * self.angular_velocity,
            ),
        };
        Self {
            position: parent.position + arm.as_dvec3(),
            orientation,
            velocity: parent.velocity + parent.angular_velocity.cross(arm) + parent.orientation * self.velocity,
            angular_velocity,
        }
    }

    /// This placement, given in the world, in `parent`'s frame.
    pub(crate) fn relative_to(&self, parent: &Self) -> Self {
        let (inverse, arm) = (parent.orientation.conjugate(), (self.position - parent.position).as_vec3());
        Self {
            position: (inverse * arm).as_dvec3(),
            orientation: inverse * self.orientation,
            velocity: inverse * (self.velocity - parent.velocity - parent.angular_velocity.cross(arm)),
            angular_velocity: inverse * (self.angular_velocity - parent.angular_velocity),
        }
    }

    /// A vector in the world's axes, in this body's axes.
    pub(crate) fn local(&self, vector: Vec3) -> Vec3 {
        self.orientation.conjugate() * vector
    }

    /// The vector from this position to `point`, in the world's axes.
    pub(crate) fn arm(&self, point: DVec3) -> Vec3 {
        (point - self.position).as_vec3()
    }

    /// What must be added to `base` to give this placement.
    pub(crate) fn offset_from(&self, base: &Self) -> Offset {
        Offset {
            position: (self.position - base.position).as_vec3(),
            rotation: rotation_between(base.orientation, self.orientation),
            velocity: self.velocity - base.velocity,
            angular_velocity: self.angular_velocity - base.angular_velocity,
        }
    }

    pub(crate) fn plus(mut self, offset: &Offset) -> Self {
        self.position += offset.position.as_dvec3();
        self.orientation = rotation(offset.rotation) * self.orientation;
        self.velocity += offset.velocity;
        self.angular_velocity += offset.angular_velocity;
        self
    }

    pub(crate) fn is_finite(&self) -> bool {
        let rates = self.velocity.is_finite() && self.angular_velocity.is_finite();
        self.position.is_finite() && self.orientation.is_finite() && rates
    }
}

/// The difference between two placements.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Offset {
    pub position: Vec3,
    pub rotation: Vec3,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
}
