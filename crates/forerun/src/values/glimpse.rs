//! One entity as an end has it now, for writing to a replay.

use crate::values::{Channel, ChannelId, EntityId, Kind, MAX_CHANNELS, State, Time};

/// Room for any entity's channels.
pub(crate) const NO_CHANNELS: [(ChannelId, Channel, f64); MAX_CHANNELS] =
    [(ChannelId(0), Channel::Flag, 0.0); MAX_CHANNELS];

/// One entity as a sender was last given it, or as a receiver last drew it.
#[derive(Clone, Copy, Debug)]
pub struct Glimpse<'a> {
    /// Its id.
    pub entity: EntityId,
    /// Tells it from others that have had its id.
    pub life: u64,
    /// Its life is over, and it is shown only for its last pulses. These come before the living.
    pub has_ended: bool,
    /// Its kind.
    pub kind: Kind,
    /// It changes with each teleport.
    pub teleports: u32,
    /// On the game clock.
    pub time: Time,
    /// In the world, from the origin before any shift.
    pub state: State,
    /// Each with the tolerance of its grid, and its value. That of a pulse is a running count, modulo 65,536.
    pub channels: &'a [(ChannelId, Channel, f64)],
}
