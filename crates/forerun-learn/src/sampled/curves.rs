//! The examples of the network that draws between and past samples. Its loss is the distance from the true path.

use std::f32::consts::TAU;

use forerun::Time;
use forerun::fitting::{
    CURVE_TERMS as TERMS, PlainCurve, ReceivedSample, SampleFeatures, weights_after, weights_before,
};
use forerun_trace::{Row, Trace};
use glam::Vec3;

use super::rows::Rows;
use crate::net::Examples;

/// Where the curve is scored, with the weight of each: shares of the way back, then shares of the span ahead.
const BEFORE: [(f32, f32); 3] = [(0.3, 1.3), (0.65, 1.3), (1.0, 0.7)];
const AFTER: [(f32, f32); 6] = [(0.0, 1.0), (0.05, 0.8), (0.1, 0.6), (0.16, 0.3), (0.25, 0.1), (0.45, 0.02)];
const MOMENTS: usize = BEFORE.len() + AFTER.len();
/// The loss is the distance in grid steps, smoothed near zero over this many.
const SMOOTHING: f32 = 0.1;
/// Each step of error adds this share to the next one's loss, since players see the worst frames.
const TAIL: f32 = 0.1;

struct Target {
    /// What the built-in curve misses by at each moment, in steps and in the network's axes.
    misses: [[Vec3; MOMENTS]; 2],
    /// The steps that a unit of each output adds.
    units: [[f32; TERMS]; 2],
    /// How many of the moments fall before the recording ends.
    known: usize,
}

pub(super) struct CurveExamples {
    rows: Rows<Target>,
    weights: [[f32; TERMS]; MOMENTS],
}

impl CurveExamples {
    /// Each run was a replay of the trace at its index.
    pub fn new(runs: &[Vec<ReceivedSample>], truths: &[Trace], features: &SampleFeatures, span: f32) -> Self {
        let weights = std::array::from_fn(|moment| match moment.checked_sub(BEFORE.len()) {
            None => weights_before(BEFORE[moment].0),
            Some(after) => weights_after(AFTER[after].0 * span, span),
        });
        let stretches: Vec<Vec<Vec<&[Row]>>> =
            truths.iter().map(|trace| trace.tracks.iter().map(|track| track.stretches().collect()).collect()).collect();
        let rows = Rows::new(runs, features.width(), |run, sample, inputs| {
            let curve = sample.curve(features, span, inputs);
            let own = &stretches[run][sample.entity.0 as usize];
            let rows = own[own.partition_point(|rows| rows[0].time <= curve.time).checked_sub(1)?];
            target(&curve, rows, &weights, span)
        });
        Self { rows, weights }
    }
}

fn target(curve: &PlainCurve, rows: &[Row], weights: &[[f32; TERMS]; MOMENTS], span: f32) -> Option<Target> {
    let seconds = BEFORE.iter().map(|before| -before.0 * curve.lead_in_s).chain(AFTER.map(|after| after.0 * span));
    let times = seconds.map(|seconds| Time::from_micros(curve.time.as_micros() + (seconds * 1e6) as i64));
    let units = [0, 1].map(|channel| curve.units[channel].map(|unit| unit / curve.steps[channel]));
    let (mut target, mut last_turn) = (Target { misses: Default::default(), units, known: 0 }, Vec3::ZERO);
    let to_frame = curve.to_world.conjugate();
    for (moment, time) in times.take_while(|time| (rows[0].time..=rows[rows.len() - 1].time).contains(time)).enumerate()
    {
        let (position, orientation) = forerun_lab::truth_at(rows, time);
        let (short, before) = (curve.turn_to(orientation), if moment > BEFORE.len() { last_turn } else { Vec3::ZERO });
        let long = short - short.normalize_or_zero() * TAU;
        last_turn = if long.distance(before) < short.distance(before) { long } else { short };
        for (channel, truth) in [(position - curve.position).as_vec3(), last_turn].into_iter().enumerate() {
            let plain: Vec3 =
                curve.terms[channel].iter().zip(weights[moment]).map(|(&term, weight)| term * weight).sum();
            target.misses[channel][moment] = to_frame * (truth - plain) / curve.steps[channel];
        }
        target.known += 1;
    }
    (target.known > BEFORE.len()).then_some(target)
}

impl Examples for CurveExamples {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn input_width(&self) -> usize {
        self.rows.width
    }

    fn output_width(&self) -> usize {
        6 * TERMS
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        self.rows.input(index, into);
    }

    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let (target, mut loss) = (self.rows.target(index), 0.0);
        for channel in 0..2 {
            let units = &target.units[channel];
            let terms: [Vec3; TERMS] =
                std::array::from_fn(|term| Vec3::from_slice(&output[3 * (channel * TERMS + term)..]) * units[term]);
            let mut slopes = [Vec3::ZERO; TERMS];
            for (moment, &(_, importance)) in BEFORE.iter().chain(&AFTER).enumerate().take(target.known) {
                let weights = &self.weights[moment];
                let error = terms
                    .iter()
                    .zip(weights)
                    .fold(-target.misses[channel][moment], |sum, (&term, &weight)| sum + term * weight);
                let distance = (error.length_squared() + SMOOTHING * SMOOTHING).sqrt();
                let tail = TAIL * distance.min(10.0);
                loss += importance * distance * (1.0 + tail / 2.0);
                let slope = error * (importance * (1.0 + tail) / distance);
                slopes.iter_mut().zip(weights).for_each(|(sum, &weight)| *sum += slope * weight);
            }
            for term in 0..TERMS {
                (slopes[term] * units[term]).write_to_slice(&mut gradient[3 * (channel * TERMS + term)..]);
            }
        }
        loss
    }
}
