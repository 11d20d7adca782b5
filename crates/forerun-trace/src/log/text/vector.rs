//! Vectors in one cell, as engines print them: `(1.0, 2.0, 3.0)`, `X=1 Y=2 Z=3`, `Vec3 { x: 1, y: 2, z: 3 }`.

use super::number;

/// Longer than four doubles with names.
const MAX_BYTES: usize = 200;
const BRACKETS: [(char, char); 4] = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];

/// Two to four components.
#[derive(Debug, Default)]
pub(super) struct Vector<'a> {
    /// Empty where the log gives none.
    pub names: [&'a str; 4],
    pub values: [&'a str; 4],
    pub len: usize,
}

/// If `text` starts with a vector in brackets, its length with the brackets.
pub(super) fn bracketed_length(text: &str) -> Option<usize> {
    let (_, close) = BRACKETS.iter().find(|(open, _)| text.starts_with(*open))?;
    let length = text.bytes().take(MAX_BYTES).position(|byte| char::from(byte) == *close)? + 1;
    Vector::parse(&text[..length]).map(|_| length)
}

impl<'a> Vector<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        if cell.len() > MAX_BYTES {
            return None;
        }
        let bracketed = BRACKETS.iter().find_map(|&(open, close)| {
            let (type_name, inner) = cell.strip_suffix(close)?.split_once(open)?;
            type_name.chars().all(|c| c.is_ascii_alphanumeric() || " _.".contains(c)).then_some(inner)
        });
        let inner = bracketed.unwrap_or(cell).trim();
        // Beside spaces or semicolons, a comma between digits is a decimal mark: (1,5, 2,0, 3,25).
        let commas_separate = !inner.contains([' ', ';']);
        let words = inner.split(|c| c == ' ' || c == ';' || (c == ',' && commas_separate));

        let mut vector = Self::default();
        for word in words.map(|word| word.trim_end_matches(',')).filter(|word| !word.is_empty()) {
            let mut value = word;
            if let Some((name, rest)) = word.split_once(['=', ':']) {
                let name = name.trim_matches(['"', '\'']);
                if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                    return None;
                }
                (*vector.names.get_mut(vector.len)?, value) = (name, rest);
            }
            if !value.is_empty() {
                *vector.values.get_mut(vector.len)? = number::looks_numeric(value).then_some(value)?;
                vector.len += 1;
            }
        }
        // Two bare numbers are more likely one with a decimal comma, or a space between thousands.
        let least = if bracketed.is_some() || !vector.names[1].is_empty() { 2 } else { 3 };
        (vector.len >= least).then_some(vector)
    }
}
