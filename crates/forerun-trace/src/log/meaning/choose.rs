//! Chooses a log's name columns, the meaning of its wide rows, and its unit of angle. Each guess adds a warning.

use super::bodies::{Body, MAX_RADIANS};
use super::clock::LogSample;
use super::roles::{Column, Role, Roles};
use super::units;
use crate::log::error::{Problem, list, quote};
use crate::log::options::{AngleUnit, ReadOptions, Wide};

/// Words that mark the positions of a wide row as parts of one body.
const POINT_WORDS: [&str; 16] = [
    "head",
    "hmd",
    "headset",
    "hand",
    "controller",
    "left",
    "right",
    "wrist",
    "palm",
    "thumb",
    "finger",
    "hip",
    "hips",
    "foot",
    "joint",
    "bone",
];

/// The columns of the entity, the kind and the point.
pub(super) fn names(roles: &Roles, warnings: &mut Vec<String>) -> Result<[Option<Column>; 3], Problem> {
    let entity = roles.pick(&Role::Entity)?;
    if let Some(chosen) = entity.as_ref().filter(|column| roles.headings[column.index].rank > 0)
        && roles.given(&Role::Entity).is_none()
        && let Some(&other) = roles.candidates(&Role::Entity).iter().find(|&&index| index != chosen.index)
    {
        let (chosen, other) = (chosen.quoted(), roles.column(other).quoted());
        warnings.push(format!(
            "column {chosen} was taken for the entity, not {other}; to change that, pass --columns entity=.."
        ));
    }
    Ok([entity, roles.pick(&Role::Kind)?, roles.pick(&Role::Point)?])
}

/// What the positions of a row are, if it has several.
pub(super) fn wide(
    prefixes: &[String],
    names: &[Option<Column>; 3],
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Option<Wide>, Problem> {
    if prefixes.iter().all(String::is_empty) {
        return Ok(None);
    }
    if prefixes.iter().any(String::is_empty) {
        return Err(Problem::invalid("--columns gives positions both with and without a NAME. before them"));
    }
    let all = list(prefixes.iter().map(|prefix| quote(prefix)));
    let is_point_word = |word: &str| POINT_WORDS.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let wide = match options.wide {
        Some(wide) => wide,
        None if prefixes.iter().any(|prefix| prefix.split('_').any(is_point_word)) => Wide::Points,
        None if names[0].is_none() && prefixes.iter().any(|prefix| prefix.ends_with(|c: char| c.is_ascii_digit())) => {
            warnings
                .push(format!("{all} were taken for entities; if they are tracked points of one, pass --wide points"));
            Wide::Entities
        }
        None => {
            return Err(Problem::ambiguous(format!(
                "each row has several positions: {all}; pass --wide points if they are tracked points of one entity, \
                 --wide entities if each is its own, or --columns position=.. to read one"
            )));
        }
    };
    let (role, column) = if wide == Wide::Points { ("point", &names[2]) } else { ("entity", &names[0]) };
    match column.as_ref().map(Column::quoted) {
        Some(column) => Err(Problem::ambiguous(format!(
            "both column {column} and the positions' names ({all}) name the {role}; pass --columns {role}=none, or change --wide"
        ))),
        None => Ok(Some(wide)),
    }
}

/// Returns the unit for angle columns that do not name one. The flag is true if radians are only a guess, made because
/// the first angles are small.
pub(super) fn angle_unit(
    bodies: &[Body],
    sample: &LogSample,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> (AngleUnit, bool) {
    let columns = || bodies.iter().flat_map(Body::angles);
    let stated = options.angle_unit.or_else(|| columns().find_map(|column| units::angle(&column.unit)));
    if stated.is_some() || columns().next().is_none() {
        return (stated.unwrap_or(AngleUnit::Radians), false);
    }
    let size = |column: &Column, record| Some((sample.marks.parse(column.text(record)).ok()? * column.factor).abs());
    let sizes = columns().flat_map(|column| sample.records.iter().filter_map(move |record| size(column, record)));
    let largest = sizes.fold(0.0, f64::max);
    let (unit, warning) = match (largest > MAX_RADIANS, sample.is_trace) {
        (false, true) => return (AngleUnit::Radians, false),
        (true, true) => (AngleUnit::Radians, "radians, as in any trace; if they are degrees, pass --angle-unit deg"),
        (true, false) => (AngleUnit::Degrees, "degrees; if they are radians, pass --angle-unit rad"),
        (false, false) => (AngleUnit::Radians, "radians; if they are degrees, pass --angle-unit deg"),
    };
    warnings.push(format!("angles reach {largest:.1} in the first rows and were taken for {warning}"));
    (unit, unit == AngleUnit::Radians && !sample.is_trace)
}
