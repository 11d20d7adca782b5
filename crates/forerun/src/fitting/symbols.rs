//! An integer that the entropy coder decoded, as its tables are fitted to it.

use crate::protocol::wire::coder::Coder;
use crate::protocol::wire::entropy::{CONTEXTS, Context, DECISIONS, SIZES, binarise};
use crate::values::Kind;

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

impl Symbol {
    pub(super) fn new(kind: Option<Kind>, context: &Context, value: i64) -> Self {
        Self { context: *context, value: value.clamp(-1 << 20, 1 << 20) as i32, kind }
    }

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
