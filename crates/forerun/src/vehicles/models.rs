//! What a profile holds for a kind of vehicle, and the methods that are made from it by name.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clearance::Clearance;
use super::collisions::Collisions;
use super::framework::{Framework, NEAR};
use super::networks::{FcNetwork, LstmNetwork};
use super::response::CollisionModel;
use super::{LinearBlending, Obstacles, PathTracking};
use crate::blend::Blender;
use crate::predict::{Classical, Predictor};
use crate::profile::{HAS_PAPERS, KindProfile};

pub(crate) const PREDICTORS: &[&str] = if HAS_PAPERS { &["fc", "lstm", "framework", "collisions"] } else { &[] };
pub(crate) const BLENDERS: &[&str] = &["path-tracking", "linear"];

/// Each part is there only if it was asked for and the recordings allowed it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct VehicleModels {
    /// The gains from the grid search, or else the paper's.
    pub path_tracking: PathTracking,
    /// How many controls the networks read.
    pub inputs: usize,
    /// For far opponents.
    #[cfg_attr(forerun_without_papers, serde(skip))]
    pub fc: Option<FcNetwork>,
    /// For near ones.
    #[cfg_attr(forerun_without_papers, serde(skip))]
    pub lstm: Option<LstmNetwork>,
    /// From recorded contacts.
    #[cfg_attr(forerun_without_papers, serde(skip))]
    pub collisions: Option<CollisionModel>,
}

/// `None` if the profile lacks a model that the predictor needs.
pub(crate) fn predictor(
    name: &str,
    profile: &KindProfile,
    obstacles: Option<&Arc<dyn Obstacles>>,
) -> Option<Arc<dyn Predictor>> {
    let models = &profile.vehicles;
    let (name, lstm, collisions) = match name {
        "fc" => ("fc", None, None),
        "lstm" => ("lstm", Some((models.lstm.clone()?, f64::INFINITY)), None),
        "framework" => {
            ("framework", Some((models.lstm.clone()?, NEAR)), models.collisions.clone().zip(obstacles.cloned()))
        }
        _ => {
            let driving: Arc<dyn Predictor> = match profile.learned.clone() {
                Some(learned) => learned,
                None => Arc::new(Classical::Turning),
            };
            return Some(Arc::new(Collisions {
                driving,
                model: models.collisions.clone()?,
                obstacles: obstacles.cloned(),
            }));
        }
    };
    Some(Arc::new(Framework { name, inputs: models.inputs, fc: models.fc.clone()?, lstm, collisions }))
}

pub(crate) fn blender(name: &str, models: Option<&VehicleModels>) -> Option<Arc<dyn Blender>> {
    match name {
        "path-tracking" => Some(Arc::new(models.map(|models| models.path_tracking).unwrap_or_default())),
        "linear" => Some(Arc::new(LinearBlending::default())),
        _ => None,
    }
}

/// `blender`, held out of the obstacles if there are any and the profile knows the vehicle's outline.
pub(crate) fn kept_clear(
    blender: Arc<dyn Blender>,
    profile: Option<&KindProfile>,
    obstacles: Option<&Arc<dyn Obstacles>>,
) -> Arc<dyn Blender> {
    match profile.and_then(|profile| profile.vehicles.collisions.as_ref()).zip(obstacles).filter(|_| HAS_PAPERS) {
        Some((model, obstacles)) => Arc::new(Clearance { blender, hull: model.hull, obstacles: Arc::clone(obstacles) }),
        None => blender,
    }
}
