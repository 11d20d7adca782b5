//! Decides what a table's columns mean, then turns each record into states.

use std::collections::HashSet;

use forerun::{State, Time};

use super::axes::Axes;
use super::bodies::{Body, Conversion};
use super::clock::{self, Clock, LogSample};
use super::roles::{Column, Part, Role, Roles};
use super::values::Values;
use super::{choose, units, unused};
use crate::log::error::Problem;
use crate::log::options::{Frame, ReadOptions, Wide};
use crate::log::text::number::{self, DecimalMarks};
use crate::log::text::{Record, Table};
use crate::log::{ColumnUse, Understanding};
use crate::write::TrackLabel;
use crate::{Columns, OrientationColumns, names};

pub(in crate::log) struct Decoder {
    clock: Clock,
    /// Entity, kind and point.
    names: [Option<Column>; 3],
    values: Values,
    bodies: Vec<Body>,
    wide: Option<Wide>,
    conversion: Conversion,
    /// For a table with fixed columns: how many cells a row must have, and how many it may.
    widths: Option<(usize, usize)>,
    /// What was assumed.
    pub warnings: Vec<String>,
    pub understanding: Understanding,
}

/// What one record holds.
#[derive(Default)]
pub(in crate::log) struct Decoded {
    pub time: Time,
    /// For each body that has a position, its index and its state.
    pub states: Vec<(usize, State)>,
    /// The channels that it gives, by their index in the decoder's columns.
    pub cells: Vec<(usize, f64)>,
}

impl Decoder {
    pub fn new(table: &Table, options: &ReadOptions) -> Result<Self, Problem> {
        let mut roles = Roles::new(table, options)?;
        if !table.has_names() && options.columns.mappings.is_empty() {
            return Err(Problem::ambiguous(format!(
                "it has no header, so say which column is which, as in --columns time=1,entity=2,position=3; {}",
                roles.overview()
            )));
        }
        let mut warnings = Vec::new();
        let axes = options.axes.unwrap_or(Axes::Y_UP);
        let time = clock::find_column(&roles, table, options)?;
        let names = choose::names(&roles, &mut warnings)?;
        let values = Values::find(&roles, options)?;
        let prefixes = roles.resolve_prefixes();
        let wide = choose::wide(&prefixes, &names, options, &mut warnings)?;
        let mut bodies =
            prefixes.iter().map(|prefix| Body::find(&roles, prefix, axes)).collect::<Result<Vec<_>, _>>()?;
        if options.velocity_frame == Frame::Body && bodies.iter().all(|body| body.lacks(Part::Rotation)) {
            return Err(Problem::invalid("--velocity-frame body needs an orientation, and no column gives one"));
        }

        let is_named = |column: Option<&Column>, name: &str| {
            column.is_some_and(|column| column.field.name.eq_ignore_ascii_case(name))
        };
        let is_trace = options.axes.is_none()
            && is_named(time.as_ref(), "time")
            && is_named(names[0].as_ref(), "entity")
            && is_named(bodies[0].position[0].as_ref(), "x");
        let records = table.sample();
        let numeric = || {
            bodies.iter().flat_map(Body::columns).chain(&time).chain(values.columns.iter().map(|(_, column)| column))
        };
        let cells = numeric().flat_map(|column| records.iter().map(|record| column.text(record)));
        let marks = options.decimal.map_or_else(|| DecimalMarks::seen_in(cells), DecimalMarks::from);

        let sample = LogSample { records, names: names.iter().flatten().collect(), marks, is_trace };
        let clock = Clock::new(time, &roles, &sample, options, &mut warnings)?;
        let (angle_unit, radians_guessed) = choose::angle_unit(&bodies, &sample, options, &mut warnings);
        let named_unit = bodies[0].position.iter().flatten().find_map(|column| units::metres_in(&column.unit));
        let metres = options.unit.or(named_unit).unwrap_or(axes.default_unit_metres());
        if options.axes.is_none() && !is_trace {
            let unit = if options.unit.or(named_unit).is_none() {
                ", in metres; if not, pass --axes or --unit"
            } else {
                "; if not, pass --axes"
            };
            warnings.push(format!("positions were taken as {axes}{unit}"));
        }
        bodies.iter_mut().for_each(|body| body.apply_units(options, metres, angle_unit));

        let euler_order = options.euler_order.unwrap_or(axes.yaw_pitch_roll());
        let conversion = Conversion { marks, axes, euler_order, frame: options.velocity_frame, radians_guessed };
        let understanding = Understanding {
            time: clock.describe(),
            axes: axes.to_string(),
            unit_m: metres,
            angles: bodies.iter().flat_map(Body::angles).next().map(|_| format!("{angle_unit:?}").to_lowercase()),
            decimal_comma: marks.has_comma(),
            ..Understanding::default()
        };
        let mut decoder =
            Self { clock, names, values, bodies, wide, conversion, widths: None, warnings, understanding };
        let unused = decoder.record_column_uses(table);
        let is_one_entity = decoder.names[0].is_none() && wide.is_none();
        decoder.warnings.extend(unused::warnings(&roles, &unused, &decoder.bodies, is_one_entity));
        Ok(decoder)
    }

    /// Each column that is read, with its role.
    fn uses(&self) -> Vec<(Role, &Column)> {
        let mut uses: Vec<(Role, &Column)> = self.clock.columns().map(|column| (Role::Time, column)).collect();
        let named = [Role::Entity, Role::Kind, Role::Point].into_iter().zip(&self.names);
        uses.extend(named.filter_map(|(role, column)| Some((role, column.as_ref()?))));
        uses.extend(self.bodies.iter().flat_map(|body| body.uses(self.conversion.axes)));
        uses.extend(self.values.columns.iter().map(|(role, column)| (role.clone(), column)));
        uses
    }

    /// Lists the columns that are used and those that are not, and returns the indices of the latter.
    fn record_column_uses(&mut self, table: &Table) -> Vec<usize> {
        let uses = self.uses();
        let width = |last: Option<usize>| last.map_or(0, |cell| cell + 1);
        let needed = width(uses.iter().map(|(_, column)| column.field.cell).max());
        let widths = table.is_delimited().then(|| (needed, width(table.fields.last().map(|field| field.cell))));
        let used: HashSet<usize> = uses.iter().map(|(_, column)| column.index).collect();
        let holds_anything = |cell| table.sample().iter().any(|record| !record.cell(cell).is_empty());
        let unused = table
            .fields
            .iter()
            .enumerate()
            .filter(|(index, field)| !used.contains(index) && holds_anything(field.cell));
        let unused: Vec<usize> = unused.map(|(index, _)| index).collect();
        self.understanding.columns = uses
            .iter()
            .map(|(role, column)| ColumnUse { role: role.to_string(), column: column.field.name.clone() })
            .collect();
        self.understanding.unused = unused.iter().map(|&index| table.fields[index].name.clone()).collect();
        self.widths = widths;
        unused
    }

    /// The columns of a trace that can hold any of this log's states.
    pub fn columns(&self) -> Columns {
        let mut kinds = self.bodies.iter().map(|body| body.orientation_columns(&self.conversion));
        let first = kinds.next().unwrap_or_default();
        self.values.named_in(Columns {
            flat: self.bodies.iter().all(|body| body.position[self.conversion.axes.up()].is_none()),
            orientation: if kinds.all(|kind| kind == first) { first } else { OrientationColumns::Quaternion },
            velocity: self.bodies.iter().any(|body| !body.lacks(Part::Velocity)),
            angular_velocity: self.bodies.iter().any(|body| !body.lacks(Part::AngularVelocity)),
            ..Columns::default()
        })
    }

    fn names<'r>(&self, record: &'r Record) -> [&'r str; 3] {
        self.names
            .each_ref()
            .map(|column| column.as_ref().map_or("", |column| names::unescape(record.cell(column.field.cell))))
    }

    /// The entity, kind and point that the body at `index` belongs to in `record`.
    pub fn label<'r>(&'r self, record: &'r Record, index: usize) -> TrackLabel<'r> {
        let [entity, kind, point] = self.names(record);
        let entity = if self.names[0].is_some() { entity } else { "0" };
        match self.wide {
            None => TrackLabel { entity, kind, point },
            Some(Wide::Points) => TrackLabel { entity, kind, point: &self.bodies[index].name },
            Some(Wide::Entities) => TrackLabel { entity: &self.bodies[index].name, kind, point },
        }
    }

    pub fn decode(&mut self, record: &Record, decoded: &mut Decoded) -> Result<(), Problem> {
        decoded.states.clear();
        self.check_shape(record)?;
        for (index, body) in self.bodies.iter().enumerate() {
            decoded.states.extend(body.state(record, &self.conversion)?.map(|state| (index, state)));
        }
        let names = self.names(record);
        if !decoded.states.is_empty() || matches!(self.clock, Clock::Rows { .. }) && self.widths.is_some() {
            decoded.time = self.clock.time(record, names, self.conversion.marks)?;
        }
        if decoded.states.is_empty() {
            return Ok(());
        }
        if let Some(column) = self.names[0].as_ref().filter(|_| names[0].is_empty()) {
            return Err(Problem::invalid(format!("column {}, which names the entity, is empty", column.quoted())));
        }
        let values = self.values.read(record, self.conversion.marks, &mut decoded.cells)?;
        for (_, state) in &mut decoded.states {
            *state = state.with_inputs(values.inputs()).with_extras(values.extras());
            state.validate().map_err(|error| Problem::invalid(error.to_string()))?;
        }
        Ok(())
    }

    fn check_shape(&self, record: &Record) -> Result<(), Problem> {
        match (&record.split_error, self.widths) {
            (Some(split_error), _) => Err(Problem::invalid(split_error)),
            (_, Some((needed, _))) if record.len() < needed => {
                Err(Problem::invalid(format!("the row has {} cells, and {needed} are needed", record.len())))
            }
            (_, Some((_, width))) if record.filled() > width => Err(Problem::invalid(format!(
                "the row has {} cells, but the table has {width} columns; a decimal comma or a name with the separator in it needs quotes",
                record.filled()
            ))),
            _ => Ok(()),
        }
    }

    /// How many cells a row needs to reach the last column that is used.
    pub fn needed_cells(&self) -> usize {
        self.widths.map_or(0, |(needed, _)| needed)
    }

    /// Whether a record that could not be decoded may have been cut short, as when it ends in `-`, `1e` or `(1, 2`.
    pub fn may_be_cut(&self, record: &Record) -> bool {
        let last = record.cells().last().unwrap_or_default();
        let is_start_of_value =
            !number::is_number(last) && !last.contains(|c: char| c.is_alphabetic() && !"eE".contains(c));
        record.split_error.is_some() || self.widths.is_none() || is_start_of_value
    }

    /// Whether a record that could not be decoded is some other text, such as a title or a log message.
    pub fn is_other_text(&self, record: &Record) -> bool {
        let is_number = |column: &Column| number::is_number(column.text(record));
        let within_reach = self.bodies.iter().take(record.len());
        let has_position = within_reach.flat_map(|body| body.position.iter().flatten()).any(is_number);
        let has_time = self.clock.columns().any(|column| column.text(record).starts_with(|c: char| c.is_ascii_digit()));
        let is_short = record.len() < self.needed_cells();
        record.split_error.is_none() && !has_position && (is_short || !has_time)
    }

    /// How many records of `sample` are rows that cannot be read, and how many are rows at all.
    pub fn count_bad_rows(&mut self, sample: &[Record]) -> (usize, usize) {
        let (clock, mut decoded) = (self.clock.clone(), Decoded::default());
        let rows: Vec<&Record> = sample.iter().filter(|record| !self.is_other_text(record)).collect();
        let bad = rows.iter().filter(|record| self.decode(record, &mut decoded).is_err()).count();
        self.clock = clock;
        (bad, rows.len())
    }

    /// The flag that reads the log without the column that `problem` is in.
    pub fn remedy(&self, problem: &Problem) -> Option<String> {
        let (role, _) = self.uses().into_iter().find(|(_, column)| Some(column.index) == problem.field)?;
        let group = |prefix: &str, name: &str| format!("{prefix}{}{name}", if prefix.is_empty() { "" } else { "." });
        let key = match &role {
            Role::Time => {
                return Some(
                    "name another with --columns time=.., or count rows with --columns time=none --rate HZ".into(),
                );
            }
            Role::Motion { prefix, part: Part::Rotation | Part::YawPitchRoll, .. } => group(prefix, "orientation"),
            Role::Motion { prefix, part: Part::Velocity, .. } => group(prefix, "velocity"),
            Role::Motion { prefix, part: Part::AngularVelocity, .. } => group(prefix, "angular_velocity"),
            _ => role.to_string(),
        };
        Some(format!("--columns {key}=none reads the rows without it"))
    }

    /// The median time of the first rows. A time that is far from it is rejected as a stray.
    pub fn median_time(&self, sample: &[Record]) -> Option<Time> {
        let mut clock = self.clock.clone();
        let time = |record| clock.time(record, self.names(record), self.conversion.marks).ok();
        let mut times: Vec<Time> =
            sample.iter().filter(|record| !self.is_other_text(record)).filter_map(time).collect();
        times.sort_unstable();
        times.get(times.len().saturating_sub(1) / 2).copied()
    }

    /// The time that becomes zero in the trace, given the log's earliest.
    pub fn origin(&self, first: Time) -> Time {
        if self.clock.counts_from_a_date(first) { first } else { Time::ZERO }
    }

    pub fn clock_has_wrapped(&self) -> bool {
        self.clock.has_wrapped()
    }
}
