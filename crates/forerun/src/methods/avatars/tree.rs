//! A binary decision or regression tree, as REPTree leaves it.

use serde::{Deserialize, Serialize};

use super::model::{Answer, Damage};

/// In the stored form, what a leaf has in place of a feature.
const LEAF: u16 = u16::MAX;

/// One node of a tree that is listed depth first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    /// The subtree for values below the threshold follows, and then the other.
    Split {
        /// Which feature to test.
        feature: u16,
        /// Where to cut it.
        threshold: f32,
    },
    /// The answer for whatever gets here.
    Leaf(Answer),
}

/// A tree whose every walk ends at a leaf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredTree", into = "StoredTree")]
pub struct Tree {
    /// Each node, and for a split the index of its second child.
    pub(crate) nodes: Vec<(Node, u32)>,
}

impl Tree {
    /// Links nodes that are listed depth first.
    pub fn new(listed: impl IntoIterator<Item = Node>) -> Result<Self, Damage> {
        let mut nodes: Vec<(Node, u32)> = Vec::new();
        let mut lacking_second_child = Vec::new();
        for (index, node) in (0..).zip(listed) {
            if let Some((Node::Leaf(_), _)) = nodes.last() {
                let parent: u32 = lacking_second_child.pop().ok_or(Damage("a tree has nodes past its last leaf"))?;
                nodes[parent as usize].1 = index;
            }
            match node {
                Node::Split { threshold, .. } if threshold.is_finite() => lacking_second_child.push(index),
                Node::Leaf(answer) if answer.iter().all(|value| value.abs() <= 1.001) => {}
                _ => return Err(Damage("a tree has a number out of range")),
            }
            nodes.push((node, 0));
        }
        match nodes.last() {
            Some((Node::Leaf(_), _)) if lacking_second_child.is_empty() => Ok(Self { nodes }),
            _ => Err(Damage("a tree is cut short")),
        }
    }

    /// Whether it tests no feature past the first `width`.
    pub(super) fn fits(&self, width: usize) -> bool {
        !self.nodes.iter().any(|node| matches!(node.0, Node::Split { feature, .. } if usize::from(feature) >= width))
    }

    /// The answer at the leaf that these features lead to.
    pub fn answer(&self, features: &[f32]) -> Answer {
        let mut index = 0;
        loop {
            index = match self.nodes[index] {
                (Node::Leaf(answer), _) => return answer,
                (Node::Split { feature, threshold }, _) if features[usize::from(feature)] < threshold => index + 1,
                (_, second_child) => second_child as usize,
            };
        }
    }
}

/// Depth first. A split takes one of the numbers and a leaf two.
#[derive(Serialize, Deserialize)]
struct StoredTree {
    features: Vec<u16>,
    numbers: Vec<f32>,
}

impl From<Tree> for StoredTree {
    fn from(tree: Tree) -> Self {
        let mut stored = Self { features: Vec::new(), numbers: Vec::new() };
        for (node, _) in &tree.nodes {
            let (feature, numbers) = match node {
                Node::Split { feature, threshold } => (*feature, std::slice::from_ref(threshold)),
                Node::Leaf(answer) => (LEAF, &answer[..]),
            };
            stored.features.push(feature);
            stored.numbers.extend(numbers);
        }
        stored
    }
}

impl TryFrom<StoredTree> for Tree {
    type Error = Damage;

    fn try_from(stored: StoredTree) -> Result<Self, Damage> {
        let mut numbers = stored.numbers.into_iter();
        // A missing number is refused as out of range.
        let mut next = || numbers.next().unwrap_or(f32::NAN);
        Self::new(stored.features.into_iter().map(|feature| match feature {
            LEAF => Node::Leaf([next(), next()]),
            _ => Node::Split { feature, threshold: next() },
        }))
    }
}
