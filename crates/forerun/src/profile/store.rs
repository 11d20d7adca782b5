//! The profile's file: safetensors, with one JSON document in its metadata.
//!
//! Long arrays of numbers are stored as tensors, and `{"tensor": NAME}` stands in their place.

use std::collections::HashMap;

use safetensors::tensor::{Metadata, TensorView};
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde_json::Value;

use super::{Profile, ProfileError, damaged};
use crate::values::hash::{FNV_START, fnv};

pub(crate) const VERSION: u32 = 2;
/// The one metadata key. With a second, the file's bytes would depend on a hash map's order.
pub(crate) const KEY: &str = "forerun";

/// The document, with each tensor back in its place.
pub(super) fn read(bytes: &[u8]) -> Result<Value, ProfileError> {
    if bytes.len() > Profile::MAX_BYTES {
        return Err(ProfileError::TooLarge);
    }
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| unreadable(bytes, &error))?;
    let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)).ok_or(ProfileError::Foreign)?;
    let mut metadata: Value = serde_json::from_str(text).map_err(damaged)?;
    let version = match metadata["version"].as_u64().and_then(|version| u32::try_from(version).ok()) {
        Some(found) if found > VERSION => return Err(ProfileError::TooNew { found, supported: VERSION }),
        Some(found @ 1..) => found,
        _ => return Err(damaged("it has no format version")),
    };
    let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
    let mut tensors: HashMap<&str, TensorView<'_>> = file.iter().collect();
    // The text as written is what is checked: JSON libraries differ in how they would write it again.
    let written = text.split_once(r#""profile":"#).and_then(|(_, rest)| rest.rsplit_once(r#","version":"#));
    if written.is_none_or(|(document, _)| envelope(document, version, tensors.values().map(TensorView::data)) != *text)
    {
        return Err(damaged("its checksum does not match"));
    }
    let mut document = metadata["profile"].take();
    inline_tensors(&mut document, &mut tensors)?;
    Ok(document)
}

fn unreadable(bytes: &[u8], error: &SafeTensorError) -> ProfileError {
    let start = format!("{{\"__metadata__\":{{\"{KEY}\"");
    let is_ours = bytes.get(8..).is_some_and(|header| header.iter().zip(start.as_bytes()).all(|(a, b)| a == b));
    match error {
        _ if !is_ours || bytes.len() == 8 => ProfileError::Foreign,
        _ if is_overlong(bytes) == Some(true) => damaged("it has bytes after its end"),
        SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => ProfileError::Truncated,
        _ => damaged(error),
    }
}

/// Whether the file goes on past the last tensor that its header lists.
fn is_overlong(bytes: &[u8]) -> Option<bool> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    Some(serde_json::from_slice::<Metadata>(header).ok()?.data_len() < data.len())
}

/// The document with its version, and a hash of it and of the tensors in any order.
pub(crate) fn envelope<'a>(document: &str, version: u32, tensors: impl Iterator<Item = &'a [u8]>) -> String {
    let start = fnv(FNV_START, document.as_bytes());
    let check = tensors.fold(start, |sum, bytes| sum.wrapping_add(fnv(FNV_START, bytes)));
    format!(r#"{{"check":"{check:016x}","profile":{document},"version":{version}}}"#)
}

/// Each tensor is used once, so that a small file cannot unfold into a large one.
fn inline_tensors(value: &mut Value, tensors: &mut HashMap<&str, TensorView<'_>>) -> Result<(), ProfileError> {
    if let Some(name) = value.get("tensor").and_then(Value::as_str) {
        let tensor = tensors.remove(name).ok_or_else(|| damaged(format!("it lacks the tensor {name}")))?;
        *value = unpack(&tensor)?;
        return Ok(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| inline_tensors(item, tensors)),
        Value::Object(fields) => fields.values_mut().try_for_each(|item| inline_tensors(item, tensors)),
        _ => Ok(()),
    }
}

fn unpack(tensor: &TensorView<'_>) -> Result<Value, ProfileError> {
    fn numbers<const N: usize, T: Into<Value>>(bytes: &[u8], read: fn([u8; N]) -> T) -> Value {
        bytes.as_chunks().0.iter().map(|&chunk| read(chunk)).collect()
    }
    match tensor.dtype() {
        Dtype::I8 => Ok(numbers(tensor.data(), i8::from_le_bytes)),
        Dtype::I16 => Ok(numbers(tensor.data(), i16::from_le_bytes)),
        Dtype::I32 => Ok(numbers(tensor.data(), i32::from_le_bytes)),
        Dtype::F32 => Ok(numbers(tensor.data(), f32::from_le_bytes)),
        other => Err(damaged(format!("it holds a tensor of {other:?}"))),
    }
}
