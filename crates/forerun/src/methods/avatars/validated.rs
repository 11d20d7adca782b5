//! A wrapper that guarantees that a model's parameters have been validated.

use std::ops::Deref;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::model::InvalidModel;

/// Parameters that have passed the checks in their `TryFrom`. Deserialising runs the same checks. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Validated<T>(Arc<T>);

impl<T> Validated<T> {
    pub(super) fn from_check(problem: Option<&'static str>, parts: T) -> Result<Self, InvalidModel> {
        problem.map_or_else(|| Ok(Self(Arc::new(parts))), |problem| Err(InvalidModel(problem)))
    }
}

impl<T> Deref for Validated<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Serialize> Serialize for Validated<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, to)
    }
}

impl<'de, T: Deserialize<'de> + TryInto<Self, Error = InvalidModel>> Deserialize<'de> for Validated<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from)?.try_into().map_err(D::Error::custom)
    }
}
