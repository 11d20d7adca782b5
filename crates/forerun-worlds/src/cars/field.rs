//! Free driving on an open field.

use std::f32::consts::TAU;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rapier3d::prelude::{Pose, Rotation, Vector};

use super::driver::Driver;
use super::world::{CarSetup, World};
use super::{CarsError, Drive, Vehicle};
use crate::range::{MAX_ROWS, check_range};

/// Cars and cylinders start on distinct squares of this side, in metres.
const SQUARE: f32 = 16.0;

/// Cars that roam a flat field, each with a driver of its own. The same settings give the same recording.
#[derive(Clone, Debug)]
pub struct Cars {
    cars: usize,
    duration: Duration,
    seed: u64,
    rate: f64,
    vehicles: Vec<Vehicle>,
    obstacles: usize,
}

impl Default for Cars {
    fn default() -> Self {
        let duration = Duration::from_secs(120);
        Self { cars: 8, duration, seed: 1, rate: 60.0, vehicles: vec![Vehicle::default()], obstacles: 0 }
    }
}

impl Cars {
    /// Eight hatchbacks for two minutes at 60 rows a second, with no obstacles.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many cars, from 1 to 1,000. The field grows with their number.
    pub fn cars(mut self, cars: usize) -> Self {
        self.cars = cars;
        self
    }

    /// How long they drive, up to two hours.
    pub fn duration(mut self, duration: Duration) -> Self {
        self.duration = duration;
        self
    }

    /// Chooses the drivers, their routes and the obstacles' places.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Rows a second for each car, from 1 to 240.
    pub fn rate(mut self, rate: f64) -> Self {
        self.rate = rate;
        self
    }

    /// The kinds of vehicle, dealt to the cars in turn.
    pub fn vehicles(mut self, vehicles: &[Vehicle]) -> Self {
        self.vehicles = vehicles.to_vec();
        self
    }

    /// How many cylinders stand on the field, up to 1,000. Drivers steer round them when they are paying attention.
    pub fn obstacles(mut self, obstacles: usize) -> Self {
        self.obstacles = obstacles;
        self
    }

    /// Runs the simulation.
    pub fn simulate(&self) -> Result<Drive, CarsError> {
        let seconds = self.duration.as_secs_f64();
        check_range("number of cars", self.cars as f64, 1.0, 1000.0)?;
        check_range("duration in seconds", seconds, 0.1, 7200.0)?;
        check_range("rate in rows a second", self.rate, 1.0, 240.0)?;
        check_range("number of kinds of vehicle", self.vehicles.len() as f64, 1.0, 1000.0)?;
        check_range("number of obstacles", self.obstacles as f64, 0.0, 1000.0)?;
        check_range("number of rows", (self.cars as f64 * seconds * self.rate).ceil(), 1.0, MAX_ROWS)?;

        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let range = (50.0 * (self.cars as f32).sqrt()).max(12.0 * (self.obstacles as f32).sqrt()).max(220.0);
        let side = (1.6 * range / SQUARE) as usize;
        let squares = rand::seq::index::sample(&mut random, side * side, self.cars + self.obstacles);
        let along = |square: usize| (square as f32 - side as f32 / 2.0) * SQUARE;
        let mut places = squares.iter().map(|square| Vector::new(along(square % side), 0.0, along(square / side)));

        let setups = self.vehicles.iter().cycle().take(self.cars).zip(&mut places).map(|(&vehicle, place)| CarSetup {
            vehicle,
            driver: Driver::new(random.random(), vehicle.spec(), range),
            pose: Pose::from_parts(place, Rotation::from_rotation_y(random.random_range(0.0..TAU))),
            speed: 0.0,
        });
        let mut world = World::new(setups).with_avoidance();
        for place in places {
            world.add_cylinder(place, random.random_range(0.8..3.0));
        }
        Ok(world.record(seconds, self.rate))
    }
}
