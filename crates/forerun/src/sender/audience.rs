//! The sender's calls that concern one viewer.

use glam::DVec3;

use super::view::Choice;
use super::viewer::Viewer;
use super::{Interest, Outbox, SendError, Sender};
use crate::config::{shifted, within};
use crate::protocol::PacketError;
use crate::protocol::wire::ack::Reply;
use crate::protocol::wire::schema::Mismatch;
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
        self.world.living(entity)?;
        self.choose(viewer, entity, &|choice, _| (choice.is_shown, choice.is_hidden) = (true, false))
    }

    /// Undoes [`show`](Self::show). If the viewer's interest is [`Interest::Everything`], it also leaves the entity out
    /// of that. To keep an entity secret, [`conceal`](Self::conceal) it.
    pub fn hide(&mut self, viewer: ViewerId, entity: EntityId) -> Result<(), SendError> {
        self.choose(viewer, entity, &|choice, interest| {
            (choice.is_shown, choice.is_hidden) = (false, choice.is_hidden || interest == Interest::Everything);
        })
    }

    /// Keeps an entity and all that rides on it from a viewer, until [`reveal`](Self::reveal) or a despawn.
    ///
    /// No state that is given from now on reaches that viewer. This outranks its interest, [`show`](Self::show),
    /// [`always_visible`](crate::Replication::always_visible) and ownership, and lasts until the viewer is removed.
    pub fn conceal(&mut self, viewer: ViewerId, entity: EntityId) -> Result<(), SendError> {
        self.world.living(entity)?;
        self.choose(viewer, entity, &|choice, _| choice.is_concealed = true)
    }

    /// Undoes [`conceal`](Self::conceal), so that the viewer's interest decides again.
    pub fn reveal(&mut self, viewer: ViewerId, entity: EntityId) -> Result<(), SendError> {
        self.choose(viewer, entity, &|choice, _| choice.is_concealed = false)
    }

    /// Limits the bytes sent to a viewer in any second, to 300 or more. `None` lifts the limit.
    ///
    /// If that is too few, its entities get coarser tolerances, least so for kinds of high priority. Meanwhile the
    /// updates with the most error and the longest wait go first.
    pub fn set_budget(&mut self, viewer: ViewerId, bytes_per_second: Option<u32>) -> Result<(), SendError> {
        if let Some(rate) = bytes_per_second {
            let least = self.world.config.limits().least_packet_size as f64;
            within("budget in bytes a second", rate.into(), least..=u32::MAX.into())?;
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

    /// Takes a packet that a viewer's [`Receiver`](crate::Receiver) made. One that is repeated or late is ignored.
    ///
    /// The checksum finds accidents, not forgeries: authentication and encryption are the transport's job. A viewer
    /// that lies here harms only its own picture.
    pub fn receive(&mut self, now: Time, viewer: ViewerId, packet: &[u8]) -> Result<(), PacketError> {
        let viewer = self.viewers.get_mut(viewer).ok_or(PacketError::UnknownViewer(viewer))?;
        let codec = self.world.config.codec();
        let read = |session: Option<u32>| Reply::read(packet, codec, session.ok_or(PacketError::MissingBaseline)?);
        let reply = match read(viewer.session) {
            Ok(reply) => reply,
            Err(_) if viewer.retired.iter().any(|&session| read(session).is_ok()) => return Ok(()),
            Err(error) => return Err(error),
        };
        viewer.stats.ack_bytes += packet.len() as u64;
        let outcome = match reply {
            Reply::Request(request) => viewer.grant(request, &self.world, &mut self.changes),
            Reply::Ack(ack) => {
                if let Err(discord) = viewer.delivery.acknowledge(now, &self.world, &ack) {
                    viewer.repair(discord, &mut self.changes);
                }
                Ok(())
            }
        };
        self.world.apply(&mut self.changes);
        outcome
    }

    /// The cause of a viewer's last [`PacketError::ConfigMismatch`], which is given once for each kind.
    ///
    /// That kind is kept from the viewer, with all that rides on it, until the viewer is added again.
    pub fn mismatch(&self, viewer: ViewerId) -> Option<&Mismatch> {
        self.viewers.get(viewer)?.view.refused.last()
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

    /// Changes what is chosen for an entity, if it is alive.
    fn choose(
        &mut self,
        viewer: ViewerId,
        entity: EntityId,
        change: &dyn Fn(&mut Choice, Interest),
    ) -> Result<(), SendError> {
        let life = self.world.living(entity).ok().map(|entity| entity.identity.life);
        let view = &mut self.viewer_mut(viewer)?.view;
        life.into_iter().for_each(|life| view.choose(entity, life, change));
        Ok(())
    }

    fn viewer(&self, viewer: ViewerId) -> Result<&Viewer, SendError> {
        self.viewers.get(viewer).ok_or(SendError::UnknownViewer(viewer))
    }

    fn viewer_mut(&mut self, viewer: ViewerId) -> Result<&mut Viewer, SendError> {
        self.viewers.get_mut(viewer).ok_or(SendError::UnknownViewer(viewer))
    }
}
