//! Carries tracked points from a client to a server's forecaster.

use std::mem::MaybeUninit;

use forerun::forecast::{InputReceiver, InputSender};

use crate::arguments::{Buffer, array, duration, time, write_out};
use crate::config::forerun_config;
use crate::forecaster::{forecasts_out, forerun_forecast, forerun_forecaster, observe_points};
use crate::handle::{Handle, call, create, free};
use crate::space::Space;
use crate::status::{Failure, forerun_status};
use crate::values::forerun_state;

/// cbindgen:ignore
pub type forerun_input_sender = Handle<InputSenderState>;
/// cbindgen:ignore
pub type forerun_input_receiver = Handle<InputReceiverState>;

pub struct InputSenderState {
    sender: InputSender,
    space: Space,
    /// A packet that the caller has yet to take.
    pending: Vec<u8>,
}

impl InputSenderState {
    pub(crate) fn new(sender: InputSender, space: Space) -> Self {
        Self { sender, space, pending: Vec::new() }
    }
}

pub struct InputReceiverState {
    receiver: InputReceiver,
    space: Space,
}

/// Makes a sender of as many points as the server's forecaster has.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_sender_new(
    config: Option<&mut forerun_config>,
    points: u32,
    sender: Option<&mut MaybeUninit<*mut forerun_input_sender>>,
) -> forerun_status {
    call(config, |config| {
        create(sender, "sender", || Ok(InputSenderState::new(InputSender::new(points as usize)?, config.space)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_sender_free(sender: Option<Box<forerun_input_sender>>) {
    free(sender);
}

/// Queues the points that the tracker saw at `now`. Only `id`, `position` and `orientation` are used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_input_sender_observe(
    sender: Option<&mut forerun_input_sender>,
    now: f64,
    points: *const forerun_state,
    count: usize,
) -> forerun_status {
    call(sender, |InputSenderState { sender, space, .. }| {
        // SAFETY: the caller's array has this length.
        let (now, points) = (time(now)?, unsafe { array(points, count, "points") }?);
        observe_points(points, space, |points| sender.observe(now, points))
    })
}

/// Makes one packet, to send unreliably. Ask once a frame: there is always one. Up to 100 points fit in 1,200 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_input_sender_packet(
    sender: Option<&mut forerun_input_sender>,
    now: f64,
    buffer: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(sender, |InputSenderState { sender, pending, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let (buffer, now) = (unsafe { Buffer::new(buffer, capacity, size) }?, time(now)?);
        if pending.is_empty() {
            sender.write_packet(now, pending);
        }
        buffer.take(pending)
    })
}

/// Takes the echo that came with a result of the server's, as that result is drawn.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_sender_receive_echo(
    sender: Option<&mut forerun_input_sender>,
    now: f64,
    echo: u32,
) -> forerun_status {
    call(sender, |end| time(now).map(|now| end.sender.receive_echo(now, echo.to_le_bytes())))
}

/// Makes a receiver with a new forecaster of the same settings as this one, which can so start every client's.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_receiver_new(
    forecaster: Option<&mut forerun_forecaster>,
    receiver: Option<&mut MaybeUninit<*mut forerun_input_receiver>>,
) -> forerun_status {
    call(forecaster, |from| {
        create(receiver, "receiver", || {
            Ok(InputReceiverState { receiver: InputReceiver::new(from.builder.clone().build()?), space: from.space })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_receiver_free(receiver: Option<Box<forerun_input_receiver>>) {
    free(receiver);
}

/// Takes a packet from the client, as soon as it arrives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_input_receiver_receive(
    receiver: Option<&mut forerun_input_receiver>,
    now: f64,
    packet: *const u8,
    size: usize,
) -> forerun_status {
    // SAFETY: the caller's array has this length.
    call(receiver, |end| Ok(end.receiver.receive(time(now)?, unsafe { array(packet, size, "packet") }?)?))
}

/// Where each point that has ever been seen will be when the result of a step at `now` reaches the client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_input_receiver_forecast(
    receiver: Option<&mut forerun_input_receiver>,
    now: f64,
    buffer: *mut forerun_forecast,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |InputReceiverState { receiver, space }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(forecasts_out(receiver.forecast(time(now)?), space))
    })
}

/// Where each point really was, `delay` before a packet that arrives at `now` was sent: what to show to other players.
/// A delay of two of the client's packets and the jitter leaves nothing to guess.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_input_receiver_delayed(
    receiver: Option<&mut forerun_input_receiver>,
    now: f64,
    delay: f64,
    buffer: *mut forerun_forecast,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |InputReceiverState { receiver, space }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(forecasts_out(receiver.delayed(time(now)?, duration(delay, "delay")?), space))
    })
}

/// What to send back with the result of the step at `now`. Rust's four bytes are this number, little-endian.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_receiver_echo(
    receiver: Option<&mut forerun_input_receiver>,
    now: f64,
    echo: Option<&mut MaybeUninit<u32>>,
) -> forerun_status {
    call(receiver, |end| write_out(echo, "echo", || Ok(u32::from_le_bytes(end.receiver.echo(time(now)?)))))
}

/// The mean round trip, or FORERUN_NONE until an echo has come back.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_receiver_round_trip(
    receiver: Option<&mut forerun_input_receiver>,
    seconds: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(receiver, |end| {
        write_out(seconds, "seconds", || Ok(end.receiver.round_trip().ok_or_else(Failure::none)?.as_secs_f64()))
    })
}

/// Forgets every sample.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_receiver_reset(receiver: Option<&mut forerun_input_receiver>) -> forerun_status {
    call(receiver, |end| {
        end.receiver.reset();
        Ok(())
    })
}
