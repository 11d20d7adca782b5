//! One kind's settings, joined with what the profile learned for it.

use std::sync::Arc;

use crate::blend::{Blender, ProjectiveVelocity, Smooth, Snapshot};
use crate::predict::batch::CurveKind;
use crate::predict::learned::LearnedModel;
use crate::predict::{Classical, Parts, Predictor};
use crate::profile::{KindProfile, Tuning};
use crate::replication::Method;
use crate::wire::odds::Odds;
use crate::{ConfigError, Delay, Replication, avatars, vehicles};

/// About how long an update takes to arrive and be blended in. Delay past this is spare.
const ARRIVAL_S: f32 = 0.1;

#[derive(Debug)]
pub(crate) struct Rules {
    /// Its place in the config.
    pub index: usize,
    pub settings: Replication,
    pub prediction: Prediction,
    pub blender: Arc<dyn Blender>,
    /// Whether the blender may ask for the update before the one drawn. The default one does not.
    pub looks_back: bool,
    pub tuning: Tuning,
    pub odds: Odds,
    /// How much of the time that an update takes to arrive is hidden by the viewers' delay, from 0 to 1.
    pub hindsight: f32,
}

#[derive(Debug)]
pub(crate) enum Prediction {
    /// Whichever classical law has lately done best.
    Adaptive,
    /// The learned model, while it does better than those laws.
    Learned(Arc<LearnedModel>),
    Fixed(Arc<dyn Predictor>),
}

impl Prediction {
    pub fn own(&self) -> Option<&dyn Predictor> {
        match self {
            Self::Adaptive => None,
            Self::Learned(model) => Some(model.as_ref()),
            Self::Fixed(predictor) => Some(predictor.as_ref()),
        }
    }

    /// How many forms of its own enter the contest: the learned model runs with and without its place.
    pub fn variants(&self) -> u8 {
        match self {
            Self::Learned(model) => 1 + u8::from(model.features.place.is_some()),
            _ => 0,
        }
    }

    /// Seconds that a round of the contest lasts: about as long as an update does.
    pub fn round_s(&self) -> f32 {
        match self {
            Self::Learned(model) => 0.25 * model.span,
            _ => 0.15,
        }
    }
}

impl Rules {
    pub fn new(index: usize, settings: &Replication, learned: Option<&KindProfile>) -> Result<Self, ConfigError> {
        let prediction = match (&settings.predictor, learned) {
            (Method::Given(predictor), _) => Prediction::Fixed(Arc::clone(predictor)),
            (Method::Named(name), _) => predictor_named(name, learned, settings)?,
            (Method::Default, Some(profile)) => predictor_named(&profile.predictor, learned, settings)?,
            (Method::Default, None) => Prediction::Adaptive,
        };
        let (blender, looks_back) = match &settings.blender {
            Method::Given(blender) => (Arc::clone(blender), true),
            Method::Named(name) => (blender_named(name, learned)?, name != "smooth"),
            Method::Default => (blender_named("smooth", learned)?, false),
        };
        let name = prediction.own().map_or("adaptive", Predictor::name);
        let coding = learned.and_then(|profile| profile.coding_for(name));
        Ok(Self {
            index,
            settings: settings.clone(),
            tuning: coding.map_or_else(Tuning::default, |coding| coding.tuning),
            odds: coding.map_or_else(Odds::default, |coding| coding.odds.clone()),
            prediction,
            blender: vehicles::kept_clear(blender, learned, settings.obstacles.as_ref()),
            looks_back,
            hindsight: match settings.delay {
                Delay::Fixed(delay) => (delay.as_secs_f32() / ARRIVAL_S).min(1.0),
                Delay::Automatic => 1.0,
            },
        })
    }

    /// What an update with this kind of curve carries.
    pub fn parts(&self, curve: CurveKind) -> Parts {
        match curve {
            CurveKind::Rest => Parts::POSE,
            CurveKind::Classical(law) => law.parts(),
            CurveKind::Own(_) => self.prediction.own().map_or(Parts::VELOCITIES, Predictor::parts),
        }
    }
}

pub(crate) fn predictor_names() -> impl Iterator<Item = &'static str> {
    let classical = Classical::ALL.as_slice().iter().map(Predictor::name);
    let papers = vehicles::PREDICTORS.iter().chain(avatars::PREDICTORS).copied();
    classical.chain(["adaptive", "learned"]).chain(papers)
}

pub(crate) fn blender_names() -> impl Iterator<Item = &'static str> {
    ["smooth", "snapshot", "projective"].into_iter().chain(vehicles::BLENDERS.iter().copied())
}

fn predictor_named(
    name: &str,
    learned: Option<&KindProfile>,
    settings: &Replication,
) -> Result<Prediction, ConfigError> {
    if let Some(law) = Classical::ALL.into_iter().find(|law| law.name() == name) {
        return Ok(Prediction::Fixed(Arc::new(law)));
    }
    let found = match name {
        "adaptive" => Some(Prediction::Adaptive),
        "learned" => learned.and_then(|profile| profile.learned.clone()).map(Prediction::Learned),
        _ if vehicles::PREDICTORS.contains(&name) => learned
            .and_then(|profile| vehicles::predictor(name, profile, settings.obstacles.as_ref()))
            .map(Prediction::Fixed),
        _ if avatars::PREDICTORS.contains(&name) => {
            learned.and_then(|profile| avatars::predictor(name, &profile.avatars)).map(Prediction::Fixed)
        }
        _ => return Err(unknown("predictor", name, predictor_names())),
    };
    found.ok_or_else(|| ConfigError::MissingModel(name.to_owned()))
}

fn blender_named(name: &str, learned: Option<&KindProfile>) -> Result<Arc<dyn Blender>, ConfigError> {
    match name {
        "smooth" => Ok(Arc::new(learned.map_or_else(Smooth::default, |profile| Smooth::new(profile.firmness)))),
        "snapshot" => Ok(Arc::new(Snapshot::default())),
        "projective" => Ok(Arc::new(ProjectiveVelocity::default())),
        _ => vehicles::blender(name, learned.map(|profile| &profile.vehicles))
            .ok_or_else(|| unknown("blender", name, blender_names())),
    }
}

fn unknown(what: &'static str, name: &str, known: impl Iterator<Item = &'static str>) -> ConfigError {
    ConfigError::UnknownName { what, name: name.to_owned(), known: known.collect::<Vec<_>>().join(", ") }
}
