//! A pose in 20 bytes, for the true paths that tokens are judged against.

use glam::{DVec3, Quat, Vec4};

use crate::values::math::nearest;

const UNITS_PER_METRE: f64 = 4000.0;

/// The low bits of a position in quarters of a millimetre.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CompactPosition([i32; 3]);

impl CompactPosition {
    /// A position can be restored from another that is within this many metres on each axis.
    pub const REACH: f64 = i32::MAX as f64 / UNITS_PER_METRE;

    pub fn of(position: DVec3) -> Self {
        Self(position.to_array().map(|metres| nearest(metres * UNITS_PER_METRE) as i32))
    }

    /// The position with these low bits that is nearest to `near`.
    pub fn get(self, near: DVec3) -> DVec3 {
        let axis = |axis: usize| with_low_bits(self.0[axis].into(), i32::BITS, nearest(near[axis] * UNITS_PER_METRE));
        DVec3::from([0, 1, 2].map(|index| axis(index) as f64)) / UNITS_PER_METRE
    }
}

/// The number nearest to `near` that has the low `count` bits of `bits`.
pub(crate) fn with_low_bits(bits: i64, count: u32, near: i64) -> i64 {
    near + (bits.wrapping_sub(near) << (i64::BITS - count) >> (i64::BITS - count))
}

/// A unit quaternion in 16-bit parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CompactOrientation([i16; 4]);

impl CompactOrientation {
    pub fn of(orientation: Quat) -> Self {
        Self(orientation.to_array().map(|part| (part * f32::from(i16::MAX)) as i16))
    }

    pub fn get(self) -> Quat {
        Quat::from_vec4(Vec4::from(self.0.map(f32::from)).normalize_or(Vec4::W))
    }
}
