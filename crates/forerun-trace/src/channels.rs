//! Channels in a trace: their columns' names, the values that they may hold, and their history in memory.

use forerun::{Channel, ChannelId, Time};

use crate::names::{self, NameError};
use crate::{Row, limits};

/// The values that one row gives, each with the index of its channel in [`Columns::channels`](crate::Columns).
pub(crate) type ChannelCells = [(usize, f64)];

/// What one channel of a [`Track`](crate::Track) did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChannelTrack {
    /// One of the trace's [`Columns::channels`](crate::Columns::channels).
    pub id: ChannelId,
    /// Whether it is a [`Channel::Pulse`].
    pub is_pulse: bool,
    /// Each new value, in order of time. For a pulse, how many fired at each time.
    pub changes: Vec<(Time, f64)>,
}

impl ChannelTrack {
    /// A channel that has done nothing yet.
    pub fn new(name: &str, channel: Channel) -> Self {
        Self { id: ChannelId::named(name), is_pulse: channel == Channel::Pulse, changes: Vec::new() }
    }

    /// Notes the value at a time that is later than any before, unless that is no change.
    pub fn push(&mut self, time: Time, value: f64) {
        if value != self.value_at(time) {
            self.changes.push((time, value));
        }
    }

    /// The value at `time`, which is zero before the first change and for a pulse.
    pub fn value_at(&self, time: Time) -> f64 {
        self.until(time).last().filter(|_| !self.is_pulse).map_or(0.0, |change| change.1)
    }

    /// What a row at `time` holds, if the track's row before it is at `previous`: the value, or the pulses in between.
    pub(crate) fn cell(&self, previous: Option<Time>, time: Time) -> f64 {
        if !self.is_pulse {
            return self.value_at(time);
        }
        let earlier = previous.map_or(0, |previous| self.until(previous).len());
        self.until(time).iter().skip(earlier).fold(0.0, |count, change| count + change.1)
    }

    fn until(&self, time: Time) -> &[(Time, f64)] {
        &self.changes[..self.changes.partition_point(|change| change.0 <= time)]
    }

    /// The part from the first of `rows` to the last.
    pub(crate) fn during(&self, rows: &[Row]) -> Self {
        let mut part = Self { changes: Vec::new(), ..*self };
        if let (Some(first), Some(last)) = (rows.first(), rows.last()) {
            part.push(first.time, self.value_at(first.time));
            let changes = self.until(last.time);
            let start = changes.partition_point(|&(time, _)| time < first.time || time == first.time && !self.is_pulse);
            part.changes.extend(&changes[start..]);
        }
        part
    }
}

/// Why a channel cannot go in a trace.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ChannelError {
    /// There are over [`limits::CHANNELS`].
    #[error("there are over {} channels, the limit", limits::CHANNELS)]
    TooMany,
    /// A name could not be read back.
    #[error(transparent)]
    Name(#[from] NameError),
    /// Two channels have this name, or its hash.
    #[error("two different channels are named `{0}`")]
    Repeated(String),
    /// The named channel's tolerance is negative, too large or not a number.
    #[error("the tolerance of the channel `{0}` must be from 0 to 100000")]
    Tolerance(String),
    /// A value was given for a channel that has no column.
    #[error("the channel whose hash is {} was not named when the trace was started", .0.to_bits())]
    Unknown(ChannelId),
    /// A value is not one that its channel can hold.
    #[error("the channel `{name}` must be {allowed}")]
    Value {
        /// The channel's name.
        name: String,
        /// What it can hold, in words.
        allowed: &'static str,
    },
}

/// Each sort's word in a column's name, with no tolerance.
pub(crate) const SORTS: [(&str, Channel); 5] = [
    ("smooth", Channel::Smooth(0.0)),
    ("angle", Channel::Angle(0.0)),
    ("integer", Channel::Integer),
    ("flag", Channel::Flag),
    ("pulse", Channel::Pulse),
];

/// The index in [`SORTS`].
pub(crate) fn sort_of(channel: Channel) -> usize {
    SORTS.iter().position(|(_, sort)| std::mem::discriminant(sort) == std::mem::discriminant(&channel)).unwrap_or(0)
}

/// Zero if it has none.
pub(crate) fn tolerance_of(channel: Channel) -> f32 {
    if let Channel::Smooth(tolerance) | Channel::Angle(tolerance) = channel { tolerance } else { 0.0 }
}

/// The name of a channel's column, without its tolerance.
pub(crate) fn column_name(sort: usize, name: &str) -> String {
    ["channel", SORTS[sort].0, name].join("_")
}

pub(crate) fn check_columns(channels: &[(String, Channel)]) -> Result<(), ChannelError> {
    if channels.len() > limits::CHANNELS {
        return Err(ChannelError::TooMany);
    }
    let ids = ids(channels);
    for (index, (name, channel)) in channels.iter().enumerate() {
        names::check_channel(name)?;
        if ids[..index].contains(&ids[index]) {
            return Err(ChannelError::Repeated(name.clone()));
        }
        if !(0.0..=1e5).contains(&tolerance_of(*channel)) {
            return Err(ChannelError::Tolerance(name.clone()));
        }
    }
    Ok(())
}

pub(crate) fn ids(channels: &[(String, Channel)]) -> Vec<ChannelId> {
    channels.iter().map(|(name, _)| ChannelId::named(name)).collect()
}

/// Accepts what a sender does.
pub(crate) fn check_value((name, channel): &(String, Channel), value: f64) -> Result<(), ChannelError> {
    let is_whole_within = |least: f64, most: f64| (least..=most).contains(&value) && value == value.trunc();
    let (is_allowed, allowed) = match channel {
        Channel::Integer => (is_whole_within(i32::MIN.into(), i32::MAX.into()), "a whole number that fits 32 bits"),
        Channel::Flag => (is_whole_within(0.0, 1.0), "0 or 1"),
        Channel::Pulse => (is_whole_within(0.0, 255.0), "the count of pulses since the row before, from 0 to 255"),
        _ => (value.abs() <= 1e5, "from -100000 to 100000"),
    };
    if is_allowed { Ok(()) } else { Err(ChannelError::Value { name: name.clone(), allowed }) }
}
