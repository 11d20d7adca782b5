//! The value of `--columns`.

use std::ops::Range;
use std::str::FromStr;

use super::OptionError;
use super::headings::{self, Heading};
use super::roles::{Part, Role};
use crate::log::error::{quote, suggest};
use crate::names;

/// Which column holds what, parsed from `role=column` pairs such as `time=1,position=PosX,input_steer=Steer/127`.
///
/// docs/traces.md lists the roles. A column is a name, a number from 1, or `none`. It may have a minus sign before it,
/// and `*factor` or `/divisor` after it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnMap {
    pub(super) mappings: Vec<Mapping>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mapping {
    /// One role, or each axis of a vector.
    pub roles: Vec<Role>,
    /// The text as typed. The sign and factor are not split off yet, because a column's own name may hold those
    /// characters.
    pub column: String,
}

const GROUPS: [(&str, Part, Range<usize>); 5] = [
    ("position", Part::Position, 0..3),
    ("quaternion", Part::Rotation, 0..4),
    ("euler", Part::Rotation, 0..3),
    ("velocity", Part::Velocity, 0..3),
    ("angular_velocity", Part::AngularVelocity, 0..3),
];

impl FromStr for ColumnMap {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let mut mappings: Vec<Mapping> = Vec::new();
        for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
            let Some((key, column)) = pair.split_once('=').filter(|(_, column)| !column.trim().is_empty()) else {
                return Err(OptionError(format!("{} is not role=column, as in time=1 or x=PosX", quote(pair))));
            };
            let roles = roles(key.trim(), column.trim())?;
            if let Some(twice) = roles.iter().find(|role| mappings.iter().any(|mapping| mapping.roles.contains(role))) {
                return Err(OptionError(format!("{twice} is given twice")));
            }
            mappings.push(Mapping { roles, column: column.trim().to_owned() });
        }
        Ok(Self { mappings })
    }
}

fn roles(key: &str, column: &str) -> Result<Vec<Role>, OptionError> {
    if let Some(input) = key.strip_prefix("input_") {
        names::check_input(input).map_err(|error| OptionError(error.to_string()))?;
        return Ok(vec![Role::Input(input.to_owned())]);
    }
    if let Some(Heading { role: Some(role), .. }) = headings::extra_or_channel(key) {
        names::check_channel(key).map_err(|error| OptionError(error.to_string()))?;
        return Ok(vec![role]);
    }
    let (prefix, name) = key.rsplit_once('.').unwrap_or(("", key));
    let motion = |part, axis| Role::Motion { prefix: prefix.to_owned(), part, axis };
    let mut known: Vec<(&str, Vec<Role>)> = Vec::new();
    if prefix.is_empty() {
        known.extend(
            [("time", Role::Time), ("entity", Role::Entity), ("kind", Role::Kind), ("point", Role::Point)]
                .map(|(name, role)| (name, vec![role])),
        );
    }
    known.extend(GROUPS.map(|(name, part, axes)| (name, axes.map(|axis| motion(part, axis)).collect())));
    for part in Part::ALL {
        known.extend(part.axis_names().iter().enumerate().map(|(axis, name)| (*name, vec![motion(part, axis)])));
    }
    if column == "none" {
        let both =
            (0..4).map(|axis| motion(Part::Rotation, axis)).chain((0..3).map(|axis| motion(Part::YawPitchRoll, axis)));
        known.push(("orientation", both.collect()));
    }
    let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
    known.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, roles)| roles).ok_or_else(|| {
        let (key, close, all) = (quote(key), suggest(name, names.iter().copied()), names.join(", "));
        OptionError(format!(
            "{key} is not a role{close}; the roles are {all}, input_NAME, extra_number_0 to 3, and channel_SORT_NAME, \
             where SORT is smooth, angle, integer, flag or pulse"
        ))
    })
}

impl Mapping {
    pub fn is_none(&self) -> bool {
        self.column == "none"
    }

    /// Splits the text into the column's name and a factor, which includes the sign.
    pub fn name_and_factor(&self) -> (&str, f64) {
        let (text, sign) = self.column.strip_prefix('-').map_or((self.column.as_str(), 1.0), |rest| (rest, -1.0));
        let scaled = text.rfind(['*', '/']).and_then(|at| {
            let number = text[at + 1..].trim().parse::<f64>().ok().filter(|number| number.is_normal())?;
            Some((text[..at].trim(), sign * if text[at..].starts_with('*') { number } else { 1.0 / number }))
        });
        scaled.unwrap_or((text, sign))
    }
}
