//! Vehicles: the methods of "Predictive Dead Reckoning for Online Peer-to-Peer Games" (Walker and others), and a
//! collision predictor that goes beyond the paper.
//!
//! The predictors are `fc`, `lstm`, `framework` and `collisions`, and the blenders `path-tracking` and `linear`.
//! [`Replication::obstacles`](crate::Replication::obstacles) tells them what a vehicle can hit.

#[cfg(feature = "vehicle-networks")]
pub(crate) mod body;
#[cfg(feature = "vehicle-networks")]
pub(crate) mod collisions;
#[cfg(feature = "vehicle-networks")]
pub(crate) mod framework;
mod linear;
pub(crate) mod models;
#[cfg(feature = "vehicle-networks")]
pub(crate) mod networks;
mod path_tracking;
#[cfg(feature = "vehicle-networks")]
pub(crate) mod response;
#[cfg(feature = "vehicle-networks")]
mod trajectory;

pub use self::linear::LinearBlending;
pub use self::path_tracking::PathTracking;
pub use crate::seams::obstacles::{Obstacles, Scenery, SceneryBuilder, SceneryError, Surface};
