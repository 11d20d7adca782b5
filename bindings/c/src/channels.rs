//! Named values that travel beside a pose.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun::{Channel, ChannelId, EntityId};

use crate::arguments::{Buffer, array, text, time, write_out};
use crate::handle::call;
use crate::receiver::forerun_receiver;
use crate::replication::forerun_replication;
use crate::sender::forerun_sender;
use crate::status::{Failure, Outcome, forerun_status};

/// Names a channel: a value that travels beside a pose, and starts at zero. Its axes and units are never converted.
pub type forerun_channel = u32;

/// The most channels that a kind declares.
pub const FORERUN_MAX_CHANNELS: usize = 64;

/// What a channel holds.
pub type forerun_channel_type = u32;

/// A number from -100,000 to 100,000 that changes gradually. Its tolerance is from 0.0001 to 100,000.
pub const FORERUN_CHANNEL_SMOOTH: forerun_channel_type = 0;
/// Radians, blended the short way round and drawn from -pi to pi. Its tolerance is from 0.0001 to pi.
pub const FORERUN_CHANNEL_ANGLE: forerun_channel_type = 1;
/// A whole number that fits an int32_t. No value between two that were sent is ever shown.
pub const FORERUN_CHANNEL_INTEGER: forerun_channel_type = 2;
/// 1 or 0.
pub const FORERUN_CHANNEL_FLAG: forerun_channel_type = 3;
/// Something that happens. Each is a FORERUN_EVENT_PULSED, and none is lost. Its value is how many happened.
pub const FORERUN_CHANNEL_PULSE: forerun_channel_type = 4;

/// One channel of an entity.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_channel_value {
    pub value: f64,
    pub channel: forerun_channel,
    pub reserved: u32,
}

const _: () = assert!(size_of::<forerun_channel_value>() == 16 && FORERUN_MAX_CHANNELS == forerun::MAX_CHANNELS);

impl forerun_channel_value {
    pub(crate) fn new((channel, value): (ChannelId, f64)) -> Self {
        Self { value, channel: channel.to_bits(), reserved: 0 }
    }
}

fn declaration(r#type: forerun_channel_type, tolerance: f64) -> Outcome<Channel> {
    let exact = match r#type {
        FORERUN_CHANNEL_SMOOTH => return Ok(Channel::Smooth(tolerance as f32)),
        FORERUN_CHANNEL_ANGLE => return Ok(Channel::Angle(tolerance as f32)),
        FORERUN_CHANNEL_INTEGER => Channel::Integer,
        FORERUN_CHANNEL_FLAG => Channel::Flag,
        FORERUN_CHANNEL_PULSE => Channel::Pulse,
        other => return Err(Failure::argument(format_args!("{other} is not one of the FORERUN_CHANNEL constants"))),
    };
    if tolerance == 0.0 { Ok(exact) } else { Err(Failure::argument("only smooth and angle channels have a tolerance")) }
}

/// The channel of this name. Null and bad UTF-8 count as "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_channel_named(name: *const c_char) -> forerun_channel {
    // SAFETY: the caller's string ends in a zero.
    ChannelId::named(unsafe { text(name, "name") }.unwrap_or_default()).to_bits()
}

/// Adds a channel. Receivers learn of it from the sender. `tolerance` is 0 for an integer, a flag or a pulse.
///
/// A kind with over 8 channels needs a packet size and budgets of at least 200 bytes, plus 12 for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_replication_add_channel(
    replication: Option<&mut forerun_replication>,
    name: *const c_char,
    r#type: forerun_channel_type,
    tolerance: f64,
) -> forerun_status {
    call(replication, |kind| {
        // SAFETY: the caller's string ends in a zero.
        let (name, channel) = (unsafe { text(name, "name") }?, declaration(r#type, tolerance)?);
        kind.change(|kind| kind.channel(name, channel))
    })
}

/// Sets one of an entity's channels, which then keeps that value. For a pulse it is how many happen now, up to 255.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_channel(
    sender: Option<&mut forerun_sender>,
    now: f64,
    entity: u64,
    channel: forerun_channel,
    value: f64,
) -> forerun_status {
    call(sender, |end| {
        Ok(end.sender.set_channel(time(now)?, EntityId(entity), ChannelId::from_bits(channel), value)?)
    })
}

/// Sets all of an entity's channels, in the order in which its kind declares them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_sender_set_channels(
    sender: Option<&mut forerun_sender>,
    now: f64,
    entity: u64,
    values: *const f64,
    count: usize,
) -> forerun_status {
    call(sender, |end| {
        // SAFETY: the caller's array has this length.
        Ok(end.sender.set_channels(time(now)?, EntityId(entity), unsafe { array(values, count, "values") }?)?)
    })
}

/// Fires one of an entity's pulses. It is the same as setting that channel to 1.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_pulse(
    sender: Option<&mut forerun_sender>,
    now: f64,
    entity: u64,
    channel: forerun_channel,
) -> forerun_status {
    forerun_sender_set_channel(sender, now, entity, channel, 1.0)
}

/// One of an entity's channels in this frame. FORERUN_NONE if it is not in view, or has no such channel.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_channel(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    channel: forerun_channel,
    value: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(receiver, |end| {
        let drawn = end.receiver.channel(EntityId(entity), ChannelId::from_bits(channel));
        write_out(value, "value", || drawn.ok_or_else(Failure::none))
    })
}

/// All of an entity's channels in this frame, in the sender's order. Room for FORERUN_MAX_CHANNELS is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_channels(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    buffer: *mut forerun_channel_value,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |end| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(end.receiver.channels(EntityId(entity)).map(forerun_channel_value::new))
    })
}
