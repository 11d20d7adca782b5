//! Options for what the reader cannot work out from the log itself.

use super::error::Problem;
use super::meaning::{Axes, ColumnMap};

/// How to read a log. Each field is the command-line flag of that name; `None` leaves it to the log.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Which column holds what, where the names do not tell.
    pub columns: ColumnMap,
    /// The log's axes.
    pub axes: Option<Axes>,
    /// Metres in the log's unit of length.
    pub unit: Option<f64>,
    /// The unit of the time column.
    pub time_unit: Option<TimeUnit>,
    /// Frames a second, where the time column counts frames or each row is one.
    pub rate: Option<f64>,
    /// The unit of yaw, pitch, roll and Euler angles.
    pub angle_unit: Option<AngleUnit>,
    /// The log's axes (0 is x) in the order that its Euler angles multiply: `[1, 0, 2]` is Ry Rx Rz.
    pub euler_order: Option<[usize; 3]>,
    /// Where `w` is in a quaternion whose parts have no names.
    pub quaternion_order: Option<QuaternionOrder>,
    /// The frame of velocities and angular velocities.
    pub velocity_frame: Frame,
    /// What several positions in one row are.
    pub wide: Option<Wide>,
    /// The character between cells, which must be ASCII. A space stands for any run of spaces and tabs.
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// How to read a date such as 03/04/2024.
    pub date_order: Option<DateOrder>,
    /// The line that names the columns, counting from 1, or 0 if none does.
    pub header_line: Option<u64>,
    /// The text encoding's label, such as `windows-1251` or `shift_jis`.
    pub encoding: Option<String>,
    /// Leave out rows that cannot be read, with a warning, in place of stopping at the first.
    pub skip_bad_rows: bool,
}

impl ReadOptions {
    /// As given, or as the engine that `axes` names prints a quaternion.
    pub(super) fn known_quaternion_order(&self) -> Option<QuaternionOrder> {
        self.quaternion_order.or(self.axes.and_then(Axes::quaternion_order))
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        for (flag, value) in [("--unit", self.unit), ("--rate", self.rate)] {
            if value.is_some_and(|value| !(value.is_normal() && value > 0.0)) {
                return Err(Problem::invalid(format!("{flag} must be above zero")));
            }
        }
        if self.euler_order.is_some_and(|order| (0..3).any(|axis| !order.contains(&axis))) {
            return Err(Problem::invalid("--euler-order must name each axis once"));
        }
        Ok(())
    }
}

/// The unit of a column of times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeUnit {
    /// As spreadsheets count dates.
    Days,
    /// The trace format's unit.
    Seconds,
    /// Thousandths of a second.
    Milliseconds,
    /// Millionths of a second.
    Microseconds,
    /// 100 ns each, as .NET and Windows count. With [`ReadOptions::rate`], the game's own ticks.
    Ticks,
    /// Billionths of a second.
    Nanoseconds,
    /// At [`ReadOptions::rate`].
    Frames,
}

/// The unit of angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AngleUnit {
    /// The trace format's unit.
    Radians,
    /// 360 to a turn.
    Degrees,
}

/// The order of a quaternion's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuaternionOrder {
    /// `w` last.
    Xyzw,
    /// `w` first.
    Wxyz,
}

/// The axes that a velocity is measured along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// The same as positions.
    #[default]
    World,
    /// The entity's own, which turn with it.
    Body,
}

/// What several positions in one row are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wide {
    /// Tracked points of one entity, such as a head and two hands.
    Points,
    /// Separate entities.
    Entities,
}

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Which comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
}
