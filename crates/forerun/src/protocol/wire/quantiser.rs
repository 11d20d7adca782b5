//! The absolute grid that updates lie on. Its steps follow the tolerance.

use std::f32::consts::{SQRT_2, TAU};

use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::seams::predict::Parts;
use crate::values::math::{nearest, pitch, yaw};
use crate::values::trigonometry::{atan2, sin_cos};
use crate::values::{Freedom, MAX_EXTRAS, MAX_HINTS, MAX_INPUTS, Motion, Placement, Time};

/// Levels to each doubling of a tolerance.
const LEVELS_PER_OCTAVE: f32 = 4.0;
/// No level is further from zero than this.
pub(crate) const LEVEL_LIMIT: i16 = 80;
/// A fine update divides the steps of the pose by this, and those of the rates by twice it.
const FINE: f32 = 32.0;

/// Each step as a multiple of the tolerance: per second for rates, and per second squared for the acceleration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepRatios {
    /// For the position.
    pub position: f32,
    /// For the velocity.
    pub velocity: f32,
    /// For the acceleration.
    pub acceleration: f32,
    /// For the trend.
    pub trend: f32,
    /// For yaw, pitch and roll, of the angle tolerance.
    pub angle: f32,
    /// For the angular velocity, of the angle tolerance.
    pub spin: f32,
    /// For each input, in its own unit.
    pub inputs: [f32; MAX_INPUTS],
}

impl Default for StepRatios {
    /// Each step costs about half the tolerance over the fifth of a second that an update lasts.
    fn default() -> Self {
        Self {
            position: 0.5,
            velocity: 2.5,
            acceleration: 30.0,
            trend: 10.0,
            angle: 0.4,
            spin: 3.0,
            inputs: [0.25; MAX_INPUTS],
        }
    }
}

impl StepRatios {
    pub(crate) fn is_valid(&self) -> bool {
        let ratios = [self.position, self.velocity, self.acceleration, self.trend, self.angle, self.spin];
        ratios.iter().all(|ratio| (0.01..=1000.0).contains(ratio))
            && self.inputs.iter().all(|step| (1e-6..=1e6).contains(step))
    }
}

/// The level of a tolerance in metres or radians.
pub fn level(tolerance: f32) -> i16 {
    ((libm::log2f(tolerance) * LEVELS_PER_OCTAVE).round() as i16).clamp(-LEVEL_LIMIT, LEVEL_LIMIT)
}

/// The inverse of [`level`].
pub(crate) fn tolerance(level: i16) -> f32 {
    const WITHIN_OCTAVE: [f32; LEVELS_PER_OCTAVE as usize] = [1.0, 1.189_207_1, SQRT_2, 1.681_792_9];
    WITHIN_OCTAVE[level as usize % 4] * f32::from_bits(((127 + (level >> 2)) as u32) << 23)
}

/// A motion in whole steps. Parts that an update leaves out are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Codes {
    pub position: [i64; 3],
    /// Pitch, yaw and roll, for the rotation Ry(yaw) Rx(pitch) Rz(roll). Level things then have exact zeros.
    pub angles: [i32; 3],
    /// About the body's axes, or for a view or an upright thing about its heading's.
    pub spin: [i32; 3],
    pub velocity: [i32; 3],
    pub acceleration: [i32; 3],
    pub trend: [i32; 3],
    pub inputs: [i32; MAX_INPUTS],
    pub hints: [i16; MAX_HINTS],
    pub extras: [i32; MAX_EXTRAS],
}

/// The steps of one update.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub(crate) position: f32,
    pub(crate) velocity: f32,
    pub(crate) acceleration: f32,
    pub(crate) trend: f32,
    pub(crate) spin: f32,
    pub(crate) inputs: [f32; MAX_INPUTS],
    /// Steps in a full turn: a multiple of four, so that right angles are exact.
    pub(crate) per_turn: i32,
}

impl Grid {
    /// The grid for the [`level`]s of a distance and an angle.
    pub fn new(ratios: &StepRatios, levels: [i16; 2], fine: bool) -> Self {
        let [metres, radians] = levels.map(tolerance);
        let (pose, rate) = if fine { (1.0 / FINE, 0.5 / FINE) } else { (1.0, 1.0) };
        let per_quarter = (TAU / 4.0 / (ratios.angle * radians * pose)).clamp(2.0, 250_000.0);
        Self {
            position: ratios.position * metres * pose,
            velocity: ratios.velocity * metres * rate,
            acceleration: ratios.acceleration * metres * rate,
            trend: ratios.trend * metres,
            spin: ratios.spin * radians * rate,
            inputs: ratios.inputs,
            per_turn: 4 * (per_quarter as i32 + i32::from((per_quarter as i32 as f32) < per_quarter)),
        }
    }

    pub(crate) fn angle(&self) -> f32 {
        TAU / self.per_turn as f32
    }

    pub(crate) fn quantise(&self, motion: &Motion, parts: Parts) -> Codes {
        let placement = &motion.placement;
        let angles = self.angles(placement.orientation, motion.freedom);
        let steps = |wanted: bool, vector: Vec3, step: f32| if wanted { whole(vector / step) } else { [0; 3] };
        let spin = self.spin_frame(angles, motion.freedom, || self.orientation(angles)).conjugate()
            * placement.angular_velocity;
        let spin = steps(parts.velocities, spin, self.spin);
        Codes {
            position: (placement.position / f64::from(self.position)).to_array().map(nearest),
            angles,
            spin: std::array::from_fn(|axis| if motion.freedom.allows(axis) { spin[axis] } else { 0 }),
            velocity: steps(parts.velocities, placement.velocity, self.velocity),
            acceleration: steps(parts.acceleration, motion.acceleration, self.acceleration),
            trend: steps(parts.trend, motion.trend, self.trend),
            inputs: std::array::from_fn(|i| {
                if i < parts.inputs.into() { (motion.inputs[i] / self.inputs[i]).round() as i32 } else { 0 }
            }),
            hints: std::array::from_fn(|i| if i < parts.hints.into() { motion.hints[i] } else { 0 }),
            extras: [0; MAX_EXTRAS],
        }
    }

    pub(crate) fn restore(&self, codes: &Codes, time: Time, freedom: Freedom) -> Motion {
        let orientation = self.orientation(codes.angles);
        let placement = Placement {
            position: self.point(codes.position),
            orientation,
            velocity: vector(codes.velocity) * self.velocity,
            angular_velocity: self.spin_frame(codes.angles, freedom, || orientation) * (vector(codes.spin) * self.spin),
        };
        Motion {
            time,
            placement,
            acceleration: vector(codes.acceleration) * self.acceleration,
            trend: vector(codes.trend) * self.trend,
            inputs: std::array::from_fn(|i| codes.inputs[i] as f32 * self.inputs[i]),
            hints: codes.hints,
            freedom,
            step_sizes: [self.position, self.angle()],
            variant: 0,
        }
    }

    pub(crate) fn point(&self, codes: [i64; 3]) -> DVec3 {
        DVec3::from(codes.map(|code| code as f64)) * f64::from(self.position)
    }

    pub(crate) fn angles(&self, orientation: Quat, freedom: Freedom) -> [i32; 3] {
        let steps = |angle: f32| self.wrap(nearest(angle / self.angle()));
        let mut angles = [0; 3];
        if freedom >= Freedom::Yaw {
            angles[1] = steps(yaw(orientation));
        }
        if freedom >= Freedom::Look {
            angles[0] = steps(pitch(orientation));
        }
        if freedom == Freedom::Full {
            angles[2] = steps(self.roll(angles, orientation));
        }
        angles
    }

    /// The roll that the pitch and yaw of `angles` leave of `orientation`. Near the poles it makes up for them.
    pub(crate) fn roll(&self, angles: [i32; 3], orientation: Quat) -> f32 {
        let rest = self.orientation([angles[0], angles[1], 0]).conjugate() * orientation;
        let rest = if rest.w < 0.0 { -rest } else { rest };
        2.0 * atan2(rest.z, rest.w)
    }

    pub(crate) fn orientation(&self, angles: [i32; 3]) -> Quat {
        let half_step = self.angle() / 2.0;
        let half = |axis: usize| sin_cos(angles[axis] as f32 * half_step);
        let (sin_y, cos_y) = half(1);
        if angles[0] | angles[2] == 0 {
            return Quat::from_xyzw(0.0, sin_y, 0.0, cos_y);
        }
        let ((sin_x, cos_x), (sin_z, cos_z)) = (half(0), half(2));
        let [x, y, z, w] = [cos_y * sin_x, sin_y * cos_x, -sin_y * sin_x, cos_y * cos_x];
        Quat::from_xyzw(x * cos_z + y * sin_z, y * cos_z - x * sin_z, z * cos_z + w * sin_z, w * cos_z - z * sin_z)
    }

    /// `body` gives the orientation of these angles.
    pub(crate) fn spin_frame(&self, angles: [i32; 3], freedom: Freedom, body: impl FnOnce() -> Quat) -> Quat {
        match freedom {
            Freedom::None | Freedom::Yaw => Quat::IDENTITY,
            Freedom::Look => self.orientation([0, angles[1], 0]),
            Freedom::Full => body(),
        }
    }

    /// The same angle, from minus half a turn up to but not including half a turn.
    pub(crate) fn wrap(&self, steps: i64) -> i32 {
        let turn = i64::from(self.per_turn);
        // Most are in range already, and division is slow.
        if (-turn / 2..turn / 2).contains(&steps) {
            steps as i32
        } else {
            (steps.wrapping_add(turn / 2).rem_euclid(turn) - turn / 2) as i32
        }
    }
}

impl Freedom {
    /// Whether it has rotation about X (pitch), Y (yaw) or Z (roll).
    pub(crate) fn allows(self, axis: usize) -> bool {
        self >= [Self::Look, Self::Yaw, Self::Full][axis]
    }
}

pub(crate) fn whole(steps: Vec3) -> [i32; 3] {
    steps.to_array().map(|steps| nearest(steps).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

pub(crate) fn vector(codes: [i32; 3]) -> Vec3 {
    Vec3::from(codes.map(|code| code as f32))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::values::math::{rotation, rotation_between};

    fn grids() -> impl Iterator<Item = Grid> {
        let grid = |(tolerance, fine)| Grid::new(&StepRatios::default(), [level(tolerance); 2], fine);
        [(0.01, false), (0.1, false), (0.1, true), (0.5, false)].into_iter().map(grid)
    }

    #[test]
    fn every_code_round_trips_within_half_a_step_for_both_signs() {
        let parts = Parts::VELOCITIES.with_acceleration().with_trend().with_inputs(1);
        for grid in grids() {
            for (code, nudge) in (-400..=400).flat_map(|code| [-0.49, 0.0, 0.49].map(|nudge| (code, nudge))) {
                let steps = Vec3::splat(code as f32 + nudge);
                let placement = Placement {
                    position: (steps * grid.position).as_dvec3(),
                    velocity: steps * grid.velocity,
                    angular_velocity: steps * grid.spin,
                    orientation: rotation(Vec3::Y * steps.y * grid.angle()),
                };
                let (acceleration, trend) = (steps * grid.acceleration, steps * grid.trend);
                let inputs = grid.inputs.map(|step| steps.x * step);
                let motion =
                    Motion { placement, acceleration, trend, inputs, freedom: Freedom::Yaw, ..Motion::default() };
                let codes = grid.quantise(&motion, parts);
                assert_eq!(codes.position, [i64::from(code); 3]);
                assert_eq!([codes.velocity, codes.acceleration, codes.trend], [[code; 3]; 3]);
                assert_eq!((codes.spin, codes.inputs[0]), ([0, code, 0], code));
                assert_eq!(codes.angles, [0, grid.wrap(code.into()), 0]);
                assert_eq!(grid.quantise(&grid.restore(&codes, Time::ZERO, Freedom::Yaw), parts), codes);
            }
        }
    }

    #[test]
    fn any_orientation_comes_back_within_a_step_even_at_the_poles() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        for grid in grids() {
            for round in 0..3000 {
                let mut angle = || random.random_range(-3.2..3.2_f32);
                let pitch = if round % 2 == 0 { angle() } else { TAU / 4.0 + angle() * angle().powi(4) * 1e-5 };
                let orientation = rotation(Vec3::Y * angle()) * rotation(Vec3::X * pitch) * rotation(Vec3::Z * angle());
                let restored = grid.orientation(grid.angles(orientation, Freedom::Full));
                assert!(rotation_between(orientation, restored).length() <= grid.angle() + 2e-3);
            }
        }
    }
}
