//! A recording in memory.

use forerun::{Channel, State, Time};

use crate::ChannelTrack;

/// A recording of play: one track for each entity, or for each tracked point of an entity.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// Which optional columns the recording has.
    pub columns: Columns,
    /// In order of first appearance. An entity's name may be used again with another kind, for another entity.
    pub tracks: Vec<Track>,
}

/// The optional columns of a trace.
///
/// No row's [`State`] has a part that these do not name, but a row may lack one that they do: a recording can mix cars
/// that have an orientation and inputs with a ball that has neither. Such a part is empty cells in the file and `None`
/// in memory, and [`State::inputs`] and [`State::extras`] stop after the row's last. A column that every row leaves
/// empty is not named here.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Columns {
    /// There is no `y` column, and every height is zero.
    pub flat: bool,
    /// How orientation is written. In memory it is always a quaternion.
    pub orientation: OrientationColumns,
    /// `vx,vy,vz`.
    pub velocity: bool,
    /// `wx,wy,wz`.
    pub angular_velocity: bool,
    /// The names of the `input_*` columns, without that prefix.
    pub inputs: Vec<String>,
    /// How many `extra_number_*` columns there are.
    pub extras: usize,
    /// The name and sort of each `channel_*` column. A tolerance is zero if the trace does not state it.
    pub channels: Vec<(String, Channel)>,
}

// A tolerance that is not a number is neither read nor written.
impl Eq for Columns {}

/// How a trace writes orientation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OrientationColumns {
    /// Not at all.
    #[default]
    None,
    /// `yaw`, about +Y, zero facing -Z.
    Yaw,
    /// `yaw,pitch`: the rotation Ry(yaw) Rx(pitch).
    YawPitch,
    /// `qx,qy,qz,qw`.
    Quaternion,
}

/// The rows of one entity, or of one of its tracked points.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// The entity's name in the trace.
    pub entity: String,
    /// The `kind` column; empty if there is none.
    pub kind: String,
    /// The `point` column; empty if there is none.
    pub point: String,
    /// In strictly increasing time.
    pub rows: Vec<Row>,
    /// The channels that any of its rows gives.
    pub channels: Vec<ChannelTrack>,
}

/// One recorded state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// On the trace's clock.
    pub time: Time,
    /// What held at that time.
    pub state: State,
}

impl Trace {
    /// A trace of these tracks.
    pub fn new(columns: Columns, tracks: Vec<Track>) -> Self {
        Self { columns, tracks }
    }

    /// The times of the first and last rows, if there are any.
    pub fn span(&self) -> Option<(Time, Time)> {
        let first = self.tracks.iter().filter_map(|track| track.rows.first()).map(|row| row.time).min()?;
        let last = self.tracks.iter().filter_map(|track| track.rows.last()).map(|row| row.time).max()?;
        Some((first, last))
    }

    /// Whether the trace holds tracked points (heads, hands) in place of whole entities.
    pub fn has_points(&self) -> bool {
        self.tracks.iter().any(|track| !track.point.is_empty())
    }

    /// The rows from `start` up to but not including `end`.
    pub fn between(&self, start: Time, end: Time) -> Self {
        let cut = |track: &Track| {
            let rows = track.rows.iter().filter(|row| (start..end).contains(&row.time)).copied().collect();
            track.part(rows)
        };
        let tracks = self.tracks.iter().map(cut).filter(|track| !track.rows.is_empty()).collect();
        Self::new(self.columns.clone(), tracks)
    }
}

impl Track {
    /// A whole entity of the unnamed kind.
    pub fn new(entity: impl Into<String>, rows: Vec<Row>) -> Self {
        Self { entity: entity.into(), rows, ..Self::default() }
    }

    /// Names the entity's kind.
    pub fn with_kind(mut self, kind: impl Into<String>) -> Self {
        self.kind = kind.into();
        self
    }

    /// Makes this the track of one tracked point.
    pub fn with_point(mut self, point: impl Into<String>) -> Self {
        self.point = point.into();
        self
    }

    /// The same entity with only these `rows`, and what its channels did from the first of them to the last.
    #[doc(hidden)]
    pub fn part(&self, rows: Vec<Row>) -> Self {
        let channels = self.channels.iter().map(|channel| channel.during(&rows)).collect();
        Self { channels, ..Self::new(&self.entity, rows).with_kind(&self.kind).with_point(&self.point) }
    }

    /// The longest step, in seconds, that is not a gap in a track with this median step.
    pub(crate) fn gap_threshold(median: f64) -> f64 {
        (3.0 * median).max(0.25)
    }

    /// The runs of rows between gaps and teleports.
    ///
    /// A gap is a step of over 0.25 s and over three times the track's median step. That median looks at the
    /// whole track, so this is for fitting and scoring, not for anything that must not see the future.
    #[doc(hidden)]
    pub fn stretches(&self) -> impl Iterator<Item = &[Row]> {
        let mut steps: Vec<f64> = self.rows.windows(2).map(|pair| pair[1].time.secs_since(pair[0].time)).collect();
        steps.sort_by(f64::total_cmp);
        let median = match steps.len() {
            0 => 0.0,
            count => (steps[(count - 1) / 2] + steps[count / 2]) / 2.0,
        };
        self.stretches_within(Self::gap_threshold(median))
    }

    /// The runs of rows between teleports and steps of over `gap_s` seconds.
    #[doc(hidden)]
    pub fn stretches_within(&self, gap_s: f64) -> impl Iterator<Item = &[Row]> {
        let (rows, mut start) = (&self.rows, 0);
        let is_end = move |&at: &usize| {
            at == rows.len() || rows[at].time.secs_since(rows[at - 1].time) > gap_s || Row::is_teleport_in(rows, at)
        };
        (1..=rows.len()).filter(is_end).map(move |end| &rows[std::mem::replace(&mut start, end)..end])
    }
}

impl Row {
    /// The displacement since `before`.
    pub(crate) fn step_from(&self, before: &Row) -> [f64; 3] {
        std::array::from_fn(|axis| self.state.position[axis] - before.state.position[axis])
    }
}
