//! The profile's file: safetensors, with one JSON document in its metadata.
//!
//! Long arrays of numbers are stored as tensors, and `{"tensor": NAME}` stands in their place.

use serde_json::Value;

use super::tensors::Tensors;
use super::{Profile, ProfileError, damaged};
use crate::values::hash::{FNV_START, fnv};

pub(crate) const VERSION: u32 = 2;

/// The document, with each tensor back in its place.
pub(super) fn read(bytes: &[u8]) -> Result<Value, ProfileError> {
    if bytes.len() > Profile::MAX_BYTES {
        return Err(ProfileError::TooLarge);
    }
    let (mut tensors, text) = Tensors::open(bytes)?;
    let mut metadata: Value = serde_json::from_str(&text).map_err(damaged)?;
    let version = match metadata["version"].as_u64().and_then(|version| u32::try_from(version).ok()) {
        Some(found) if found > VERSION => return Err(ProfileError::TooNew { found, supported: VERSION }),
        Some(found @ 1..) => found,
        _ => return Err(damaged("it has no format version")),
    };
    let all = tensors.all()?;
    // The text as written is what is checked: JSON libraries differ in how they would write it again.
    let written = text.split_once(r#""profile":"#).and_then(|(_, rest)| rest.rsplit_once(r#","version":"#));
    if written.is_none_or(|(document, _)| envelope(document, version, all.into_iter()) != text) {
        return Err(damaged("its checksum does not match"));
    }
    let mut document = metadata.get_mut("profile").map(Value::take).unwrap_or_default();
    inline_tensors(&mut document, &mut tensors)?;
    Ok(document)
}

/// The document with its version, and a hash of it and of the tensors in any order.
pub(crate) fn envelope<'a>(document: &str, version: u32, tensors: impl Iterator<Item = &'a [u8]>) -> String {
    let start = fnv(FNV_START, document.as_bytes());
    let check = tensors.fold(start, |sum, bytes| sum.wrapping_add(fnv(FNV_START, bytes)));
    format!(r#"{{"check":"{check:016x}","profile":{document},"version":{version}}}"#)
}

fn inline_tensors(value: &mut Value, tensors: &mut Tensors<'_>) -> Result<(), ProfileError> {
    if let Some(name) = value.get("tensor").and_then(Value::as_str) {
        *value = tensors.take(name)?;
        return Ok(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| inline_tensors(item, tensors)),
        Value::Object(fields) => fields.values_mut().try_for_each(|item| inline_tensors(item, tensors)),
        _ => Ok(()),
    }
}
