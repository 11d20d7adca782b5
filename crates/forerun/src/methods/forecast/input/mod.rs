//! Carries tracked points from a client to the server, and measures the round trip between them.

mod packet;
mod receiver;
mod sender;

pub use receiver::InputReceiver;
pub use sender::InputSender;

use crate::values::Time;

/// Four bytes from the server: its clock, and which frames it holds. The game sends it with each result.
pub type Echo = [u8; 4];

/// An echo's clock counts these microseconds, in this many bits, so it wraps every four minutes.
const ECHO_UNIT_US: i64 = 16;
const ECHO_BITS: u32 = 24;

/// A time on the wire: microseconds, wrapping every 71 minutes.
fn timestamp(time: Time) -> u32 {
    time.as_micros() as u32
}

/// Microseconds from one stamp to another, which are within 35 minutes of each other.
fn micros_between(earlier: u32, later: u32) -> i64 {
    i64::from(later.wrapping_sub(earlier) as i32)
}

/// The same for two readings of an echo's clock, of which only the low bits count.
fn echo_micros_between(earlier: u32, later: u32) -> i64 {
    let unused = u32::BITS - ECHO_BITS;
    ECHO_UNIT_US * (micros_between(earlier << unused, later << unused) >> unused)
}

fn echo_units(micros: i64) -> u32 {
    (micros + ECHO_UNIT_US / 2).div_euclid(ECHO_UNIT_US) as u32
}
