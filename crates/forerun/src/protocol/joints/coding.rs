//! Codes a sample of joints, given the samples before it. Parents go first, and each joint is coded given its parent and
//! its neighbour: the last joint of the same depth, which in a hand is the same knuckle of the finger before.

use glam::Vec3;

use super::odds::{Question, Timing, Trace};
use super::sample::{Attachment, JointCode, JointSample, LENGTH_PARTS, Layout, OFFSET, ROTATION};
use crate::protocol::PacketError;
use crate::protocol::wire::coder::{Coder, unzigzag, zigzag};
use crate::protocol::wire::mixture::{AxisCoder, Mixture, Posterior};
use crate::protocol::wire::quantiser::LEVEL_LIMIT;
use crate::values::math::{antipode, nearest};

/// The chances that any layout has changed, and that one bone has.
const NEW_LAYOUTS: u16 = 2048;
const NEW_BONE: u16 = 256;
/// A rotation vector that is shorter than this many radians is never asked whether it has gone the other way round.
const LEAST_FLIPPED: f32 = 1.5;
/// No value is further from zero, in each channel.
const LIMITS: [u64; 2] = [1 << 50, i16::MAX as u64];

/// Learns the odds of one question in the course of a sample.
#[derive(Clone, Copy, Debug, Default)]
struct Tally([u32; 2]);

impl Tally {
    fn code(&mut self, coder: &mut dyn Coder, value: bool) -> bool {
        let [no, yes] = self.0;
        let value = coder.bit((65_536 * (2 * yes + 1) / (2 * (no + yes) + 2)) as u16, value);
        self.0[usize::from(value)] += 1;
        value
    }
}

/// Corrects the built-in odds of three values.
pub(crate) type Corrector<'a> = &'a mut dyn FnMut(&Question<'_>, &mut Mixture);

/// The memory that coding reuses.
#[derive(Clone, Debug, Default)]
pub(crate) struct JointCoder {
    traces: Vec<[Trace; 2]>,
}

/// What the joints of one sample share while they are coded.
struct Pass<'a> {
    coder: &'a mut dyn Coder,
    timing: Timing,
    /// Whether a joint has stayed as it was: if it is lost, and by how long it has done so.
    unmoved: [Tally; 4],
    /// For values that have no history: whether each axis is as its neighbour's, and the bits in the last that were not.
    alike: [[Tally; 3]; 2],
    widths: [u32; 2],
}

impl JointCoder {
    /// One that need not allocate for so many joints.
    pub fn new(joints: usize) -> Self {
        Self { traces: Vec::with_capacity(joints) }
    }

    /// A reader gives the sample's time and as many joints whose values are zero. `history` is newest first.
    pub fn code(
        &mut self,
        coder: &mut dyn Coder,
        sample: &mut JointSample,
        history: &[&JointSample],
        correct: Corrector<'_>,
    ) -> Result<(), PacketError> {
        code_layouts(coder, &mut sample.joints, history.first().map(|newest| &newest.joints[..]))?;
        let (tree, joints) = (sample.tree().ok_or(PacketError::Damaged)?, sample.joints.len());
        let timing = Timing::new(sample, history);
        let unmoved = [[0, 6], [1, 1], [1, 2], [0, 3]].map(Tally);
        let mut pass = Pass { coder, timing, unmoved, alike: [[Tally([2, 0]); 3]; 2], widths: [4; 2] };
        self.traces.clear();
        self.traces.resize(joints, Default::default());
        let (mut first, mut last_at_depth) = (None, [None; 256]);
        for joint in tree.order() {
            let mut code = sample.joints[joint];
            if code.layout.is_present() {
                let neighbour = last_at_depth[tree.depth(joint)].replace(joint as u8).map(usize::from);
                let count = history.iter().take_while(|old| old.joints[joint].layout.is_like(&code.layout)).count();
                let relatives = [code.layout.parent().or(first), neighbour];
                let relatives = relatives.map(|relative| relative.map_or(&Trace::NONE, |index| &self.traces[index]));
                self.traces[joint] = match &history[..count] {
                    [] => pass.code_afresh(&mut code, neighbour.map(|neighbour| &sample.joints[neighbour])),
                    history => pass.code_change(&mut code, joint, history, relatives, correct),
                };
                first = first.or(Some(joint));
            }
            let is_within =
                |channel: usize| code.values[channel].iter().all(|code| code.unsigned_abs() <= LIMITS[channel]);
            if !is_within(OFFSET) || !is_within(ROTATION) {
                return Err(PacketError::Damaged);
            }
            sample.joints[joint] = code;
        }
        Ok(())
    }
}

/// Each layout is coded against the joint's own `before`, or with no history against the last joint's.
fn code_layouts(
    coder: &mut dyn Coder,
    joints: &mut [JointCode],
    before: Option<&[JointCode]>,
) -> Result<(), PacketError> {
    let differs = |before: &[JointCode]| joints.iter().zip(before).any(|(new, old)| new.layout != old.layout);
    let may_differ = before.is_none_or(|before| coder.bit(NEW_LAYOUTS, differs(before)));
    let ([mut form, mut parent, mut chained, mut levels], mut changed) = ([Tally::default(); 4], [Tally::default(); 2]);
    let (mut previous, mut has_changed) = (Layout::default(), false);
    for (index, joint) in joints.iter_mut().enumerate() {
        let (old, mut new) = (before.map_or(previous, |before| before[index].layout), joint.layout);
        has_changed = may_differ && changed[usize::from(has_changed)].code(coder, new != old);
        let base = if old.is_present() { old } else { previous };
        if !has_changed {
            new = old;
        } else if form.code(coder, new.form() != base.form()) {
            new = new.with_form(coder.bits(4, new.form().into()) as u8);
        } else {
            new = new.with_form(base.form());
        }
        if !new.is_present() {
            new = Layout::default();
        } else if has_changed {
            let next = index.checked_sub(1).map(|previous| previous as u8);
            new.parent = match () {
                () if parent.code(coder, new.parent == base.parent) => base.parent,
                () if chained.code(coder, new.parent == next) => next,
                () => coder.flag(new.parent.is_some()).then(|| coder.bits(7, new.parent.unwrap_or(0).into()) as u8),
            };
            let is_other = levels.code(coder, new.levels != base.levels);
            for (level, base) in new.levels.iter_mut().zip(base.levels) {
                let change = if is_other { coder.signed(i64::from(*level) - i64::from(base)) } else { 0 };
                let coded = change.saturating_add(base.into());
                *level = Some(coded as i8)
                    .filter(|_| coded.unsigned_abs() <= LEVEL_LIMIT as u64)
                    .ok_or(PacketError::Damaged)?;
            }
        }
        (joint.layout, previous) = (new, new);
    }
    Ok(())
}

impl Pass<'_> {
    /// Codes a joint that has no history, as its difference from a neighbour that is held in the same way.
    fn code_afresh(&mut self, code: &mut JointCode, neighbour: Option<&JointCode>) -> [Trace; 2] {
        let like = neighbour.filter(|other| other.layout.attachment == code.layout.attachment);
        for channel in OFFSET..=usize::from(code.layout.is_oriented) {
            let base = like.map_or([0; 3], |like| on_grid(like, channel, &code.layout));
            let folded = [0, 1, 2].map(|axis| zigzag(code.values[channel][axis].wrapping_sub(base[axis])));
            let (wanted, last) =
                (u64::BITS - (folded[0] | folded[1] | folded[2]).leading_zeros(), self.widths[channel]);
            let change = self.coder.signed(i64::from(wanted) - i64::from(last));
            self.widths[channel] = change.saturating_add(last.into()).clamp(0, 64) as u32;
            for axis in 0..3 {
                let is_alike = self.alike[channel][axis].code(self.coder, folded[axis] == 0);
                let difference =
                    if is_alike { 0 } else { unzigzag(self.coder.bits(self.widths[channel], folded[axis])) };
                code.values[channel][axis] = base[axis].wrapping_add(difference);
            }
        }
        if code.layout.attachment == Attachment::Swinging {
            let expected =
                nearest(code.value(OFFSET).length() * f64::from(LENGTH_PARTS) / f64::from(code.layout.step(OFFSET)));
            code.length = self.code_near(expected, code.length.into()) as u16;
        }
        Trace::NONE
    }

    fn code_change(
        &mut self,
        code: &mut JointCode,
        joint: usize,
        history: &[&JointSample],
        relatives: [&[Trace; 2]; 2],
        correct: Corrector<'_>,
    ) -> [Trace; 2] {
        let (layout, newest) = (code.layout, &history[0].joints[joint]);
        let old = [OFFSET, ROTATION].map(|channel| on_grid(newest, channel, &layout));
        if layout.attachment == Attachment::Rigid {
            let has_changed = self.coder.bit(NEW_BONE, code.values[OFFSET] != old[OFFSET]);
            for (value, old) in code.values[OFFSET].iter_mut().zip(old[OFFSET]) {
                *value = if has_changed { self.code_near(old, *value) } else { old };
            }
        } else if layout.attachment == Attachment::Swinging {
            let has_changed = self.coder.bit(4 * NEW_BONE, code.length != newest.length);
            code.length = if has_changed {
                self.code_near(newest.length.into(), code.length.into()) as u16
            } else {
                newest.length
            };
        }

        let moving = [ROTATION, OFFSET].into_iter().filter(|&channel| layout.moves(channel));
        let is_as = |code: &JointCode, values: &[[i64; 3]; 2]| {
            moving.clone().all(|channel| code.values[channel] == values[channel])
        };
        let unmoved = history[1..].iter().take_while(|older| is_as(&older.joints[joint], &newest.values)).count();
        let context = if layout.is_lost { Some(0) } else { (unmoved > 0).then_some(unmoved.min(3)) };
        let is_unmoved = moving.clone().next().is_none()
            || context.is_some_and(|context| self.unmoved[context].code(self.coder, is_as(code, &old)));
        let mut traces = Trace::NONE;
        for channel in moving.clone() {
            let is_flipped = channel == ROTATION && !is_unmoved && self.code_flip(code, joint, history);
            traces[channel] = Trace::new(history, joint, channel, is_flipped, &self.timing);
        }
        for channel in moving {
            if is_unmoved {
                code.values[channel] = old[channel];
                traces[channel].conclude(code.value(channel), Vec3::ZERO, 0.0);
                continue;
            }
            let question = Question::new(channel, code, &traces, relatives, &self.timing);
            let (mut mixture, centre) = (question.prior, question.centre);
            correct(&question, &mut mixture);
            let (trend, spread) = (question.trend, question.spread);
            let mut posterior = Posterior { coder: self.coder, mixture, values: Vec3::ZERO };
            for axis in 0..3 {
                code.values[channel][axis] = posterior.code(axis, centre[axis], code.values[channel][axis]);
            }
            traces[channel].conclude(code.value(channel), trend, (posterior.values / spread).abs().element_sum());
        }
        traces
    }

    /// Codes whether a rotation vector has gone the other way round since the newest of its history.
    fn code_flip(&mut self, code: &JointCode, joint: usize, history: &[&JointSample]) -> bool {
        let [new, old] = [code, &history[0].joints[joint]].map(|code| code.value(ROTATION).as_vec3());
        let chance = (8000.0 * (old.length() - 2.6)).clamp(128.0, 16_384.0) as u16;
        old.length() > LEAST_FLIPPED && self.coder.bit(chance, new.distance(antipode(old)) < new.distance(old))
    }

    fn code_near(&mut self, expected: i64, value: i64) -> i64 {
        expected.wrapping_add(self.coder.signed(value.wrapping_sub(expected)))
    }
}

/// One channel of a joint, in the steps of another layout.
fn on_grid(code: &JointCode, channel: usize, layout: &Layout) -> [i64; 3] {
    if code.layout.levels[channel] == layout.levels[channel] {
        return code.values[channel];
    }
    (code.value(channel) / f64::from(layout.step(channel))).to_array().map(nearest)
}

/// A coder that only adds up what the decisions cost, erring on the high side.
#[derive(Debug, Default)]
pub(crate) struct Counter {
    /// In 256ths of a bit.
    cost: usize,
}

impl Coder for Counter {
    fn bit(&mut self, probability: u16, value: bool) -> bool {
        // The bits of a float are nearly its logarithm, and never more.
        let chance = f32::from(if value { probability } else { probability.wrapping_neg() }) / 65_536.0;
        self.cost += (1_f32.to_bits().saturating_sub(chance.to_bits()) as usize).div_ceil(1 << 15);
        value
    }

    fn position(&self) -> usize {
        self.cost.div_ceil(256)
    }
}
