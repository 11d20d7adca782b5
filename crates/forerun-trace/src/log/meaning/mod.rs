//! From cells to states: what each column holds, and in which units and axes.

mod axes;
mod bodies;
mod choose;
mod clock;
mod column_map;
mod decoder;
mod headings;
mod roles;
mod units;
mod unused;
mod values;

pub use axes::Axes;
pub use column_map::ColumnMap;
pub(super) use decoder::{Decoded, Decoder};
pub(super) use headings::{is_known_heading, is_name_heading};
pub(super) use units::is_unit;
pub use units::metres_in;

/// Why text is not a valid [`Axes`] or [`ColumnMap`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionError(String);
