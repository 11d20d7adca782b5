//! Finds the bones between tracked points, and constrains forecasts to keep their lengths.
//!
//! A bone is a short distance that stays the same. The skeleton is the spanning forest of the steadiest such
//! distances, and each of its trees is a group: in practice, a hand.

use glam::DVec3;

use super::ForecastError;
use super::history::History;
use crate::values::Time;

/// Seconds between measurements of the distances.
const UPDATE_INTERVAL: f64 = 0.03;
/// Seconds. Samples this close in time belong to one frame of the tracker.
const SAME_FRAME: f64 = 0.002;
/// How much one measurement moves the recent length, and the long-run mean and variance.
const RECENT_SMOOTHING: f32 = 0.15;
const LONG_RUN_SMOOTHING: f32 = 0.003;
/// Metres. No bone in a hand is longer.
const MAX_BONE_LENGTH: f32 = 0.12;
/// Fewer points than this, such as two controllers lying together, are not taken for a skeleton.
const MIN_GROUP_SIZE: usize = 5;
/// A brace (see `Skeleton::braces`) has at most this many times a bone's variance, and is at most this many metres
/// long.
const BRACE_VARIANCE: f32 = 4.0;
const MAX_BRACE_LENGTH: f32 = 0.052;
const BRACES_PER_POINT: usize = 8;
const RELAXATION_PASSES: usize = 8;
/// How far a forecast may stretch or shorten a bone, as a share of its length.
const LENGTH_TOLERANCE: f64 = 0.015;

/// The running distance between two points, in metres.
#[derive(Clone, Copy, Debug, Default)]
struct PairDistance {
    /// The recent mean. It adapts quickly, because a tracker keeps revising its estimate of a hand's size.
    length: f32,
    /// The long-run mean. The variance about it reveals even a joint that bends slowly.
    mean: f32,
    variance: f32,
    measurements: u16,
}

impl PairDistance {
    fn measure(&mut self, length: f32) {
        self.measurements = self.measurements.saturating_add(1);
        let even = 1.0 / f32::from(self.measurements);
        let (step, change) = (even.max(LONG_RUN_SMOOTHING), length - self.mean);
        self.mean += step * change;
        self.variance = (1.0 - step) * (self.variance + step * change * change) + 1e-20;
        self.length += even.max(RECENT_SMOOTHING) * (length - self.length);
    }

    /// The pair's cost in the spanning forest, or `None` if it cannot be a bone. Steadier is cheaper, and among steady
    /// distances the shortest wins.
    fn cost(&self) -> Option<f32> {
        let deviation = (self.measurements > 0 && self.length < MAX_BONE_LENGTH).then(|| self.variance.sqrt())?;
        (deviation < 0.08 * self.length + 0.003).then_some(deviation + 0.005 * self.length)
    }
}

#[derive(Clone, Copy, Debug)]
struct Bone {
    parent: usize,
    child: usize,
    length: f64,
}

impl Bone {
    /// What must be added to the child's position to bring the length within tolerance, if anything.
    #[inline]
    fn correction(&self, histories: &[History], positions: &[DVec3]) -> Option<DVec3> {
        let bone = positions[self.child] - positions[self.parent];
        let [shortest, longest] = [1.0 - LENGTH_TOLERANCE, 1.0 + LENGTH_TOLERANCE].map(|share| share * self.length);
        let (parent, child) = (&histories[self.parent], &histories[self.child]);
        if (shortest * shortest..=longest * longest).contains(&bone.length_squared()) || !same_frame(parent, child) {
            return None;
        }
        // If the samples themselves are far from the bone's length, tracking has glitched, and the forecast is left
        // alone.
        let is_outlier =
            (child.newest().linear.distance(parent.newest().linear) - self.length).abs() > 0.5 * self.length;
        let length = bone.length();
        (!is_outlier && length > 1e-9).then(|| bone * (length.clamp(shortest, longest) / length - 1.0))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Skeleton {
    /// For each pair of points: the lower triangle, row by row. Empty if there are to be no bones.
    distances: Vec<PairDistance>,
    /// Whether each pair is a bone, if the game has said.
    given: Option<Vec<bool>>,
    /// Parents before children.
    bones: Vec<Bone>,
    /// Other steady distances, which are also constrained because they may be the real bones. Until a finger bends, its
    /// distance to the next finger is as steady as its own bones.
    braces: Vec<Bone>,
    /// Each point's group, named by its first point. A point in no skeleton is its own group.
    groups: Vec<usize>,
    last_updated: Option<Time>,
    /// The points not yet in a tree, with the cost and the far end of the best bone to each.
    outside: Vec<(usize, f32, usize)>,
    /// For each group, the sum of the corrections made to it and its number of points.
    corrections: Vec<(DVec3, f64)>,
}

fn pair(a: usize, b: usize) -> usize {
    let (low, high) = (a.min(b), a.max(b));
    high * (high - 1) / 2 + low
}

fn same_frame(a: &History, b: &History) -> bool {
    a.newest_time().zip(b.newest_time()).is_some_and(|(a, b)| a.secs_since(b).abs() <= SAME_FRAME)
}

impl Skeleton {
    /// A skeleton of these bones, or one that finds its own.
    pub fn new(points: usize, bones: Option<&[[usize; 2]]>) -> Result<Self, ForecastError> {
        let pairs = if bones.is_some_and(<[_]>::is_empty) { 0 } else { points * (points - 1) / 2 };
        let mut given = vec![false; pairs];
        let mut trees: Vec<usize> = (0..points).collect();
        for &[a, b] in bones.unwrap_or_default() {
            let tree = |point: usize| trees.get(point).copied().ok_or(ForecastError::UnknownPoint(point));
            let (from, into) = (tree(a)?, tree(b)?);
            if from == into {
                return Err(ForecastError::BoneLoop(a, b));
            }
            trees.iter_mut().filter(|tree| **tree == from).for_each(|tree| *tree = into);
            given[pair(a, b)] = true;
        }
        Ok(Self {
            distances: vec![PairDistance::default(); pairs],
            given: bones.map(|_| given),
            bones: Vec::with_capacity(points),
            braces: Vec::with_capacity(points * BRACES_PER_POINT),
            groups: (0..points).collect(),
            last_updated: None,
            outside: Vec::with_capacity(points),
            corrections: vec![(DVec3::ZERO, 0.0); points],
        })
    }

    /// The point's group. A point whose newest sample is from a different frame than its group's is a group of its own.
    pub fn group(&self, histories: &[History], point: usize) -> usize {
        let group = self.groups[point];
        if group == point || same_frame(&histories[group], &histories[point]) { group } else { point }
    }

    /// Measures the distances and rebuilds the bones, if that is due.
    pub fn update_skeleton(&mut self, histories: &[History]) {
        if self.distances.is_empty() {
            return;
        }
        let Some(now) = histories.iter().filter_map(History::newest_time).max() else { return };
        if self.last_updated.is_some_and(|then| (0.0..UPDATE_INTERVAL).contains(&now.secs_since(then))) {
            return;
        }
        let since = self.last_updated.replace(now).filter(|&then| then < now);
        self.outside.clear();
        for (point, history) in histories.iter().enumerate() {
            self.groups[point] = point;
            if history.newest_time() > since {
                for &(other, ..) in self.outside.iter().filter(|(other, ..)| same_frame(history, &histories[*other])) {
                    let apart = (history.newest().linear - histories[other].newest().linear).as_vec3();
                    self.distances[pair(point, other)].measure(apart.length());
                }
                self.outside.push((point, f32::INFINITY, point));
            }
        }
        self.bones.clear();
        while !self.outside.is_empty() {
            self.grow_tree();
        }
        self.braces.clear();
        if self.given.is_none() {
            self.find_braces();
        }
    }

    /// Prim's algorithm, from the first point that is in no tree yet.
    fn grow_tree(&mut self) {
        let (root, first_bone) = (self.outside.remove(0).0, self.bones.len());
        let mut joined = root;
        loop {
            let mut best = (f32::INFINITY, 0);
            for (at, (point, cost, parent)) in self.outside.iter_mut().enumerate() {
                let pair = pair(*point, joined);
                let edge_cost = match &self.given {
                    Some(given) => (given[pair] && self.distances[pair].measurements > 0).then_some(0.0),
                    None => self.distances[pair].cost(),
                };
                if let Some(edge_cost) = edge_cost.filter(|edge_cost| edge_cost < cost) {
                    (*cost, *parent) = (edge_cost, joined);
                }
                if *cost < best.0 {
                    best = (*cost, at);
                }
            }
            if best.0.is_infinite() {
                break;
            }
            let (child, _, parent) = self.outside.remove(best.1);
            self.bones.push(Bone { parent, child, length: f64::from(self.distances[pair(parent, child)].length) });
            joined = child;
        }
        if self.given.is_none() && self.bones.len() - first_bone + 1 < MIN_GROUP_SIZE {
            self.bones.truncate(first_bone);
        }
        self.bones[first_bone..].iter().for_each(|bone| self.groups[bone.child] = root);
    }

    /// Finds the other short distances in each group that are as steady as its bones.
    fn find_braces(&mut self) {
        let deviation = |bone: &Bone| self.distances[pair(bone.parent, bone.child)].variance.sqrt();
        let usual = self.bones.iter().map(deviation).sum::<f32>() / self.bones.len() as f32;
        for (at, &Bone { child, .. }) in self.bones.iter().enumerate() {
            let root = self.groups[child];
            let earlier =
                self.bones[..at].iter().rev().map(|bone| bone.child).take_while(|&other| self.groups[other] == root);
            for other in earlier.chain([root]).filter(|&other| other != self.bones[at].parent) {
                let distance = self.distances[pair(other, child)];
                let is_steady = distance.measurements > 0 && distance.variance <= BRACE_VARIANCE * usual * usual;
                if is_steady
                    && distance.length < MAX_BRACE_LENGTH
                    && self.braces.len() < self.groups.len() * BRACES_PER_POINT
                {
                    self.braces.push(Bone { parent: other, child, length: f64::from(distance.length) });
                }
            }
        }
    }

    /// Corrects `positions` to the bones' lengths, in three stages. It relaxes the bones and braces together, moves
    /// each child along its bone until the length is right, and then shifts each group to restore its mean position.
    pub fn constrain_lengths(&mut self, histories: &[History], positions: &mut [DVec3]) {
        if self.bones.is_empty() {
            return;
        }
        for _ in 0..RELAXATION_PASSES {
            let mut moved = false;
            for bone in self.braces.iter().chain(&self.bones) {
                if let Some(correction) = bone.correction(histories, positions) {
                    positions[bone.child] += 0.5 * correction;
                    positions[bone.parent] -= 0.5 * correction;
                    moved = true;
                }
            }
            if !moved {
                return;
            }
        }
        self.corrections.fill((DVec3::ZERO, 0.0));
        for bone in &self.bones {
            if let Some(correction) = bone.correction(histories, positions) {
                positions[bone.child] += correction;
                let group = self.group(histories, bone.child);
                self.corrections[group].0 += correction;
            }
        }
        for point in 0..positions.len() {
            let group = self.group(histories, point);
            self.corrections[group].1 += 1.0;
        }
        for (point, position) in positions.iter_mut().enumerate() {
            let (sum, count) = self.corrections[self.group(histories, point)];
            *position -= sum / count;
        }
    }
}
