//! How a player moves. The server runs this to decide, and a client runs it to predict.

use forerun::State;
use glam::{Quat, Vec3, vec3};

use super::STEP_S;
use super::scene::{BODY, Block, DECK, Scene};

/// In metres a second.
const RUN: f32 = 6.0;
const JUMP: f32 = 7.0;
/// In metres a second squared.
const GRAVITY: f32 = 20.0;
const GRIP: f32 = 40.0;
const AIR_CONTROL: f32 = 8.0;
const EYE: Vec3 = vec3(0.0, 1.6, 0.0);

/// A player's controls in one step. They are whole numbers, so both ends work from the same ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Input {
    pub keys: u8,
    pub yaw: i16,
    pub pitch: i16,
}

impl Input {
    pub const FORWARD: u8 = 1;
    pub const BACK: u8 = 2;
    pub const LEFT: u8 = 4;
    pub const RIGHT: u8 = 8;
    pub const JUMP: u8 = 16;
    pub const FIRE: u8 = 32;
    /// The rocket launcher is in hand, and not the rifle.
    pub const LAUNCHER: u8 = 64;
    /// Radians in one unit of yaw or pitch.
    pub const ANGLE_UNIT: f32 = std::f32::consts::TAU / 65_536.0;

    pub fn holds(self, key: u8) -> bool {
        self.keys & key != 0
    }

    pub fn facing(self) -> Quat {
        Quat::from_rotation_y(f32::from(self.yaw) * Self::ANGLE_UNIT)
    }

    pub fn aim(self) -> Vec3 {
        self.facing() * Quat::from_rotation_x(f32::from(self.pitch) * Self::ANGLE_UNIT) * Vec3::NEG_Z
    }

    fn heading(self) -> Vec3 {
        let axis = |more, less| f32::from(self.holds(more)) - f32::from(self.holds(less));
        self.facing() * vec3(axis(Self::RIGHT, Self::LEFT), 0.0, axis(Self::BACK, Self::FORWARD)).normalize_or_zero()
    }
}

/// All that the next step of a player's motion depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// A rider's are in the truck's frame, so a client can predict them without knowing where the truck is now.
    pub position: Vec3,
    pub velocity: Vec3,
    pub is_riding: bool,
    pub is_airborne: bool,
    pub is_dead: bool,
}

impl Body {
    pub fn step(&mut self, input: Input, scene: &Scene) {
        let input = if self.is_dead { Input::default() } else { input };
        let to_truck = scene.truck_rotation.inverse();
        let heading = if self.is_riding { to_truck * input.heading() } else { input.heading() };
        let grip = if self.is_airborne { AIR_CONTROL } else { GRIP };
        self.velocity += (heading * RUN - self.velocity).with_y(0.0).clamp_length_max(grip * STEP_S);
        if input.holds(Input::JUMP) && !self.is_airborne {
            self.velocity.y = JUMP;
        }
        self.velocity.y -= GRAVITY * STEP_S;
        self.position += self.velocity * STEP_S;
        self.is_airborne = true;

        let mut aboard = *self;
        if !self.is_riding {
            (aboard.position, aboard.velocity) = (to_truck * (self.position - scene.truck), to_truck * self.velocity);
            aboard.is_riding = true;
        }
        if aboard.collide(DECK) || self.is_riding {
            *self = if aboard.is_airborne { aboard.in_world(scene) } else { aboard };
        }
        if !self.is_riding {
            scene.blocks().for_each(|block| _ = self.collide(block));
        }
    }

    /// Leaves a block by the shortest way. Returns whether it was in it.
    fn collide(&mut self, block: Block) -> bool {
        let (low, high) = (block.min - BODY.max, block.max - BODY.min);
        let depths = (self.position - low).min(high - self.position);
        let axis = depths.min_position();
        if depths[axis] > 0.0 {
            let is_high = 2.0 * self.position[axis] > low[axis] + high[axis];
            (self.position[axis], self.velocity[axis]) = (if is_high { high[axis] } else { low[axis] }, 0.0);
            self.is_airborne &= !(axis == 1 && is_high);
        }
        depths[axis] > 0.0
    }

    pub fn in_world(self, scene: &Scene) -> Self {
        if !self.is_riding {
            return self;
        }
        let (position, velocity) = (scene.truck_rotation * self.position, scene.truck_rotation * self.velocity);
        Self { position: scene.truck + position, velocity, is_riding: false, ..self }
    }

    pub fn eye(self, scene: &Scene) -> Vec3 {
        self.in_world(scene).position + EYE
    }

    /// The whole of it, for [`Sender::confirm`](forerun::Sender::confirm).
    pub fn to_state(self) -> State {
        let flags = [self.is_riding, self.is_airborne, self.is_dead].map(f32::from);
        State::at(self.position.as_dvec3().into()).with_velocity(self.velocity.into()).with_extras(&flags)
    }

    pub fn from_state(state: &State) -> Self {
        let [is_riding, is_airborne, is_dead] = [0, 1, 2].map(|flag| state.extras().get(flag) == Some(&1.0));
        let (position, velocity) = (state.position.map(|metres| metres as f32), state.velocity.unwrap_or_default());
        Self { position: position.into(), velocity: velocity.into(), is_riding, is_airborne, is_dead }
    }
}
