//! A simulated car, which steers and changes speed at random a couple of times a second.

use forerun::State;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

#[derive(Clone)]
pub struct Car {
    position: [f64; 3],
    yaw: f32,
    yaw_rate: f32,
    speed: f32,
    steer: f32,
    throttle: f32,
}

impl Car {
    pub fn new(field: f64, random: &mut ChaCha8Rng) -> Self {
        let position = [random.random_range(0.0..field), 0.5, random.random_range(0.0..field)];
        Self { position, yaw: random.random_range(-3.1..3.1), yaw_rate: 0.0, speed: 15.0, steer: 0.0, throttle: 0.0 }
    }

    pub fn drive(&mut self, seconds: f32, field: f64, random: &mut ChaCha8Rng) -> State {
        if seconds == 0.0 || random.random_bool(2.0 * f64::from(seconds)) {
            (self.steer, self.throttle) = (random.random_range(-1.0..1.0), random.random_range(-1.0..1.0));
        }
        // One that has left the field turns until it faces the middle, so that the crowd does not thin out.
        let [x, z] = [0, 2].map(|axis| (self.position[axis] / field - 0.5) as f32);
        if x.abs().max(z.abs()) > 0.5 && x * self.yaw.sin() + z * self.yaw.cos() < 0.3 {
            self.steer = 1.0;
        }
        self.yaw_rate += (self.steer - self.yaw_rate) * 8.0 * seconds;
        self.speed += (6.0 * self.throttle + 0.5 * (15.0 - self.speed)) * seconds;
        self.yaw += self.yaw_rate * seconds;
        let velocity = [-self.yaw.sin() * self.speed, 0.0, -self.yaw.cos() * self.speed];
        self.position = std::array::from_fn(|axis| self.position[axis] + f64::from(velocity[axis] * seconds));
        State::at(self.position)
            .with_orientation([0.0, (self.yaw / 2.0).sin(), 0.0, (self.yaw / 2.0).cos()])
            .with_velocity(velocity)
            .with_angular_velocity([0.0, self.yaw_rate, 0.0])
            .with_inputs(&[self.steer, self.throttle])
    }
}
