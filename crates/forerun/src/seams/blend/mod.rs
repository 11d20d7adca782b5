//! The blender seam: what hides the jump from one curve to the next.
//!
//! Choose a built-in blender with [`Replication::blender_named`](crate::Replication::blender_named), or supply your
//! own with [`Replication::blender`](crate::Replication::blender).

pub(crate) mod fade;
pub(crate) mod path;
mod projective;
mod smooth;
mod snapshot;

use std::fmt::Debug;
use std::time::Duration;

use self::path::Path;
pub use self::projective::ProjectiveVelocity;
pub use self::smooth::Smooth;
pub use self::snapshot::Snapshot;
use crate::values::{Curve, Placement, Time};

/// Numbers that a blender keeps for one entity. They start at zero, and a teleport or a resync clears them.
pub type Memory = [f32; 20];

/// Decides where an entity is drawn. It runs on the receiver only, so it need not be deterministic.
pub trait Blender: Debug + Send + Sync {
    /// The placement to draw this frame, in the parent's frame if there is one.
    fn blend(&self, frame: &Frame<'_>, memory: &mut Memory) -> Placement;

    /// How far behind or ahead of the curve it may draw an entity that is not being corrected.
    ///
    /// It is for the game's information: [`Sender::rewind`](crate::Sender::rewind) accepts any pose near the true path.
    fn lag(&self) -> Duration {
        Duration::from_millis(500)
    }
}

/// What a blender knows in one frame.
#[derive(Debug)]
pub struct Frame<'a> {
    pub(crate) time: Time,
    pub(crate) elapsed: f32,
    pub(crate) shown: Option<Placement>,
    pub(crate) path: &'a Path,
    pub(crate) previous: Option<&'a (Time, Placement)>,
    /// The correction to hide, if the path has changed: the old path less the new one, both at the last frame's time.
    pub(crate) jump: Option<crate::values::Offset>,
    pub(crate) is_new_curve: bool,
    /// The curve's update says that the entity has stopped, so no other need follow.
    pub(crate) is_at_rest: bool,
    /// Corrections of about so many metres and radians may be mere rounding.
    pub(crate) tolerances: [f32; 2],
}

impl Frame<'_> {
    /// The sender's time that is being drawn.
    pub fn time(&self) -> Time {
        self.time
    }

    /// Seconds of the sender's time since the last frame. It may be zero.
    pub fn elapsed(&self) -> f32 {
        self.elapsed
    }

    /// What the blender gave in the last frame. It is `None` in the first frame after a spawn, a teleport or a resync.
    pub fn shown(&self) -> Option<Placement> {
        self.shown
    }

    /// The best estimate for `time`: the curve, bent to meet the next update if that has arrived.
    pub fn target(&self, time: Time) -> Placement {
        self.path.at(time)
    }

    /// The curve of the newest update at or before the drawn time.
    pub fn curve(&self) -> &Curve {
        &self.path.curve
    }

    /// Whether [`Self::curve`] has changed since the last frame.
    pub fn is_new_curve(&self) -> bool {
        self.is_new_curve
    }

    /// The time and placement of the update before that curve's, unless a teleport or a change of parent lies between.
    pub fn previous(&self) -> Option<(Time, Placement)> {
        self.previous.copied()
    }

    /// The same for the update after that curve's, if it has arrived.
    pub fn next(&self) -> Option<(Time, Placement)> {
        self.path.next
    }
}
