//! Why a setting is refused, and the range checks that refuse it.

use std::ops::RangeInclusive;

use glam::DVec3;

use crate::values::state::MAX_POSITION;

/// Why settings were refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A number is outside its range.
    #[error("the {setting} is {value}, but must be from {least} to {most}")]
    OutOfRange {
        /// Which setting, with its unit.
        setting: &'static str,
        /// What was given.
        value: f64,
        /// The least allowed.
        least: f64,
        /// The most allowed.
        most: f64,
    },
    /// No built-in method has this name.
    #[error("there is no {what} named `{name}`; choose from {known}")]
    UnknownName {
        /// "predictor", "blender", "preset" or "rig".
        what: &'static str,
        /// What was asked for.
        name: String,
        /// The names that exist.
        known: String,
    },
    /// The named predictor needs a model that the profile does not hold.
    #[error("the `{0}` predictor needs a profile that holds its model (the papers' models come from `fit --papers`)")]
    MissingModel(String),
    /// A kind has two channels of this name, or of its hash.
    #[error("a kind has the channel `{0}` twice")]
    RepeatedChannel(String),
    /// A joint does not fit its rig.
    #[error("the joint `{name}` {reason}")]
    BadJoint {
        /// Which joint.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// Two settings cannot be used together.
    #[error("two settings conflict: {0}")]
    Conflict(&'static str),
}

pub(crate) fn within(setting: &'static str, value: f64, range: RangeInclusive<f64>) -> Result<(), ConfigError> {
    let (least, most) = range.into_inner();
    // In single precision, so that a bound written as an f32 is in range.
    if (least as f32..=most as f32).contains(&(value as f32)) {
        Ok(())
    } else {
        Err(ConfigError::OutOfRange { setting, value, least, most })
    }
}

/// An origin moved by `offset`, if it stays in range.
pub(crate) fn shifted(origin: DVec3, offset: [f64; 3]) -> Result<DVec3, ConfigError> {
    let moved = origin + DVec3::from(offset);
    moved.to_array().into_iter().try_for_each(|axis| within("origin in metres", axis, -MAX_POSITION..=MAX_POSITION))?;
    Ok(moved)
}
