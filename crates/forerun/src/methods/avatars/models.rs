//! What a profile holds for a kind of avatar.

use serde::{Deserialize, Serialize};

use super::ant::AntReckoning;
use super::model::Learner;
use super::smart::SmartReckoning;
use crate::profile::Key;

pub(crate) const SECTION: Key<AvatarModels> = Key::new("avatars");

/// The avatar paper's models for one kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AvatarModels {
    /// At most one for each learner.
    pub smart: Vec<SmartReckoning>,
    /// With the settings that its search found.
    pub ant: Option<AntReckoning>,
}

impl AvatarModels {
    pub(crate) fn trained_by(&self, learner: Learner) -> Option<SmartReckoning> {
        self.smart.iter().find(|smart| smart.learner == learner).cloned()
    }
}
