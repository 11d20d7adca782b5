//! Names for the parts of a packet, so that a tool can say where its bytes went.

use super::coder::Coder;
use crate::values::ChannelId;

/// What some bits of a connection are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(feature = "fitting"), allow(dead_code))]
pub enum Part {
    /// With the checksum, and the rest of the last byte.
    #[default]
    Header,
    /// Which entities a packet mentions, and whether they are hidden or have ended.
    Slot,
    /// A kind's predictor, extra numbers and channels.
    Schema,
    /// Id, kind, teleports, owner, parent and grid.
    Identity,
    /// The age of an update.
    Time,
    /// Which curve an update has, and a predictor's hints.
    Curve,
    /// Where the entity is.
    Position,
    /// How it is turned.
    Orientation,
    /// Velocity, spin, acceleration and trend.
    Rates,
    /// The player's controls.
    Inputs,
    /// The extra numbers.
    Extras,
    /// Which channels have changed, and the pulses that go with an entity's end.
    ChannelList,
    /// One channel's value.
    Channel(ChannelId),
    /// A rig's joints.
    Joints,
    /// A controlled entity's exact state.
    Confirmation,
    /// A packet from the receiver.
    Acknowledgement,
    /// A packet that could not be decoded.
    Unread,
}

impl Part {
    /// Says that what is coded from now on is this part. A game's build does nothing.
    #[inline(always)]
    pub(crate) fn begin(self, coder: &mut (impl Coder + ?Sized)) {
        if cfg!(feature = "fitting") {
            coder.mark(self);
        }
    }
}
