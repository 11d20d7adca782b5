//! The flags of every command that reads a trace.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use forerun_trace::{
    AngleUnit, Axes, Check, ColumnMap, DateOrder, DecimalMark, Frame, Log, QuaternionOrder, ReadOptions, Summary,
    TimeUnit, Trace, Wide,
};

use crate::{output, progress, replay_file, units};

const HEADING: &str = "Reading a log";

const TIME_UNITS: &[(&str, TimeUnit)] = &[
    ("s", TimeUnit::Seconds),
    ("ms", TimeUnit::Milliseconds),
    ("us", TimeUnit::Microseconds),
    ("ns", TimeUnit::Nanoseconds),
    ("ticks", TimeUnit::Ticks),
    ("days", TimeUnit::Days),
    ("frames", TimeUnit::Frames),
];
const ANGLE_UNITS: &[(&str, AngleUnit)] = &[("deg", AngleUnit::Degrees), ("rad", AngleUnit::Radians)];
const EULER_ORDERS: &[(&str, [usize; 3])] = &[
    ("xyz", [0, 1, 2]),
    ("xzy", [0, 2, 1]),
    ("yxz", [1, 0, 2]),
    ("yzx", [1, 2, 0]),
    ("zxy", [2, 0, 1]),
    ("zyx", [2, 1, 0]),
];
const QUATERNION_ORDERS: &[(&str, QuaternionOrder)] =
    &[("xyzw", QuaternionOrder::Xyzw), ("wxyz", QuaternionOrder::Wxyz)];
const FRAMES: &[(&str, Frame)] = &[("world", Frame::World), ("body", Frame::Body)];
const WIDE: &[(&str, Wide)] = &[("points", Wide::Points), ("entities", Wide::Entities)];
const DECIMAL_MARKS: &[(&str, DecimalMark)] = &[("point", DecimalMark::Point), ("comma", DecimalMark::Comma)];
const DATE_ORDERS: &[(&str, DateOrder)] = &[("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)];

/// How to read a log. Add it to a command with `#[command(flatten)]`.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct TraceArgs {
    /// Which column holds what, by name or number: time=1,entity=Id,x=PosX,input_steer=Steer/127
    ///
    /// The roles are time, entity, kind, point, x, y, z, qx, qy, qz, qw, yaw, pitch, roll, vx, vy, vz, wx, wy, wz,
    /// input_NAME, extra_number_0 to 3, and channel_SORT_NAME, where SORT is smooth, angle, integer, flag or pulse.
    /// The roles position, quaternion, euler, velocity and angular_velocity take a vector in one cell, or
    /// the first of its columns. In a wide row, write head.position=... The column "none" turns a role off.
    #[arg(long, value_name = "ROLE=COLUMN,...", help_heading = HEADING)]
    columns: Option<ColumnMap>,
    /// The log's axes: y-up, unity, unreal, z-up, or those that point right, up and forward, as in x,z,-y
    #[arg(long, allow_hyphen_values = true, help_heading = HEADING)]
    axes: Option<Axes>,
    /// The log's unit of length: m, cm, mm, km, in, ft, yd, or a length such as 2.54cm [default: m; cm for unreal]
    #[arg(long, value_parser = length_unit, help_heading = HEADING)]
    unit: Option<f64>,
    /// The unit of the time column; a tick is 100 ns
    #[arg(long, value_name = "UNIT", value_parser = one_of(TIME_UNITS), ignore_case = true, help_heading = HEADING)]
    time_unit: Option<TimeUnit>,
    /// Frames a second, where the log counts frames or has no time column
    #[arg(long, value_name = "HZ", value_parser = units::rate, help_heading = HEADING)]
    rate: Option<f64>,
    /// The unit of yaw, pitch, roll and Euler angles
    #[arg(long, value_name = "UNIT", value_parser = one_of(ANGLE_UNITS), ignore_case = true, help_heading = HEADING)]
    angle_unit: Option<AngleUnit>,
    /// Leave out rows that cannot be read, in place of stopping at the first
    #[arg(long, help_heading = HEADING)]
    skip_bad_rows: bool,

    /// How Euler angles multiply: yxz is Ry Rx Rz [default: yaw, pitch, roll]
    #[arg(long, value_name = "ORDER", value_parser = one_of(EULER_ORDERS), ignore_case = true, hide_short_help = true, help_heading = HEADING)]
    euler_order: Option<[usize; 3]>,
    /// The order of a quaternion whose parts have no names
    #[arg(long, value_name = "ORDER", value_parser = one_of(QUATERNION_ORDERS), ignore_case = true, hide_short_help = true, help_heading = HEADING)]
    quaternion_order: Option<QuaternionOrder>,
    /// The frame of velocities and angular velocities [default: world]
    #[arg(long, value_name = "FRAME", value_parser = one_of(FRAMES), ignore_case = true, hide_short_help = true, help_heading = HEADING)]
    velocity_frame: Option<Frame>,
    /// What several positions in one row are
    #[arg(long, value_name = "WHAT", value_parser = one_of(WIDE), ignore_case = true, hide_short_help = true, help_heading = HEADING)]
    wide: Option<Wide>,
    /// What is between cells: comma, semicolon, tab, space or one character
    #[arg(long, value_parser = separator, hide_short_help = true, help_heading = HEADING)]
    separator: Option<u8>,
    /// The decimal mark, for numbers such as 1,234
    #[arg(long, value_name = "MARK", value_parser = one_of(DECIMAL_MARKS), ignore_case = true, hide_short_help = true, help_heading = HEADING)]
    decimal: Option<DecimalMark>,
    /// How to read dates such as 03/04/2024
    #[arg(long, value_name = "ORDER", value_parser = one_of(DATE_ORDERS), ignore_case = true, hide_short_help = true, help_heading = HEADING)]
    date_order: Option<DateOrder>,
    /// The line that names the columns, or 0 if none does
    #[arg(long, value_name = "LINE", hide_short_help = true, help_heading = HEADING)]
    header_line: Option<u64>,
    /// The text encoding, if not UTF-8 or UTF-16: windows-1251, shift_jis, gbk...
    #[arg(long, hide_short_help = true, help_heading = HEADING)]
    encoding: Option<String>,
}

impl TraceArgs {
    /// Opens one log; `-` is standard input.
    pub fn open(&self, path: &Path) -> anyhow::Result<Log<'static>> {
        if path == Path::new("-") && io::stdin().is_terminal() {
            anyhow::bail!("\"-\" reads the log from standard input, but nothing is piped into it");
        }
        replay_file::refuse(path)?;
        Ok(Log::open(path, &self.options())?)
    }

    /// Reads one log, and prints its warnings.
    pub fn read(&self, path: &Path) -> anyhow::Result<Trace> {
        self.read_warning_once(path, &mut Warnings::default())
    }

    /// Reads several logs of the same form. A warning that they share is printed once.
    pub fn read_all(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<Trace>> {
        Ok(self.read_all_with_warnings(paths)?.0)
    }

    /// The same, with the warnings that were printed.
    pub fn read_all_with_warnings(&self, paths: &[PathBuf]) -> anyhow::Result<(Vec<Trace>, Vec<String>)> {
        let mut warnings = Warnings::default();
        let traces = paths.iter().map(|path| self.read_warning_once(path, &mut warnings)).collect::<Result<_, _>>()?;
        Ok((traces, warnings.printed))
    }

    fn read_warning_once(&self, path: &Path, warnings: &mut Warnings) -> anyhow::Result<Trace> {
        let (trace, summary) = {
            let _spinner = progress::spinner(format!("reading {}", path.display()));
            self.open(path)?.read()?
        };
        warnings.print(&summary);
        Ok(trace)
    }

    /// The game's axes, and its unit in metres.
    pub fn space(&self) -> (Axes, f64) {
        let axes = self.axes.unwrap_or(Axes::Y_UP);
        (axes, self.unit.unwrap_or(axes.default_unit_metres()))
    }

    fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.columns = self.columns.clone().unwrap_or_default();
        options.axes = self.axes;
        options.unit = self.unit;
        options.time_unit = self.time_unit;
        options.rate = self.rate;
        options.angle_unit = self.angle_unit;
        options.skip_bad_rows = self.skip_bad_rows;
        options.euler_order = self.euler_order;
        options.quaternion_order = self.quaternion_order;
        options.velocity_frame = self.velocity_frame.unwrap_or_default();
        options.wide = self.wide;
        options.separator = self.separator;
        options.decimal = self.decimal;
        options.date_order = self.date_order;
        options.header_line = self.header_line;
        options.encoding = self.encoding.clone();
        options
    }
}

/// Tells the user what was guessed, what was left out and what looks wrong, each only once.
#[derive(Default)]
pub struct Warnings {
    texts: HashSet<String>,
    checks: HashSet<Check>,
    printed: Vec<String>,
}

impl Warnings {
    pub fn print(&mut self, summary: &Summary) {
        let guesses = summary.warnings.iter().filter(|&warning| self.texts.insert(warning.clone()));
        let findings = summary.findings.iter().filter(|finding| self.checks.insert(finding.check));
        let name = Path::new(&summary.log).file_name().unwrap_or_default().display();
        for warning in guesses.chain(findings.map(|finding| &finding.message)) {
            output::warn(format_args!("{}: {warning}", summary.log));
            // A report is shared, so it names the file but not its folder.
            self.printed.push(format!("{name}: {warning}"));
        }
    }
}

/// Parses a name to its value. clap lists the names in the help and completions, and suggests one after a typo.
fn one_of<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(|typed| {
        choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&typed)).map(|(_, value)| *value).ok_or("unknown")
    })
}

/// In metres.
fn length_unit(text: &str) -> Result<f64, String> {
    let (number, name) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let count = if number.is_empty() { Some(1.0) } else { number.trim().parse::<f64>().ok() };
    let metres = count.zip(forerun_trace::metres_in(name)).map(|(count, metres)| count * metres);
    metres
        .filter(|metres| metres.is_normal() && *metres > 0.0)
        .ok_or("expected m, cm, mm, km, in, ft, yd, or a length such as 2.54cm".into())
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" | b"spaces" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("expected comma, semicolon, tab, space or one ASCII character"),
    }
}
