//! The best estimate between two updates: the first one's curve, bent to arrive at the second.

use glam::Vec3;

use crate::values::{Curve, Freedom, Offset, Placement, Time};

/// A miss is spread over at most this long. A curve that lasted longer must have been right until near its end.
const LONGEST_BEND_S: f32 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub curve: Curve,
    pub next: Option<(Time, Placement)>,
    approach: Approach,
}

/// How position and rotation arrive at the next update, if there is one.
#[derive(Clone, Copy, Debug)]
enum Approach {
    Bent([Bend; 2]),
    /// Cubics in the share of the way back from it, which its curve gave.
    LeadIn(Freedom, [[Vec3; 3]; 2]),
}

impl Path {
    pub fn new(curve: Curve, next: Option<&Curve>) -> Self {
        let approach = next.map_or(Approach::Bent(Default::default()), |next| {
            if let Some((freedom, [position, rotation])) = next.lead_in(curve.start()) {
                // The last term is whatever takes it back to where this curve starts.
                let (from, to) = (curve.origin(), next.origin());
                let cubic = |[a, b, _]: [Vec3; 3], back: Vec3| [a, b, back - a - b];
                let turn = freedom.turn_between(to.orientation, from.orientation);
                return Approach::LeadIn(freedom, [cubic(position, to.arm(from.position)), cubic(rotation, turn)]);
            }
            let miss = next.at(next.start()).offset_from(&curve.at(next.start()));
            let gap = (next.start().secs_since(curve.start()) as f32).clamp(1e-3, LONGEST_BEND_S);
            let bend = |(offset, rate)| Bend::new(offset, rate, gap, curve.is_still() || next.is_still());
            Approach::Bent([(miss.position, miss.velocity), (miss.rotation, miss.angular_velocity)].map(bend))
        });
        Self { curve, next: next.map(|next| (next.start(), next.origin())), approach }
    }

    pub fn at(&self, time: Time) -> Placement {
        let Some((end, next)) = &self.next else { return self.curve.at(time) };
        let early = end.secs_since(time) as f32;
        match &self.approach {
            Approach::Bent(bends) => {
                let [(position, velocity), (rotation, angular_velocity)] = bends.map(|bend| bend.at(early));
                self.curve.at(time).plus(&Offset { position, rotation, velocity, angular_velocity })
            }
            Approach::LeadIn(..) if time < self.curve.start() => self.curve.at(time),
            Approach::LeadIn(..) if early < 0.0 => next.coasted(-early),
            Approach::LeadIn(freedom, cubics) => {
                let gap = end.secs_since(self.curve.start()) as f32;
                let u = early / gap;
                let [(offset, velocity), (turn, spin)] =
                    cubics.map(|[a, b, c]| (u * (a + u * (b + u * c)), (a + u * (2.0 * b + 3.0 * u * c)) / -gap));
                Placement {
                    position: next.position + offset.as_dvec3(),
                    orientation: freedom.turn(next.orientation, turn),
                    velocity,
                    angular_velocity: freedom.spin(spin),
                }
            }
        }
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
