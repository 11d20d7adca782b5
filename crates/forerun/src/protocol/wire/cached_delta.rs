//! An update's delta from a baseline, modelled once and then written into many viewers' packets.
//!
//! Nearly all the work of coding a delta is in finding each decision's probability, and those depend only on the update
//! and its baseline.

use super::codec::Codec;
use super::coder::{Coder, Encoder};
use super::update::{PacketContext, Reference, Update, code_age};
use crate::seams::predict::Workspace;
use crate::values::Kind;

/// Few differences have more decisions.
const MOST_DECISIONS: usize = u128::BITS as usize;

#[derive(Debug)]
#[repr(C)] // The probabilities go last, because most deltas use only the first few.
pub(crate) struct CachedDelta {
    answers: u128,
    kind: Kind,
    /// Decisions in all, and before the age, which depends on the packet.
    count: u16,
    before_age: u16,
    probabilities: [u16; MOST_DECISIONS],
}

impl CachedDelta {
    pub fn record(codec: &Codec, update: &Update, reference: Reference<'_>, workspace: &mut Workspace) -> Self {
        let (mut update, before) = (*update, &reference.baseline.newest().identity);
        let kind = before.kind;
        let mut cached_delta = Self { answers: 0, kind, count: 0, before_age: 0, probabilities: [0; MOST_DECISIONS] };
        let kind_codec = codec.for_kind(kind);
        // Errors are for readers: the sender's own values are in range.
        _ = update.code_identity(&mut cached_delta, kind_codec, before);
        cached_delta.before_age = cached_delta.count;
        _ = update.code_motion(&mut cached_delta, kind_codec, reference, workspace);
        cached_delta
    }

    /// Whether every decision fitted. If not, it cannot be written.
    pub fn is_complete(&self) -> bool {
        usize::from(self.count) <= MOST_DECISIONS
    }

    /// Writes what [`Update::code`] would, for the update of `time_ms`.
    pub fn write(&self, coder: &mut Encoder<'_>, codec: &Codec, packet: &mut PacketContext, time_ms: i64) {
        let (before, after) = self.probabilities[..self.count.into()].split_at(self.before_age.into());
        coder.write_all(before, self.answers);
        code_age(coder, codec.for_kind(self.kind), self.kind, packet, time_ms);
        coder.write_all(after, self.answers.unbounded_shr(self.before_age.into()));
    }
}

impl Coder for CachedDelta {
    fn bit(&mut self, probability: u16, value: bool) -> bool {
        if let Some(place) = self.probabilities.get_mut(usize::from(self.count)) {
            *place = probability;
            self.answers |= u128::from(value) << self.count;
        }
        self.count = self.count.saturating_add(1);
        value
    }

    fn position(&self) -> usize {
        0
    }
}
