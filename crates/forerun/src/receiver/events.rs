//! What the game is told: each replica's way through its phases, and who owns it.

use super::frame::FramePass;
use super::replica::{Phase, Replica};
use crate::protocol::limits::ONE_WAY_EXPIRY_MS;
use crate::values::{ChannelId, EntityId, Kind, Time};

/// Something that the game should act on, reported in the frame that draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The entity has begun, or has come into view for the first time.
    Spawned {
        /// Which entity.
        entity: EntityId,
        /// Its kind.
        kind: Kind,
    },
    /// The entity has ended, or has been out of view for so long that it is forgotten.
    Despawned(EntityId),
    /// The entity has left the area of interest. It has no pose until it is shown again.
    Hidden(EntityId),
    /// A hidden entity is back.
    Shown(EntityId),
    /// The entity jumped to a new place in this frame, with no blending.
    Teleported(EntityId),
    /// This viewer now owns the entity, or still does and the sender has teleported it.
    ///
    /// Carry on from [`Receiver::state`](crate::Receiver::state), and give the epoch to
    /// [`Sender::set_epoch`](crate::Sender::set_epoch).
    Granted {
        /// Which entity.
        entity: EntityId,
        /// The epoch that its states must carry.
        epoch: u32,
    },
    /// This viewer no longer owns the entity. Give its last state to
    /// [`Receiver::continue_from`](crate::Receiver::continue_from).
    Revoked(EntityId),
    /// Playback jumped to the present after a freeze, an outage or a step in a clock.
    Resynced,
    /// One of the entity's [pulses](crate::Channel::Pulse) has fired.
    Pulsed {
        /// Which entity.
        entity: EntityId,
        /// Which of its channels.
        channel: ChannelId,
    },
    /// This viewer now [controls](crate::Sender::set_controller) the entity, so the game predicts and draws it.
    Controlled(EntityId),
    /// A controlled entity has a new [exact state](crate::Receiver::confirmed).
    Confirmed(EntityId),
    /// This viewer no longer controls the entity. Give its last state to
    /// [`Receiver::continue_from`](crate::Receiver::continue_from).
    Released(EntityId),
}

impl FramePass<'_> {
    /// Reports what has happened to a replica up to `horizon`, on the game clock.
    pub fn report(&mut self, replica: &mut Replica, slot: usize, horizon: Time) {
        let identity = *replica.identity();
        let entity = identity.entity;
        // An owner always sees what it owns, so being hidden takes ownership away too.
        let owned = (identity.owner == Some(self.newest.viewer) && !replica.is_hidden).then_some(identity.epoch);
        if replica.phase == Phase::Waiting && (replica.drawing.is_some() || owned.is_some()) {
            self.introduce(replica, slot);
        }
        if replica.phase == Phase::Gone {
            return;
        }
        // A sender that restarts can set its clock back, which must not lengthen the wait for expiry.
        replica.last_stamp_ms = replica.last_stamp_ms.min(self.newest.stamp_ms);
        let (has_expired, formats) = (self.has_expired(replica), &self.kinds.get(replica.rules).codec.channels);
        if replica.ended.is_some_and(|ended| ended <= horizon) || has_expired {
            replica.fire_pulses(formats, Time::MAX, self.events);
            (replica.phase, replica.is_doubted) = (Phase::Gone, replica.is_doubted || has_expired);
            if self.replicas.unlist(entity, slot) {
                self.events.push(Event::Despawned(entity));
            }
            return;
        }
        if replica.phase == Phase::Hidden && (replica.drawing.is_some() || owned.is_some()) {
            replica.phase = Phase::Shown;
            self.events.push(Event::Shown(entity));
        }
        self.report_authority(replica, owned);
        replica.report_confirmation(self.events);
        if !replica.is_hidden {
            replica.fire_pulses(formats, if replica.is_controlled { Time::MAX } else { horizon }, self.events);
        }
        if replica.phase == Phase::Shown && replica.is_hidden {
            replica.phase = Phase::Hidden;
            self.events.push(Event::Hidden(entity));
        }
    }

    /// `held` is the epoch under which this viewer now owns or controls the replica.
    fn report_authority(&mut self, replica: &mut Replica, held: Option<u32>) {
        let (entity, is_controlled) = (replica.entity(), held.is_some() && replica.identity().is_controlled);
        let (was_controlled, was_held) = (replica.is_controlled, replica.owned);
        let [was_owned, owned] = [was_held.filter(|_| !was_controlled), held.filter(|_| !is_controlled)];
        (replica.owned, replica.is_controlled) = (held, is_controlled);
        if was_controlled && !is_controlled {
            replica.control = None;
            self.events.push(Event::Released(entity));
        }
        if owned != was_owned {
            self.events.push(owned.map_or(Event::Revoked(entity), |epoch| Event::Granted { entity, epoch }));
        }
        if is_controlled && !was_controlled {
            self.events.push(Event::Controlled(entity));
        }
    }

    fn introduce(&mut self, replica: &mut Replica, slot: usize) {
        if self.replicas.is_superseded(replica) {
            replica.phase = Phase::Gone;
            return;
        }
        let (entity, kind) = (replica.entity(), replica.identity().kind);
        // The id's last life is over, even if the packet that said so was lost.
        if let Some(old) = self.replicas.listed_mut(entity) {
            old.fire_pulses(&self.kinds.get(old.rules).codec.channels, Time::MAX, self.events);
        }
        if self.replicas.list(entity, slot) {
            self.events.push(Event::Despawned(entity));
        }
        replica.phase = Phase::Shown;
        self.events.push(Event::Spawned { entity, kind });
    }

    fn has_expired(&self, replica: &Replica) -> bool {
        let unheard_ms = self.newest.stamp_ms - replica.last_stamp_ms;
        self.config.is_one_way() && self.newest.complete && unheard_ms > ONE_WAY_EXPIRY_MS
    }
}
