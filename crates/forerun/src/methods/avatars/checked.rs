//! What both methods need of a stored model.

use std::ops::Deref;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::model::Damage;

/// Parts that have passed their `TryFrom`, as they must on loading too. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Checked<T>(Arc<T>);

impl<T> Checked<T> {
    pub(super) fn unless(fault: Option<&'static str>, parts: T) -> Result<Self, Damage> {
        fault.map_or_else(|| Ok(Self(Arc::new(parts))), |fault| Err(Damage(fault)))
    }
}

impl<T> Deref for Checked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Serialize> Serialize for Checked<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, to)
    }
}

impl<'de, T: Deserialize<'de> + TryInto<Self, Error = Damage>> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from)?.try_into().map_err(D::Error::custom)
    }
}
