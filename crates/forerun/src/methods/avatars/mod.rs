//! Smart Reckoning and AntReckoning: two published predictors for avatars on foot.
//!
//! `forerun fit --papers` puts their models in a profile, and
//! [`Replication::predictor_named`](crate::Replication::predictor_named) selects one as `smart-reptree`,
//! `smart-bagging`, `smart-lwl`, `smart-mlp` or `ant`. Both look at other entities, which only the sender knows in
//! full, so the sender runs the model and the update carries its answer.

pub(crate) mod ant;
pub(crate) mod avatar;
pub(crate) mod features;
pub(crate) mod lwl;
pub(crate) mod model;
pub(crate) mod models;
pub(crate) mod pheromones;
pub(crate) mod smart;
pub(crate) mod solve;
pub(crate) mod tree;
pub(crate) mod validated;
