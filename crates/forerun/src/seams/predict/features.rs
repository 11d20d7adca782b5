//! The learned predictor's inputs. Training and play both use this code.

use std::ops::Range;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::play_area::PlayArea;
use super::{Motion, Parts};
use crate::values::Placement;
use crate::values::math::{heading, yaw, yawed};

/// Standardised features are clamped to this many deviations, so that an outlier cannot give a wild curve.
const FEATURE_LIMIT: f32 = 6.0;

/// The axes in which the network sees a motion and gives its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FeatureAxes {
    /// The body's own, for vehicles.
    Body,
    /// Upright and facing where the body does, for people.
    Heading,
    /// Upright and facing along the velocity, for things whose orientation says nothing.
    Travel,
}

impl FeatureAxes {
    /// The rotation from these axes to the world's.
    pub(crate) fn to_world(self, placement: &Placement) -> Quat {
        match self {
            Self::Body => placement.orientation,
            Self::Heading => yawed(yaw(placement.orientation)),
            Self::Travel => yawed(heading(placement.velocity)),
        }
    }
}

/// Which features a model has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Features {
    /// The axes for every vector.
    pub frame: FeatureAxes,
    /// The names of the controls, in order.
    pub inputs: Vec<String>,
    /// Whether updates carry the acceleration.
    pub acceleration: bool,
    /// Whether updates carry the trend.
    pub trend: bool,
    /// The play area, if the model has learned one.
    pub place: Option<PlayArea>,
}

impl Features {
    /// How many numbers [`Self::describe`] gives.
    pub fn width(&self) -> usize {
        self.groups().last().map_or(0, |group| group.1.end)
    }

    /// Each group of features by name, with its columns.
    pub fn groups(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let fixed = [
            ("precision", 2),
            ("velocity", 7),
            ("angular velocity", 5),
            ("orientation", 4),
            ("acceleration", if self.acceleration { 5 } else { 0 }),
            ("trend", if self.trend { 4 } else { 0 }),
        ];
        let inputs = self.inputs.iter().map(|name| (name.as_str(), 1));
        let place = self.place.as_ref().map(|place| ("place", place.width()));
        fixed.into_iter().chain(inputs).chain(place).filter(|group| group.1 > 0).scan(0, |start, (name, width)| {
            *start += width;
            Some((name, *start - width..*start))
        })
    }

    /// What an update must carry.
    pub fn parts(&self) -> Parts {
        Parts { acceleration: self.acceleration, trend: self.trend, ..Parts::VELOCITIES }.with_inputs(self.inputs.len())
    }

    /// The rotation from the network's axes to the world's.
    pub fn to_world(&self, motion: &Motion) -> Quat {
        self.frame.to_world(&motion.placement)
    }

    /// Appends the features of `motion`. Those of the play area are NaN, for "unknown", in variant 1 and outside the
    /// area.
    pub fn describe(&self, motion: &Motion, out: &mut impl Extend<f32>) {
        let placement = &motion.placement;
        let to_frame = self.to_world(motion).conjugate();
        let (velocity, spin) = (placement.velocity, placement.angular_velocity);
        let direction = velocity.normalize_or_zero();

        out.extend(motion.step_sizes.map(f32::sqrt));
        out.extend((to_frame * velocity).to_array());
        let slip = squash(to_frame * velocity * Vec3::new(1.0, 1.0, 0.0), 0.1);
        out.extend([velocity.length(), squash(Vec3::Y * velocity.y, 0.1).y, slip.x, slip.y]);
        out.extend(squash(to_frame * spin, 3.0).to_array());
        out.extend([squash(spin, 3.0).length(), squash(spin, 3.0).y]);
        out.extend((to_frame * Vec3::Y).to_array());
        out.extend([if self.frame == FeatureAxes::Heading { (placement.orientation * Vec3::NEG_Z).y } else { 0.0 }]);
        if self.acceleration {
            let acceleration = squash(motion.acceleration, 10.0);
            out.extend((to_frame * acceleration).to_array());
            out.extend([acceleration.dot(direction), acceleration.length()]);
        }
        if self.trend {
            out.extend((to_frame * motion.trend).to_array());
            out.extend([motion.trend.dot(direction)]);
        }
        out.extend(motion.inputs.iter().copied().take(self.inputs.len()));
        if let Some(place) = &self.place {
            place.describe_if(motion.variant == 0, placement, to_frame, out);
        }
    }
}

/// Standardises features in place, by each one's mean and the inverse of its deviation. An unknown one takes its mean.
pub(crate) fn standardise(standardiser: &[[f32; 2]], features: &mut [f32]) {
    for (value, [mean, scale]) in features.iter_mut().zip(standardiser) {
        *value = if value.is_nan() { 0.0 } else { ((*value - mean) * scale).clamp(-FEATURE_LIMIT, FEATURE_LIMIT) };
    }
}

/// Compresses long vectors to about the square root of their length, so that impacts do not dominate. Those shorter
/// than `knee` hardly change.
pub(crate) fn squash(vector: Vec3, knee: f32) -> Vec3 {
    vector / (1.0 + vector.length() / knee).sqrt()
}
