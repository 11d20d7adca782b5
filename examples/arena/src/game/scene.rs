//! The level, and where one end believes everything in it to be.

use forerun::EntityId;
use glam::{Quat, Vec3, vec3};

use super::{DOOR, PLAYER, TRUCK};

/// A solid box.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub min: Vec3,
    pub max: Vec3,
}

const fn block(x: [f32; 2], y: [f32; 2], z: [f32; 2]) -> Block {
    Block { min: vec3(x[0], y[0], z[0]), max: vec3(x[1], y[1], z[1]) }
}

/// A hall 80 m square, with two inner walls and some crates. The truck drives round those.
pub const WALLS: &[Block] = &[
    block([-45.0, 45.0], [-5.0, 0.0], [-45.0, 45.0]),
    block([-45.0, 45.0], [10.0, 15.0], [-45.0, 45.0]),
    block([-45.0, -40.0], [-5.0, 15.0], [-45.0, 45.0]),
    block([40.0, 45.0], [-5.0, 15.0], [-45.0, 45.0]),
    block([-45.0, 45.0], [-5.0, 15.0], [-45.0, -40.0]),
    block([-45.0, 45.0], [-5.0, 15.0], [40.0, 45.0]),
    block([-24.0, -14.0], [-5.0, 3.0], [-10.5, -9.5]),
    block([-10.0, 10.0], [-5.0, 3.0], [-10.5, -9.5]),
    block([14.0, 24.0], [-5.0, 3.0], [-10.5, -9.5]),
    block([-24.0, -14.0], [-5.0, 3.0], [9.5, 10.5]),
    block([-10.0, 10.0], [-5.0, 3.0], [9.5, 10.5]),
    block([14.0, 24.0], [-5.0, 3.0], [9.5, 10.5]),
    block([-3.0, 3.0], [-5.0, 1.0], [-3.0, 3.0]),
    block([-2.0, 2.0], [-5.0, 1.0], [-22.0, -18.0]),
    block([-2.0, 2.0], [-5.0, 1.0], [18.0, 22.0]),
];
pub const DOORWAYS: [Vec3; 4] =
    [vec3(-12.0, 0.0, -10.0), vec3(12.0, 0.0, -10.0), vec3(-12.0, 0.0, 10.0), vec3(12.0, 0.0, 10.0)];

/// The shapes of what moves, each around its own position.
pub const BODY: Block = block([-0.4, 0.4], [0.0, 1.8], [-0.4, 0.4]);
pub const DECK: Block = block([-2.0, 2.0], [-5.0, 0.6], [-4.0, 4.0]);
const PANEL: Block = block([-2.0, 2.0], [0.0, 3.0], [-0.2, 0.2]);

impl Block {
    fn at(self, position: Vec3) -> Self {
        Self { min: self.min + position, max: self.max + position }
    }

    /// How far a ray goes before it meets this block.
    fn distance(self, from: Vec3, direction: Vec3) -> Option<f32> {
        let (a, b) = ((self.min - from) / direction, (self.max - from) / direction);
        let (enter, leave) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
        (enter <= leave).then_some(enter)
    }
}

/// On the server this is the truth. On a client it is what is drawn.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub truck: Vec3,
    pub truck_rotation: Quat,
    pub doors: Vec<Vec3>,
    /// The feet of those who are alive.
    pub players: Vec<(EntityId, Vec3)>,
}

impl Scene {
    pub fn add(&mut self, entity: EntityId, kind: &str, position: [f64; 3], orientation: Option<[f32; 4]>) {
        let position = Vec3::from(position.map(|metres| metres as f32));
        match kind {
            PLAYER => self.players.push((entity, position)),
            DOOR => self.doors.push(position),
            TRUCK => {
                (self.truck, self.truck_rotation) = (position, orientation.map_or(Quat::IDENTITY, Quat::from_array))
            }
            _ => {}
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        WALLS.iter().copied().chain(self.doors.iter().map(|&door| PANEL.at(door)))
    }

    /// How far a ray goes before it meets a wall or a door.
    pub fn range(&self, from: Vec3, direction: Vec3) -> f32 {
        self.blocks().filter_map(|block| block.distance(from, direction)).fold(f32::INFINITY, f32::min)
    }

    /// The first player that a shot meets, and how far away.
    pub fn first_hit(&self, shooter: EntityId, from: Vec3, direction: Vec3) -> Option<(EntityId, f32)> {
        let others = self.players.iter().filter(|player| player.0 != shooter);
        let hits = others.filter_map(|&(id, feet)| Some((id, BODY.at(feet).distance(from, direction)?)));
        hits.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|hit| hit.1 < self.range(from, direction))
    }
}
