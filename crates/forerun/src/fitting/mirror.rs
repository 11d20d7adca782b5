//! Mirror images of recorded motion, which give training more examples.

use glam::{DVec3, Quat, Vec3};

use crate::values::{Freedom, MAX_INPUTS, Motion, State};

/// A reflection of the world in upright planes through `centre`. Two together make a half turn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mirror {
    /// A point on the planes.
    pub centre: DVec3,
    /// Whether X is reversed.
    pub x: bool,
    /// Whether Z is reversed.
    pub z: bool,
}

impl Mirror {
    /// Whether left and right change places.
    pub fn swaps_hands(&self) -> bool {
        self.x != self.z
    }

    /// The image of a displacement or a velocity.
    pub fn vector(&self, vector: Vec3) -> Vec3 {
        vector * Vec3::new(if self.x { -1.0 } else { 1.0 }, 1.0, if self.z { -1.0 } else { 1.0 })
    }

    /// The image of a rotation vector or an angular velocity.
    pub fn spin(&self, spin: Vec3) -> Vec3 {
        if self.swaps_hands() { -self.vector(spin) } else { self.vector(spin) }
    }

    /// The image of a position.
    pub fn point(&self, point: DVec3) -> DVec3 {
        self.centre + (point - self.centre) * self.vector(Vec3::ONE).as_dvec3()
    }

    /// The image of a state's pose and rates.
    pub fn state(&self, state: &State) -> State {
        let mut image = *state;
        image.position = self.point(state.position.into()).into();
        image.orientation = state.orientation.map(|q| self.orientation(Quat::from_array(q)).into());
        image.velocity = state.velocity.map(|velocity| self.vector(velocity.into()).into());
        image.angular_velocity = state.angular_velocity.map(|spin| self.spin(spin.into()).into());
        image
    }

    fn orientation(&self, q: Quat) -> Quat {
        let q = if self.swaps_hands() { Quat::from_xyzw(q.x, -q.y, -q.z, q.w) } else { q };
        if self.z { Quat::from_xyzw(0.0, 1.0, 0.0, 0.0) * q } else { q }
    }

    /// The image of a motion. The body is its own mirror image, and the `sided` inputs change sign with the hands.
    pub fn motion(&self, motion: &Motion, sided: &[bool; MAX_INPUTS]) -> Motion {
        let mut image = *motion;
        let placement = &mut image.placement;
        if self.swaps_hands() {
            image.inputs.iter_mut().zip(sided).filter(|input| *input.1).for_each(|(input, _)| *input = -*input);
        }
        if image.freedom != Freedom::None {
            placement.orientation = self.orientation(placement.orientation);
        }
        (placement.position, placement.velocity) = (self.point(placement.position), self.vector(placement.velocity));
        placement.angular_velocity = self.spin(placement.angular_velocity);
        (image.acceleration, image.trend) = (self.vector(image.acceleration), self.vector(image.trend));
        image
    }
}
