//! What the game asks about an entity after a frame: its pose, its state and its token.

use super::Receiver;
use super::replica::{Phase, Replica};
use crate::protocol::limits::MAX_ANCESTORS;
use crate::protocol::token::{Sighting, Token};
use crate::protocol::wire::channels::Sort;
use crate::protocol::wire::update::Identity;
use crate::values::glimpse::NO_CHANNELS;
use crate::values::{EntityId, Freedom, Glimpse, Placement, Pose, State, Time};

impl Receiver {
    /// Where to draw an entity in this frame. There is none for one that is unknown, hidden, or owned or
    /// controlled by this viewer.
    pub fn pose(&self, entity: EntityId) -> Option<Pose> {
        self.pose_of(self.replicas.listed(entity)?.1)
    }

    /// Every entity to draw in this frame.
    pub fn poses(&self) -> impl Iterator<Item = (EntityId, Pose)> {
        self.replicas.iter().filter_map(|replica| Some((replica.entity(), self.pose_of(replica)?)))
    }

    /// The best estimate of an entity's state at the sender's present, with no delay and no blending.
    ///
    /// It is what a server passes on for an entity that a client owns, and where a new owner starts from.
    pub fn state(&self, entity: EntityId) -> Option<State> {
        let (replica, present) = (self.replicas.newest(entity)?, self.playback.present?);
        let update = replica.timeline.update(replica.timeline.newest());
        if replica.is_hidden || update.identity.epoch < self.replicas.required_epoch(entity) {
            return None;
        }
        let placement = self.newest_placement(replica, present, 0)?;
        let placement = self.stopped_if_stale(Some(placement).filter(Placement::is_finite)?);
        let rules = self.kinds.get(replica.rules);
        let inputs = &update.motion(&rules.codec).inputs[..rules.codec.parts(update.choice.curve).inputs.into()];
        let extras = &update.extras(&rules.codec)[..rules.settings.extras.len()];
        let state = State::at((placement.position - self.origin).into()).with_inputs(inputs).with_extras(extras);
        let state = state.with_velocity(placement.velocity());
        Some(match update.identity.freedom {
            Freedom::None => state,
            _ => state.with_orientation(placement.orientation()).with_angular_velocity(placement.angular_velocity()),
        })
    }

    /// Names what this frame drew for an entity, for the sender to [`rewind`](crate::Sender::rewind).
    pub fn token(&self, entity: EntityId) -> Option<Token> {
        let (slot, replica) = self.replicas.listed(entity)?;
        let drawing = self.pose_of(replica).and(replica.drawing.as_ref())?;
        let (Placement { position, orientation, .. }, life) = (drawing.world, replica.identity().life);
        let seen =
            Sighting { slot: slot as u16, life, time: drawing.time, position, orientation, extras: drawing.extras() };
        Some(seen.token(&self.kinds.get(replica.rules).settings.extras))
    }

    /// Visits each entity that is in view or has just ended, as it was last drawn. One that is controlled has its newest
    /// exact state, and one that is owned is left out.
    #[doc(hidden)]
    pub fn glimpse(&self, visit: &mut dyn FnMut(&Glimpse<'_>)) {
        let mut room = NO_CHANNELS;
        let in_phase = |phase| self.replicas.iter().filter(move |replica| replica.phase == phase);
        for replica in in_phase(Phase::Gone).chain(in_phase(Phase::Shown)) {
            let (identity, rules) = (replica.identity(), self.kinds.get(replica.rules));
            let drawn = self.last_pose_of(replica).zip(replica.drawing.as_ref()).map(|(pose, drawing)| {
                let mut state = State::at(drawing.world.position()).with_velocity(pose.velocity);
                (state.orientation, state.angular_velocity) =
                    (pose.orientation, pose.orientation.map(|_| pose.angular_velocity));
                (
                    drawing.time,
                    state.with_extras(&pose.extras[..rules.codec.extras.len()]),
                    drawing.segment.meta.teleport_count,
                )
            });
            let Some((time, state, teleports)) = drawn.or_else(|| replica.glimpse_controlled()) else { continue };
            let values =
                replica.channel_values(&rules.codec.channels).zip(&mut room).map(|((format, shown, fired), value)| {
                    *value =
                        (format.id, format.channel(), if format.sort == Sort::Pulse { fired.into() } else { shown });
                });
            let (count, Identity { entity, life, kind, .. }) = (values.count(), *identity);
            let has_ended = replica.phase == Phase::Gone;
            visit(&Glimpse { entity, life, has_ended, kind, teleports, time, state, channels: &room[..count] });
        }
    }

    /// Where the newest updates put a replica, in the world.
    fn newest_placement(&self, replica: &Replica, time: Time, depth: usize) -> Option<Placement> {
        let (local, identity) = (replica.timeline.curve.at(time), replica.identity());
        let Some(life) = identity.parent.filter(|_| depth < MAX_ANCESTORS) else { return Some(local) };
        let parent = self.newest_placement(self.replicas.with_life(life)?, time, depth + 1)?;
        Some(local.in_world(Some(&parent), identity.freedom))
    }

    pub(super) fn pose_of(&self, replica: &Replica) -> Option<Pose> {
        (replica.phase == Phase::Shown).then(|| self.last_pose_of(replica))?
    }

    fn last_pose_of(&self, replica: &Replica) -> Option<Pose> {
        let drawing = replica.drawing.as_ref().filter(|_| replica.owned.is_none())?;
        let pose = Pose::new(
            &self.stopped_if_stale(drawing.world),
            self.origin,
            drawing.segment.meta.freedom,
            drawing.extras(),
        );
        let is_allowed = drawing.segment.meta.epoch >= self.replicas.required_epoch(replica.entity());
        // A forged update can hold rates that overflow once they are multiplied by a time or an arm.
        (is_allowed && drawing.world.is_finite()).then_some(Pose { stale: self.playback.is_stale, ..pose })
    }

    fn stopped_if_stale(&self, placement: Placement) -> Placement {
        let Placement { position, orientation, .. } = placement;
        if self.playback.is_stale { Placement { position, orientation, ..Placement::default() } } else { placement }
    }
}
