//! The textbook predictors.

use super::{Curve, Motion, Parts, Predictor, Workspace};

/// Dead reckoning, in its usual forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Classical {
    /// The entity stays where it was.
    Hold,
    /// Constant velocity.
    Linear,
    /// Constant acceleration.
    Accelerating,
    /// Constant speed, with the velocity turning as the body yaws.
    Turning,
}

impl Classical {
    pub(crate) const MOVING: [Self; 3] = [Self::Linear, Self::Accelerating, Self::Turning];

    /// This law's curve for `motion`.
    pub fn curve(self, motion: &Motion) -> Curve {
        match self {
            Self::Hold => Curve::still(motion),
            Self::Linear => Curve::linear(motion),
            Self::Accelerating => Curve::accelerating(motion),
            Self::Turning => Curve::turning(motion),
        }
    }
}

impl Predictor for Classical {
    fn name(&self) -> &str {
        match self {
            Self::Hold => "hold",
            Self::Linear => "linear",
            Self::Accelerating => "accelerating",
            Self::Turning => "turning",
        }
    }

    fn parts(&self) -> Parts {
        match self {
            Self::Hold => Parts::POSE,
            Self::Linear | Self::Turning => Parts::VELOCITIES,
            Self::Accelerating => Parts::VELOCITIES.with_acceleration(),
        }
    }

    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, _: &mut Workspace) {
        curves.extend(motions.iter().map(|motion| self.curve(motion)));
    }
}
