//! Smart Reckoning and AntReckoning: two published predictors for avatars on foot.
//!
//! `forerun fit --papers` puts their models in a profile, and
//! [`Replication::predictor_named`](crate::Replication::predictor_named) selects one as `smart-reptree`,
//! `smart-bagging`, `smart-lwl`, `smart-mlp` or `ant`. Both look at other entities, which only the sender knows in
//! full, so the sender runs the model and the update carries its answer.

mod ant;
mod avatar;
mod checked;
mod features;
mod lwl;
mod model;
mod pheromones;
mod smart;
mod solve;
mod tree;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::ant::AntReckoning;
pub(crate) use self::ant::PheromoneMaps;
use self::model::Learner;
use self::smart::SmartReckoning;
use crate::predict::Predictor;

/// What training and the studies share with the runtime. Not covered by semantic versioning.
#[doc(hidden)]
pub mod fitting {
    pub use super::ant::{AntReckoning, Colony, FORCES};
    pub use super::avatar::{Avatar, Earlier, Step, heading_of, turn_between};
    pub use super::checked::Checked;
    pub use super::features::{Features, RecordedCrowd, View};
    pub use super::lwl::{Lwl, MAX_LWL_FEATURES, Remembered};
    pub use super::model::{Answer, Damage, Learner, Model};
    pub use super::pheromones::{Diffusion, Pheromones, SCENTS, Zone};
    pub use super::smart::{Phases, SmartReckoning};
    pub use super::solve::solve;
    pub use super::tree::{Node, Tree};
}

pub(crate) const PREDICTORS: &[&str] = if crate::profile::HAS_PAPERS {
    &[
        Learner::RepTree.predictor_name(),
        Learner::Bagging.predictor_name(),
        Learner::Lwl.predictor_name(),
        Learner::Mlp.predictor_name(),
        ant::NAME,
    ]
} else {
    &[]
};

/// The avatar paper's models for one kind.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AvatarModels {
    /// At most one for each learner.
    pub smart: Vec<SmartReckoning>,
    /// With the settings that its search found.
    pub ant: Option<AntReckoning>,
}

impl AvatarModels {
    /// Every model, as a predictor.
    pub fn predictors(&self) -> impl Iterator<Item = Arc<dyn Predictor>> {
        let smart = self.smart.iter().map(|smart| Arc::new(smart.clone()) as Arc<dyn Predictor>);
        smart.chain(self.ant.iter().map(|ant| Arc::new(ant.clone()) as Arc<dyn Predictor>))
    }
}

pub(crate) fn predictor(name: &str, models: &AvatarModels) -> Option<Arc<dyn Predictor>> {
    models.predictors().find(|predictor| predictor.name() == name)
}
