//! The columns besides the pose: inputs, extra numbers and channels.

use std::f64::consts::PI;

use forerun::{Channel, MAX_EXTRAS, MAX_INPUTS, State};

use super::roles::{Column, Role, Roles};
use super::{headings, units};
use crate::Columns;
use crate::channels::{self, SORTS};
use crate::log::error::{Problem, quote};
use crate::log::options::{AngleUnit, ReadOptions};
use crate::log::text::Record;
use crate::log::text::number::{DecimalMarks, NumberError};

#[derive(Default)]
pub(super) struct Values {
    /// Inputs first, then the others in the log's order.
    pub columns: Vec<(Role, Column)>,
    inputs: Vec<String>,
    channels: Vec<(String, Channel)>,
}

impl Values {
    pub fn find(roles: &Roles, options: &ReadOptions) -> Result<Self, Problem> {
        let mut values = Self::default();
        for role in roles.values() {
            let Some(mut column) = roles.pick(&role)? else { continue };
            match &role {
                Role::Input(name) => values.inputs.push(name.clone()),
                Role::Extra(index) if *index >= MAX_EXTRAS => {
                    let (column, last) = (column.quoted(), MAX_EXTRAS - 1);
                    return Err(Problem::limit(format!(
                        "extra numbers go from 0 to {last}, so {column} cannot be {role}"
                    )));
                }
                Role::Channel { sort, name } => {
                    let tolerance = roles.headings[column.index].tolerance;
                    let channel = match SORTS[*sort].1 {
                        Channel::Smooth(_) => Channel::Smooth(tolerance * column.factor.abs() as f32),
                        Channel::Angle(_) => {
                            let (_, unit) = headings::words_and_unit(&column.field.name);
                            if options.angle_unit.or(units::angle(&unit)) == Some(AngleUnit::Degrees) {
                                column.factor *= PI / 180.0;
                            }
                            Channel::Angle(tolerance * column.factor.abs() as f32)
                        }
                        other => other,
                    };
                    values.channels.push((name.clone(), channel));
                }
                _ => {}
            }
            values.columns.push((role, column));
        }
        if values.inputs.len() > MAX_INPUTS {
            return Err(Problem::limit(format!(
                "there are {} inputs, and the limit is {MAX_INPUTS}; leave some out with --columns input_NAME=none",
                values.inputs.len()
            )));
        }
        channels::check_columns(&values.channels).map_err(|error| {
            let message = format!("{error}; leave one out with --columns channel_SORT_NAME=none");
            if error == channels::ChannelError::TooMany { Problem::limit(message) } else { Problem::invalid(message) }
        })?;
        values.columns.sort_by_key(|(role, _)| !matches!(role, Role::Input(_)));
        Ok(values)
    }

    /// `columns` with these inputs and channels.
    pub fn named_in(&self, columns: Columns) -> Columns {
        Columns { inputs: self.inputs.clone(), channels: self.channels.clone(), ..columns }
    }

    /// Returns a state with the record's inputs and extra numbers, each up to the last that is not missing. Its
    /// channels go in `cells`.
    pub fn read(&self, record: &Record, marks: DecimalMarks, cells: &mut Vec<(usize, f64)>) -> Result<State, Problem> {
        let (mut inputs, mut input_count) = ([0.0; MAX_INPUTS], 0);
        let (mut extras, mut extra_count) = ([0.0; MAX_EXTRAS], 0);
        let mut channel = 0;
        cells.clear();
        for (index, (role, column)) in self.columns.iter().enumerate() {
            match (role, number(column, record, marks)?) {
                (Role::Input(_), Some(value)) => (inputs[index], input_count) = (value as f32, index + 1),
                (&Role::Extra(at), Some(value)) => (extras[at], extra_count) = (value as f32, extra_count.max(at + 1)),
                (Role::Channel { .. }, Some(value)) => {
                    channels::check_value(&self.channels[channel], value).map_err(|error| {
                        let (name, text) = (column.quoted(), quote(column.text(record)));
                        Problem::invalid(format!("column {name} holds {text}, but {error}"))
                    })?;
                    cells.push((channel, value));
                }
                _ => {}
            }
            channel += usize::from(matches!(role, Role::Channel { .. }));
        }
        Ok(State::default().with_inputs(&inputs[..input_count]).with_extras(&extras[..extra_count]))
    }
}

fn number(column: &Column, record: &Record, marks: DecimalMarks) -> Result<Option<f64>, Problem> {
    let text = column.text(record);
    let value = match marks.parse(text) {
        Ok(value) => value,
        Err(NumberError::Missing) => return Ok(None),
        Err(_) if text.eq_ignore_ascii_case("true") => 1.0,
        Err(_) if text.eq_ignore_ascii_case("false") => 0.0,
        Err(error) => return Err(column.not_a_number(record, error)),
    };
    Ok(Some(value * column.factor))
}
