//! All of a rig's joints at one time, in whole steps.

use glam::{DVec3, Quat};

use crate::protocol::wire::quantiser::tolerance;
use crate::values::Time;
use crate::values::math::rotation;
use crate::values::rig::Tree;

/// The two channels of a joint: where it is in its parent's frame, and its rotation vector there.
pub(crate) const OFFSET: usize = 0;
pub(crate) const ROTATION: usize = 1;
/// A length is in these parts of the offset's step.
pub(crate) const LENGTH_PARTS: f32 = 16.0;

/// How a joint is held to its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Attachment {
    /// The sample lacks the joint.
    #[default]
    Absent,
    Free,
    /// Its offset seldom changes.
    Rigid,
    /// Its parent has no orientation, so only the offset's length is steady.
    Swinging,
}

/// The parts of a joint that seldom change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    pub attachment: Attachment,
    /// If not, its children use its parent's axes.
    pub is_oriented: bool,
    pub is_lost: bool,
    pub parent: Option<u8>,
    /// Of each channel's step.
    pub levels: [i8; 2],
}

impl Layout {
    pub fn is_present(&self) -> bool {
        self.attachment != Attachment::Absent
    }

    pub fn parent(&self) -> Option<usize> {
        self.parent.map(usize::from)
    }

    /// Whether a channel changes from sample to sample.
    pub fn moves(&self, channel: usize) -> bool {
        match channel {
            ROTATION => self.is_oriented,
            _ => matches!(self.attachment, Attachment::Free | Attachment::Swinging),
        }
    }

    /// Whether the two joints' values mean the same, if perhaps on other grids.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.attachment, self.is_oriented, self.parent) == (other.attachment, other.is_oriented, other.parent)
    }

    pub fn step(&self, channel: usize) -> f32 {
        tolerance(self.levels[channel].into())
    }

    /// The attachment and the two flags, in four bits.
    pub fn form(&self) -> u8 {
        self.attachment as u8 | u8::from(self.is_oriented) << 2 | u8::from(self.is_lost) << 3
    }

    pub fn with_form(self, form: u8) -> Self {
        use Attachment::{Absent, Free, Rigid, Swinging};
        let attachment = [Absent, Free, Rigid, Swinging][usize::from(form & 3)];
        Self { attachment, is_oriented: form & 4 != 0, is_lost: form & 8 != 0, ..self }
    }
}

/// One joint. What its layout does not use is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JointCode {
    pub layout: Layout,
    pub values: [[i64; 3]; 2],
    pub length: u16,
}

impl JointCode {
    /// In metres or radians.
    pub fn value(&self, channel: usize) -> DVec3 {
        let [x, y, z] = self.values[channel];
        DVec3::new(x as f64, y as f64, z as f64) * f64::from(self.layout.step(channel))
    }

    /// Its frame, given its parent's.
    pub fn place(&self, parent: &Frame) -> Frame {
        let mut offset = self.value(OFFSET);
        if self.layout.attachment == Attachment::Swinging {
            let length = f32::from(self.length) * self.layout.step(OFFSET) / LENGTH_PARTS;
            offset = offset.normalize_or(DVec3::NEG_Z) * f64::from(length);
        }
        parent.then(&Frame { position: offset, orientation: rotation(self.value(ROTATION).as_vec3()) })
    }
}

/// A position and axes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    /// Metres.
    pub position: DVec3,
    /// From these axes to the outer ones.
    pub orientation: Quat,
}

impl Frame {
    /// `inner`, which is relative to this frame, in the space that this frame is in.
    pub(crate) fn then(&self, inner: &Self) -> Self {
        let position = self.position + self.orientation.as_dquat() * inner.position;
        Self { position, orientation: (self.orientation * inner.orientation).normalize() }
    }

    /// The inverse of [`Self::then`].
    pub(crate) fn locate(&self, outer: &Self) -> Self {
        let inverse = self.orientation.conjugate();
        Self {
            position: inverse.as_dquat() * (outer.position - self.position),
            orientation: inverse * outer.orientation,
        }
    }

    /// That of a joint's parent, among those of all joints.
    pub(crate) fn of(parent: Option<usize>, frames: &[Self]) -> Self {
        parent.map_or_else(Self::default, |parent| frames[parent])
    }
}

/// A rig's joints at one time.
#[derive(Clone, Debug, Default)]
pub struct JointSample {
    /// On the sender's game clock.
    pub time: Time,
    /// No joint is expected to move until another sample says so.
    pub is_still: bool,
    /// It is where the sender expects the joints to be, and not where they were seen.
    pub is_guess: bool,
    pub(crate) joints: Vec<JointCode>,
}

impl JointSample {
    /// One that lacks all of so many joints.
    pub(crate) fn empty(joints: usize) -> Self {
        Self { time: Time::ZERO, is_still: true, is_guess: false, joints: vec![JointCode::default(); joints] }
    }

    /// As `clone_from`, with no allocation.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        (self.time, self.is_still, self.is_guess) = (other.time, other.is_still, other.is_guess);
        self.joints.clone_from(&other.joints);
    }

    /// There is none if a joint's parent is absent, or is among its descendants.
    pub(crate) fn tree(&self) -> Option<Tree> {
        let is_present = |joint: usize| self.joints.get(joint).is_some_and(|joint| joint.layout.is_present());
        let is_whole = self.joints.iter().all(|joint| joint.layout.parent().is_none_or(is_present));
        Tree::new(self.joints.len(), &|joint| self.joints[joint].layout.parent()).ok().filter(|_| is_whole)
    }

    /// Replaces `frames` by each joint's, in the entity's space.
    pub(crate) fn place(&self, frames: &mut Vec<Frame>) {
        frames.resize(self.joints.len(), Frame::default());
        for joint in self.tree().iter().flat_map(Tree::order) {
            let code = &self.joints[joint];
            frames[joint] = code.place(&Frame::of(code.layout.parent(), frames));
        }
    }
}
