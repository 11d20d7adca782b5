//! The packet of tracked input. docs/wire-format.md is the specification.
//!
//! Its frames are samples of a rig. They go oldest first, and each is coded against those before it: in the packet, and
//! before those, frames that an echo has said the server holds.

use super::{ECHO_BITS, micros_between};
use crate::methods::forecast::InputError;
use crate::protocol::joints::coding::JointCoder;
use crate::protocol::joints::sample::JointSample;
use crate::protocol::wire::coder::Coder;
use crate::seams::predict::sampled::HISTORY;
use crate::values::Time;

const FORMAT: u64 = 0xa4;
/// The most frames in a packet.
pub(super) const MAX_FRAMES: usize = 16;
/// Microseconds. A frame further than this from its packet's time is not sent.
pub(super) const MAX_AGE: i64 = 1_000_000;
/// Frames are numbered in this many bits, and each end keeps half as many as that counts.
const NUMBER_BITS: u32 = 6;
pub(super) const NUMBERS: usize = 1 << NUMBER_BITS;
pub(super) const KEPT: usize = NUMBERS / 2;
/// The most frames in a baseline.
pub(super) const MAX_BASELINE: usize = 3;

/// Some frames in a row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Run {
    /// The low bits of the newest one's number.
    pub newest: usize,
    pub count: usize,
}

impl Run {
    /// As the last byte of an echo has a baseline.
    pub fn from_byte(byte: u8) -> Self {
        Self { newest: usize::from(byte) % NUMBERS, count: usize::from(byte) / NUMBERS }
    }

    pub fn to_byte(self) -> u8 {
        (self.count * NUMBERS + self.newest % NUMBERS) as u8
    }

    /// Their places among the frames that an end keeps, oldest first.
    pub fn places(self) -> impl Iterator<Item = usize> {
        (0..self.count).rev().map(move |back| self.newest.wrapping_sub(back) % KEPT)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InputHeader {
    pub points: usize,
    /// The client's clock, and the last echo's plus the time for which the client has held it.
    pub sent: u32,
    pub echo: Option<u32>,
    pub frames: Run,
    pub baseline: Run,
    /// A hash of the baseline's times, since numbers come round again.
    pub check: u16,
}

impl InputHeader {
    /// A reader starts from the default.
    pub fn code(&mut self, coder: &mut dyn Coder) -> Result<(), InputError> {
        let format = coder.bits(8, FORMAT);
        self.points = 1 + coder.bits(8, self.points.saturating_sub(1) as u64) as usize;
        self.sent = coder.bits(32, self.sent.into()) as u32;
        self.echo =
            coder.flag(self.echo.is_some()).then(|| coder.bits(ECHO_BITS, self.echo.unwrap_or(0).into()) as u32);
        self.frames.newest = coder.bits(NUMBER_BITS, self.frames.newest as u64) as usize;
        self.frames.count = coder.bits(5, self.frames.count as u64) as usize;
        self.baseline = Run::from_byte(coder.bits(8, self.baseline.to_byte().into()) as u8);
        if self.baseline.count > 0 {
            self.check = coder.bits(16, self.check.into()) as u16;
        }
        if format == FORMAT && self.frames.count <= MAX_FRAMES { Ok(()) } else { Err(InputError::Malformed) }
    }
}

/// A frame that an end keeps.
#[derive(Clone, Debug)]
pub(super) struct KeptFrame {
    pub stamp: u32,
    pub sample: JointSample,
}

impl KeptFrame {
    pub fn all(points: usize) -> Vec<Self> {
        vec![Self { stamp: 0, sample: JointSample { is_still: false, ..JointSample::empty(points) } }; KEPT]
    }
}

/// What a header's `check` should be.
pub(super) fn check(baseline: Run, kept: &[KeptFrame]) -> u16 {
    (baseline.places().fold(0, |hash: u32, place| (hash ^ kept[place].stamp).wrapping_mul(0x9e37_79b9)) >> 16) as u16
}

/// One packet's baseline and frames, oldest first, each dated from when the packet was sent.
#[derive(Clone, Debug)]
pub(super) struct Body {
    samples: Vec<JointSample>,
    coder: JointCoder,
}

impl Body {
    pub fn new(points: usize) -> Self {
        let sample = JointSample { is_still: false, ..JointSample::empty(points) };
        Self { samples: vec![sample; MAX_BASELINE + MAX_FRAMES], coder: JointCoder::new(points) }
    }

    /// The frames that were last coded.
    pub fn frames(&self, header: &InputHeader) -> &[JointSample] {
        &self.samples[header.baseline.count..][..header.frames.count]
    }

    /// A writer takes the frames from those that it has `kept`, and a reader only the baseline.
    pub fn code(
        &mut self,
        coder: &mut dyn Coder,
        header: &InputHeader,
        kept: &[KeptFrame],
        is_writing: bool,
    ) -> Result<(), InputError> {
        let mut interval = 0;
        for (index, place) in header.baseline.places().chain(header.frames.places()).enumerate() {
            let (earlier, [sample, ..]) = self.samples.split_at_mut(index) else { break };
            if is_writing || index < header.baseline.count {
                sample.copy_from(&kept[place].sample);
                sample.time = Time::from_micros(micros_between(header.sent, kept[place].stamp));
            } else {
                sample.joints.fill(Default::default());
            }
            if index < header.baseline.count {
                continue;
            }
            let before = earlier.last().filter(|_| index > header.baseline.count).map(|before| before.time.as_micros());
            let expected = before.unwrap_or(0) + interval;
            let micros = expected.saturating_add(coder.signed(sample.time.as_micros() - expected));
            if micros.unsigned_abs() > MAX_AGE as u64 {
                return Err(InputError::Malformed);
            }
            (sample.time, interval) = (Time::from_micros(micros), before.map_or(0, |before| micros - before));
            let history: [&JointSample; HISTORY] =
                std::array::from_fn(|back| earlier.iter().nth_back(back).unwrap_or(&kept[0].sample));
            self.coder
                .code(coder, sample, &history[..index.min(HISTORY)], &mut |_, _| {})
                .map_err(|_| InputError::Malformed)?;
        }
        Ok(())
    }
}
