//! Collects what the entropy coder decodes, so that its tables can be fitted.

use crate::protocol::PacketError;
use crate::protocol::wire::coder::{Coder, Observer};
use crate::protocol::wire::entropy::{CONTEXTS, Context, DECISIONS, SIZES, binarise};
use crate::protocol::wire::header::STANDALONE;
use crate::receiver::Receiver;
use crate::values::{Kind, Time};

/// Weights count this many to one unit of log-odds.
pub const LOGIT_UNIT: i32 = 16;

/// One coded integer, for `fit` to learn from.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    context: Context,
    value: i32,
    /// The kind whose tables coded it, or `None` for the header's.
    pub kind: Option<Kind>,
}

/// As [`Receiver::receive`], and appends what it decodes to `symbols`, even if the packet is then refused.
pub fn receive_symbols(
    receiver: &mut Receiver,
    now: Time,
    packet: &[u8],
    symbols: &mut Vec<Symbol>,
) -> Result<(), PacketError> {
    // Standalone packets only open a connection, so they would skew tables that are meant for steady play.
    if packet.first().is_some_and(|first| first & STANDALONE != 0) {
        return receiver.receive(now, packet);
    }
    receiver.receive_observed(now, packet, symbols)
}

impl Observer for &mut Vec<Symbol> {
    fn observe(&mut self, kind: Option<Kind>, context: &Context, value: i64) {
        self.push(Symbol { context: *context, value: value.clamp(-1 << 20, 1 << 20) as i32, kind });
    }
}

impl Symbol {
    /// Which table it uses.
    pub fn field(&self) -> usize {
        self.context.field.into()
    }

    /// Visits each decision: its prior log-odds, the indices of its weights, and its answer.
    ///
    /// Returns how many more bits it takes, which are coded at even odds.
    pub fn decisions(&self, mut visit: impl FnMut(i32, [usize; CONTEXTS], bool)) -> usize {
        struct Counter(usize);
        impl Coder for Counter {
            fn bit(&mut self, _: u16, value: bool) -> bool {
                self.0 += 1;
                value
            }
            fn position(&self) -> usize {
                self.0
            }
        }
        let (context, mut counter) = (&self.context, Counter(0));
        binarise(&mut counter, context.unsigned, self.value.into(), &mut |_, decision, negative, answer| {
            visit(context.priors()[decision].into(), weight_indices(context, decision, negative), answer);
            answer
        });
        counter.position()
    }
}

fn weight_indices(context: &Context, decision: usize, negative: bool) -> [usize; CONTEXTS] {
    std::array::from_fn(|index| {
        let row =
            index.checked_sub(SIZES).map_or_else(|| context.size_row(index), |lead| context.lead_row(lead, negative));
        row * DECISIONS + decision
    })
}
