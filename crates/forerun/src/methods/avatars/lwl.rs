//! Locally weighted learning: each query fits a linear model to the nearest training examples.

use forerun_infer::Standardiser;
use serde::{Deserialize, Serialize};

use super::model::{Answer, InvalidModel};
use super::solve::solve;

/// The most features that distance is measured in. With many more, every example is about equally far away.
pub const MAX_LWL_FEATURES: usize = 8;
const MAX_NEAREST: usize = 128;
const MAX_EXAMPLES: usize = 1 << 16;
/// Pulls the slopes toward zero, so that examples on a line or at one point still give an answer.
const RIDGE: f64 = 1.0;
/// A subtree of the k-d tree with at most this many examples is not split, and is searched linearly.
const KD_LEAF_SIZE: usize = 12;

/// Standardised features, padded with zeros.
type FeatureVector = [f32; MAX_LWL_FEATURES];

/// The training examples and settings of locally weighted learning, as a profile stores them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LwlTrainingSet {
    /// Which features it uses.
    pub features: Vec<u16>,
    /// How many examples go into each local model.
    pub nearest: usize,
    /// Those features of each example, row after row.
    pub values: Vec<f32>,
    /// The answer for each example, row after row.
    pub answers: Vec<f32>,
}

/// An [`LwlTrainingSet`], indexed for nearest-neighbour search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "LwlTrainingSet", into = "LwlTrainingSet")]
pub struct Lwl {
    training_set: LwlTrainingSet,
    standardiser: Standardiser,
    /// A k-d tree: the middle example of a range splits the rest.
    examples: Vec<Example>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Example {
    point: FeatureVector,
    answer: Answer,
    split_axis: u8,
}

impl From<Lwl> for LwlTrainingSet {
    fn from(lwl: Lwl) -> Self {
        lwl.training_set
    }
}

impl TryFrom<LwlTrainingSet> for Lwl {
    type Error = InvalidModel;

    fn try_from(training_set: LwlTrainingSet) -> Result<Self, InvalidModel> {
        let (width, count) = (training_set.features.len(), training_set.answers.len() / 2);
        let is_valid = (1..=MAX_LWL_FEATURES).contains(&width)
            && (1..=MAX_NEAREST).contains(&training_set.nearest)
            && (1..=MAX_EXAMPLES).contains(&count)
            && training_set.values.len() == width * count
            && training_set.answers.iter().all(|value| value.abs() <= 1.001);
        let standardiser = Standardiser::fit(&training_set.values, width).ok().filter(|_| is_valid);
        let standardiser =
            standardiser.ok_or(InvalidModel("the examples for locally weighted learning do not fit together"))?;
        let example = |(values, &answer): (&[f32], &Answer)| {
            let mut point = FeatureVector::default();
            point[..width].copy_from_slice(values);
            standardiser.apply(&mut point[..width]);
            Example { point, answer, split_axis: 0 }
        };
        let mut examples: Vec<_> =
            training_set.values.chunks(width).zip(training_set.answers.as_chunks().0).map(example).collect();
        build_kd_tree(&mut examples);
        Ok(Self { training_set, standardiser, examples })
    }
}

fn build_kd_tree(examples: &mut [Example]) {
    if examples.len() <= KD_LEAF_SIZE {
        return;
    }
    let variance = |axis: usize| {
        let values = || examples.iter().map(|example| example.point[axis]);
        let mean = values().sum::<f32>() / examples.len() as f32;
        values().map(|value| (value - mean) * (value - mean)).sum::<f32>()
    };
    let variances: FeatureVector = std::array::from_fn(variance);
    let axis = (0..MAX_LWL_FEATURES).max_by(|&a, &b| variances[a].total_cmp(&variances[b])).unwrap_or(0);
    examples.sort_by(|a, b| a.point[axis].total_cmp(&b.point[axis]));
    let (below, rest) = examples.split_at_mut(examples.len() / 2);
    rest[0].split_axis = axis as u8;
    build_kd_tree(below);
    build_kd_tree(&mut rest[1..]);
}

impl Lwl {
    /// Whether every feature index is below `width`.
    pub(super) fn fits(&self, width: usize) -> bool {
        self.training_set.features.iter().all(|&feature| usize::from(feature) < width)
    }

    /// The local model's value at these features.
    pub fn answer(&self, features: &[f32]) -> Answer {
        let mut point = FeatureVector::default();
        for (value, &feature) in point.iter_mut().zip(&self.training_set.features) {
            *value = features[usize::from(feature)];
        }
        self.standardiser.apply(&mut point[..self.training_set.features.len()]);
        let mut found = [(f32::INFINITY, &self.examples[0]); MAX_NEAREST];
        let nearest = &mut found[..self.training_set.nearest.min(self.examples.len())];
        search(&self.examples, &point, nearest);
        regress(nearest, &point, self.training_set.features.len())
    }
}

/// Keeps in `nearest` the examples closest to `point`, with their squared distances, closest first.
fn search<'a>(examples: &'a [Example], point: &FeatureVector, nearest: &mut [(f32, &'a Example)]) {
    if examples.len() <= KD_LEAF_SIZE {
        return examples.iter().for_each(|example| insert_if_nearer(example, point, nearest));
    }
    let middle = examples.len() / 2;
    let axis = usize::from(examples[middle].split_axis);
    let past_split = point[axis] - examples[middle].point[axis];
    let (below, above) = (&examples[..middle], &examples[middle + 1..]);
    let (near, far) = if past_split < 0.0 { (below, above) } else { (above, below) };
    search(near, point, nearest);
    if past_split * past_split < nearest[nearest.len() - 1].0 {
        insert_if_nearer(&examples[middle], point, nearest);
        search(far, point, nearest);
    }
}

fn insert_if_nearer<'a>(example: &'a Example, point: &FeatureVector, nearest: &mut [(f32, &'a Example)]) {
    let distance: f32 = example.point.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum();
    let last = nearest.len() - 1;
    if distance < nearest[last].0 {
        let place = nearest.partition_point(|&(other, _)| other <= distance);
        nearest.copy_within(place..last, place + 1);
        nearest[place] = (distance, example);
    }
}

/// Weighted ridge regression about `point`, so that the intercept is the answer. Weight falls linearly with distance.
fn regress(nearest: &[(f32, &Example)], point: &FeatureVector, width: usize) -> Answer {
    const TERMS: usize = MAX_LWL_FEATURES + 1;
    let bandwidth = 1.001 * nearest[nearest.len() - 1].0.sqrt() + 1e-6;
    let mut normal = [[0.0; TERMS]; TERMS];
    let mut moments = [[0.0; TERMS]; 2];
    for &(distance, example) in nearest {
        let weight = f64::from(1.0 - distance.sqrt() / bandwidth);
        let terms: [f64; TERMS] =
            std::array::from_fn(|term| term.checked_sub(1).map_or(1.0, |i| f64::from(example.point[i] - point[i])));
        let factors = terms[..=width].iter().copied().zip(&mut normal);
        for (factor, sums) in factors.chain(example.answer.map(f64::from).into_iter().zip(&mut moments)) {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * factor * term);
        }
    }
    (1..TERMS).for_each(|term| normal[term][term] += RIDGE);
    let intercept_row = solve(normal, std::array::from_fn(|term| f64::from(term == 0)));
    moments.map(|moments| moments.iter().zip(intercept_row).map(|(moment, factor)| moment * factor).sum::<f64>() as f32)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_tree_finds_the_same_neighbours_as_a_scan() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let values = (0..1500).map(|i| if i % 3 == 0 { random.random_range(0..2) as f32 } else { random.random() });
        let training_set =
            LwlTrainingSet { features: vec![0, 1, 2], nearest: 9, values: values.collect(), answers: vec![0.0; 1000] };
        let examples = Lwl::try_from(training_set).unwrap().examples;
        for _ in 0..50 {
            let point = std::array::from_fn(|axis| if axis < 3 { random.random_range(-2.0..2.0) } else { 0.0 });
            let [mut searched, mut scanned] = [[(f32::INFINITY, &examples[0]); 9]; 2];
            search(&examples, &point, &mut searched);
            examples.iter().for_each(|example| insert_if_nearer(example, &point, &mut scanned));
            assert_eq!(searched, scanned);
        }
    }
}
