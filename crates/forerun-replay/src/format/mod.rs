//! The stored format, which docs/replays.md specifies. Old files must go on giving the same values, so any change
//! here needs a new version.

mod coder;
pub mod container;
pub mod frames;
pub mod header;
pub mod kind;
mod predictor;
pub mod sample;

/// Bytes that no writer would write.
#[derive(Debug)]
pub struct Malformed;

pub fn require(condition: bool) -> Result<(), Malformed> {
    if condition { Ok(()) } else { Err(Malformed) }
}

/// The nearest whole number, with halves away from zero.
pub fn nearest(value: f64) -> i64 {
    (value + 0.5_f64.copysign(value)) as i64
}

/// Checks that a time is in range, so that sums of a few cannot overflow.
pub fn checked_time(micros: i64) -> Result<i64, Malformed> {
    require(forerun::Time::from_micros(micros).as_micros() == micros).map(|()| micros)
}
