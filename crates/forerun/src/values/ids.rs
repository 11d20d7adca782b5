//! The game's names for entities, viewers and kinds.

use std::fmt;

use crate::values::hash::{FNV_START, fnv, fold};

/// The game's own number for an entity. It may be used again once the entity is despawned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub u64);

/// The game's own number for a connection that is sent to: a client or a peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ViewerId(pub u64);

/// A class of entities that move alike and share settings: a trace's `kind` column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind(pub(crate) u32);

impl Kind {
    /// The kind of every entity in a trace with no `kind` column.
    pub const UNNAMED: Self = Self(0);

    /// The kind of this name. Only a 32-bit hash of the name is kept and sent.
    pub const fn named(name: &str) -> Self {
        if name.is_empty() { Self::UNNAMED } else { Self(fold(fnv(FNV_START, name.as_bytes()))) }
    }

    /// Its hash, for storing it or passing it to another language. A name always gives the same one.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The kind with this hash.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", self.0)
    }
}

impl fmt::Display for ViewerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "viewer {}", self.0)
    }
}
