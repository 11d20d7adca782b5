//! Writes the trace format.

use std::io::Write;
use std::path::Path;

use forerun::{ChannelId, MAX_EXTRAS, State, StateError, Time};
use glam::Quat;

use crate::channels::{self, ChannelCells, ChannelError};
use crate::names::{self, NameError};
use crate::{Columns, OrientationColumns, OutputError, OutputFile, Row, Trace, Track, angles};

/// Why a trace was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The file could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A name could not be read back.
    #[error(transparent)]
    Name(#[from] NameError),
    /// A row holds a state that could not be read back.
    #[error("cannot write entity {entity:?} at {} s", time.as_secs())]
    State {
        /// The entity's name.
        entity: String,
        /// The row's time.
        time: Time,
        /// What is wrong with it.
        source: StateError,
    },
    /// A channel or its value could not be read back.
    #[error(transparent)]
    Channel(#[from] ChannelError),
}

/// Writes `trace` in time order, compressed if the name ends in `.gz`. A failure leaves `path` as it was.
///
/// Only the parts that [`Trace::columns`] names are written, to six decimal places.
pub fn write(path: impl AsRef<Path>, trace: &Trace) -> Result<(), WriteError> {
    write_to(OutputFile::create(path)?, trace)
}

/// As [`write()`], to a file that is already started.
pub fn write_to(mut file: OutputFile, trace: &Trace) -> Result<(), WriteError> {
    trace.tracks.iter().try_for_each(|track| TrackLabel::from(track).check())?;
    trace.columns.inputs.iter().try_for_each(|name| names::check_input(name))?;
    channels::check_columns(&trace.columns.channels)?;
    let format = RowFormat::new(&trace.columns, &trace.tracks);
    let mut rows: Vec<_> = (trace.tracks.iter())
        .flat_map(|track| track.rows.iter().enumerate().map(move |(index, row)| (row.time, track, index)))
        .collect();
    rows.sort_by_key(|&(time, ..)| time);

    let (mut text, mut cells) = (format.header(), Vec::new());
    for (time, track, index) in rows {
        let (row, previous) = (&track.rows[index], index.checked_sub(1).map(|before| track.rows[before].time));
        let named = track.channels.iter().filter(|channel| format.ids.contains(&channel.id));
        format.place(named.map(|channel| (channel.id, channel.cell(previous, time))), &mut cells)?;
        row.state.validate().map_err(|source| WriteError::State { entity: track.entity.clone(), time, source })?;
        file.write_all(&text).map_err(|source| OutputError::new(file.path(), source))?;
        text.clear();
        format.push_row(&mut text, track.into(), row, &cells);
    }
    Ok(file.commit_with(text)?)
}

/// The names that identify a row's track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TrackLabel<'a> {
    pub entity: &'a str,
    pub kind: &'a str,
    pub point: &'a str,
}

impl<'a> From<&'a Track> for TrackLabel<'a> {
    fn from(track: &'a Track) -> Self {
        Self { entity: &track.entity, kind: &track.kind, point: &track.point }
    }
}

impl TrackLabel<'_> {
    pub(crate) fn check(self) -> Result<(), NameError> {
        if self.entity.is_empty() {
            return Err(NameError::EmptyEntity);
        }
        [self.entity, self.kind, self.point].into_iter().try_for_each(names::check_length)
    }
}

/// The columns of a file being written.
#[derive(Clone, Debug)]
pub(crate) struct RowFormat {
    pub columns: Columns,
    pub kind: bool,
    pub point: bool,
    /// Of the columns' channels.
    ids: Vec<ChannelId>,
}

impl RowFormat {
    /// With `kind` and `point` only if some track has one.
    pub(crate) fn new(columns: &Columns, tracks: &[Track]) -> Self {
        let kind = tracks.iter().any(|track| !track.kind.is_empty());
        Self::with_names(columns.clone(), kind, tracks.iter().any(|track| !track.point.is_empty()))
    }

    pub(crate) fn with_names(mut columns: Columns, kind: bool, point: bool) -> Self {
        columns.extras = columns.extras.min(MAX_EXTRAS);
        Self { ids: channels::ids(&columns.channels), columns, kind, point }
    }

    /// Checks a row's channels, and puts them in `cells` in the order of the columns.
    pub(crate) fn place(
        &self,
        values: impl Iterator<Item = (ChannelId, f64)>,
        cells: &mut Vec<(usize, f64)>,
    ) -> Result<(), ChannelError> {
        cells.clear();
        for (id, value) in values {
            let index = self.ids.iter().position(|known| *known == id).ok_or(ChannelError::Unknown(id))?;
            let column = &self.columns.channels[index];
            channels::check_value(column, value)?;
            match cells.binary_search_by_key(&index, |cell| cell.0) {
                Ok(_) => return Err(ChannelError::Repeated(column.0.clone())),
                Err(place) => cells.insert(place, (index, value)),
            }
        }
        Ok(())
    }

    pub(crate) fn header(&self) -> Vec<u8> {
        let Columns { flat, orientation, velocity, angular_velocity, inputs, extras, channels } = &self.columns;
        let parts = [
            (true, "time,entity"),
            (self.kind, ",kind"),
            (self.point, ",point"),
            (true, if *flat { ",x,z" } else { ",x,y,z" }),
            (*orientation == OrientationColumns::Yaw, ",yaw"),
            (*orientation == OrientationColumns::YawPitch, ",yaw,pitch"),
            (*orientation == OrientationColumns::Quaternion, ",qx,qy,qz,qw"),
            (*velocity, if *flat { ",vx,vz" } else { ",vx,vy,vz" }),
            (*angular_velocity, ",wx,wy,wz"),
        ];
        let mut line: Vec<u8> = parts.iter().filter(|(used, _)| *used).flat_map(|(_, text)| text.bytes()).collect();
        for input in inputs {
            line.push(b',');
            names::push_cell(&mut line, &format!("input_{input}"));
        }
        (0..*extras).for_each(|index| line.extend(format!(",extra_number_{index}").bytes()));
        for (name, channel) in channels {
            let mut heading = channels::column_name(channels::sort_of(*channel), name).into_bytes();
            let millionths = (f64::from(channels::tolerance_of(*channel)) * 1e6).round() as i64;
            if millionths > 0 {
                heading.push(b'~');
                push_millionths(&mut heading, millionths);
            }
            line.push(b',');
            names::push_cell(&mut line, &String::from_utf8_lossy(&heading));
        }
        line.push(b'\n');
        line
    }

    /// Appends one line. A part that the state lacks is left as empty cells.
    pub(crate) fn push_row(&self, line: &mut Vec<u8>, label: TrackLabel, row: &Row, cells: &ChannelCells) {
        push_millionths(line, row.time.as_micros());
        for (used, name) in [(true, label.entity), (self.kind, label.kind), (self.point, label.point)] {
            if used {
                line.push(b',');
                names::push_cell(line, name);
            }
        }
        let state = &row.state;
        let axes: &[usize] = if self.columns.flat { &[0, 2] } else { &[0, 1, 2] };
        axes.iter().for_each(|&axis| push_double(line, Some(state.position[axis])));
        self.push_orientation(line, state);
        if self.columns.velocity {
            axes.iter().for_each(|&axis| push_single(line, state.velocity.map(|v| v[axis])));
        }
        if self.columns.angular_velocity {
            (0..3).for_each(|axis| push_single(line, state.angular_velocity.map(|w| w[axis])));
        }
        (0..self.columns.inputs.len()).for_each(|input| push_single(line, state.inputs().get(input).copied()));
        (0..self.columns.extras).for_each(|extra| push_single(line, state.extras().get(extra).copied()));
        let mut cells = cells.iter().peekable();
        (0..self.ids.len())
            .for_each(|index| push_double(line, cells.next_if(|cell| cell.0 == index).map(|cell| cell.1)));
        line.push(b'\n');
    }

    fn push_orientation(&self, line: &mut Vec<u8>, state: &State) {
        let rotation = state.orientation.map(Quat::from_array);
        match self.columns.orientation {
            OrientationColumns::None => {}
            OrientationColumns::Yaw => push_double(line, rotation.map(angles::yaw)),
            OrientationColumns::YawPitch => {
                let (yaw, pitch) = rotation.map(angles::yaw_pitch).unzip();
                push_double(line, yaw);
                push_double(line, pitch);
            }
            OrientationColumns::Quaternion => (0..4).for_each(|i| push_single(line, state.orientation.map(|q| q[i]))),
        }
    }
}

fn push_double(line: &mut Vec<u8>, value: Option<f64>) {
    line.push(b',');
    if let Some(value) = value {
        push_millionths(line, (value * 1e6).round() as i64);
    }
}

/// Stops at seven significant digits, past which an `f32` holds only noise: 23.7025, not 23.702499.
fn push_single(line: &mut Vec<u8>, value: Option<f32>) {
    let rounded = |value: f64| {
        let scale = [(1e4, 1e2), (1e3, 1e3), (1e2, 1e4), (1e1, 1e5)].iter().find(|(from, _)| value.abs() >= *from);
        scale.map_or(value, |(_, scale)| (value * scale).round() / scale)
    };
    push_double(line, value.map(f64::from).map(rounded));
}

/// Appends `count` millionths as a decimal with no trailing zeros, several times faster than `write!` would.
pub(crate) fn push_millionths(line: &mut Vec<u8>, count: i64) {
    const DECIMALS: usize = 6;
    let mut digits = [b'0'; 20];
    let (mut rest, mut first) = (count.unsigned_abs(), digits.len());
    while rest > 0 {
        first -= 1;
        digits[first] += (rest % 10) as u8;
        rest /= 10;
    }
    let (whole, fraction) = digits.split_at(digits.len() - DECIMALS);
    line.extend((count < 0).then_some(b'-'));
    line.extend_from_slice(&whole[first.min(whole.len() - 1)..]);
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        line.push(b'.');
        line.extend_from_slice(&fraction[..=last]);
    }
}
