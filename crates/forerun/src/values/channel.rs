//! Named values that travel beside a pose.

use crate::values::hash::{FNV_START, fnv, fold};

/// The most channels that a kind declares.
pub const MAX_CHANNELS: usize = 64;

/// What a channel holds. Every channel starts at zero.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Channel {
    /// A number within ±100,000 that changes gradually, such as a scale or a speed. It is kept to this tolerance, from
    /// 0.0001 to 100,000.
    Smooth(f32),
    /// An angle, which is blended the short way round and drawn from -π to π. It is kept to this many radians, from
    /// 0.0001 to π.
    Angle(f32),
    /// A whole number that fits an `i32`, such as a weapon. No value between two that were sent is ever shown.
    Integer,
    /// On or off: 1 or 0.
    Flag,
    /// Something that happens, such as a shot. Each one is an [`Event::Pulsed`](crate::Event::Pulsed), and none is
    /// lost. Its value is how many happened: in a call on a sender, or in a frame on a receiver.
    Pulse,
}

/// Names a channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChannelId(pub(crate) u32);

impl ChannelId {
    /// The channel of this name. Only a 32-bit hash of the name is kept and sent.
    pub const fn named(name: &str) -> Self {
        Self(fold(fnv(FNV_START, name.as_bytes())))
    }

    /// Its hash, for storing it or passing it to another language. A name always gives the same one.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The channel with this hash.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}
