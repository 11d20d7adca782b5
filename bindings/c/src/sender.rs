//! The sender's entities and clock.

use std::mem::MaybeUninit;

use forerun::{EntityId, Kind, Sender, ViewerId};

use crate::arguments::{array, required, time, try_each, write_out};
use crate::config::forerun_config;
use crate::handle::{Handle, call, create, free};
use crate::space::Space;
use crate::status::forerun_status;
use crate::values::{forerun_kind, forerun_state};

/// cbindgen:ignore
pub type forerun_sender = Handle<SenderState>;

pub struct SenderState {
    pub(crate) sender: Sender,
    pub(crate) space: Space,
    /// Packets that did not fit the caller's buffer.
    pub(crate) pending: Vec<(ViewerId, Vec<u8>)>,
}

/// Makes a sender with no entities and no viewers.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_new(
    config: Option<&mut forerun_config>,
    sender: Option<&mut MaybeUninit<*mut forerun_sender>>,
) -> forerun_status {
    call(config, |config| {
        create(sender, "sender", || {
            Ok(SenderState { sender: Sender::new(&config.build()?), space: config.space, pending: Vec::new() })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_free(sender: Option<Box<forerun_sender>>) {
    free(sender);
}

/// Starts the life of the entity `state->id`. An id may be used again as soon as it is despawned.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_spawn(
    sender: Option<&mut forerun_sender>,
    now: f64,
    kind: forerun_kind,
    state: Option<&forerun_state>,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        let state = required(state, "state")?;
        Ok(sender.spawn(time(now)?, EntityId(state.id), Kind::from_bits(kind), &state.read(space)?)?)
    })
}

/// Gives entities' true states at `now`, in the world's frame. One that gets none for 2 s is taken to have stopped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_sender_update(
    sender: Option<&mut forerun_sender>,
    now: f64,
    states: *const forerun_state,
    count: usize,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        // SAFETY: the caller's array has this length.
        let (now, states) = (time(now)?, unsafe { array(states, count, "states") }?);
        try_each(states, |state| Ok(sender.update(now, EntityId(state.id), &state.read(space)?)?))
    })
}

/// Gives a state that the entity did not travel to. Viewers cut to it. If a viewer owns it, its epoch goes up.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_teleport(
    sender: Option<&mut forerun_sender>,
    now: f64,
    state: Option<&forerun_state>,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        let state = required(state, "state")?;
        Ok(sender.teleport(time(now)?, EntityId(state.id), &state.read(space)?)?)
    })
}

/// Ends an entity's life. Its children stay where they are, with no parent.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_despawn(sender: Option<&mut forerun_sender>, now: f64, entity: u64) -> forerun_status {
    call(sender, |end| Ok(end.sender.despawn(time(now)?, EntityId(entity))?))
}

/// Decides who sees what, and which entities need an update. Take each viewer's packets after it.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_tick(sender: Option<&mut forerun_sender>, now: f64) -> forerun_status {
    call(sender, |end| time(now).map(|now| end.sender.tick(now)))
}

/// Replicates an entity relative to another, so that a rider does not slip. States and poses stay in the world's frame.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_parent(
    sender: Option<&mut forerun_sender>,
    entity: u64,
    parent: u64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_parent(EntityId(entity), Some(EntityId(parent)))?))
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_clear_parent(sender: Option<&mut forerun_sender>, entity: u64) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_parent(EntityId(entity), None)?))
}

/// Hands an entity to a viewer, which gets FORERUN_EVENT_GRANTED and no more poses of it. A change raises the epoch.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_owner(
    sender: Option<&mut forerun_sender>,
    entity: u64,
    viewer: u64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_owner(EntityId(entity), Some(ViewerId(viewer))).map(drop)?))
}

/// Takes an entity back from its owner. A change raises the epoch.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_clear_owner(sender: Option<&mut forerun_sender>, entity: u64) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_owner(EntityId(entity), None).map(drop)?))
}

/// How many times authority over an entity has changed. Require it of the receiver that hears the owner.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_epoch(
    sender: Option<&mut forerun_sender>,
    entity: u64,
    epoch: Option<&mut MaybeUninit<u32>>,
) -> forerun_status {
    call(sender, |end| write_out(epoch, "epoch", || Ok(end.sender.epoch(EntityId(entity))?)))
}

/// On an owner's own sender: marks the entity's states from now on with the epoch of its FORERUN_EVENT_GRANTED.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_epoch(
    sender: Option<&mut forerun_sender>,
    entity: u64,
    epoch: u32,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_epoch(EntityId(entity), epoch)?))
}

/// Says that the game has moved its origin by this much, so that positions are now that much smaller. Nothing is sent.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_shift_origin(
    sender: Option<&mut forerun_sender>,
    x: f64,
    y: f64,
    z: f64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.shift_origin(end.space.to_forerun.position(&[x, y, z]))?))
}

/// Runs the game clock at `speed` times real time, from 0 (paused) to 64. Velocities stay in game time.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_speed(
    sender: Option<&mut forerun_sender>,
    now: f64,
    speed: f64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_speed(time(now)?, speed)?))
}

/// The game clock, which receivers draw by. It equals `now` until the speed is set.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_game_time(
    sender: Option<&mut forerun_sender>,
    now: f64,
    game_time: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(sender, |end| write_out(game_time, "game_time", || Ok(end.sender.game_time(time(now)?).as_secs())))
}
