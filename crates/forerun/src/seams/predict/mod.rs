//! The predictor seam: what turns an update into a [`Curve`].
//!
//! Choose a built-in predictor with [`Replication::predictor_named`](crate::Replication::predictor_named), or supply
//! your own with [`Replication::predictor`](crate::Replication::predictor).

pub(crate) mod batch;
mod classical;
pub(crate) mod features;
pub(crate) mod learned;
pub(crate) mod lookahead;
pub(crate) mod play_area;
mod prediction;
mod rate_filter;
pub(crate) mod sampled;
mod scene;
pub(crate) mod selector;
pub(crate) mod tracker;
mod workspace;

use std::fmt::Debug;

pub use self::classical::Classical;
pub(crate) use self::prediction::Prediction;
pub(crate) use self::scene::NeighbourIndex;
pub use self::scene::{Neighbour, Scene};
pub use self::workspace::Workspace;
pub use crate::values::{Curve, MAX_HINTS, Motion};
use crate::values::{MAX_INPUTS, Time};

/// Numbers that a predictor keeps for one entity. The sender and each receiver have their own. They start at zero, and
/// a teleport clears them.
pub type Memory = [f32; 16];

/// Turns updates into curves.
///
/// Both ends run [`predict`](Self::predict) and must get the same bits, because the next update is coded as its
/// difference from the curve. Use only arithmetic, `sqrt` and the `libm` crate in it.
pub trait Predictor: Debug + Send + Sync {
    /// Both ends must use predictors of the same name.
    fn name(&self) -> &str;

    /// What an update must carry besides the position and orientation.
    fn parts(&self) -> Parts;

    /// Appends one curve to `curves` for each motion.
    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, workspace: &mut Workspace);

    /// On the sender, in each tick that has a new state: computes a few small integers, the hints, that the update will
    /// carry. They tell receivers what only the sender can know, such as where the neighbours are.
    ///
    /// It is called only if [`parts`](Self::parts) asks for hints. Hints are cheap when they are mostly zero.
    fn summarise(
        &self,
        _motion: &Motion,
        _scene: &Scene<'_>,
        _memory: &mut Memory,
        _workspace: &mut Workspace,
    ) -> [i16; MAX_HINTS] {
        [0; MAX_HINTS]
    }

    /// Whether receivers should call [`refine`](Self::refine).
    fn refines(&self) -> bool {
        false
    }

    /// On the receiver: a better curve to draw, from what only this viewer knows.
    ///
    /// The sender cannot measure such a curve against a tolerance, so this goes with sending at an interval.
    fn refine(&self, _held: &Held<'_>, _memory: &mut Memory, _workspace: &mut Workspace) -> Option<Curve> {
        None
    }

    /// The radius in metres within which [`summarise`](Self::summarise) looks for neighbours, if it does.
    fn sight(&self) -> Option<f64> {
        None
    }
}

/// The optional parts of an update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parts {
    pub(crate) velocities: bool,
    pub(crate) acceleration: bool,
    pub(crate) trend: bool,
    pub(crate) inputs: u8,
    pub(crate) hints: u8,
}

impl Parts {
    /// Position and orientation only.
    pub const POSE: Self = Self { velocities: false, acceleration: false, trend: false, inputs: 0, hints: 0 };
    /// Velocity and angular velocity too.
    pub const VELOCITIES: Self = Self { velocities: true, ..Self::POSE };

    /// Adds the acceleration.
    pub const fn with_acceleration(self) -> Self {
        Self { acceleration: true, ..self }
    }

    /// Adds the trend.
    pub const fn with_trend(self) -> Self {
        Self { trend: true, ..self }
    }

    /// Adds the first `count` inputs, at most [`MAX_INPUTS`].
    pub fn with_inputs(self, count: usize) -> Self {
        Self { inputs: count.min(MAX_INPUTS) as u8, ..self }
    }

    /// Adds the first `count` hints, at most [`MAX_HINTS`].
    pub fn with_hints(self, count: usize) -> Self {
        Self { hints: count.min(MAX_HINTS) as u8, ..self }
    }
}

/// What a receiver holds when it comes to draw an update.
#[derive(Debug)]
#[non_exhaustive]
pub struct Held<'a> {
    /// Up to three updates since the last teleport, oldest first, ending with the one to draw.
    pub motions: &'a [Motion],
    /// The curve that both ends share for that update.
    pub curve: &'a Curve,
    /// What was given to [`Receiver::set_viewpoint`](crate::Receiver::set_viewpoint).
    pub viewpoint: Option<[f64; 3]>,
    /// The sender's time that is being drawn.
    pub time: Time,
}
