//! The profile's file: safetensors, with one JSON document in its metadata.
//!
//! Long arrays of numbers are lifted out of the document into tensors, and `{"tensor": NAME}` stands in their place.

use std::collections::HashMap;

use safetensors::tensor::{Metadata, TensorView};
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::document::Document;
use super::{Profile, ProfileError};
use crate::math::{FNV_START, fnv};

const VERSION: u32 = 1;
/// The one metadata key. With a second, the file's bytes would depend on a hash map's order.
const KEY: &str = "forerun";
const SHORTEST_TENSOR: usize = 32;

struct Tensor {
    name: String,
    dtype: Dtype,
    length: usize,
    bytes: Vec<u8>,
}

fn damaged(cause: impl ToString) -> ProfileError {
    ProfileError::Damaged(cause.to_string())
}

pub(super) fn write(contents: &impl Serialize) -> Result<Vec<u8>, ProfileError> {
    let mut document = serde_json::to_value(contents).map_err(damaged)?;
    let mut tensors = Vec::new();
    lift(&mut document, "profile", &mut tensors);
    let metadata = envelope(&document.to_string(), tensors.iter().map(|tensor| tensor.bytes.as_slice()));
    let views = tensors.iter().map(|tensor| {
        TensorView::new(tensor.dtype, vec![tensor.length], &tensor.bytes).map(|view| (tensor.name.as_str(), view))
    });
    let views: Vec<_> = views.collect::<Result<_, _>>().map_err(damaged)?;
    safetensors::serialize(views, Some(HashMap::from([(KEY.to_owned(), metadata)]))).map_err(damaged)
}

pub(super) fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ProfileError> {
    if bytes.len() > Profile::MAX_BYTES {
        return Err(ProfileError::TooLarge);
    }
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| unreadable(bytes, &error))?;
    let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)).ok_or(ProfileError::Foreign)?;
    let mut metadata: Value = serde_json::from_str(text).map_err(damaged)?;
    match metadata["version"].as_u64().and_then(|version| u32::try_from(version).ok()) {
        Some(found) if found > VERSION => return Err(ProfileError::TooNew { found, supported: VERSION }),
        Some(VERSION) => {}
        _ => return Err(damaged("it has no format version")),
    }
    let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
    let mut tensors: HashMap<&str, TensorView<'_>> = file.iter().collect();
    // The text as written is what is checked: JSON libraries differ in how they would write it again.
    let written = text.split_once(r#""profile":"#).and_then(|(_, rest)| rest.rsplit_once(r#","version":"#));
    if written.is_none_or(|(document, _)| envelope(document, tensors.values().map(TensorView::data)) != *text) {
        return Err(damaged("its checksum does not match"));
    }
    let mut document = metadata["profile"].take();
    lower(&mut document, &mut tensors)?;
    T::deserialize(Document(&document)).map_err(damaged)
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
fn envelope<'a>(document: &str, tensors: impl Iterator<Item = &'a [u8]>) -> String {
    let start = fnv(FNV_START, document.as_bytes());
    let check = tensors.fold(start, |sum, bytes| sum.wrapping_add(fnv(FNV_START, bytes)));
    format!(r#"{{"check":"{check:016x}","profile":{document},"version":{VERSION}}}"#)
}

fn lift(value: &mut Value, path: &str, tensors: &mut Vec<Tensor>) {
    match value {
        Value::Array(items) => match pack(items) {
            Some((dtype, bytes)) => {
                tensors.push(Tensor { name: path.to_owned(), dtype, length: items.len(), bytes });
                *value = json!({ "tensor": path });
            }
            None => (0..).zip(items).for_each(|(index, item)| lift(item, &format!("{path}.{index}"), tensors)),
        },
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, item)| lift(item, &format!("{path}.{key}"), tensors))
        }
        _ => {}
    }
}

/// A long array of numbers, in the narrowest type that holds each exactly.
fn pack(items: &[Value]) -> Option<(Dtype, Vec<u8>)> {
    if items.len() < SHORTEST_TENSOR {
        return None;
    }
    if let Some(integers) = items.iter().map(Value::as_i64).collect::<Option<Vec<_>>>() {
        let fits = |bytes: usize| integers.iter().all(|value| matches!(value >> (8 * bytes - 1), 0 | -1));
        let (dtype, size) = [(Dtype::I8, 1), (Dtype::I16, 2), (Dtype::I32, 4)].into_iter().find(|kind| fits(kind.1))?;
        return Some((dtype, integers.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size)).collect()));
    }
    let single = |item: &Value| item.as_f64().filter(|&value| f64::from(value as f32) == value);
    let floats: Vec<f64> = items.iter().map(single).collect::<Option<_>>()?;
    Some((Dtype::F32, floats.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()))
}

/// Each tensor is used once, so that a small file cannot unfold into a large one.
fn lower(value: &mut Value, tensors: &mut HashMap<&str, TensorView<'_>>) -> Result<(), ProfileError> {
    if let Some(name) = value.get("tensor").and_then(Value::as_str) {
        let tensor = tensors.remove(name).ok_or_else(|| damaged(format!("it lacks the tensor {name}")))?;
        *value = unpack(&tensor)?;
        return Ok(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| lower(item, tensors)),
        Value::Object(fields) => fields.values_mut().try_for_each(|item| lower(item, tensors)),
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
