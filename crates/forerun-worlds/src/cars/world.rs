//! Steps cars and cylinders on flat ground, and records them.

use forerun::{State, Time};
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};
use rapier3d::prelude::*;

use super::driver::{CarState, Driver, Hazard};
use super::vehicle::{Car, Controls};
use super::{Cylinder, Drive, Vehicle};

/// The physics runs at least this often, and a whole number of times for each row.
const MIN_STEPS_PER_SECOND: f64 = 120.0;
const CYLINDER_HEIGHT: f32 = 4.0;

/// How one car enters the world.
#[derive(Clone)]
pub(super) struct CarSetup {
    pub vehicle: Vehicle,
    pub driver: Driver,
    /// On the ground.
    pub pose: Pose,
    pub speed: f32,
}

struct DrivenCar {
    car: Car,
    driver: Driver,
    controls: Controls,
    rows: Vec<Row>,
    contacts: Vec<Row>,
}

pub(super) struct World {
    physics: PhysicsWorld,
    ground: ColliderHandle,
    driven_cars: Vec<DrivenCar>,
    cylinders: Vec<Cylinder>,
    /// Whether drivers see cylinders and other cars.
    has_avoidance: bool,
}

impl World {
    pub fn new(setups: impl IntoIterator<Item = CarSetup>) -> Self {
        let mut physics = PhysicsWorld::new();
        physics.gravity = Vector::ZERO;
        let slab = ColliderBuilder::cuboid(2000.0, 1.0, 2000.0).translation(Vector::NEG_Y);
        let ground = physics.insert_collider(slab, None);
        let driven = |setup: CarSetup| DrivenCar {
            car: Car::new(&mut physics, setup.vehicle, setup.pose, setup.speed),
            driver: setup.driver,
            controls: Controls::default(),
            rows: Vec::new(),
            contacts: Vec::new(),
        };
        let driven_cars = setups.into_iter().map(driven).collect();
        Self { physics, ground, driven_cars, cylinders: Vec::new(), has_avoidance: false }
    }

    pub fn with_avoidance(mut self) -> Self {
        self.has_avoidance = true;
        self
    }

    pub fn add_cylinder(&mut self, place: Vector, radius: f32) {
        let shape = ColliderBuilder::cylinder(CYLINDER_HEIGHT / 2.0, radius).friction(0.3).restitution(0.25);
        self.physics.insert_collider(shape.translation(place.with_y(CYLINDER_HEIGHT / 2.0)), None);
        self.cylinders.push(Cylinder { base: [place.x.into(), 0.0, place.z.into()], radius, height: CYLINDER_HEIGHT });
    }

    /// Runs for `seconds`, recording `rate` rows a second.
    pub fn record(mut self, seconds: f64, rate: f64) -> Drive {
        let steps_per_row = (MIN_STEPS_PER_SECOND / rate).ceil() as u64;
        let step = 1.0 / (rate * steps_per_row as f64);
        self.physics.integration_parameters.dt = step as f32;
        // The wheels' rays find the ground only once it is in the broad phase.
        self.physics.detect_collisions(&(), &());
        for count in 0..=(seconds * rate).floor() as u64 * steps_per_row {
            let now = count as f64 * step;
            self.take_controls(now as f32);
            if count % steps_per_row == 0 {
                self.record_rows(Time::from_secs(now));
            }
            for driven in &mut self.driven_cars {
                driven.car.drive(&mut self.physics, driven.controls, self.ground);
            }
            self.physics.step();
            self.record_contacts(Time::from_secs(now));
        }
        self.into_drive()
    }

    fn take_controls(&mut self, now: f32) {
        let state = |driven: &DrivenCar| {
            let body = &self.physics.bodies[driven.car.body];
            let (position, rotation) = (body.translation(), *body.rotation());
            CarState { position, rotation, velocity: body.linvel(), yaw_rate: body.angvel().y }
        };
        let states: Vec<CarState> = self.driven_cars.iter().map(state).collect();
        for (driven, &state) in self.driven_cars.iter_mut().zip(&states) {
            let cylinders = self.cylinders.iter().map(|cylinder| Hazard {
                position: cylinder.base.map(|metres| metres as f32).into(),
                radius: cylinder.radius,
            });
            let cars = states.iter().map(|other| Hazard { position: other.position, radius: 1.5 });
            let hazards = cylinders.chain(cars).take_while(|_| self.has_avoidance);
            driven.controls = driven.driver.controls(now, self.physics.integration_parameters.dt, state, hazards);
        }
    }

    fn record_rows(&mut self, time: Time) {
        for driven in &mut self.driven_cars {
            let (body, controls) = (&self.physics.bodies[driven.car.body], driven.controls);
            let state = State::at(body.translation().to_array().map(f64::from))
                .with_orientation(body.rotation().to_array())
                .with_velocity(body.linvel().to_array())
                .with_angular_velocity(body.angvel().to_array())
                .with_inputs(&[controls.steer, controls.throttle, f32::from(controls.handbrake)]);
            driven.rows.push(Row { time, state });
        }
    }

    /// `time` is the start of the step just taken, which is when its contacts were found.
    fn record_contacts(&mut self, time: Time) {
        for driven in &mut self.driven_cars {
            let pairs = self.physics.contact_pairs_with(driven.car.collider);
            let pairs = pairs.filter(|pair| pair.collider1 != self.ground && pair.collider2 != self.ground);
            let hardest = pairs.max_by(|a, b| a.total_impulse_magnitude().total_cmp(&b.total_impulse_magnitude()));
            let Some(pair) = hardest.filter(|pair| pair.total_impulse_magnitude() > 0.0) else { continue };
            let Some((manifold, contact)) = pair.find_deepest_contact() else { continue };
            let (local, normal) = if pair.collider1 == driven.car.collider {
                (contact.local_p1, -manifold.data.normal)
            } else {
                (contact.local_p2, manifold.data.normal)
            };
            let body = &self.physics.bodies[driven.car.body];
            let moved = body.linvel() * self.physics.integration_parameters.dt;
            let point = self.physics.colliders[driven.car.collider].position() * local - moved;
            let state = State::at(point.to_array().map(f64::from)).with_velocity(normal.to_array());
            driven.contacts.push(Row { time, state });
            if pair.total_impulse_magnitude() > body.mass() {
                driven.driver.react_to_crash(time.as_secs() as f32);
            }
        }
    }

    fn into_drive(self) -> Drive {
        let (mut cars, mut contacts) = (Vec::new(), Vec::new());
        for (index, driven) in self.driven_cars.into_iter().enumerate() {
            let name = format!("car{}", index + 1);
            if !driven.contacts.is_empty() {
                contacts.push(Track::new(&name, driven.contacts));
            }
            cars.push(Track::new(name, driven.rows).with_kind(driven.car.vehicle.name()));
        }
        let mut contact_columns = Columns::default();
        contact_columns.velocity = true;
        let mut columns = contact_columns.clone();
        columns.orientation = OrientationColumns::Quaternion;
        columns.angular_velocity = true;
        columns.inputs = ["steer", "throttle", "handbrake"].map(String::from).into();
        Drive {
            trace: Trace::new(columns, cars),
            contacts: Trace::new(contact_columns, contacts),
            cylinders: self.cylinders,
        }
    }
}
