//! What a stream shows: cars enough like the profile's for its model to be chosen, and one of each other case.

use forerun::{EntityId, Kind, SendError, Sender, State, Time, ViewerId};
use glam::{DVec3, Quat, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CARS: usize = 24;
const STEP_S: f32 = 1.0 / 60.0;
/// It has no orientation, and an id that needs more than 32 bits.
const BALL: EntityId = EntityId((1 << 40) + 5);
/// It stands on the first car.
const RIDER: EntityId = EntityId(100);
/// It looks around, has extra numbers, stops now and then, and changes owner.
const WALKER: EntityId = EntityId(101);

pub struct Traffic {
    cars: Vec<Car>,
    random: ChaCha8Rng,
}

#[derive(Default)]
struct Car {
    position: DVec3,
    heading: f32,
    speed: f32,
    yaw_rate: f32,
    steering: f32,
    steer: f32,
    throttle: f32,
}

impl Traffic {
    pub fn new() -> Self {
        // The last cars are tens of kilometres out, where a position that passed through an f32 would show.
        let car = |n: usize| Car {
            position: DVec3::new(4.0 * (n * n * n) as f64, 0.45, 20.0 * n as f64),
            heading: n as f32,
            speed: 8.0 + n as f32 / 2.0,
            ..Car::default()
        };
        Self { cars: (0..CARS).map(car).collect(), random: ChaCha8Rng::seed_from_u64(1) }
    }

    /// Moves everything on by a sixtieth of a second, and tells the sender.
    pub fn step(&mut self, frame: i64, now: Time, sender: &mut Sender) -> Result<(), SendError> {
        let mut states = Vec::new();
        for (id, car) in (0..).zip(&mut self.cars) {
            car.drive(&mut self.random);
            states.push((EntityId(id), car.state()));
        }
        let bounce = (now.as_secs() % 1.5 - 0.75).abs();
        states.push((BALL, State::at([3.0 * now.as_secs(), 3.0 - 4.9 * bounce * bounce, 0.0])));
        let State { position: [x, y, z], orientation, .. } = states[0].1;
        states.push((RIDER, State::at([x, y + 1.0, z]).with_orientation(orientation.unwrap_or_default())));
        states.push((WALKER, walker(frame)));

        for (entity, state) in states {
            match (entity.0, frame) {
                (_, 0) | (2, 260) => sender.spawn(now, entity, Kind::UNNAMED, &state)?,
                (1, 150) => sender.teleport(now, entity, &state)?,
                (2, 200) => sender.despawn(now, entity)?,
                (2, 201..260) => {}
                _ => sender.update(now, entity, &state)?,
            }
        }
        match frame {
            60 => sender.set_parent(RIDER, Some(EntityId(0))),
            90 => sender.set_owner(WALKER, Some(ViewerId(7))).map(drop),
            _ => Ok(()),
        }
    }
}

/// Walks for two seconds in every three.
fn walker(frame: i64) -> State {
    let t = (frame / 180 * 120 + (frame % 180).min(120)) as f32 * STEP_S;
    let look = Quat::from_rotation_y(1.3 * t) * Quat::from_rotation_x(0.2 * (t % 2.0 - 1.0));
    let position = Quat::from_rotation_y(0.9 * t) * Vec3::X * 5.0;
    State::at(position.as_dvec3().into()).with_orientation(look.into()).with_extras(&[0.5 * t, t.floor()])
}

impl Car {
    /// A hatchback whose driver taps keys at random.
    fn drive(&mut self, random: &mut impl Rng) {
        if random.random_ratio(1, 40) {
            self.steer = random.random_range(-1..=1) as f32;
        }
        if random.random_ratio(1, 60) || !(6.0..24.0).contains(&self.speed) {
            self.throttle = f32::from(self.speed < random.random_range(12.0..24.0));
        }
        self.steering += (self.steer - self.steering).clamp(-4.0 * STEP_S, 4.0 * STEP_S);
        let full_yaw_rate = (0.23 * self.speed).min(11.0 / self.speed);
        self.yaw_rate += (-self.steering * full_yaw_rate - self.yaw_rate) * 10.0 * STEP_S;
        self.heading += self.yaw_rate * STEP_S;
        let drag = 0.6 + 0.0034 * self.speed * self.speed + 0.15 * self.speed * self.yaw_rate.abs();
        self.speed += (self.throttle * (92.0 / self.speed).min(5.9) - drag) * STEP_S;
        self.position += (self.velocity() * STEP_S).as_dvec3();
    }

    fn velocity(&self) -> Vec3 {
        let slip = 0.004 * self.speed * self.yaw_rate;
        Quat::from_rotation_y(self.heading - slip) * Vec3::NEG_Z * self.speed
    }

    fn state(&self) -> State {
        let lean = Quat::from_rotation_z(-0.003 * self.speed * self.yaw_rate);
        State::at(self.position.into())
            .with_orientation((Quat::from_rotation_y(self.heading) * lean).into())
            .with_velocity(self.velocity().into())
            .with_angular_velocity([0.0, self.yaw_rate, 0.0])
            .with_inputs(&[self.steer, self.throttle, 0.0])
    }
}
