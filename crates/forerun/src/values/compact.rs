//! A pose in 20 bytes, for tokens and the paths that they are judged against.

use glam::{DVec3, Quat, Vec3, Vec4};

const UNITS_PER_METRE: f64 = 4000.0;

/// The low bits of a position in quarters of a millimetre.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CompactPosition(pub [i32; 3]);

impl CompactPosition {
    /// Two positions can be compared if they are within this many metres on each axis.
    pub const REACH: f64 = i32::MAX as f64 / UNITS_PER_METRE;

    pub fn of(position: DVec3) -> Self {
        Self((position * UNITS_PER_METRE).to_array().map(|units| units as i64 as i32))
    }

    pub fn metres_from(self, other: Self) -> Vec3 {
        self.units_from(other).as_vec3() / UNITS_PER_METRE as f32
    }

    /// The position with these low bits that is nearest to `near`.
    pub fn get(self, near: DVec3) -> DVec3 {
        ((near * UNITS_PER_METRE).trunc() + self.units_from(Self::of(near))) / UNITS_PER_METRE
    }

    fn units_from(self, other: Self) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| f64::from(self.0[axis].wrapping_sub(other.0[axis]))))
    }
}

/// A unit quaternion in 16-bit parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CompactOrientation(pub [i16; 4]);

impl CompactOrientation {
    pub fn of(orientation: Quat) -> Self {
        Self(orientation.to_array().map(|part| (part * f32::from(i16::MAX)) as i16))
    }

    pub fn get(self) -> Quat {
        Quat::from_vec4(Vec4::from(self.0.map(f32::from)).normalize_or(Vec4::W))
    }
}
