//! An update's difference from a baseline, modelled once and then written into many viewers' packets.
//!
//! Nearly all the work of coding a difference is in finding each decision's probability, and those depend only on the
//! update and its baseline.

use super::channels::{Code, ZEROS};
use super::codec::KindCodec;
use super::coder::{Coder, Decision, Encoder};
use super::update::{PacketContext, Reference, Update, code_age};
use crate::protocol::joints::coding::Counter;
use crate::protocol::joints::packed::{JointCodec, JointPacker, PackedHistory};
use crate::seams::predict::Workspace;
use crate::values::Kind;

/// The decisions of a teleport.
const LARGE_DELTA: usize = 512;
/// A difference counts its decisions in 16 bits.
const MOST_JOINT_DECISIONS: usize = 50_000;

/// The decisions of some differences, one after another.
#[derive(Debug, Default)]
pub(crate) struct Deltas(Vec<Decision>);

/// One difference in a [`Deltas`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delta {
    start: u32,
    /// Decisions before the age, which depends on the packet, and in all.
    before_age: u16,
    count: u16,
}

impl Deltas {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn record(
        &mut self,
        kind_codec: &KindCodec,
        (mut update, channels, joints): (Update, &[Code], &[Code]),
        (reference, joint_history): (Reference<'_>, &PackedHistory<'_>),
        workspace: &mut Workspace,
    ) -> Delta {
        let (start, before) = (self.0.len(), &reference.baseline.newest.identity);
        // Growing now, for the largest that is likely, spares a later tick from doing so. Doubling would waste too much.
        if self.0.capacity() - start < LARGE_DELTA {
            self.0.reserve_exact(2 * LARGE_DELTA + start / 8);
        }
        // Errors are for readers: the sender's own values are in range.
        _ = update.code_identity(self, kind_codec, before);
        let before_age = (self.0.len() - start) as u16;
        let mut codes = ZEROS;
        codes[..channels.len()].copy_from_slice(channels);
        _ = update.code_motion(self, kind_codec, &mut codes, reference, workspace);
        if kind_codec.joints.count() > 0 {
            self.record_joints(&kind_codec.joints, (joints, update.time_ms), joint_history, workspace);
        }
        Delta { start: start as u32, before_age, count: (self.0.len() - start) as u16 }
    }

    /// A wild sample can cost more with its history than without, and only the latter is sure to fit in a packet.
    fn record_joints(
        &mut self,
        codec: &JointCodec,
        sample: (&[Code], i64),
        history: &PackedHistory<'_>,
        workspace: &mut Workspace,
    ) {
        let ((packer, scratch), start) = (workspace.shared_with_scratch::<JointPacker>(), self.0.len());
        _ = packer.code(self, codec, sample, (history, true), scratch);
        let mut counter = Counter::default();
        self.0[start..].iter().for_each(|decision| _ = counter.bit(decision.probability, decision.value));
        if counter.position() > 8 * codec.most_bytes || self.0.len() - start > MOST_JOINT_DECISIONS {
            self.0.truncate(start);
            _ = packer.code(self, codec, sample, (history, false), scratch);
        }
    }

    /// Writes what [`Update::code_difference`] would, for an update of this kind and time.
    pub fn write(
        &self,
        delta: Delta,
        coder: &mut Encoder<'_>,
        kind_codec: &KindCodec,
        packet: &mut PacketContext,
        (kind, time_ms): (Kind, i64),
    ) {
        let (before, after) = self.0[delta.start as usize..][..delta.count.into()].split_at(delta.before_age.into());
        coder.write_all(before);
        code_age(coder, kind_codec, kind, packet, time_ms);
        coder.write_all(after);
    }
}

impl Coder for Deltas {
    fn bit(&mut self, probability: u16, value: bool) -> bool {
        self.0.push(Decision { probability, value });
        value
    }

    fn position(&self) -> usize {
        0
    }
}
