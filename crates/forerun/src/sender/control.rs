//! Entities that a viewer predicts while the sender decides, and the exact states that it is sent of them.

use std::time::Duration;

use super::view::View;
use super::world::{Index, World};
use super::{SendError, Sender};
use crate::protocol::wire::confirmation::Confirmation;
use crate::values::{EntityId, State, Time, ViewerId};

/// A confirmation waits this long for a packet that is going anyway.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// The newest confirmation of each entity that one viewer controls.
#[derive(Debug, Default)]
pub(super) struct Confirmations(Vec<Pending>);

#[derive(Debug)]
struct Pending {
    entity: Index,
    confirmation: Confirmation,
    progress: Progress,
}

#[derive(Clone, Copy, Debug)]
enum Progress {
    WaitingSince(Time),
    SentIn(u64),
}

impl Confirmations {
    /// Forgets those that the viewer is no longer to have. A loss may have taken one or its entity's first update, so
    /// those that were sent since the `first_lost` packet wait again.
    pub fn review(&mut self, world: &World, (viewer, view): (ViewerId, &View), first_lost: Option<u64>) {
        self.0.retain_mut(|Pending { entity, confirmation, progress }| {
            if matches!(*progress, Progress::SentIn(sequence) if first_lost.is_some_and(|lost| lost <= sequence)) {
                *progress = Progress::WaitingSince(world.now - LONGEST_WAIT);
            }
            let is_theirs = world.entities[*entity as usize].as_ref().is_some_and(|entity| {
                let identity = &entity.identity;
                (identity.life, identity.owner, identity.is_controlled) == (confirmation.life, Some(viewer), true)
            });
            is_theirs && world.status(*entity).is_alive && !view.keeps_back(world, *entity)
        });
    }

    /// Those that wait, oldest first.
    pub fn waiting(&self) -> impl Iterator<Item = &Confirmation> {
        self.0.iter().filter(|pending| pending.waiting_since().is_some()).map(|pending| &pending.confirmation)
    }

    /// Whether one is worth a packet: it has waited long, or no packet has had entries lately and so none is likely to.
    pub fn is_overdue(&self, now: Time, last_entries: Option<Time>) -> bool {
        let is_quiet = last_entries.is_none_or(|last| last + 2 * LONGEST_WAIT < now);
        self.0.iter().filter_map(Pending::waiting_since).any(|since| is_quiet || since + LONGEST_WAIT <= now)
    }

    /// Notes that the first few that were waiting have gone.
    pub fn note_sent(&mut self, count: usize, sequence: u64) {
        let waiting = self.0.iter_mut().filter(|pending| pending.waiting_since().is_some());
        waiting.take(count).for_each(|pending| pending.progress = Progress::SentIn(sequence));
        // Any that did not fit go first next time.
        let next = self.0.iter().position(|pending| pending.waiting_since().is_some());
        self.0.rotate_left(next.unwrap_or(0));
    }

    fn set(&mut self, entity: Index, confirmation: Confirmation, now: Time) {
        let old = self.0.iter_mut().find(|pending| pending.entity == entity);
        let since = old.as_ref().and_then(|old| old.waiting_since()).unwrap_or(now);
        let pending = Pending { entity, confirmation, progress: Progress::WaitingSince(since) };
        match old {
            Some(old) => *old = pending,
            None => self.0.push(pending),
        }
    }
}

impl Pending {
    fn waiting_since(&self) -> Option<Time> {
        if let Progress::WaitingSince(since) = self.progress { Some(since) } else { None }
    }
}

impl Sender {
    /// Lets a viewer predict an entity from its own inputs, while this sender stays the authority. `None` ends that.
    ///
    /// The viewer gets [`Event::Controlled`](crate::Event::Controlled) and the entity's channels, and no poses. An
    /// entity has an [owner](Self::set_owner) or a controller, so either call undoes the other.
    pub fn set_controller(&mut self, entity: EntityId, viewer: Option<ViewerId>) -> Result<(), SendError> {
        self.world.set_owner(entity, viewer, viewer.is_some()).map(|_| ())
    }

    /// Sends an entity's controller this state, bit for bit, with the number of the last input that it includes.
    ///
    /// The newest goes in that viewer's next packet, or within 100 ms, and again if it is lost. It costs about 30
    /// bytes, so ten a second is usual. Its inputs and extra numbers need not be the kind's: they can carry whatever
    /// else the game's simulation needs. Other viewers see only what is given to [`update`](Self::update).
    pub fn confirm(&mut self, now: Time, entity: EntityId, input: u32, state: &State) -> Result<(), SendError> {
        state.validate().map_err(|cause| SendError::BadState(entity, cause))?;
        let (index, time_ms) = (self.world.index(entity)?, self.game_time(now).nearest_millis());
        let identity = &self.world.get(index).identity;
        let viewer = identity.owner.filter(|_| identity.is_controlled).ok_or(SendError::NotControlled(entity))?;
        let (life, teleports) = (identity.life, Confirmation::teleport_bits(identity.teleport_count));
        let confirmation = Confirmation { life, input, time_ms, teleports, state: *state, origin: self.origin.into() };
        let viewer = self.viewers.get_mut(viewer).ok_or(SendError::UnknownViewer(viewer))?;
        viewer.confirmations.set(index, confirmation, now);
        Ok(())
    }
}
