//! The true world, which only the server has.

use std::collections::BTreeMap;

use forerun::{EntityId, State, Time};
use glam::{Quat, Vec3, vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::scene::DOORWAYS;
use super::{Body, DOOR, Input, PLAYER, ROCKET, STEP_S, STEPS_PER_SECOND, Scene, TRUCK, step_time};

const TRUCK_ID: EntityId = EntityId(0);
const TRACK_RADIUS: f32 = 32.0;
const RELOAD_STEPS: u32 = STEPS_PER_SECOND / 3;
const RESPAWN_STEPS: u32 = 2 * STEPS_PER_SECOND;
const RIFLE_DAMAGE: u8 = 10;
const ROCKET_DAMAGE: u8 = 20;
const ROCKET_SPEED: f32 = 25.0;
const BLAST_RADIUS: f32 = 3.0;

pub struct World {
    pub steps: u32,
    pub scene: Scene,
    pub players: BTreeMap<EntityId, Player>,
    rockets: Vec<Rocket>,
    truck_angle: f32,
    next_id: u64,
    random: ChaCha8Rng,
}

#[derive(Default)]
pub struct Player {
    pub body: Body,
    pub health: u8,
    pub rifle_hits: u32,
    pub kills: u32,
    input: Input,
    killer: EntityId,
    /// The steps in which these last happened.
    fired: Option<u32>,
    died: u32,
    spawned: u32,
}

struct Rocket {
    id: EntityId,
    shooter: EntityId,
    position: Vec3,
    direction: Vec3,
    has_exploded: bool,
}

/// What there is to send or record about an entity after a step.
pub struct Thing {
    pub id: EntityId,
    pub kind: &'static str,
    pub state: State,
    pub channels: Vec<f64>,
    pub parent: Option<EntityId>,
    pub has_teleported: bool,
    /// This state is its last.
    pub has_ended: bool,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            steps: 0,
            scene: Scene { truck: Vec3::X * TRACK_RADIUS, doors: DOORWAYS.into(), ..Scene::default() },
            players: BTreeMap::new(),
            rockets: Vec::new(),
            truck_angle: 0.0,
            next_id: 1 + DOORWAYS.len() as u64,
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub fn time(&self) -> Time {
        step_time(self.steps)
    }

    pub fn join(&mut self) -> EntityId {
        let id = self.new_id();
        self.players.entry(id).or_default().spawn(self.steps, &mut self.random);
        id
    }

    /// Moves all but the players, who move when they [`act`](Self::act).
    pub fn step(&mut self) {
        self.steps += 1;
        let truck_speed = (3.0 + 5.0 * (0.35 * self.steps as f32 * STEP_S).sin()).clamp(0.0, 6.0);
        self.truck_angle += truck_speed * STEP_S / TRACK_RADIUS;
        self.scene.truck_rotation = Quat::from_rotation_y(self.truck_angle);
        self.scene.truck = self.scene.truck_rotation * Vec3::X * TRACK_RADIUS;

        self.scene.players.clear();
        for (&id, player) in &mut self.players {
            if !player.body.is_dead {
                self.scene.players.push((id, player.body.in_world(&self.scene).position));
            } else if self.steps >= player.died + RESPAWN_STEPS {
                player.spawn(self.steps, &mut self.random);
            }
        }
        for (door, doorway) in self.scene.doors.iter_mut().zip(DOORWAYS) {
            let is_wanted = self.scene.players.iter().any(|player| player.1.distance(doorway) < 5.0);
            door.y = (door.y + if is_wanted { 5.0 } else { -2.0 } * STEP_S).clamp(0.0, 3.0);
        }

        // A rocket lasts for the step in which it explodes, so that viewers learn where that was.
        let mut rockets = std::mem::take(&mut self.rockets);
        rockets.retain(|rocket| !rocket.has_exploded);
        rockets.iter_mut().for_each(|rocket| self.fly(rocket));
        self.rockets = rockets;
    }

    /// Applies one input. A rifle shot is tested against what the player had `seen`, and misses without that.
    pub fn act(&mut self, id: EntityId, input: Input, seen: Option<&Scene>) {
        let Some(player) = self.players.get_mut(&id) else { return };
        player.body.step(input, &self.scene);
        if player.body.is_dead {
            return;
        }
        player.input = input;
        if !input.holds(Input::FIRE) || player.fired.is_some_and(|fired| self.steps < fired + RELOAD_STEPS) {
            return;
        }
        player.fired = Some(self.steps);
        if input.holds(Input::LAUNCHER) {
            let (position, direction) = (player.body.eye(&self.scene), input.aim());
            let rocket = Rocket { id: self.new_id(), shooter: id, position, direction, has_exploded: false };
            self.rockets.push(rocket);
        } else if let Some((target, _)) = seen.and_then(|seen| seen.first_hit(id, player.body.eye(seen), input.aim())) {
            player.rifle_hits += 1;
            self.hurt(target, id, RIFLE_DAMAGE, Vec3::ZERO);
        }
    }

    fn fly(&mut self, rocket: &mut Rocket) {
        let hit = self.scene.first_hit(rocket.shooter, rocket.position, rocket.direction);
        let range = hit.map_or_else(|| self.scene.range(rocket.position, rocket.direction), |hit| hit.1);
        rocket.position += rocket.direction * range.min(ROCKET_SPEED * STEP_S);
        rocket.has_exploded = range <= ROCKET_SPEED * STEP_S;
        if rocket.has_exploded {
            for (id, feet) in self.scene.players.clone() {
                if id != rocket.shooter && feet.distance(rocket.position) < BLAST_RADIUS {
                    let push = 5.0 * (feet - rocket.position).normalize_or_zero().with_y(1.0);
                    self.hurt(id, rocket.shooter, ROCKET_DAMAGE, push);
                }
            }
        }
    }

    fn hurt(&mut self, id: EntityId, by: EntityId, damage: u8, push: Vec3) {
        let Some(player) = self.players.get_mut(&id).filter(|player| !player.body.is_dead) else { return };
        player.health = player.health.saturating_sub(damage);
        player.body.velocity += push;
        if player.health == 0 {
            (player.body.is_dead, player.killer, player.died) = (true, by, self.steps);
            self.players.entry(by).and_modify(|killer| killer.kills += 1);
        }
    }

    fn new_id(&mut self) -> EntityId {
        self.next_id += 1;
        EntityId(self.next_id - 1)
    }

    /// Every entity, with the truck before its riders.
    pub fn things(&self) -> Vec<Thing> {
        let at = |position: Vec3| State::at(position.as_dvec3().into());
        let thing = |id, kind, state, channels| Thing {
            id,
            kind,
            state,
            channels,
            parent: None,
            has_teleported: false,
            has_ended: false,
        };
        let truck = at(self.scene.truck).with_orientation(self.scene.truck_rotation.into());
        let mut things = vec![thing(TRUCK_ID, TRUCK, truck, vec![])];
        for (id, &door) in (1..).zip(&self.scene.doors) {
            things.push(thing(EntityId(id), DOOR, at(door), vec![f64::from(door.y > 0.0)]));
        }
        for (&id, player) in &self.players {
            let Player { body, input, .. } = *player;
            let state = at(body.in_world(&self.scene).position).with_orientation(input.facing().into());
            let channels = vec![
                (f32::from(input.pitch) * Input::ANGLE_UNIT).into(),
                input.holds(Input::LAUNCHER).into(),
                player.health.into(),
                player.killer.0 as f64,
                (player.fired == Some(self.steps)).into(),
            ];
            let (parent, has_teleported) = (body.is_riding.then_some(TRUCK_ID), player.spawned == self.steps);
            things.push(Thing { parent, has_teleported, ..thing(id, PLAYER, state, channels) });
        }
        for rocket in &self.rockets {
            let state = at(rocket.position).with_velocity((rocket.direction * ROCKET_SPEED).into());
            things.push(Thing { has_ended: rocket.has_exploded, ..thing(rocket.id, ROCKET, state, vec![]) });
        }
        things
    }
}

impl Player {
    fn spawn(&mut self, step: u32, random: &mut impl Rng) {
        let z = [-25.0, -14.0, -6.0, 6.0, 14.0, 25.0][random.random_range(0..6)];
        self.body = Body { position: vec3(random.random_range(-30.0..30.0), 0.0, z), ..Body::default() };
        (self.health, self.spawned) = (100, step);
    }
}
