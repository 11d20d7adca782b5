//! A town in an MMO: players who run errands, alone, in groups and on mounts, among NPCs, on streets with walls.

mod behaviours;
mod body;
mod streets;

use std::time::Duration;

use forerun::Time;
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};
use glam::DVec2;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::behaviours::{Errands, Follower, Patrol, SHOPKEEPERS, scatter, shopkeeper_of};
use self::body::{Body, ControlStyle, Intent, RUN};
use self::streets::Streets;

/// The kind of the players' avatars. Each NPC's kind is its role.
pub const PLAYER: &str = "player";
/// The most rows that a run may record.
pub const MAX_ROWS: u64 = 20_000_000;

const MAX_AVATARS: usize = 10_000;
const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);
/// The simulation ticks at least this often a second, however seldom it records.
const MIN_TICK_RATE: f64 = 30.0;
/// Unrecorded, so that the town is already busy in the first row.
const WARM_UP_SECONDS: f64 = 20.0;

/// A run of the town. The streets are always the same; the seed decides who lives there and what they do.
///
/// ```
/// let town = forerun_worlds::town::Town { duration: std::time::Duration::from_secs(2), ..Default::default() };
/// assert!(town.simulate()?.tracks.len() > 200);
/// # Ok::<(), forerun_worlds::town::TownError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Town {
    /// How many players there are. NPCs come on top.
    pub avatars: usize,
    /// How long to record.
    pub duration: Duration,
    /// Rows a second for each entity.
    pub rate: f64,
    /// The same seed gives the same trace.
    pub seed: u64,
}

impl Default for Town {
    fn default() -> Self {
        Self { avatars: 200, duration: Duration::from_secs(120), rate: 10.0, seed: 1 }
    }
}

/// Why the town was not simulated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TownError {
    /// Too few or too many players.
    #[error("the town takes 1 to {MAX_AVATARS} avatars, not {0}")]
    Avatars(usize),
    /// The rate is out of range.
    #[error("the town records 1 to 120 rows a second, not {0}")]
    Rate(f64),
    /// The duration is out of range.
    #[error("the town runs for 1 second to 24 hours, not {0:?}")]
    Duration(Duration),
    /// The trace would be too large.
    #[error("that would be {0} rows, and the limit is {MAX_ROWS}: lower the duration, the rate or the avatars")]
    TooManyRows(u64),
}

impl Town {
    /// Runs the town, and records position, yaw, velocity and kind.
    pub fn simulate(&self) -> Result<Trace, TownError> {
        if !(1..=MAX_AVATARS).contains(&self.avatars) {
            return Err(TownError::Avatars(self.avatars));
        }
        if !(1.0..=120.0).contains(&self.rate) {
            return Err(TownError::Rate(self.rate));
        }
        if !(Duration::from_secs(1)..=MAX_DURATION).contains(&self.duration) {
            return Err(TownError::Duration(self.duration));
        }
        let mut world = World::new(self.avatars, self.seed);
        let frames = (self.duration.as_secs_f64() * self.rate) as u64 + 1;
        let rows = frames * world.people.len() as u64;
        if rows > MAX_ROWS {
            return Err(TownError::TooManyRows(rows));
        }

        let new_track = |(index, person): (usize, &Person)| {
            Track::new(format!("{}{index}", person.kind), Vec::with_capacity(frames as usize)).with_kind(person.kind)
        };
        let mut tracks: Vec<Track> = world.people.iter().enumerate().map(new_track).collect();
        world.run(WARM_UP_SECONDS);
        for frame in 0..frames {
            let time = Time::from_secs(frame as f64 / self.rate);
            for (track, person) in tracks.iter_mut().zip(&world.people) {
                track.rows.push(Row { time, state: person.body.state() });
            }
            world.run(1.0 / self.rate);
        }
        let mut columns = Columns::default();
        columns.orientation = OrientationColumns::Yaw;
        columns.velocity = true;
        Ok(Trace::new(columns, tracks))
    }
}

enum Behaviour {
    Errands(Errands),
    Follower(Follower),
    Patrol(Patrol),
    Shopkeeper,
}

struct Person {
    kind: &'static str,
    body: Body,
    behaviour: Behaviour,
}

struct World {
    streets: Streets,
    people: Vec<Person>,
    random: ChaCha8Rng,
}

impl World {
    fn new(avatars: usize, seed: u64) -> Self {
        let mut world = Self { streets: Streets::new(), people: Vec::new(), random: ChaCha8Rng::seed_from_u64(seed) };
        while world.people.len() < avatars {
            let size = if world.random.random_bool(0.15) { world.random.random_range(2..=5) } else { 1 };
            world.add_group(size.min(avatars - world.people.len()));
        }
        world.add_npcs();
        world
    }

    fn add_group(&mut self, size: usize) {
        let Self { streets, people, random } = self;
        let (leader, start) = (people.len(), random.random_range(0..streets.junctions()));
        for member in 0..size {
            let position = streets.position(start) + scatter(1.2, random);
            let body = Body::new(position, scatter(1.0, random).normalize_or(DVec2::X), ControlStyle::human(random));
            let behaviour = match member {
                0 => Behaviour::Errands(Errands::new(start, streets, random)),
                _ => Behaviour::Follower(Follower::new(leader, random)),
            };
            people.push(Person { kind: PLAYER, body, behaviour });
        }
    }

    fn add_npcs(&mut self) {
        let Self { streets, people, .. } = self;
        for (index, &shop) in streets.shops.iter().enumerate() {
            let position = streets.position(shop);
            let body = Body::new(position, -position.normalize(), ControlStyle::SCRIPTED);
            people.push(Person { kind: SHOPKEEPERS[shopkeeper_of(index)].0, body, behaviour: Behaviour::Shopkeeper });
        }
        for circuit in [&streets.ring, &streets.rampart] {
            for start in (0..circuit.len()).step_by(circuit.len() / 4) {
                let posts = circuit[start..].iter().chain(&circuit[..start]).map(|&post| streets.position(post));
                let body = Body::new(streets.position(circuit[start]), DVec2::X, ControlStyle::SCRIPTED);
                people.push(Person { kind: "guard", body, behaviour: Behaviour::Patrol(Patrol::new(posts)) });
            }
        }
    }

    fn run(&mut self, seconds: f64) {
        let ticks = (seconds * MIN_TICK_RATE).ceil();
        for _ in 0..ticks as usize {
            self.tick(seconds / ticks);
        }
    }

    fn tick(&mut self, seconds: f64) {
        for index in 0..self.people.len() {
            // A leader comes before its followers.
            let (earlier, rest) = self.people.split_at_mut(index);
            let Person { body, behaviour, .. } = &mut rest[0];
            let intent = match behaviour {
                Behaviour::Errands(errands) => errands.decide(body.position, seconds, &self.streets, &mut self.random),
                Behaviour::Follower(follower) => {
                    let leader = &earlier[follower.leader];
                    let speed = if let Behaviour::Errands(errands) = &leader.behaviour { errands.speed } else { RUN };
                    follower.decide(body.position, leader.body.position, speed)
                }
                Behaviour::Patrol(patrol) => patrol.decide(body.position),
                Behaviour::Shopkeeper => Intent::Stand,
            };
            body.advance(intent, seconds, &self.streets, &mut self.random);
        }
    }
}

#[cfg(test)]
mod tests;
