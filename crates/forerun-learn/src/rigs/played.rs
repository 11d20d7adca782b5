//! Samples varied copies of the clips in the ways that games would, and asks the networks' questions of each.

use forerun::fitting::Odds;
use forerun::fitting::joints::{CURVE_INPUTS, JointModel, JointSample, ODDS_INPUTS, Sampler};
use forerun::{MAX_JOINTS, Profile, Time};
use forerun_lab::forecast::Frames;
use forerun_lab::rigs::BoneFinder;
use forerun_trace::Row;
use glam::{DQuat, DVec3, Quat};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::curves::{self, Target};
use crate::forecast::augment::augment;
use crate::forecast::clips::{Clips, rows_of};
use crate::sampled::rows::{Chunk, Rows};
use crate::{FitError, Options};

/// About how many rows all the copies hold together, and the most copies of a clip.
const COPIED_ROWS: f32 = 5e6;
const MOST_COPIES: usize = 16;
/// Milliseconds between samples: with a delay, and with none.
const INTERVALS_MS: [&[i64]; 2] = [&[33, 44, 50, 50, 50, 50, 67], &[28, 33, 33]];
/// The shares of the copies that are sent with no delay, and that face another way.
const GUESSED_SHARE: f64 = 0.2;
const TURNED_SHARE: f64 = 0.1;
/// Milliseconds from a sample's leaving to its acknowledgement, before the wait for that to be sent.
const ROUND_TRIPS_MS: [i64; 8] = [30, 60, 80, 100, 100, 110, 130, 200];
const LOSS: f64 = 0.06;
/// A history has at most this many samples.
const HISTORY: usize = 4;

pub(super) struct Played {
    pub odds: [Rows<Odds>; JointModel::PLACES],
    pub curves: [Rows<Target>; 2],
}

#[derive(Default)]
struct Run {
    odds: [Chunk<Odds>; JointModel::PLACES],
    curves: [Chunk<Target>; 2],
}

impl Played {
    /// `profile` holds the forecaster's model.
    pub fn new(clips: &Clips, tolerances: [f32; 2], profile: &Profile, options: &Options) -> Result<Self, FitError> {
        let (layout, _) = clips.layout().map_err(crate::forecast::FitError::from)?;
        let rows = COPIED_ROWS * options.effort.clamp(0.05, 1.5);
        let copies = (rows as usize / clips.training_rows().max(1)).clamp(1, MOST_COPIES);
        let clips: Vec<_> = clips.training.iter().filter(|clip| clip.tracks.len() <= MAX_JOINTS).collect();
        let run = |index: usize| {
            let random = &mut ChaCha8Rng::seed_from_u64(options.seed);
            random.set_stream(index as u64);
            let mut points = augment(&rows_of(clips[index / copies]), index % 2 == 1, layout, random);
            if random.random_bool(TURNED_SHARE) {
                turn(&mut points, random.random_range(0.0..std::f64::consts::TAU));
            }
            play(&points.iter().map(Vec::as_slice).collect::<Vec<_>>(), tolerances, profile, random)
        };
        let mut runs: Vec<Run> = (0..clips.len() * copies).into_par_iter().map(run).collect();
        Ok(Self {
            odds: std::array::from_fn(|place| {
                Rows::of(ODDS_INPUTS, runs.iter_mut().map(|run| std::mem::take(&mut run.odds[place])))
            }),
            curves: [0, 1]
                .map(|place| Rows::of(CURVE_INPUTS, runs.iter_mut().map(|run| std::mem::take(&mut run.curves[place])))),
        })
    }
}

fn turn(points: &mut [Vec<Row>], radians: f64) {
    let (sin, cos) = libm::sincos(radians / 2.0);
    let turn = DQuat::from_xyzw(0.0, sin, 0.0, cos);
    for state in points.iter_mut().flatten().map(|row| &mut row.state) {
        state.position = (turn * DVec3::from(state.position)).into();
        state.orientation =
            state.orientation.map(|orientation| (turn.as_quat() * Quat::from_array(orientation)).into());
    }
}

fn play(points: &[&[Row]], tolerances: [f32; 2], profile: &Profile, random: &mut ChaCha8Rng) -> Run {
    let is_guessed = random.random_bool(GUESSED_SHARE);
    let interval_ms = *INTERVALS_MS[usize::from(is_guessed)].choose(random).unwrap_or(&50);
    let lead_ms = if is_guessed { random.random_range(30..110) } else { 0 };
    // Most are near the tolerance that was asked for.
    let mut factor = || libm::expf(random.random_range(-0.6..0.6) + random.random_range(-0.6..0.6));
    let mut sampler =
        Sampler::new(points.len(), tolerances.map(|tolerance| tolerance * factor()), is_guessed.then_some(profile));
    let (mut frames, mut finder, mut samples, mut due_ms) =
        (Frames::new(points), BoneFinder::new(points.len()), Vec::new(), 0);
    while let Some((time, seen)) = frames.advance() {
        let frame = seen.iter().map(|&(point, row)| (point, &points[point][row].state));
        if finder.observe(time, frame.clone()) {
            sampler.connect(&finder.rig());
        }
        sampler.observe(time, frame);
        if time >= Time::from_millis(due_ms) {
            due_ms = due_ms.max(time.as_micros() / 1000 - 15);
            samples.push(sampler.sample(due_ms + lead_ms));
            due_ms += interval_ms + random.random_range(-1..=1);
        }
    }

    let arrived: Vec<&JointSample> = samples.iter().filter(|_| !random.random_bool(LOSS)).collect();
    let (round_trip_ms, mut run) = (*ROUND_TRIPS_MS.choose(random).unwrap_or(&100), Run::default());
    for (index, sample) in arrived.iter().enumerate() {
        let trip_s = (round_trip_ms + random.random_range(-10..60)) as f64 / 1000.0;
        let earlier = arrived[..index].iter().rev().skip_while(|earlier| sample.time.secs_since(earlier.time) < trip_s);
        sample.ask(&earlier.take(HISTORY).copied().collect::<Vec<_>>(), &mut |question| {
            let odds =
                Odds { prior: question.prior, maps: question.maps(), misses: question.misses().to_array().map(Some) };
            run.odds[JointModel::place(question)].push(&question.describe(), odds);
        });
    }
    curves::ask(points, &arrived, random, &mut run.curves);
    run
}
