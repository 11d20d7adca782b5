//! How a receiver comes to know what time it is on the sender.
//!
//! There are three clocks. The *sender's clock* stamps packets. The *game clock* stamps updates, and follows the
//! sender's clock at the speed that the game sets. The *link clock* is the receiver's own clock, shifted to agree with
//! the first packet's stamp.

mod playback;
mod sync;
mod transit;

pub(crate) use self::playback::PlaybackClock;
pub(crate) use self::sync::ClockSync;
pub(crate) use self::transit::TransitEstimator;

/// A packet that seems to arrive this long before it was sent shows that a clock has jumped.
const IMPOSSIBLE_US: i64 = 20_000;
