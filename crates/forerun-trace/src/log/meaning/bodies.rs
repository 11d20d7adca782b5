//! The columns of one moving thing, and the state that they give.

use std::f64::consts::{PI, TAU};

use forerun::State;
use glam::{Quat, Vec3};

use super::axes::Axes;
use super::roles::{Column, Part, Role, Roles};
use super::units;
use crate::OrientationColumns;
use crate::log::error::{Problem, quote};
use crate::log::options::{AngleUnit, Frame, ReadOptions};
use crate::log::text::Record;
use crate::log::text::number::{DecimalMarks, NumberError};

/// An angle past this is taken for degrees. It allows for a full turn in radians, rounded up.
pub(super) const MAX_RADIANS: f64 = TAU + 0.1;

/// The columns of a vector's x, y, z and w, in the log's axes. A component with no column is zero.
type AxisColumns = [Option<Column>; 4];

pub(super) struct Body {
    /// Empty unless the row is wide, which means that it holds several positions.
    pub name: String,
    pub position: AxisColumns,
    /// A quaternion if it has a `w`, or else Euler angles.
    pub rotation: AxisColumns,
    pub velocity: AxisColumns,
    pub angular_velocity: AxisColumns,
}

/// What turns a log's numbers into forerun's.
pub(super) struct Conversion {
    pub marks: DecimalMarks,
    pub axes: Axes,
    pub euler_order: [usize; 3],
    pub frame: Frame,
    /// Angles were taken for radians only because the first ones were small.
    pub radians_guessed: bool,
}

fn is_used(columns: &AxisColumns) -> bool {
    columns.iter().any(Option::is_some)
}

impl Body {
    pub fn find(roles: &Roles, name: &str, axes: Axes) -> Result<Self, Problem> {
        let pick = |part: Part| {
            let mut columns = AxisColumns::default();
            for (axis, column) in columns.iter_mut().enumerate().take(part.axis_names().len()) {
                *column = roles.pick(&Role::motion(name, part, axis))?;
            }
            Ok::<_, Problem>(columns)
        };
        // A vector needs both horizontal axes, unless `--columns` turns one off.
        let lacking = |part: Part, columns: &AxisColumns| {
            let mut level = (0..3).filter(|&axis| axis != axes.up() && columns[axis].is_none());
            level.find_map(|axis| Some(Role::motion(name, part, axis)).filter(|role| roles.given(role).is_none()))
        };

        let position = pick(Part::Position)?;
        if !is_used(&position) {
            let example = "name it with --columns x=..,y=..,z=.., or position=.. for a vector or the first of three";
            return Err(Problem::ambiguous(format!(
                "no column is named like a position; {example}; {}",
                roles.overview()
            )));
        }
        if let Some(role) = lacking(Part::Position, &position) {
            let flat = match (&position, axes.up()) {
                ([Some(_), Some(y), ..], 1) => format!(
                    "if the game is seen from above, pass --columns {role}={} (or --axes z-up); if from the side, --columns {role}=none",
                    y.field.name.escape_debug()
                ),
                _ => format!("name it with --columns {role}=..; {}", roles.overview()),
            };
            return Err(Problem::ambiguous(format!("there is no column for {role}; {flat}")));
        }

        let mut velocity = pick(Part::Velocity)?;
        if position[axes.up()].is_none() {
            velocity[axes.up()] = None;
        }
        if let Some(axis) = (0..3).find(|&axis| position[axis].is_some() && velocity[axis].is_none()) {
            if roles.is_given(name, Part::Velocity) {
                let role = Role::motion(name, Part::Velocity, axis);
                return Err(Problem::invalid(format!("--columns gives part of a velocity, but there is no {role}")));
            }
            velocity = AxisColumns::default();
        }
        let mut angular_velocity = pick(Part::AngularVelocity)?;
        if angular_velocity[axes.up()].is_none() && !roles.is_given(name, Part::AngularVelocity) {
            angular_velocity = AxisColumns::default();
        }
        let rotation = match (roles.is_given(name, Part::Rotation), roles.is_given(name, Part::YawPitchRoll)) {
            (false, true) => about_axes(pick(Part::YawPitchRoll)?, axes),
            (given, _) => choose_rotation(pick(Part::Rotation)?, || pick(Part::YawPitchRoll), given, axes)?,
        };
        Ok(Self { name: name.to_owned(), position, rotation, velocity, angular_velocity })
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        [&self.position, &self.rotation, &self.velocity, &self.angular_velocity].into_iter().flatten().flatten()
    }

    pub fn lacks(&self, part: Part) -> bool {
        !is_used(match part {
            Part::Position => &self.position,
            Part::Rotation | Part::YawPitchRoll => &self.rotation,
            Part::Velocity => &self.velocity,
            Part::AngularVelocity => &self.angular_velocity,
        })
    }

    /// Each column with the name of its role.
    pub fn uses(&self, axes: Axes) -> Vec<(Role, &Column)> {
        let mut uses = Vec::new();
        let parts = [
            (Part::Position, &self.position),
            (Part::Rotation, &self.rotation),
            (Part::Velocity, &self.velocity),
            (Part::AngularVelocity, &self.angular_velocity),
        ];
        for (part, columns) in parts {
            let is_euler = part == Part::Rotation && columns[3].is_none();
            let (part, order) =
                if is_euler { (Part::YawPitchRoll, &axes.yaw_pitch_roll()[..]) } else { (part, &[0, 1, 2, 3][..]) };
            let roles =
                order.iter().enumerate().map(|(named, &axis)| (Role::motion(&self.name, part, named), &columns[axis]));
            uses.extend(roles.filter_map(|(role, column)| Some((role, column.as_ref()?))));
        }
        uses
    }

    /// Its Euler angles, if it has no quaternion.
    pub fn angles(&self) -> impl Iterator<Item = &Column> {
        self.rotation.iter().flatten().filter(|_| self.rotation[3].is_none())
    }

    pub fn orientation_columns(&self, conversion: &Conversion) -> OrientationColumns {
        let usual = conversion.axes.yaw_pitch_roll();
        match usual.map(|axis| self.rotation[axis].is_some()) {
            [false, false, false] => OrientationColumns::None,
            [true, false, false] => OrientationColumns::Yaw,
            [_, true, false] if conversion.euler_order == usual => OrientationColumns::YawPitch,
            _ => OrientationColumns::Quaternion,
        }
    }

    /// Multiplies each column's factor by its unit. A unit given as an option overrides one in the column's name.
    pub fn apply_units(&mut self, options: &ReadOptions, metres: f64, angle_unit: AngleUnit) {
        let radians = |unit| if unit == AngleUnit::Degrees { PI / 180.0 } else { 1.0 };
        let is_euler = self.rotation[3].is_none();
        let scale = |columns: &mut AxisColumns, size: &dyn Fn(&str) -> f64| {
            columns.iter_mut().flatten().for_each(|column| column.factor *= size(&column.unit));
        };
        scale(&mut self.position, &|unit| options.unit.or(units::metres_in(unit)).unwrap_or(metres));
        scale(&mut self.velocity, &|unit| units::speed(unit).unwrap_or(metres));
        scale(&mut self.angular_velocity, &|unit| units::angle(unit).map_or(1.0, radians));
        if is_euler {
            scale(&mut self.rotation, &|unit| radians(options.angle_unit.or(units::angle(unit)).unwrap_or(angle_unit)));
        }
    }

    /// The state in `record`, or `None` if it gives no position, as when tracking is lost.
    pub fn state(&self, record: &Record, conversion: &Conversion) -> Result<Option<State>, Problem> {
        let Conversion { marks, axes, .. } = *conversion;
        let vector = |columns| Ok::<_, Problem>(numbers(columns, record, marks)?.map(|[x, y, z, _]| [x, y, z]));
        let Some(position) = vector(&self.position)? else { return Ok(None) };
        let mut state = State::at(axes.vector(position));
        let rotation = self.rotation(record, conversion)?;
        state.orientation = rotation.map(|rotation| rotation.to_array());

        let to_world = |vector: [f64; 3]| match (conversion.frame, vector.map(|part| part as f32)) {
            (Frame::World, vector) => Some(vector),
            (Frame::Body, vector) => {
                rotation.filter(|q| q.is_normalized()).map(|q| (q * Vec3::from(vector)).to_array())
            }
        };
        state.velocity = vector(&self.velocity)?.and_then(|velocity| to_world(axes.vector(velocity)));
        state.angular_velocity =
            vector(&self.angular_velocity)?.and_then(|angular_velocity| to_world(axes.axial_vector(angular_velocity)));
        Ok(Some(state))
    }

    fn rotation(&self, record: &Record, conversion: &Conversion) -> Result<Option<Quat>, Problem> {
        let Some([x, y, z, w]) = numbers(&self.rotation, record, conversion.marks)? else { return Ok(None) };
        let [x, y, z, w] = if self.rotation[3].is_some() {
            [x, y, z, w]
        } else if conversion.radians_guessed && [x, y, z].iter().any(|angle| angle.abs() > MAX_RADIANS) {
            return Err(Problem::ambiguous(
                "an angle here is over a full turn in radians, though none was in the first rows; \
                 pass --angle-unit deg or --angle-unit rad",
            ));
        } else {
            conversion.axes.euler([x, y, z], conversion.euler_order).to_array().map(f64::from)
        };
        let [x, y, z] = conversion.axes.axial_vector([x, y, z]);
        let length = (x * x + y * y + z * z + w * w).sqrt();
        // One within rounding of unit length is left alone, so that a trace reads back as it was written.
        // One near zero is left for validation to refuse.
        let divisor = if (length - 1.0).abs() < 2e-6 || length < 1e-4 { 1.0 } else { length };
        Ok(Some(Quat::from_array([x, y, z, w].map(|part| (part / divisor) as f32))))
    }
}

/// Yaw, pitch and roll, each moved to the axis that it turns about.
fn about_axes(yaw_pitch_roll: AxisColumns, axes: Axes) -> AxisColumns {
    let mut rotation = AxisColumns::default();
    axes.yaw_pitch_roll().into_iter().zip(yaw_pitch_roll).for_each(|(axis, column)| rotation[axis] = column);
    rotation
}

fn choose_rotation(
    rotation: AxisColumns,
    yaw_pitch_roll: impl Fn() -> Result<AxisColumns, Problem>,
    given: bool,
    axes: Axes,
) -> Result<AxisColumns, Problem> {
    let names = || rotation.iter().flatten().map(Column::quoted).collect::<Vec<_>>().join(", ");
    let count = rotation.iter().flatten().count();
    if let Some(column) = rotation.iter().flatten().find(|column| column.field.order_unknown && count == 4) {
        return Err(Problem::ambiguous(format!(
            "the quaternion in column {} could have w first or last; pass --quaternion-order xyzw or wxyz",
            quote(&column.field.cell_name)
        )));
    }
    if count < 4 && !given {
        let yaw_pitch_roll = yaw_pitch_roll()?;
        if yaw_pitch_roll[0].is_some() || count == 0 {
            return Ok(if yaw_pitch_roll[0].is_some() {
                about_axes(yaw_pitch_roll, axes)
            } else {
                AxisColumns::default()
            });
        }
    }
    // `qx,qy,qz` is a quaternion that lacks its `w`, not three angles.
    let named_as_quaternion = rotation.iter().flatten().any(|column| column.field.name.to_lowercase().starts_with('q'));
    let is_euler =
        rotation[3].is_none() && !named_as_quaternion && (count == 3 || (count == 1 && rotation[axes.up()].is_some()));
    if count == 4 || count == 0 || is_euler {
        return Ok(rotation);
    }
    Err(Problem::ambiguous(format!(
        "{} is only part of a rotation; say what it holds, as in --columns yaw=..,pitch=.., or pass --columns orientation=none",
        names()
    )))
}

/// The values of a vector's columns, or `None` if every one is missing.
fn numbers(columns: &AxisColumns, record: &Record, marks: DecimalMarks) -> Result<Option<[f64; 4]>, Problem> {
    let (mut values, mut found, mut missing) = ([0.0; 4], false, None);
    for (value, column) in values.iter_mut().zip(columns) {
        let Some(column) = column else { continue };
        match marks.parse(column.text(record)) {
            Ok(number) => (*value, found) = (number * column.factor, true),
            Err(NumberError::Missing) => missing = missing.or(Some(column)),
            Err(error) => return Err(column.not_a_number(record, error)),
        }
    }
    match missing {
        Some(column) if found => Err(column.not_a_number(record, NumberError::Missing)),
        _ => Ok(found.then_some(values)),
    }
}

impl Column {
    pub fn not_a_number(&self, record: &Record, error: NumberError) -> Problem {
        let (name, text) = (self.quoted(), quote(self.text(record)));
        let problem = match error {
            NumberError::Ambiguous => Problem::ambiguous(format!(
                "the comma of {text} in column {name} could mark decimals or thousands; pass --decimal comma or --decimal point"
            )),
            _ if self.text(record).is_empty() => Problem::invalid(format!("column {name} is empty")),
            _ if self.field.component.is_some() => {
                let cell = quote(record.cell(self.field.cell));
                Problem::invalid(format!("column {name} has no finite number in {cell}"))
            }
            _ => Problem::invalid(format!("column {name} holds {text}, which is not a finite number")),
        };
        problem.in_field(self.index)
    }
}
