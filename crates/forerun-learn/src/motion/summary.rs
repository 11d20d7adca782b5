//! Statistics and settings that come directly from the recordings, before any training.

use forerun::MAX_INPUTS;
use forerun::fitting::{self, FeatureAxes, Features, Freedom, Mirror, StepRatios, Windows};
use forerun_lab::{FRAME_RATE, quantile};
use forerun_trace::{Trace, Track};
use glam::{Quat, Vec3};

use super::place;
use super::samples::{self, Sample};
use crate::Options;

const SUMMARY_SAMPLES: usize = 60_000;
/// The windows tried for a velocity that the recordings lack.
const VELOCITY_WINDOWS: [f32; 7] = [0.016, 0.03, 0.06, 0.12, 0.25, 0.5, 1.0];
/// The knot at which estimates are judged: 150 ms on a span of one second.
const SCORED_KNOT: usize = 3;

pub(crate) struct DataSummary {
    /// Seconds that a curve covers.
    pub span: f32,
    pub windows: Windows,
    pub steps: StepRatios,
    pub firmness: f32,
    pub features: Features,
    pub(super) top_speed: f32,
    /// Inputs that change sign in a mirror, as steering does.
    pub(super) flips_in_mirror: [bool; MAX_INPUTS],
    /// The mirrors under which the play area is symmetric, starting with the identity.
    pub symmetries: Vec<Mirror>,
}

impl DataSummary {
    pub fn of(traces: &[Trace], options: &Options) -> Self {
        let stretches = || traces.iter().flat_map(|trace| &trace.tracks).flat_map(Track::stretches);
        let mut steps: Vec<f32> = stretches()
            .flat_map(|rows| rows.windows(2))
            .map(|pair| pair[1].time.secs_since(pair[0].time) as f32)
            .collect();
        let step = quantile(&mut steps, 0.5) as f32;
        // With no steps at all, the median is NaN.
        let span = if step > 0.4 { (2.5 * step).round().min(20.0) } else { 1.0 };
        let windows = choose_windows(traces, span);
        let samples = samples::collect(traces, &windows, span, SUMMARY_SAMPLES);

        let names = traces.first().map_or(&[][..], |trace| &trace.columns.inputs);
        let inputs = names.iter().take(MAX_INPUTS).map(|name| format!("input_{name}")).collect();
        let mut speeds: Vec<f32> = samples.iter().map(|sample| sample.velocity().length()).collect();
        let reach = 0.3 * span * speeds.iter().sum::<f32>() / speeds.len().max(1) as f32;
        let (place, symmetries) = place::detect(&samples, reach);
        Self {
            span,
            windows,
            steps: StepRatios {
                inputs: std::array::from_fn(|index| input_step(&samples, index)),
                ..StepRatios::default()
            },
            firmness: firmness(&samples, step),
            features: Features {
                frame: choose_frame(&samples),
                inputs,
                acceleration: true,
                trend: true,
                place: place.filter(|_| options.place),
            },
            top_speed: (quantile(&mut speeds, 0.999) as f32).max(0.0),
            flips_in_mirror: std::array::from_fn(|index| input_flips_in_mirror(&samples, index)),
            symmetries,
        }
    }
}

/// If the recordings lack velocities, chooses the window whose velocity estimate gives the best linear prediction.
fn choose_windows(traces: &[Trace], span: f32) -> Windows {
    let with = |velocity: f32| {
        let usual = Windows::default();
        Windows { velocity, acceleration: usual.acceleration.max(velocity), trend: usual.trend * span }
    };
    let rows = || traces.iter().flat_map(|trace| &trace.tracks).filter_map(|track| track.rows.first());
    if rows().all(|row| row.state.velocity.is_some()) {
        return with(VELOCITY_WINDOWS[0]);
    }
    let error = |window: f32| {
        let seconds = fitting::KNOT_SHARES[SCORED_KNOT] * span;
        let samples = samples::collect(traces, &with(window), span, SUMMARY_SAMPLES / 3);
        let scored = samples.iter().filter(|sample| sample.known > SCORED_KNOT);
        (
            scored
                .map(|sample| f64::from(sample.offsets[SCORED_KNOT].distance(sample.velocity() * seconds)))
                .sum::<f64>(),
            window,
        )
    };
    with(
        VELOCITY_WINDOWS
            .into_iter()
            .map(error)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(VELOCITY_WINDOWS[0], |best| best.1),
    )
}

fn orientation(sample: &Sample) -> Quat {
    Quat::from_array(sample.motion.placement().orientation())
}

/// A body's own axes help only if it tends to travel along one of them.
fn choose_frame(samples: &[Sample]) -> FeatureAxes {
    let travel: Vec3 =
        samples.iter().map(|sample| orientation(sample).conjugate() * sample.velocity().normalize_or_zero()).sum();
    match samples.iter().map(|sample| fitting::freedom(&sample.motion)).max() {
        Some(Freedom::Yaw | Freedom::Look) => FeatureAxes::Heading,
        Some(Freedom::Full) if travel.length() > 0.25 * samples.len() as f32 => FeatureAxes::Body,
        _ => FeatureAxes::Travel,
    }
}

/// An input's quantisation step: 1 for a button or a few whole values, and otherwise an eighth of its range.
fn input_step(samples: &[Sample], index: usize) -> f32 {
    let values = || samples.iter().map(|sample| sample.motion.inputs()[index]);
    let range = values().fold(0.0, f32::max) - values().fold(0.0, f32::min);
    if range <= 8.0 && values().all(|value| value.fract() == 0.0) { 1.0 } else { (range / 8.0).clamp(1e-4, 1e5) }
}

/// Whether an input correlates with turning or sliding to one side, and so must change sign in a mirror.
fn input_flips_in_mirror(samples: &[Sample], index: usize) -> bool {
    let correlates = |sideways: &dyn Fn(&Sample) -> f32| {
        let pairs =
            samples.iter().map(|sample| (f64::from(sample.motion.inputs()[index]), f64::from(sideways(sample))));
        let [both, inputs, others] = pairs.fold([0.0; 3], |[ab, aa, bb], (a, b)| [ab + a * b, aa + a * a, bb + b * b]);
        both.abs() > 0.25 * (inputs * others).sqrt()
    };
    let has_two_sides = samples.iter().any(|sample| sample.motion.inputs()[index] < 0.0);
    // Subtract the mean turn rate. Otherwise the throttle would correlate with turning on a circuit that turns mostly
    // one way.
    let turn = |sample: &Sample| {
        (orientation(sample).conjugate() * Vec3::from(sample.motion.placement().angular_velocity())).y
    };
    let mean_turn = samples.iter().map(turn).sum::<f32>() / samples.len().max(1) as f32;
    let slide = |sample: &Sample| (orientation(sample).conjugate() * sample.velocity()).x;
    has_two_sides && (correlates(&|sample| turn(sample) - mean_turn) || correlates(&slide))
}

/// The blender's limit on acceleration. It lets corrections be about as sharp as the sharpest 1% of frames in the
/// recorded motion.
fn firmness(samples: &[Sample], step: f32) -> f32 {
    const MIN_FIRMNESS: f32 = 30.0;
    let mut accelerations: Vec<f32> =
        samples.iter().map(|sample| Vec3::from(sample.motion.acceleration()).length()).collect();
    // A change of velocity between two rows may have taken only one frame.
    let frames_per_row = (step * FRAME_RATE as f32).max(1.0);
    let sharpest =
        quantile(&mut accelerations, (1.0 - 0.01 * f64::from(frames_per_row)).max(0.5)) as f32 * frames_per_row;
    if sharpest.is_nan() { MIN_FIRMNESS } else { (2.2 * sharpest).clamp(MIN_FIRMNESS, 1e5) }
}
