//! Smart Reckoning (section 4.1 of the paper): one model says whether dead reckoning will hold, and if not, another
//! gives the new heading.

use std::f32::consts::TAU;

use forerun_infer::Scratch;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::avatar::{Avatar, PredictionStep, heading_of};
use super::features::View;
use super::model::{InvalidModel, Learner, PhaseModel};
use super::validated::Validated;
use crate::seams::predict::{Memory, Parts, Predictor, Scene, Workspace};
use crate::values::curve::arc;
use crate::values::{Curve, MAX_HINTS, Motion};

/// An update carries the turn in these units: 2.5°, a sixth of what the paper counts as right.
const TURN_UNIT: f32 = TAU / 144.0;

/// The settings and trained models of a [`SmartReckoning`], before validation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SmartParameters {
    /// The learner that trained both models.
    pub learner: Learner,
    /// How far ahead they predict.
    pub step: PredictionStep,
    /// The field of vision that their features come from.
    pub view: View,
    /// The first phase, which predicts whether dead reckoning will hold.
    pub holds: PhaseModel,
    /// The second phase, which predicts the turn.
    pub turn: PhaseModel,
}

/// Smart Reckoning, with settings that are known to be in range and models that match its features.
pub type SmartReckoning = Validated<SmartParameters>;

impl TryFrom<SmartParameters> for SmartReckoning {
    type Error = InvalidModel;

    fn try_from(parameters: SmartParameters) -> Result<Self, InvalidModel> {
        let problem = if !(parameters.step.is_valid() && parameters.view.is_valid()) {
            Some("a setting of Smart Reckoning is out of range")
        } else if !(parameters.holds.fits(parameters.view.width()) && parameters.turn.fits(parameters.view.width())) {
            Some("a model of Smart Reckoning does not fit its features")
        } else {
            None
        };
        Self::from_check(problem, parameters)
    }
}

impl SmartReckoning {
    /// The first phase: whether dead reckoning will hold for a step.
    pub fn holds(&self, features: &[f32], scratch: &mut Scratch) -> bool {
        let [holds, fails] = self.holds.answer(features, scratch);
        holds >= fails
    }

    /// The second phase: the cosine and sine of the turn from the avatar's reference direction to its next move.
    pub fn turn(&self, features: &[f32], scratch: &mut Scratch) -> Vec2 {
        Vec2::from(self.turn.answer(features, scratch)).normalize_or(Vec2::X)
    }

    /// Both phases: a turn, or `None` where dead reckoning should hold.
    pub fn decide(&self, features: &[f32], scratch: &mut Scratch) -> Option<Vec2> {
        (!self.holds(features, scratch)).then(|| self.turn(features, scratch))
    }
}

/// Only the sender knows the neighbours, so it runs both phases, and the update carries the turn as its one hint.
impl Predictor for SmartReckoning {
    fn name(&self) -> &str {
        self.learner.predictor_name()
    }

    fn parts(&self) -> Parts {
        Parts::VELOCITIES.with_hints(1)
    }

    fn sight(&self) -> Option<f64> {
        Some(self.view.first_radius())
    }

    fn summarise(
        &self,
        motion: &Motion,
        scene: &Scene<'_>,
        memory: &mut Memory,
        workspace: &mut Workspace,
    ) -> [i16; MAX_HINTS] {
        let SmartParameters { step, view, .. } = **self;
        let (avatar, mut hints) = (Avatar::observe(motion, step, memory), [0; MAX_HINTS]);
        // At rest there is no velocity to turn.
        if heading_of(avatar.velocity).is_some()
            && let Some(turn) = self.decide(&view.features(&avatar, scene, step.tolerance), &mut workspace.scratch)
        {
            hints[0] = (libm::atan2f(turn.y, turn.x) / TURN_UNIT).round() as i16;
        }
        hints
    }

    /// The paper predicts only the position at the end of the step. The curve gets there along an arc at constant
    /// speed, which needs fewer updates than a straight line. After the step, it goes straight on.
    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, _: &mut Workspace) {
        let seconds = self.step.seconds;
        curves.extend(motions.iter().map(|motion| {
            if motion.hints[0] == 0 {
                return Curve::linear(motion);
            }
            // An arc turns twice as far as its chord does, and a turn from +X to +Z is negative about +Y.
            let rate = -2.0 * f32::from(motion.hints[0]) * TURN_UNIT / seconds;
            let (velocity, spin) = (motion.placement.velocity, motion.placement.angular_velocity);
            Curve::through(motion, seconds, |t| (arc(velocity, rate, t).0.into(), (spin * t).into()))
        }));
    }
}
