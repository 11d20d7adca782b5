//! The examples of the network that draws a joint between and past samples. Its loss is the distance from the true path.

use forerun::Time;
use forerun::fitting::joints::{CURVE_OUTPUTS, JointSample, START, WINDOW, Window, weights};
use forerun_lab::forecast::state_at;
use forerun_trace::Row;
use glam::{DVec3, Quat, Vec3};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::net::Examples;
use crate::sampled::rows::{Chunk, Rows};

/// The shares of the way at which a curve is scored, and how much each counts: towards a sample, and past the newest.
const SHARES: [f32; 6] = [0.0, 0.15, 0.35, 0.55, 0.78, 1.0];
const IMPORTANCE: [[f32; SHARES.len()]; 2] = [[0.6, 1.0, 1.2, 1.2, 1.2, 0.8], [1.2, 1.5, 0.7, 0.25, 0.1, 0.03]];
/// The shares of the curves that have no later sample, and at most one: with a delay, and with none.
const LACKING: [[f64; 2]; 2] = [[0.1, 0.55], [0.5, 0.95]];
/// The loss is the distance in grid steps, smoothed near zero over this many.
const SMOOTHING: f32 = 0.1;
/// Each step of error adds this share to the next one's loss, since players see the worst frames.
const TAIL: f32 = 0.05;
/// Seconds. Across a longer gap the truth is not known.
const MAX_GAP: f64 = 0.12;

pub(super) struct Target {
    /// What the built-in curve misses by at each share, in steps and along the joint's own axes.
    misses: [[Vec3; SHARES.len()]; 2],
    /// The steps that a unit of output adds.
    units: [f32; 2],
    is_coasting: bool,
}

/// Adds an example for each sample that `arrived` and each point that a network would draw.
pub(super) fn ask(
    points: &[&[Row]],
    arrived: &[&JointSample],
    random: &mut ChaCha8Rng,
    chunks: &mut [Chunk<Target>; 2],
) {
    let mut window = Window::default();
    for (index, sample) in arrived.iter().enumerate() {
        let draw: f64 = random.random();
        let later = LACKING[usize::from(sample.is_guess)].iter().filter(|&&share| draw > share).count();
        for place in 0..WINDOW {
            let known = (index + place)
                .checked_sub(START)
                .and_then(|index| arrived.get(index))
                .filter(|_| place <= START + later);
            window.set(place, known.map(|&known| |sample: &mut JointSample| sample.clone_from(known)));
        }
        let [start, end] = window.span();
        for (point, rows) in points.iter().enumerate() {
            let (curve, Some(question)) = window.curve(point, true) else { continue };
            let rows = &rows[rows.partition_point(|row| row.time < start).saturating_sub(1)..];
            let miss = |share: f32| {
                let time =
                    Time::from_micros(start.as_micros() + (end.secs_since(start) * f64::from(share) * 1e6) as i64);
                let (truth, _) = state_at(rows, time).filter(|&(_, gap)| gap <= MAX_GAP)?;
                let misses = curve.miss_of(share, DVec3::from(truth.position), truth.orientation.map(Quat::from_array));
                Some([0, 1].map(|channel| misses[channel] / question.steps[channel]))
            };
            let Some(misses) = SHARES.into_iter().map(miss).collect::<Option<Vec<_>>>() else { continue };
            let target = Target {
                misses: [0, 1].map(|channel| std::array::from_fn(|share| misses[share][channel])),
                units: [0, 1].map(|channel| question.units[channel] / question.steps[channel]),
                is_coasting: later == 0 || index + 1 == arrived.len(),
            };
            chunks[usize::from(question.is_oriented)].push(&question.inputs, target);
        }
    }
}

pub(super) struct CurveExamples(pub Rows<Target>);

impl Examples for CurveExamples {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn input_width(&self) -> usize {
        self.0.width
    }

    fn output_width(&self) -> usize {
        CURVE_OUTPUTS
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        self.0.input(index, into);
    }

    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let (target, mut loss) = (self.0.target(index), 0.0);
        for channel in 0..2 {
            let unit = target.units[channel];
            let points: [Vec3; 4] =
                std::array::from_fn(|point| Vec3::from_slice(&output[3 * (4 * channel + point)..]) * unit);
            let mut slopes = [Vec3::ZERO; 4];
            for ((share, importance), miss) in
                SHARES.into_iter().zip(IMPORTANCE[usize::from(target.is_coasting)]).zip(target.misses[channel])
            {
                let weights = weights(share);
                let error = points.iter().zip(weights).fold(-miss, |sum, (&point, weight)| sum + point * weight);
                let distance = (error.length_squared() + SMOOTHING * SMOOTHING).sqrt();
                let tail = TAIL * distance.min(20.0);
                loss += importance * distance * (1.0 + tail / 2.0);
                let slope = error * (importance * (1.0 + tail) / distance);
                slopes.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += slope * weight);
            }
            (0..4).for_each(|point| (slopes[point] * unit).write_to_slice(&mut gradient[3 * (4 * channel + point)..]));
        }
        loss
    }
}
