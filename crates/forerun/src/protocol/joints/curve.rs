//! The curves that a rig's joints follow from one sample to the next, or past the newest.

use forerun_infer::Scratch;
use glam::{Quat, Vec3};

use super::model::JointModel;
use super::sample::{Attachment, Frame, JointSample, Layout, OFFSET, ROTATION};
use crate::seams::predict::features::squash;
use crate::values::Time;
use crate::values::math::{rotation, rotation_between, unwrapped};

/// A curve is made from this many samples, of which this one is where it starts.
pub const WINDOW: usize = 5;
/// The place in a window of the sample that its curves start from.
pub const START: usize = 2;
/// How many inputs the network has.
pub const CURVE_INPUTS: usize = 42;
/// It corrects four control points in each channel.
pub const CURVE_OUTPUTS: usize = 24;
/// Past the newest sample, a joint comes to a stop in this many seconds.
const COAST_S: f32 = 0.1;
/// A rig that was still is taken to have set off at most this many seconds before the sample that shows it.
const ONSET_S: f32 = 0.07;
/// The share that is taken out of a bend that rounding could explain.
const SMOOTHING: f32 = 0.8;
/// With no sample after the next, this share of the bend before it is carried on.
const LASTING_BEND: f32 = 0.8;

/// Some samples in order of time, with each joint's frame in each.
#[derive(Clone, Debug, Default)]
pub struct Window {
    samples: [JointSample; WINDOW],
    frames: [Vec<Frame>; WINDOW],
    is_filled: [bool; WINDOW],
}

/// One joint's way through a segment, in its parent's frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct JointCurve {
    pub(crate) layout: Layout,
    /// The sample's pose.
    start: Frame,
    /// A cubic's four control points, for the change of offset and for the turn.
    points: [[Vec3; 4]; 2],
    /// At each end, if it is a bone.
    lengths: Option<[f32; 2]>,
}

/// What a network is asked about a curve.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "fitting"), allow(dead_code))]
pub struct CurveQuestion {
    /// Before they are standardised.
    pub inputs: [f32; CURVE_INPUTS],
    /// What a unit of output adds in each channel, along the joint's own axes.
    pub units: [f32; 2],
    /// The grid's steps.
    pub steps: [f32; 2],
    /// Which network answers.
    pub is_oriented: bool,
}

/// One channel of one joint in a window.
#[derive(Clone, Copy, Default)]
struct Chords {
    /// The mean rate from each sample to the next. Where a sample is lacking, that nearer to the start stands in.
    rates: [Vec3; WINDOW - 1],
}

impl Window {
    /// Fills a place, or with `None` empties it. Places are filled from [`START`] outwards, with no holes.
    pub fn set(&mut self, place: usize, fill: Option<impl FnOnce(&mut JointSample)>) {
        self.is_filled[place] = fill.is_some();
        if let Some(fill) = fill {
            fill(&mut self.samples[place]);
            self.samples[place].place(&mut self.frames[place]);
        }
    }

    pub(crate) fn start(&self) -> &JointSample {
        &self.samples[START]
    }

    /// When the curves begin and end.
    pub fn span(&self) -> [Time; 2] {
        let gap_us = (1e6 * self.gap(START)) as i64;
        let [start, next] = [START, START + 1].map(|place| self.samples[place].time);
        if self.is_filled[START + 1] {
            [next.plus_micros(-gap_us).max(start), next]
        } else {
            [start, start.plus_micros(gap_us)]
        }
    }

    /// The seconds of motion from a place to the next.
    fn gap(&self, place: usize) -> f32 {
        if !self.is_filled[place] || !self.is_filled[place + 1] {
            return COAST_S;
        }
        let gap = self.samples[place + 1].time.secs_since(self.samples[place].time) as f32;
        gap.clamp(0.001, if self.samples[place].is_still { ONSET_S } else { 10.0 })
    }

    /// A joint's built-in curve, and what a network would be asked about it if it has no parent and is on the move.
    pub fn curve(&self, joint: usize, wants_question: bool) -> (JointCurve, Option<CurveQuestion>) {
        let (layout, is_still) = (self.start().joints[joint].layout, self.start().is_still);
        let local = |place: usize| {
            let (joints, frames) = (&self.samples[place].joints, &self.frames[place]);
            let is_known = |joint: usize| joints[joint].layout.is_present();
            // A joint that was lost may be found anywhere, so only the way back is drawn through that.
            let is_usable = self.is_filled[place]
                && is_known(joint)
                && layout.parent().is_none_or(is_known)
                && joints[joint].layout.is_oriented == layout.is_oriented
                && ((START..=START + 1).contains(&place) || !joints[joint].layout.is_lost && !layout.is_lost);
            is_usable.then(|| Frame::of(layout.parent(), frames).locate(&frames[joint]))
        };
        let Some(start) = local(START) else { return (JointCurve::default(), None) };
        let next = local(START + 1);
        let before = if is_still { None } else { local(START - 1) };
        let oldest = before.and_then(|_| local(START - 2)).filter(|_| !self.samples[START - 1].is_still);
        let knots = [oldest, before, Some(start), next, next.and_then(|_| local(START + 2))];
        let gaps: [f32; WINDOW - 1] = std::array::from_fn(|place| self.gap(place));

        let mut chords = [Chords::default(); 2];
        let stand_ins =
            if next.is_some() { [(2, 2), (1, 2), (0, 1), (3, 2)] } else { [(1, 1), (2, 1), (0, 1), (3, 2)] };
        for (place, stand_in) in stand_ins {
            let rates = match (knots[place], knots[place + 1]) {
                (Some(from), Some(to)) => {
                    [(to.position - from.position).as_vec3(), rotation_between(from.orientation, to.orientation)]
                        .map(|change| change / gaps[place])
                }
                _ => chords.map(|chords| chords.rates[stand_in]),
            };
            (chords[OFFSET].rates[place], chords[ROTATION].rates[place]) = (rates[OFFSET], rates[ROTATION]);
        }
        let steps = [OFFSET, ROTATION].map(|channel| layout.step(channel));
        let ends_still = [is_still, next.is_some() && self.samples[START + 1].is_still];
        let is_coasting = !self.is_filled[START + 1];
        let points = [OFFSET, ROTATION].map(|channel| match next {
            Some(_) => chords[channel].bridge(&gaps, steps[channel], ends_still, knots[START + 2].is_some()),
            None if is_coasting => chords[channel].coast(&gaps, steps[channel]),
            None => [Vec3::ZERO; 4],
        });
        let lengths = [start, next.unwrap_or(start)].map(|end| end.position.length() as f32);
        let curve =
            JointCurve { layout, start, points, lengths: (layout.attachment != Attachment::Free).then_some(lengths) };
        let is_moving = chords.iter().any(|chords| chords.rates[1..3].iter().any(|rate| rate.length_squared() > 1e-8));
        let is_asked =
            wants_question && layout.parent.is_none() && is_moving && ends_still == [false; 2] && before.is_some();
        let known = knots.map(|knot| f32::from(knot.is_some()));
        (
            curve,
            (is_asked && (next.is_some() || is_coasting)).then(|| self.question(&curve, &chords, &gaps, known, joint)),
        )
    }

    fn question(
        &self,
        curve: &JointCurve,
        chords: &[Chords; 2],
        gaps: &[f32; WINDOW - 1],
        known: [f32; WINDOW],
        joint: usize,
    ) -> CurveQuestion {
        let (layout, to_own) = (curve.layout, curve.start.orientation.conjugate());
        let steps = [OFFSET, ROTATION].map(|channel| layout.step(channel));
        let (mut inputs, mut units) = ([Vec3::ZERO; CURVE_INPUTS / 3], [0.0; 2]);
        for channel in [OFFSET, ROTATION] {
            let [a, b, c, d] = chords[channel].rates.map(|rate| to_own * rate * gaps[START]);
            let bends = [b - a, c - b, d - c];
            let unit =
                0.5 * steps[channel] + 0.03 * c.length() + 0.1 * bends.iter().map(|bend| bend.length()).sum::<f32>();
            let vectors = [c, bends[0], bends[1], bends[2]].map(|vector| squash(vector / unit, 8.0));
            inputs[4 * channel..][..4].copy_from_slice(&vectors);
            units[channel] = unit;
        }
        let log = |vector: Vec3| vector.map(libm::logf);
        let [spin, speed] = [ROTATION, OFFSET].map(|channel| to_own * chords[channel].rates[START] * gaps[START]);
        inputs[8..].copy_from_slice(&[
            self.frames[START][joint].orientation.conjugate() * Vec3::Y,
            log(Vec3::new(units[OFFSET], units[ROTATION], gaps[START])),
            log(Vec3::new(gaps[0], gaps[1], gaps[3]) / gaps[START]),
            Vec3::new(
                steps[OFFSET] / units[OFFSET],
                steps[ROTATION] / units[ROTATION],
                f32::from(self.start().is_guess),
            ),
            Vec3::new(known[0], known[START + 1], known[START + 2]),
            squash(spin.cross(speed) / units[OFFSET], 4.0),
        ]);
        let inputs = std::array::from_fn(|index| inputs[index / 3][index % 3]);
        CurveQuestion { inputs, units, steps, is_oriented: layout.is_oriented }
    }

    /// Replaces `curves` by those of all the joints.
    pub(crate) fn curves(&self, model: Option<&JointModel>, scratch: &mut Scratch, curves: &mut Vec<JointCurve>) {
        curves.clear();
        curves.extend((0..self.start().joints.len()).map(|joint| {
            let is_oriented = self.start().joints[joint].layout.is_oriented;
            let network = model.and_then(|model| model.curves[usize::from(is_oriented)].as_ref());
            let (mut curve, question) = self.curve(joint, network.is_some());
            if let Some((network, mut question)) = network.zip(question) {
                let outputs: [f32; CURVE_OUTPUTS] = network.run(&mut question.inputs, scratch);
                let points = curve.points.as_flattened_mut().iter_mut().zip(outputs.as_chunks().0).enumerate();
                for (index, (point, &output)) in points.take(if is_oriented { 8 } else { 4 }) {
                    *point +=
                        curve.start.orientation * Vec3::from(output).clamp_length_max(10.0) * question.units[index / 4];
                }
            }
            curve
        }));
    }
}

impl Chords {
    /// The rate at a sample, on the parabola through it and its neighbours, and how far rounding has probably moved it.
    fn at(&self, place: usize, gaps: &[f32; WINDOW - 1], step: f32) -> (Vec3, Vec3) {
        let ([into, out], [before, after]) =
            ([self.rates[place - 1], self.rates[place]], [gaps[place - 1], gaps[place]]);
        let bend = (out - into) * (before * after / (before + after));
        let rounded = (1.0 + bend * bend / (step * step)).recip();
        (into.lerp(out, before / (before + after)), bend * (rounded * rounded) * SMOOTHING)
    }

    /// The control points from the start to the next sample. `ends_still` says at which end the rig is still.
    fn bridge(&self, gaps: &[f32; WINDOW - 1], step: f32, ends_still: [bool; 2], knows_after: bool) -> [Vec3; 4] {
        let (gap, chord) = (gaps[START], self.rates[START]);
        let mut ends = [START, START + 1].map(|place| self.at(place, gaps, step));
        if !knows_after {
            ends[1].0 = chord + (chord - ends[0].0) * LASTING_BEND;
        }
        let [(from, shift), (to, end_shift)] =
            [0, 1].map(|end| if ends_still[end] { Default::default() } else { ends[end] });
        let end = chord * gap + end_shift;
        [shift, shift + from * (gap / 3.0), end - to * (gap / 3.0), end]
    }

    /// The control points from the start to a stop.
    fn coast(&self, gaps: &[f32; WINDOW - 1], step: f32) -> [Vec3; 4] {
        let (last, jump) = (self.rates[START - 1], self.rates[START - 1] - self.rates[START - 2]);
        let noise = step / gaps[START - 1];
        let belief = last.length_squared() / (last.length_squared() + noise * noise);
        let travel = (last + jump / 3.0) * (belief * COAST_S);
        [Vec3::ZERO, travel / 3.0, travel / 2.0, travel / 2.0]
    }
}

/// How much each control point counts, this `share` of the way along.
pub fn weights(share: f32) -> [f32; 4] {
    let rest = 1.0 - share;
    [rest * rest * rest, 3.0 * rest * rest * share, 3.0 * rest * share * share, share * share * share]
}

impl JointCurve {
    /// Its frame in its parent's, this `share` of the way along and moved by `offsets`.
    pub(crate) fn at(&self, share: f32, offsets: [Vec3; 2]) -> Frame {
        let [shift, turn] = self.change(share);
        let (shift, turn) = (shift + offsets[OFFSET], turn + offsets[ROTATION]);
        let mut position = self.start.position + shift.as_dvec3();
        if let Some([from, to]) = self.lengths {
            position = position.normalize_or_zero() * f64::from(from + (to - from) * share);
        }
        let orientation =
            if self.layout.is_oriented { rotation(turn) * self.start.orientation } else { Quat::IDENTITY };
        Frame { position, orientation }
    }

    /// For a joint with no parent: what would take it to a pose, this `share` of the way along, on its own axes.
    #[cfg(feature = "fitting")]
    pub fn miss_of(&self, share: f32, position: glam::DVec3, orientation: Option<Quat>) -> [Vec3; 2] {
        let truth = Frame { position, orientation: orientation.unwrap_or(self.start.orientation) };
        self.miss(share, &truth).map(|miss| self.start.orientation.conjugate() * miss)
    }

    /// The offsets that would put it at `local`, this `share` of the way along.
    pub(crate) fn miss(&self, share: f32, local: &Frame) -> [Vec3; 2] {
        let [shift, turn] = self.change(share);
        let wanted = unwrapped(rotation_between(self.start.orientation, local.orientation), turn);
        let misses = [(local.position - self.start.position).as_vec3() - shift, wanted - turn];
        misses.map(|miss| if miss.is_finite() { miss } else { Vec3::ZERO })
    }

    fn change(&self, share: f32) -> [Vec3; 2] {
        let weights = weights(share);
        self.points.map(|points| points.into_iter().zip(weights).map(|(point, weight)| point * weight).sum())
    }
}
