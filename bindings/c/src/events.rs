//! The receiver's events.

use std::mem::MaybeUninit;

use forerun::{EntityId, Event};

use crate::arguments::Buffer;
use crate::channels::forerun_channel;
use crate::handle::call;
use crate::receiver::forerun_receiver;
use crate::status::{Outcome, forerun_status};
use crate::values::forerun_kind;

/// What happened. Ignore a type that you do not know.
pub type forerun_event_type = u32;

/// The entity has begun, or has come into view for the first time.
pub const FORERUN_EVENT_SPAWNED: forerun_event_type = 1;
/// The entity has ended, or has been out of view for so long that it is forgotten.
pub const FORERUN_EVENT_DESPAWNED: forerun_event_type = 2;
/// The entity has left this viewer's interest, and has no pose until it is shown.
pub const FORERUN_EVENT_HIDDEN: forerun_event_type = 3;
/// A hidden entity is back.
pub const FORERUN_EVENT_SHOWN: forerun_event_type = 4;
/// The entity was cut to a new place.
pub const FORERUN_EVENT_TELEPORTED: forerun_event_type = 5;
/// This viewer now owns the entity, or still does and the sender has teleported it. Start from forerun_receiver_state.
pub const FORERUN_EVENT_GRANTED: forerun_event_type = 6;
/// This viewer no longer owns the entity. Give its last state to forerun_receiver_continue_from.
pub const FORERUN_EVENT_REVOKED: forerun_event_type = 7;
/// Playback jumped to the present after a freeze, an outage or a step in a clock. It names no entity.
pub const FORERUN_EVENT_RESYNCED: forerun_event_type = 8;
/// One of the entity's pulses has fired.
pub const FORERUN_EVENT_PULSED: forerun_event_type = 9;
/// This viewer now controls the entity, so the game predicts and draws it.
pub const FORERUN_EVENT_CONTROLLED: forerun_event_type = 10;
/// A controlled entity has a new exact state, in forerun_receiver_confirmed.
pub const FORERUN_EVENT_CONFIRMED: forerun_event_type = 11;
/// This viewer no longer controls the entity. Give its last state to forerun_receiver_continue_from.
pub const FORERUN_EVENT_RELEASED: forerun_event_type = 12;

/// Something that the game should act on, reported in the frame that draws it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_event {
    pub entity: u64,
    pub r#type: forerun_event_type,
    /// For FORERUN_EVENT_SPAWNED.
    pub kind: forerun_kind,
    /// For FORERUN_EVENT_GRANTED: give it to forerun_sender_set_epoch.
    pub epoch: u32,
    /// For FORERUN_EVENT_PULSED.
    pub channel: forerun_channel,
    pub reserved: [u32; 2],
}

const _: () = assert!(size_of::<forerun_event>() == 32);

/// This frame's events.
#[derive(Default)]
pub(crate) struct Events {
    events: Vec<forerun_event>,
    /// The caller's buffer was too short for the events, so they are kept until it asks again.
    is_retry_pending: bool,
}

impl Events {
    pub fn start_frame(&mut self, events: &[Event]) {
        if !self.is_retry_pending {
            self.events.clear();
        }
        self.events.extend(events.iter().filter_map(convert));
    }

    pub fn fill(&mut self, buffer: Buffer<'_, forerun_event>) -> Outcome {
        let filled = buffer.fill(self.events.iter().copied());
        self.is_retry_pending = filled.is_err();
        filled
    }
}

fn convert(event: &Event) -> Option<forerun_event> {
    let of = |r#type, entity: EntityId| forerun_event {
        entity: entity.0,
        r#type,
        kind: 0,
        epoch: 0,
        channel: 0,
        reserved: [0; 2],
    };
    Some(match *event {
        Event::Spawned { entity, kind, .. } => {
            forerun_event { kind: kind.to_bits(), ..of(FORERUN_EVENT_SPAWNED, entity) }
        }
        Event::Despawned(entity) => of(FORERUN_EVENT_DESPAWNED, entity),
        Event::Hidden(entity) => of(FORERUN_EVENT_HIDDEN, entity),
        Event::Shown(entity) => of(FORERUN_EVENT_SHOWN, entity),
        Event::Teleported(entity) => of(FORERUN_EVENT_TELEPORTED, entity),
        Event::Granted { entity, epoch, .. } => forerun_event { epoch, ..of(FORERUN_EVENT_GRANTED, entity) },
        Event::Revoked(entity) => of(FORERUN_EVENT_REVOKED, entity),
        Event::Resynced => of(FORERUN_EVENT_RESYNCED, EntityId(0)),
        Event::Pulsed { entity, channel } => {
            forerun_event { channel: channel.to_bits(), ..of(FORERUN_EVENT_PULSED, entity) }
        }
        Event::Controlled(entity) => of(FORERUN_EVENT_CONTROLLED, entity),
        Event::Confirmed(entity) => of(FORERUN_EVENT_CONFIRMED, entity),
        Event::Released(entity) => of(FORERUN_EVENT_RELEASED, entity),
        _ => return None,
    })
}

/// This frame's events, in order. After a short buffer they are kept, even into later frames, until a call takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_events(
    receiver: Option<&mut forerun_receiver>,
    buffer: *mut forerun_event,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    // SAFETY: the caller's buffer has this capacity.
    call(receiver, |end| end.events.fill(unsafe { Buffer::new(buffer, capacity, count) }?))
}
