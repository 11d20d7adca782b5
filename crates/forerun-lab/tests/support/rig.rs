//! A game loop in virtual time: 60 steps a second, with a send tick on every other.

use std::collections::BTreeMap;
use std::rc::Rc;

use forerun::{Config, EntityId, EntityStats, Kind, Sender, State, Time, ViewerId};
use forerun_lab::Link;

use super::gestures::Gesture;
use super::paths::Path;
use super::{Client, Metronome};

pub struct Rig {
    pub config: Config,
    pub sender: Sender,
    pub clients: Vec<Client>,
    pub paths: BTreeMap<EntityId, Path>,
    pub gestures: BTreeMap<EntityId, Gesture>,
    pub steps: Metronome,
    pub steps_per_tick: u64,
    /// What the sender's clock showed at the start.
    pub origin: Time,
    /// The sender does nothing, and its packets queue.
    pub is_frozen: bool,
    /// Packets are taken as they arrive. Otherwise they wait for the next step or frame, as in most games.
    pub is_prompt: bool,
    /// How many threads are lent to each tick, if it is a parallel one.
    pub threads: Option<usize>,
    /// True time in seconds. Nothing due at this very moment has happened yet.
    now: f64,
}

impl Rig {
    /// A sender with one viewer.
    pub fn new(config: &Config, link: Link) -> Self {
        let mut rig = Self {
            config: config.clone(),
            sender: Sender::new(config),
            clients: Vec::new(),
            paths: BTreeMap::new(),
            gestures: BTreeMap::new(),
            steps: Metronome::new(0.0, 60.0),
            steps_per_tick: 2,
            origin: Time::ZERO,
            is_frozen: false,
            is_prompt: false,
            threads: None,
            now: 0.0,
        };
        rig.join(link);
        rig
    }

    /// Adds a viewer, whose id is its place in `clients`.
    pub fn join(&mut self, link: Link) -> ViewerId {
        let id = ViewerId(self.clients.len() as u64);
        self.sender.add_viewer(id);
        self.clients.push(Client::new(id, &self.config, link, self.now));
        id
    }

    /// The first viewer.
    pub fn client(&self) -> &Client {
        &self.clients[0]
    }

    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.clients[0]
    }

    /// Steps and ticks at one rate from now on.
    pub fn tick_at(&mut self, hertz: f64) {
        (self.steps, self.steps_per_tick) = (Metronome::new(self.now, hertz), 1);
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    /// What the sender's clock shows.
    pub fn clock(&self) -> Time {
        self.clock_at(Time::from_secs(self.now))
    }

    /// Seconds of game time since the start.
    pub fn game_time(&self) -> f64 {
        self.sender.game_time(self.clock()).secs_since(self.origin)
    }

    pub fn spawn(&mut self, entity: EntityId, path: &Path) {
        self.spawn_as(entity, Kind::UNNAMED, path);
    }

    pub fn spawn_as(&mut self, entity: EntityId, kind: Kind, path: &Path) {
        let state = self.follow(entity, path);
        self.sender.spawn(self.clock(), entity, kind, &state).unwrap();
    }

    pub fn teleport(&mut self, entity: EntityId, path: &Path) {
        let state = self.follow(entity, path);
        self.sender.teleport(self.clock(), entity, &state).unwrap();
    }

    /// Takes the entity's states from `path` from now on, and returns the present one.
    pub fn follow(&mut self, entity: EntityId, path: &Path) -> State {
        self.paths.insert(entity, Rc::clone(path));
        path(self.game_time())
    }

    pub fn despawn(&mut self, entity: EntityId) {
        self.paths.remove(&entity);
        self.gestures.remove(&entity);
        self.sender.despawn(self.clock(), entity).unwrap();
    }

    /// What the first viewer has been sent of an entity.
    pub fn sent(&self, entity: EntityId) -> EntityStats {
        self.sender.entity_stats(ViewerId(0), entity).unwrap()
    }

    /// Runs until the entity's next update has been sent to the first viewer.
    pub fn run_to_update(&mut self, entity: EntityId) {
        let (before, limit) = (self.sent(entity).updates, self.now + 5.0);
        while self.sent(entity).updates == before {
            assert!(self.now < limit, "no update was sent for {entity}");
            self.run(0.001);
        }
    }

    /// Keeps the first viewer's packets off its link, until [`Self::release`].
    pub fn hold(&mut self) {
        self.client_mut().held = Some(Vec::new());
    }

    /// The packets held back. They are lost unless the test delivers them.
    pub fn release(&mut self) -> Vec<Vec<u8>> {
        self.client_mut().held.take().unwrap()
    }

    /// Hands a packet to the first viewer at once.
    pub fn deliver(&mut self, packet: &[u8]) {
        self.clients[0].deliver(Time::from_secs(self.now), packet);
    }

    pub fn run(&mut self, seconds: f64) {
        self.run_until(self.now + seconds);
    }

    pub fn run_until(&mut self, end: f64) {
        assert!(end >= self.now);
        while let Some(now) = Some(self.next_event()).filter(|&next| next < Time::from_secs(end)) {
            let step = self.steps.beat(now).filter(|_| !self.is_frozen);
            if step.is_some() || self.is_prompt && !self.is_frozen {
                self.take_acks(now);
            }
            if let Some(number) = step {
                self.step(now, number.is_multiple_of(self.steps_per_tick));
            }
            for client in &mut self.clients {
                let is_frame = client.frames.beat(now).is_some();
                if !client.is_frozen && (is_frame || self.is_prompt) {
                    client.poll(now);
                }
                if !client.is_frozen && is_frame {
                    client.draw(now, self.origin);
                }
            }
        }
        self.now = end;
    }

    fn next_event(&self) -> Time {
        let arrivals = |client: &Client| {
            let down = client.down.next_arrival().filter(|_| self.is_prompt && !client.is_frozen);
            let up = client.up.next_arrival().filter(|_| self.is_prompt && !self.is_frozen);
            let soonest = down.into_iter().chain(up).fold(client.frames.next(), Time::min);
            soonest.max(Time::from_secs(self.now))
        };
        self.clients.iter().map(arrivals).fold(self.steps.next(), Time::min)
    }

    fn clock_at(&self, now: Time) -> Time {
        Time::from_micros(self.origin.as_micros() + now.as_micros())
    }

    fn take_acks(&mut self, now: Time) {
        let clock = self.clock_at(now);
        for client in &mut self.clients {
            while let Some(ack) = client.up.receive(now) {
                // One from an earlier session is refused, and that is as it should be.
                _ = self.sender.receive(clock, client.id, &ack);
            }
        }
    }

    fn step(&mut self, now: Time, is_tick: bool) {
        let clock = self.clock_at(now);
        let time = self.sender.game_time(clock).secs_since(self.origin);
        for (&entity, path) in &self.paths {
            self.sender.update(clock, entity, &path(time)).unwrap();
        }
        for (&entity, gesture) in &self.gestures {
            self.sender.set_joints(clock, entity, gesture(time)).unwrap();
        }
        if is_tick {
            match self.threads {
                None => self.sender.tick(clock),
                Some(count) => self.sender.tick_parallel(clock, |work| {
                    std::thread::scope(|scope| (0..count).for_each(|_| _ = scope.spawn(work)));
                }),
            }
            let mut packer = forerun::Packer::new();
            for mut outbox in self.sender.outboxes() {
                let client = &mut self.clients[outbox.viewer().0 as usize];
                while let Some(packet) = outbox.packet(&mut packer) {
                    client.post(now, packet);
                }
            }
        }
    }
}
