//! The kinds of vehicle, and how controls become forces at the wheels.

use std::str::FromStr;

use rapier3d::control::{DynamicRayCastVehicleController, WheelTuning};
use rapier3d::prelude::*;

use super::CarsError;

pub(super) const GRAVITY: f32 = 9.81;
const WHEEL_RADIUS: f32 = 0.33;
const SUSPENSION_LENGTH: f32 = 0.3;
/// How far the suspension's mounts are above the centre of mass.
const MOUNT_HEIGHT: f32 = 0.1;
/// The most that the steering can change in a second, where 1 is from centre to full lock. It turns a key press into a
/// ramp, as games do.
const STEERING_RATE: f32 = 4.0;

/// A kind of vehicle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vehicle {
    /// 1.2 t, front-wheel drive, up to 30 m/s.
    #[default]
    Hatchback,
    /// 1.4 t, rear-wheel drive, up to 42 m/s, with more grip.
    Sports,
    /// 4.5 t, soft and slow, up to 22 m/s.
    Truck,
}

/// In kilograms, metres, seconds and watts.
#[derive(Clone, Copy)]
pub(super) struct VehicleSpec {
    mass: f32,
    pub half_size: Vector,
    wheelbase: f32,
    power: f32,
    pub top_speed: f32,
    /// The tyres' coefficient of friction.
    pub grip: f32,
    /// The front axle's share of the engine's force.
    front_drive: f32,
    /// Each wheel's suspension stiffness, per unit of mass.
    stiffness: f32,
}

impl Vehicle {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Hatchback, Self::Sports, Self::Truck];

    /// The name in a trace's `kind` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hatchback => "hatchback",
            Self::Sports => "sports",
            Self::Truck => "truck",
        }
    }

    /// Half the body's width and half its length, in metres.
    pub fn half_footprint(self) -> [f32; 2] {
        let half_size = self.spec().half_size;
        [half_size.x, half_size.z]
    }

    pub(super) fn spec(self) -> VehicleSpec {
        let (mass, half_size, wheelbase, power, top_speed, grip, front_drive, stiffness) = match self {
            Self::Hatchback => (1200.0, [0.9, 0.4, 2.0], 2.6, 110e3, 30.0, 1.2, 1.0, 30.0),
            Self::Sports => (1400.0, [0.95, 0.35, 2.25], 2.7, 260e3, 42.0, 1.5, 0.0, 45.0),
            Self::Truck => (4500.0, [1.15, 0.45, 3.0], 3.9, 220e3, 22.0, 0.85, 0.4, 22.0),
        };
        VehicleSpec { mass, half_size: half_size.into(), wheelbase, power, top_speed, grip, front_drive, stiffness }
    }
}

impl FromStr for Vehicle {
    type Err = CarsError;

    fn from_str(name: &str) -> Result<Self, CarsError> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| CarsError::UnknownVehicle(name.into()))
    }
}

impl VehicleSpec {
    /// The height of the centre of mass at rest.
    pub fn ride_height(&self) -> f32 {
        WHEEL_RADIUS + SUSPENSION_LENGTH - GRAVITY / (4.0 * self.stiffness) - MOUNT_HEIGHT
    }

    /// Roughly how fast the car turns at full steering, in radians a second.
    pub fn full_yaw_rate(&self, speed: f32) -> f32 {
        speed * self.max_steering_angle(speed) / self.wheelbase
    }

    /// The wheels' angle at full steering. It narrows with speed, to a little more than the tyres can hold.
    fn max_steering_angle(&self, speed: f32) -> f32 {
        (0.02 + 1.1 * self.wheelbase * self.grip * GRAVITY / (speed * speed).max(1.0)).min(0.6)
    }
}

/// What a player holds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Controls {
    /// -1 (left) to 1 (right).
    pub steer: f32,
    /// -1 (brake, then reverse) to 1.
    pub throttle: f32,
    pub handbrake: bool,
}

/// One vehicle in a physics world.
pub(super) struct Car {
    pub vehicle: Vehicle,
    pub body: RigidBodyHandle,
    pub collider: ColliderHandle,
    wheels: DynamicRayCastVehicleController,
    /// Follows [`Controls::steer`] at [`STEERING_RATE`].
    steering: f32,
}

impl Car {
    /// `pose` is on the ground. The car starts rolling straight ahead at `speed`.
    pub fn new(physics: &mut PhysicsWorld, vehicle: Vehicle, pose: Pose, speed: f32) -> Self {
        let spec = vehicle.spec();
        let half = spec.half_size;
        let squared = half * half;
        let inertia = Vector::new(squared.y + squared.z, squared.x + squared.z, squared.x + squared.y) / 3.0;
        // The mass sits low in the body, so that a crash spins the car and seldom rolls it.
        let lift = Vector::Y * half.y * 0.5;
        let (body, collider) = physics.insert(
            RigidBodyBuilder::dynamic()
                .pose(Pose::from_parts(pose.translation + Vector::Y * spec.ride_height(), pose.rotation))
                .linvel(pose.rotation * Vector::NEG_Z * speed)
                .can_sleep(false),
            ColliderBuilder::cuboid(half.x, half.y, half.z)
                .translation(lift)
                .mass_properties(MassProperties::new(-lift, spec.mass, inertia * spec.mass))
                .friction(0.3)
                .restitution(0.25),
        );
        let damping = 0.55 * spec.stiffness.sqrt();
        let tuning = WheelTuning {
            suspension_stiffness: spec.stiffness,
            suspension_compression: damping,
            suspension_damping: damping,
            max_suspension_travel: SUSPENSION_LENGTH,
            max_suspension_force: 2.0 * spec.mass * GRAVITY,
            ..WheelTuning::default()
        };
        let mut wheels = DynamicRayCastVehicleController::new(body);
        for [side, end] in [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]] {
            let mount = Vector::new(side * (half.x - 0.1), MOUNT_HEIGHT, end * spec.wheelbase / 2.0);
            wheels.add_wheel(mount, Vector::NEG_Y, Vector::X, SUSPENSION_LENGTH, WHEEL_RADIUS, &tuning);
        }
        Self { vehicle, body, collider, wheels, steering: 0.0 }
    }

    /// Applies one step's forces from the wheels, the air and gravity.
    pub fn drive(&mut self, physics: &mut PhysicsWorld, controls: Controls, ground: ColliderHandle) {
        let (spec, step) = (self.vehicle.spec(), physics.integration_parameters.dt);
        let body = &physics.bodies[self.body];
        let velocity = body.linvel();
        let (speed, ahead) = (velocity.length(), velocity.dot(*body.rotation() * Vector::NEG_Z));
        self.steering += (controls.steer - self.steering).clamp(-STEERING_RATE * step, STEERING_RATE * step);

        let weight = spec.mass * GRAVITY;
        let is_braking = controls.throttle * ahead < 0.0 && ahead.abs() > 0.5;
        let pull = (spec.power / speed.max(1.0)).min(0.5 * spec.grip * weight);
        let engine = if is_braking || ahead < -8.0 { 0.0 } else { controls.throttle * pull };
        let brake = weight * if is_braking { 0.8 * spec.grip * controls.throttle.abs() } else { 0.06 };
        for (index, wheel) in self.wheels.wheels_mut().iter_mut().enumerate() {
            let is_front = index < 2;
            let is_locked = controls.handbrake && !is_front;
            let (drive, braking, grip, cornering) =
                if is_front { (spec.front_drive, 0.65, 1.0, 5.0) } else { (1.0 - spec.front_drive, 0.35, 1.25, 7.5) };
            wheel.steering = if is_front { -self.steering * spec.max_steering_angle(speed) } else { 0.0 };
            wheel.engine_force = if is_locked { 0.0 } else { engine * drive / 2.0 };
            wheel.brake = step * if is_locked { 0.15 * weight } else { brake * braking / 2.0 };
            wheel.friction_slip = spec.grip * if is_locked { 0.5 } else { grip };
            // Rapier removes a share of the sideways speed in each step. Dividing by the speed makes the force
            // follow the slip angle, as a tyre's does.
            wheel.side_friction_stiffness = cornering * spec.grip * 120.0 * step / speed.max(8.0);
        }
        let is_ground = |collider: ColliderHandle, _: &Collider| collider == ground;
        let queries = physics.broad_phase.as_query_pipeline_mut(
            physics.narrow_phase.query_dispatcher(),
            &mut physics.bodies,
            &mut physics.colliders,
            QueryFilter::default().predicate(&is_ground),
        );
        self.wheels.update_vehicle(step, queries);

        // Gravity is applied here as an impulse, as the suspension's force is. With rapier's own gravity, a car at rest
        // would report a downward velocity.
        let drag = spec.power / (spec.top_speed * spec.top_speed * spec.top_speed);
        let force = Vector::NEG_Y * weight - velocity * speed * drag;
        physics.bodies[self.body].apply_impulse(force * step, true);
    }
}
