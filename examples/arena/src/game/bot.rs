//! Plays in place of a person, with keys and a mouse, from what is on its screen.

use std::f32::consts::{PI, TAU};

use forerun::EntityId;
use glam::{Vec2, Vec3, vec2, vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Body, Input, STEP_S, Scene};

/// How quickly the hand brings the aim round, in radians a second.
const AIM_FREQUENCY: f32 = 12.0;
const SIGHT: f32 = 35.0;

pub struct Bot {
    random: ChaCha8Rng,
    /// Where it is going. With none, it rides the truck.
    goal: Option<Vec3>,
    target: Option<EntityId>,
    keys: u8,
    /// Yaw and pitch, their rates, and how far off it means them to be.
    aim: Vec2,
    aim_rate: Vec2,
    aim_error: Vec2,
    steps_to_decision: u32,
    steps_to_shot: u32,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (goal, [aim, aim_rate, aim_error]) = (new_goal(&mut random), [Vec2::ZERO; 3]);
        Self { random, goal, target: None, keys: 0, aim, aim_rate, aim_error, steps_to_decision: 0, steps_to_shot: 0 }
    }

    /// The input for the next step.
    pub fn play(&mut self, me: EntityId, body: Body, scene: &Scene) -> Input {
        let eye = body.eye(scene);
        if self.steps_to_decision == 0 {
            self.choose_target(me, eye, scene);
            self.choose_keys(body, scene);
        }
        self.steps_to_decision -= 1;
        self.steps_to_shot = self.steps_to_shot.saturating_sub(1);

        let target = scene.players.iter().find(|player| Some(player.0) == self.target);
        let ahead = target.map_or(self.goal.unwrap_or(scene.truck).with_y(eye.y), |target| target.1 + Vec3::Y) - eye;
        let wanted = vec2((-ahead.x).atan2(-ahead.z), ahead.y.atan2(ahead.x.hypot(ahead.z))) + self.aim_error;
        let miss = (wanted - self.aim + PI).rem_euclid(Vec2::splat(TAU)) - PI;
        self.aim_rate += (miss * AIM_FREQUENCY - 2.0 * self.aim_rate) * AIM_FREQUENCY * STEP_S;
        self.aim += self.aim_rate * STEP_S;

        let [yaw, pitch] = self.aim.to_array().map(|radians| (radians / Input::ANGLE_UNIT) as i64 as i16);
        let mut input = Input { keys: self.keys, yaw, pitch };
        self.keys &= !Input::JUMP;
        if target.is_some() && !body.is_dead && self.steps_to_shot == 0 && miss.length() < 0.08 {
            input.keys |= Input::FIRE;
            self.steps_to_shot = self.random.random_range(24..48) * if input.holds(Input::LAUNCHER) { 3 } else { 1 };
        }
        input
    }

    fn choose_target(&mut self, me: EntityId, eye: Vec3, scene: &Scene) {
        let in_sight = scene.players.iter().filter_map(|&(id, feet)| {
            let (direction, distance) = (feet + Vec3::Y - eye).normalize_and_length();
            let is_seen = id != me && distance < SIGHT && distance < scene.range(eye, direction);
            is_seen.then_some((id, if Some(id) == self.target { distance / 3.0 } else { distance }))
        });
        self.target = in_sight.min_by(|a, b| a.1.total_cmp(&b.1)).map(|nearest| nearest.0);
        self.aim_error = vec2(self.random.random_range(-0.04..0.04), self.random.random_range(-0.02..0.02));
    }

    fn choose_keys(&mut self, body: Body, scene: &Scene) {
        let (random, here) = (&mut self.random, body.in_world(scene).position);
        let is_stuck = !body.is_riding && !body.is_dead && self.keys & 15 != 0 && body.velocity.length() < 1.0;
        if self.goal.is_some_and(|goal| is_stuck || goal.distance(here) < 3.0) || random.random_bool(0.02) {
            self.goal = new_goal(random);
        }
        let (mut way, distance) = (self.goal.unwrap_or(scene.truck) - here).normalize_and_length();
        let is_boarding = self.goal.is_none() && distance < 8.0;
        if self.target.is_some() && !is_boarding {
            way += way.cross(Vec3::Y) * random.random_range(-1.5..1.5);
        }
        let way = glam::Quat::from_rotation_y(-self.aim.x) * way.normalize_or_zero();
        let is_walking = !(is_boarding && body.is_riding);
        let keys = [
            (Input::FORWARD, is_walking && way.z < -0.38),
            (Input::BACK, is_walking && way.z > 0.38),
            (Input::LEFT, is_walking && way.x < -0.38),
            (Input::RIGHT, is_walking && way.x > 0.38),
            (Input::JUMP, is_walking && (is_stuck || is_boarding || random.random_bool(0.15))),
            (
                Input::LAUNCHER,
                if random.random_bool(0.1) { random.random_bool(0.3) } else { self.keys >= Input::LAUNCHER },
            ),
        ];
        self.keys = keys.iter().filter(|key| key.1).map(|key| key.0).sum();
        self.steps_to_decision = if is_boarding && is_walking { 12 } else { random.random_range(15..55) };
    }
}

fn new_goal(random: &mut impl Rng) -> Option<Vec3> {
    random.random_bool(0.85).then(|| vec3(random.random_range(-36.0..36.0), 0.0, random.random_range(-36.0..36.0)))
}
