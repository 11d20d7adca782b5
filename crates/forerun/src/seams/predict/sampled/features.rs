//! The sample networks' inputs. Training and play both use this code.

use glam::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::history::{HISTORY, History};
use super::trend::Trend;
use crate::seams::predict::features::{FeatureAxes, standardise};
use crate::seams::predict::play_area::PlayArea;

/// How many inputs a coding network has besides the history's.
pub const CONTEXT: usize = 12;
/// A vertical part that is smaller than this is only the rounding of a zero.
const LEVEL: f32 = 1e-3;
/// The root of a step is usual from this share of its mean, up to so many deviations above that.
const LEAST_ROOT_SHARE: f32 = 0.2;
const USUAL_DEVIATIONS: f32 = 5.0;

/// How a model sees a history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleFeatures {
    /// The axes for every vector.
    pub frame: FeatureAxes,
    /// A typical acceleration, in m/s² and in rad/s². It is the unit of the networks' answers.
    pub accelerations: [f32; 2],
    /// The play area, if the model has learned one.
    pub place: Option<PlayArea>,
    /// Each feature's mean, and the inverse of its deviation.
    pub standardiser: Vec<[f32; 2]>,
}

impl SampleFeatures {
    /// How many numbers [`Self::describe`] gives.
    pub fn width(&self) -> usize {
        let channel = 6 * (HISTORY - 1) + 6 * (HISTORY - 2);
        7 + (HISTORY - 1) + 2 * channel + self.place.as_ref().map_or(0, PlayArea::width)
    }

    /// Whether the grid's steps are like those that the networks were trained at. A far tier's may not be.
    pub(crate) fn knows_steps(&self, history: &History) -> bool {
        let is_usual = |(step, [mean, scale]): (&f32, &[f32; 2])| {
            (mean * LEAST_ROOT_SHARE..=mean + USUAL_DEVIATIONS / scale).contains(&step.sqrt())
        };
        history.steps.iter().zip(&self.standardiser).all(is_usual)
    }

    /// The rotation from the networks' axes to the world's.
    pub(crate) fn to_world(&self, history: &History) -> Quat {
        self.frame.to_world(&history.placement())
    }

    /// Replaces `out` by the standardised features of `history`.
    pub(crate) fn describe(&self, history: &History, to_world: Quat, out: &mut Vec<f32>) {
        let (placement, to_frame) = (history.placement(), to_world.conjugate());
        out.clear();
        out.extend_from_slice(&history.steps.map(f32::sqrt));
        out.extend_from_slice(&history.gaps.map(f32::sqrt));
        out.extend_from_slice(&(to_frame * Vec3::Y).to_array());
        out.extend_from_slice(&[history.samples as f32, (placement.orientation * Vec3::NEG_Z).y]);
        let matrix = Mat3::from_quat(to_frame);
        for (Trend { chords, changes, .. }, unit) in history.trends.iter().zip(self.accelerations) {
            // Each is squashed, with the roots taken for all five at once.
            let vectors = [chords[0], chords[1], chords[2], changes[0], changes[1]].map(|vector| vector * unit.recip());
            let lengths = vectors.map(Vec3::length_squared).map(f32::sqrt);
            let factors = lengths.map(|length| (1.0 + length).sqrt().recip());
            let roots: [f32; 5] = std::array::from_fn(|index| (lengths[index] * factors[index]).sqrt());
            let features: [[f32; 6]; 5] = std::array::from_fn(|index| {
                let vector = vectors[index] * factors[index];
                let Vec3 { x, y, z } = matrix * vector;
                [x, y, z, vector.y, roots[index], f32::from(vector.y.abs() < LEVEL)]
            });
            out.extend_from_slice(features.as_flattened());
        }
        if let Some(place) = &self.place {
            place.describe_if(true, &placement, to_frame, out);
        }
        standardise(&self.standardiser, out);
    }
}
