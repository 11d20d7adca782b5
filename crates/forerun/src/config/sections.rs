//! The profile's sections that the core reads, and loading a profile.

use std::sync::Arc;

use super::table;
use crate::profile::{Key, Profile, ProfileError, SectionReader};
use crate::protocol::joints::model::JointModel;
use crate::protocol::wire::entropy::EntropyModel;
use crate::protocol::wire::pose;
use crate::protocol::wire::tuning::Coding;
use crate::seams::obstacles::floors::FloorMap;
use crate::seams::predict::learned::LearnedModel;
use crate::seams::predict::sampled::SampleModel;
use crate::values::rig::HAS_RIGS;

/// The coding tables for packet headers.
pub(crate) const HEADER_ENTROPY: Key<EntropyModel> = Key::new("header_odds");
/// A hash of each recording that the profile was fitted on.
pub(crate) const RECORDINGS: Key<Vec<String>> = Key::new("recordings");

/// Format 1 lacks this one.
pub(crate) const JOINTS: Key<Option<Arc<JointModel>>> = Key::checked("joints", |model| model.as_ref()?.fault());

/// The name of the predictor that a kind uses unless the game chooses another.
pub(crate) const PREDICTOR: Key<String> = Key::new("predictor");
pub(crate) const LEARNED: Key<Option<Arc<LearnedModel>>> = Key::checked("learned", |model| model.as_ref()?.fault());
/// Format 1 lacks this one.
pub(crate) const SAMPLES: Key<Option<Arc<SampleModel>>> = Key::checked("samples", |model| pose::fault(model.as_ref()?));
/// Format 1 lacks this one too.
pub(crate) const FLOORS: Key<Arc<Vec<FloorMap>>> = Key::checked("floors", |maps| FloorMap::fault(maps));
/// For the default blender, in m/s².
pub(crate) const FIRMNESS: Key<f32> = Key::new("firmness");
pub(crate) const CODINGS: Key<Vec<Coding>> = Key::checked("codings", |codings| {
    codings.iter().any(|coding| !coding.tuning.is_valid()).then_some("a tuning is out of range")
});

impl Profile {
    /// Reads the bytes of a file that `forerun fit` wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProfileError> {
        Self::read(bytes, read_shared, read_kind)
    }
}

fn read_shared(reader: &mut SectionReader<'_>) -> Result<(), ProfileError> {
    reader.read(&HEADER_ENTROPY)?;
    reader.read(&RECORDINGS)?;
    if HAS_RIGS {
        reader.read_if_present(&JOINTS)?;
    }
    table::SHARED_SECTIONS.iter().try_for_each(|read| read(reader))
}

fn read_kind(reader: &mut SectionReader<'_>) -> Result<(), ProfileError> {
    reader.read(&PREDICTOR)?;
    reader.read(&LEARNED)?;
    reader.read_if_present(&SAMPLES)?;
    reader.read_if_present(&FLOORS)?;
    reader.read(&FIRMNESS)?;
    reader.read(&CODINGS)?;
    table::KIND_SECTIONS.iter().try_for_each(|read| read(reader))
}
