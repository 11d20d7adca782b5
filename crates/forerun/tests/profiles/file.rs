//! Takes a profile apart and puts it together as docs/profile-format.md says, using nothing of the runtime.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// Fitted on simulated cars. Every later release must open it.
pub const FIXTURE: &[u8] = include_bytes!("../fixtures/cars-v1.profile");
/// The same in format 2, with a model of samples.
pub const SAMPLED_FIXTURE: &[u8] = include_bytes!("../fixtures/cars-v2.profile");

#[derive(Clone)]
pub struct ProfileFile {
    pub version: Value,
    pub document: Value,
    /// Each one's type and bytes, by name.
    pub tensors: BTreeMap<String, (String, Vec<u8>)>,
}

pub fn fnv(bytes: &[u8]) -> u64 {
    fnv_from(0xcbf2_9ce4_8422_2325, bytes)
}

pub fn fnv_from(hash: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

pub fn width(dtype: &str) -> usize {
    dtype.get(1..).and_then(|bits| bits.parse::<usize>().ok()).map_or(1, |bits| (bits / 8).max(1))
}

pub fn safetensors(metadata: &Value, tensors: &BTreeMap<String, (String, Vec<u8>)>) -> Vec<u8> {
    let (mut header, mut data) = (format!("{{\"__metadata__\":{metadata}"), Vec::new());
    for (name, (dtype, bytes)) in tensors {
        let (shape, offsets) = ([bytes.len() / width(dtype)], [data.len(), data.len() + bytes.len()]);
        header += &format!(",{}:{}", json!(name), json!({ "dtype": dtype, "shape": shape, "data_offsets": offsets }));
        data.extend(bytes);
    }
    [&(header.len() as u64 + 1).to_le_bytes(), header.as_bytes(), b"}", &data].concat()
}

impl ProfileFile {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (length, rest) = bytes.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        let mut header: BTreeMap<String, Value> = serde_json::from_slice(header).ok()?;
        let metadata: Value = serde_json::from_str(header.remove("__metadata__")?["forerun"].as_str()?).ok()?;
        let tensor = |(name, entry): (String, Value)| {
            let offset = |end: usize| Some(entry["data_offsets"][end].as_u64()? as usize);
            Some((name, (entry["dtype"].as_str()?.to_owned(), data.get(offset(0)?..offset(1)?)?.to_vec())))
        };
        let tensors = header.into_iter().map(tensor).collect::<Option<_>>()?;
        Some(Self { version: metadata["version"].clone(), document: metadata["profile"].clone(), tensors })
    }

    /// The file, with a checksum that is right for whatever it now holds.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.with_document_text(&self.document.to_string())
    }

    pub fn with_document_text(&self, text: &str) -> Vec<u8> {
        let check = self.tensors.values().fold(fnv(text.as_bytes()), |sum, tensor| sum.wrapping_add(fnv(&tensor.1)));
        let envelope = format!(r#"{{"check":"{check:016x}","profile":{text},"version":{}}}"#, self.version);
        safetensors(&json!({ "forerun": envelope }), &self.tensors)
    }

    /// The document, with each tensor's numbers in its place.
    pub fn lowered(&self) -> Value {
        self.lower(&self.document)
    }

    fn lower(&self, value: &Value) -> Value {
        if let Some((dtype, bytes)) = value["tensor"].as_str().map(|name| &self.tensors[name]) {
            let number = |bytes: &[u8]| match (dtype.as_str(), bytes) {
                ("I8", &[a]) => json!(a as i8),
                ("I16", &[a, b]) => json!(i16::from_le_bytes([a, b])),
                ("I32", &[a, b, c, d]) => json!(i32::from_le_bytes([a, b, c, d])),
                ("F32", &[a, b, c, d]) => json!(f32::from_le_bytes([a, b, c, d])),
                _ => panic!("a tensor of {dtype}"),
            };
            return bytes.chunks(width(dtype)).map(number).collect();
        }
        match value {
            Value::Array(items) => items.iter().map(|item| self.lower(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(key, item)| (key.clone(), self.lower(item))).collect(),
            other => other.clone(),
        }
    }
}
