//! Reads a safetensors file. That crate's reader would bring a second copy of the JSON parser to a browser.

use serde_json::Value;

use super::{ProfileError, damaged};

const METADATA: &str = "__metadata__";
/// The one metadata key. With a second, the file's bytes would depend on a hash map's order.
pub(crate) const KEY: &str = "forerun";

pub(super) struct Tensors<'a> {
    /// A tensor's entry is null once it has been taken.
    header: Value,
    data: &'a [u8],
}

/// A tensor's entry in the header.
struct Entry {
    read: fn(&[u8]) -> Value,
    start: usize,
    end: usize,
}

impl<'a> Tensors<'a> {
    /// Also gives the text under [`KEY`].
    pub fn open(bytes: &'a [u8]) -> Result<(Self, String), ProfileError> {
        let start = format!("{{\"{METADATA}\":{{\"{KEY}\"");
        let (length, rest) = bytes.split_first_chunk().ok_or(ProfileError::Foreign)?;
        let is_ours = !rest.is_empty() && rest.iter().zip(start.as_bytes()).all(|(a, b)| a == b);
        let unreadable = |error| if is_ours { error } else { ProfileError::Foreign };
        let parts = u64::from_le_bytes(*length).try_into().ok().and_then(|length| rest.split_at_checked(length));
        let (header, data) = parts.ok_or_else(|| unreadable(ProfileError::Truncated))?;
        let header = str::from_utf8(header).map_err(|_| unreadable(damaged("its header is not UTF-8")))?;
        let mut header: Value = serde_json::from_str(header).map_err(|error| unreadable(damaged(error)))?;
        match header.get_mut(METADATA).and_then(|metadata| metadata.get_mut(KEY)).map(Value::take) {
            Some(Value::String(text)) => Ok((Self { header, data }, text)),
            _ => Err(unreadable(damaged("its metadata is not text"))),
        }
    }

    /// The bytes of each, after checking that together they are as long as the rest of the file.
    pub fn all(&self) -> Result<Vec<&'a [u8]>, ProfileError> {
        let (mut all, mut total, mut is_cut) = (Vec::new(), 0, false);
        for (name, entry) in self.header.as_object().into_iter().flatten().filter(|(name, _)| *name != METADATA) {
            let Entry { start, end, .. } = Entry::new(name, entry)?;
            total += (end - start) as u64;
            is_cut |= end > self.data.len();
            all.push(self.data.get(start..end).unwrap_or_default());
        }
        match total.cmp(&(self.data.len() as u64)) {
            std::cmp::Ordering::Equal if !is_cut => Ok(all),
            std::cmp::Ordering::Greater if is_cut => Err(ProfileError::Truncated),
            std::cmp::Ordering::Less => Err(damaged("it has bytes after its end")),
            _ => Err(damaged("its tensors are out of place")),
        }
    }

    /// A tensor's numbers. Each is given once, so that a small file cannot unfold into a large one.
    pub fn take(&mut self, name: &str) -> Result<Value, ProfileError> {
        let entry = self.header.get_mut(name).map(Value::take).filter(|entry| !entry.is_null());
        let entry = entry.ok_or_else(|| damaged(format!("it lacks the tensor {name}")))?;
        let Entry { read, start, end } = Entry::new(name, &entry)?;
        Ok(read(self.data.get(start..end).ok_or(ProfileError::Truncated)?))
    }
}

impl Entry {
    fn new(name: &str, entry: &Value) -> Result<Self, ProfileError> {
        Self::parse(entry).ok_or_else(|| damaged(format!("the tensor {name} has a bad type, shape or place")))
    }

    fn parse(entry: &Value) -> Option<Self> {
        let (size, read): (usize, fn(&[u8]) -> Value) = match entry.get("dtype")?.as_str()? {
            "I8" => (1, |bytes| numbers(bytes, i8::from_le_bytes)),
            "I16" => (2, |bytes| numbers(bytes, i16::from_le_bytes)),
            "I32" => (4, |bytes| numbers(bytes, i32::from_le_bytes)),
            "F32" => (4, |bytes| numbers(bytes, f32::from_le_bytes)),
            _ => return None,
        };
        let whole = |value: &Value| u32::try_from(value.as_u64()?).ok().map(|whole| whole as usize);
        let mut shape = entry.get("shape")?.as_array()?.iter();
        let length = shape.try_fold(size, |length, side| length.checked_mul(whole(side)?))?;
        let [start, end] = entry.get("data_offsets")?.as_array()?.as_slice() else { return None };
        let (start, end) = (whole(start)?, whole(end)?);
        (end.checked_sub(start)? == length).then_some(Self { read, start, end })
    }
}

fn numbers<const N: usize, T: Into<Value>>(bytes: &[u8], read: fn([u8; N]) -> T) -> Value {
    bytes.as_chunks().0.iter().map(|&chunk| read(chunk)).collect()
}
