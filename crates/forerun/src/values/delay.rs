//! The setting that trades lag for accuracy.

use std::time::Duration;

/// How far behind the sender's present a receiver draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delay {
    /// This far, at most [`Delay::MAX`]. At zero it predicts the present; past the latency it interpolates.
    Fixed(Duration),
    /// Just far enough to interpolate, following the measured latency, jitter and loss.
    Automatic,
}

impl Delay {
    /// Draws the present.
    pub const NONE: Self = Self::Fixed(Duration::ZERO);
    /// The longest delay.
    pub const MAX: Duration = Duration::from_secs(1);
}
