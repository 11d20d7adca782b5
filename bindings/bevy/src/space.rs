//! Between Bevy's transforms, which are relative to a parent and in the game's units, and metres in the world.

use bevy::ecs::system::SystemParam;
use bevy::math::DVec3;
use bevy::prelude::*;
use forerun::State;

#[derive(Resource, Clone, Copy, Debug)]
pub(crate) struct Units {
    per_metre: f64,
    metres: f64,
}

impl Units {
    pub fn per_metre(units: f32) -> Self {
        Self { per_metre: units.into(), metres: 1.0 / f64::from(units) }
    }

    #[inline]
    pub fn in_metres(self, vector: Vec3) -> DVec3 {
        vector.as_dvec3() * self.metres
    }

    #[inline]
    pub fn in_units(self, metres: [impl Into<f64>; 3]) -> Vec3 {
        let [x, y, z] = metres;
        (DVec3::new(x.into(), y.into(), z.into()) * self.per_metre).as_vec3()
    }

    #[inline]
    pub fn state(self, transform: &Transform) -> State {
        State::at(self.in_metres(transform.translation).into()).with_orientation(transform.rotation.into())
    }

    #[inline]
    pub fn spot(self, position: [f64; 3], orientation: Option<[f32; 4]>) -> Spot {
        Spot { translation: Some(self.in_units(position)), rotation: orientation.map(Quat::from_array), scale: None }
    }
}

/// Where to put something, in the game's units. It keeps its own for each part that is missing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spot {
    translation: Option<Vec3>,
    rotation: Option<Quat>,
    scale: Option<Vec3>,
}

impl Spot {
    pub fn with_scale(self, scale: Option<Vec3>) -> Self {
        Self { scale, ..self }
    }

    #[inline]
    pub fn applied_to(self, transform: Transform) -> Transform {
        Transform {
            translation: self.translation.unwrap_or(transform.translation),
            rotation: self.rotation.unwrap_or(transform.rotation),
            scale: self.scale.unwrap_or(transform.scale),
        }
    }

    /// From a parent's space, whose scale does not count, to the world.
    pub fn out_of(self, parent: &Transform) -> Self {
        Self {
            translation: self.translation.map(|translation| parent.translation + parent.rotation * translation),
            rotation: self.rotation.map(|rotation| parent.rotation * rotation),
            ..self
        }
    }

    pub fn relative_to(self, parent: &Transform) -> Self {
        let back = parent.rotation.inverse();
        // Along an axis that the parent has flattened, any value gives the same place, so long as it is finite.
        let divisor = Vec3::select(parent.scale.cmpeq(Vec3::ZERO), Vec3::ONE, parent.scale);
        Self {
            translation: self.translation.map(|translation| back * (translation - parent.translation) / divisor),
            scale: self.scale.map(|scale| scale / divisor),
            rotation: self.rotation.map(|rotation| back * rotation),
        }
    }
}

/// An entity's transform in the world, given each one's own and its parent. `GlobalTransform` would be a frame old.
pub(crate) fn in_world(
    entity: Entity,
    mut look_up: impl FnMut(Entity) -> Option<(Transform, Option<Entity>)>,
) -> Transform {
    let (mut transform, mut next) = (Transform::IDENTITY, Some(entity));
    while let Some((own, parent)) = next.and_then(&mut look_up) {
        (transform, next) = (own * transform, parent);
    }
    transform
}

/// The same, outside a system.
pub(crate) fn world_transform(world: &World, entity: Entity) -> Transform {
    in_world(entity, |entity| Some((*world.get(entity)?, world.get(entity).map(ChildOf::parent))))
}

/// Moves an entity to a spot in the world, outside a system.
pub(crate) fn place_now(world: &mut World, entity: Entity, spot: Spot) {
    let parent = world.get::<ChildOf>(entity).map(|parent| world_transform(world, parent.parent()));
    let spot = parent.map_or(spot, |parent| spot.relative_to(&parent));
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(spot.applied_to(entity.get().copied().unwrap_or_default()));
    }
}

/// Moves entities to spots in the world.
#[derive(SystemParam)]
pub(crate) struct Placer<'w, 's> {
    transforms: Query<'w, 's, (&'static mut Transform, Option<&'static ChildOf>)>,
    /// Each with its depth, since a parent must be moved before its children.
    children: Local<'s, Vec<(usize, Entity, Spot)>>,
}

impl Placer<'_, '_> {
    pub fn place(&mut self, spots: impl Iterator<Item = (Entity, Spot)>) {
        for (entity, spot) in spots {
            match self.transforms.get_mut(entity) {
                Ok((mut transform, None)) => _ = transform.set_if_neq(spot.applied_to(*transform)),
                Ok((_, Some(_))) => {
                    let depth = std::iter::successors(Some(entity), |&entity| self.look_up(entity)?.1).count();
                    self.children.push((depth, entity, spot));
                }
                Err(_) => {}
            }
        }
        self.children.sort_unstable_by_key(|child| child.0);
        for index in 0..self.children.len() {
            let (_, entity, spot) = self.children[index];
            let Some((_, Some(parent))) = self.look_up(entity) else { continue };
            let spot = spot.relative_to(&in_world(parent, |entity| self.look_up(entity)));
            if let Ok((mut transform, _)) = self.transforms.get_mut(entity) {
                transform.set_if_neq(spot.applied_to(*transform));
            }
        }
        self.children.clear();
    }

    pub fn look_up(&self, entity: Entity) -> Option<(Transform, Option<Entity>)> {
        self.transforms.get(entity).ok().map(|(transform, parent)| (*transform, parent.map(ChildOf::parent)))
    }
}
