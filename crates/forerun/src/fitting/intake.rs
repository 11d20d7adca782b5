//! Collects what a receiver decodes, so that a profile can be fitted to it.

use super::{ReceivedSample, Symbol};
use crate::protocol::PacketError;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::channels::Code;
use crate::protocol::wire::codec::KindCodec;
use crate::protocol::wire::coder::Observer;
use crate::protocol::wire::digest::Digest;
use crate::protocol::wire::entropy::Context;
use crate::protocol::wire::header::STANDALONE;
use crate::protocol::wire::update::Update;
use crate::receiver::Receiver;
use crate::seams::predict::sampled::HISTORY;
use crate::values::hash::Map;
use crate::values::{Kind, Time};

/// What one receiver has decoded.
#[derive(Clone, Debug, Default)]
pub struct Intake {
    /// The integers that were coded with tables.
    pub symbols: Vec<Symbol>,
    /// The samples that were coded against others, and came in order.
    pub samples: Vec<ReceivedSample>,
    /// A hash of each update.
    pub digests: Vec<u16>,
    /// Each life's last few updates, newest first.
    recent: Map<u64, Vec<Update>>,
}

impl Intake {
    /// As [`Receiver::receive`], and keeps what it decodes, even if the packet is then refused.
    pub fn receive(&mut self, receiver: &mut Receiver, now: Time, packet: &[u8]) -> Result<(), PacketError> {
        let kept = self.symbols.len();
        let outcome = receiver.receive_observed(now, packet, &mut *self);
        // Standalone packets only open a connection, so they would skew tables that are meant for steady play.
        if packet.first().is_some_and(|first| first & STANDALONE != 0) {
            self.symbols.truncate(kept);
        }
        outcome
    }
}

impl Observer for &mut Intake {
    fn observe(&mut self, kind: Option<Kind>, context: &Context, value: i64) {
        self.symbols.push(Symbol::new(kind, context, value));
    }

    fn observe_update(&mut self, codec: &KindCodec, update: &Update, channels: &[Code], baseline: Option<&Baseline>) {
        self.digests.push(Digest::of_update(update, channels));
        let recent = self.recent.entry(update.identity.life).or_default();
        if recent.first().is_some_and(|newest| newest.time_ms >= update.time_ms) {
            return;
        }
        if let Some(before) =
            baseline.filter(|before| update.choice.curve.is_inferred() && before.newest.leads_to(update))
        {
            let own = Baseline::new(codec, update, &mut recent.iter().copied());
            self.samples.push(ReceivedSample::new(codec, update, &own, before));
        }
        recent.truncate(HISTORY - 2);
        recent.insert(0, *update);
    }
}

/// Takes a packet's header alone, which is enough to acknowledge it. It lets a benchmark stand in for a crowd of
/// clients.
pub fn skim(receiver: &mut Receiver, now: Time, packet: &[u8]) -> Result<(), PacketError> {
    struct Skimmer;
    impl Observer for Skimmer {
        const WANTS_ENTRIES: bool = false;

        fn observe(&mut self, _: Option<Kind>, _: &Context, _: i64) {}
    }
    receiver.receive_observed(now, packet, Skimmer)
}
