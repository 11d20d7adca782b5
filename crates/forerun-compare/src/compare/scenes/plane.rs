//! The plane that motion is drawn in.

use forerun_trace::Trace;
use glam::DVec3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Plane {
    #[default]
    Above,
    Behind,
}

impl Plane {
    /// From above, unless the motion is clearly taller than it is deep, as in a platformer.
    pub fn of(trace: &Trace) -> Self {
        let positions = trace.tracks.iter().flat_map(|track| &track.rows).map(|row| DVec3::from(row.state.position));
        let (low, high) = positions.fold((DVec3::MAX, DVec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
        if high.y - low.y > 1.5 * (high.z - low.z) { Self::Behind } else { Self::Above }
    }

    /// Right, down and into the screen.
    pub fn project(self, [x, y, z]: [f64; 3]) -> DVec3 {
        match self {
            Self::Above => DVec3::new(x, z, -y),
            Self::Behind => DVec3::new(x, -y, -z),
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Above => "from above, with +X to the right and −Z up",
            Self::Behind => "from behind, with +X to the right and +Y up",
        }
    }
}
