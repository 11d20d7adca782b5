//! Lines of `name=value` or `name: value`, as a game's debug log has them.

use super::record::{Keys, Record};
use super::{dates, number, vector};
use crate::log::error::Problem;

const DELIMITERS: [char; 5] = [' ', '\t', ',', ';', '|'];

/// Fills `record` from `line`. Words with no name are keyed by their number among such words.
pub(super) fn split(line: &str, keys: &mut Keys, record: &mut Record) -> Result<(), Problem> {
    record.clear();
    let mut unnamed = 0;
    for (name, value) in pairs(line) {
        match name {
            None => {
                unnamed += 1;
                keys.set(record, &unnamed.to_string(), value)?;
            }
            Some(name) if keys.is_set(record, name) => keys.set(record, &format!("{name}#2"), value)?,
            Some(name) => keys.set(record, name, value)?,
        }
    }
    Ok(())
}

/// How many numbers in `line` have a name.
pub(super) fn named_numbers(line: &str) -> usize {
    let numbers =
        |value| vector::Vector::parse(value).map_or(usize::from(number::is_number(value)), |vector| vector.len);
    pairs(line).filter(|(name, _)| name.is_some()).map(|(_, value)| numbers(value)).sum()
}

fn pairs(mut rest: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches(DELIMITERS);
            if rest.is_empty() {
                return None;
            }
            // Unreal prints a rotator as `P=0 Y=90 R=0`, whose Y must not be taken for a position.
            if let Some(length) = components_length(rest).filter(|_| rest.starts_with('P')) {
                return Some((Some("Rotation"), take(&mut rest, length)));
            }
            let Some((name, after)) = name(rest) else { return Some((None, value(&mut rest))) };
            rest = after;
            match components_length(rest) {
                Some(length) => return Some((Some(name), take(&mut rest, length))),
                // A label such as `Warning:`, or a name with no value.
                None if self::name(rest).is_some() || rest.is_empty() || rest.starts_with(DELIMITERS) => {}
                None => return Some((Some(name), value(&mut rest))),
            }
        }
    })
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(length);
    taken
}

/// The name that `text` starts with, and what follows its `=` or `:`.
fn name(text: &str) -> Option<(&str, &str)> {
    let length = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')?;
    let after = text[length..].trim_start_matches(' ').strip_prefix(['=', ':'])?;
    text.starts_with(char::is_alphabetic).then(|| (&text[..length], after.trim_start_matches(' ')))
}

/// Takes one value off the front of `rest`. It always consumes at least one byte.
fn value<'a>(rest: &mut &'a str) -> &'a str {
    let text = *rest;
    let type_name = text.bytes().take(16).take_while(u8::is_ascii_alphanumeric).count();
    if let Some(length) = vector::bracketed_length(&text[type_name..]) {
        return take(rest, type_name + length);
    }
    for (open, close) in [(b'"', b'"'), (b'\'', b'\''), (b'[', b']')] {
        let inner = || text.bytes().skip(1).take(2 * crate::limits::NAME_BYTES).position(|byte| byte == close);
        if let Some(length) = (text.as_bytes().first() == Some(&open)).then(inner).flatten() {
            return take(rest, length + 2)[1..=length].trim();
        }
    }
    take(rest, word_length(text))
}

/// The length of the first word. A comma before a digit is part of a number, so it does not end the word.
fn word_length(text: &str) -> usize {
    let from = dates::date_before_clock(text).unwrap_or(0);
    let in_number = |at: usize| {
        text[at..].strip_prefix(',').is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
    };
    let mut ends = text[from..].match_indices(DELIMITERS).map(|(at, _)| from + at);
    ends.find(|&at| !in_number(at)).unwrap_or(text.len())
}

/// The length of the `X=1 Y=2 Z=3`, `X=0 Y=0 Z=0 W=1` or `P=0 Y=90 R=0` that `text` starts with.
fn components_length(text: &str) -> Option<usize> {
    ["XYZW", "XYZ", "PYR"].iter().find_map(|letters| {
        let mut rest = text;
        for letter in letters.chars() {
            rest = rest.trim_start_matches([' ', ',']).strip_prefix([letter, letter.to_ascii_lowercase()])?;
            rest = rest.strip_prefix('=')?;
            rest = &rest[word_length(rest)..];
        }
        Some(text.len() - rest.len())
    })
}
