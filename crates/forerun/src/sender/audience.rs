//! The sender's calls that concern one viewer.

use glam::DVec3;

use super::budget::LEAST_BYTES_PER_S;
use super::delivery::Replaced;
use super::viewer::Viewer;
use super::{Interest, Outbox, SendError, Sender};
use crate::config::{shifted, within};
use crate::protocol::PacketError;
use crate::protocol::wire::ack::Ack;
use crate::values::{ConnectionStats, EntityId, EntityStats, Time, ViewerId};

impl Sender {
    /// Opens a connection, which starts by seeing everything. For one that is open, it starts afresh: a reconnect.
    pub fn add_viewer(&mut self, viewer: ViewerId) {
        self.viewers.get_or_add(viewer).restart(&mut self.changes);
        self.world.apply(&mut self.changes);
    }

    /// Closes a connection. Entities that it owned keep it as their owner until the game says otherwise.
    pub fn remove_viewer(&mut self, viewer: ViewerId) -> Result<(), SendError> {
        self.viewers.remove(viewer).ok_or(SendError::UnknownViewer(viewer))?.restart(&mut self.changes);
        self.world.apply(&mut self.changes);
        Ok(())
    }

    /// Says where a viewer is, for its area of interest and its tiers.
    pub fn set_focus(&mut self, viewer: ViewerId, position: [f64; 3]) -> Result<(), SendError> {
        let focus = shifted(DVec3::ZERO, position)? + self.origin;
        let view = &mut self.viewer_mut(viewer)?.view;
        let old = view.focus.replace(focus);
        view.needs_refresh |= old.is_none();
        view.has_moved |= old != view.focus;
        Ok(())
    }

    /// Says which entities a viewer sees.
    pub fn set_interest(&mut self, viewer: ViewerId, interest: Interest) -> Result<(), SendError> {
        if let Interest::Within(radius) = interest {
            within("radius of interest in metres", radius, 0.001..=1e9)?;
        }
        let view = &mut self.viewer_mut(viewer)?.view;
        view.needs_refresh |= std::mem::replace(&mut view.interest, interest) != interest;
        self.viewers.note_interest(interest);
        Ok(())
    }

    /// Shows an entity to a viewer whatever its interest, until [`hide`](Self::hide) or a despawn.
    pub fn show(&mut self, viewer: ViewerId, entity: EntityId) -> Result<(), SendError> {
        let life = self.world.living(entity)?.identity.life;
        let view = &mut self.viewer_mut(viewer)?.view;
        view.choose(entity, Some(life));
        Ok(())
    }

    /// Undoes [`show`](Self::show).
    pub fn hide(&mut self, viewer: ViewerId, entity: EntityId) -> Result<(), SendError> {
        let view = &mut self.viewer_mut(viewer)?.view;
        view.choose(entity, None);
        Ok(())
    }

    /// Limits the bytes sent to a viewer in any second, to 300 or more. `None` lifts the limit.
    ///
    /// If that is too few, its entities get coarser tolerances, least so for kinds of high priority. Meanwhile the
    /// updates with the most error and the longest wait go first.
    pub fn set_budget(&mut self, viewer: ViewerId, bytes_per_second: Option<u32>) -> Result<(), SendError> {
        if let Some(rate) = bytes_per_second {
            within("budget in bytes a second", rate.into(), LEAST_BYTES_PER_S.into()..=u32::MAX.into())?;
        }
        let budget = &mut self.viewer_mut(viewer)?.budget;
        match bytes_per_second {
            Some(rate) => budget.get_or_insert_default().set_rate(rate),
            None => *budget = None,
        }
        Ok(())
    }

    /// The next packet of this tick for a viewer. Call it until it gives `None`; one is the usual number.
    pub fn packet(&mut self, viewer: ViewerId) -> Result<Option<&[u8]>, SendError> {
        let viewer = self.viewers.get_mut(viewer).ok_or(SendError::UnknownViewer(viewer))?;
        Ok(self.packer.next(&self.world, &self.published, viewer))
    }

    /// Every viewer's outbox. The game's threads can empty them in parallel, each with a [`Packer`](super::Packer).
    ///
    /// Neighbours come together, which on a large server makes this order much quicker than any other.
    pub fn outboxes(&mut self) -> impl ExactSizeIterator<Item = Outbox<'_>> + Send {
        self.viewers.iter_mut().map(|viewer| Outbox { world: &self.world, published: &self.published, viewer })
    }

    /// Takes a packet that a viewer's [`Receiver`](crate::Receiver) made.
    ///
    /// The checksum finds accidents, not forgeries: authentication and encryption are the transport's job. A viewer
    /// that lies here harms only its own picture.
    pub fn receive(&mut self, now: Time, viewer: ViewerId, packet: &[u8]) -> Result<(), PacketError> {
        let viewer = self.viewers.get_mut(viewer).ok_or(PacketError::UnknownViewer(viewer))?;
        let ack = Ack::read(packet, self.world.config.codec(), viewer.session.ok_or(PacketError::MissingBaseline)?)?;
        viewer.stats.ack_bytes += packet.len() as u64;
        if let Err(Replaced) = viewer.delivery.acknowledge(now, self.world.ticks, &ack) {
            viewer.restart(&mut self.changes);
            self.world.apply(&mut self.changes);
        }
        Ok(())
    }

    /// The figures for one connection.
    pub fn stats(&self, viewer: ViewerId) -> Result<ConnectionStats, SendError> {
        Ok(self.viewer(viewer)?.stats())
    }

    /// The figures for one entity on one connection; all zero if the viewer does not hold it.
    pub fn entity_stats(&self, viewer: ViewerId, entity: EntityId) -> Result<EntityStats, SendError> {
        let (viewer, index) = (self.viewer(viewer)?, self.world.index(entity)?);
        Ok(viewer.entity_stats(index).unwrap_or_default())
    }

    fn viewer(&self, viewer: ViewerId) -> Result<&Viewer, SendError> {
        self.viewers.get(viewer).ok_or(SendError::UnknownViewer(viewer))
    }

    fn viewer_mut(&mut self, viewer: ViewerId) -> Result<&mut Viewer, SendError> {
        self.viewers.get_mut(viewer).ok_or(SendError::UnknownViewer(viewer))
    }
}
