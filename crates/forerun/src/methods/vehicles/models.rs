//! What a profile holds for a kind of vehicle.

use serde::{Deserialize, Serialize};

use super::PathTracking;
#[cfg(feature = "vehicle-networks")]
use super::networks::{FcNetwork, LstmNetwork};
#[cfg(feature = "vehicle-networks")]
use super::response::CollisionModel;
use crate::profile::Key;

pub(crate) const SECTION: Key<VehicleModels> = Key::new("vehicles");

/// Each model is there only if it was asked for and the recordings allowed it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct VehicleModels {
    /// The gains from the grid search, or else the paper's.
    pub path_tracking: PathTracking,
    /// How many controls the networks read.
    pub inputs: usize,
    /// For far opponents.
    #[cfg(feature = "vehicle-networks")]
    pub fc: Option<FcNetwork>,
    /// For near ones.
    #[cfg(feature = "vehicle-networks")]
    pub lstm: Option<LstmNetwork>,
    /// From recorded contacts.
    #[cfg(feature = "vehicle-networks")]
    pub collisions: Option<CollisionModel>,
}
