//! The best estimate between two updates: the first one's curve, bent to arrive at the second.

use glam::Vec3;

use crate::values::{Curve, Offset, Placement, Time};

/// A miss is spread over at most this long. A curve that lasted longer must have been right until near its end.
const LONGEST_BEND_S: f32 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub curve: Curve,
    pub next: Option<(Time, Placement)>,
    /// For position and rotation, if there is a next update.
    bends: [Bend; 2],
}

impl Path {
    pub fn new(curve: Curve, next: Option<&Curve>) -> Self {
        let bends = next.map_or_else(Default::default, |next| {
            let miss = next.at(next.start()).offset_from(&curve.at(next.start()));
            let gap = (next.start().secs_since(curve.start()) as f32).clamp(1e-3, LONGEST_BEND_S);
            [(miss.position, miss.velocity), (miss.rotation, miss.angular_velocity)]
                .map(|(offset, rate)| Bend::new(offset, rate, gap, curve.is_still() || next.is_still()))
        });
        Self { curve, next: next.map(|next| (next.start(), next.origin())), bends }
    }

    pub fn at(&self, time: Time) -> Placement {
        let placement = self.curve.at(time);
        let Some((end, _)) = self.next else { return placement };
        let early = end.secs_since(time) as f32;
        let [(position, velocity), (rotation, angular_velocity)] = self.bends.map(|bend| bend.at(early));
        placement.plus(&Offset { position, rotation, velocity, angular_velocity })
    }
}

/// How the miss at the next update is spread over the time before it.
///
/// The miss is split in two. The swerve is the part along the miss in velocity, and their ratio says when the entity
/// changed course: a large miss in velocity with a small one in position means just now. The rest is drift, which is
/// spread over the whole gap.
#[derive(Clone, Copy, Debug, Default)]
struct Bend {
    swerve: Vec3,
    swerve_s: f32,
    /// Starts and stops change the velocity at once; steering changes it steadily.
    sudden: bool,
    drift: Vec3,
    drift_s: f32,
}

impl Bend {
    fn new(offset: Vec3, rate: Vec3, gap: f32, sudden: bool) -> Self {
        let stretch = if sudden { 1.0 } else { 2.0 };
        let age = (offset.dot(rate) / rate.length_squared().max(1e-12)).clamp(0.0, gap / stretch);
        let (swerve, swerve_s) = (rate * age, (age * stretch).max(1e-3));
        // An entity at rest has no drift: it was exactly in place until it started to move.
        let drift_s = if sudden && age > 0.0 { swerve_s } else { gap };
        Self { swerve, swerve_s, sudden, drift: offset - swerve, drift_s }
    }

    /// The offset and its rate, `early` seconds before the next update.
    fn at(&self, early: f32) -> (Vec3, Vec3) {
        let progress = |seconds: f32| (1.0 - early / seconds).clamp(0.0, 1.0);
        let (u, w) = (progress(self.swerve_s), progress(self.drift_s));
        let (shape, slope) = if self.sudden { (u, if u > 0.0 { 1.0 } else { 0.0 }) } else { (u * u, 2.0 * u) };
        let offset = self.swerve * shape + self.drift * (w * w * (3.0 - 2.0 * w));
        (offset, self.swerve * (slope / self.swerve_s) + self.drift * (6.0 * w * (1.0 - w) / self.drift_s))
    }
}
