//! Writes a profile's file. docs/profile-format.md is the specification.

use std::collections::HashMap;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Serialize;
use serde_json::{Value, json};

use crate::profile::store::{VERSION, envelope};
use crate::profile::tensors::KEY;
use crate::profile::{ProfileError, damaged};

const SHORTEST_TENSOR: usize = 32;

struct Tensor {
    name: String,
    dtype: Dtype,
    length: usize,
    bytes: Vec<u8>,
}

pub(super) fn write(contents: &impl Serialize) -> Result<Vec<u8>, ProfileError> {
    let mut document = serde_json::to_value(contents).map_err(damaged)?;
    let mut tensors = Vec::new();
    extract_tensors(&mut document, "profile", &mut tensors);
    let metadata = envelope(&document.to_string(), VERSION, tensors.iter().map(|tensor| tensor.bytes.as_slice()));
    let views = tensors.iter().map(|tensor| {
        TensorView::new(tensor.dtype, vec![tensor.length], &tensor.bytes).map(|view| (tensor.name.as_str(), view))
    });
    let views: Vec<_> = views.collect::<Result<_, _>>().map_err(damaged)?;
    safetensors::serialize(views, Some(HashMap::from([(KEY.to_owned(), metadata)]))).map_err(damaged)
}

/// Moves each long array of numbers out of `value` into a tensor.
fn extract_tensors(value: &mut Value, path: &str, tensors: &mut Vec<Tensor>) {
    match value {
        Value::Array(items) => match pack(items) {
            Some((dtype, bytes)) => {
                tensors.push(Tensor { name: path.to_owned(), dtype, length: items.len(), bytes });
                *value = json!({ "tensor": path });
            }
            None => {
                (0..).zip(items).for_each(|(index, item)| extract_tensors(item, &format!("{path}.{index}"), tensors))
            }
        },
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, item)| extract_tensors(item, &format!("{path}.{key}"), tensors))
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
