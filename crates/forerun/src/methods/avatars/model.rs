//! The paper's four learners, as one phase of Smart Reckoning runs them.

use forerun_infer::{Mlp, Scratch, Standardiser};
use serde::{Deserialize, Serialize};

use super::features::MAX_FEATURES;
use super::lwl::Lwl;
use super::tree::Tree;

/// A model's output. In the first phase, it is the probabilities that dead reckoning holds and that it fails. In the
/// second, it is the turn's cosine and sine, which average correctly across ±180° where angles would not.
pub type Answer = [f32; 2];

/// Why a stored model was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidModel(pub(super) &'static str);

/// A way to learn a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Learner {
    /// A multilayer perceptron.
    Mlp,
    /// REPTrees on bootstrap samples.
    Bagging,
    /// Locally weighted learning.
    Lwl,
    /// One tree, with reduced-error pruning and backfitting.
    RepTree,
}

impl Learner {
    /// The name that selects Smart Reckoning with this learner.
    pub const fn predictor_name(self) -> &'static str {
        match self {
            Self::Mlp => "smart-mlp",
            Self::Bagging => "smart-bagging",
            Self::Lwl => "smart-lwl",
            Self::RepTree => "smart-reptree",
        }
    }
}

/// One trained phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PhaseModel {
    /// The mean of one REPTree, or of a bag of them.
    Trees(Vec<Tree>),
    /// Locally weighted learning.
    Lwl(Lwl),
    /// A network on standardised features.
    Mlp(Standardiser, Mlp),
}

impl PhaseModel {
    /// Whether it accepts a row of `width` features.
    pub(super) fn fits(&self, width: usize) -> bool {
        match self {
            Self::Trees(trees) => !trees.is_empty() && trees.iter().all(|tree| tree.fits(width)),
            Self::Lwl(lwl) => lwl.fits(width),
            Self::Mlp(standardiser, mlp) => [standardiser.width(), mlp.inputs(), mlp.outputs()] == [width, width, 2],
        }
    }

    /// Runs the model on one row of features.
    pub fn answer(&self, features: &[f32], scratch: &mut Scratch) -> Answer {
        match self {
            Self::Trees(trees) => {
                let answers = trees.iter().map(|tree| tree.answer(features));
                answers
                    .fold([0.0; 2], |sum, one| [sum[0] + one[0], sum[1] + one[1]])
                    .map(|sum| sum / trees.len() as f32)
            }
            Self::Lwl(lwl) => lwl.answer(features),
            Self::Mlp(standardiser, mlp) => {
                let (mut inputs, mut answer) = ([0.0; MAX_FEATURES], [0.0; 2]);
                let inputs = &mut inputs[..features.len()];
                inputs.copy_from_slice(features);
                standardiser.apply(inputs);
                mlp.run(inputs, &mut answer, scratch);
                answer
            }
        }
    }
}
