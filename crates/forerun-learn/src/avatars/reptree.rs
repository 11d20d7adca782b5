//! REPTree and Bagging, with Weka's default settings.
//!
//! A tree is grown on two thirds of the examples, by information gain or by variance. Reduced-error pruning then cuts
//! every branch that does not help on the other third, and backfitting adds that third to the leaves.

use forerun::fitting::avatars::{Answer, Tree, TreeNode};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::examples::{Phase, PhaseExamples};

const FOLDS: usize = 3;
const MIN_LEAF: usize = 2;
/// A node with less than this share of the whole set's variance is not split.
const MIN_VARIANCE_SHARE: f64 = 1e-3;
/// Weka has no limit. This one is past any useful depth, and bounds the recursion.
const MAX_DEPTH: usize = 100;
const BAG_SIZE: u64 = 10;

/// One pruned tree, and each feature's importance: how much its splits reduced the held-out error.
pub(super) fn reptree(examples: &PhaseExamples, seed: u64) -> (Tree, Vec<f64>) {
    train((0..examples.answers.len()).collect(), examples, &mut ChaCha8Rng::seed_from_u64(seed))
}

/// A tree for each of ten bootstrap samples as large as the set.
pub(super) fn bagging(examples: &PhaseExamples, seed: u64) -> Vec<Tree> {
    let count = examples.answers.len();
    let member = |stream| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(1 + stream);
        train((0..count).map(|_| random.random_range(0..count)).collect(), examples, &mut random).0
    };
    (0..BAG_SIZE).into_par_iter().map(member).collect()
}

fn train(mut rows: Vec<usize>, examples: &PhaseExamples, random: &mut ChaCha8Rng) -> (Tree, Vec<f64>) {
    rows.shuffle(random);
    if examples.phase == Phase::Holds {
        // Sorted by class, every third row is a stratified fold.
        rows.sort_by_key(|&row| examples.answers[row][0] > 0.5);
    }
    let fold = |is_held_out: bool| {
        let chosen = rows.iter().enumerate().filter(move |(index, _)| (index % FOLDS == FOLDS - 1) == is_held_out);
        chosen.map(|(_, &row)| row)
    };
    let mut root = TreeBuilder::new(examples, &fold(false).collect::<Vec<_>>()).grow_all();
    fold(true).for_each(|row| root.hold_out(examples.row(row), examples.answers[row], examples.phase));
    let (mut nodes, mut importances) = (Vec::new(), vec![0.0; examples.width]);
    root.prune();
    root.backfit(&mut nodes, &mut importances);
    (Tree::new(nodes).expect("a grown tree is whole, and its leaves are means of unit vectors"), importances)
}

/// The count and sum of some answers, from which their mean, variance and entropy follow.
#[derive(Clone, Copy, Debug, Default)]
struct NodeStats {
    count: usize,
    sums: [f64; 2],
}

impl NodeStats {
    fn of(answer: Answer) -> Self {
        Self { count: 1, sums: answer.map(f64::from) }
    }

    fn plus(self, other: Self) -> Self {
        Self { count: self.count + other.count, sums: [self.sums[0] + other.sums[0], self.sums[1] + other.sums[1]] }
    }

    fn minus(self, other: Self) -> Self {
        Self { count: self.count - other.count, sums: [self.sums[0] - other.sums[0], self.sums[1] - other.sums[1]] }
    }

    /// The mean answer. With no examples it is `[1, 0]`, which means "holds" in the first phase and "straight on" in
    /// the second.
    fn mean(self) -> Answer {
        if self.count == 0 { [1.0, 0.0] } else { self.sums.map(|sum| (sum / self.count as f64) as f32) }
    }

    /// The sum of squared distances from the mean. Every answer is a unit vector, so its square is one.
    fn squared_error(self) -> f64 {
        self.count as f64 - (self.sums[0] * self.sums[0] + self.sums[1] * self.sums[1]) / self.count as f64
    }
}

#[derive(Default)]
struct Branch {
    grown: NodeStats,
    held_out: NodeStats,
    /// What this node would cost on the held-out examples if it were a leaf.
    held_out_error: f64,
    split: Option<Box<Split>>,
}

struct Split {
    feature: usize,
    threshold: f32,
    children: [Branch; 2],
}

impl Branch {
    fn hold_out(&mut self, features: &[f32], answer: Answer, phase: Phase) {
        self.held_out = self.held_out.plus(NodeStats::of(answer));
        self.held_out_error += phase.error(self.grown.mean(), answer);
        if let Some(split) = &mut self.split {
            split.children[usize::from(features[split.feature] >= split.threshold)].hold_out(features, answer, phase);
        }
    }

    /// From the leaves up. Returns the held-out error of what remains.
    fn prune(&mut self) -> f64 {
        let below = self.split.as_mut().map(|split| split.children.iter_mut().map(Self::prune).sum::<f64>());
        below.filter(|&error| error < self.held_out_error).unwrap_or_else(|| {
            self.split = None;
            self.held_out_error
        })
    }

    fn backfit(&self, nodes: &mut Vec<TreeNode>, importances: &mut [f64]) {
        let Some(split) = &self.split else {
            return nodes.push(TreeNode::Leaf(self.grown.plus(self.held_out).mean()));
        };
        nodes.push(TreeNode::Split { feature: split.feature as u16, threshold: split.threshold });
        importances[split.feature] += self.held_out_error;
        for child in &split.children {
            importances[split.feature] -= child.held_out_error;
            child.backfit(nodes, importances);
        }
    }
}

/// Grows a tree. It sorts the examples once for each feature, and splitting keeps each node's examples contiguous and
/// sorted.
struct TreeBuilder {
    phase: Phase,
    answers: Vec<Answer>,
    /// For each feature, its value and the index in `answers` of every example.
    columns: Vec<Vec<(f32, u32)>>,
    goes_below: Vec<bool>,
    above: Vec<(f32, u32)>,
    /// n ln n for every count, since logarithms would take most of the time.
    n_ln_n: Vec<f64>,
}

impl TreeBuilder {
    fn new(examples: &PhaseExamples, rows: &[usize]) -> Self {
        let column = |feature: usize| {
            let mut column: Vec<_> = rows.iter().map(|&row| examples.row(row)[feature]).zip(0..).collect();
            column.sort_by(|a, b| a.0.total_cmp(&b.0));
            column
        };
        Self {
            phase: examples.phase,
            answers: rows.iter().map(|&row| examples.answers[row]).collect(),
            columns: (0..examples.width).map(column).collect(),
            goes_below: vec![false; rows.len()],
            above: Vec::new(),
            n_ln_n: (0..=rows.len()).map(|count| count as f64 * (count.max(1) as f64).ln()).collect(),
        }
    }

    fn grow_all(mut self) -> Branch {
        let all = self.answers.iter().fold(NodeStats::default(), |stats, &answer| stats.plus(NodeStats::of(answer)));
        let min_variance = match self.phase {
            Phase::Holds => 0.0,
            Phase::Turn => MIN_VARIANCE_SHARE * all.squared_error() / all.count as f64,
        };
        self.grow(0, all, min_variance, 0)
    }

    /// The branch for the `grown.count` examples that begin at `start` in every column.
    fn grow(&mut self, start: usize, grown: NodeStats, min_variance: f64, depth: usize) -> Branch {
        let is_mixed =
            grown.count >= 2 * MIN_LEAF && grown.squared_error() > (min_variance + 1e-6) * grown.count as f64;
        let best = (is_mixed && depth < MAX_DEPTH).then(|| self.best_split(start, grown)).flatten();
        let split = best.map(|(feature, below)| {
            let [last, first] = [below.count - 1, below.count].map(|index| self.columns[feature][start + index].0);
            let threshold = last.midpoint(first).max(last.next_up());
            self.partition(start..start + grown.count, feature, threshold);
            let children = [(start, below), (start + below.count, grown.minus(below))]
                .map(|(start, stats)| self.grow(start, stats, min_variance, depth + 1));
            Box::new(Split { feature, threshold, children })
        });
        Branch { grown, split, ..Branch::default() }
    }

    /// Entropy or variance, times the count.
    fn impurity(&self, stats: NodeStats) -> f64 {
        match self.phase {
            Phase::Holds => {
                let holding = stats.sums[0] as usize;
                self.n_ln_n[stats.count] - self.n_ln_n[holding] - self.n_ln_n[stats.count - holding]
            }
            Phase::Turn => stats.squared_error(),
        }
    }

    /// The feature whose best cut gains most, and what lies below that cut. As in Weka, a feature whose best cut
    /// would leave too small a leaf is passed over.
    fn best_split(&self, start: usize, all: NodeStats) -> Option<(usize, NodeStats)> {
        let mut best = (self.impurity(all) - 1e-6, None);
        for (feature, column) in self.columns.iter().enumerate() {
            let (mut below, mut cut) = (NodeStats::default(), (f64::INFINITY, NodeStats::default()));
            for pair in column[start..start + all.count].windows(2) {
                below = below.plus(NodeStats::of(self.answers[pair[0].1 as usize]));
                if pair[0].0 < pair[1].0 {
                    let impurity = self.impurity(below) + self.impurity(all.minus(below));
                    if impurity < cut.0 {
                        cut = (impurity, below);
                    }
                }
            }
            if cut.0 < best.0 && cut.1.count.min(all.count - cut.1.count) >= MIN_LEAF {
                best = (cut.0, Some((feature, cut.1)));
            }
        }
        best.1
    }

    fn partition(&mut self, range: std::ops::Range<usize>, feature: usize, threshold: f32) {
        for &(value, example) in &self.columns[feature][range.clone()] {
            self.goes_below[example as usize] = value < threshold;
        }
        for column in &mut self.columns {
            let (column, mut kept) = (&mut column[range.clone()], 0);
            self.above.clear();
            for index in 0..column.len() {
                if self.goes_below[column[index].1 as usize] {
                    column[kept] = column[index];
                    kept += 1;
                } else {
                    self.above.push(column[index]);
                }
            }
            column[kept..].copy_from_slice(&self.above);
        }
    }
}
