//! Numbers besides the pose.

use std::ops::RangeInclusive;

/// An extra number that travels with an entity's pose, and that lag compensation rewinds. For the rest of an entity,
/// declare [channels](crate::Channel).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Extra {
    /// Changes gradually, as an aim pitch or a scale does. It is sent when it is off by more than this tolerance.
    Smooth(f32),
    /// A whole number, such as a weapon slot. No value between two that were sent is ever shown.
    Stepped,
}

impl Extra {
    pub(crate) const TOLERANCES: RangeInclusive<f32> = 0.0001..=1e5;

    pub(crate) fn step(self) -> f32 {
        match self {
            Self::Smooth(tolerance) => tolerance / 2.0,
            Self::Stepped => 1.0,
        }
    }
}
