//! The avatar methods' models and features, and what only their training needs.

use std::sync::Arc;

use glam::DVec3;

pub use crate::methods::avatars::ant::{AntParameters, AntReckoning, FORCES};
pub use crate::methods::avatars::avatar::{Avatar, PastMotion, PredictionStep, heading_of, turn_between};
pub use crate::methods::avatars::features::{AvatarFeatures, View};
use crate::methods::avatars::features::{NEIGHBOUR_FEATURES, OWN_FEATURES};
pub use crate::methods::avatars::lwl::{Lwl, LwlTrainingSet, MAX_LWL_FEATURES};
pub use crate::methods::avatars::model::{Answer, InvalidModel, Learner, PhaseModel};
pub use crate::methods::avatars::models::AvatarModels;
pub use crate::methods::avatars::pheromones::{AttractionZone, Diffusion, PHEROMONE_TYPES, Pheromones};
pub use crate::methods::avatars::smart::{SmartParameters, SmartReckoning};
pub use crate::methods::avatars::solve::solve;
pub use crate::methods::avatars::tree::{Tree, TreeNode};
pub use crate::methods::avatars::validated::Validated;
use crate::seams::predict::{Neighbour, NeighbourIndex, Predictor, Scene};
use crate::values::{EntityId, Kind, Placement, Time};

impl AvatarModels {
    /// Every model, as a predictor.
    pub fn predictors(&self) -> impl Iterator<Item = Arc<dyn Predictor>> {
        let smart = self.smart.iter().map(|smart| Arc::new(smart.clone()) as Arc<dyn Predictor>);
        smart.chain(self.ant.iter().map(|ant| Arc::new(ant.clone()) as Arc<dyn Predictor>))
    }
}

impl View {
    /// The name of each feature.
    pub fn feature_names(&self) -> impl Iterator<Item = String> {
        let neighbours =
            (1..=self.neighbours).flat_map(|rank| NEIGHBOUR_FEATURES.map(|name| format!("near{rank}_{name}")));
        OWN_FEATURES.map(String::from).into_iter().chain(neighbours)
    }
}

impl Learner {
    /// In the order of the paper's tables.
    pub const ALL: [Self; 4] = [Self::Mlp, Self::Bagging, Self::Lwl, Self::RepTree];
}

impl Tree {
    /// How many nodes it has.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }
}

/// Positions from a recording, indexed as a sender indexes its entities, so that training sees the same scenes.
#[derive(Clone, Debug, Default)]
pub struct RecordedScene(NeighbourIndex);

impl RecordedScene {
    /// Replaces all the entities in the scene.
    pub fn rebuild(&mut self, view: &View, present: &[(u32, DVec3)]) {
        let member = |&(id, position): &(u32, DVec3)| Neighbour {
            entity: EntityId(id.into()),
            kind: Kind::UNNAMED,
            time: Time::ZERO,
            placement: Placement { position, ..Placement::default() },
        };
        self.0.rebuild(view.first_radius(), present.iter().map(member));
    }

    /// The scene as entity `id` sees it from `position`, without that entity.
    pub fn around(&self, id: u32, position: DVec3) -> Scene<'_> {
        self.0.around(EntityId(id.into()), &Placement { position, ..Placement::default() })
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, Vec2};

    use super::*;

    /// The avatar is at the origin, and is in the crowd itself.
    fn features(view: View, avatar: &Avatar, others: &[DVec2]) -> AvatarFeatures {
        let everybody = [DVec2::ZERO].iter().chain(others).map(|at| DVec3::new(at.x, 0.0, at.y));
        let mut crowd = RecordedScene::default();
        crowd.rebuild(&view, &(0..).zip(everybody).collect::<Vec<_>>());
        view.features(avatar, &crowd.around(0, DVec3::ZERO), 0.1)
    }

    fn feature(view: View, features: &AvatarFeatures, name: &str) -> f32 {
        features[view.feature_names().position(|other| other == name).unwrap()]
    }

    #[test]
    fn an_avatar_sees_the_nearest_within_its_radius_and_angle() {
        let at = |degrees: f64, metres: f64| DVec2::from_angle((180.0 + degrees).to_radians()) * metres;
        let crowd = [at(-39.0, 90.0), at(0.0, 101.0), at(41.0, 2.0), at(180.0, 1.0), at(30.0, 5.0)];
        let avatar = Avatar { facing: Some(Vec2::NEG_X), ..Avatar::default() };
        let seen = |view: View| -> Vec<[f32; 2]> {
            let features = features(view, &avatar, &crowd);
            features[OWN_FEATURES.len()..]
                .chunks(4)
                .map(|near| [near[2].round(), near[3].to_degrees().round()])
                .collect()
        };
        assert_eq!(seen(View { neighbours: 3, ..View::default() }), [[5.0, 30.0], [90.0, -39.0], [100.0, 0.0]]);
        assert_eq!(seen(View { neighbours: 1, radius: 50.0, angle: 2.0 }), [[2.0, 41.0]]);
        assert!(seen(View { neighbours: 0, ..View::default() }).is_empty());
    }

    #[test]
    fn the_last_step_tells_whether_dead_reckoning_held() {
        let view = View::default();
        let held = |velocity: Vec2| {
            let earlier = Some(PastMotion { seconds: 0.5, moved: Vec2::X * 2.0, velocity });
            let avatar = Avatar { velocity: Vec2::X * 4.0, earlier, ..Avatar::default() };
            feature(view, &features(view, &avatar, &[]), "reckoning_held")
        };
        assert_eq!([held(Vec2::new(4.0, 0.1)), held(Vec2::new(4.0, 0.3))], [1.0, 0.0]);
    }
}
