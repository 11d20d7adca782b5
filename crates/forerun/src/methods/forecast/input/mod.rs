//! Carries tracked points from a client to the server, and measures the round trip between them.

mod bits;
mod packet;
mod receiver;
mod sender;

pub use receiver::InputReceiver;
pub use sender::InputSender;

use crate::values::Time;

/// The server's clock in four bytes. The game sends it with each result, and the client's packets bring it back.
pub type Echo = [u8; 4];

/// A time on the wire: microseconds, wrapping every 71 minutes.
fn timestamp(time: Time) -> u32 {
    time.as_micros() as u32
}

/// Microseconds from one stamp to another, which are within 35 minutes of each other.
fn micros_between(earlier: u32, later: u32) -> i64 {
    i64::from(later.wrapping_sub(earlier) as i32)
}
