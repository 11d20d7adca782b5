//! Codes a sample's pose, given the history before it: first the orientation, and then the position given that.

use glam::{Mat3, Quat, Vec3};

use super::baseline::Baseline;
use super::channels::Surprise;
use super::codec::KindCodec;
use super::coder::Coder;
use super::entropy::Context;
use super::mixture::{AxisCoder, COMPONENTS, Mixture, PARAMETERS, Posterior};
use super::part::Part;
use super::quantiser::{Codes, Grid};
use super::residuals::field;
use super::update::Update;
use crate::seams::predict::Workspace;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::features::squash;
use crate::seams::predict::sampled::{CONTEXT, History, SampleFeatures, SampleModel, TERMS};
use crate::values::math::{self, nearest, pitch, rotation_between, yaw};
use crate::values::{Freedom, Time};

/// The shares of its own recent accelerations, and of all three axes', by which an axis is expected to miss.
const OWN_UNREST: f32 = 0.08;
const SHARED_UNREST: f32 = 0.04;
/// In steps.
const LEAST_SPREAD: f32 = 0.15;

/// Codes the pose and the extra numbers of `update`, which is a sample.
pub(super) fn code(
    coder: &mut dyn Coder,
    codec: &KindCodec,
    update: &mut Update,
    baseline: &Baseline,
    workspace: &mut Workspace,
) -> Surprise {
    let before = &baseline.newest;
    let coded_as = if update.choice.curve.is_inferred() { update.choice.curve } else { before.choice.curve };
    let model = codec.model.as_deref().filter(|_| coded_as != CurveKind::Sample(Sample::Plain));
    let mut history = baseline.history(codec, update);
    if model.is_none() {
        history.estimate();
    }
    let question = Question::new(&history, update.grid(codec), update.time(), model.map(|model| &model.features));
    let (codes, kind) = (&mut update.codes, Some(before.identity.kind));
    let Workspace { inputs, scratch, .. } = workspace;
    model.into_iter().for_each(|model| model.features.describe(&history, question.to_world, inputs));
    let mut network = |stage: usize, model: &SampleModel, (maps, context): ([Mat3; 3], [f32; CONTEXT])| {
        let mut outputs = [0.0; COMPONENTS * PARAMETERS];
        inputs.truncate(model.features.width());
        inputs.extend_from_slice(&context);
        model.odds[stage].run(inputs, &mut outputs, scratch);
        (maps, outputs)
    };
    let mut surprise = Surprise::default();
    if history.freedom != Freedom::None {
        let mut mixture = question.angle_prior();
        if let Some((maps, outputs)) = model.map(|model| network(0, model, question.angle_context())) {
            mixture.correct(&maps, &outputs);
        }
        Part::Orientation.begin(coder);
        let mut posterior = Posterior { coder, mixture, values: Vec3::ZERO };
        question.code_angles(&mut posterior, codes);
        surprise.turn = posterior.values;
    }
    let mut mixture = question.position_prior();
    if let Some((maps, outputs)) = model.map(|model| network(1, model, question.position_context(codes))) {
        mixture.correct(&maps, &outputs);
    }
    Part::Position.begin(coder);
    let mut posterior = Posterior { coder, mixture, values: Vec3::ZERO };
    question.code_position(&mut posterior, codes);
    surprise.shift = posterior.values;
    for index in 0..codec.extras.len() {
        Part::Extras.begin(coder);
        let (code, old) = (&mut codes.extras[index], before.codes.extras[index]);
        let context = Context { unsigned: false, ..Context::count(field::EXTRAS + index as u8, [1]) };
        *code = old.wrapping_add(codec.entropy.code(coder, kind, &context, i64::from(*code) - i64::from(old)) as i32);
    }
    surprise
}

/// What is wrong with a model read from a file, if anything is.
pub(crate) fn fault(SampleModel { features, span, curve, odds }: &SampleModel) -> Option<&'static str> {
    let width = features.width();
    let fits = (features.standardiser.len(), curve.inputs(), curve.outputs()) == (width, width, 6 * TERMS)
        && odds.iter().all(|net| (net.inputs(), net.outputs()) == (width + CONTEXT, COMPONENTS * PARAMETERS));
    if !fits {
        Some("a sample model's networks do not fit its features")
    } else if !(0.01..=100.0).contains(span) || !features.accelerations.iter().all(|unit| (1e-6..=1e6).contains(unit)) {
        Some("a sample model's units are out of range")
    } else {
        None
    }
}

/// What both ends know of a sample before its pose is coded.
pub(crate) struct Question<'a> {
    history: &'a History,
    grid: Grid,
    /// Seconds from the history's newest pose.
    gap: f32,
    /// The orientation that the built-in formulas expect.
    expected: Quat,
    /// Its pitch and yaw, and the matrix from a small turn to the change in its three angles.
    look: [f32; 2],
    to_angles: Mat3,
    /// From the networks' axes, and the accelerations that are their units.
    pub to_world: Quat,
    units: [f32; 2],
}

impl<'a> Question<'a> {
    pub fn new(history: &'a History, grid: Grid, time: Time, features: Option<&SampleFeatures>) -> Self {
        let gap = (time.secs_since(history.newest.time) as f32).clamp(0.001, 100.0);
        let expected = history.freedom.turn(history.newest.orientation, history.trends[1].after(gap));
        let (to_world, units) = features
            .map_or((Quat::IDENTITY, [1.0; 2]), |features| (features.to_world(history), features.accelerations));
        let is_oriented = history.freedom != Freedom::None;
        let look = [
            if history.freedom.allows(0) { pitch(expected) } else { 0.0 },
            if is_oriented { yaw(expected) } else { 0.0 },
        ];
        let to_angles = match history.freedom {
            // Near a pole, a small turn is a large change of yaw.
            Freedom::Full => {
                let lift = (expected * Vec3::NEG_Z).y;
                let stretch = 1.0 / (1.0 - lift * lift).max(0.04).sqrt();
                Mat3::from_diagonal(Vec3::new(1.0, stretch, 1.0)) * Mat3::from_quat(math::look(look).conjugate())
            }
            _ => Mat3::from_cols(history.newest.orientation * Vec3::X, Vec3::Y, Vec3::ZERO).transpose(),
        };
        Self { history, grid, gap, expected, look, to_angles, to_world, units }
    }

    /// The steps by which a unit of acceleration would move the sample. None lasts for more than about a second.
    fn reach(&self, channel: usize) -> f32 {
        let gap = self.gap / (1.0 + self.gap);
        gap * (gap + self.history.gaps[0]) / 2.0 / self.history.steps[channel]
    }

    /// The steps that a unit of a network's output moves a mean by.
    fn unit(&self, channel: usize) -> f32 {
        0.25 + self.units[channel] * self.reach(channel)
    }

    /// The built-in estimate of the miss on three axes, which `to_axes` takes the world's to.
    fn spread(&self, channel: usize, to_axes: impl Fn(Vec3) -> Vec3) -> Vec3 {
        let History { trends, gaps, steps, .. } = self.history;
        let ([newer, older], [last, before, _]) = (trends[channel].changes, trends[channel].chords);
        let size = |vector: Vec3| to_axes(vector).abs();
        let unrest = (2.0 * size(newer) + size(older)) * self.reach(channel);
        // An axis that moves shares in the others' unrest, and in the rounding of the poses that it is predicted from.
        let shared = SHARED_UNREST * unrest.element_sum() + 0.2 + 0.1 * (self.gap / gaps[0]).min(8.0);
        let moving = ((size(last) + size(before)) * (gaps[0] / steps[channel])).min(Vec3::ONE);
        (OWN_UNREST * unrest + moving * shared + LEAST_SPREAD).min(Vec3::splat(1e9))
    }

    /// How a network's outputs bear on the angles' mixture, and its inputs besides the history's.
    pub fn angle_context(&self) -> ([Mat3; 3], [f32; CONTEXT]) {
        let lift = (self.expected * Vec3::NEG_Z).y;
        let mean = self.to_angles * Mat3::from_quat(self.to_world) * self.unit(1);
        let (right, mut context) = (math::look(self.look).conjugate() * (self.expected * Vec3::X), [0.0; CONTEXT]);
        context[..6].copy_from_slice(&[
            self.gap_feature(),
            lift,
            lift.abs(),
            right.x,
            right.y,
            2.0 * right.x * right.y,
        ]);
        ([mean, Mat3::IDENTITY, Mat3::IDENTITY], context)
    }

    pub fn angle_prior(&self) -> Mixture {
        // In a world that is the XY plane, things only ever roll.
        let is_planar = |turn: Vec3| turn.x == 0.0 && turn.y == 0.0;
        let only_rolls = is_planar(self.history.newest.orientation.xyz())
            && self.history.trends[1].chords.into_iter().all(is_planar);
        let freedom =
            if only_rolls && self.history.freedom == Freedom::Full { Vec3::new(0.02, 0.02, 1.0) } else { Vec3::ONE };
        Mixture::new(self.spread(1, |turn| self.to_angles * turn), freedom)
    }

    pub fn position_prior(&self) -> Mixture {
        Mixture::new(self.spread(0, |offset| offset), Vec3::ONE)
    }

    /// As [`Self::angle_context`], for the position. `codes` holds the sample's angles.
    pub fn position_context(&self, codes: &Codes) -> ([Mat3; 3], [f32; CONTEXT]) {
        // Misses along and across the way of travel differ in size, and both mix the grid's x and z.
        let Vec3 { x: sin, z: cos, .. } = -self.history.trends[0].rate.with_y(0.0).normalize_or(Vec3::Z);
        let (sin2, cos2) = (2.0 * sin * cos, cos * cos - sin * sin);
        let scale = Mat3::from_cols(Vec3::X + Vec3::Z, Vec3::Y, (Vec3::X - Vec3::Z) * cos2);
        let coupling = Mat3::from_cols(Vec3::new(cos, 0.0, -sin), Vec3::Y * sin2, Vec3::new(sin, 0.0, cos));
        let maps = [Mat3::from_quat(self.to_world) * self.unit(0), scale, coupling];

        let (orientation, to_frame) = (self.grid.orientation(codes.angles), self.to_world.conjugate());
        let surprise = rotation_between(self.expected, orientation) / (self.grid.angle() * self.unit(1));
        let surprise = to_frame * squash(surprise, 1.0);
        let mut context = [self.gap_feature(); CONTEXT];
        (context[1], context[2]) = (surprise.length(), (orientation * Vec3::Y).y);
        surprise.write_to_slice(&mut context[3..]);
        (to_frame * (orientation * Vec3::NEG_Z + self.to_world * Vec3::Z) * 2.0).write_to_slice(&mut context[6..]);
        (to_frame * (orientation * Vec3::Y - self.to_world * Vec3::Y) * 2.0).write_to_slice(&mut context[9..]);
        (maps, context)
    }

    fn gap_feature(&self) -> f32 {
        libm::log2f(self.gap / 0.15)
    }

    pub(crate) fn code_position(&self, coder: &mut dyn AxisCoder, codes: &mut Codes) {
        let expected = self.history.newest.position + self.history.trends[0].after(self.gap).as_dvec3();
        for axis in 0..3 {
            let centre = expected[axis] / f64::from(self.grid.position);
            codes.position[axis] = coder.code(axis, centre, codes.position[axis]);
        }
    }

    pub(crate) fn code_angles(&self, coder: &mut dyn AxisCoder, codes: &mut Codes) {
        let (grid, freedom) = (&self.grid, self.history.freedom);
        let (step, half) = (grid.angle(), i64::from(grid.per_turn / 2));
        let centres = [self.look[0] / step, self.look[1] / step];
        let miss = |angle: i32, centre: f32| grid.wrap(i64::from(angle) - nearest(centre));
        // A body that pitches over a pole keeps its yaw and roll, if its pitch may pass a right angle.
        let over_the_pole = |angles: [i32; 3]| {
            let [pitch, yaw, roll] = angles.map(i64::from);
            [half - pitch, yaw + half, roll + half].map(|angle| grid.wrap(angle))
        };
        let distance = |angles: [i32; 3]| miss(angles[0], centres[0]).abs() + miss(angles[1], centres[1]).abs() / 2;
        let is_steep = |angles: [i32; 3]| freedom == Freedom::Full && angles[0].abs() > grid.per_turn / 4;
        let other = (freedom == Freedom::Full).then(|| over_the_pole(codes.angles));
        let mut angles =
            other.filter(|&other| is_steep(other) && distance(other) < distance(codes.angles)).unwrap_or(codes.angles);
        for axis in 0..3 {
            angles[axis] = if freedom.allows(axis) {
                let centre = centres.get(axis).copied().unwrap_or_else(|| grid.roll(angles, self.expected) / step);
                let unwrapped = nearest(centre) + i64::from(miss(angles[axis], centre));
                grid.wrap(coder.code(axis, centre.into(), unwrapped))
            } else {
                0
            };
        }
        codes.angles = if is_steep(angles) { over_the_pole(angles) } else { angles };
    }
}
