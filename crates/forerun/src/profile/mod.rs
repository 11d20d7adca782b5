//! The profile: a file of named sections. This layer stores them, and the layers above say what they mean.

mod document;
mod sections;
pub(crate) mod store;
pub(crate) mod tensors;

use std::sync::Arc;

use serde_json::Value;

#[cfg(feature = "fitting")]
pub(crate) use self::sections::Section;
pub(crate) use self::sections::{Key, SectionReader, Sections};
use crate::values::Kind;
use crate::values::hash::{FNV_START, fnv};

/// The time to build a config grows as the square of the number of kinds.
const MOST_KINDS: usize = 1024;
const KIND_NAME: Key<String> = Key::new("name");

/// What `forerun fit` learned for each kind of entity: a predictor, blender gains, quantiser steps and coding tables.
///
/// It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The sections that belong to no kind.
    pub(crate) shared: Arc<Sections>,
    /// Each kind's name and sections.
    pub(crate) kinds: Arc<[(String, Sections)]>,
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) fingerprint: u64,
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

pub(crate) fn damaged(cause: impl ToString) -> ProfileError {
    ProfileError::Damaged(cause.to_string())
}

/// Reads the sections that this build knows of.
pub(crate) type ReadSections = fn(&mut SectionReader<'_>) -> Result<(), ProfileError>;

impl Profile {
    /// The largest file that is read.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Opens a file. Sections that neither function asks for are skipped.
    pub(crate) fn read(bytes: &[u8], read_shared: ReadSections, read_kind: ReadSections) -> Result<Self, ProfileError> {
        let document = store::read(bytes)?;
        let kinds = document["kinds"].as_array().ok_or_else(|| damaged("invalid type: its kinds are not a list"))?;
        if kinds.len() > MOST_KINDS {
            return Err(damaged(format!("it has more than {MOST_KINDS} kinds")));
        }
        let sections = |object: &Value, read: ReadSections| {
            let mut reader = SectionReader::new(object);
            read(&mut reader).map(|()| reader.finish())
        };
        let mut named = Vec::new();
        for kind in kinds {
            named.push((KIND_NAME.parse(kind)?, sections(kind, read_kind)?));
        }
        let shared = Arc::new(sections(&document, read_shared)?);
        Ok(Self { shared, kinds: named.into(), bytes: bytes.into(), fingerprint: fnv(FNV_START, bytes) })
    }

    /// The bytes of its file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The names of the kinds that it has learned. A trace with no `kind` column gives one empty name.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(|(name, _)| name.as_str())
    }

    /// A hash of its file. Two ends can compare theirs before they connect.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// The sections of `kind`, or else those of the unnamed kind.
    pub(crate) fn for_kind(&self, kind: Kind) -> Option<&Sections> {
        let find = |kind| self.kinds.iter().find(|(name, _)| Kind::named(name) == kind);
        find(kind).or_else(|| find(Kind::UNNAMED)).map(|(_, sections)| sections)
    }

    pub(crate) fn has_only_named_kinds(&self) -> bool {
        !self.kinds.is_empty() && self.kinds().all(|name| !name.is_empty())
    }
}
