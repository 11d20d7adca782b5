//! A chunk's frames. One piece of code both writes and reads them, and starts afresh in each chunk.

use forerun::EntityId;

use super::coder::{BitModel, Coder, Hint, NumberModel};
use super::container::{CHUNK, Fields, push_record};
use super::header::{Header, Scales};
use super::kind::KindRecord;
use super::predictor::{Move, Predictor, ResidualModels};
use super::sample::{
    ANGULAR_VELOCITY, INPUTS, LARGEST, MAX_LAG, Motion, NUMBERS, ORIENTATION, POSITION, Parts, RATE_STEPS, Sample,
    VELOCITY,
};
use super::{Malformed, checked_time, require};

pub const MAX_ENTITIES: usize = 1 << 16;
/// No frame follows once a chunk has this weight, which counts the 8-byte words that it takes to hold it decoded.
const FULL_WEIGHT: usize = 1 << 22;
const FRAME_WEIGHT: usize = 4;
const SAMPLE_WEIGHT: usize = 5;
/// An entity's first numbers are expected to differ from those of the entity before by about this many bits.
const FIRST_HINT: Hint = Hint { bits: 11, follows_zero: false };

#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// On the replay's clock.
    pub now: i64,
    /// A sender's game clock. A viewer has one for each kind, so there this is `now`.
    pub clock: i64,
    pub is_stale: bool,
}

/// The times of a chunk's first and last frames, and how many it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub first: i64,
    pub last: i64,
    pub frames: u32,
}

impl Extent {
    pub fn read(fields: &mut Fields<'_>) -> Result<Self, Malformed> {
        let extent = Self { first: fields.time()?, last: fields.time()?, frames: fields.u32()? };
        require(extent.first <= extent.last && (1..=FULL_WEIGHT / FRAME_WEIGHT).contains(&(extent.frames as usize)))?;
        Ok(extent)
    }
}

/// An entity as of the last frame.
#[derive(Debug, Default)]
pub struct Track {
    pub sample: Sample,
    /// What that frame changed: anything but the channels, the motion, and the channels.
    pub is_fresh: bool,
    pub has_moved: bool,
    pub has_new_channels: bool,
    /// Each is empty until its numbers first change.
    predictors: Vec<Predictor>,
    channel_predictors: Vec<Predictor>,
}

/// The numbers that are coded with no predictor.
#[derive(Clone, Copy)]
enum Field {
    Step,
    Clock,
    Age,
    Lag,
    Arrivals,
    Life,
    Entity,
    Kind,
    Parts,
    Teleports,
}

const FIELDS: usize = Field::Teleports as usize + 1;
/// Numbers that share their models. The first five are the parts of a motion.
const GRADUAL_CHANNELS: usize = 5;
const OTHER_CHANNELS: usize = 6;
const GROUPS: usize = 7;

fn group(number: usize) -> usize {
    match number {
        VELOCITY..POSITION => 0,
        POSITION..LARGEST => 1,
        LARGEST => OTHER_CHANNELS,
        ORIENTATION..ANGULAR_VELOCITY => 2,
        ANGULAR_VELOCITY..INPUTS => 3,
        _ => 4,
    }
}

#[derive(Debug, Default)]
struct Models {
    is_stale: BitModel,
    is_gone: BitModel,
    /// Each by what it was the last time.
    is_fresh: [BitModel; 2],
    has_moved: [BitModel; 2],
    has_new_channels: [BitModel; 2],
    fields: [NumberModel; FIELDS],
    /// For the fields that are times.
    is_changed: [BitModel; 4],
    is_whole_millis: [BitModel; 4],
    first: [NumberModel; GROUPS],
    residuals: [ResidualModels; GROUPS],
}

#[derive(Debug)]
pub struct ChunkCoder<'a> {
    coder: Coder<'a>,
    models: Box<Models>,
    is_viewer: bool,
    scales: Scales,
    /// Of the frames so far.
    pub extent: Extent,
    pub frame: Frame,
    pub tracks: Vec<Track>,
    /// The time from the frame before.
    step: i64,
    /// For each kind, how far behind the frame's clock its last state was.
    ages: Vec<i64>,
    last_life: u64,
    weight: usize,
}

impl<'a> ChunkCoder<'a> {
    /// Reads `input` if there is any, and otherwise writes.
    pub fn new(header: &Header, first: i64, input: Option<&'a [u8]>) -> Self {
        Self {
            coder: input.map_or_else(Coder::writer, Coder::reader),
            models: Box::default(),
            is_viewer: header.is_viewer,
            scales: header.scales,
            extent: Extent { first, last: first, frames: 0 },
            frame: Frame { now: first, clock: first, is_stale: false },
            tracks: Vec::new(),
            step: 0,
            ages: Vec::new(),
            last_life: 0,
            weight: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.weight >= FULL_WEIGHT
    }

    pub fn has_read_all(&self) -> bool {
        self.coder.has_read_all()
    }

    /// Appends the record of the frames so far.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut body = self.extent.first.to_le_bytes().to_vec();
        body.extend_from_slice(&self.extent.last.to_le_bytes());
        body.extend_from_slice(&self.extent.frames.to_le_bytes());
        self.coder.copy_to(&mut body);
        push_record(out, CHUNK, &body);
    }

    /// Codes one frame, and leaves it in `frame` and `tracks`. A reader gives no samples.
    pub fn code_frame(&mut self, kinds: &[KindRecord], given: Frame, samples: &[Sample]) -> Result<(), Malformed> {
        require(!self.is_full())?;
        let last = self.frame;
        let now = self.time(Field::Step, last.now + self.step, given.now)?;
        require(now >= last.now)?;
        self.step = now - last.now;
        let clock = self.time(Field::Clock, last.clock + self.step, given.clock)?;
        self.frame = Frame { now, clock, is_stale: self.coder.bit(&mut self.models.is_stale, given.is_stale) };
        (self.extent.last, self.extent.frames) = (now, self.extent.frames + 1);
        self.weight += FRAME_WEIGHT;
        self.ages.resize(kinds.len(), 0);

        let (blank, mut tracks, mut kept) = (Sample::default(), std::mem::take(&mut self.tracks), 0);
        for index in 0..tracks.len() {
            let given = samples.get(kept).unwrap_or(&blank);
            if !self.coder.bit(&mut self.models.is_gone, given.life != tracks[index].sample.life) {
                self.code_change(&mut tracks[index], kinds, given)?;
                if kept != index {
                    tracks.swap(kept, index);
                }
                kept += 1;
            }
        }
        tracks.truncate(kept);
        let arrivals = self.field(Field::Arrivals, 0, samples.len().saturating_sub(kept) as u64);
        require(arrivals <= (MAX_ENTITIES - kept) as u64)?;
        for index in kept..kept + arrivals as usize {
            let before = tracks.last().map_or(&blank, |track| &track.sample);
            tracks.push(self.code_arrival(before, kinds, samples.get(index).unwrap_or(&blank))?);
        }
        self.tracks = tracks;
        require(!self.coder.is_overrun)
    }

    fn field(&mut self, field: Field, guess: u64, given: u64) -> u64 {
        let model = &mut self.models.fields[field as usize];
        guess.wrapping_add(self.coder.number(model, Hint::default(), given.wrapping_sub(guess) as i64) as u64)
    }

    /// Many games count whole milliseconds, so those have a short form.
    fn time(&mut self, field: Field, guess: i64, given: i64) -> Result<i64, Malformed> {
        let (models, index, miss) = (&mut *self.models, field as usize, given - guess);
        if !self.coder.bit(&mut models.is_changed[index], miss != 0) {
            return checked_time(guess);
        }
        let unit = if self.coder.bit(&mut models.is_whole_millis[index], miss % 1000 == 0) { 1000 } else { 1 };
        let units = self.coder.number(&mut models.fields[index], Hint::default(), miss / unit);
        checked_time(guess.saturating_add(units.saturating_mul(unit)))
    }

    fn code_times(&mut self, sample: &mut Sample, given: &Sample) -> Result<(), Malformed> {
        let Frame { now, clock, .. } = self.frame;
        sample.time = self.time(Field::Age, clock - self.ages[sample.kind], given.time)?;
        self.ages[sample.kind] = clock - sample.time;
        let lag = if self.is_viewer { 0 } else { (clock - sample.time).clamp(0, MAX_LAG) };
        sample.shown = self.time(Field::Lag, now - lag, given.shown)?;
        require(sample.shown <= now)
    }

    /// Codes all of a motion but its numbers.
    fn code_outline(&mut self, last: &Motion, given: &Motion) -> Result<Motion, Malformed> {
        let parts = Parts(self.field(Field::Parts, last.parts.0.into(), given.parts.0.into()) as u16);
        let teleports = self.field(Field::Teleports, last.teleports.into(), given.teleports.into()) as u32;
        self.weight += NUMBERS;
        require(parts.are_in_range() && !self.coder.is_overrun)?;
        Ok(Motion { parts, teleports, numbers: [0; NUMBERS] })
    }

    /// An entity that is new to the chunk is coded against the one before it in the frame.
    fn code_arrival(&mut self, before: &Sample, kinds: &[KindRecord], given: &Sample) -> Result<Track, Malformed> {
        let life = self.field(Field::Life, self.last_life.wrapping_add(1), given.life);
        let entity = EntityId(self.field(Field::Entity, before.entity.0.wrapping_add(1), given.entity.0));
        let kind = self.field(Field::Kind, before.kind as u64, given.kind as u64);
        require(life > std::mem::replace(&mut self.last_life, life) && kind < kinds.len() as u64)?;
        let mut sample = Sample { life, entity, kind: kind as usize, ..Sample::default() };
        self.code_times(&mut sample, given)?;

        let mut motion = self.code_outline(&before.motion, &given.motion)?;
        for number in 0..NUMBERS {
            if motion.parts.has(number) && number != motion.largest_part() {
                let (guess, given) = (before.motion.numbers[number], given.motion.numbers[number]);
                motion.numbers[number] = self.first_number(group(number), guess, given);
            }
        }
        if motion.parts.has(ORIENTATION) {
            motion.complete_orientation(self.scales);
        }
        sample.motion = motion;
        for (index, record) in kinds[sample.kind].channels.iter().enumerate() {
            let guess = before.channels.get(index).filter(|_| before.kind == sample.kind).map_or(0, |&steps| steps);
            let group = if record.is_gradual() { GRADUAL_CHANNELS } else { OTHER_CHANNELS };
            sample.channels.push(self.first_number(group, guess, given.channels.get(index).map_or(0, |&steps| steps)));
        }
        self.weight += SAMPLE_WEIGHT + sample.channels.len();
        Ok(Track { sample, is_fresh: true, has_moved: true, has_new_channels: true, ..Track::default() })
    }

    fn first_number(&mut self, group: usize, guess: i64, given: i64) -> i64 {
        guess.wrapping_add(self.coder.number(&mut self.models.first[group], FIRST_HINT, given.wrapping_sub(guess)))
    }

    fn code_change(&mut self, track: &mut Track, kinds: &[KindRecord], given: &Sample) -> Result<(), Malformed> {
        self.weight += SAMPLE_WEIGHT;
        let (last_time, has_moved) = (track.sample.time, given.motion != track.sample.motion);
        let is_fresh = has_moved || (given.time, given.shown) != (last_time, track.sample.shown);
        track.is_fresh = self.coder.bit(&mut self.models.is_fresh[usize::from(track.is_fresh)], is_fresh);
        if track.is_fresh {
            self.code_times(&mut track.sample, given)?;
            let had_moved = track.has_moved;
            track.has_moved = self.coder.bit(&mut self.models.has_moved[usize::from(had_moved)], has_moved);
            if track.has_moved {
                self.code_motion(track, &given.motion, (track.sample.time - last_time) as f64)?;
            } else if had_moved {
                track.predictors.iter_mut().for_each(Predictor::stop);
            }
        }
        if !track.sample.channels.is_empty() {
            self.code_channels(track, &kinds[track.sample.kind], &given.channels);
        }
        Ok(())
    }

    fn code_motion(&mut self, track: &mut Track, given: &Motion, micros: f64) -> Result<(), Malformed> {
        let last = &track.sample.motion;
        let mut motion = self.code_outline(last, given)?;
        track.predictors.resize(NUMBERS, Predictor::default());
        for (number, predictor) in track.predictors.iter_mut().enumerate() {
            if !motion.parts.has(number) || number == motion.largest_part() {
                continue;
            }
            let known_rate = ((POSITION..LARGEST).contains(&number) && motion.parts.has(VELOCITY)).then(|| {
                let velocity = number - POSITION + VELOCITY;
                (last.numbers[velocity] as f64 + motion.numbers[velocity] as f64) * (RATE_STEPS / 2e6)
            });
            let given = Move { steps: given.numbers[number].wrapping_sub(last.numbers[number]), micros, known_rate };
            let steps = predictor.code(&mut self.coder, &mut self.models.residuals[group(number)], given);
            motion.numbers[number] = last.numbers[number].wrapping_add(steps);
        }
        if motion.parts.has(ORIENTATION) {
            motion.complete_orientation(self.scales);
            let number = motion.largest_part();
            let steps = motion.numbers[number].wrapping_sub(last.numbers[number]);
            track.predictors[number].learn(Move { steps, micros, known_rate: None });
        }
        if (motion.parts, motion.teleports) != (last.parts, last.teleports) {
            track.predictors.clear();
        }
        track.sample.motion = motion;
        Ok(())
    }

    fn code_channels(&mut self, track: &mut Track, kind: &KindRecord, given: &[i64]) {
        let (values, had_changed) = (&mut track.sample.channels, track.has_new_channels);
        let model = &mut self.models.has_new_channels[usize::from(had_changed)];
        track.has_new_channels = self.coder.bit(model, given != *values);
        if track.has_new_channels {
            self.weight += values.len();
            track.channel_predictors.resize(values.len(), Predictor::default());
            for (index, (value, predictor)) in values.iter_mut().zip(&mut track.channel_predictors).enumerate() {
                // With no time to move in, every formula says that the number stays as it is.
                let (group, micros) =
                    if kind.channels[index].is_gradual() { (GRADUAL_CHANNELS, self.step) } else { (OTHER_CHANNELS, 0) };
                let steps = given.get(index).map_or(0, |given| given.wrapping_sub(*value));
                let given = Move { steps, micros: micros as f64, known_rate: None };
                *value = value.wrapping_add(predictor.code(&mut self.coder, &mut self.models.residuals[group], given));
            }
        } else if had_changed {
            track.channel_predictors.iter_mut().for_each(Predictor::stop);
        }
    }
}
