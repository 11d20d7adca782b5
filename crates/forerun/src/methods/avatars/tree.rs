//! A binary decision or regression tree, as REPTree leaves it.

use serde::{Deserialize, Serialize};

use super::model::{Answer, InvalidModel};

/// The feature index that marks a leaf in the stored form.
const LEAF: u16 = u16::MAX;

/// One node of a tree that is listed depth first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TreeNode {
    /// In the list, it is followed by the subtree for values below the threshold, and then by the other subtree.
    Split {
        /// Which feature to test.
        feature: u16,
        /// Where to cut it.
        threshold: f32,
    },
    /// The answer for the rows that reach this node.
    Leaf(Answer),
}

/// A validated tree: every path from the root ends at a leaf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredTree", into = "StoredTree")]
pub struct Tree {
    /// Each node, and for a split the index of its second child.
    pub(crate) nodes: Vec<(TreeNode, u32)>,
}

impl Tree {
    /// Links nodes that are listed depth first.
    pub fn new(listed: impl IntoIterator<Item = TreeNode>) -> Result<Self, InvalidModel> {
        let mut nodes: Vec<(TreeNode, u32)> = Vec::new();
        let mut lacking_second_child = Vec::new();
        for (index, node) in (0..).zip(listed) {
            if let Some((TreeNode::Leaf(_), _)) = nodes.last() {
                let parent: u32 =
                    lacking_second_child.pop().ok_or(InvalidModel("a tree has nodes past its last leaf"))?;
                nodes[parent as usize].1 = index;
            }
            match node {
                TreeNode::Split { threshold, .. } if threshold.is_finite() => lacking_second_child.push(index),
                TreeNode::Leaf(answer) if answer.iter().all(|value| value.abs() <= 1.001) => {}
                _ => return Err(InvalidModel("a tree has a number out of range")),
            }
            nodes.push((node, 0));
        }
        match nodes.last() {
            Some((TreeNode::Leaf(_), _)) if lacking_second_child.is_empty() => Ok(Self { nodes }),
            _ => Err(InvalidModel("a tree is cut short")),
        }
    }

    /// Whether every feature index is below `width`.
    pub(super) fn fits(&self, width: usize) -> bool {
        !self
            .nodes
            .iter()
            .any(|node| matches!(node.0, TreeNode::Split { feature, .. } if usize::from(feature) >= width))
    }

    /// The answer at the leaf that these features lead to.
    pub fn answer(&self, features: &[f32]) -> Answer {
        let mut index = 0;
        loop {
            index = match self.nodes[index] {
                (TreeNode::Leaf(answer), _) => return answer,
                (TreeNode::Split { feature, threshold }, _) if features[usize::from(feature)] < threshold => index + 1,
                (_, second_child) => second_child as usize,
            };
        }
    }
}

/// The nodes, depth first. A split has one entry in `numbers`, its threshold. A leaf has two, its answer.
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
                TreeNode::Split { feature, threshold } => (*feature, std::slice::from_ref(threshold)),
                TreeNode::Leaf(answer) => (LEAF, &answer[..]),
            };
            stored.features.push(feature);
            stored.numbers.extend(numbers);
        }
        stored
    }
}

impl TryFrom<StoredTree> for Tree {
    type Error = InvalidModel;

    fn try_from(stored: StoredTree) -> Result<Self, InvalidModel> {
        let mut numbers = stored.numbers.into_iter();
        // A missing number is refused as out of range.
        let mut next = || numbers.next().unwrap_or(f32::NAN);
        Self::new(stored.features.into_iter().map(|feature| match feature {
            LEAF => TreeNode::Leaf([next(), next()]),
            _ => TreeNode::Split { feature, threshold: next() },
        }))
    }
}
