//! JSON Lines. Nested objects become dotted keys, and a list of objects gives one row for each.

use serde_json::{Map, Value};

use super::record::{Keys, Record};
use crate::limits;
use crate::log::error::Problem;

pub(super) const ARRAY_HINT: &str = "; if the file is one JSON array, `jq -c '.[]'` gives it one object a line";

/// The most text that one line may expand to. Values outside a list are copied into the row of each object in it.
const MAX_EXPANDED_BYTES: usize = 64 * limits::LINE_BYTES;

/// The rows of one line that are yet to be handed out.
#[derive(Debug, Default)]
pub(super) struct JsonRows {
    shared: Record,
    listed: std::vec::IntoIter<Map<String, Value>>,
}

/// The JSON in a line, without the commas and brackets of an array that was written with one object on each line.
pub(super) fn object_text(line: &str) -> Option<&str> {
    let line = line.trim().trim_end_matches(',');
    let is_list = line.starts_with('[') && line.ends_with(']');
    let inner = line.trim_start_matches(['[', ' ']).trim_end_matches([']', ' ']);
    inner.starts_with('{').then_some(if is_list || !inner.ends_with('}') { line } else { inner })
}

impl JsonRows {
    /// Fills `record` with the first row of `line`.
    pub fn start(&mut self, line: &str, keys: &mut Keys, record: &mut Record) -> Result<(), Problem> {
        record.clear();
        let mut listed = Vec::new();
        match object_text(line).map(serde_json::from_str) {
            Some(Ok(value)) => flatten("", value, keys, record, &mut listed)?,
            Some(Err(error)) => {
                let cause = error.to_string();
                let cause = cause.split(" at line ").next().unwrap_or_default();
                record.split_error = Some(format!("it is not valid JSON ({cause}, near character {})", error.column()));
            }
            None => {}
        }
        if listed.len() * (record.text.len() + 16 * keys.names.len()) > MAX_EXPANDED_BYTES {
            return Err(Problem::limit("the line lists too many objects that share too many values"));
        }
        self.shared.clone_from(record);
        self.listed = listed.into_iter();
        self.next(keys, record).map(drop)
    }

    /// Fills `record` with the line's next row, or returns false if it has no more.
    pub fn next(&mut self, keys: &mut Keys, record: &mut Record) -> Result<bool, Problem> {
        let Some(object) = self.listed.next() else { return Ok(false) };
        record.clone_from(&self.shared);
        flatten("", Value::Object(object), keys, record, &mut Vec::new()).map(|()| true)
    }
}

fn flatten(
    key: &str,
    value: Value,
    keys: &mut Keys,
    record: &mut Record,
    listed: &mut Vec<Map<String, Value>>,
) -> Result<(), Problem> {
    match value {
        // No column has such a name, and a long one would be copied for each key below it.
        _ if key.len() > limits::NAME_BYTES => Ok(()),
        Value::Null => Ok(()),
        Value::String(text) => keys.set(record, key, text.trim()),
        Value::Object(object) => object.into_iter().try_for_each(|(inner, value)| {
            let path = if key.is_empty() { inner } else { format!("{key}.{inner}") };
            flatten(&path, value, keys, record, listed)
        }),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            listed.extend(
                items.into_iter().filter_map(|item| if let Value::Object(object) = item { Some(object) } else { None }),
            );
            Ok(())
        }
        other => keys.set(record, key, &other.to_string()),
    }
}
