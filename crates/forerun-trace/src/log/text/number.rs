//! Numbers as different countries write them.

use crate::log::options::DecimalMark;

/// The decimal marks that a log is known to use. They decide only numbers such as `1,234`, which could be either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::log) struct DecimalMarks {
    point: bool,
    comma: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::log) enum NumberError {
    /// An empty cell, NaN, `null` and the like.
    Missing,
    Invalid,
    /// Its comma could mark decimals or thousands.
    Ambiguous,
}

/// What the text of one number reveals about its decimal mark.
enum Spelling {
    Whole,
    Decimal(char),
    /// The mark appears once, before exactly three digits, so it could separate decimals or thousands.
    Either(char),
}

impl From<DecimalMark> for DecimalMarks {
    fn from(mark: DecimalMark) -> Self {
        Self { point: mark == DecimalMark::Point, comma: mark == DecimalMark::Comma }
    }
}

impl DecimalMarks {
    const BOTH: Self = Self { point: true, comma: true };

    /// The decimal marks that these cells use unambiguously.
    pub fn seen_in<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut marks = Self::default();
        for cell in cells.map(without_name) {
            let seen = match spelling(cell) {
                Spelling::Decimal('.') => &mut marks.point,
                Spelling::Decimal(_) => &mut marks.comma,
                _ => continue,
            };
            *seen = *seen || is_number(cell);
        }
        marks
    }

    pub fn has_comma(self) -> bool {
        self.comma
    }

    pub fn point_is_decimal(self) -> bool {
        self.point || !self.comma
    }

    /// A finite number.
    #[inline]
    pub fn parse(self, cell: &str) -> Result<f64, NumberError> {
        let value = match cell.parse::<f64>() {
            Ok(value) if self.point_is_decimal() => value,
            _ => self.parse_local(without_name(cell.trim()))?,
        };
        match value {
            _ if value.is_finite() => Ok(value),
            _ if value.is_nan() => Err(NumberError::Missing),
            _ => Err(NumberError::Invalid),
        }
    }

    fn parse_local(self, cell: &str) -> Result<f64, NumberError> {
        if is_missing(cell) {
            return Err(NumberError::Missing);
        }
        let decimal = match spelling(cell) {
            Spelling::Whole => '.',
            Spelling::Decimal(mark) => mark,
            Spelling::Either('.') if self.point_is_decimal() => '.',
            Spelling::Either('.') => ',',
            Spelling::Either(_) if self.comma => ',',
            Spelling::Either(_) if self.point => '.',
            Spelling::Either(_) => return Err(NumberError::Ambiguous),
        };
        let unsigned = cell.strip_prefix(SIGNS).unwrap_or(cell);
        let (whole, fraction) = unsigned.split_once(decimal).map_or((unsigned, None), |(a, b)| (a, Some(b)));
        let mut plain = String::from(if cell.starts_with(['-', '−']) { "-" } else { "" });
        for (index, group) in whole.split(GROUP_MARKS).enumerate() {
            let sizes = if index == 0 { 1..=3 } else { 3..=3 };
            if (group.len() < whole.len() && !sizes.contains(&group.len())) || group.starts_with(SIGNS) {
                return Err(NumberError::Invalid);
            }
            plain.push_str(group);
        }
        match fraction {
            Some("") if decimal == ',' => return Err(NumberError::Invalid),
            Some(fraction) => plain.extend([".", fraction]),
            None => {}
        }
        plain.parse().map_err(|_| NumberError::Invalid)
    }
}

const SIGNS: [char; 3] = ['-', '+', '−'];
const GROUP_MARKS: [char; 7] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

fn spelling(cell: &str) -> Spelling {
    let unsigned = cell.trim_start_matches(SIGNS);
    let Some(at) = unsigned.rfind(['.', ',']) else { return Spelling::Whole };
    let (before, after) = (&unsigned[..at], &unsigned[at + 1..]);
    let (mark, other) = if unsigned[at..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let could_be_thousands = (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3;
    match () {
        _ if before.contains(mark) => Spelling::Decimal(other),
        _ if could_be_thousands && digits(before) && digits(after) => Spelling::Either(mark),
        _ => Spelling::Decimal(mark),
    }
}

/// The value of a `name=value` cell, or else the cell.
pub(in crate::log) fn without_name(cell: &str) -> &str {
    let is_name =
        |name: &str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    cell.split_once('=').filter(|(name, _)| is_name(name)).map_or(cell, |(_, value)| value)
}

pub(in crate::log) fn is_missing(cell: &str) -> bool {
    ["", "nan", "-nan", "-nan(ind)", "null", "none", "nil", "na", "n/a", "#n/a"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether the cell is a number with one decimal mark or the other.
pub(in crate::log) fn is_number(cell: &str) -> bool {
    DecimalMarks::BOTH.parse(cell).is_ok()
}

/// A quick test that passes every number, finite or not, and few words.
pub(super) fn looks_numeric(word: &str) -> bool {
    let unsigned = word.trim_start_matches(SIGNS);
    let is_numeral = |byte: u8| byte.is_ascii_digit() || b".,eE+-".contains(&byte);
    (unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') && unsigned.bytes().all(is_numeral))
        || ["nan", "inf", "infinity", "null"].iter().any(|special| special.eq_ignore_ascii_case(unsigned))
}
