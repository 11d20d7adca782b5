//! The receiver's packets, frames and poses.

use std::mem::MaybeUninit;
use std::sync::Arc;

use forerun::obstacles::Obstacles;
use forerun::{EntityId, Kind, Profile, Receiver};

use crate::arguments::{Buffer, array, required, time, write_out};
use crate::config::forerun_config;
use crate::events::Events;
use crate::handle::{Handle, call, create, free};
use crate::replication::delay;
use crate::space::Space;
use crate::status::{Failure, forerun_status};
use crate::values::{forerun_kind, forerun_pose, forerun_state, forerun_token};

/// cbindgen:ignore
pub type forerun_receiver = Handle<ReceiverState>;

pub struct ReceiverState {
    pub(crate) receiver: Receiver,
    pub(crate) space: Space,
    pub(crate) events: Events,
    /// The level, if it is the game's own query.
    pub(crate) query: Option<Arc<dyn Obstacles>>,
    /// An acknowledgement that the caller has yet to take.
    pending: Vec<u8>,
}

/// Makes a receiver that has heard nothing.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_new(
    config: Option<&mut forerun_config>,
    receiver: Option<&mut MaybeUninit<*mut forerun_receiver>>,
) -> forerun_status {
    call(config, |config| {
        create(receiver, "receiver", || {
            let receiver = Receiver::new(&config.build()?);
            Ok(ReceiverState {
                receiver,
                space: config.space,
                events: Events::default(),
                query: None,
                pending: Vec::new(),
            })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_free(receiver: Option<Box<forerun_receiver>>) {
    free(receiver);
}

/// Takes a packet from the sender, as soon as it arrives. One that is repeated or too old is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_receive(
    receiver: Option<&mut forerun_receiver>,
    now: f64,
    packet: *const u8,
    size: usize,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, .. }| {
        // SAFETY: the caller's array has this length.
        let received = receiver.receive(time(now)?, unsafe { array(packet, size, "packet") }?);
        received.map_err(|error| Failure::of_packet(error, receiver.mismatch()))
    })
}

/// Takes the bytes of the sender's profile in play. The switch takes a round trip, and gives no event and no jump.
///
/// A receiver that lacks it is served without one, and `lacks_profile` is set in the statistics of both ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_set_profile(
    receiver: Option<&mut forerun_receiver>,
    bytes: *const u8,
    size: usize,
) -> forerun_status {
    call(receiver, |end| {
        // SAFETY: the caller's array has this length.
        Ok(end.receiver.set_profile(&Profile::from_bytes(unsafe { array(bytes, size, "bytes") }?)?)?)
    })
}

/// Starts a frame: works out its events and every pose.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_advance(receiver: Option<&mut forerun_receiver>, now: f64) -> forerun_status {
    call(receiver, |end| time(now).map(|now| end.events.start_frame(end.receiver.advance(now))))
}

/// Every pose to draw in this frame, in no promised order. There is none for what is hidden, owned or controlled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_poses(
    receiver: Option<&mut forerun_receiver>,
    buffer: *mut forerun_pose,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(receiver.poses().map(|(entity, pose)| forerun_pose::new(entity, &pose, space)))
    })
}

/// One entity's pose in this frame, or FORERUN_NONE.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_pose(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    pose: Option<&mut MaybeUninit<forerun_pose>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        write_out(pose, "pose", || {
            let pose = receiver.pose(EntityId(entity)).ok_or_else(Failure::none)?;
            Ok(forerun_pose::new(EntityId(entity), &pose, space))
        })
    })
}

/// The acknowledgement to send unreliably, or FORERUN_NONE if none is due. Ask once a frame.
///
/// A buffer of the config's packet size is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_packet(
    receiver: Option<&mut forerun_receiver>,
    now: f64,
    buffer: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, pending, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let (buffer, now) = (unsafe { Buffer::new(buffer, capacity, size) }?, time(now)?);
        if pending.is_empty() {
            pending.extend_from_slice(receiver.packet(now).unwrap_or_default());
        }
        buffer.take(pending)
    })
}

/// Names what this frame drew for an entity, for forerun_sender_rewind. FORERUN_NONE if it has no pose.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_token(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    token: Option<&mut MaybeUninit<forerun_token>>,
) -> forerun_status {
    call(receiver, |end| {
        write_out(token, "token", || {
            Ok(forerun_token { bytes: end.receiver.token(EntityId(entity)).ok_or_else(Failure::none)?.to_bytes() })
        })
    })
}

/// An entity's state at the sender's present, with no delay and no blending, or FORERUN_NONE.
///
/// It is what a server passes on for an entity that a client owns, and where a new owner starts from.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_state(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    state: Option<&mut MaybeUninit<forerun_state>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        write_out(state, "state", || {
            let state = receiver.state(EntityId(entity)).ok_or_else(Failure::none)?;
            Ok(forerun_state::new(EntityId(entity), &state, space))
        })
    })
}

/// The viewer that owns an entity, or FORERUN_NONE if none does or the entity is unknown.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_owner(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    viewer: Option<&mut MaybeUninit<u64>>,
) -> forerun_status {
    call(receiver, |end| {
        let owner = end.receiver.authority(EntityId(entity)).and_then(|(owner, _)| owner);
        write_out(viewer, "viewer", || Ok(owner.ok_or_else(Failure::none)?.0))
    })
}

/// Gives no pose or state for an entity from updates of an earlier epoch. Zero lifts the rule.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_require_epoch(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    epoch: u32,
) -> forerun_status {
    call(receiver, |end| {
        end.receiver.require_epoch(EntityId(entity), epoch);
        Ok(())
    })
}

/// Blends the next poses of the entity `state->id` from where the game last drew it by other means.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_continue_from(
    receiver: Option<&mut forerun_receiver>,
    state: Option<&forerun_state>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        let state = required(state, "state")?;
        Ok(receiver.continue_from(EntityId(state.id), &state.read(space)?)?)
    })
}

/// Moves every kind's delay gradually to `seconds`, of which at most 1 counts, or to FORERUN_DELAY_AUTOMATIC.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_set_delay(receiver: Option<&mut forerun_receiver>, seconds: f64) -> forerun_status {
    call(receiver, |end| delay(seconds).map(|delay| end.receiver.set_delay(delay)))
}

/// Likewise for one kind.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_set_kind_delay(
    receiver: Option<&mut forerun_receiver>,
    kind: forerun_kind,
    seconds: f64,
) -> forerun_status {
    call(receiver, |end| delay(seconds).map(|delay| end.receiver.set_kind_delay(Kind::from_bits(kind), delay)))
}

/// The delay at which a kind was drawn in this frame.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_delay(
    receiver: Option<&mut forerun_receiver>,
    kind: forerun_kind,
    seconds: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(receiver, |end| write_out(seconds, "seconds", || Ok(end.receiver.delay(Kind::from_bits(kind)).as_secs_f64())))
}

/// The time on the sender's game clock at which a kind was drawn in this frame. FORERUN_NONE before the first packet.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_drawn_time(
    receiver: Option<&mut forerun_receiver>,
    kind: forerun_kind,
    drawn_time: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(receiver, |end| {
        let drawn = end.receiver.drawn_time(Kind::from_bits(kind));
        write_out(drawn_time, "drawn_time", || Ok(drawn.ok_or_else(Failure::none)?.as_secs()))
    })
}

/// Says where the camera is, for predictors that spend more on what is near.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_set_viewpoint(
    receiver: Option<&mut forerun_receiver>,
    x: f64,
    y: f64,
    z: f64,
) -> forerun_status {
    call(receiver, |end| Ok(end.receiver.set_viewpoint(end.space.to_forerun.position(&[x, y, z]))?))
}

/// Says that the game has moved its origin by this much, so that poses should be that much smaller from now on.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_shift_origin(
    receiver: Option<&mut forerun_receiver>,
    x: f64,
    y: f64,
    z: f64,
) -> forerun_status {
    call(receiver, |end| {
        end.receiver.shift_origin(end.space.to_forerun.position(&[x, y, z]))?;
        if end.query.is_some() {
            // The game's own world has moved too.
            end.receiver.set_level(end.query.clone());
        }
        Ok(())
    })
}
