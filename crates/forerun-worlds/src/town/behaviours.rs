//! The behaviours of the town's people: running errands, following a group's leader, and patrolling.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use glam::DVec2;
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::body::{Intent, RUN, WALK};
use super::streets::{Junction, MARKET, Streets};

/// The NPCs who keep shops, each with how often players need one.
pub(super) const SHOPKEEPERS: [(&str, f64); 5] =
    [("auctioneer", 3.0), ("banker", 3.0), ("merchant", 2.0), ("innkeeper", 1.0), ("battlemaster", 1.0)];
/// Players ride their mount on a route of over this many metres.
const MIN_RIDE_DISTANCE_M: f64 = 90.0;
const SECONDS_TO_MOUNT: f64 = 1.5;

/// A point spread evenly over a disc about the origin.
pub(super) fn scatter(radius: f64, random: &mut ChaCha8Rng) -> DVec2 {
    DVec2::from_angle(random.random_range(0.0..TAU)) * radius * random.random::<f64>().sqrt()
}

/// For the shop with this index, the index of its keeper in [`SHOPKEEPERS`].
pub(super) fn shopkeeper_of(shop: usize) -> usize {
    shop % SHOPKEEPERS.len()
}

/// A player who goes from one errand to the next, alone or at the head of a group.
#[derive(Clone, Debug)]
pub(super) struct Errands {
    /// Metres a second on this player's mount, if they have one.
    mount: Option<f64>,
    /// How much this player cares for each of [`SHOPKEEPERS`].
    interests: [f64; SHOPKEEPERS.len()],
    /// Metres a second on this errand.
    pub speed: f64,
    goal: Junction,
    /// The junction that the player is making for, or `None` on the last few metres to a spot near the goal.
    via: Option<Junction>,
    waypoint: DVec2,
    /// Seconds left to stand, and where to look meanwhile.
    pause: (f64, DVec2),
}

impl Errands {
    pub fn new(start: Junction, streets: &Streets, random: &mut ChaCha8Rng) -> Self {
        let mount = *[None, Some(1.6 * RUN), Some(2.0 * RUN)].choose(random).unwrap_or(&None);
        let interests = SHOPKEEPERS.map(|(_, need)| need * random.random_range(0.05..1.0));
        let waypoint = streets.position(start);
        let mut errands =
            Self { mount, interests, speed: RUN, goal: start, via: None, waypoint, pause: (0.0, waypoint) };
        errands.choose_goal(streets, random);
        errands.pause.0 = random.random_range(0.0..15.0);
        errands
    }

    pub fn decide(&mut self, at: DVec2, seconds: f64, streets: &Streets, random: &mut ChaCha8Rng) -> Intent {
        if self.pause.0 > 0.0 {
            self.pause.0 -= seconds;
            if random.random::<f64>() < 0.05 * seconds {
                self.pause.1 = at + scatter(10.0, random);
            }
            return Intent::Face(self.pause.1);
        }
        match self.via {
            Some(via) if at.distance(streets.position(via)) < streets.clearance(via) => self.pass(via, streets, random),
            None if at.distance(self.waypoint) < 1.0 => self.arrive(streets, random),
            // Stops in the street, to chat or to look through a bag.
            _ if random.random::<f64>() < 0.01 * seconds => self.pause = (random.random_range(0.5..6.0), self.waypoint),
            _ => {}
        }
        Intent::Go { to: self.waypoint, speed: self.speed }
    }

    /// Picks the next waypoint on reaching a junction. It always lies in a street that the player is already in, so no
    /// wall is in the way.
    fn pass(&mut self, junction: Junction, streets: &Streets, random: &mut ChaCha8Rng) {
        if junction == self.goal {
            let room = if junction == MARKET { 17.0 } else { 4.0 };
            self.via = None;
            self.waypoint = streets.position(junction) + scatter(room, random);
            self.speed = self.speed.min(RUN);
        } else {
            let next = streets.next(junction, self.goal);
            self.via = Some(next);
            self.waypoint = streets.position(next) + scatter(0.6 * streets.clearance(next), random);
        }
    }

    fn arrive(&mut self, streets: &Streets, random: &mut ChaCha8Rng) {
        let is_away_from_keyboard = random.random_bool(0.08);
        let stay = if is_away_from_keyboard { 60.0..240.0 } else { 3.0..25.0 };
        self.pause = (random.random_range(stay), streets.position(self.goal));
        self.choose_goal(streets, random);
    }

    /// Picks the next errand: a shop that interests the player, the nearer the likelier, or a stroll to the market.
    fn choose_goal(&mut self, streets: &Streets, random: &mut ChaCha8Rng) {
        let from = self.goal;
        let shops = streets.shops.iter().enumerate().map(|(index, &shop)| (shop, self.interests[shopkeeper_of(index)]));
        let goals: Vec<(Junction, f64)> = shops.chain([(MARKET, 3.0)]).filter(|&(goal, _)| goal != from).collect();
        let chosen = goals.choose_weighted(random, |&(goal, need)| need / (50.0 + streets.distance(from, goal)));
        self.goal = chosen.map_or(MARKET, |&(goal, _)| goal);
        self.via = Some(from);
        self.waypoint = streets.position(from);
        self.speed = match self.mount {
            Some(speed) if streets.distance(from, self.goal) > MIN_RIDE_DISTANCE_M => {
                self.pause.0 += SECONDS_TO_MOUNT;
                speed
            }
            _ if random.random_bool(0.06) => WALK,
            _ => RUN,
        };
    }
}

/// A member of a group, who goes where its leader went.
#[derive(Clone, Debug)]
pub(super) struct Follower {
    /// The leader's index among the town's people.
    pub leader: usize,
    /// Metres to keep behind.
    gap: f64,
    trail: VecDeque<DVec2>,
    is_moving: bool,
}

impl Follower {
    pub fn new(leader: usize, random: &mut ChaCha8Rng) -> Self {
        Self { leader, gap: random.random_range(2.0..6.0), trail: VecDeque::new(), is_moving: false }
    }

    pub fn decide(&mut self, at: DVec2, leader_at: DVec2, leader_speed: f64) -> Intent {
        if self.trail.back().is_none_or(|last| last.distance(leader_at) > 1.0) {
            self.trail.push_back(leader_at);
        }
        // Skipping to the newest part of the trail that is in reach cuts the leader's corners and loops.
        if let Some(reached) = self.trail.iter().rposition(|point| point.distance(at) < 2.5) {
            self.trail.drain(..=reached);
        }
        // Hysteresis: a follower starts at a greater distance than it stops at, so that it does not stutter.
        self.is_moving = at.distance(leader_at) > self.gap + if self.is_moving { 0.0 } else { 3.0 };
        let to = self.trail.front().copied().unwrap_or(leader_at);
        if self.is_moving { Intent::Go { to, speed: leader_speed } } else { Intent::Face(leader_at) }
    }
}

/// A guard who walks a loop of junctions for ever.
#[derive(Clone, Debug)]
pub(super) struct Patrol {
    circuit: VecDeque<DVec2>,
}

impl Patrol {
    pub fn new(circuit: impl Iterator<Item = DVec2>) -> Self {
        Self { circuit: circuit.collect() }
    }

    pub fn decide(&mut self, at: DVec2) -> Intent {
        if self.circuit.front().is_some_and(|post| post.distance(at) < 0.5) {
            self.circuit.rotate_left(1);
        }
        self.circuit.front().map_or(Intent::Stand, |&to| Intent::Go { to, speed: WALK })
    }
}
