//! Follows an end's entities from frame to frame, as samples.

use forerun::{Channel, ChannelId, Config, EntityId, Glimpse, Receiver, Sender, Time};
use rustc_hash::FxHashMap;

use crate::ReplayError;
use crate::format::container::MAX_NAME_BYTES;
use crate::format::frames::{Frame, MAX_ENTITIES};
use crate::format::header::Scales;
use crate::format::kind::{ChannelRecord, KindRecord, MAX_KINDS};
use crate::format::nearest;
use crate::format::sample::{MAX_LAG, Sample};

/// A viewer draws a gradual channel between the points of its grid, so its steps are split into this many.
const VIEWER_SUBSTEPS: f32 = 4.0;
/// A controlled entity's states are shown at their own spacing, and drift towards their arrival by one part in this.
const DRIFT: i64 = 16;

#[derive(Clone, Copy)]
pub enum End<'a> {
    Sender(&'a Sender),
    Viewer(&'a Receiver),
}

impl<'a> End<'a> {
    pub fn config(self) -> &'a Config {
        match self {
            Self::Sender(sender) => sender.config(),
            Self::Viewer(receiver) => receiver.config(),
        }
    }

    pub fn frame(self, now: Time) -> Frame {
        let (clock, is_stale) = match self {
            Self::Sender(sender) => (sender.game_time(now), false),
            Self::Viewer(receiver) => (now, receiver.poses().next().is_some_and(|(_, pose)| pose.stale)),
        };
        Frame { now: now.as_micros(), clock: clock.as_micros(), is_stale }
    }

    fn substeps(self) -> f32 {
        if matches!(self, Self::Viewer(_)) { VIEWER_SUBSTEPS } else { 1.0 }
    }

    fn step(self, channel: Channel) -> f32 {
        if let Channel::Smooth(step) | Channel::Angle(step) = channel { step / self.substeps() } else { 1.0 }
    }
}

/// An entity as the end counts it.
#[derive(Debug)]
struct Source {
    life: u64,
    teleports: u32,
    /// For each channel that is a pulse, its running count.
    pulses: Vec<u16>,
    is_present: bool,
}

impl Source {
    fn has_missed_pulses(&self, glimpse: &Glimpse<'_>) -> bool {
        let mut counts = glimpse.channels.iter().zip(&self.pulses);
        counts.any(|(&(_, channel, count), &seen)| channel == Channel::Pulse && count as u16 != seen)
    }
}

#[derive(Debug, Default)]
pub struct Capture {
    pub kinds: Vec<KindRecord>,
    pub samples: Vec<Sample>,
    /// One for each sample.
    sources: Vec<Source>,
    places: FxHashMap<EntityId, u32>,
    lives: u64,
    has_begun: bool,
}

impl Capture {
    /// Brings the samples up to this frame. An error means that some entities were left out.
    pub fn take(&mut self, end: End<'_>, frame: Frame, scales: Scales) -> Result<(), ReplayError> {
        let mut result = Ok(());
        let mut visit = |glimpse: &Glimpse<'_>| match self.find(end, glimpse) {
            // One that ends with a pulse stays for this frame, and the next life of its id waits.
            Some(place) if glimpse.has_ended && !self.sources[place].has_missed_pulses(glimpse) => {}
            Some(place) => self.update(place, end, glimpse, frame, scales),
            None if glimpse.has_ended || self.is_taken(glimpse.entity) => {}
            None => match self.add(end, glimpse) {
                Ok(place) => self.update(place, end, glimpse, frame, scales),
                Err(error) => result = Err(error),
            },
        };
        match end {
            End::Sender(sender) => sender.glimpse(&mut visit),
            End::Viewer(receiver) => receiver.glimpse(&mut visit),
        }
        self.has_begun = true;
        self.drop_absent().and(result)
    }

    fn is_taken(&self, entity: EntityId) -> bool {
        self.places.get(&entity).is_some_and(|&place| self.sources[place as usize].is_present)
    }

    fn find(&self, end: End<'_>, glimpse: &Glimpse<'_>) -> Option<usize> {
        let place = *self.places.get(&glimpse.entity)? as usize;
        let is_same = self.sources[place].life == glimpse.life;
        (is_same && describes(&self.kinds[self.samples[place].kind], end, glimpse)).then_some(place)
    }

    fn add(&mut self, end: End<'_>, glimpse: &Glimpse<'_>) -> Result<usize, ReplayError> {
        let kind = self.kinds.iter().position(|record| describes(record, end, glimpse)).unwrap_or(self.kinds.len());
        if kind == MAX_KINDS {
            return Err(ReplayError::TooMany { what: "kinds", limit: MAX_KINDS });
        } else if kind == self.kinds.len() {
            self.kinds.push(declare(end, glimpse));
        }
        // Pulses from before the recording, or before the entity came into view, are not played.
        let earlier_pulses = |&(id, _, count): &(ChannelId, Channel, f64)| match end {
            End::Sender(_) if self.has_begun => 0,
            End::Sender(_) => count as u16,
            End::Viewer(receiver) => {
                (count as u16).wrapping_sub(receiver.channel(glimpse.entity, id).unwrap_or(0.0) as u16)
            }
        };
        let pulses = glimpse.channels.iter().map(earlier_pulses).collect();
        self.sources.push(Source { life: glimpse.life, teleports: glimpse.teleports, pulses, is_present: true });
        self.lives += 1;
        self.samples.push(Sample {
            life: self.lives,
            entity: glimpse.entity,
            kind,
            time: i64::MIN,
            shown: -Time::MAX.as_micros(),
            channels: vec![0; glimpse.channels.len()],
            ..Sample::default()
        });
        self.places.insert(glimpse.entity, self.samples.len() as u32 - 1);
        Ok(self.samples.len() - 1)
    }

    fn update(&mut self, place: usize, end: End<'_>, glimpse: &Glimpse<'_>, frame: Frame, scales: Scales) {
        let (sample, source) = (&mut self.samples[place], &mut self.sources[place]);
        source.is_present = true;
        let has_teleported = std::mem::replace(&mut source.teleports, glimpse.teleports) != glimpse.teleports;
        let (time, motion) = (glimpse.time.as_micros(), sample.motion.next(&glimpse.state, has_teleported, scales));
        if time != sample.time || motion != sample.motion {
            let lag = match end {
                // A jump must come in the frame that reports it.
                _ if has_teleported || time == sample.time => 0,
                End::Sender(_) => frame.clock - time,
                End::Viewer(receiver) if sample.time != i64::MIN && receiver.confirmed(glimpse.entity).is_some() => {
                    let lag = frame.now - (sample.shown + time - sample.time);
                    lag - lag / DRIFT
                }
                End::Viewer(_) => 0,
            };
            sample.shown = sample.shown.max(frame.now - lag.clamp(0, MAX_LAG));
            (sample.time, sample.motion) = (time, motion);
        }
        for (index, &(_, channel, value)) in glimpse.channels.iter().enumerate() {
            sample.channels[index] = match channel {
                Channel::Pulse => {
                    let before = std::mem::replace(&mut source.pulses[index], value as u16);
                    ((value as u16).wrapping_sub(before) as i16).max(0).into()
                }
                _ => nearest(value / f64::from(end.step(channel))),
            };
        }
    }

    fn drop_absent(&mut self) -> Result<(), ReplayError> {
        let mut kept = 0;
        for place in 0..self.samples.len() {
            if std::mem::take(&mut self.sources[place].is_present) {
                if kept != place {
                    self.samples.swap(kept, place);
                    self.sources.swap(kept, place);
                }
                kept += 1;
            }
        }
        if kept.min(MAX_ENTITIES) < self.samples.len() {
            self.samples.truncate(kept.min(MAX_ENTITIES));
            self.sources.truncate(kept.min(MAX_ENTITIES));
            self.places.clear();
            for (place, sample) in (0..).zip(&self.samples) {
                self.places.insert(sample.entity, place);
            }
        }
        if kept > MAX_ENTITIES {
            return Err(ReplayError::TooMany { what: "entities at once", limit: MAX_ENTITIES });
        }
        Ok(())
    }
}

/// A viewer can meet one kind with two sets of channels, if its server is patched.
fn describes(record: &KindRecord, end: End<'_>, glimpse: &Glimpse<'_>) -> bool {
    let is_same = |(record, &(id, channel, _)): (&ChannelRecord, &(ChannelId, Channel, f64))| {
        record.id == id && is_same_sort(record.channel, channel) && record.step == end.step(channel)
    };
    record.kind == glimpse.kind
        && record.channels.len() == glimpse.channels.len()
        && record.channels.iter().zip(glimpse.channels).all(is_same)
}

fn is_same_sort(one: Channel, other: Channel) -> bool {
    std::mem::discriminant(&one) == std::mem::discriminant(&other)
}

fn declare(end: End<'_>, glimpse: &Glimpse<'_>) -> KindRecord {
    let stored = |name: Option<&str>| name.filter(|name| name.len() <= MAX_NAME_BYTES).unwrap_or("").to_owned();
    let channels = glimpse.channels.iter().map(|&(id, on_grid, _)| {
        let declared = end.config().channels(glimpse.kind).find(|(name, _)| ChannelId::named(name) == id);
        let channel = declared.map(|(_, channel)| channel).filter(|&channel| is_same_sort(channel, on_grid));
        let name = stored(declared.map(|(name, _)| name));
        ChannelRecord { id, name, channel: channel.unwrap_or(on_grid), step: end.step(on_grid) }
    });
    KindRecord { kind: glimpse.kind, name: stored(end.config().kind_name(glimpse.kind)), channels: channels.collect() }
}
