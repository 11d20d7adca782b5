//! Draws a replica's channels: moves the gradual ones from update to update, and fires each pulse at its time.

use std::f64::consts::TAU;

use super::extras::{FADE_S, RAMP_S};
use super::replica::{Phase, Replica};
use super::timeline::Timeline;
use super::{Event, Receiver};
use crate::protocol::wire::channels::{Code, Format, Sort, number, pulse_count, pulse_ms};
use crate::values::math::share;
use crate::values::{ChannelId, EntityId, Time};

/// The last pulse before an entity came into view still fires if it was this recent. After a birth, all do.
const FRESH_MS: f64 = 250.0;
const NEWBORN_MS: i64 = 1500;
/// Those ages leave out up to this much of the update's own trip.
const LONGEST_TRIP_MS: i64 = 500;
/// A pulse is dated at most this long after the update that tells of it.
const LATEST_MS: i64 = 2500;
/// Past this many events in a frame, pulses wait for the next.
const MOST_EVENTS: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct DrawnChannels {
    values: Box<[Value]>,
    /// The time that was last drawn, unless there is nothing to blend from.
    last: Option<Time>,
    /// No correction is fading, and every value is that of its code.
    is_steady: bool,
    /// It has just come into view, and if so whether that was its birth.
    entrance: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Value {
    /// For a pulse, how many fired in this frame.
    shown: f64,
    /// What the updates gave in the last frame, and what is left of late corrections.
    target: f64,
    offset: f64,
    /// The last that was drawn. That of a pulse has the count that has fired.
    code: Code,
    /// The pulse that came with the entity's end.
    last_pulse: Option<Code>,
}

/// A point between the channels of two updates.
struct Mix<'a> {
    from: &'a [Code],
    to: &'a [Code],
    along: f64,
}

impl<'a> Mix<'a> {
    fn new(timeline: &'a Timeline, index: usize, time: Time) -> Self {
        let from = timeline.channels(index);
        let next = (index < timeline.newest()).then(|| timeline.channels(index + 1));
        let Some(to) = next.filter(|&to| to != from) else { return Self { from, to: from, along: 0.0 } };
        let [start, end] = [index, index + 1].map(|index| Time::from_millis(timeline.time_ms(index).unwrap_or(0)));
        let ramp = end.secs_since(start).clamp(1e-3, RAMP_S.into());
        let is_unbroken = timeline.teleports(index) == timeline.teleports(index + 1);
        let along = if is_unbroken { (1.0 - end.secs_since(time) / ramp).clamp(0.0, 1.0) } else { 0.0 };
        Self { from, to, along }
    }

    fn value(&self, index: usize, format: Format) -> f64 {
        let steps = format.difference(number(self.to[index]), number(self.from[index]));
        format.value(self.from[index]) + steps as f64 * format.step() * self.along
    }
}

impl DrawnChannels {
    pub fn new(formats: &[Format]) -> Option<Box<Self>> {
        let values = vec![Value::default(); formats.len()].into();
        (!formats.is_empty()).then(|| Box::new(Self { values, last: None, is_steady: false, entrance: Some(false) }))
    }

    pub fn note_birth(&mut self) {
        self.entrance = self.entrance.map(|_| true);
    }

    pub fn note_fired(&mut self, earlier: &Self) {
        self.values.iter_mut().zip(&earlier.values).for_each(|(value, earlier)| value.code = earlier.code);
    }

    pub fn note_hidden(&mut self) {
        (self.last, self.entrance) = (None, Some(false));
    }

    pub fn note_jump(&mut self) {
        self.last = None;
    }

    pub fn note_last_pulse(&mut self, (index, code): (u8, Code)) {
        self.values.get_mut(usize::from(index)).into_iter().for_each(|value| value.last_pulse = Some(code));
    }

    /// Draws `time`, from update `index` on, with the game clock at this `speed`.
    pub fn advance(&mut self, timeline: &Timeline, formats: &[Format], index: usize, time: Time, speed: f64) {
        let (mix, last) = (Mix::new(timeline, index, time), self.last.replace(time));
        if let Some(is_birth) = self.entrance.take() {
            let fresh_ms = if is_birth { NEWBORN_MS } else { (FRESH_MS * speed.min(1.0)) as i64 };
            // The newest update of an entity at rest may be from long ago.
            let told_ms = timeline.time_ms(index).unwrap_or(0).max(time.nearest_millis() - LONGEST_TRIP_MS);
            let few = if is_birth { u8::MAX.into() } else { 1 };
            self.pass_old_pulses(timeline, formats, index, told_ms - fresh_ms, few);
        }
        let before = last.map(|last| Mix::new(timeline, timeline.count_by(last).saturating_sub(1).min(index), last));
        let kept = last.map_or(0.0, |last| 1.0 - f64::from(share(time.secs_since(last).abs() as f32, FADE_S)));
        let was_steady = std::mem::replace(&mut self.is_steady, true) && last.is_some();
        for (index, (value, &format)) in self.values.iter_mut().zip(formats).enumerate() {
            let code = mix.from[index];
            if format.sort == Sort::Pulse {
                value.shown = 0.0;
            } else if !format.sort.is_gradual() {
                value.shown = format.value(code);
            } else if !was_steady || value.code != code || mix.to[index] != code {
                let short_way = |change: f64| if format.sort == Sort::Angle { wrapped(change) } else { change };
                let jump = before.as_ref().map_or(0.0, |before| short_way(value.target - before.value(index, format)));
                let (target, left) = (mix.value(index, format), (value.offset + jump) * kept);
                // It stays between its last value and its target, so it cannot leave its range.
                let behind = short_way(value.shown - target);
                let offset = if left.abs() < 0.01 * format.step() {
                    0.0
                } else {
                    left.max(behind.min(0.0)).min(behind.max(0.0))
                };
                *value = Value { shown: short_way(target + offset), target, offset, code, ..*value };
                self.is_steady &= offset == 0.0 && mix.to[index] == code;
            }
        }
    }

    /// Counts as fired the pulses from before the entity came into view, but for the last few if they follow `stale_ms`.
    fn pass_old_pulses(&mut self, timeline: &Timeline, formats: &[Format], index: usize, stale_ms: i64, few: u16) {
        let update_ms = timeline.time_ms(index).unwrap_or(0);
        for ((value, format), &code) in self.values.iter_mut().zip(formats).zip(timeline.channels(index)) {
            if format.sort == Sort::Pulse {
                let unfired = pulse_count(code).wrapping_sub(pulse_count(value.code));
                let is_fresh = pulse_ms(code, update_ms) > stale_ms;
                value.set_count(pulse_count(code).wrapping_sub(if is_fresh { unfired.min(few) } else { 0 }));
            }
        }
    }
}

impl Value {
    fn set_count(&mut self, count: u16) {
        self.code = (u32::from(count) << 16).to_le_bytes();
    }
}

fn wrapped(radians: f64) -> f64 {
    radians - TAU * (radians / TAU).round()
}

impl Replica {
    /// Reports the pulses up to `horizon`.
    pub fn fire_pulses(&mut self, formats: &[Format], horizon: Time, events: &mut Vec<Event>) {
        let (entity, timeline) = (self.entity(), &self.timeline);
        let Some(channels) = self.channels.as_mut().filter(|channels| channels.entrance.is_none()) else { return };
        // An owner made them itself.
        let is_heard = self.phase == Phase::Shown && (self.owned.is_none() || self.is_controlled);
        let newest = timeline.channels(timeline.newest());
        for (index, (value, format)) in channels.values.iter_mut().zip(formats).enumerate() {
            let fired = pulse_count(value.code);
            if format.sort != Sort::Pulse || pulse_count(newest[index]) == fired && value.last_pulse.is_none() {
                continue;
            }
            let told =
                (0..=timeline.newest()).map(|at| (timeline.channels(at)[index], timeline.time_ms(at).unwrap_or(0)));
            let told = told.chain(value.last_pulse.zip(self.ended.map(Time::nearest_millis)));
            let is_due =
                |&(code, ms): &(Code, i64)| Time::from_millis(pulse_ms(code, ms).min(ms + LATEST_MS)) <= horizon;
            let due = told.filter(is_due).map(|(code, _)| pulse_count(code).wrapping_sub(fired) as i16).max();
            let due = (due.unwrap_or(0).max(0) as usize).min(MOST_EVENTS.saturating_sub(events.len()));
            value.set_count(fired.wrapping_add(due as u16));
            if is_heard {
                value.shown += due as f64;
                events.extend(std::iter::repeat_n(Event::Pulsed { entity, channel: format.id }, due));
            }
        }
    }

    /// For a pulse, the count of those that have fired.
    pub fn channel_values<'a>(&'a self, formats: &'a [Format]) -> impl Iterator<Item = (Format, f64, u16)> {
        let values =
            self.channels.iter().filter(|channels| channels.last.is_some()).flat_map(|channels| &channels.values);
        formats.iter().zip(values).map(|(&format, value)| (format, value.shown, pulse_count(value.code)))
    }
}

impl Receiver {
    /// One of an entity's [channels](crate::Replication::channel), as drawn in this frame.
    ///
    /// There is none if the entity is not in view, or if the sender does not declare that channel for its kind.
    pub fn channel(&self, entity: EntityId, channel: ChannelId) -> Option<f64> {
        self.channels(entity).find(|listed| listed.0 == channel).map(|listed| listed.1)
    }

    /// All of them, in the sender's order.
    pub fn channels(&self, entity: EntityId) -> impl Iterator<Item = (ChannelId, f64)> {
        let replica =
            self.replicas.listed(entity).map(|listed| listed.1).filter(|replica| replica.phase == Phase::Shown);
        let values = replica
            .into_iter()
            .flat_map(|replica| replica.channel_values(&self.kinds.get(replica.rules).codec.channels));
        values.map(|(format, shown, _)| (format.id, shown))
    }
}
