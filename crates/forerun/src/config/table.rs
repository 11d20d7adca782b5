//! The one table of built-in methods: each name with its constructor, and the profile's sections that they need.

use std::sync::Arc;

use super::ConfigError;
use super::sections::{FIRMNESS, LEARNED};
#[cfg(feature = "avatars")]
use crate::methods::avatars::{model::Learner, models::SECTION as AVATARS};
#[cfg(feature = "forecast")]
use crate::methods::forecast::model::SECTION as FORECAST;
#[cfg(feature = "vehicles")]
use crate::methods::vehicles::{LinearBlending, models::SECTION as VEHICLES};
#[cfg(feature = "vehicle-networks")]
use crate::methods::vehicles::{collisions::Collisions, framework::Framework};
use crate::profile::{Profile, ReadSections, Sections};
use crate::protocol::wire::schema::SAMPLED;
use crate::seams::blend::{Blender, ProjectiveVelocity, Smooth, Snapshot};
use crate::seams::obstacles::Obstacles;
use crate::seams::obstacles::clearance::Outline;
use crate::seams::predict::lookahead::Lookahead;
use crate::seams::predict::{Classical, Prediction, Predictor};

/// What a method is made from.
pub(super) struct Inputs<'a> {
    /// What the profile holds for the kind. It is empty if there is no profile.
    pub sections: &'a Sections,
    pub obstacles: Option<Arc<dyn Obstacles>>,
}

/// Gives `None` if the profile lacks a model that the predictor needs.
type NewPredictor = fn(&Inputs<'_>) -> Option<Prediction>;
type NewBlender = fn(&Sections) -> Arc<dyn Blender>;

const PREDICTORS: &[(&str, NewPredictor)] = &[
    ("hold", |_| fixed(Classical::Hold)),
    ("linear", |_| fixed(Classical::Linear)),
    ("accelerating", |_| fixed(Classical::Accelerating)),
    ("turning", |_| fixed(Classical::Turning)),
    ("adaptive", |_| Some(Prediction::Adaptive)),
    (SAMPLED, |_| Some(Prediction::Adaptive)),
    ("learned", |from| from.sections.get(&LEARNED)?.clone().map(Prediction::Learned)),
    #[cfg(feature = "vehicle-networks")]
    ("fc", |from| fixed(Framework::fc(from.sections.get(&VEHICLES)?)?)),
    #[cfg(feature = "vehicle-networks")]
    ("lstm", |from| fixed(Framework::lstm(from.sections.get(&VEHICLES)?)?)),
    #[cfg(feature = "vehicle-networks")]
    ("framework", |from| fixed(Framework::whole(from.sections.get(&VEHICLES)?, from.obstacles.clone())?)),
    #[cfg(feature = "vehicle-networks")]
    ("collisions", |Inputs { sections, obstacles }| {
        fixed(Collisions::new(sections.get(&VEHICLES)?, sections.get(&LEARNED)?.clone(), obstacles.clone())?)
    }),
    #[cfg(feature = "avatars")]
    ("smart-reptree", |from| fixed(from.sections.get(&AVATARS)?.trained_by(Learner::RepTree)?)),
    #[cfg(feature = "avatars")]
    ("smart-bagging", |from| fixed(from.sections.get(&AVATARS)?.trained_by(Learner::Bagging)?)),
    #[cfg(feature = "avatars")]
    ("smart-lwl", |from| fixed(from.sections.get(&AVATARS)?.trained_by(Learner::Lwl)?)),
    #[cfg(feature = "avatars")]
    ("smart-mlp", |from| fixed(from.sections.get(&AVATARS)?.trained_by(Learner::Mlp)?)),
    #[cfg(feature = "avatars")]
    ("ant", |from| fixed(from.sections.get(&AVATARS)?.ant.clone()?)),
];

const BLENDERS: &[(&str, NewBlender)] = &[
    ("smooth", |sections| Arc::new(sections.get(&FIRMNESS).copied().map_or_else(Smooth::default, Smooth::new))),
    ("snapshot", |_| Arc::new(Snapshot::default())),
    ("projective", |_| Arc::new(ProjectiveVelocity::default())),
    #[cfg(feature = "vehicles")]
    ("path-tracking", |sections| Arc::new(sections.get(&VEHICLES).map(|kind| kind.path_tracking).unwrap_or_default())),
    #[cfg(feature = "vehicles")]
    ("linear", |_| Arc::new(LinearBlending::default())),
];

pub(super) const SHARED_SECTIONS: &[ReadSections] = &[
    #[cfg(feature = "forecast")]
    |reader| reader.read(&FORECAST),
];

pub(super) const KIND_SECTIONS: &[ReadSections] = &[
    #[cfg(feature = "vehicles")]
    |reader| reader.read(&VEHICLES),
    #[cfg(feature = "avatars")]
    |reader| reader.read(&AVATARS),
];

/// The kind's outline, if a method has learned one.
#[cfg(feature = "vehicle-networks")]
pub(super) fn hull(sections: &Sections) -> Option<Box<dyn Outline>> {
    Some(Box::new(sections.get(&VEHICLES)?.collisions.as_ref()?.hull))
}

#[cfg(not(feature = "vehicle-networks"))]
pub(super) fn hull(_: &Sections) -> Option<Box<dyn Outline>> {
    None
}

/// What guesses ahead for so many joints.
#[cfg(feature = "rigs")]
pub(crate) fn lookahead(profile: Option<&Profile>, joints: usize) -> Option<Box<dyn Lookahead>> {
    let builder = crate::methods::forecast::Forecaster::builder(joints);
    Some(Box::new(profile.into_iter().fold(builder, |builder, profile| builder.profile(profile)).build().ok()?))
}

#[cfg(not(feature = "rigs"))]
pub(crate) fn lookahead(_: Option<&Profile>, _: usize) -> Option<Box<dyn Lookahead>> {
    None
}

pub(super) fn predictor_names() -> impl Iterator<Item = &'static str> {
    PREDICTORS.iter().map(|row| row.0)
}

pub(super) fn blender_names() -> impl Iterator<Item = &'static str> {
    BLENDERS.iter().map(|row| row.0)
}

pub(super) fn predictor(name: &str, inputs: &Inputs<'_>) -> Result<Prediction, ConfigError> {
    find("predictor", PREDICTORS, name)?(inputs).ok_or_else(|| ConfigError::MissingModel(name.to_owned()))
}

pub(super) fn blender(name: &str, sections: &Sections) -> Result<Arc<dyn Blender>, ConfigError> {
    Ok(find("blender", BLENDERS, name)?(sections))
}

fn fixed(predictor: impl Predictor + 'static) -> Option<Prediction> {
    Some(Prediction::Fixed(Arc::new(predictor)))
}

pub(super) fn find<T: Copy>(what: &'static str, table: &[(&str, T)], name: &str) -> Result<T, ConfigError> {
    table.iter().find(|row| row.0 == name).map(|row| row.1).ok_or_else(|| {
        let known = table.iter().map(|row| row.0).collect::<Vec<_>>().join(", ");
        ConfigError::UnknownName { what, name: name.to_owned(), known }
    })
}
