//! The exact states of the entities that this viewer controls.

use super::replica::Replica;
use super::{Event, Receiver};
use crate::protocol::wire::confirmation::Confirmation;
use crate::values::{EntityId, State, Time};

/// What the sender made of a controller's inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Confirmed {
    /// The number of the last input that it had applied.
    pub input: u32,
    /// When, on the game clock.
    pub time: Time,
    /// As it was given to [`Sender::confirm`](crate::Sender::confirm): bit for bit, if both ends have the same origin.
    pub state: State,
    /// The entity has teleported since the one before, so do not smooth this correction.
    pub is_teleport: bool,
}

#[derive(Debug)]
pub(super) struct Control {
    newest: Confirmation,
    /// The packet that brought it.
    sequence: u64,
    is_reported: bool,
    /// Of the last that was reported.
    teleports: u8,
    is_teleport: bool,
}

impl Control {
    /// A new session counts from zero.
    pub fn forget_packet(&mut self) {
        self.sequence = 0;
    }
}

impl Replica {
    pub fn note_confirmation(&mut self, newest: Confirmation, sequence: u64) {
        let first =
            || Control { newest, sequence, is_reported: false, teleports: newest.teleports, is_teleport: false };
        let control = self.control.get_or_insert_with(|| Box::new(first()));
        if sequence >= control.sequence && newest != control.newest {
            (control.newest, control.sequence, control.is_reported) = (newest, sequence, false);
            control.is_teleport = newest.teleports != control.teleports;
        }
    }

    pub fn report_confirmation(&mut self, events: &mut Vec<Event>) {
        let entity = self.entity();
        if let Some(control) = self.control.as_mut().filter(|control| self.is_controlled && !control.is_reported) {
            (control.is_reported, control.teleports) = (true, control.newest.teleports);
            events.push(Event::Confirmed(entity));
        }
    }

    /// The time, the pose and rates, and the teleports of its newest exact state.
    pub(super) fn glimpse_controlled(&self) -> Option<(Time, State, u32)> {
        let Confirmed { time, state, .. } = self.confirmed([0.0; 3])?;
        Some((time, state.with_inputs(&[]).with_extras(&[]), self.control.as_ref()?.newest.teleports.into()))
    }

    fn confirmed(&self, own_origin: [f64; 3]) -> Option<Confirmed> {
        let control = self.control.as_ref().filter(|_| self.is_controlled)?;
        let Confirmation { input, time_ms, mut state, origin, .. } = control.newest;
        for axis in (0..3).filter(|&axis| origin[axis] != own_origin[axis]) {
            state.position[axis] += origin[axis] - own_origin[axis];
        }
        Some(Confirmed { input, time: Time::from_millis(time_ms), state, is_teleport: control.is_teleport })
    }
}

impl Receiver {
    /// The newest exact state of an entity that this viewer [controls](crate::Sender::set_controller).
    ///
    /// [`Event::Confirmed`] says when it is new. Start from it, apply the later inputs again, and hide the difference
    /// with a [`Smoother`](crate::Smoother).
    pub fn confirmed(&self, entity: EntityId) -> Option<Confirmed> {
        self.replicas.listed(entity)?.1.confirmed(self.origin.into())
    }
}
