//! Statistics, on both ends.

use std::mem::MaybeUninit;

use forerun::{ConnectionStats, EntityId, EntityStats, Silence, ViewerId};

use crate::arguments::write_out;
use crate::handle::call;
use crate::receiver::{ReceiverState, forerun_receiver};
use crate::sender::{SenderState, forerun_sender};
use crate::space::Space;
use crate::status::{Failure, forerun_status};

/// What it means that no update has come.
pub type forerun_silence = u32;

/// Entities are still on their curves, as of the last packet.
pub const FORERUN_SILENCE_ON_CURVE: forerun_silence = 0;
/// A packet was lost, and what it held may not have been sent again yet.
pub const FORERUN_SILENCE_LOST: forerun_silence = 1;
/// The sender has updates that it had no room for.
pub const FORERUN_SILENCE_OUT_OF_BUDGET: forerun_silence = 2;
/// No packet has come for too long, or none has come yet.
pub const FORERUN_SILENCE_STALE: forerun_silence = 3;

/// One entity on one connection.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_entity_stats {
    /// Its share of the packets, without their headers.
    pub bytes: u64,
    /// With repeats.
    pub updates: u64,
    /// On a sender, how far the curve was off when it was replaced. On a receiver, the distance that was blended.
    pub mean_correction: f64,
    pub largest_correction: f64,
    /// On a sender, how long updates waited for budget. On a receiver, how long it was drawn with updates missing.
    pub starved: f64,
    pub reserved: [u64; 3],
}

/// One connection, as one of its ends sees it. Counts run from when it was opened.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_stats {
    /// From the sender to the receiver, without the transport's headers.
    pub bytes: u64,
    pub packets: u64,
    /// From the receiver to the sender.
    pub ack_bytes: u64,
    pub round_trip: f64,
    pub jitter: f64,
    /// The share of the sender's packets that were lost of late, from 0 to 1.
    pub loss: f64,
    /// The sum over every entity that it has carried.
    pub entities: forerun_entity_stats,
    /// How often the two ends were found to hold different histories, which was then mended.
    pub divergences: u64,
    /// 1 while the receiver is served without the sender's profile, which costs more bytes.
    pub lacks_profile: u64,
    pub reserved: [u64; 4],
}

const _: () = assert!(size_of::<forerun_entity_stats>() == 64 && size_of::<forerun_stats>() == 160);

fn entity_out(stats: EntityStats, space: &Space) -> forerun_entity_stats {
    forerun_entity_stats {
        bytes: stats.bytes,
        updates: stats.updates,
        mean_correction: space.to_game.length(stats.mean_correction.into()),
        largest_correction: space.to_game.length(stats.largest_correction.into()),
        starved: stats.starved.as_secs_f64(),
        reserved: [0; 3],
    }
}

fn connection_out(stats: ConnectionStats, space: &Space) -> forerun_stats {
    forerun_stats {
        bytes: stats.bytes,
        packets: stats.packets,
        ack_bytes: stats.ack_bytes,
        round_trip: stats.round_trip.as_secs_f64(),
        jitter: stats.jitter.as_secs_f64(),
        loss: stats.loss.into(),
        entities: entity_out(stats.entities, space),
        divergences: stats.divergences.into(),
        lacks_profile: stats.lacks_profile.into(),
        reserved: [0; 4],
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_stats(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    stats: Option<&mut MaybeUninit<forerun_stats>>,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        write_out(stats, "stats", || Ok(connection_out(sender.stats(ViewerId(viewer))?, space)))
    })
}

/// All zero if the viewer does not hold the entity.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_entity_stats(
    sender: Option<&mut forerun_sender>,
    viewer: u64,
    entity: u64,
    stats: Option<&mut MaybeUninit<forerun_entity_stats>>,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        write_out(stats, "stats", || Ok(entity_out(sender.entity_stats(ViewerId(viewer), EntityId(entity))?, space)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_stats(
    receiver: Option<&mut forerun_receiver>,
    stats: Option<&mut MaybeUninit<forerun_stats>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        write_out(stats, "stats", || Ok(connection_out(receiver.stats(), space)))
    })
}

/// FORERUN_NONE if the receiver does not hold the entity.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_entity_stats(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    stats: Option<&mut MaybeUninit<forerun_entity_stats>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        write_out(stats, "stats", || {
            Ok(entity_out(receiver.entity_stats(EntityId(entity)).ok_or_else(Failure::none)?, space))
        })
    })
}

/// What the lack of an update means, as of this frame.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_silence(
    receiver: Option<&mut forerun_receiver>,
    silence: Option<&mut MaybeUninit<forerun_silence>>,
) -> forerun_status {
    call(receiver, |end| {
        write_out(silence, "silence", || {
            Ok(match end.receiver.silence() {
                Silence::OnCurve => FORERUN_SILENCE_ON_CURVE,
                Silence::Lost => FORERUN_SILENCE_LOST,
                Silence::OutOfBudget => FORERUN_SILENCE_OUT_OF_BUDGET,
                _ => FORERUN_SILENCE_STALE,
            })
        })
    })
}
