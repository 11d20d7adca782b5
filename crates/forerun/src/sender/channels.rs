//! An entity's channels on a sender: the game's calls, and when a change needs an update.

use super::world::Index;
use super::wrapping_millis::WrappingMillis;
use super::{SendError, Sender};
use crate::protocol::wire::channels::{Code, Format, Sort, number, pulse_count, pulse_ms, undated};
use crate::values::math::set_bits;
use crate::values::{ChannelId, EntityId, Time};

/// An entity's end carries the pulses of this long before it, whose updates may not have been made or sent.
const LAST_PULSES_MS: i64 = 1500;
/// A code has only the low bits of a pulse's time, so after this long it says only that the pulse is old.
const DATED_MS: i64 = 16_000;

#[derive(Debug)]
pub(super) struct Channels {
    pub codes: Box<[Code]>,
    /// A bit for each integer and flag. These are what a server decides, so even an owner is sent their changes.
    pub decided: u64,
    /// A bit for each pulse, and a time that is near to those of all that are dated.
    pulses: u64,
    aged_ms: i64,
    /// When any last changed, on the game clock.
    pub changed: Time,
    /// The last tick of the entity's life, once that is over.
    pub last_tick: WrappingMillis,
}

/// How soon a change must be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    None,
    /// It can wait for the kind's other samples.
    OnBeat,
    Now,
}

impl Channels {
    pub fn new(formats: &[Format], born: Time) -> Option<Box<Self>> {
        let codes = vec![Code::default(); formats.len()].into();
        let mask = |sort| formats.iter().rfold(0, |later, format| later << 1 | u64::from(format.sort == sort));
        let (decided, pulses) = (mask(Sort::Integer) | mask(Sort::Flag), mask(Sort::Pulse));
        let (last_tick, aged_ms) = (WrappingMillis::of(born), born.nearest_millis());
        (!formats.is_empty()).then(|| Box::new(Self { codes, decided, pulses, aged_ms, changed: born, last_tick }))
    }

    /// Drops the dates of the pulses that are old by `time_ms`.
    pub fn age(&mut self, time_ms: i64) {
        let near_ms = std::mem::replace(&mut self.aged_ms, time_ms);
        for index in set_bits(self.pulses) {
            let code = &mut self.codes[index];
            if (time_ms - pulse_ms(*code, near_ms)).abs() > DATED_MS {
                *code = undated(*code);
            }
        }
    }

    /// For a tier that has this `factor` on its tolerances, and was last `sent` these.
    pub fn need(&self, formats: &[Format], sent: &[Code], factor: f32) -> Need {
        let changes = formats.iter().zip(self.codes.iter().zip(sent)).filter(|(_, (new, old))| new != old);
        let need = |(format, (&new, &old)): (&Format, (&Code, &Code))| match format.sort {
            Sort::Pulse if pulse_count(new) == pulse_count(old) => Need::None,
            // Waiting would make the change late, or hide it behind the next.
            Sort::Integer | Sort::Flag | Sort::Pulse => Need::Now,
            _ if (format.difference(number(new), number(old)).abs() + 1) as f32 > factor => Need::OnBeat,
            _ => Need::None,
        };
        changes.map(need).max().unwrap_or(Need::None)
    }

    /// Each pulse channel that fired just before `end_ms`, by its index.
    pub fn last_pulses(&self, formats: &[Format], end_ms: i64) -> impl Iterator<Item = (u8, Code)> {
        let is_recent =
            move |code: Code| pulse_count(code) != 0 && (end_ms - pulse_ms(code, end_ms)).abs() <= LAST_PULSES_MS;
        (0..)
            .zip(self.codes.iter().copied())
            .filter(move |&(index, code)| formats[usize::from(index)].sort == Sort::Pulse && is_recent(code))
    }
}

impl Sender {
    /// Sets one of an entity's [channels](crate::Replication::channel), which then keeps that value.
    ///
    /// It takes numbers of any type, and a `bool`. For a pulse the value is how many happen now, up to 255.
    pub fn set_channel(
        &mut self,
        now: Time,
        entity: EntityId,
        channel: ChannelId,
        value: impl Into<f64>,
    ) -> Result<(), SendError> {
        let index = self.world.index(entity)?;
        let place = self.formats(index).iter().position(|format| format.id == channel);
        self.write_channels(now, index, place.ok_or(SendError::UnknownChannel(entity, channel))?, &[value.into()])
    }

    /// Sets all of an entity's channels, in the order in which its kind declares them.
    pub fn set_channels(&mut self, now: Time, entity: EntityId, values: &[f64]) -> Result<(), SendError> {
        let index = self.world.index(entity)?;
        match self.formats(index).len() {
            declared if declared == values.len() => self.write_channels(now, index, 0, values),
            declared => Err(SendError::ChannelCount { entity, given: values.len(), declared }),
        }
    }

    /// Fires one of an entity's pulses. It is the same as setting that channel to 1.
    pub fn pulse(&mut self, now: Time, entity: EntityId, channel: ChannelId) -> Result<(), SendError> {
        self.set_channel(now, entity, channel, 1)
    }

    fn formats(&self, index: Index) -> &[Format] {
        &self.world.config.rules(self.world.get(index).rules).codec.channels
    }

    /// Sets the channels from the `first` on.
    fn write_channels(&mut self, now: Time, index: Index, first: usize, values: &[f64]) -> Result<(), SendError> {
        let (time, world) = (self.game_time(now), &mut self.world);
        let Some(entity) = &mut world.entities[index as usize] else { return Ok(()) };
        let rules = world.config.rules(entity.rules);
        let formats = &rules.codec.channels[first..];
        for ((format, &value), (name, _)) in formats.iter().zip(values).zip(rules.settings.channels().skip(first)) {
            let (least, most, is_whole) = format.range();
            if !(least..=most).contains(&value) || is_whole && value != value.trunc() {
                let (entity, channel) = (entity.identity.entity, name.to_owned());
                return Err(SendError::BadChannel { entity, channel, value, least, most, is_whole });
            }
        }
        let Some(channels) = &mut entity.channels else { return Ok(()) };
        channels.age(time.nearest_millis());
        for ((format, &value), code) in formats.iter().zip(values).zip(&mut channels.codes[first..]) {
            let new = format.quantise(*code, value, time.nearest_millis());
            if std::mem::replace(code, new) != new {
                (channels.changed, world.statuses[index as usize].is_dirty) = (time, true);
            }
        }
        Ok(())
    }
}
