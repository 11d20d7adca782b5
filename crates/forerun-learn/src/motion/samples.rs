//! Moments from the recordings, each with what happened next.

use std::f32::consts::TAU;
use std::time::Duration;

use forerun::fitting::{KNOT_SHARES, KNOTS, Mirror, Tracker, Windows, turn_to};
use forerun::predict::Motion;
use forerun_trace::{Row, Trace, Track};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::recordings::row_count;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub motion: Motion,
    /// The true displacement and rotation vector at each knot, in the world's axes.
    pub offsets: [Vec3; KNOTS],
    pub turns: [Vec3; KNOTS],
    /// How many knots fall before the stretch ends.
    pub known: usize,
}

impl Sample {
    pub fn position(&self) -> DVec3 {
        self.motion.placement().position().into()
    }

    pub fn velocity(&self) -> Vec3 {
        self.motion.placement().velocity().into()
    }

    pub fn mirrored(&self, mirror: &Mirror, flips_in_mirror: &[bool; forerun::MAX_INPUTS]) -> Self {
        Self {
            motion: mirror.motion(&self.motion, flips_in_mirror),
            offsets: self.offsets.map(|offset| mirror.vector(offset)),
            turns: self.turns.map(|turn| mirror.spin(turn)),
            known: self.known,
        }
    }
}

/// A sample for each moving row, or for an even share of them if that would be over `most`.
pub(super) fn collect(traces: &[Trace], windows: &Windows, span: f32, most: usize) -> Vec<Sample> {
    let stride = row_count(traces).div_ceil(most).max(1);
    let stretches: Vec<&[Row]> = traces.iter().flat_map(|trace| &trace.tracks).flat_map(Track::stretches).collect();
    stretches.into_par_iter().flat_map_iter(|rows| of_stretch(rows, windows, span, stride)).collect()
}

fn of_stretch(rows: &[Row], windows: &Windows, span: f32, stride: usize) -> Vec<Sample> {
    let (mut tracker, mut samples) = (Tracker::default(), Vec::new());
    let end = rows[rows.len() - 1].time;
    for (index, row) in rows.iter().enumerate() {
        tracker.observe(row.time, &row.state, windows);
        // An entity at rest gets a classical curve, so the model never runs on it.
        if index == 0 || index % stride != 0 || tracker.is_still() {
            continue;
        }
        let mut sample =
            Sample { motion: *tracker.motion(), offsets: [Vec3::ZERO; KNOTS], turns: [Vec3::ZERO; KNOTS], known: 0 };
        let times = KNOT_SHARES.iter().map(|share| row.time + Duration::from_secs_f32(share * span));
        for (knot, time) in times.take_while(|&time| time <= end).enumerate() {
            let (position, orientation) = forerun_lab::truth_at(rows, time);
            sample.offsets[knot] = (position - sample.position()).as_vec3();
            sample.turns[knot] = nearest_winding(turn_to(&sample.motion, orientation), sample.turns[knot.max(1) - 1]);
            sample.known += 1;
        }
        if sample.known > 2 {
            samples.push(sample);
        }
    }
    samples
}

/// The same rotation as `turn`, the short or the long way round, whichever carries on from `before`.
fn nearest_winding(turn: Vec3, before: Vec3) -> Vec3 {
    let long_way = turn - turn.normalize_or_zero() * TAU;
    if long_way.distance(before) < turn.distance(before) { long_way } else { turn }
}
