//! The named values that travel beside a transform, and the pulses.

use bevy::prelude::*;
use forerun::{Channel, ChannelId, Kind, Sender};

use crate::sample::Feed;

/// An entity's [channels](forerun::Replication::channel). Set them on a sent entity, and read them on its replicas.
///
/// On an [`Owned`](crate::Owned) replica, set those that the [upstream config](crate::ForerunPlugin::with_upstream)
/// declares. Each is the server's until the owner first sets it, and the owner's until it is overruled.
#[derive(Component, Clone, Debug, Default)]
pub struct Channels {
    slots: Vec<Slot>,
    has_warned: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    id: ChannelId,
    value: f64,
    /// By this end's game, and not from a packet.
    is_set: bool,
    is_unsent: bool,
    /// The pulses that have been sent since the last row of a trace.
    #[cfg(feature = "record")]
    unrecorded: f64,
}

/// One of an entity's [pulses](forerun::Channel::Pulse) fired in this frame.
///
/// A client gets it when playback reaches the pulse, and the server when an owner's pulse arrives.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pulsed {
    /// The entity in this world. There is none if it ended with the pulse, as a rocket does, or if replicon has yet to
    /// spawn it.
    pub entity: Option<Entity>,
    /// The entity's kind.
    pub kind: Kind,
    /// Which of its channels.
    pub channel: ChannelId,
    /// Where it is in the world, or where it last was.
    pub transform: Transform,
}

impl Channels {
    /// These with one more set, for a spawn.
    pub fn with(mut self, channel: ChannelId, value: impl Into<f64>) -> Self {
        self.set(channel, value);
        self
    }

    /// Sets a channel to a number or a `bool`, which it then keeps. One that the kind cannot hold is logged.
    pub fn set(&mut self, channel: ChannelId, value: impl Into<f64>) {
        let slot = self.slot(channel);
        (slot.value, slot.is_set, slot.is_unsent) = (value.into(), true, true);
    }

    /// Fires a pulse, up to 255 times in a frame. It is sent even if the entity is despawned in this frame.
    pub fn pulse(&mut self, channel: ChannelId) {
        self.add_pulse(channel);
        self.slot(channel).is_set = true;
    }

    /// A channel's value, as it was set or as it is drawn. There is none for one that has not been set or sent.
    pub fn get(&self, channel: ChannelId) -> Option<f64> {
        self.find(channel).map(|slot| slot.value)
    }

    pub(crate) fn add_pulse(&mut self, channel: ChannelId) {
        let slot = self.slot(channel);
        slot.value = if std::mem::replace(&mut slot.is_unsent, true) { slot.value + 1.0 } else { 1.0 };
    }

    /// Takes a value from a packet, and says whether that is a change.
    pub(crate) fn take(&mut self, channel: ChannelId, value: f64) -> bool {
        let is_change = self.get(channel) != Some(value);
        let slot = self.slot(channel);
        (slot.value, slot.is_set, slot.is_unsent) = (value, false, false);
        is_change
    }

    /// The same, with Bevy told only of a change.
    pub(crate) fn take_into(this: &mut Mut<Self>, channel: ChannelId, value: f64) {
        if this.bypass_change_detection().take(channel, value) {
            this.set_changed();
        }
    }

    pub(crate) fn is_set(&self, channel: ChannelId) -> bool {
        self.find(channel).is_some_and(|slot| slot.is_set)
    }

    /// Gives up those that an owner has set.
    pub(crate) fn unset(&mut self) {
        self.slots.iter_mut().for_each(|slot| (slot.is_set, slot.is_unsent) = (false, false));
    }

    /// Gives a sender every value, and the pulses that it has not had.
    pub(crate) fn give(&mut self, entity: Entity, feed: &Feed, sender: &mut Sender, now: forerun::Time) {
        let (config, mut failure) = (sender.config().clone(), None);
        for (name, channel) in config.channels(feed.kind) {
            let id = ChannelId::named(name);
            let Some(slot) = self.slots.iter_mut().find(|slot| slot.id == id) else { continue };
            if std::mem::take(&mut slot.is_unsent) || channel != Channel::Pulse {
                match sender.set_channel(now, feed.id, id, slot.value) {
                    #[cfg(feature = "record")]
                    Ok(()) if channel == Channel::Pulse => slot.unrecorded += slot.value,
                    Ok(()) => {}
                    Err(error) => failure = failure.or_else(|| (!self.has_warned).then(|| error.to_string())),
                }
            }
        }
        for slot in &mut self.slots {
            if std::mem::take(&mut slot.is_unsent) && slot.is_set && !self.has_warned {
                let declared: Vec<_> = config.channels(feed.kind).map(|(name, _)| name).collect();
                failure = Some(format!("{:?} is not one of its kind's, which are {declared:?}", slot.id));
            }
        }
        if let Some(failure) = failure {
            self.has_warned = true;
            log::warn!("a channel of {entity} is not being replicated: {failure}");
        }
    }

    /// How many of a pulse have been sent since the last call.
    #[cfg(feature = "record")]
    pub(crate) fn take_unrecorded(&mut self, channel: ChannelId) -> f64 {
        let slot = self.slots.iter_mut().find(|slot| slot.id == channel);
        slot.map_or(0.0, |slot| std::mem::take(&mut slot.unrecorded))
    }

    #[cfg(feature = "record")]
    pub(crate) fn forget_unrecorded(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.unrecorded = 0.0);
    }

    fn find(&self, channel: ChannelId) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.id == channel)
    }

    fn slot(&mut self, id: ChannelId) -> &mut Slot {
        let index = self.slots.iter().position(|slot| slot.id == id).unwrap_or_else(|| {
            self.slots.push(Slot { id, ..default() });
            self.slots.len() - 1
        });
        &mut self.slots[index]
    }
}
