//! Puts a rig's joints on the grid.
//!
//! Each joint is rounded against where its parent will be drawn, so errors do not add up along a limb. A joint's
//! rotation has a step so fine that the far end of its bones stays within the tolerance.

use std::f32::consts::PI;

use glam::{DVec3, Quat, Vec3};

use super::sample::{Attachment, Frame, JointCode, LENGTH_PARTS, Layout, OFFSET, ROTATION};
use super::sightings::JointState;
use crate::protocol::wire::quantiser::{StepRatios, level};
use crate::protocol::wire::tuning::Tuning;
use crate::values::Joint;
use crate::values::math::{nearest, rotation_between, unwrapped};
use crate::values::rig::Tree;

/// Steps. Any more costs more in error than it saves in bytes.
const HYSTERESIS: f32 = 0.55;
/// A bone is the mean of about this many frames' measurements.
const MEASURED_FRAMES: u8 = 30;
/// A bone is sent again once that mean is this many of its steps away. They are fine, so that a chain of bones is off by
/// less than one joint's step.
const BONE_HYSTERESIS: f64 = 1.5;
const LEAST_BONE_STEPS: usize = 4;
/// A rotation vector may pass half a turn by this much before it goes the other way round.
const WIDEST_TURN: f32 = PI + 0.6;
/// That many steps of the finest level fit in 16 bits. The coarsest leaves a few steps to a turn.
const ROTATION_LEVELS: [i16; 2] = [-51, 0];

/// How finely one sample is made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fineness {
    /// In metres and radians.
    pub steps: [f32; 2],
    /// A value is kept until it is this many steps off, so that noise does not send it back and forth.
    pub hysteresis: f32,
    pub has_details: bool,
}

impl Fineness {
    /// For a replicated rig with these tolerances.
    pub fn within(metres: f32, radians: f32) -> Self {
        let StepRatios { position, angle, .. } = Tuning::for_samples().steps;
        Self { steps: [position * metres, angle * radians], hysteresis: HYSTERESIS, has_details: true }
    }
}

/// What is known of one joint besides its state.
#[derive(Clone, Copy, Debug, Default)]
struct Member {
    parent: Option<usize>,
    is_bone: bool,
    is_detail: bool,
    /// Its mean offset in the frame of the ancestor that it was measured from. If that has no orientation, only the
    /// length counts.
    bone: DVec3,
    measured_from: Option<(usize, bool)>,
    measurements: u8,
    /// Metres to the far end of the bones that it carries, in the sample at hand.
    reach: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Quantiser {
    members: Vec<Member>,
    tree: Tree,
    frames: Vec<Frame>,
}

impl Quantiser {
    /// For so many free joints, of which there are at most 256.
    pub fn new(joints: usize) -> Self {
        let tree = Tree::new(joints, &|_| None).expect("no joint has a parent");
        Self { members: vec![Member::default(); joints], tree, frames: vec![Frame::default(); joints] }
    }

    /// Connects the joints as a rig's are.
    pub fn connect(&mut self, joints: &[Joint]) {
        for (member, joint) in self.members.iter_mut().zip(joints) {
            (member.parent, member.is_bone, member.is_detail) = (joint.parent(), joint.is_bone(), joint.is_detail());
            member.measured_from.take_if(|_| !member.is_bone);
        }
        let members = &self.members;
        self.tree = Tree::new(members.len(), &|joint| members[joint].parent).expect("a rig has been checked");
    }

    /// Measures the bones in a frame. One that is more than `tolerance` off its mean has really changed.
    ///
    /// `is_known` says whether a joint has ever been seen. A skeleton may lack some of its rig's joints.
    pub fn measure(&mut self, frame: &[Option<JointState>], is_known: &dyn Fn(usize) -> bool, tolerance: f32) {
        for joint in (0..self.members.len()).filter(|&joint| frame[joint].is_some()) {
            let ancestor = self.ancestor(joint, is_known).filter(|&(_, is_rigid)| is_rigid);
            let Some((index, parent)) = ancestor.and_then(|(index, _)| Some((index, frame[index]?))) else { continue };
            let (member, state) = (&mut self.members[joint], frame[joint].unwrap_or_default());
            let arm = state.position - parent.position;
            let offset = parent.orientation.map_or(DVec3::X * arm.length(), |axes| axes.conjugate().as_dquat() * arm);
            let from = Some((index, parent.orientation.is_some()));
            let is_same = std::mem::replace(&mut member.measured_from, from) == from;
            member.measurements = if is_same { (member.measurements + 1).min(MEASURED_FRAMES) } else { 1 };
            let lag = (member.bone - offset) * (1.0 - 1.0 / f64::from(member.measurements));
            member.bone = offset + lag.clamp_length_max(0.7 * f64::from(tolerance));
        }
    }

    /// A joint's nearest ancestor of those that `counts`, and whether only bones lie between the two.
    fn ancestor(&self, joint: usize, counts: &dyn Fn(usize) -> bool) -> Option<(usize, bool)> {
        let (mut member, mut is_rigid) = (&self.members[joint], true);
        loop {
            let parent = member.parent?;
            is_rigid &= member.is_bone;
            if counts(parent) {
                return Some((parent, is_rigid));
            }
            member = &self.members[parent];
        }
    }

    /// Fills `codes` from `states`. `last` is the sample before.
    pub fn quantise(
        &mut self,
        states: &[Option<JointState>],
        fineness: Fineness,
        last: &[JointCode],
        codes: &mut [JointCode],
    ) {
        self.lay_out(states, fineness, last, codes);
        for joint in self.tree.order() {
            let (code, last) = (&mut codes[joint], &last[joint]);
            let Some(state) = states[joint].filter(|_| code.layout.is_present()) else { continue };
            let parent = Frame::of(code.layout.parent(), &self.frames);
            let is_continued = last.layout.is_like(&code.layout) && last.layout.levels == code.layout.levels;
            if state.is_held && is_continued {
                (code.values, code.length) = (last.values, last.length);
            } else {
                let true_parent = code.layout.parent().and_then(|parent| states[parent]?.orientation);
                let axes = [parent.orientation, true_parent.unwrap_or(parent.orientation)];
                let last = is_continued.then_some(last);
                round_offset(code, &parent, state.position, self.members[joint].bone, fineness.hysteresis, last);
                state
                    .orientation
                    .into_iter()
                    .for_each(|own| round_rotation(code, axes, own, fineness.hysteresis, last));
            }
            self.frames[joint] = code.place(&parent);
        }
    }

    /// Chooses each joint's parent, attachment and steps, and clears its values.
    fn lay_out(
        &mut self,
        states: &[Option<JointState>],
        fineness: Fineness,
        last: &[JointCode],
        codes: &mut [JointCode],
    ) {
        let Fineness { steps: [metres, radians], has_details, .. } = fineness;
        let deepest = self.tree.order().map(|joint| self.tree.depth(joint)).max().unwrap_or(0);
        // No direction makes up for lengths that are all rounded the same way.
        let swing = metres / (deepest as f32 / LENGTH_PARTS).max(1.0);
        self.members.iter_mut().for_each(|member| member.reach = 0.0);
        codes.fill(JointCode::default());
        for joint in self.tree.order().rev() {
            let state_of = |joint: usize| states[joint].filter(|_| has_details || !self.members[joint].is_detail);
            let Some(state) = state_of(joint) else { continue };
            let (member, before) = (self.members[joint], last[joint].layout);
            let parent = self.ancestor(joint, &|joint| state_of(joint).is_some()).map(|(parent, _)| parent);
            let length = member.bone.length() as f32;
            let attachment = match parent.and_then(|parent| Some((parent, state_of(parent)?))) {
                // A bone could not reach a joint that has left its parent behind.
                Some((_, above)) if above.is_held && !state.is_held => Attachment::Free,
                Some((parent, above)) if member.measured_from == Some((parent, above.orientation.is_some())) => {
                    match above.orientation {
                        Some(_) => Attachment::Rigid,
                        None if length * LENGTH_PARTS < 50_000.0 * swing => Attachment::Swinging,
                        None => Attachment::Free,
                    }
                }
                _ => Attachment::Free,
            };
            if let Some(parent) = parent.filter(|_| attachment == Attachment::Rigid) {
                self.members[parent].reach = self.members[parent].reach.max(member.reach + length);
            }
            let wanted = level(radians.min(metres / member.reach)).clamp(ROTATION_LEVELS[0], ROTATION_LEVELS[1]) as i8;
            let is_near = before.is_oriented && member.reach > 0.0 && before.levels[ROTATION].abs_diff(wanted) <= 1;
            let rotation_level = if is_near { before.levels[ROTATION] } else { wanted };
            let offset_step = match attachment {
                Attachment::Rigid => metres / deepest.max(LEAST_BONE_STEPS) as f32,
                Attachment::Swinging => swing,
                _ => metres,
            };
            codes[joint].layout = Layout {
                attachment,
                is_oriented: state.orientation.is_some(),
                is_lost: state.is_lost,
                parent: parent.map(|parent| parent as u8),
                levels: [level(offset_step) as i8, if state.orientation.is_some() { rotation_level } else { 0 }],
            };
        }
    }
}

fn round_offset(
    code: &mut JointCode,
    parent: &Frame,
    position: DVec3,
    bone: DVec3,
    hysteresis: f32,
    last: Option<&JointCode>,
) {
    let (step, mut hysteresis) = (f64::from(code.layout.step(OFFSET)), f64::from(hysteresis));
    let mut offset = parent.locate(&Frame { position, ..*parent }).position;
    match code.layout.attachment {
        Attachment::Rigid => (offset, hysteresis) = (bone, BONE_HYSTERESIS),
        Attachment::Swinging => {
            let parts = bone.length() / step * f64::from(LENGTH_PARTS);
            let kept = last.map(|last| last.length).filter(|&last| (f64::from(last) - parts).abs() < 4.0);
            code.length = kept.unwrap_or(nearest(parts) as u16);
            offset = offset.normalize_or_zero() * bone.length();
        }
        _ => {}
    }
    for (axis, steps) in (offset / step).to_array().into_iter().enumerate() {
        let kept = last.map(|last| last.values[OFFSET][axis]).filter(|&last| (last as f64 - steps).abs() < hysteresis);
        code.values[OFFSET][axis] = kept.unwrap_or(nearest(steps));
    }
}

/// `axes` are the parent's, as it will be drawn and as it really is.
fn round_rotation(code: &mut JointCode, axes: [Quat; 2], orientation: Quat, hysteresis: f32, last: Option<&JointCode>) {
    let [drawn, real] = axes.map(|axes| rotation_between(Quat::IDENTITY, axes.conjugate() * orientation));
    let continued = unwrapped(drawn, last.map_or(Vec3::ZERO, |last| last.value(ROTATION).as_vec3()));
    let drawn = if continued.length() <= WIDEST_TURN { continued } else { drawn };
    let [drawn, real] = [drawn, unwrapped(real, drawn)].map(|vector| vector / code.layout.step(ROTATION));
    for axis in 0..3 {
        // A joint that has not turned on its parent need not make up for all of the parent's rounding.
        let is_near = |&last: &i64| {
            let [drawn, real] = [drawn[axis], real[axis]].map(|steps| (last as f32 - steps).abs());
            drawn < hysteresis || real < hysteresis && drawn < 2.0 * hysteresis - 0.25
        };
        let kept = last.map(|last| last.values[ROTATION][axis]).filter(is_near);
        code.values[ROTATION][axis] = kept.unwrap_or(nearest(drawn[axis]));
    }
}
