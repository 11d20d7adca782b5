//! A rig's joints as entities: read on the server, and posed on each client.

use bevy::ecs::entity::{EntityMapper, MapEntities};
use bevy::prelude::*;
use forerun::State;

use crate::client::draw_replicas;
use crate::sample::Sampler;
use crate::server::{BeforeTick, Sent};
use crate::space::{Placer, Units, in_world};
use crate::{ForecastPoint, ForerunClient, ForerunServer, ForerunSystems, Replica};

/// The entities that are the joints of this one's [rig](forerun::Replication::rig), such as a model's bones.
///
/// On a sent entity their transforms are read, and on a [`Replica`] they are set. They may hang anywhere in the
/// hierarchy. A [`ForecastPoint`] that has lost tracking is left out, and so is a joint with no `Transform`.
#[derive(Component, Clone, Debug, Default)]
#[component(map_entities)]
pub struct Skeleton {
    joints: Vec<(usize, Entity)>,
    has_warned: bool,
}

impl Skeleton {
    /// Each joint's index in the rig, with its entity. Some may be left out.
    pub fn new(joints: impl IntoIterator<Item = (usize, Entity)>) -> Self {
        Self { joints: joints.into_iter().collect(), has_warned: false }
    }

    /// The tracked joints' states, in the space of the `entity` that has this but not in its scale.
    pub(crate) fn states<'a>(
        &'a self,
        entity: Entity,
        (sampler, units): (&'a Sampler, Units),
        points: &'a Query<&ForecastPoint>,
    ) -> impl Iterator<Item = (usize, State)> + 'a {
        let root = sampler.in_world(entity).0;
        let is_lost = |point: &ForecastPoint| point.forecast().is_none_or(|forecast| forecast.lost);
        let tracked =
            self.joints.iter().filter(move |&&(_, joint)| sampler.has(joint) && !points.get(joint).is_ok_and(is_lost));
        tracked.map(move |&(index, joint)| {
            let (joint, back) = (sampler.in_world(joint).0, root.rotation.inverse());
            let own = Transform::from_translation(back * (joint.translation - root.translation));
            (index, units.state(&own.with_rotation(back * joint.rotation)))
        })
    }
}

impl MapEntities for Skeleton {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.joints.iter_mut().for_each(|(_, joint)| *joint = mapper.get_mapped(*joint));
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, draw.after(draw_replicas).in_set(ForerunSystems::Draw))
        .add_systems(PostUpdate, send.in_set(BeforeTick).in_set(ForerunSystems::Send));
}

fn send(
    mut server: ResMut<ForerunServer>,
    mut skeletons: Populated<(Entity, &Sent, &mut Skeleton)>,
    points: Query<&ForecastPoint>,
    (sampler, units): (Sampler, Res<Units>),
) {
    for (entity, sent, mut skeleton) in skeletons.iter_mut().filter(|(_, sent, _)| sent.feed.fed.is_some()) {
        let states = skeleton.states(entity, (&sampler, *units), &points);
        if let Err(error) = server.sender.set_joints(sampler.clock.now, sent.feed.id, states)
            && !std::mem::replace(&mut skeleton.has_warned, true)
        {
            log::warn!("not all of the skeleton of {entity} is being replicated: {error}");
        }
    }
}

fn draw(
    client: Res<ForerunClient>,
    skeletons: Populated<(Entity, &Replica, &Skeleton)>,
    units: Res<Units>,
    mut placer: Placer,
) {
    for (entity, replica, skeleton) in &*skeletons {
        let (root, poses) = (in_world(entity, |entity| placer.look_up(entity)), client.receiver().joints(replica.id()));
        placer.place(skeleton.joints.iter().filter_map(|&(index, joint)| {
            let pose = (*poses.get(index)?)?;
            Some((joint, units.spot(pose.position.map(f64::from), pose.orientation).out_of(&root)))
        }));
    }
}
