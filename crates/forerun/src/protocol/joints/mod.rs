//! A rig's joints as both ends know them: on a grid, coded together, and joined by curves.
//!
//! Replicated rigs and tracked input share all but the curves. docs/wire-format.md is the specification.

pub(crate) mod coding;
pub(crate) mod curve;
pub(crate) mod model;
pub(crate) mod odds;
pub(crate) mod packed;
pub(crate) mod quantiser;
pub(crate) mod sample;
pub(crate) mod sightings;
