//! A trace's extra numbers and channels, as a game would declare them. Both are called *values* here.

mod score;

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fmt;

use forerun::{Channel, ChannelId, ConfigBuilder, Extra, MAX_CHANNELS, Replication, Rig, Time};
use forerun_trace::{ChannelTrack, Row, Trace, Track};
use serde::Serialize;

pub use self::score::{ValueScore, ValueScorer, ValueTotals};
use crate::rigs::rigs_of;

/// With nothing else to go by, a smooth value is kept to this share of its range, or to this much if it is constant.
const SHARE_OF_RANGE: f64 = 0.005;
const FOR_A_CONSTANT: f32 = 0.01;
const FOR_AN_ANGLE: f32 = 1_f32.to_radians();
const LEAST_TOLERANCE: f32 = 0.0001;
const WIDEST_ANGLE: f32 = std::f32::consts::PI;

/// The values of each kind in some traces, and the rigs of those that have tracked points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declarations {
    values: BTreeMap<String, Vec<Value>>,
    rigs: BTreeMap<String, Rig>,
}

/// One extra number or channel of one kind.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Value {
    /// A channel's name, or an extra number's column.
    pub name: String,
    /// Where a track keeps it.
    pub place: Place,
    /// A stepped extra number is an [`Integer`](Channel::Integer).
    pub sort: Channel,
    /// Where its tolerance, or the choice of a stepped extra number, came from.
    pub origin: Origin,
}

/// Where a track keeps a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At this index of each state's extra numbers.
    Extra(usize),
    /// In this channel.
    Channel(ChannelId),
}

/// Where a value's tolerance came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Its column states it.
    Trace,
    /// It was chosen to suit the recorded values.
    Default,
    /// The user gave it.
    Given,
}

/// A tolerance that the user gives for a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// In the value's own unit.
    Plain(f32),
    /// An angle.
    Radians(f32),
    /// An extra number holds whole numbers.
    Stepped,
}

/// Why a trace's values cannot be declared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueError {
    /// Two traces disagree.
    #[error("the channel {0:?} is of one sort in one trace, and of another in another")]
    Mixed(String),
    /// A kind has too many.
    #[error("the kind {0:?} has {1} channels, and the limit is {MAX_CHANNELS}; leave some out with --columns")]
    TooMany(String, usize),
    /// A tolerance was given for something that is not there.
    #[error("the traces have no channel or extra number named {0:?}; they have {1}")]
    Unknown(String, String),
    /// A tolerance does not suit its value.
    #[error("the tolerance of {0:?} {1}")]
    Unsuitable(String, &'static str),
}

/// A value while the traces are being surveyed.
struct Survey {
    value: Value,
    range: [f64; 2],
    is_whole: bool,
}

impl Declarations {
    /// Gives each kind the values that any of its tracks has.
    pub fn of(traces: &[Trace]) -> Result<Self, ValueError> {
        let mut kinds: BTreeMap<&str, Vec<Survey>> = BTreeMap::new();
        for trace in traces {
            for track in &trace.tracks {
                for index in 0..extra_count(track) {
                    let numbers = track.rows.iter().filter_map(|row| Some(f64::from(*row.state.extras().get(index)?)));
                    let value = Value::new(format!("extra_number_{index}"), Place::Extra(index), Channel::Smooth(0.0));
                    Survey::note(kinds.entry(&track.kind).or_default(), value, numbers)?;
                }
                for (name, sort) in trace.columns.channels.iter().filter(|_| !track.channels.is_empty()) {
                    let Some(channel) = channel_of(track, ChannelId::named(name)) else { continue };
                    let first = track.rows.first().map(|row| channel.value_at(row.time));
                    let numbers = first.into_iter().chain(channel.changes.iter().map(|change| change.1));
                    let value = Value::new(name.clone(), Place::Channel(channel.id), *sort);
                    Survey::note(kinds.entry(&track.kind).or_default(), value, numbers)?;
                }
            }
        }
        let declare = |(kind, surveys): (&str, Vec<Survey>)| {
            let mut values: Vec<Value> = surveys.into_iter().map(Survey::finish).collect();
            values.sort_by_key(|value| matches!(value.place, Place::Channel(_)));
            match values.iter().filter(|value| matches!(value.place, Place::Channel(_))).count() {
                count if count > MAX_CHANNELS => Err(ValueError::TooMany(kind.to_owned(), count)),
                _ => Ok((kind.to_owned(), values)),
            }
        };
        Ok(Self { values: kinds.into_iter().map(declare).collect::<Result<_, _>>()?, rigs: rigs_of(traces) })
    }

    /// The same with each tracked point as an entity of its own.
    pub fn without_rigs(&self) -> Self {
        Self { values: self.values.clone(), rigs: BTreeMap::new() }
    }

    /// Each kind whose points are sent as a rig, with that rig.
    pub fn rigs(&self) -> impl Iterator<Item = (&str, &Rig)> {
        self.rigs.iter().map(|(kind, rig)| (kind.as_str(), rig))
    }

    /// Sets the tolerance of every value called `name`, or of one kind's if it is `KIND:NAME`.
    pub fn set_tolerance(&mut self, name: &str, tolerance: Tolerance) -> Result<(), ValueError> {
        let mut is_found = false;
        for (kind, values) in &mut self.values {
            for value in
                values.iter_mut().filter(|value| name == value.name || name == format!("{kind}:{}", value.name))
            {
                value.set_tolerance(tolerance).map_err(|why| ValueError::Unsuitable(name.to_owned(), why))?;
                is_found = true;
            }
        }
        if is_found {
            return Ok(());
        }
        let known: Vec<String> = self.iter().take(20).map(|(kind, value)| format!("{:?}", value.label(kind))).collect();
        Err(ValueError::Unknown(name.to_owned(), if known.is_empty() { "none".to_owned() } else { known.join(", ") }))
    }

    /// Whether no kind has any.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Each value with its kind.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values.iter().flat_map(|(kind, values)| values.iter().map(move |value| (kind.as_str(), value)))
    }

    /// The kinds that have any.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// One kind's: its extra numbers, and then its channels.
    pub fn of_kind(&self, kind: &str) -> &[Value] {
        self.values.get(kind).map_or(&[], Vec::as_slice)
    }

    /// `replication` with one kind's values.
    pub fn declare(&self, kind: &str, replication: Replication) -> Replication {
        self.of_kind(kind).iter().fold(replication, |replication, value| match (value.place, value.sort) {
            (Place::Extra(_), Channel::Smooth(tolerance)) => replication.extra(Extra::Smooth(tolerance)),
            (Place::Extra(_), _) => replication.extra(Extra::Stepped),
            (Place::Channel(_), sort) => replication.channel(&value.name, sort),
        })
    }

    /// Gives every kind `replication`, with its own values and rig added.
    pub fn configure(&self, builder: ConfigBuilder, replication: Replication) -> ConfigBuilder {
        let add = |builder: ConfigBuilder, kind: &str| {
            let settings = self.rigs.get(kind).cloned().into_iter().fold(replication.clone(), Replication::rig);
            builder.kind_named(kind, self.declare(kind, settings))
        };
        self.kinds().chain(self.rigs.keys().map(String::as_str)).fold(builder, add).replication(replication)
    }
}

impl Survey {
    fn note(surveys: &mut Vec<Self>, value: Value, numbers: impl Iterator<Item = f64>) -> Result<(), ValueError> {
        let index = surveys.iter().position(|survey| survey.value.place == value.place).unwrap_or(surveys.len());
        if index == surveys.len() {
            surveys.push(Self { value: value.clone(), range: [f64::INFINITY, f64::NEG_INFINITY], is_whole: true });
        }
        let survey = &mut surveys[index];
        if survey.value.sort_name() != value.sort_name() {
            return Err(ValueError::Mixed(value.name));
        }
        let stated = |value: &Value| value.tolerance().filter(|&tolerance| tolerance > 0.0).unwrap_or(f32::INFINITY);
        if stated(&value) < stated(&survey.value) {
            survey.value = value;
        }
        for number in numbers {
            survey.range = [survey.range[0].min(number), survey.range[1].max(number)];
            survey.is_whole &= number.fract() == 0.0;
        }
        Ok(())
    }

    fn finish(self) -> Value {
        let Self { value, range: [least, most], is_whole } = self;
        let suited = if most > least { format!("{:.1e}", SHARE_OF_RANGE * (most - least)).parse().ok() } else { None };
        let (sort, origin) = match (value.place, value.sort) {
            (Place::Extra(_), _) if is_whole => (Channel::Integer, Origin::Default),
            (_, Channel::Smooth(0.0)) => {
                (Channel::Smooth(suited.unwrap_or(FOR_A_CONSTANT).max(LEAST_TOLERANCE)), Origin::Default)
            }
            (_, Channel::Angle(0.0)) => (Channel::Angle(FOR_AN_ANGLE), Origin::Default),
            (_, Channel::Smooth(stated)) => (Channel::Smooth(stated.max(LEAST_TOLERANCE)), Origin::Trace),
            (_, Channel::Angle(stated)) => (Channel::Angle(stated.clamp(LEAST_TOLERANCE, WIDEST_ANGLE)), Origin::Trace),
            (_, exact) => (exact, Origin::Trace),
        };
        Value { sort, origin, ..value }
    }
}

impl Value {
    fn new(name: String, place: Place, sort: Channel) -> Self {
        Self { name, place, sort, origin: Origin::Trace }
    }

    fn set_tolerance(&mut self, tolerance: Tolerance) -> Result<(), &'static str> {
        use Tolerance::{Plain, Radians, Stepped};
        let within = |given: f32, most: f32, why| (LEAST_TOLERANCE..=most).contains(&given).then_some(given).ok_or(why);
        self.sort = match (self.place, self.sort, tolerance) {
            (Place::Extra(_), _, Stepped) => Channel::Integer,
            (_, _, Stepped) => return Err("cannot be `stepped`, which is for an extra number"),
            (Place::Extra(_), _, Plain(given) | Radians(given))
            | (_, Channel::Smooth(_), Plain(given) | Radians(given)) => {
                Channel::Smooth(within(given, 1e5, "must be from 0.0001 to 100000")?)
            }
            (_, Channel::Angle(_), Radians(given)) => {
                Channel::Angle(within(given, WIDEST_ANGLE, "must be from 0.0001rad to 180deg")?)
            }
            (_, Channel::Angle(_), _) => return Err("needs a unit, as in 1deg"),
            _ => return Err("cannot be set, since an integer, a flag or a pulse is sent exactly"),
        };
        self.origin = Origin::Given;
        Ok(())
    }

    /// `KIND:NAME`, or the name alone in the unnamed kind.
    pub fn label(&self, kind: &str) -> String {
        if kind.is_empty() { self.name.clone() } else { format!("{kind}:{}", self.name) }
    }

    /// Its sort in a word.
    pub fn sort_name(&self) -> &'static str {
        match (self.place, self.sort) {
            (_, Channel::Smooth(_)) => "smooth",
            (_, Channel::Angle(_)) => "angle",
            (_, Channel::Flag) => "flag",
            (_, Channel::Pulse) => "pulse",
            (Place::Extra(_), _) => "stepped",
            _ => "integer",
        }
    }

    /// That of a smooth value or an angle. The others are exact.
    pub fn tolerance(&self) -> Option<f32> {
        if let Channel::Smooth(tolerance) | Channel::Angle(tolerance) = self.sort { Some(tolerance) } else { None }
    }

    /// From one value to another. An angle goes the short way round.
    pub fn difference(&self, to: f64, from: f64) -> f64 {
        let change = to - from;
        if matches!(self.sort, Channel::Angle(_)) { change - TAU * (change / TAU).round() } else { change }
    }

    /// What it is at one of a track's rows.
    pub fn at_row(&self, track: &Track, row: &Row) -> f64 {
        match self.place {
            Place::Extra(index) => row.state.extras().get(index).map_or(0.0, |&number| number.into()),
            Place::Channel(id) => channel_of(track, id).map_or(0.0, |channel| channel.value_at(row.time)),
        }
    }

    /// What it is at `time`. Between two rows a smooth value or an angle is their blend, and any other is the first's.
    pub fn at(&self, track: &Track, time: Time) -> f64 {
        let later = track.rows.partition_point(|row| row.time <= time);
        let Some(before) = track.rows.get(later.saturating_sub(1)) else { return 0.0 };
        let from = self.at_row(track, before);
        let after = track.rows.get(later).filter(|_| later > 0 && self.tolerance().is_some());
        after.map_or(from, |after| {
            let along = time.secs_since(before.time) / after.time.secs_since(before.time);
            from + along * self.difference(self.at_row(track, after), from)
        })
    }

    /// When a track fires it and how many times, if it is a pulse.
    pub fn pulses<'a>(&self, track: &'a Track) -> &'a [(Time, f64)] {
        let channel =
            track.channels.iter().find(|channel| channel.is_pulse && self.place == Place::Channel(channel.id));
        channel.map_or(&[], |channel| &channel.changes)
    }
}

/// Its sort and tolerance, and where that came from.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.sort {
            Channel::Smooth(tolerance) => write!(f, "smooth, to {tolerance}")?,
            Channel::Angle(radians) => write!(f, "angle, to {}°", (radians.to_degrees() * 1e3).round() / 1e3)?,
            _ => f.write_str(self.sort_name())?,
        }
        f.write_str(if self.origin == Origin::Default { " by default" } else { "" })
    }
}

impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("sort", self.sort_name())?;
        map.serialize_entry("tolerance", &self.tolerance())?;
        map.serialize_entry("tolerance_from", &self.origin)?;
        map.end()
    }
}

/// The most extra numbers in any of a track's rows.
pub(crate) fn extra_count(track: &Track) -> usize {
    track.rows.iter().map(|row| row.state.extras().len()).max().unwrap_or(0)
}

fn channel_of(track: &Track, id: ChannelId) -> Option<&ChannelTrack> {
    track.channels.iter().find(|channel| channel.id == id)
}

/// Gives `shown`, which has the tracks of `truth`, the same columns of values and the same channels, with no changes.
pub fn make_room_for_values(shown: &mut Trace, truth: &Trace) {
    (shown.columns.extras, shown.columns.channels) = (truth.columns.extras, truth.columns.channels.clone());
    for (shown, track) in shown.tracks.iter_mut().zip(&truth.tracks) {
        let named = truth.columns.channels.iter().filter(|_| !track.channels.is_empty());
        let empty = named.map(|(name, sort)| ChannelTrack::new(name, *sort));
        shown.channels = empty.filter(|empty| channel_of(track, empty.id).is_some()).collect();
    }
}
