//! The parts that a game can replace: predictor, blender, send policy and obstacles, with their built-in defaults.

pub mod blend;
pub mod obstacles;
pub mod policy;
pub mod predict;
