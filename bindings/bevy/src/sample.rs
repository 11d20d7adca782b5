//! Reads an entity's state from its components, and gives it to a sender.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use forerun::{EntityId, Kind, SendError, Sender, State};

use crate::clock::Clock;
use crate::space::{Units, in_world};

/// What the game knows of a sent entity besides its `Transform`. All of it is optional, and all helps the prediction.
///
/// Missing velocities are estimated, a frame late. They are in the world's frame, even under a parent.
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Dynamics {
    /// Units a second.
    pub velocity: Option<Vec3>,
    /// Radians a second.
    pub angular_velocity: Option<Vec3>,
    /// The player's controls, in the order of the recording's inputs. Up to 8.
    pub inputs: Vec<f32>,
    /// The [extra numbers](forerun::Replication::extra) that its kind declares. Up to 4.
    pub extras: Vec<f32>,
}

/// Insert it on a sent entity as you move it to a place that it did not travel to. Replicas cut there, with no blend.
///
/// The plugin removes it. A jump that is plainly too far to have been travelled does not need it.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Teleport;

/// Timestamps a sent entity's `Transform` with the time of the latest fixed step, whichever schedule changed it last.
///
/// An entity that only `FixedUpdate` moves does not need this. It is for one that `Update` changes too, as when the
/// mouse turns a player.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct FixedStep;

#[derive(QueryData)]
pub(crate) struct Observed {
    pub transform: Ref<'static, Transform>,
    pub parent: Option<&'static ChildOf>,
    dynamics: Option<&'static Dynamics>,
    is_stepped: Has<FixedStep>,
}

#[derive(SystemParam)]
pub(crate) struct Sampler<'w, 's> {
    pub clock: Res<'w, Clock>,
    units: Res<'w, Units>,
    transforms: Query<'w, 's, (Ref<'static, Transform>, Option<&'static ChildOf>)>,
}

impl Sampler<'_, '_> {
    /// An entity's state in the world's frame, and the time of that state.
    #[inline]
    pub fn sample(&self, observed: &ObservedItem<'_, '_>) -> (forerun::Time, State) {
        let mut transform = *observed.transform;
        let mut is_stepped = observed.is_stepped || self.clock.is_from_step(observed.transform.last_changed());
        if let Some(parent) = observed.parent {
            let (parent, is_parent_stepped) = self.in_world(parent.parent());
            (transform, is_stepped) = (parent * transform, is_stepped || is_parent_stepped);
        }
        let mut state = self.units.state(&transform);
        if let Some(dynamics) = observed.dynamics {
            state = state.with_inputs(&dynamics.inputs).with_extras(&dynamics.extras);
            state.velocity = dynamics.velocity.map(|velocity| self.units.in_metres(velocity).as_vec3().into());
            state.angular_velocity = dynamics.angular_velocity.map(Vec3::into);
        }
        (if is_stepped { self.clock.step_time() } else { self.clock.now }, state)
    }

    /// An entity's scale in the world.
    #[inline]
    pub fn scale(&self, observed: &ObservedItem<'_, '_>) -> Vec3 {
        observed.transform.scale * observed.parent.map_or(Vec3::ONE, |parent| self.in_world(parent.parent()).0.scale)
    }

    /// Whether it has a `Transform`.
    pub fn has(&self, entity: Entity) -> bool {
        self.transforms.contains(entity)
    }

    /// In metres in the world, if it has a `Transform`.
    pub fn position(&self, entity: Entity) -> Option<[f64; 3]> {
        self.has(entity).then(|| self.units.in_metres(self.in_world(entity).0.translation).into())
    }

    /// Also says whether a fixed step moved it or any ancestor.
    pub fn in_world(&self, entity: Entity) -> (Transform, bool) {
        let mut is_stepped = false;
        let transform = in_world(entity, |entity| {
            let (transform, parent) = self.transforms.get(entity).ok()?;
            is_stepped |= self.clock.is_from_step(transform.last_changed());
            Some((*transform, parent.map(ChildOf::parent)))
        });
        (transform, is_stepped)
    }
}

/// Passes one entity's states to a sender: a spawn first, then updates and teleports.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Feed {
    pub id: EntityId,
    pub kind: Kind,
    /// The time of the last state that the sender accepted. `None` until it has been spawned.
    pub fed: Option<forerun::Time>,
    /// Whether its next state is a teleport.
    pub is_cut: bool,
    is_failing: bool,
}

impl Feed {
    pub fn new(id: EntityId, kind: Kind) -> Self {
        Self { id, kind, ..default() }
    }

    /// Says whether the sender took the state.
    #[inline]
    pub fn give(&mut self, entity: Entity, sender: &mut Sender, time: forerun::Time, state: &State) -> bool {
        let outcome = match self.fed {
            None => sender.spawn(time, self.id, self.kind, state),
            Some(fed) if self.is_cut => sender.teleport(time.max(fed), self.id, state),
            Some(fed) if time > fed => sender.update(time, self.id, state),
            // No fixed step has run since the last frame.
            Some(_) => return false,
        };
        match outcome {
            Ok(()) => (self.fed, self.is_cut, self.is_failing) = (self.fed.max(Some(time)), false, false),
            Err(error) => self.fail(entity, &error),
        }
        !self.is_failing
    }

    #[cold]
    fn fail(&mut self, entity: Entity, error: &SendError) {
        if !std::mem::replace(&mut self.is_failing, true) {
            log::warn!("{entity} is not being replicated: {error}");
        }
    }
}

/// Has a sender's game clock follow `Time<Virtual>`.
pub(crate) fn follow_speed(sender: &mut Sender, clock: &Clock) {
    // The clock keeps the speed within range.
    _ = sender.set_speed(clock.before, clock.speed);
}
