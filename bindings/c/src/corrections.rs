//! Why an entity had to be corrected.

use std::mem::MaybeUninit;

use forerun::Cause;

use crate::arguments::Buffer;
use crate::handle::call;
use crate::receiver::{ReceiverState, forerun_receiver};
use crate::status::forerun_status;
use crate::values::forerun_kind;

/// The likeliest reason that an entity had been drawn in the wrong place. Later releases may add more.
pub type forerun_cause = u32;

/// It moved as no one could foresee. A longer delay would hide that.
pub const FORERUN_CAUSE_UNFORESEEN: forerun_cause = 0;
/// A packet was held up on the way.
pub const FORERUN_CAUSE_LATE_PACKET: forerun_cause = 1;
/// A packet was lost, or none came for a while.
pub const FORERUN_CAUSE_LOST_PACKET: forerun_cause = 2;
/// The sender had no room for its updates, or sent them coarsely to fit.
pub const FORERUN_CAUSE_BUDGET: forerun_cause = 3;
/// Playback had to move to a new estimate of the sender's clock, or the game itself froze.
pub const FORERUN_CAUSE_CLOCK: forerun_cause = 4;

/// A jump that a receiver had to blend, or could not.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_correction {
    pub entity: u64,
    /// How far it had been drawn from where it should have been.
    pub distance: f64,
    pub kind: forerun_kind,
    pub cause: forerun_cause,
    pub reserved: [u32; 2],
}

const _: () = assert!(size_of::<forerun_correction>() == 32);

/// Lists each correction of at least `distance`, from 0.1 mm, in forerun_receiver_corrections. Zero stops that.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_report_corrections(
    receiver: Option<&mut forerun_receiver>,
    distance: f64,
) -> forerun_status {
    call(receiver, |end| {
        let least = (distance != 0.0).then(|| end.space.to_forerun.length(distance) as f32);
        Ok(end.receiver.report_corrections(least)?)
    })
}

/// This frame's corrections.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_corrections(
    receiver: Option<&mut forerun_receiver>,
    buffer: *mut forerun_correction,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(receiver.corrections().iter().map(|correction| forerun_correction {
            entity: correction.entity.0,
            distance: space.to_game.length(correction.metres.into()),
            kind: correction.kind.to_bits(),
            cause: match correction.cause {
                Cause::LatePacket => FORERUN_CAUSE_LATE_PACKET,
                Cause::LostPacket => FORERUN_CAUSE_LOST_PACKET,
                Cause::Budget => FORERUN_CAUSE_BUDGET,
                Cause::Clock => FORERUN_CAUSE_CLOCK,
                _ => FORERUN_CAUSE_UNFORESEEN,
            },
            reserved: [0; 2],
        }))
    })
}
