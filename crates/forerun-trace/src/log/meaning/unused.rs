//! Warns where a column that went unread may hold something that the trace now lacks.

use std::collections::HashSet;

use super::bodies::Body;
use super::roles::{Part, Role, Roles};
use crate::log::error::{first_of, list};

/// `unused` holds the indices of the unread columns.
pub(super) fn warnings(roles: &Roles, unused: &[usize], bodies: &[Body], is_one_entity: bool) -> Vec<String> {
    let quoted = |index: usize| roles.column(index).quoted();
    // A column that `--columns` turns off was left out on purpose.
    let motion = |&index: &usize| match &roles.headings[index].role {
        Some(role @ Role::Motion { prefix, part, axis }) if !matches!(roles.given(role), Some(None)) => {
            Some((index, prefix.as_str(), *part, *axis))
        }
        _ => None,
    };
    let vectors: Vec<_> = unused.iter().filter_map(motion).collect();
    // Every position has an x and another axis.
    let positions = || vectors.iter().filter(|(_, _, part, _)| *part == Part::Position);
    let has_more_axes: HashSet<&str> =
        positions().filter(|(.., axis)| *axis > 0).map(|(_, prefix, ..)| *prefix).collect();
    let left_out = positions().filter(|(_, prefix, _, axis)| *axis == 0 && has_more_axes.contains(prefix));
    let left_out = list(left_out.map(|&(index, ..)| quoted(index)));

    let is_missed =
        |&&(_, prefix, part, _): &&(usize, &str, Part, usize)| match bodies.iter().find(|body| body.name == prefix) {
            Some(body) => body.lacks(part),
            None => !has_more_axes.contains(prefix) && bodies.iter().all(|body| body.lacks(part)),
        };
    let missed = list(vectors.iter().filter(is_missed).map(|&(index, ..)| quoted(index)));

    let mut warnings = Vec::new();
    if is_one_entity && roles.given(&Role::Entity).is_none() && !unused.is_empty() {
        let others = first_of(unused.iter().map(|&index| quoted(index)), 6);
        warnings.push(format!(
            "all rows were taken for one entity; if a column tells several apart ({others}), pass --columns entity=.."
        ));
    }
    if !left_out.is_empty() {
        warnings.push(format!("the positions at {left_out} were left out; --columns NAME.position=.. reads several"));
    }
    if !missed.is_empty() {
        warnings.push(format!(
            "{missed} went unread, being only part of a vector or a rotation, or named for no position; see --columns"
        ));
    }
    warnings
}
