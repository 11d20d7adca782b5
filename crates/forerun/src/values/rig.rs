//! A tree of joints that one entity carries: a head and hands, or a whole body.

use std::sync::Arc;

/// The most joints in a rig.
pub const MAX_JOINTS: usize = 128;
/// Branching on this constant lets the compiler drop what sends and draws joints when their feature is off.
pub(crate) const HAS_RIGS: bool = cfg!(feature = "rigs");

/// The joints of one kind of entity, for [`Replication::rig`](crate::Replication::rig). It is cheap to clone.
///
/// It says only how they are connected. The bones' lengths are measured from each entity's poses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rig(pub(crate) Arc<[Joint]>);

impl Rig {
    /// A joint is known everywhere by its index here.
    pub fn joints(&self) -> &[Joint] {
        &self.0
    }

    /// The index of the joint of this name.
    pub fn index(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|joint| joint.name == name)
    }
}

/// One joint of a [`Rig`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Joint {
    name: String,
    parent: Option<usize>,
    is_bone: bool,
    is_detail: bool,
}

impl Joint {
    /// One that moves freely, as a head or a wrist does.
    pub fn free(name: &str) -> Self {
        Self { name: name.to_owned(), parent: None, is_bone: false, is_detail: false }
    }

    /// One at the end of a bone from the joint with the index `parent`. Only its rotation is sent.
    pub fn bone(name: &str, parent: usize) -> Self {
        Self { parent: Some(parent), is_bone: true, ..Self::free(name) }
    }

    /// Sets the parent. A free joint that mostly moves with its parent then costs less.
    pub fn under(self, parent: usize) -> Self {
        Self { parent: Some(parent), ..self }
    }

    /// Leaves it out for viewers in a farther [tier](crate::ConfigBuilder::tier), and for any that are very short of
    /// bytes.
    pub fn detail(self) -> Self {
        Self { is_detail: true, ..self }
    }

    /// What a trace calls it in its `point` column.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of its parent.
    pub fn parent(&self) -> Option<usize> {
        self.parent
    }

    /// Whether it keeps its distance from its parent.
    pub fn is_bone(&self) -> bool {
        self.is_bone
    }

    /// Whether far viewers do without it.
    pub fn is_detail(&self) -> bool {
        self.is_detail
    }
}

/// Where to draw a joint, in its entity's own space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointPose {
    /// Metres.
    pub position: [f32; 3],
    /// A quaternion `[x, y, z, w]`, if the sender was given one.
    pub orientation: Option<[f32; 4]>,
    /// The sender is no longer given this joint, so it is held where it last was on its parent.
    pub lost: bool,
}

/// An order of up to 256 joints in which parents come before their children.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    order: [u8; 256],
    depths: [u8; 256],
    count: usize,
}

impl Tree {
    /// The error is a joint whose parent is unknown, or whose ancestors form a loop.
    pub fn new(count: usize, parent_of: &dyn Fn(usize) -> Option<usize>) -> Result<Self, usize> {
        let (mut tree, mut is_listed) = (Self { order: [0; 256], depths: [0; 256], count: 0 }, [false; 256]);
        for joint in 0..count {
            let first = tree.count;
            let mut next = Some(joint);
            while let Some(ancestor) = next.filter(|&ancestor| ancestor >= count || !is_listed[ancestor]) {
                if ancestor >= count || tree.count == count {
                    return Err(joint);
                }
                (tree.order[tree.count], next) = (ancestor as u8, parent_of(ancestor));
                tree.count += 1;
            }
            tree.order[first..tree.count].reverse();
            for listed in tree.order[first..tree.count].iter().map(|&listed| usize::from(listed)) {
                tree.depths[listed] = parent_of(listed).map_or(0, |parent| tree.depths[parent] + 1);
                is_listed[listed] = true;
            }
        }
        Ok(tree)
    }

    pub fn order(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.order[..self.count].iter().map(|&joint| joint.into())
    }

    /// How many ancestors a joint has.
    pub fn depth(&self, joint: usize) -> usize {
        self.depths[joint].into()
    }
}
