//! The replicas that this client predicts, the server's word on them, and hiding the corrections.

use bevy::prelude::*;
use forerun::Smoother;

use crate::Dynamics;
use crate::clock::Clock;
use crate::space::Units;

/// This client predicts the replica: the game moves its `Transform` by the player's inputs, and reads [`Confirmed`].
///
/// The plugin inserts it with the `Transform` to start from. The replica's channels and scale still follow the server.
#[derive(Component, Debug)]
#[component(clone_behavior = Ignore)]
pub struct Controlled {
    smoother: Smoother,
    units: Units,
    /// The last confirmation came after a teleport.
    is_cut: bool,
    /// From its `Transform` to where it is drawn.
    pub(super) offset: Transform,
}

/// The server's exact state of a [`Controlled`] replica. Start from it, apply the later inputs again, and call
/// [`Controlled::correct`].
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Confirmed {
    /// The replica.
    pub entity: Entity,
    /// The server's [`LastInput`](crate::LastInput).
    pub input: u32,
    /// The translation and rotation in the world. The scale is the replica's own.
    pub transform: Transform,
    /// What the server's entity had. The velocity is rounded if a metre is not 1 unit.
    pub dynamics: Dynamics,
    /// It has teleported since the last one, so the correction will not be hidden.
    pub is_teleport: bool,
}

/// Put this on a child of a [`Controlled`] replica, and the model and the camera under that child.
///
/// The plugin sets its translation and rotation to hide each correction, and to zero otherwise. It does so in
/// `PostUpdate`, before transforms are propagated.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Smoothed;

impl Controlled {
    pub(super) fn new(units: Units) -> Self {
        Self { smoother: Smoother::new(), units, is_cut: false, offset: Transform::IDENTITY }
    }

    /// Takes the replica's `Transform` from `before` and `after` the game applied its inputs again. The [`Smoothed`]
    /// child then eases from one to the other, as a [`Smoother`] does.
    pub fn correct(&mut self, before: &Transform, after: &Transform) {
        // A transform that is not finite cannot be eased from, and so is a cut too.
        if std::mem::take(&mut self.is_cut)
            || self.smoother.correct(&self.units.state(before), &self.units.state(after)).is_err()
        {
            self.smoother = Smoother::new();
        }
    }
}

/// Tells the game of a replica's newest confirmation.
pub(super) fn confirm(world: &mut World, entity: Entity, confirmed: &forerun::Confirmed) {
    let Some(mut controlled) = world.get_mut::<Controlled>(entity) else { return };
    controlled.is_cut = confirmed.is_teleport;
    let (units, &forerun::Confirmed { input, state, is_teleport, .. }) = (controlled.units, confirmed);
    let dynamics = Dynamics {
        velocity: state.velocity.map(|velocity| units.in_units(velocity)),
        angular_velocity: state.angular_velocity.map(Vec3::from),
        inputs: state.inputs().to_vec(),
        extras: state.extras().to_vec(),
    };
    let own = world.get(entity).copied().unwrap_or_default();
    let transform = units.spot(state.position, state.orientation).applied_to(own);
    world.write_message(Confirmed { entity, input, transform, dynamics, is_teleport });
}

pub(super) fn smooth(
    mut replicas: Query<(&mut Controlled, &Transform), Without<Smoothed>>,
    mut children: Query<(&ChildOf, &mut Transform), With<Smoothed>>,
    (clock, units): (Res<Clock>, Res<Units>),
) {
    for (mut controlled, transform) in &mut replicas {
        let controlled = controlled.bypass_change_detection();
        controlled.offset = controlled.smoother.pose(clock.now, &units.state(transform)).map_or(default(), |pose| {
            units.spot(pose.position, pose.orientation).relative_to(transform).applied_to(Transform::IDENTITY)
        });
    }
    for (parent, mut transform) in &mut children {
        let offset = replicas.get(parent.parent()).map_or(default(), |(controlled, _)| controlled.offset);
        transform.set_if_neq(offset.with_scale(transform.scale));
    }
}
