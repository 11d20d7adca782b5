//! The other entities, as a predictor on the sender sees them.

use crate::values::spatial::SpatialIndex;
use crate::values::{EntityId, Kind, Placement, Time};

/// Another entity, at its newest state.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Neighbour {
    /// Which entity.
    pub entity: EntityId,
    /// Its kind.
    pub kind: Kind,
    /// The time of its newest state.
    pub time: Time,
    /// In the world.
    pub placement: Placement,
}

/// Every entity that has a state, indexed by place.
#[derive(Clone, Debug, Default)]
pub(crate) struct NeighbourIndex {
    members: Vec<Neighbour>,
    index: SpatialIndex,
}

impl NeighbourIndex {
    pub fn rebuild(&mut self, sight: f64, members: impl Iterator<Item = Neighbour>) {
        self.members.clear();
        self.members.extend(members);
        self.index.rebuild(sight, (0..).zip(self.members.iter().map(|member| member.placement.position)));
    }

    pub fn around(&self, entity: EntityId, placement: &Placement) -> Scene<'_> {
        Scene { everyone: self, entity, centre: placement.position }
    }
}

/// What is around one entity.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    everyone: &'a NeighbourIndex,
    entity: EntityId,
    centre: glam::DVec3,
}

impl Scene<'_> {
    /// Every entity, this one included.
    pub(crate) fn everyone(&self) -> &[Neighbour] {
        &self.everyone.members
    }

    /// Visits the other entities within `radius` metres, if the predictor has a [`sight`](super::Predictor::sight).
    pub fn neighbours(&self, radius: f64, mut visit: impl FnMut(&Neighbour)) {
        self.everyone.index.within(self.centre, radius, |index, _| {
            let neighbour = &self.everyone.members[index as usize];
            if neighbour.entity != self.entity {
                visit(neighbour);
            }
        });
    }
}
