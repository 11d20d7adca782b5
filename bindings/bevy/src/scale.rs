//! Carries an entity's scale in three channels.

use bevy::prelude::*;
use forerun::{Channel, ChannelId, Sender};

use crate::sample::Feed;
use crate::space::{Placer, Spot};
use crate::{Channels, Owned};

/// Each holds the scale in the world less 1. Channels start at zero, so an entity that is never scaled sends nothing.
const NAMES: [&str; 3] = ["scale_x", "scale_y", "scale_z"];
const IDS: [ChannelId; 3] = [ChannelId::named(NAMES[0]), ChannelId::named(NAMES[1]), ChannelId::named(NAMES[2])];
/// Fine enough for a model that was made in centimetres, and so has a scale of 0.01.
const TOLERANCE: f32 = 0.001;

pub(crate) fn channels() -> [(&'static str, Channel); 3] {
    NAMES.map(|name| (name, Channel::Smooth(TOLERANCE)))
}

/// The axis that a channel holds, if it is one of the three.
pub(crate) fn axis(channel: ChannelId) -> Option<usize> {
    IDS.iter().position(|&id| id == channel)
}

pub(crate) fn to_value(scale: f32) -> f64 {
    f64::from(scale) - 1.0
}

fn from_value(value: f64) -> f32 {
    (value + 1.0) as f32
}

/// Gives a sender an entity's scale. `has_warned` is whether a failure has been logged.
pub(crate) fn give(
    (entity, feed): (Entity, &Feed),
    sender: &mut Sender,
    now: forerun::Time,
    scale: Vec3,
    has_warned: &mut bool,
) {
    let outcome = (0..3).try_for_each(|axis| sender.set_channel(now, feed.id, IDS[axis], to_value(scale[axis])));
    if let Some(error) = outcome.err().filter(|_| scale != Vec3::ONE && !std::mem::replace(has_warned, true)) {
        log::warn!("the scale of {entity}, which takes three channels, is not being replicated: {error}");
    }
}

/// The scale in the world at which an entity is drawn. There is none until the sender's has been other than 1, so
/// that a game can scale its replicas itself.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[require(Channels)]
pub(crate) struct DrawnScale(pub Option<Vec3>);

impl DrawnScale {
    /// A new entity's channels and scale, from all that it was sent.
    pub fn first(values: impl Iterator<Item = (ChannelId, f64)>, has_scale: bool) -> (Channels, Self) {
        let mut channels = Channels::default();
        let scale = Self(None).next(values, has_scale, |channel, value| _ = channels.take(channel, value));
        (channels, scale)
    }

    /// What follows it in a frame with these channels. Those that are not the scale go to `other`.
    pub fn next(
        self,
        values: impl Iterator<Item = (ChannelId, f64)>,
        has_scale: bool,
        mut other: impl FnMut(ChannelId, f64),
    ) -> Self {
        let mut scale = self.0.unwrap_or(Vec3::ONE);
        for (channel, value) in values {
            match axis(channel).filter(|_| has_scale) {
                Some(axis) => scale[axis] = from_value(value),
                None => other(channel, value),
            }
        }
        Self((self.0.is_some() || scale != Vec3::ONE).then_some(scale))
    }
}

/// Scales the transforms. It comes before they are placed, since a child's place depends on its parent's scale.
pub(crate) fn draw(
    entities: Query<(Entity, Ref<DrawnScale>, Option<&Owned>, Has<ChildOf>)>,
    parents: Query<&ChildOf>,
    mut placer: Placer,
) {
    let is_scaled = |entity| entities.get(entity).is_ok_and(|(_, scale, ..)| scale.0.is_some());
    placer.place(entities.iter().filter_map(|(entity, scale, owned, is_child)| {
        if owned.is_some_and(|owned| owned.claims_scale || !scale.is_changed()) {
            return None;
        }
        // A scale of 1 in the world must undo a parent's.
        let under_scaled = || (is_child && parents.iter_ancestors(entity).any(is_scaled)).then_some(Vec3::ONE);
        Some((entity, Spot::default().with_scale(Some(scale.0.or_else(under_scaled)?))))
    }));
}
