//! Entities on a square field, which is as large as it must be for each to see a hundred.

use std::f64::consts::PI;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use forerun::{Config, EntityId, Kind, Sender, State, Time};
use forerun_lab::truth_at;
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::car::Car;
use crate::crowd::{TICK, time_of};

/// Metres.
pub const SIGHT: f64 = 150.0;
/// A few more are seen, which have not yet left the margin around the area.
const IN_SIGHT: f64 = 93.0;
/// The share of entities that, in each second, teleport or are replaced by a new one.
const CHURN: f64 = 0.02;
/// A recording's unbroken stretches are used if they have this many ticks.
const SHORTEST_STRETCH: usize = 40;

/// How entities move.
pub enum Motion {
    Cars,
    /// Stretches of recordings, with a state for each tick.
    Recorded(Columns, Vec<Vec<State>>),
    /// They stand where cars would start, and none comes or goes.
    Rest,
}

impl Motion {
    /// Cars, if there are no files.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let traces: Vec<Trace> = paths.iter().map(forerun_trace::read).collect::<Result<_, _>>()?;
        let Some(first) = traces.first() else { return Ok(Self::Cars) };
        let stretches = traces.iter().flat_map(|trace| &trace.tracks).flat_map(Track::stretches).map(resample);
        let stretches: Vec<_> = stretches.filter(|states| states.len() >= SHORTEST_STRETCH).collect();
        ensure!(!stretches.is_empty(), "no entity in the recordings lasts for two seconds");
        Ok(Self::Recorded(first.columns.clone(), stretches))
    }
}

fn resample(rows: &[Row]) -> Vec<State> {
    let times = (0..).map(|tick| rows[0].time + TICK * tick).take_while(|&time| time <= rows[rows.len() - 1].time);
    let state_at = |time| {
        let (mut state, truth) = (rows[rows.partition_point(|row| row.time <= time) - 1].state, truth_at(rows, time));
        (state.position, state.orientation) = (truth.0.into(), state.orientation.map(|_| truth.1.into()));
        state
    };
    times.map(state_at).collect()
}

#[derive(Clone)]
enum Mover<'a> {
    Car(Car),
    /// The states to come, and how far they are moved.
    Recorded(&'a [State], [f64; 3]),
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Travelled,
    Teleported,
    Replaced,
}

/// The same entities move the same way each time.
#[derive(Clone)]
pub struct Scene<'a> {
    motion: &'a Motion,
    movers: Vec<Mover<'a>>,
    steps: Vec<Step>,
    /// A viewer rides it, so it is not moved away.
    is_ridden: Vec<bool>,
    pub states: Vec<State>,
    random: ChaCha8Rng,
    /// Metres across.
    pub field: f64,
}

impl<'a> Scene<'a> {
    pub fn new(motion: &'a Motion, count: usize) -> Self {
        Self::seeded(motion, count, 1)
    }

    pub fn seeded(motion: &'a Motion, count: usize, seed: u64) -> Self {
        let (field, random) = (SIGHT * (count as f64 * PI / IN_SIGHT).sqrt(), ChaCha8Rng::seed_from_u64(seed));
        let (steps, is_ridden) = (vec![Step::Travelled; count], vec![false; count]);
        let mut scene = Self { motion, movers: Vec::new(), steps, is_ridden, states: Vec::new(), random, field };
        (scene.movers, scene.states) = (0..count).map(|_| scene.start(None)).unzip();
        scene
    }

    /// A new mover and its first state, at a random place unless one is given.
    fn start(&mut self, place: Option<[f64; 3]>) -> (Mover<'a>, State) {
        let mut car = Car::new(self.field, &mut self.random);
        let state = car.drive(0.0, self.field, &mut self.random);
        match self.motion {
            Motion::Cars => (Mover::Car(car), state),
            Motion::Rest => (Mover::Car(car), State::at(state.position).with_orientation([0.0, 0.6, 0.0, 0.8])),
            Motion::Recorded(_, stretches) => {
                let states = &stretches[self.random.random_range(0..stretches.len())][..];
                let ([x, _, z], mut first) = (place.unwrap_or(state.position), states[0]);
                let shift = [x - first.position[0], 0.0, z - first.position[2]];
                first.position = [x, first.position[1], z];
                (Mover::Recorded(&states[1..], shift), first)
            }
        }
    }

    /// Chooses an entity for each viewer to ride, among those whose whole sight lies on the field.
    pub fn seat(&mut self, viewers: usize) -> Vec<usize> {
        let is_inland = |metres: f64| (SIGHT..self.field - SIGHT).contains(&metres);
        let is_suitable = |&entity: &usize| [0, 2].iter().all(|&axis| is_inland(self.states[entity].position[axis]));
        let riders: Vec<usize> = (0..self.states.len()).filter(is_suitable).cycle().take(viewers).collect();
        riders.iter().for_each(|&entity| self.is_ridden[entity] = true);
        riders
    }

    /// Moves on by a tick.
    pub fn step(&mut self) {
        if matches!(self.motion, Motion::Rest) {
            return;
        }
        let unridden = self.is_ridden.iter().filter(|&&is_ridden| !is_ridden).count().max(1);
        let churn = (CHURN * TICK.as_secs_f64() * self.movers.len() as f64 / unridden as f64).min(1.0);
        for entity in 0..self.movers.len() {
            let is_churned = !self.is_ridden[entity] && self.random.random_bool(churn);
            let state = match &mut self.movers[entity] {
                _ if is_churned => None,
                Mover::Car(car) => Some(car.drive(TICK.as_secs_f32(), self.field, &mut self.random)),
                Mover::Recorded(states, shift) => states.split_off_first().map(|&(mut state)| {
                    state.position = std::array::from_fn(|axis| state.position[axis] + shift[axis]);
                    state
                }),
            };
            (self.steps[entity], self.states[entity]) = match state {
                Some(state) => (Step::Travelled, state),
                None => {
                    // One whose stretch has run out starts another where it is.
                    let (mover, state) = self.start((!is_churned).then(|| self.states[entity].position));
                    self.movers[entity] = mover;
                    (if is_churned && self.random.random() { Step::Replaced } else { Step::Teleported }, state)
                }
            };
        }
    }

    pub fn sender(&self, config: &Config) -> Sender {
        let mut sender = Sender::new(config);
        for (id, state) in (0..).map(EntityId).zip(&self.states) {
            sender.spawn(Time::ZERO, id, Kind::UNNAMED, state).unwrap();
        }
        sender
    }

    /// Gives a sender the last step.
    pub fn tell(&self, sender: &mut Sender, now: Time) {
        for ((id, state), step) in (0..).map(EntityId).zip(&self.states).zip(&self.steps) {
            let told = match step {
                Step::Travelled => sender.update(now, id, state),
                Step::Teleported => sender.teleport(now, id, state),
                Step::Replaced => sender.despawn(now, id).and_then(|()| sender.spawn(now, id, Kind::UNNAMED, state)),
            };
            told.unwrap();
        }
    }

    /// A trace of its first few entities, with a track for each stretch.
    pub fn record(mut self, [entities, ticks]: [usize; 2]) -> Trace {
        self.movers.truncate(entities);
        self.is_ridden.truncate(entities);
        let (mut tracks, mut current) = (Vec::<Track>::new(), vec![0; entities]);
        for tick in 0..ticks {
            self.step();
            for (entity, track) in current.iter_mut().enumerate() {
                if tick == 0 || self.steps[entity] != Step::Travelled {
                    *track = tracks.len();
                    tracks.push(Track::new(track.to_string(), Vec::new()));
                }
                tracks[*track].rows.push(Row { time: time_of(tick), state: self.states[entity] });
            }
        }
        let mut columns = Columns::default();
        if let Motion::Recorded(recorded, _) = self.motion {
            columns.clone_from(recorded);
        } else {
            (columns.orientation, columns.velocity, columns.angular_velocity) =
                (OrientationColumns::Quaternion, true, true);
            columns.inputs = vec!["steer".to_owned(), "throttle".to_owned()];
        }
        Trace::new(columns, tracks)
    }
}
