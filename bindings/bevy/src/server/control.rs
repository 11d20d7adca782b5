//! Entities that the server simulates, and that one client predicts.

use bevy::prelude::*;

use super::ForerunServer;
use super::entities::Sent;
use crate::sample::{Observed, Sampler};
use crate::{ReplicateTransform, viewer_id};

/// Lets this [`Viewer`](crate::Viewer) predict a replicated entity from its own inputs, while the server stays the
/// authority. The viewer's replica becomes [`Controlled`](crate::Controlled).
///
/// Removing this ends that, as does the viewer's despawn. It has no effect while the entity is
/// [`OwnedBy`](crate::OwnedBy) anyone.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Controlling)]
#[require(Control)]
pub struct ControlledBy(pub Entity);

/// The entities that are [`ControlledBy`] a viewer.
#[derive(Component, Debug, Default)]
#[relationship_target(relationship = ControlledBy)]
pub struct Controlling(Vec<Entity>);

/// The number of the last input that the server has applied to an entity that is [`ControlledBy`] a viewer.
///
/// While the entity has this, its controller is sent its exact `Transform` and [`Dynamics`](crate::Dynamics) with the
/// number, as a [`Confirmed`](crate::Confirmed).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LastInput(pub u32);

#[derive(Component, Debug, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct Control {
    /// The controller that the sender has been told of.
    viewer: Option<Entity>,
    next_confirmation: forerun::Time,
}

pub(super) fn follow_controllers(
    mut server: ResMut<ForerunServer>,
    mut entities: Query<
        (&mut Control, Option<&ControlledBy>, Option<&LastInput>, &Sent, Observed),
        With<ReplicateTransform>,
    >,
    sampler: Sampler,
) {
    let (ForerunServer { sender, settings, .. }, clock) = (&mut *server, &*sampler.clock);
    for (mut control, controller, input, sent, observed) in &mut entities {
        let viewer = controller.map(|controller| controller.0);
        if std::mem::replace(&mut control.viewer, viewer).or(viewer).is_none() || sent.owner.is_some() {
            continue;
        }
        // These fail for a state that is not valid, which has been logged.
        _ = sender.set_controller(sent.feed.id, viewer.map(viewer_id));
        if let Some(input) = input.filter(|_| clock.is_tick && control.next_confirmation <= clock.now) {
            let ((time, state), interval) = (sampler.sample(&observed), settings.confirmation_interval);
            _ = sender.confirm(time, sent.feed.id, input.0, &state);
            control.next_confirmation = (control.next_confirmation + interval).max(clock.now + interval / 2);
        }
    }
}
