//! Learns the entropy coder's tables: a logistic regression for each decision, on the symbols of real replays.

use forerun::fitting::{EntropyModel, LOGIT_UNIT, Symbol, TABLE};

/// AdaGrad's rate, and the squared gradient that each weight starts with, which keeps rare contexts near the prior.
const LEARNING_RATE: f32 = 0.14;
const INITIAL_ACCUMULATOR: f32 = 0.6;
/// A field with fewer symbols than this keeps its prior, and takes no room in the profile.
const MIN_SYMBOLS: usize = 50;

/// Returns the tables, and the symbols' total cost in bits. Each symbol is costed before the weights learn from it.
///
/// One pass in a shuffled order learns nearly as much as several would. It also means that no symbol is costed by
/// weights that have already seen it.
pub(crate) fn learn_entropy_model(symbols: &[Symbol]) -> (EntropyModel, f64) {
    let fields = symbols.iter().map(|symbol| symbol.field() + 1).max().unwrap_or(0);
    let mut weights = vec![vec![(0.0_f32, INITIAL_ACCUMULATOR); TABLE]; fields];
    let (mut counts, mut bits) = (vec![0; fields], 0.0);
    // The stride is a prime larger than any count, so it visits every symbol exactly once.
    const STRIDE: u64 = 2_147_483_659;
    for symbol in (0..symbols.len() as u64).map(|index| &symbols[(index * STRIDE % symbols.len() as u64) as usize]) {
        let table = &mut weights[symbol.field()];
        counts[symbol.field()] += 1;
        let mut likelihood = 1.0;
        let plain_bits = symbol.decisions(|prior, indices, answer| {
            let logit = prior as f32 / LOGIT_UNIT as f32 + indices.iter().map(|&index| table[index].0).sum::<f32>();
            let probability = 1.0 / (1.0 + libm::expf(-logit.clamp(-8.0, 8.0)));
            likelihood *= f64::from(if answer { probability } else { 1.0 - probability });
            let gradient = f32::from(answer) - probability;
            for index in indices {
                let (weight, squares) = &mut table[index];
                *squares += gradient * gradient;
                *weight += LEARNING_RATE * gradient / squares.sqrt();
            }
        });
        bits += plain_bits as f64 - libm::log2(likelihood);
    }
    let quantised = |(table, count): (Vec<(f32, f32)>, usize)| -> Vec<i8> {
        let weights = table.into_iter().map(|weight| (weight.0 * LOGIT_UNIT as f32).round() as i8);
        weights.take(if count < MIN_SYMBOLS { 0 } else { TABLE }).collect()
    };
    let tables: Vec<Vec<i8>> = weights.into_iter().zip(counts).map(quantised).collect();
    (EntropyModel::try_from(tables).unwrap_or_default(), bits)
}
