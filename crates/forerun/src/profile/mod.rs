//! What `forerun fit` learned.

mod document;
mod store;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::avatars::AvatarModels;
use crate::forecast::ForecastModel;
use crate::math::{FNV_START, fnv};
use crate::predict::learned::LearnedModel;
use crate::tracker::Windows;
use crate::vehicles::VehicleModels;
use crate::wire::odds::Odds;
use crate::wire::quantiser::StepRatios;

/// Building a config takes time as the square of this, and each frame as the number itself.
const MOST_KINDS: usize = 1024;

/// For each kind of entity: a predictor, blender gains, quantiser steps and coding tables. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Profile {
    contents: Arc<Contents>,
    bytes: Arc<[u8]>,
    fingerprint: u64,
}

/// Why bytes are not a usable profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// The bytes are some other kind of file.
    #[error("this is not a forerun profile")]
    Foreign,
    /// The file ends early.
    #[error("the profile is cut short")]
    Truncated,
    /// A later release wrote it.
    #[error("the profile has format version {found}, and this forerun reads up to {supported}; upgrade forerun")]
    TooNew {
        /// The file's version.
        found: u32,
        /// The latest that this release reads.
        supported: u32,
    },
    /// It is larger than [`Profile::MAX_BYTES`].
    #[error("the profile is larger than {} MB", Profile::MAX_BYTES >> 20)]
    TooLarge,
    /// Its contents are not what was written, or do not fit together.
    #[error("the profile is damaged: {0}")]
    Damaged(String),
}

/// `--cfg forerun_without_papers` leaves out the models of `fit --papers`, which are a sixth of the WebAssembly module.
/// A profile that holds them still opens, and their names are unknown.
pub(crate) const HAS_PAPERS: bool = !cfg!(forerun_without_papers);

/// Everything in a profile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// By name.
    pub kinds: Vec<KindProfile>,
    /// For packet headers, which belong to no kind.
    pub header_odds: Odds,
    /// For tracked points.
    #[serde(with = "shared")]
    pub forecast: Option<Arc<ForecastModel>>,
    /// A hash of each recording that it was fitted on.
    pub recordings: Vec<String>,
}

/// What was learned for one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KindProfile {
    /// The trace's `kind`; empty if it had none.
    pub name: String,
    /// The name of the predictor that validated best.
    pub predictor: String,
    /// None if no learned model was kept.
    #[serde(with = "shared")]
    pub learned: Option<Arc<LearnedModel>>,
    /// For the default blender, in m/s².
    pub firmness: f32,
    /// The first serves any predictor that has none of its own.
    pub codings: Vec<Coding>,
    /// The vehicle paper's models and gains.
    pub vehicles: VehicleModels,
    /// The avatar paper's models.
    #[cfg_attr(forerun_without_papers, serde(skip))]
    pub avatars: AvatarModels,
}

/// How updates are made and coded for one predictor.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coding {
    /// The predictor's name.
    pub predictor: String,
    /// The sender's settings.
    pub tuning: Tuning,
    /// The entropy coder's tables.
    pub odds: Odds,
}

/// The fitted numbers that decide when an update is made and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// For the estimates.
    pub windows: Windows,
    /// The quantiser's steps.
    pub steps: StepRatios,
    /// Seconds ahead at which the sender also checks the error in position.
    pub lookahead: f32,
    /// Likewise for orientation.
    pub angle_lookahead: f32,
}

impl Default for Tuning {
    /// Looking about one latency ahead sends an update as soon as it is sure to be needed.
    fn default() -> Self {
        Self { windows: Windows::default(), steps: StepRatios::default(), lookahead: 0.07, angle_lookahead: 0.04 }
    }
}

impl KindProfile {
    /// A kind for which nothing has been learned yet.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            predictor: "adaptive".to_owned(),
            learned: None,
            firmness: crate::blend::Smooth::DEFAULT_FIRMNESS,
            codings: Vec::new(),
            vehicles: VehicleModels::default(),
            avatars: AvatarModels::default(),
        }
    }

    /// The coding fitted for `predictor`, or else the nearest thing.
    pub fn coding_for(&self, predictor: &str) -> Option<&Coding> {
        self.codings.iter().find(|coding| coding.predictor == predictor).or(self.codings.first())
    }

    fn fault(&self) -> Option<&'static str> {
        let is_sound = |tuning: &Tuning| {
            let Windows { velocity, acceleration, trend } = tuning.windows;
            let seconds = [velocity, acceleration, trend, tuning.lookahead, tuning.angle_lookahead];
            seconds.iter().all(|value| (0.0..=100.0).contains(value)) && tuning.steps.is_sound()
        };
        if !self.codings.iter().all(|coding| is_sound(&coding.tuning)) {
            return Some("a tuning is out of range");
        }
        self.learned.as_ref().and_then(|model| model.fault())
    }
}

impl Profile {
    /// The largest file that is read.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Reads the bytes of a file that `forerun fit` wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProfileError> {
        let contents: Contents = store::read(bytes)?;
        if contents.kinds.len() > MOST_KINDS {
            return Err(ProfileError::Damaged(format!("it has more than {MOST_KINDS} kinds")));
        }
        if let Some(fault) = contents.kinds.iter().find_map(KindProfile::fault) {
            return Err(ProfileError::Damaged(fault.to_owned()));
        }
        Ok(Self { contents: Arc::new(contents), bytes: bytes.into(), fingerprint: fnv(FNV_START, bytes) })
    }

    /// The bytes of its file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The names of the kinds that it has learned. A trace with no `kind` column gives one empty name.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.contents.kinds.iter().map(|kind| kind.name.as_str())
    }

    /// A hash of its file. Two ends can compare theirs before they connect.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    #[doc(hidden)]
    pub fn forecast_model(&self) -> Option<&Arc<ForecastModel>> {
        self.contents.forecast.as_ref()
    }

    /// Goes by way of the file's bytes, so that a fitted profile is exactly what a game will load.
    #[doc(hidden)]
    pub fn from_contents(contents: &Contents) -> Result<Self, ProfileError> {
        Self::from_bytes(&store::write(contents)?)
    }

    /// A profile with no file, for trials inside one process.
    #[doc(hidden)]
    pub fn unsaved(contents: Contents) -> Self {
        Self { contents: Arc::new(contents), bytes: Arc::default(), fingerprint: 0 }
    }

    #[doc(hidden)]
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    pub(crate) fn for_kind(&self, kind: Kind) -> Option<&KindProfile> {
        let find = |kind| self.contents.kinds.iter().find(|profile| Kind::named(&profile.name) == kind);
        find(kind).or_else(|| find(Kind::UNNAMED))
    }

    pub(crate) fn has_only_named_kinds(&self) -> bool {
        self.kinds().next().is_some() && self.kinds().all(|name| !name.is_empty())
    }
}

/// Stores a shared model as the model itself.
mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(model: &Option<Arc<T>>, to: S) -> Result<S::Ok, S::Error> {
        model.as_deref().serialize(to)
    }

    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<Arc<T>>, D::Error> {
        Ok(Option::deserialize(from)?.map(Arc::new))
    }
}
