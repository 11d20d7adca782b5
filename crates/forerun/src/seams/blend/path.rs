//! The best estimate between two updates: the first one's curve, bent to arrive at the second.

use glam::Vec3;

use crate::values::{Curve, Freedom, Offset, Placement, Time};

/// A miss is spread over at most this long. A curve that lasted longer must have been right until near its end.
const LONGEST_BEND_S: f32 = 0.6;
/// A miss of so many tolerances, at rest and in motion, that no change of rate explains is a step. It is made at
/// once, just before it was seen.
const LEAST_STEPS: [f32; 2] = [0.5, 4.0];
const STEP_S: f32 = 0.006;
/// Nothing is steered harder than this, in m/s².
const IMPACT: f32 = 200.0;
/// Past its reach, a path slows to a stop in this long.
const BRAKING_S: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub curve: Curve,
    pub next: Option<(Time, Placement)>,
    approach: Approach,
    pub bounds: Bounds,
    /// Its curve is no longer that of its update.
    pub is_resumed: bool,
}

/// How low a path may go, and until when it goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub floor: f64,
    pub reach: Time,
}

/// How position and rotation arrive at the next update, if there is one.
#[derive(Clone, Copy, Debug)]
enum Approach {
    Bent([Bend; 2]),
    /// Cubics in the share of the way back from it, which its curve gave.
    LeadIn(Freedom, [[Vec3; 3]; 2]),
}

impl Path {
    /// The `tolerances` are those that `curve` was sent with, in metres and radians.
    pub fn new(curve: Curve, next: Option<&Curve>, tolerances: [f32; 2]) -> Self {
        Self::joining(curve, next, tolerances, false)
    }

    /// `is_abrupt` says that the velocity is known to have changed at once, as at a landing.
    pub fn joining(curve: Curve, next: Option<&Curve>, tolerances: [f32; 2], is_abrupt: bool) -> Self {
        let approach = next.map_or(Approach::Bent(Default::default()), |next| {
            if let Some((freedom, [position, rotation])) = next.lead_in(curve.start()) {
                // The last term is whatever takes it back to where this curve starts.
                let (from, to) = (curve.origin(), next.origin());
                let cubic = |[a, b, _]: [Vec3; 3], back: Vec3| [a, b, back - a - b];
                let turn = freedom.turn_between(to.orientation, from.orientation);
                return Approach::LeadIn(freedom, [cubic(position, to.arm(from.position)), cubic(rotation, turn)]);
            }
            let miss = next.at(next.start()).offset_from(&curve.at(next.start()));
            let age = next.start().secs_since(curve.start()) as f32;
            let least_step = if curve.is_still() && next.is_still() { LEAST_STEPS[0] } else { LEAST_STEPS[1] };
            let is_reversal = next.origin().velocity.dot(next.origin().velocity - miss.velocity) < 0.0;
            let misses = [(miss.position, miss.velocity), (miss.rotation, miss.angular_velocity)];
            Approach::Bent([0, 1].map(|channel| {
                let (offset, rate) = misses[channel];
                let is_step = offset.length() > (least_step * tolerances[channel]).max(4.0 * rate.length() * age);
                let gap = age.clamp(1e-3, if is_step && !curve.is_inferred() { STEP_S } else { LONGEST_BEND_S });
                let impact =
                    (channel == 0 && (is_abrupt || is_reversal)).then_some(if is_abrupt { 0.0 } else { IMPACT });
                Bend::new(offset, rate, gap, curve.is_still() || next.is_still(), impact)
            }))
        });
        let bounds = Bounds { floor: f64::NEG_INFINITY, reach: Time::MAX };
        Self { curve, next: next.map(|next| (next.start(), next.origin())), approach, bounds, is_resumed: false }
    }

    /// If the `old` path from the same update had slowed for lack of packets, goes on from where that was at `time`.
    /// Its curve may be far off by now.
    pub fn resume(&mut self, old: &Self, time: Time) {
        let is_resumed = time > old.bounds.reach && !old.curve.is_still() || old.is_resumed;
        if let Some((end, next)) = self.next.filter(|next| is_resumed && next.0.secs_since(time) > BRAKING_S / 2.0) {
            let (from, to) = (self.curve.line_from(time, old.at(time)), self.curve.line_from(end, next));
            *self = Self { is_resumed, ..Self::new(from, Some(&to), [f32::INFINITY; 2]) };
        }
    }

    pub fn at(&self, time: Time) -> Placement {
        let Bounds { floor, reach } = self.bounds;
        let braked = if time > reach { (time.secs_since(reach) / BRAKING_S).min(1.0) } else { 0.0 };
        let coasted_us = (1e6 * BRAKING_S * braked * (1.0 - braked / 2.0)) as i64;
        let mut placement = self.unbounded(time.min(reach).plus_micros(coasted_us));
        placement.velocity *= 1.0 - braked as f32;
        placement.angular_velocity *= 1.0 - braked as f32;
        if placement.position.y < floor {
            (placement.position.y, placement.velocity.y) = (floor, 0.0);
        }
        placement
    }

    fn unbounded(&self, time: Time) -> Placement {
        let Some((end, next)) = &self.next else { return self.curve.at(time) };
        let early = end.secs_since(time) as f32;
        match &self.approach {
            _ if early < 0.0 => next.coasted(-early),
            Approach::Bent(bends) => {
                let [(position, velocity), (rotation, angular_velocity)] = bends.map(|bend| bend.at(early));
                self.curve.at(time).plus(&Offset { position, rotation, velocity, angular_velocity })
            }
            Approach::LeadIn(..) if time < self.curve.start() => self.curve.at(time),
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
    /// Starts, stops and impacts change the velocity at once; steering changes it steadily.
    sudden: bool,
    drift: Vec3,
    drift_s: f32,
}

impl Bend {
    /// A change of course is sudden if steering would have taken more than an `impact`'s acceleration.
    fn new(offset: Vec3, rate: Vec3, gap: f32, at_rest: bool, impact: Option<f32>) -> Self {
        let age = offset.dot(rate) / rate.length_squared().max(1e-12);
        let sudden = at_rest || impact.is_some_and(|impact| rate.length() > 2.0 * age * impact);
        let stretch = if sudden { 1.0 } else { 2.0 };
        let age = age.clamp(0.0, gap / stretch);
        let (swerve, swerve_s) = (rate * age, (age * stretch).max(1e-3));
        // An entity at rest has no drift: it was exactly in place until it started to move.
        let drift_s = if at_rest && age > 0.0 { swerve_s } else { gap };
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
