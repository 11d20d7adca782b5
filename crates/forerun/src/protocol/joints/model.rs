//! What a profile learns about rigs.

use forerun_infer::{Mlp, Scratch, Standardiser};
use serde::{Deserialize, Serialize};

use super::curve::{CURVE_INPUTS, CURVE_OUTPUTS};
use super::odds::{ODDS_INPUTS, Question};
use crate::protocol::wire::mixture::{COMPONENTS, Mixture, PARAMETERS};

/// A network, and what brings its inputs to a common size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointNetwork {
    /// For the inputs.
    pub standardiser: Standardiser,
    /// For the outputs.
    pub mlp: Mlp,
}

impl JointNetwork {
    pub(crate) fn run<const N: usize>(&self, inputs: &mut [f32], scratch: &mut Scratch) -> [f32; N] {
        let mut outputs = [0.0; N];
        self.standardiser.apply(inputs);
        self.mlp.run(inputs, &mut outputs, scratch);
        outputs
    }

    fn fits(&self, inputs: usize, outputs: usize) -> bool {
        (self.standardiser.width(), self.mlp.inputs(), self.mlp.outputs()) == (inputs, inputs, outputs)
    }
}

/// The networks that correct the built-in formulas. They know no joint by its index, so they serve any rig.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JointModel {
    /// For the odds, by [`JointModel::place`]. There is none for a sort of joint that the recordings lacked.
    pub odds: [Option<JointNetwork>; JointModel::PLACES],
    /// For the curves of joints with no parent: without orientations, and with them.
    pub curves: [Option<JointNetwork>; 2],
}

impl JointModel {
    /// How many sorts of question there are.
    pub const PLACES: usize = 4;

    /// The sort of a question: about the offset of a joint with no orientation, or with one, or about the rotation of a
    /// free joint, or of a bone.
    pub fn place(question: &Question<'_>) -> usize {
        let layout = question.layout();
        if question.channel == 0 { layout.is_oriented.into() } else { 2 + usize::from(!layout.moves(0)) }
    }

    pub(crate) fn correct(&self, question: &Question<'_>, mixture: &mut Mixture, scratch: &mut Scratch) {
        if let Some(network) = &self.odds[Self::place(question)] {
            mixture.correct(&question.maps(), &network.run(&mut question.describe(), scratch));
        }
    }

    /// What is wrong with a model read from a file, if anything is.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let fits = self.odds.iter().flatten().all(|network| network.fits(ODDS_INPUTS, COMPONENTS * PARAMETERS))
            && self.curves.iter().flatten().all(|network| network.fits(CURVE_INPUTS, CURVE_OUTPUTS));
        (!fits).then_some("a rig's networks do not fit their inputs")
    }
}
