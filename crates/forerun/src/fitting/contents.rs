//! A profile as one struct, which a fit fills in and the tools inspect.

use std::sync::Arc;

use serde::Serialize;

use super::file;
use crate::config::sections::{
    CODINGS, FIRMNESS, FLOORS, HEADER_ENTROPY, JOINTS, LEARNED, PREDICTOR, RECORDINGS, SAMPLES,
};
use crate::methods::avatars::models::{AvatarModels, SECTION as AVATARS};
use crate::methods::forecast::model::{ForecastModel, SECTION as FORECAST};
use crate::methods::vehicles::models::{SECTION as VEHICLES, VehicleModels};
use crate::profile::{Key, Profile, ProfileError, Section, Sections};
use crate::protocol::joints::model::JointModel;
use crate::protocol::wire::entropy::EntropyModel;
use crate::protocol::wire::schema::SAMPLED;
use crate::protocol::wire::tuning::Coding;
use crate::seams::blend::Smooth;
use crate::seams::obstacles::floors::FloorMap;
use crate::seams::predict::learned::LearnedModel;
use crate::seams::predict::sampled::SampleModel;

/// Everything in a profile.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Contents {
    /// By name.
    pub kinds: Vec<KindProfile>,
    /// For packet headers, which belong to no kind.
    #[serde(rename = "header_odds")]
    pub header_entropy: EntropyModel,
    /// For tracked points.
    pub forecast: Option<Arc<ForecastModel>>,
    /// For rigs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joints: Option<Arc<JointModel>>,
    /// A hash of each recording that it was fitted on.
    pub recordings: Vec<String>,
}

/// What was learned for one kind.
#[derive(Clone, Debug, Serialize)]
pub struct KindProfile {
    /// The trace's `kind`; empty if it had none.
    pub name: String,
    /// The name of the predictor of curves that validated best.
    pub predictor: String,
    /// None if no learned model was kept.
    pub learned: Option<Arc<LearnedModel>>,
    /// None if there were too few samples to learn from.
    pub samples: Option<Arc<SampleModel>>,
    /// One for each place that the recordings show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub floors: Arc<Vec<FloorMap>>,
    /// For the default blender, in m/s².
    pub firmness: f32,
    /// The first serves any predictor that has none of its own.
    pub codings: Vec<Coding>,
    /// The vehicle paper's models and gains.
    pub vehicles: VehicleModels,
    /// The avatar paper's models.
    pub avatars: AvatarModels,
}

impl KindProfile {
    /// A kind for which nothing has been learned yet.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            predictor: "adaptive".to_owned(),
            learned: None,
            samples: None,
            floors: Arc::default(),
            firmness: Smooth::DEFAULT_FIRMNESS,
            codings: Vec::new(),
            vehicles: VehicleModels::default(),
            avatars: AvatarModels::default(),
        }
    }

    /// The name of what a game gets unless it chooses.
    pub fn default_predictor(&self) -> &str {
        if self.codings.iter().any(|coding| coding.predictor == SAMPLED) { SAMPLED } else { &self.predictor }
    }

    /// The coding fitted for `predictor`, or else the first.
    pub fn coding_for(&self, predictor: &str) -> Option<&Coding> {
        Coding::for_predictor(&self.codings, predictor)
    }

    fn from_sections(name: &str, sections: &Sections) -> Self {
        Self {
            name: name.to_owned(),
            predictor: cloned(sections, &PREDICTOR),
            learned: cloned(sections, &LEARNED),
            samples: cloned(sections, &SAMPLES),
            floors: cloned(sections, &FLOORS),
            firmness: cloned(sections, &FIRMNESS),
            codings: cloned(sections, &CODINGS),
            vehicles: cloned(sections, &VEHICLES),
            avatars: cloned(sections, &AVATARS),
        }
    }

    fn into_sections(self) -> (String, Sections) {
        let mut sections = Sections::default();
        sections.insert(&PREDICTOR, self.predictor);
        sections.insert(&LEARNED, self.learned);
        sections.insert(&SAMPLES, self.samples);
        sections.insert(&FLOORS, self.floors);
        sections.insert(&FIRMNESS, self.firmness);
        sections.insert(&CODINGS, self.codings);
        sections.insert(&VEHICLES, self.vehicles);
        sections.insert(&AVATARS, self.avatars);
        (self.name, sections)
    }
}

fn cloned<T: Section + Clone + Default>(sections: &Sections, key: &Key<T>) -> T {
    sections.get(key).cloned().unwrap_or_default()
}

#[doc(hidden)]
impl Profile {
    /// Writes the file and reads it back, so that a fitted profile is exactly what a game will load.
    pub fn from_contents(contents: &Contents) -> Result<Self, ProfileError> {
        Self::from_bytes(&file::write(contents)?)
    }

    /// A profile with no file, for trials inside one process.
    pub fn unsaved(contents: Contents) -> Self {
        let mut shared = Sections::default();
        shared.insert(&HEADER_ENTROPY, contents.header_entropy);
        shared.insert(&FORECAST, contents.forecast);
        shared.insert(&JOINTS, contents.joints);
        shared.insert(&RECORDINGS, contents.recordings);
        let kinds = contents.kinds.into_iter().map(KindProfile::into_sections).collect();
        Self { shared: Arc::new(shared), kinds, bytes: Arc::default(), fingerprint: 0 }
    }

    /// A copy of everything in it.
    pub fn contents(&self) -> Contents {
        Contents {
            kinds: self.kinds.iter().map(|(name, sections)| KindProfile::from_sections(name, sections)).collect(),
            header_entropy: cloned(&self.shared, &HEADER_ENTROPY),
            forecast: cloned(&self.shared, &FORECAST),
            joints: cloned(&self.shared, &JOINTS),
            recordings: cloned(&self.shared, &RECORDINGS),
        }
    }

    /// What it has learned of tracked points.
    pub fn forecast_model(&self) -> Option<&Arc<ForecastModel>> {
        self.shared.get(&FORECAST)?.as_ref()
    }
}
