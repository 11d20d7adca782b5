//! A difference, worked out once and then written into many packets.
//!
//! Nearly all the work of coding an update is in finding each decision's odds, which depend only on it and its baseline.

use super::coder::{Coder, Encoder};
use super::update::{PacketContext, Predicted, Update, code_age};
use crate::{Config, Kind};

/// Few differences have more decisions.
const MOST_DECISIONS: usize = u128::BITS as usize;

#[derive(Debug)]
#[repr(C)] // The chances go last, because most scripts never reach their end.
pub(crate) struct Script {
    answers: u128,
    kind: Kind,
    /// Decisions in all, and before the age, which depends on the packet.
    count: u16,
    before_age: u16,
    chances: [u16; MOST_DECISIONS],
}

impl Script {
    pub fn record(config: &Config, update: &Update, baseline: &Predicted) -> Self {
        let (mut update, kind) = (*update, baseline.update.identity.kind);
        let mut script = Self { answers: 0, kind, count: 0, before_age: 0, chances: [0; MOST_DECISIONS] };
        let rules = config.rules_for(kind);
        // Errors are for readers: the sender's own values are in range.
        _ = update.code_identity(&mut script, rules, &baseline.update.identity);
        script.before_age = script.count;
        _ = update.code_motion(&mut script, rules, baseline);
        script
    }

    /// Whether it had room for every decision, and so can be played.
    pub fn is_whole(&self) -> bool {
        usize::from(self.count) <= MOST_DECISIONS
    }

    /// Writes what [`Update::code`] would, for the update of `time_ms`.
    pub fn play(&self, coder: &mut Encoder<'_>, config: &Config, packet: &mut PacketContext, time_ms: i64) {
        let (before, after) = self.chances[..self.count.into()].split_at(self.before_age.into());
        coder.write_all(before, self.answers);
        code_age(coder, config.rules_for(self.kind), self.kind, packet, time_ms);
        coder.write_all(after, self.answers.unbounded_shr(self.before_age.into()));
    }
}

impl Coder for Script {
    fn bit(&mut self, chance: u16, value: bool) -> bool {
        if let Some(place) = self.chances.get_mut(usize::from(self.count)) {
            *place = chance;
            self.answers |= u128::from(value) << self.count;
        }
        self.count = self.count.saturating_add(1);
        value
    }

    fn position(&self) -> usize {
        0
    }
}
