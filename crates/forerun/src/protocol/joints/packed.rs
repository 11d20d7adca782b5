//! A sample of joints as it is kept with its update, after the update's channels.

use std::sync::Arc;

use forerun_infer::Scratch;

use super::coding::{Counter, JointCoder};
use super::model::JointModel;
use super::sample::{JointCode, JointSample, Layout};
use crate::protocol::PacketError;
use crate::protocol::wire::channels::Code;
use crate::protocol::wire::coder::Coder;
use crate::protocol::wire::part::Part;
use crate::seams::predict::sampled::HISTORY;
use crate::values::rig::HAS_RIGS;
use crate::values::{MAX_CHANNELS, MAX_JOINTS, Time};

const JOINT_BYTES: usize = 24;
/// Room for any kind's channels and joints. As a sample, it has no joints.
pub(crate) static NO_CODES: [Code; MAX_CHANNELS + width(MAX_JOINTS)] = [[0; 4]; _];
/// The chances that a sample is coded without the history that it has, and that its time has shifted against its
/// update's. Then that it is still: after one that was not, and after one that was.
const UNUSED_HISTORY: u16 = 64;
const NEW_SHIFT: u16 = 4096;
const STILL: [u16; 2] = [1024, 16_384];
/// Those take at most this many bytes.
const HEADING_BYTES: usize = 7;

/// How many codes hold a sample of so many joints.
pub(crate) const fn width(joints: usize) -> usize {
    if joints == 0 { 0 } else { 1 + joints * JOINT_BYTES / size_of::<Code>() }
}

/// The time of a packed sample, which is kept relative to its update's.
pub(crate) fn time_ms(codes: &[Code], update_ms: i64) -> i64 {
    update_ms + i64::from(i16::from_le_bytes([codes[0][0], codes[0][1]]))
}

impl JointSample {
    /// Fills all of `codes`.
    pub(crate) fn pack(&self, update_ms: i64, codes: &mut [Code]) {
        let shift = (self.time.nearest_millis() - update_ms).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        let [low, high] = shift.to_le_bytes();
        codes[0] = [low, high, self.is_still.into(), self.is_guess.into()];
        for (joint, bytes) in self.joints.iter().zip(codes[1..].as_flattened_mut().as_chunks_mut::<JOINT_BYTES>().0) {
            let JointCode { layout, values: [offset, rotation], length } = joint;
            for axis in 0..3 {
                bytes[4 * axis..][..4].copy_from_slice(&(offset[axis] as i32).to_le_bytes());
                bytes[12 + 2 * axis..][..2].copy_from_slice(&(rotation[axis] as i16).to_le_bytes());
            }
            bytes[18..20].copy_from_slice(&length.to_le_bytes());
            let [offset_level, rotation_level] = layout.levels.map(i8::cast_unsigned);
            bytes[20..].copy_from_slice(&[
                layout.form(),
                layout.parent.map_or(0, |parent| parent + 1),
                offset_level,
                rotation_level,
            ]);
        }
    }

    pub(crate) fn unpack(&mut self, codes: &[Code], update_ms: i64) {
        self.time = Time::from_millis(time_ms(codes, update_ms));
        (self.is_still, self.is_guess) = (codes[0][2] != 0, codes[0][3] != 0);
        self.joints.clear();
        self.joints.extend(codes[1..].as_flattened().as_chunks::<JOINT_BYTES>().0.iter().map(|bytes| {
            let (words, halves) = (bytes.as_chunks().0, bytes.as_chunks().0);
            let [.., form, parent, offset_level, rotation_level] = *bytes;
            let (parent, levels) = (parent.checked_sub(1), [offset_level as i8, rotation_level as i8]);
            JointCode {
                layout: Layout { parent, levels, ..Layout::default() }.with_form(form),
                values: [
                    [0, 1, 2].map(|axis| i32::from_le_bytes(words[axis]).into()),
                    [6, 7, 8].map(|half| i16::from_le_bytes(halves[half]).into()),
                ],
                length: u16::from_le_bytes(halves[9]),
            }
        }));
    }
}

/// The packed samples that one is coded against, newest first, each with its update's time.
pub(crate) type PackedHistory<'a> = [Option<(&'a [Code], i64)>; HISTORY];

/// How a kind's joints are coded.
#[derive(Clone, Debug, Default)]
pub(crate) struct JointCodec {
    count: u8,
    /// A sender keeps a sample within this, so that it fits in a packet.
    pub most_bytes: usize,
    pub model: Option<Arc<JointModel>>,
}

impl JointCodec {
    pub fn new(count: usize, most_bytes: usize, model: Option<Arc<JointModel>>) -> Self {
        Self { count: count as u8, most_bytes, model }
    }

    /// It is zero if the kind has no rig.
    pub fn count(&self) -> usize {
        if HAS_RIGS { self.count.into() } else { 0 }
    }
}

/// Codes packed samples, in memory that it reuses.
#[derive(Clone, Debug, Default)]
pub(crate) struct JointPacker {
    sample: JointSample,
    history: [JointSample; HISTORY],
    coder: JointCoder,
}

impl JointPacker {
    /// Codes the sample in `codes`, which a reader gives as zeros and then [packs](Self::pack). `history` is empty in a
    /// whole update, and a sender may decline to use it.
    pub fn code(
        &mut self,
        coder: &mut dyn Coder,
        codec: &JointCodec,
        (codes, update_ms): (&[Code], i64),
        (history, is_used): (&PackedHistory<'_>, bool),
        scratch: &mut Scratch,
    ) -> Result<(), PacketError> {
        Part::Joints.begin(coder);
        let Self { sample, coder: joint_coder, .. } = self;
        sample.unpack(codes, update_ms);
        let is_used = history[0].is_some() && !coder.bit(UNUSED_HISTORY, !is_used);
        let known = history.iter().flatten().filter(|_| is_used).zip(&mut self.history);
        let count = known.map(|(&(codes, update_ms), old)| old.unpack(codes, update_ms)).count();

        let newest = history[0].filter(|_| is_used);
        let old =
            newest.map_or((0, false), |(codes, update_ms)| (time_ms(codes, update_ms) - update_ms, codes[0][3] != 0));
        let mut new = (time_ms(codes, update_ms) - update_ms, sample.is_guess);
        new = match coder.bit(NEW_SHIFT, new != old) {
            true => (i64::from(old.0.wrapping_add(coder.signed(new.0 - old.0)) as i16), coder.flag(new.1)),
            false => old,
        };
        let was_still = newest.is_none_or(|(codes, _)| codes[0][2] != 0);
        sample.is_still = coder.bit(STILL[usize::from(was_still)], sample.is_still);
        (sample.time, sample.is_guess) = (Time::from_millis(update_ms + new.0), new.1);
        joint_coder.code(coder, sample, &self.history.each_ref()[..count], &mut |question, mixture| {
            codec.model.iter().for_each(|model| model.correct(question, mixture, scratch));
        })
    }

    /// Writes out the sample that has just been read.
    pub fn pack(&self, update_ms: i64, codes: &mut [Code]) {
        self.sample.pack(update_ms, codes);
    }

    /// The most bytes that a sample takes with no history.
    pub fn whole_bytes(&mut self, sample: &mut JointSample) -> usize {
        let mut counter = Counter::default();
        _ = self.coder.code(&mut counter, sample, &[], &mut |_, _| {});
        counter.position().div_ceil(8) + HEADING_BYTES
    }
}
