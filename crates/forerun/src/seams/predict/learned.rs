//! The learned predictor: a fitted mix of the classical predictors, plus a network that predicts the remainder.

use forerun_infer::Mlp;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::features::{Features, squash, standardise};
use super::{Curve, Motion, Parts, Predictor, Workspace};
use crate::values::curve::{KNOT_SHARES, KNOTS, arc};

/// The network's outputs: a displacement for each knot, then a rotation vector for each.
pub const OUTPUTS: usize = 6 * KNOTS;
/// How many terms the mix has for the displacement.
pub const TERMS: usize = 6;

/// One kind's learned model.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LearnedModel {
    /// What the network sees.
    pub features: Features,
    /// Each feature's mean, and the inverse of its deviation.
    pub standardiser: Vec<[f32; 2]>,
    /// Seconds to the last knot.
    pub span: f32,
    /// The top speed in the recordings, in m/s, leaving out a few outliers.
    pub top_speed: f32,
    /// For each knot.
    pub knots: [KnotFit; KNOTS],
    /// None if there was too little to learn from.
    pub network: Option<Mlp>,
}

/// The weights would fill a log, and the code to print them would be in every game.
impl std::fmt::Debug for LearnedModel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("LearnedModel").finish_non_exhaustive()
    }
}

/// The fitted numbers for one knot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnotFit {
    /// The weight of each of [`terms`].
    pub mix: [f32; TERMS],
    /// How much of the angular velocity lasts until this knot.
    pub spin: f32,
    /// Metres for one unit of the network's output, on each axis.
    pub offset_scale: [f32; 3],
    /// Radians for one unit of the network's output, on each axis.
    pub turn_scale: [f32; 3],
}

/// The displacements after `t` seconds that the mix weighs.
pub fn terms(motion: &Motion, t: f32) -> [Vec3; TERMS] {
    let velocity = motion.placement.velocity;
    let (straight, acceleration) = (velocity * t, squash(motion.acceleration, 100.0) * (t * t / 2.0));
    [
        straight.with_y(0.0),
        Vec3::Y * straight.y,
        acceleration.with_y(0.0),
        Vec3::Y * acceleration.y,
        motion.trend * t,
        arc(velocity, motion.placement.angular_velocity.y, t).0 - straight,
    ]
}

impl KnotFit {
    /// The mix's displacement and rotation vector for a knot `t` seconds ahead.
    pub fn base(&self, motion: &Motion, t: f32) -> (Vec3, Vec3) {
        let offset = terms(motion, t).into_iter().zip(self.mix).map(|(term, weight)| term * weight).sum();
        (offset, motion.placement.angular_velocity * (t * self.spin))
    }
}

impl LearnedModel {
    /// Standardises features in place. An unknown one takes its mean.
    pub fn standardise(&self, features: &mut [f32]) {
        standardise(&self.standardiser, features);
    }

    /// The curve for a motion, given the network's outputs for it.
    pub fn curve(&self, motion: &Motion, outputs: &[f32]) -> Curve {
        let to_world: Quat = self.features.to_world(motion);
        let output =
            |index: usize, scale: [f32; 3]| to_world * (Vec3::from_slice(&outputs[3 * index..]) * Vec3::from(scale));
        let (mut offsets, mut turns) = ([Vec3::ZERO; KNOTS], [Vec3::ZERO; KNOTS]);
        for (index, knot) in self.knots.iter().enumerate() {
            let (offset, turn) = knot.base(motion, KNOT_SHARES[index] * self.span);
            offsets[index] = offset + output(index, knot.offset_scale);
            turns[index] = turn + output(KNOTS + index, knot.turn_scale);
        }
        Curve::from_knots(motion, self.span, offsets, turns)
    }

    pub(crate) fn is_familiar(&self, motion: &Motion) -> bool {
        motion.placement.velocity.length() <= 1.5 * self.top_speed
    }

    /// What is wrong with a model read from a file, if anything is.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let width = self.features.width();
        if self.features.inputs.len() > crate::values::MAX_INPUTS {
            Some("a learned model has too many inputs")
        } else if self.standardiser.len() != width {
            Some("a learned model's standardiser does not fit its features")
        } else if self.network.as_ref().is_some_and(|net| (net.inputs(), net.outputs()) != (width, OUTPUTS)) {
            Some("a learned model's network does not fit its features")
        } else if !(0.01..=100.0).contains(&self.span) {
            Some("a learned model's span is out of range")
        } else {
            None
        }
    }
}

impl Predictor for LearnedModel {
    fn name(&self) -> &str {
        "learned"
    }

    fn parts(&self) -> Parts {
        self.features.parts()
    }

    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, workspace: &mut Workspace) {
        // Small enough for the L1 cache. A fixed size also means that the buffers never grow after the first call.
        const CHUNK: usize = 32;
        let Workspace { inputs, outputs, scratch, .. } = workspace;
        let width = self.standardiser.len();
        inputs.clear();
        inputs.reserve(CHUNK * width);
        outputs.clear();
        outputs.resize(CHUNK * OUTPUTS, 0.0);
        for chunk in motions.chunks(CHUNK) {
            if let Some(network) = &self.network {
                inputs.clear();
                chunk.iter().for_each(|motion| self.features.describe(motion, inputs));
                inputs.chunks_exact_mut(width).for_each(|row| self.standardise(row));
                network.run(inputs, &mut outputs[..chunk.len() * OUTPUTS], scratch);
            }
            curves.extend(chunk.iter().zip(outputs.chunks_exact(OUTPUTS)).map(|(motion, row)| self.curve(motion, row)));
        }
    }
}
