//! Chooses between a profile's networks and the built-in formulas, by how each has lately done on one entity.
//!
//! So a profile gives way on motion or a map that it does not know.

use std::time::Duration;

use glam::{DVec3, Vec3};

use crate::seams::predict::batch::Sample;
use crate::values::{Curve, Motion, Time};

/// About when the next sample comes.
const HORIZON: Duration = Duration::from_millis(100);
/// The weight of a new sample in the moving averages of the error, which so cover a few seconds.
const WEIGHT: f32 = 0.02;
/// The networks lead until their error is this many times the formulas'. They also code for less.
const BAD_PATCH: f32 = 1.25;
/// Their head start, in errors like the last, so that one unlucky sample does not replace them.
const HEAD_START: f32 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Contest {
    /// A time, and the position and velocity that the formulas and the networks expect then.
    guesses: Option<(Time, [(DVec3, Vec3); 2])>,
    errors: [f32; 2],
    leader: Sample,
}

impl Contest {
    pub fn new(leader: Sample) -> Self {
        Self { guesses: None, errors: [0.0; 2], leader }
    }

    pub fn leader(&self) -> Sample {
        self.leader
    }

    pub fn abandon_round(&mut self) {
        self.guesses = None;
    }

    /// Scores the last guesses against `motion`, and takes new ones from the curves of its sample.
    pub fn score(&mut self, motion: &Motion, plain: &Curve, trained: Option<&Curve>) {
        let Some(trained) = trained else { return };
        if let Some((due, guesses)) = self.guesses {
            let late = motion.time.secs_since(due) as f32;
            let misses =
                guesses.map(|(position, velocity)| (motion.placement.arm(position) + velocity * late).length());
            self.errors = [0, 1].map(|side| self.errors[side] + WEIGHT * (misses[side] - self.errors[side]));
            let allowed = BAD_PATCH * self.errors[0] + WEIGHT * HEAD_START * misses[0];
            self.leader = if self.errors[1] <= allowed { Sample::Trained } else { Sample::Plain };
        }
        let due = motion.time + HORIZON;
        self.guesses = Some((due, [plain, trained].map(|curve| curve.at(due)).map(|at| (at.position, at.velocity))));
    }
}
