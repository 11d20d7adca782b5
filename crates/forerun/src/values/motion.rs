//! What an update says: everything that a predictor may know.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::values::math::{pitch, rotation, rotation_between, wrap, yaw, yawed};
use crate::values::trigonometry::atan2;
use crate::values::{MAX_INPUTS, Placement, Time};

/// The most hints that an update carries.
pub const MAX_HINTS: usize = 12;

/// A state with its missing rates estimated, and a summary of its recent past.
///
/// On the sender it is exact. A predictor sees it quantised, with the parts that it did not ask for set to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub(crate) time: Time,
    pub(crate) placement: Placement,
    pub(crate) acceleration: Vec3,
    pub(crate) trend: Vec3,
    pub(crate) inputs: [f32; MAX_INPUTS],
    pub(crate) hints: [i16; MAX_HINTS],
    pub(crate) freedom: Freedom,
    /// The quantiser's steps in metres and radians; zero if exact.
    pub(crate) step_sizes: [f32; 2],
    /// Which variant of the learned predictor to run: 0 knows the play area, and 1 does not.
    pub(crate) variant: u8,
}

impl Motion {
    /// When this held, on the sender's game clock.
    pub fn time(&self) -> Time {
        self.time
    }

    /// Position, orientation and their rates, in the parent's frame if there is one.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    /// Metres a second squared, over the last step.
    pub fn acceleration(&self) -> [f32; 3] {
        self.acceleration.into()
    }

    /// The velocity less its average over about the last third of a second.
    pub fn trend(&self) -> [f32; 3] {
        self.trend.into()
    }

    /// The player's controls.
    pub fn inputs(&self) -> &[f32; MAX_INPUTS] {
        &self.inputs
    }

    /// What [`Predictor::summarise`](crate::predict::Predictor::summarise) gave on the sender.
    pub fn hints(&self) -> &[i16; MAX_HINTS] {
        &self.hints
    }
}

/// An entity's rotational degrees of freedom, as seen so far. It is never drawn rotating about another axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Freedom {
    /// It has no orientation.
    #[default]
    None,
    /// About +Y only.
    Yaw,
    /// Yaw and pitch, as a player's view.
    Look,
    /// Any rotation.
    Full,
}

impl Freedom {
    pub(crate) const ALL: [Self; 4] = [Self::None, Self::Yaw, Self::Look, Self::Full];

    /// The least freedom that allows `orientation`.
    pub(crate) fn of(orientation: Quat) -> Self {
        const LEVEL: f32 = 1e-4;
        if orientation.x.abs() < LEVEL && orientation.z.abs() < LEVEL {
            Self::Yaw
        } else if (orientation * Vec3::X).y.abs() < LEVEL && (orientation * Vec3::Y).y > -LEVEL {
            Self::Look
        } else {
            Self::Full
        }
    }

    /// Turns `from` by a world rotation vector. `Look` applies it as yaw and pitch, so that it gains no roll.
    pub(crate) fn turn(self, from: Quat, by: Vec3) -> Quat {
        match self {
            Self::None => from,
            Self::Yaw => yawed(by.y) * from,
            Self::Look => {
                let (up, right) = (from * Vec3::Y, from * Vec3::X);
                // Pitch stops just short of the poles, where the yaw would flip.
                let lift = atan2((from * Vec3::NEG_Z).y, up.y);
                let raise = (lift + by.dot(right)).clamp(lift.min(-1.56), lift.max(1.56)) - lift;
                yawed(by.y) * from * rotation(Vec3::X * raise)
            }
            Self::Full => rotation(by) * from,
        }
    }

    /// A blender integrates angular velocity, so any rate of pitch or roll would tilt an upright entity.
    pub(crate) fn spin(self, spin: Vec3) -> Vec3 {
        match self {
            Self::None => Vec3::ZERO,
            Self::Yaw => Vec3::Y * spin.y,
            _ => spin,
        }
    }

    /// The inverse of [`Self::turn`].
    pub(crate) fn turn_between(self, from: Quat, to: Quat) -> Vec3 {
        match self {
            Self::None => Vec3::ZERO,
            Self::Yaw => Vec3::Y * wrap(yaw(to) - yaw(from)),
            Self::Look => Vec3::Y * wrap(yaw(to) - yaw(from)) + from * Vec3::X * (pitch(to) - pitch(from)),
            Self::Full => rotation_between(from, to),
        }
    }
}
