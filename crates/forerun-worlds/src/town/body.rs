//! How an avatar moves under a player's control: it has no inertia, turns in bursts, and slides along walls.

use forerun::State;
use glam::{DQuat, DVec2};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::streets::Streets;

/// Metres a second. These and the jump are typical of an MMO.
pub(super) const WALK: f64 = 2.3;
pub(super) const RUN: f64 = 6.4;
const JUMP_SPEED: f64 = 7.3;
const GRAVITY: f64 = 17.6;

/// One player's habits at the controls.
#[derive(Clone, Copy, Debug)]
pub(super) struct ControlStyle {
    /// Radians a second while turning.
    turn_rate: f64,
    /// Radians off course before the player corrects it.
    dead_zone: f64,
    /// The standard deviation of a correction, in radians.
    aim_error: f64,
    jumps_per_second: f64,
}

impl ControlStyle {
    /// An NPC steers exactly, and never jumps.
    pub const SCRIPTED: Self = Self { turn_rate: 8.0, dead_zone: 0.01, aim_error: 0.0, jumps_per_second: 0.0 };

    /// A third of players turn with keys, slowly and seldom. The rest use the mouse.
    pub fn human(random: &mut ChaCha8Rng) -> Self {
        let jumps_per_second = if random.random_bool(0.25) { random.random_range(0.03..0.2) } else { 0.0 };
        if random.random_bool(1.0 / 3.0) {
            let dead_zone = random.random_range(0.2..0.35);
            Self { turn_rate: std::f64::consts::PI, dead_zone, aim_error: 0.1, jumps_per_second }
        } else {
            let (turn_rate, dead_zone) = (random.random_range(3.5..7.0), random.random_range(0.06..0.2));
            Self { turn_rate, dead_zone, aim_error: 0.06, jumps_per_second }
        }
    }
}

/// What the player wants in this tick.
#[derive(Clone, Copy, Debug)]
pub(super) enum Intent {
    Stand,
    Face(DVec2),
    Go { to: DVec2, speed: f64 },
}

/// An avatar in the world. Ground vectors are `(x, z)`.
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub position: DVec2,
    facing: DVec2,
    velocity: DVec2,
    height: f64,
    vertical_speed: f64,
    style: ControlStyle,
    /// What is left of the turn that the player has begun, in radians.
    turning: f64,
    street: usize,
}

impl Body {
    pub fn new(position: DVec2, facing: DVec2, style: ControlStyle) -> Self {
        Self {
            position,
            facing,
            velocity: DVec2::ZERO,
            height: 0.0,
            vertical_speed: 0.0,
            style,
            turning: 0.0,
            street: 0,
        }
    }

    pub fn advance(&mut self, intent: Intent, seconds: f64, streets: &Streets, random: &mut ChaCha8Rng) {
        let speed = match intent {
            Intent::Stand => 0.0,
            Intent::Face(point) => {
                self.turn_towards(point, seconds, random);
                0.0
            }
            Intent::Go { to, speed } => {
                let off_course = self.turn_towards(to, seconds, random);
                // A point inside the turning circle cannot be reached without stopping to turn.
                let circle = 2.0 * speed / self.style.turn_rate;
                let must_stop = off_course.abs() > 2.0 || self.position.distance(to) < circle * off_course.sin().abs();
                if must_stop { 0.0 } else { speed }
            }
        };
        // In the air the keys do nothing.
        if self.height == 0.0 {
            self.velocity = self.facing * speed;
            if speed > 0.0 && random.random::<f64>() < self.style.jumps_per_second * seconds {
                self.vertical_speed = JUMP_SPEED;
            }
        }
        self.height = (self.height + (self.vertical_speed - GRAVITY * seconds / 2.0) * seconds).max(0.0);
        self.vertical_speed = if self.height > 0.0 { self.vertical_speed - GRAVITY * seconds } else { 0.0 };

        let reached = streets.walk(self.position, self.position + self.velocity * seconds, &mut self.street);
        self.velocity = (reached - self.position) / seconds;
        self.position = reached;
    }

    /// Returns how far off course the avatar was, in radians.
    fn turn_towards(&mut self, point: DVec2, seconds: f64, random: &mut ChaCha8Rng) -> f64 {
        let off_course = self.facing.angle_to((point - self.position).normalize_or(self.facing));
        if self.turning == 0.0 && off_course.abs() > self.style.dead_zone {
            self.turning = off_course + self.style.aim_error * random.sample::<f64, _>(StandardNormal);
        }
        let most = self.style.turn_rate * seconds;
        let turn = self.turning.clamp(-most, most);
        self.turning -= turn;
        self.facing = DVec2::from_angle(turn).rotate(self.facing).normalize();
        off_course
    }

    pub fn state(&self) -> State {
        let yaw = (-self.facing.x).atan2(-self.facing.y);
        State::at([self.position.x, self.height, self.position.y])
            .with_orientation(DQuat::from_rotation_y(yaw).as_quat().to_array())
            .with_velocity([self.velocity.x as f32, self.vertical_speed as f32, self.velocity.y as f32])
    }
}
