//! The entropy model: how likely each small integer is, given what has been coded before it.
//!
//! An integer is coded as a few yes-or-no decisions. The log-odds of each are a built-in prior, plus one learned
//! weight for each of ten contexts. All of it is integer arithmetic.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::coder::Coder;
use crate::values::Kind;

/// How many contexts a symbol has.
pub const CONTEXTS: usize = SIZES + LEADS;
/// Contexts that say how large the value may be. The first also picks the prior.
pub(crate) const SIZES: usize = 6;
/// Signed contexts, which hint at the value's sign. Once that sign is coded, they are flipped to be relative to it.
pub(crate) const LEADS: usize = 4;
/// Values that a context can take.
const LEVELS: usize = 16;
/// Zero or not, the sign, then whether the size is past each of [`BOUNDS`].
pub(crate) const DECISIONS: usize = 2 + BOUNDS.len();
const BOUNDS: [u64; 14] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 192, 256];
/// Weights in one field's table.
pub const TABLE: usize = CONTEXTS * LEVELS * DECISIONS;
/// Log-odds are in sixteenths, and are clamped to this.
const LOGIT_LIMIT: i32 = 127;
const MOST_FIELDS: usize = 64;

/// The logistic function in 65,536ths, from `-LOGIT_LIMIT` up.
const PROBABILITIES: [u16; 2 * LOGIT_LIMIT as usize + 1] = {
    let mut table = [0; 2 * LOGIT_LIMIT as usize + 1];
    let (mut odds, mut step) = (1.0, 0);
    while step <= LOGIT_LIMIT as usize {
        let probability = (65_536.0 * odds / (1.0 + odds) + 0.5) as u32;
        table[LOGIT_LIMIT as usize + step] = probability as u16;
        table[LOGIT_LIMIT as usize - step] = (65_536 - probability) as u16;
        // e to the power 1/16.
        odds *= 1.064_494_458_917_859_4;
        step += 1;
    }
    table
};

/// The built-in log-odds of each decision, for each expected size.
const PRIORS: [[i16; DECISIONS]; LEVELS] = {
    let mut table = [[0; DECISIONS]; LEVELS];
    let mut index = 0;
    while index < LEVELS * DECISIONS {
        let (expected, decision) = ((index / DECISIONS) as i16, (index % DECISIONS) as i16);
        table[index / DECISIONS][index % DECISIONS] = match (decision, 8 * (expected - decision) - 2) {
            (0, _) if expected == 0 => -48,
            (0, _) => 12 * expected - 22,
            (1, _) => 0,
            (_, ..-8) => -8,
            (_, 48..) => 48,
            (_, logit) => logit,
        };
        index += 1;
    }
    table
};

/// [`size_class`] of each size up to the first that is past every bound.
const CLASSES: [u8; 258] = {
    let mut table = [0; 258];
    let (mut size, mut passed) = (1, 0);
    while size < table.len() {
        passed += (passed < BOUNDS.len() && BOUNDS[passed] < size as u64) as usize;
        table[size] = 1 + passed as u8;
        size += 1;
    }
    table
};

/// What is known before an integer is coded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Context {
    pub field: u8,
    /// Each below 16. The first is 0 for "almost surely zero", 1 for "likely zero", and else 2 + [`size_class`].
    pub sizes: [u8; SIZES],
    /// Each from [`lead`].
    pub leads: [i8; LEADS],
    /// Whether the value cannot be negative.
    pub unsigned: bool,
}

/// Learned weights: a table for each field. A missing or empty table leaves the prior as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<i8>>", into = "Vec<Vec<i8>>")]
pub struct EntropyModel(Arc<Vec<Vec<i8>>>);

impl TryFrom<Vec<Vec<i8>>> for EntropyModel {
    type Error = &'static str;

    fn try_from(tables: Vec<Vec<i8>>) -> Result<Self, Self::Error> {
        if tables.len() <= MOST_FIELDS && tables.iter().all(|table| [0, TABLE].contains(&table.len())) {
            Ok(Self(Arc::new(tables)))
        } else {
            Err("a coding table has the wrong size")
        }
    }
}

impl From<EntropyModel> for Vec<Vec<i8>> {
    fn from(odds: EntropyModel) -> Self {
        Arc::unwrap_or_clone(odds.0)
    }
}

/// The chance that an integer is not zero, in the last context that was asked about.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Memo(Option<(Option<Kind>, [u8; SIZES], u16)>);

impl EntropyModel {
    pub(crate) fn code(&self, coder: &mut dyn Coder, kind: Option<Kind>, context: &Context, value: i64) -> i64 {
        let value = self.decide(coder, context, value, false);
        coder.observe(kind, context, value);
        value
    }

    /// The same, for a field with no leads that is zero in entry after entry.
    #[inline]
    pub(crate) fn code_usual(
        &self,
        coder: &mut impl Coder,
        kind: Option<Kind>,
        context: &Context,
        value: i64,
        memo: &mut Memo,
    ) -> i64 {
        let chance = match memo.0 {
            Some((known_kind, sizes, chance)) if (known_kind, sizes) == (kind, context.sizes) => chance,
            _ => memo.0.insert((kind, context.sizes, self.chance_of_any(context))).2,
        };
        let value = if coder.bit(chance, value != 0) { self.decide(coder, context, value, true) } else { 0 };
        coder.observe(kind, context, value);
        value
    }

    fn chance_of_any(&self, context: &Context) -> u16 {
        let table = self.table(context);
        let sizes = (0..SIZES).map(|size| context.size_row(size));
        let rows = sizes.chain((0..LEADS).map(|lead| context.lead_row(lead, false)));
        probability(rows.fold(context.priors()[0].into(), |logit, row| logit + i32::from(table[row][0])))
    }

    fn table(&self, context: &Context) -> &[[i8; DECISIONS]; CONTEXTS * LEVELS] {
        let table = self.0.get(usize::from(context.field)).and_then(|table| table.as_chunks().0.as_array());
        table.unwrap_or(&[[0; DECISIONS]; CONTEXTS * LEVELS])
    }

    /// `is_any` says that the value is already known not to be zero.
    fn decide(&self, coder: &mut dyn Coder, context: &Context, value: i64, is_any: bool) -> i64 {
        let table = self.table(context);
        // Each context picks one row of weights for all the decisions, of which most symbols need only one or two.
        let (priors, mut rows) = (context.priors(), [&table[0]; CONTEXTS]);
        for size in 0..SIZES {
            rows[size] = &table[context.size_row(size)];
        }
        for lead in 0..LEADS {
            rows[SIZES + lead] = &table[context.lead_row(lead, false)];
        }
        let mut decide = |coder: &mut _, decision: usize, negative: bool, answer| {
            if negative && decision == 2 {
                for lead in 0..LEADS {
                    rows[SIZES + lead] = &table[context.lead_row(lead, true)];
                }
            }
            let mut logit = i32::from(priors[decision]);
            for row in &rows {
                logit += i32::from(row[decision]);
            }
            is_any && decision == 0 || Coder::bit(coder, probability(logit), answer)
        };
        binarise(coder, context.unsigned, value, &mut decide)
    }
}

fn probability(logit: i32) -> u16 {
    PROBABILITIES[(logit.clamp(-LOGIT_LIMIT, LOGIT_LIMIT) + LOGIT_LIMIT) as usize]
}

/// Splits `value` into decisions, and codes what they leave open with even odds.
#[inline(always)]
pub(crate) fn binarise<C: Coder + ?Sized>(
    coder: &mut C,
    unsigned: bool,
    value: i64,
    decide: &mut impl FnMut(&mut C, usize, bool, bool) -> bool,
) -> i64 {
    if !decide(coder, 0, false, value != 0) {
        return 0;
    }
    let negative = !unsigned && decide(coder, 1, false, value < 0);
    let (size, mut least) = (value.unsigned_abs(), 1);
    let mut class = BOUNDS.iter().enumerate();
    let size = loop {
        match class.next() {
            Some((index, &bound)) if decide(coder, 2 + index, negative, size > bound) => least = bound + 1,
            Some((_, &bound)) => break least + coder.bits((bound + 1 - least).ilog2(), size.wrapping_sub(least)),
            None => break least.wrapping_add(coder.number(size.wrapping_sub(least))),
        }
    };
    if negative { (size as i64).wrapping_neg() } else { size as i64 }
}

impl Context {
    /// A context for a count or a choice, with the sizes that are not given left at zero.
    pub fn count<const N: usize>(field: u8, given: [u8; N]) -> Self {
        let sizes = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
        Self { field, sizes, leads: [0; LEADS], unsigned: true }
    }

    pub fn priors(&self) -> &'static [i16; DECISIONS] {
        &PRIORS[usize::from(self.sizes[0]).min(LEVELS - 1)]
    }

    pub fn size_row(&self, size: usize) -> usize {
        size * LEVELS + usize::from(self.sizes[size]).min(LEVELS - 1)
    }

    pub fn lead_row(&self, lead: usize, negative: bool) -> usize {
        let level = if negative { 7 - self.leads[lead] } else { 7 + self.leads[lead] };
        (SIZES + lead) * LEVELS + level as usize % LEVELS
    }
}

/// 0 for zero, and else one more than the index of the first bound that holds `value`: at most 15.
pub(crate) fn size_class(value: i64) -> u8 {
    CLASSES[value.unsigned_abs().min(CLASSES.len() as u64 - 1) as usize]
}

/// A signed number of steps, in classes from -7 to 7.
#[inline]
pub(crate) fn lead(steps: f32) -> i8 {
    let past = |bound: f32| i8::from(steps.abs() > bound);
    let class = past(0.5) + past(1.5) + past(2.5) + past(3.5) + past(5.5) + past(9.5) + past(19.5);
    if steps < 0.0 { -class } else { class }
}

#[test]
fn every_size_and_sign_comes_back_under_every_prior() {
    use super::coder::{Decoder, Encoder};
    let values = || (-300..=300).chain([i64::MIN, i64::MAX, 1 << 40]);
    for expected in 0..16 {
        let context = Context { unsigned: false, ..Context::count(0, [expected]) };
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes);
        values().for_each(|value| _ = EntropyModel::default().code(&mut encoder, None, &context, value));
        encoder.finish();
        let mut decoder = Decoder::new(&bytes);
        assert!(values().all(|value| EntropyModel::default().code(&mut decoder, None, &context, 0) == value));
    }
}
