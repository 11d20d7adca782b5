//! Collision trials: a car is launched at a cylinder or at another car.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rapier3d::prelude::{Pose, Rotation, Vector};

use super::driver::Driver;
use super::world::{CarSetup, World};
use super::{CarsError, Drive, Vehicle};
use crate::range::check_range;

const RATE: f64 = 60.0;
/// Seconds from the launch until the car would be level with its target.
const RUN_UP_S: f64 = 2.0;
/// Seconds recorded after that.
const AFTER_IMPACT_S: f64 = 3.0;
/// Targets lie within this many metres of the origin, on each axis.
const SCATTER: f32 = 150.0;

/// What a car is launched at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// A cylinder in its path, met anywhere from head-on to a graze.
    #[default]
    Cylinder,
    /// A cylinder a few decimetres from its path. A car that is turning or sliding may still touch it.
    NearMiss,
    /// A second car, crossing from any direction.
    Car,
}

/// Trials of five seconds, each with a collision after about two. Drivers do not see it coming, let go of the controls
/// when it happens, and drive on a moment later.
#[derive(Clone, Debug)]
pub struct Launches {
    trials: usize,
    seed: u64,
    vehicle: Vehicle,
    target: Target,
}

impl Launches {
    /// This many trials, up to 20,000, of a hatchback against a cylinder.
    pub fn new(trials: usize) -> Self {
        Self { trials, seed: 1, vehicle: Vehicle::default(), target: Target::default() }
    }

    /// Chooses the speeds, angles and drivers.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The kind of every car.
    pub fn vehicle(mut self, vehicle: Vehicle) -> Self {
        self.vehicle = vehicle;
        self
    }

    /// What the car is launched at.
    pub fn target(mut self, target: Target) -> Self {
        self.target = target;
        self
    }

    /// Runs the trials. Each has a world and a clock of its own.
    pub fn simulate(&self) -> Result<Vec<Drive>, CarsError> {
        check_range("number of trials", self.trials as f64, 1.0, 20_000.0)?;
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        Ok((0..self.trials).map(|_| self.trial(&mut random)).collect())
    }

    fn trial(&self, random: &mut ChaCha8Rng) -> Drive {
        let half_width = self.vehicle.spec().half_size.x;
        // Scattered, so that nothing can be learned from the place.
        let place = Vector::new(random.random_range(-SCATTER..SCATTER), 0.0, random.random_range(-SCATTER..SCATTER));
        if self.target == Target::Car {
            let aside = random.random_range(-1.5..1.5) * half_width;
            let setups = [self.arriving(random, place, 0.0), self.arriving(random, place, aside)];
            return World::new(setups).record(RUN_UP_S + AFTER_IMPACT_S, RATE);
        }
        let radius = random.random_range(1.0..2.5);
        let aside = match self.target {
            Target::NearMiss => half_width + radius + random.random_range(0.15..0.5),
            _ => (half_width + radius) * random.random_range(0.0..0.95),
        };
        let side = if random.random() { 1.0 } else { -1.0 };
        let mut world = World::new([self.arriving(random, place, side * aside)]);
        world.add_cylinder(place, radius);
        world.record(RUN_UP_S + AFTER_IMPACT_S, RATE)
    }

    /// A car that, left alone, passes `aside` metres from `place` after the run-up, from a random direction.
    fn arriving(&self, random: &mut ChaCha8Rng, place: Vector, aside: f32) -> CarSetup {
        let spec = self.vehicle.spec();
        let mut setup = CarSetup {
            vehicle: self.vehicle,
            driver: Driver::new(random.random(), spec, f32::INFINITY),
            pose: Pose::IDENTITY,
            speed: spec.top_speed * random.random_range(0.25..1.0),
        };
        // A dry run from the origin finds where this driver goes. A driver steers relative to the car, so the path
        // keeps its shape when the launch is moved and turned.
        let dry_run = World::new([setup.clone()]).record(RUN_UP_S, RATE);
        let end = dry_run.trace.tracks[0].rows.last().expect("a recording starts with a row").state;
        let across = Vector::from(end.velocity.unwrap_or_default()).cross(Vector::Y).normalize_or_zero();
        let target = Vector::from(end.position.map(|metres| metres as f32)).with_y(0.0) + across * aside;
        let rotation = Rotation::from_rotation_y(random.random_range(0.0..TAU));
        setup.pose = Pose::from_parts(place - rotation * target, rotation);
        setup
    }
}
