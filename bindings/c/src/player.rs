//! Plays replays and kill-cams.

use std::mem::MaybeUninit;

use forerun::{ChannelId, EntityId};
use forerun_replay::Player;

use crate::arguments::{Buffer, array, required, time, write_out};
use crate::channels::{forerun_channel, forerun_channel_value};
use crate::config::forerun_config;
use crate::events::{Events, forerun_event};
use crate::handle::{Handle, call, create, free};
use crate::space::Space;
use crate::status::{FORERUN_ERROR_REPLAY, Failure, forerun_status};
use crate::values::forerun_pose;

/// cbindgen:ignore
pub type forerun_player = Handle<PlayerState>;

pub struct PlayerState {
    player: Player,
    space: Space,
    events: Events,
}

/// Plays a copy of a replay's bytes, from its start and at normal speed. It fails only if there is nothing to play.
///
/// The config gives only the axes and the unit. Poses are from the origin before any shift.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_player_new(
    config: Option<&mut forerun_config>,
    bytes: *const u8,
    size: usize,
    player: Option<&mut MaybeUninit<*mut forerun_player>>,
) -> forerun_status {
    call(config, |config| {
        create(player, "player", || {
            // SAFETY: the caller's array has this length.
            let player = Player::from_bytes(unsafe { array(bytes, size, "bytes") }?.to_vec())?;
            Ok(PlayerState { player, space: config.space, events: Events::default() })
        })
    })
}

/// The same for a file, of which it holds only a few seconds at a time.
#[cfg(not(target_os = "unknown"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_player_open(
    config: Option<&mut forerun_config>,
    path: *const std::ffi::c_char,
    player: Option<&mut MaybeUninit<*mut forerun_player>>,
) -> forerun_status {
    call(config, |config| {
        create(player, "player", || {
            // SAFETY: the caller's string ends in a zero.
            let player = Player::open(unsafe { crate::arguments::text(path, "path") }?)?;
            Ok(PlayerState { player, space: config.space, events: Events::default() })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_free(player: Option<Box<forerun_player>>) {
    free(player);
}

/// FORERUN_ERROR_REPLAY, with its cause, if the replay is cut short or damaged. All before that point still plays.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_check(player: Option<&mut forerun_player>) -> forerun_status {
    call(player, |end| {
        end.player.damage().map_or(Ok(()), |damage| Err(Failure::with_sources(FORERUN_ERROR_REPLAY, damage)))
    })
}

/// The times of the first frame and of the last that can be played, on the clock that they were recorded by.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_span(
    player: Option<&mut forerun_player>,
    start: Option<&mut MaybeUninit<f64>>,
    end: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(player, |PlayerState { player, .. }| {
        let (start, end, span) = (required(start, "start")?, required(end, "end")?, player.span());
        start.write(span.0.as_secs());
        end.write(span.1.as_secs());
        Ok(())
    })
}

/// Where playback is, within the span. It waits at either end.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_time(
    player: Option<&mut forerun_player>,
    seconds: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(player, |end| write_out(seconds, "seconds", || Ok(end.player.time().as_secs())))
}

/// Makes the next frame draw this time, or the nearest in the span. That frame fires no pulses.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_seek(player: Option<&mut forerun_player>, seconds: f64) -> forerun_status {
    call(player, |end| time(seconds).map(|time| end.player.seek(time)))
}

/// 1 is as recorded, 0 pauses, and less than that plays backwards, with no pulses.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_set_speed(player: Option<&mut forerun_player>, speed: f64) -> forerun_status {
    call(player, |end| Ok(end.player.set_speed(speed)?))
}

/// Starts a frame: moves on by the time since the last. `now` may be on any clock.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_advance(player: Option<&mut forerun_player>, now: f64) -> forerun_status {
    call(player, |end| time(now).map(|now| end.events.start_frame(end.player.advance(now))))
}

/// As forerun_receiver_events. They are spawns, despawns, teleports and pulses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_player_events(
    player: Option<&mut forerun_player>,
    buffer: *mut forerun_event,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    // SAFETY: the caller's buffer has this capacity.
    call(player, |end| end.events.fill(unsafe { Buffer::new(buffer, capacity, count) }?))
}

/// Every pose to draw in this frame, in no promised order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_player_poses(
    player: Option<&mut forerun_player>,
    buffer: *mut forerun_pose,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(player, |PlayerState { player, space, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(player.poses().map(|(entity, pose)| forerun_pose::new(entity, &pose, space)))
    })
}

/// One entity's pose in this frame, or FORERUN_NONE.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_pose(
    player: Option<&mut forerun_player>,
    entity: u64,
    pose: Option<&mut MaybeUninit<forerun_pose>>,
) -> forerun_status {
    call(player, |PlayerState { player, space, .. }| {
        write_out(pose, "pose", || {
            let pose = player.pose(EntityId(entity)).ok_or_else(Failure::none)?;
            Ok(forerun_pose::new(EntityId(entity), &pose, space))
        })
    })
}

/// One of an entity's channels in this frame, or FORERUN_NONE.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_player_channel(
    player: Option<&mut forerun_player>,
    entity: u64,
    channel: forerun_channel,
    value: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(player, |end| {
        let drawn = end.player.channel(EntityId(entity), ChannelId::from_bits(channel));
        write_out(value, "value", || drawn.ok_or_else(Failure::none))
    })
}

/// All of an entity's channels in this frame, in the sender's order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_player_channels(
    player: Option<&mut forerun_player>,
    entity: u64,
    buffer: *mut forerun_channel_value,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(player, |end| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(end.player.channels(EntityId(entity)).map(forerun_channel_value::new))
    })
}
