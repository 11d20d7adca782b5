//! The sender's viewers: what they see, their packets, and what they saw.

use std::mem::MaybeUninit;

use forerun::{EntityId, Interest, Rewound, Sender, Time, Token, TokenError, ViewerId};

use crate::arguments::{Buffer, array, required, time};
use crate::handle::call;
use crate::sender::{SenderState, forerun_sender};
use crate::status::{Failure, forerun_status};
use crate::values::{forerun_pose, forerun_token};

/// In place of a radius: every entity. The default.
pub const FORERUN_INTEREST_EVERYTHING: f64 = -1.0;
/// In place of a radius: only the entities that are shown, owned or always visible.
pub const FORERUN_INTEREST_CHOSEN: f64 = -2.0;

/// Opens a connection under an id of the game's choosing. For one that is open, it starts afresh: a reconnect.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_add_viewer(sender: Option<&mut forerun_sender>, viewer: u64) -> forerun_status {
    call(sender, |end| {
        end.pending.retain(|(other, _)| other.0 != viewer);
        end.sender.add_viewer(ViewerId(viewer));
        Ok(())
    })
}

/// Closes a connection. Entities that it owned keep it as their owner.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_remove_viewer(sender: Option<&mut forerun_sender>, viewer: u64) -> forerun_status {
    call(sender, |end| {
        end.pending.retain(|(other, _)| other.0 != viewer);
        Ok(end.sender.remove_viewer(ViewerId(viewer))?)
    })
}

/// The next packet of this tick for a viewer, to send unreliably. Call it until it gives FORERUN_NONE.
///
/// A buffer of the config's packet size is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_sender_packet(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    buffer: *mut u8,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(sender, |SenderState { sender, pending, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let (viewer, buffer) = (ViewerId(viewer), unsafe { Buffer::new(buffer, capacity, size) }?);
        if let Some(place) = pending.iter().position(|&(other, _)| other == viewer) {
            return buffer.copy(&pending[place].1).map(|()| _ = pending.swap_remove(place));
        }
        let packet = sender.packet(viewer)?.ok_or_else(Failure::none)?;
        buffer.copy(packet).inspect_err(|_| pending.push((viewer, packet.to_vec())))
    })
}

/// Takes a packet that the viewer's receiver made, as soon as it arrives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_sender_receive(
    sender: Option<&mut forerun_sender>,
    now: f64,
    viewer: u64,
    packet: *const u8,
    size: usize,
) -> forerun_status {
    call(sender, |SenderState { sender, .. }| {
        // SAFETY: the caller's array has this length.
        let received = sender.receive(time(now)?, ViewerId(viewer), unsafe { array(packet, size, "packet") }?);
        received.map_err(|error| Failure::of_packet(error, sender.mismatch(ViewerId(viewer))))
    })
}

/// Says where a viewer is, for its interest and its tiers.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_focus(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    x: f64,
    y: f64,
    z: f64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_focus(ViewerId(viewer), end.space.to_forerun.position(&[x, y, z]))?))
}

/// Has a viewer see what is within `radius` of its focus, or what a FORERUN_INTEREST constant says.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_interest(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    radius: f64,
) -> forerun_status {
    call(sender, |end| {
        let interest = match radius {
            FORERUN_INTEREST_EVERYTHING => Interest::Everything,
            FORERUN_INTEREST_CHOSEN => Interest::Chosen,
            _ => Interest::Within(end.space.to_forerun.length(radius)),
        };
        Ok(end.sender.set_interest(ViewerId(viewer), interest)?)
    })
}

/// Shows an entity to a viewer whatever its interest.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_show(sender: Option<&mut forerun_sender>, viewer: u64, entity: u64) -> forerun_status {
    call(sender, |end| Ok(end.sender.show(ViewerId(viewer), EntityId(entity))?))
}

/// Undoes forerun_sender_show. Under FORERUN_INTEREST_EVERYTHING, it also leaves the entity out of that.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_hide(sender: Option<&mut forerun_sender>, viewer: u64, entity: u64) -> forerun_status {
    call(sender, |end| Ok(end.sender.hide(ViewerId(viewer), EntityId(entity))?))
}

/// Keeps an entity and all that rides on it from a viewer, whatever else would show it, until forerun_sender_reveal.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_conceal(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    entity: u64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.conceal(ViewerId(viewer), EntityId(entity))?))
}

/// Undoes forerun_sender_conceal.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_reveal(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    entity: u64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.reveal(ViewerId(viewer), EntityId(entity))?))
}

/// Limits the bytes sent to a viewer in any second, to 300 or more. Zero lifts the limit.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_budget(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    bytes_per_second: u32,
) -> forerun_status {
    let budget = (bytes_per_second > 0).then_some(bytes_per_second);
    call(sender, |end| Ok(end.sender.set_budget(ViewerId(viewer), budget)?))
}

/// Lag compensation: rebuilds the pose that a viewer drew when it made `token`, and its time on the game clock.
///
/// An honest token can give FORERUN_ERROR_TOKEN, if the viewer drew the target far from its true path. So try
/// forerun_sender_rewind_to_truth then.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_rewind(
    sender: Option<&mut forerun_sender>,
    now: f64,
    viewer: u64,
    token: Option<&forerun_token>,
    pose: Option<&mut MaybeUninit<forerun_pose>>,
    drawn_time: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    rewind_by(Sender::rewind, sender, now, viewer, token, pose, drawn_time)
}

/// As forerun_sender_rewind, but gives where the target really was at the drawn time, whatever pose the token claims.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_rewind_to_truth(
    sender: Option<&mut forerun_sender>,
    now: f64,
    viewer: u64,
    token: Option<&forerun_token>,
    pose: Option<&mut MaybeUninit<forerun_pose>>,
    drawn_time: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    rewind_by(Sender::rewind_to_truth, sender, now, viewer, token, pose, drawn_time)
}

fn rewind_by(
    rewind: fn(&Sender, Time, ViewerId, &Token) -> Result<Rewound, TokenError>,
    sender: Option<&mut forerun_sender>,
    now: f64,
    viewer: u64,
    token: Option<&forerun_token>,
    pose: Option<&mut MaybeUninit<forerun_pose>>,
    drawn_time: Option<&mut MaybeUninit<f64>>,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        let (pose, drawn_time) = (required(pose, "pose")?, required(drawn_time, "drawn_time")?);
        let seen = rewind(sender, time(now)?, ViewerId(viewer), &Token::from_bytes(required(token, "token")?.bytes))?;
        pose.write(forerun_pose::new(seen.entity, &seen.pose, space));
        drawn_time.write(seen.time.as_secs());
        Ok(())
    })
}
