//! Checks a rig, and makes the usual ones.

use super::{ConfigError, table, within};
use crate::values::rig::Tree;
use crate::values::{Joint, MAX_JOINTS, Rig};

type Preset = fn() -> Vec<Joint>;

const PRESETS: &[(&str, Preset)] = &[
    ("controllers", || ["head", "left", "right"].map(Joint::free).into()),
    ("openxr-hands", || hands(true)),
    ("webxr-hands", || hands(false)),
    ("humanoid", humanoid),
];
const SIDES: [&str; 2] = ["left", "right"];
const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "little"];

impl Rig {
    /// A rig of up to [`MAX_JOINTS`] joints. A parent may come before or after its children.
    pub fn new(joints: impl IntoIterator<Item = Joint>) -> Result<Self, ConfigError> {
        let rig = Self(joints.into_iter().collect());
        let joints = rig.joints();
        within("number of joints", joints.len() as f64, 1.0..=MAX_JOINTS as f64)?;
        let refusal = |index: usize, reason| ConfigError::BadJoint { name: joints[index].name().to_owned(), reason };
        for (index, joint) in joints.iter().enumerate() {
            if rig.index(joint.name()) != Some(index) {
                return Err(refusal(index, "has the name of an earlier one"));
            } else if joint.parent().is_some_and(|parent| parent >= joints.len()) {
                return Err(refusal(index, "has a parent that is not in the rig"));
            }
        }
        Tree::new(joints.len(), &|joint| joints[joint].parent())
            .map_err(|joint| refusal(joint, "has ancestors that form a loop"))?;
        Ok(rig)
    }

    /// One of [`Rig::preset_names`]. The fingers are [details](Joint::detail).
    ///
    /// | Name | Joints |
    /// | --- | --- |
    /// | `controllers` | `head`, `left` and `right` |
    /// | `openxr-hands` | `head`, then the 26 of each hand in the order of `XrHandJointEXT`, left first |
    /// | `webxr-hands` | `head`, then the 25 of each hand in the order of `XRHandJoint`, left first |
    /// | `humanoid` | The 55 of Unity's `HumanBodyBones`, in that order, which are also VRM's |
    pub fn preset(name: &str) -> Result<Self, ConfigError> {
        Self::new(table::find("rig", PRESETS, name)?())
    }

    /// The ready-made rigs.
    pub fn preset_names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|row| row.0)
    }
}

fn hands(has_palms: bool) -> Vec<Joint> {
    let mut joints = vec![Joint::free("head")];
    for side in SIDES {
        let wrist = joints.len() + usize::from(has_palms);
        joints.extend(has_palms.then(|| Joint::bone(&format!("{side}_palm"), wrist)));
        joints.push(Joint::free(&format!("{side}_wrist")));
        for finger in FINGERS {
            let parts = ["metacarpal", "proximal", "intermediate", "distal", "tip"];
            let parts = parts.iter().filter(|&&part| (finger, part) != ("thumb", "intermediate"));
            add_finger(&mut joints, wrist, [side, finger], parts);
        }
    }
    joints
}

fn humanoid() -> Vec<Joint> {
    const CHEST: usize = 8;
    const HEAD: usize = 10;
    const LEFT_HAND: usize = 17;
    const UPPER_CHEST: usize = 54;
    let pair = |name: &str, parents: [usize; 2]| {
        [0, 1].map(|side| Joint::bone(&format!("{}_{name}", SIDES[side]), parents[side]))
    };
    let mut joints = vec![Joint::free("hips")];
    joints.extend([pair("upper_leg", [0; 2]), pair("lower_leg", [1, 2]), pair("foot", [3, 4])].concat());
    let spine = [("spine", 0), ("chest", 7), ("neck", UPPER_CHEST), ("head", 9)];
    joints.extend(spine.map(|(name, parent)| Joint::bone(name, parent)));
    joints.extend([pair("shoulder", [UPPER_CHEST; 2]), pair("upper_arm", [11, 12])].concat());
    joints.extend([pair("lower_arm", [13, 14]), pair("hand", [15, 16])].concat());
    joints.extend([pair("toes", [5, 6]), pair("eye", [HEAD; 2])].concat().into_iter().map(Joint::detail));
    joints.push(Joint::bone("jaw", HEAD).detail());
    for (hand, side) in (LEFT_HAND..).zip(SIDES) {
        for finger in FINGERS {
            add_finger(&mut joints, hand, [side, finger], ["proximal", "intermediate", "distal"].iter());
        }
    }
    joints.push(Joint::bone("upper_chest", CHEST));
    joints
}

fn add_finger<'a>(
    joints: &mut Vec<Joint>,
    hand: usize,
    [side, finger]: [&str; 2],
    parts: impl Iterator<Item = &'a &'a str>,
) {
    parts.fold(hand, |parent, part| {
        joints.push(Joint::bone(&format!("{side}_{finger}_{part}"), parent).detail());
        joints.len() - 1
    });
}
