//! Checks a simulation's settings against their limits.

/// The most rows in a recording of cars, hands or the arena: about 1.5 GB in memory.
pub(crate) const MAX_ROWS: f64 = 1e7;

/// A setting is outside its limits.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the {what} must be from {min} to {max}, not {given}")]
pub struct RangeError {
    what: &'static str,
    given: f64,
    min: f64,
    max: f64,
}

pub(crate) fn check_range(what: &'static str, given: f64, min: f64, max: f64) -> Result<(), RangeError> {
    if (min..=max).contains(&given) { Ok(()) } else { Err(RangeError { what, given, min, max }) }
}
