//! The network's training examples: many copies of each sample, mirrored and quantised in different ways.

use forerun::fitting::{self, Grid, KNOT_SHARES, KNOTS, LearnedModel, Mirror, OUTPUTS, StepRatios, level};
use glam::{DVec3, Quat, Vec3};
use rand::Rng;

use super::DataSummary;
use super::samples::Sample;
use crate::Options;
use crate::net::Examples;

/// The number of augmented examples made from each sample.
const AUGMENTATIONS: usize = 256;
/// The share of examples that are not quantised, and the share that have no features of the play area.
const EXACT_SHARE: f64 = 0.35;
const UNPLACED_SHARE: f64 = 0.15;
/// Each knot's weight in the loss. The far knots count less, because most updates are replaced before then.
const KNOT_WEIGHTS: [f32; KNOTS] = [0.3, 1.0, 1.3, 1.3, 1.3, 1.5, 1.0, 0.7, 0.5, 0.3, 0.2];
const TURN_WEIGHT: f32 = 0.35;
/// The loss is the distance, smoothed near zero over this share of a typical error.
const LOSS_SMOOTHING: f32 = 0.1;

pub(super) struct AugmentedExamples<'a> {
    pub samples: &'a [Sample],
    pub model: &'a LearnedModel,
    pub summary: &'a DataSummary,
    pub options: &'a Options,
}

/// The error that remains at each knot after the mix of classical curves, in the network's axes. It is the network's
/// target.
pub(super) struct Residual {
    pub offsets: [Vec3; KNOTS],
    pub turns: [Vec3; KNOTS],
}

impl Residual {
    pub fn of(model: &LearnedModel, sample: &Sample) -> Self {
        let to_frame = model.features.to_world(&sample.motion).conjugate();
        let mut residual = Self { offsets: [Vec3::ZERO; KNOTS], turns: [Vec3::ZERO; KNOTS] };
        for (index, knot) in model.knots.iter().enumerate().take(sample.known) {
            let (offset, turn) = knot.base(&sample.motion, KNOT_SHARES[index] * model.span);
            residual.offsets[index] = to_frame * (sample.offsets[index] - offset);
            residual.turns[index] = to_frame * (sample.turns[index] - turn);
        }
        residual
    }
}

impl AugmentedExamples<'_> {
    pub fn get(&self, index: usize) -> Sample {
        let mut random = SplitMix64(index as u64 ^ self.options.seed << 40);
        let (summary, sample) = (self.summary, &self.samples[index % self.samples.len()]);
        // Without features of the play area, any motion is as likely as its mirror image. With them, only the area's
        // own symmetries apply.
        let is_unplaced = self.model.features.place.is_none() || random.random_bool(UNPLACED_SHARE);
        let mirror = match is_unplaced {
            true => Mirror { centre: sample.position(), x: random.random(), z: false },
            false => summary.symmetries[random.random_range(0..summary.symmetries.len())],
        };
        let mut sample = sample.mirrored(&mirror, &summary.flips_in_mirror);
        if !random.random_bool(EXACT_SHARE) {
            self.quantise(&mut sample, &mut random);
        }
        if is_unplaced {
            sample.motion = fitting::unplaced(&sample.motion);
        }
        sample
    }

    /// Quantises the motion as the wire might, and makes the targets relative to the quantised pose.
    fn quantise(&self, sample: &mut Sample, random: &mut SplitMix64) {
        let (usual, coarseness) = (self.summary.steps, random.random_range(-6..=5));
        let mut vary = |step: f32| step * [0.6, 1.0, 1.5, 2.5][random.random_range(0..4)];
        let steps = StepRatios {
            velocity: vary(0.8 * usual.velocity),
            acceleration: vary(usual.acceleration),
            trend: vary(usual.trend),
            spin: vary(0.8 * usual.spin),
            ..usual
        };
        let levels = [self.options.tolerance, self.options.angle_tolerance];
        let levels = levels.map(|tolerance| level(tolerance) + coarseness + random.random_range(-1..=1));
        let (exact, rounded) =
            (sample.motion, Grid::new(&steps, levels, false).round_trip(&sample.motion, self.model.features.parts()));
        let shift = (sample.position() - DVec3::from(rounded.placement().position())).as_vec3();
        let twist = fitting::turn_to(&rounded, Quat::from_array(exact.placement().orientation()));
        sample.offsets.iter_mut().for_each(|offset| *offset += shift);
        sample.turns.iter_mut().for_each(|turn| *turn += twist);
        sample.motion = rounded;
    }
}

impl Examples for AugmentedExamples<'_> {
    fn len(&self) -> usize {
        self.samples.len() * AUGMENTATIONS
    }

    fn input_width(&self) -> usize {
        self.model.standardiser.len()
    }

    fn output_width(&self) -> usize {
        OUTPUTS
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        self.model.features.describe(&self.get(index).motion, &mut SliceWriter(into.iter_mut()));
        self.model.standardise(into);
    }

    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let sample = self.get(index);
        let residual = Residual::of(self.model, &sample);
        let mut loss = 0.0;
        let mut add = |slot: usize, weight: f32, scale: [f32; 3], target: Vec3| {
            let (scale, unit) = (Vec3::from(scale), Vec3::from(scale).max_element());
            if unit > 0.0 {
                let miss = (Vec3::from_slice(&output[3 * slot..]) * scale - target) / unit;
                let distance = (miss.length_squared() + LOSS_SMOOTHING * LOSS_SMOOTHING).sqrt();
                (miss * scale * (weight / (unit * distance))).write_to_slice(&mut gradient[3 * slot..]);
                loss += weight * distance;
            }
        };
        for (index, knot) in self.model.knots.iter().enumerate().take(sample.known) {
            let weight = KNOT_WEIGHTS[index] / KNOTS as f32;
            add(index, weight, knot.offset_scale, residual.offsets[index]);
            add(KNOTS + index, weight * TURN_WEIGHT, knot.turn_scale, residual.turns[index]);
        }
        loss
    }
}

/// Writes features into a slice.
struct SliceWriter<'a>(std::slice::IterMut<'a, f32>);

impl Extend<f32> for SliceWriter<'_> {
    fn extend<I: IntoIterator<Item = f32>>(&mut self, values: I) {
        values.into_iter().zip(&mut self.0).for_each(|(value, slot)| *slot = value);
    }
}

/// A generator that is cheap to seed. Every example seeds its own, and ChaCha would be too slow for that.
struct SplitMix64(u64);

impl rand::RngCore for SplitMix64 {
    fn next_u32(&mut self) -> u32 {
        (self.next_u64() >> 32) as u32
    }

    fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        bytes.fill_with(|| self.next_u32() as u8);
    }
}
