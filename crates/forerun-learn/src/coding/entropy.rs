//! Learns the entropy coder's tables: a logistic regression for each decision, on the symbols of real replays.

use forerun::fitting::{EntropyModel, LOGIT_UNIT, Symbol, TABLE};

/// AdaGrad's rate, and the squared gradient that each weight starts with, which keeps rare contexts near the prior.
const RATE: f32 = 0.14;
const CAUTION: f32 = 0.6;
/// A field with fewer symbols than this keeps its prior, and takes no room in the profile.
const LEAST_SYMBOLS: usize = 50;

/// The tables, and the bits that the symbols cost, each under the weights learned before it was seen.
///
/// One pass in a scattered order learns nearly all that more would, and makes that cost an honest one.
pub(crate) fn learn_entropy_model(symbols: &[Symbol]) -> (EntropyModel, f64) {
    let fields = symbols.iter().map(|symbol| symbol.field() + 1).max().unwrap_or(0);
    let mut weights = vec![vec![(0.0_f32, CAUTION); TABLE]; fields];
    let (mut counts, mut bits) = (vec![0; fields], 0.0);
    // A prime that is larger than any count visits every symbol once.
    const STRIDE: u64 = 2_147_483_659;
    for symbol in (0..symbols.len() as u64).map(|index| &symbols[(index * STRIDE % symbols.len() as u64) as usize]) {
        let table = &mut weights[symbol.field()];
        counts[symbol.field()] += 1;
        let mut likelihood = 1.0;
        let plain_bits = symbol.decisions(|prior, indices, answer| {
            let logit = prior as f32 / LOGIT_UNIT as f32 + indices.iter().map(|&index| table[index].0).sum::<f32>();
            let chance = 1.0 / (1.0 + libm::expf(-logit.clamp(-8.0, 8.0)));
            likelihood *= f64::from(if answer { chance } else { 1.0 - chance });
            let slope = f32::from(answer) - chance;
            for index in indices {
                let (weight, squares) = &mut table[index];
                *squares += slope * slope;
                *weight += RATE * slope / squares.sqrt();
            }
        });
        bits += plain_bits as f64 - libm::log2(likelihood);
    }
    let quantised = |(table, count): (Vec<(f32, f32)>, usize)| -> Vec<i8> {
        let weights = table.into_iter().map(|weight| (weight.0 * LOGIT_UNIT as f32).round() as i8);
        weights.take(if count < LEAST_SYMBOLS { 0 } else { TABLE }).collect()
    };
    let tables: Vec<Vec<i8>> = weights.into_iter().zip(counts).map(quantised).collect();
    (EntropyModel::try_from(tables).unwrap_or_default(), bits)
}
