//! Trains both phases of Smart Reckoning with any of the paper's learners.

use forerun::fitting::avatars::{
    Learner, Lwl, LwlTrainingSet, MAX_LWL_FEATURES, PhaseModel, SmartParameters, SmartReckoning,
};
use forerun_infer::{Mlp, Standardiser};

use super::entries::{Entries, MIN_ENTRIES};
use super::examples::{Phase, PhaseExamples, evenly_spaced};
use super::reptree::{bagging, reptree};
use crate::net::{Schedule, Table, train_mlp};

/// The most examples that locally weighted learning stores.
const MAX_LWL_EXAMPLES: usize = 8192;
/// The most held-out examples that a learner's settings are scored on.
const MAX_VALIDATION_EXAMPLES: usize = 1000;
const HIDDEN_UNITS: usize = 32;
const BATCH: usize = 128;
/// The lengths of training to choose from, in passes over the examples.
const EPOCHS: [usize; 3] = [3, 10, 30];

/// Trains on these entries. The same seed gives the same model.
pub fn train_smart(entries: &Entries, learner: Learner, seed: u64) -> SmartReckoning {
    let [holds, turn] = [Phase::Holds, Phase::Turn].map(|phase| train_phase(&entries.examples(phase), learner, seed));
    let parameters = SmartParameters { learner, step: entries.step, view: entries.view, holds, turn };
    parameters.try_into().expect("the entries' settings were checked, and the models were trained on their features")
}

/// Trains one phase. If there are too few examples for the learner, it trains one tree instead. That happens when dead
/// reckoning hardly ever fails.
pub fn train_phase(examples: &PhaseExamples, learner: Learner, seed: u64) -> PhaseModel {
    let trained = match learner {
        _ if examples.answers.len() < MIN_ENTRIES => None,
        Learner::RepTree => None,
        Learner::Bagging => Some(PhaseModel::Trees(bagging(examples, seed))),
        Learner::Lwl => locally_weighted(examples, seed),
        Learner::Mlp => best_of(examples, &EPOCHS, |examples, &epochs| perceptron(examples, epochs, seed)),
    };
    trained.unwrap_or_else(|| PhaseModel::Trees(vec![reptree(examples, seed).0]))
}

/// Tries each setting on the first four fifths of the examples, and trains the best on all.
fn best_of<S>(
    examples: &PhaseExamples,
    settings: &[S],
    train: impl Fn(&PhaseExamples, &S) -> Option<PhaseModel>,
) -> Option<PhaseModel> {
    let (count, mut scratch) = (examples.answers.len(), Default::default());
    let cut = count * 4 / 5;
    let first = (0..cut).map(|index| (examples.row(index), examples.answers[index]));
    let first = PhaseExamples::new(examples.phase, examples.width, first);
    let scored = settings.iter().filter_map(|setting| {
        let model = train(&first, setting)?;
        let errors = evenly_spaced(count - cut, MAX_VALIDATION_EXAMPLES).map(|index| {
            examples.phase.error(model.answer(examples.row(cut + index), &mut scratch), examples.answers[cut + index])
        });
        Some((errors.sum::<f64>(), setting))
    });
    train(examples, scored.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
}

/// Measures distance in only the few features that a tree finds most useful. With all features, the neighbours' many
/// coordinates would outweigh the rest.
fn locally_weighted(examples: &PhaseExamples, seed: u64) -> Option<PhaseModel> {
    let importances = reptree(examples, seed).1;
    let mut ranked: Vec<u16> = (0..examples.width as u16).collect();
    ranked.sort_by(|&a, &b| importances[usize::from(b)].total_cmp(&importances[usize::from(a)]));
    let settings = [3, 5, MAX_LWL_FEATURES].map(|width| [(width, 24), (width, 64)]);
    best_of(examples, settings.as_flattened(), |examples, &(width, nearest)| {
        let features = ranked[..width.min(ranked.len())].to_vec();
        let kept = || evenly_spaced(examples.answers.len(), MAX_LWL_EXAMPLES);
        let values =
            kept().flat_map(|row| features.iter().map(move |&feature| examples.row(row)[usize::from(feature)]));
        let (values, answers) = (values.collect(), kept().flat_map(|row| examples.answers[row]).collect());
        Lwl::try_from(LwlTrainingSet { features, nearest, values, answers }).ok().map(PhaseModel::Lwl)
    })
}

/// One hidden layer and a squared error, as in Weka's.
fn perceptron(examples: &PhaseExamples, epochs: usize, seed: u64) -> Option<PhaseModel> {
    let standardiser = Standardiser::fit(&examples.features, examples.width).ok()?;
    let mut table = Table::new(examples.width, 2);
    examples.answers.iter().enumerate().for_each(|(index, answer)| table.push(examples.row(index), answer));
    standardiser.apply(table.inputs_mut());
    let steps = (epochs * examples.answers.len() / BATCH).max(10 * epochs);
    let schedule =
        Schedule { steps, batch: BATCH, learning_rate: 0.01, weight_decay: 0.1, seed, ..Schedule::default() };
    let mlp = Mlp::quantise(&train_mlp(&table, &[HIDDEN_UNITS], &schedule, |_| {})).ok()?;
    Some(PhaseModel::Mlp(standardiser, mlp))
}
