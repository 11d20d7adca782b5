//! A kind's channels as whole numbers, and how an update's are coded.

use std::f64::consts::TAU;

use glam::Vec3;

use super::coder::Coder;
use super::entropy::{Context, EntropyModel, lead, size_class};
use super::part::Part;
use super::residuals::field;
use crate::values::math::{nearest, set_bits};
use crate::values::state::MAX_VALUE;
use crate::values::{Channel, ChannelId, Kind, MAX_CHANNELS};

/// A step is the largest power of two that is no more than this many tolerances, so round numbers are exact.
const STEP_TOLERANCES: f64 = 1.5;
/// A code is kept until its value is this many steps away, so that noise does not send it back and forth.
const HYSTERESIS: f64 = 1.0 / STEP_TOLERANCES;
/// The least exponent of a step, and how many bits hold the rest.
const LEAST_EXPONENT: i32 = -16;
pub(crate) const EXPONENT_BITS: u32 = 6;
/// The most pulses in one call.
const MOST_PULSES: f64 = 255.0;
/// More quiet channels than this are first asked together whether any has changed.
const FEW: u32 = 6;
/// The chance that an entity's end has one more pulse.
const ANOTHER_PULSE: u16 = 4096;

/// One channel's value in steps, little-endian. That of a pulse is the low 16 bits of its count, above those of the
/// millisecond of the last. Those are zero if that was long ago.
pub(crate) type Code = [u8; 4];
pub(crate) const ZEROS: [Code; MAX_CHANNELS] = [[0; 4]; MAX_CHANNELS];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Sort {
    #[default]
    Smooth,
    Angle,
    Integer,
    Flag,
    Pulse,
}

impl Sort {
    pub const ALL: [Self; 5] = [Self::Smooth, Self::Angle, Self::Integer, Self::Flag, Self::Pulse];

    pub fn is_gradual(self) -> bool {
        matches!(self, Self::Smooth | Self::Angle)
    }
}

/// What both ends know of one channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Format {
    pub id: ChannelId,
    pub sort: Sort,
    /// Of a gradual one's step, in its unit or in turns, and counted from the least.
    pub exponent: u8,
}

impl Format {
    pub fn new(id: ChannelId, channel: Channel) -> Self {
        let exponent = |tolerance: f64| (libm::ilogb(STEP_TOLERANCES * tolerance) - LEAST_EXPONENT) as u8;
        let (sort, exponent) = match channel {
            Channel::Smooth(tolerance) => (Sort::Smooth, exponent(tolerance.into())),
            Channel::Angle(radians) => (Sort::Angle, exponent(f64::from(radians) / TAU)),
            Channel::Integer => (Sort::Integer, 0),
            Channel::Flag => (Sort::Flag, 0),
            Channel::Pulse => (Sort::Pulse, 0),
        };
        Self { id, sort, exponent }
    }

    /// A declaration that gives this format.
    pub fn channel(self) -> Channel {
        match self.sort {
            Sort::Smooth => Channel::Smooth(self.step() as f32),
            Sort::Angle => Channel::Angle(self.step() as f32),
            Sort::Integer => Channel::Integer,
            Sort::Flag => Channel::Flag,
            Sort::Pulse => Channel::Pulse,
        }
    }

    pub fn step(self) -> f64 {
        let power = f64::from_bits(((1023 + LEAST_EXPONENT) as u64 + u64::from(self.exponent)) << 52);
        match self.sort {
            Sort::Smooth => power,
            Sort::Angle => TAU * power,
            _ => 1.0,
        }
    }

    /// The least and the most that can be given, and whether that must be whole.
    pub fn range(self) -> (f64, f64, bool) {
        match self.sort {
            Sort::Smooth | Sort::Angle => (-f64::from(MAX_VALUE), MAX_VALUE.into(), false),
            Sort::Integer => (i32::MIN.into(), i32::MAX.into(), true),
            Sort::Flag => (0.0, 1.0, true),
            Sort::Pulse => (0.0, MOST_PULSES, true),
        }
    }

    /// The code that follows `old` when it is given a `value` that is in range, at this time.
    pub fn quantise(self, old: Code, value: f64, time_ms: i64) -> Code {
        let steps = value / self.step();
        let miss = self.difference(nearest(steps), number(old)) as f64 + steps - nearest(steps) as f64;
        match self.sort {
            Sort::Pulse if value > 0.0 => pulse(pulse_count(old).wrapping_add(value as u16), time_ms),
            Sort::Pulse => old,
            _ if miss.abs() <= HYSTERESIS => old,
            _ => code(self.difference(nearest(steps), 0)),
        }
    }

    /// For a pulse, its count.
    pub fn value(self, code: Code) -> f64 {
        if self.sort == Sort::Pulse { pulse_count(code).into() } else { number(code) as f64 * self.step() }
    }

    /// In steps. Angles go the short way round.
    pub fn difference(self, to: i64, from: i64) -> i64 {
        let bits = if self.sort == Sort::Angle { (-LEAST_EXPONENT - i32::from(self.exponent)).max(1) } else { 64 };
        to.wrapping_sub(from) << (64 - bits) >> (64 - bits)
    }
}

pub(crate) fn number(code: Code) -> i64 {
    i32::from_le_bytes(code).into()
}

fn code(number: i64) -> Code {
    (number as i32).to_le_bytes()
}

fn pulse(count: u16, time_ms: i64) -> Code {
    code(i64::from(count) << 16 | i64::from((time_ms as u16).max(1)))
}

/// The same count of pulses, the last of which was too long ago to date.
pub(crate) fn undated(pulses: Code) -> Code {
    code(number(pulses) & !0xffff)
}

pub(crate) fn pulse_count(code: Code) -> u16 {
    (number(code) >> 16) as u16
}

/// When the last pulse was, if that is near `near_ms`.
pub(crate) fn pulse_ms(code: Code, near_ms: i64) -> i64 {
    let since_ms = if code == undated(code) { i16::MIN } else { number(code).wrapping_sub(near_ms) as i16 };
    near_ms.wrapping_add(since_ms.into())
}

/// The channels of a baseline's newest update and of the one before, with their times.
#[derive(Clone, Copy)]
pub(crate) struct History<'a> {
    pub newest: (&'a [Code], i64),
    pub before: Option<(&'a [Code], i64)>,
}

/// By how many steps a sample's pose missed what was expected. An aim or a lean changes when the body does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Surprise {
    pub turn: Vec3,
    pub shift: Vec3,
}

/// Codes the channels of one update.
pub(crate) struct ChannelCoder<'a> {
    pub formats: &'a [Format],
    pub entropy: &'a EntropyModel,
    pub kind: Kind,
    pub time_ms: i64,
    pub surprise: Surprise,
}

impl ChannelCoder<'_> {
    /// With no history they are coded against zeros. `is_sample` says that the update would have gone anyway.
    pub fn code(&self, coder: &mut dyn Coder, codes: &mut [Code], history: Option<History<'_>>, is_sample: bool) {
        let (old, old_ms) = history.map_or((&ZEROS[..], 0), |history| history.newest);
        let (before, before_ms) = history.and_then(|history| history.before).unwrap_or((old, old_ms));
        // Those that are on the move each have a number. The others are first asked whether they have changed.
        let mut quiet = 0_u64;
        for (index, format) in self.formats.iter().enumerate() {
            if format.sort.is_gradual() && old[index] != before[index] {
                let (last, gap_ms) = (format.difference(number(old[index]), number(before[index])), old_ms - before_ms);
                let ahead_ms = self.time_ms.saturating_sub(old_ms).clamp(0, 3 * gap_ms.clamp(1, 1000));
                let trend = last * ahead_ms / gap_ms.max(1);
                codes[index] = self.code_change(coder, *format, codes[index], old[index], Some(trend));
            } else {
                quiet |= 1 << index;
            }
        }
        let changed: u64 = set_bits(quiet).filter(|&index| codes[index] != old[index]).map(|index| 1 << index).sum();
        let (expected, is_crowd) = (if history.is_none() { 2 } else { u8::from(!is_sample) }, quiet.count_ones() > FEW);
        let is_any = |coder: &mut dyn Coder, expected: u8, rest: u64| {
            Part::ChannelList.begin(coder);
            let context = Context::count(field::ANY_CHANGED, [expected]);
            !is_crowd || self.entropy.code(coder, Some(self.kind), &context, (rest != 0).into()) != 0
        };
        let mut may_differ = is_any(coder, expected, changed);
        for index in set_bits(quiet) {
            let (format, new, old) = (self.formats[index], codes[index], old[index]);
            // A weapon that has just fired is unlikely to fire again.
            let idle = || self.time_ms.wrapping_sub(pulse_ms(old, self.time_ms)) as f32 / 64.0;
            let idle = if format.sort == Sort::Pulse && history.is_some() { idle() } else { 0.0 };
            let field = if format.sort.is_gradual() { field::STIRRED } else { field::SWITCHED };
            let question = (field, if is_crowd { 0 } else { expected }, idle);
            codes[index] = old;
            if may_differ && self.symbol(coder, format, question, (new != old).into()) != 0 {
                codes[index] = self.code_change(coder, format, new, old, None);
                may_differ = is_any(coder, expected.max(1), changed >> index >> 1);
            }
        }
    }

    fn symbol(&self, coder: &mut dyn Coder, format: Format, (field, expected, hint): (u8, u8, f32), value: i64) -> i64 {
        // A profile learns each channel's habits under the bits of its name, so channels can be added around it.
        let name = [0, 4, 8].map(|shift| (format.id.0 >> shift & 15) as u8);
        let Surprise { turn, shift } = self.surprise;
        let sizes = [expected, name[0], name[1], name[2], format.sort as u8, size_class(turn.length() as i64)];
        let leads = [hint, shift.y / 2.0, turn.y / 4.0, shift.length() / 2.0].map(lead);
        let unsigned = matches!(field, field::PULSES | field::STIRRED | field::SWITCHED);
        self.entropy.code(coder, Some(self.kind), &Context { field, sizes, leads, unsigned }, value)
    }

    /// Codes one channel: one that is known to have changed, or one whose `trend` would add so many steps.
    fn code_change(&self, coder: &mut dyn Coder, format: Format, new: Code, old: Code, trend: Option<i64>) -> Code {
        Part::Channel(format.id).begin(coder);
        let mut symbol =
            |field, expected, trend: i64, value| self.symbol(coder, format, (field, expected, trend as f32), value);
        match (format.sort, trend) {
            (Sort::Flag, _) => code((number(old) == 0).into()),
            (Sort::Pulse, _) => {
                let count = pulse_count(old).wrapping_add(1);
                let more = symbol(field::PULSES, 0, 0, pulse_count(new).wrapping_sub(count).into());
                let age_ms = self.time_ms.wrapping_sub(pulse_ms(new, self.time_ms));
                let is_old = symbol(field::PULSES, 2, 0, (age_ms != 0).into()) != 0;
                let age_ms = if is_old { symbol(field::PULSE_AGE, 13, 0, age_ms) } else { 0 };
                let new = pulse(count.wrapping_add(more as u16), self.time_ms.wrapping_sub(age_ms));
                if age_ms > i16::MAX.into() { undated(new) } else { new }
            }
            (_, Some(trend)) => {
                let expected = number(old) + trend / 2;
                let miss = format.difference(number(new), expected);
                let miss = symbol(field::MOVING, 2 + size_class(trend / 2), trend, miss);
                code(format.difference(expected.wrapping_add(miss), 0))
            }
            (_, None) => {
                // It is not zero, so the positive ones move down to take that place.
                let change = format.difference(number(new), number(old));
                let change = symbol(field::CHANGE, 4, 0, change - i64::from(change > 0));
                code(format.difference(number(old).wrapping_add(change).wrapping_add((change >= 0).into()), 0))
            }
        }
    }
}

/// Codes the next pulse that goes with an entity's end, by its channel's index, or `None` for the end of them.
pub(crate) fn code_last_pulse(coder: &mut dyn Coder, next: Option<(u8, Code)>) -> Option<(u8, Code)> {
    let (index, code) = next.unwrap_or_default();
    coder.bit(ANOTHER_PULSE, next.is_some()).then(|| {
        let index = coder.bits(MAX_CHANNELS.ilog2(), index.into()) as u8;
        (index, (coder.bits(32, u32::from_le_bytes(code).into()) as u32).to_le_bytes())
    })
}

#[test]
fn any_codes_come_back_against_any_history() {
    use rand::{Rng, SeedableRng};

    use super::coder::{Decoder, Encoder};

    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let channels = [Channel::Smooth(0.001), Channel::Angle(0.01), Channel::Integer, Channel::Flag, Channel::Pulse];
    for round in 0..2000 {
        let formats: Vec<Format> =
            (0..=round % 64).map(|index| Format::new(ChannelId(index), channels[index as usize % 5])).collect();
        let mut states = [ZEROS; 4];
        for step in 1..4 {
            states[step] = states[step - 1];
            for (code, format) in states[step].iter_mut().zip(&formats) {
                let (least, most, _) = format.range();
                if random.random_bool(0.3) {
                    *code = format.quantise(*code, random.random_range(least..=most).round(), 100 * step as i64);
                }
            }
        }
        let [_, before, old, new] = states;
        let history = History { newest: (&old, 200), before: (round % 3 > 0).then_some((&before, 100)) };
        let history = (round % 7 > 0).then_some(history);
        let entropy = EntropyModel::default();
        let channels = ChannelCoder {
            formats: &formats,
            entropy: &entropy,
            kind: Kind::UNNAMED,
            time_ms: 300,
            surprise: Surprise::default(),
        };
        let (mut bytes, mut read) = (Vec::new(), ZEROS);
        let mut encoder = Encoder::new(&mut bytes);
        channels.code(&mut encoder, &mut { new }, history, round % 2 == 0);
        encoder.finish();
        channels.code(&mut Decoder::new(&bytes), &mut read, history, round % 2 == 0);
        assert_eq!(read, new);
    }
}
