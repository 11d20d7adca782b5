//! Long, seeded play with churn, on links that lose, reorder and repeat, between clocks that drift.
//!
//! The full day is `cargo test -p forerun-lab --test soak -- --ignored --nocapture`.

mod support;

use std::alloc::System;
use std::collections::BTreeSet;
use std::sync::Mutex;

use forerun::{Delay, EntityId, Event, Interest, Receiver, ViewerId};
use glam::{DQuat, DVec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::paths::*;
use support::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;
/// The allocator counts for every thread, so one soak runs at a time.
static ALONE: Mutex<()> = Mutex::new(());

/// Each round is this many seconds of trouble, and then a calm in which everything comes to rest.
const STORM_S: f64 = 52.0;
const CALM_S: f64 = 8.0;
const PLATFORM: EntityId = EntityId(0);
const IDS: u64 = 16;
const RADIUS: f64 = 40.0;
/// The viewers with an area of interest, and with a budget.
const NEARSIGHTED: ViewerId = ViewerId(1);
const THRIFTY: ViewerId = ViewerId(2);

#[test]
fn minutes_of_trouble_end_with_everything_in_place_and_flat_memory() {
    let mut seeds = 1..;
    each_variant(|variant| soak(variant, seeds.next().unwrap(), 8));
}

#[test]
#[ignore = "takes minutes"]
fn a_day_of_trouble_ends_with_everything_in_place_and_flat_memory() {
    soak(Variant { delayed: false, learned: Learned::Samples }, 24, 24 * 60);
}

#[test]
fn a_slow_link_that_has_gone_costs_later_entities_no_memory() {
    let _alone = ALONE.lock();
    let cost_after = |latency_ms| {
        let mut rig =
            Rig::new(&Variant { delayed: false, learned: Learned::Nothing }.config(), link(latency_ms, 0, 0.0));
        rig.client_mut().is_logging = false;
        rig.spawn(PLATFORM, &weave(0));
        rig.run(20.0);
        rig.client_mut().set_link(CLEAN);
        rig.run(120.0);
        (1..100).for_each(|id| rig.spawn(EntityId(id), &weave(id)));
        rig.run(1.0);
        let before = heap();
        drop(rig.sender);
        before - heap()
    };
    assert_at_most("the sender's bytes", cost_after(400), 1.1 * cost_after(50));
}

fn heap() -> f64 {
    ALLOCATOR.stats().bytes_allocated as f64 - ALLOCATOR.stats().bytes_deallocated as f64
}

fn soak(variant: Variant, seed: u64, rounds: usize) {
    let _alone = ALONE.lock();
    let (mut memory, before) = (Vec::with_capacity(rounds), heap());
    let (mut world, mut error) = (World::new(variant, seed), 0.0_f64);
    for round in 1..=rounds {
        world.storm();
        world.calm();
        error = error.max(world.check());
        world.trim_the_rig();
        memory.push(heap() - before);
        if round % 60 == 0 {
            let kilobytes = mean(memory[round - 60..].iter().copied()) / 1e3;
            println!("hour {}: at rest {error:.4} m off at most; {kilobytes:.0} kB", round / 60);
        }
    }
    let [second, last] = [1, 3].map(|quarter| mean(memory[quarter * rounds / 4..][..rounds / 4].iter().copied()) / 1e3);
    let lives = world.lives;
    println!("{rounds} minutes, {lives} lives: at rest {error:.4} m off at most; {second:.0} kB, then {last:.0} kB");
    // In a short run, the number of entities and the size of buffers have not averaged out.
    assert_at_most("kB in use in the last quarter", last, second * if rounds < 100 { 1.3 } else { 1.03 });
}

struct World {
    rig: Rig,
    random: ChaCha8Rng,
    /// When everything will have come to rest.
    calm_at: f64,
    focus: DVec3,
    /// For each viewer, the entities that its events say exist, and those that they say it owns.
    known: Vec<[BTreeSet<EntityId>; 2]>,
    owners: [Option<ViewerId>; IDS as usize],
    lives: u64,
}

impl World {
    fn new(variant: Variant, seed: u64) -> Self {
        let config = variant.builder().tier(25.0, 3.0).keep_hidden(ms(1500)).build().unwrap();
        let mut rig = Rig::new(&config, POOR.with_seed(seed));
        rig.tick_at(20.0);
        (1..4).for_each(|_| _ = rig.join(POOR.with_seed(seed)));
        for (client, drift) in rig.clients.iter_mut().zip([200e-6, -200e-6, 35e-6, -80e-6]) {
            (client.drift, client.is_logging, client.frames) = (drift, false, Metronome::new(0.01, 21.0));
        }
        rig.clients[1].receiver.set_delay(Delay::Fixed(ms(250)));
        rig.clients[2].receiver.set_delay(Delay::Automatic);
        rig.sender.set_interest(NEARSIGHTED, Interest::Within(RADIUS)).unwrap();
        rig.sender.set_focus(NEARSIGHTED, [0.0; 3]).unwrap();
        rig.sender.set_budget(THRIFTY, Some(400)).unwrap();
        rig.spawn(PLATFORM, &resting(DVec3::ZERO));
        let (random, known) = (ChaCha8Rng::seed_from_u64(seed), vec![Default::default(); 4]);
        Self { rig, random, calm_at: 0.0, focus: DVec3::ZERO, known, owners: Default::default(), lives: 1 }
    }

    fn storm(&mut self) {
        self.calm_at = self.rig.now() + STORM_S;
        for &entity in self.rig.paths.keys() {
            self.rig.sender.set_parent(entity, None).unwrap();
        }
        let voyage = self.errand(position(&self.rig.paths[&PLATFORM], self.rig.now()) * 0.99, STORM_S);
        self.rig.follow(PLATFORM, &voyage);
        while self.rig.now() < self.calm_at - 0.5 {
            self.churn();
            if self.random.random_bool(0.15) {
                self.trouble();
            }
            self.rig.run(self.random.random_range(0.0..0.5));
            self.read_events();
        }
    }

    /// A path from `start` that moves for up to `seconds`, and rests by the calm.
    fn errand(&mut self, start: DVec3, seconds: f64) -> Path {
        let (seed, now) = (self.random.random_range(0..1000_u64), self.rig.now());
        let (stop, tilt) = ((now + seconds).min(self.calm_at), if seed % 4 == 0 { 1.3 } else { 0.0 });
        let base = start - weave_pose(seed, 0.0).0;
        let path = turning(move |t| {
            let t = t.min(stop) - now;
            let (position, orientation) = weave_pose(seed, t);
            (base + position, orientation * DQuat::from_rotation_x(tilt * t))
        });
        with_and_without_rates(path)[usize::from(seed % 3 == 0)].clone()
    }

    fn place(&mut self) -> DVec3 {
        DVec3::from([60.0, 2.0, 60.0].map(|size| self.random.random_range(-size..size)))
    }

    /// Does one thing to one entity.
    fn churn(&mut self) {
        let (entity, place) = (EntityId(self.random.random_range(1..IDS)), self.place());
        let seconds = self.random.random_range(0.0..12.0);
        let (afar, now) = (self.errand(place, seconds), self.rig.now());
        let Some(here) = self.rig.paths.get(&entity).map(|path| position(path, now)) else {
            self.lives += 1;
            return self.rig.spawn(entity, &afar);
        };
        let action = self.random.random_range(0..10);
        if action < 7 {
            self.rig.sender.set_parent(entity, None).unwrap();
        }
        match action {
            0..=2 => {
                self.rig.despawn(entity);
                self.owners[entity.0 as usize] = None;
                if action > 0 {
                    self.lives += 1;
                    self.rig.spawn(entity, &afar);
                }
            }
            3 => self.rig.teleport(entity, &afar),
            4..=6 => {
                let onwards = self.errand(here, seconds);
                self.rig.follow(entity, &onwards);
            }
            7 => {
                self.rig.teleport(entity, &riding(&self.rig.paths[&PLATFORM], place / 20.0));
                self.rig.sender.set_parent(entity, Some(PLATFORM)).unwrap();
            }
            _ => {
                let owner = (action == 8).then(|| ViewerId(self.random.random_range(0..4)));
                self.rig.sender.set_owner(entity, owner).unwrap();
                self.owners[entity.0 as usize] = owner;
            }
        }
    }

    /// Does one thing to one viewer.
    fn trouble(&mut self) {
        let (index, place) = (self.random.random_range(0..4_usize), self.place());
        let (random, client) = (&mut self.random, &mut self.rig.clients[index]);
        client.is_frozen = false;
        match random.random_range(0..30) {
            0 => client.is_frozen = true,
            1 => client.set_link(DEAD),
            2 => self.rig.sender.add_viewer(client.id),
            3 if index == 3 => {
                (client.receiver, self.known[index]) = (Receiver::new(&self.rig.config), Default::default())
            }
            4..=10 => {
                self.focus = place;
                self.rig.sender.set_focus(NEARSIGHTED, place.into()).unwrap();
            }
            _ => {
                let (latency_ms, loss) = (random.random_range(10..150_u64), random.random_range(0.0..0.5_f64).min(0.4));
                let link = link(latency_ms, random.random_range(0..latency_ms.min(60)), loss);
                client.set_link(
                    link.with_bursts(random.random_range(1.0..8.0)).with_duplicates(random.random_range(0.0..0.2)),
                );
            }
        }
    }

    fn calm(&mut self) {
        for client in &mut self.rig.clients {
            client.is_frozen = false;
            client.set_link(POOR.with_duplicates(0.02));
        }
        self.rig.run_until(self.calm_at + CALM_S);
        self.read_events();
    }

    /// The links' queues and the rig's lists keep the size of the longest freeze, which is not forerun's memory.
    fn trim_the_rig(&mut self) {
        for client in &mut self.rig.clients {
            // A clone has no spare room.
            (client.down, client.up) = (client.down.clone(), client.up.clone());
            (client.events, client.errors) = Default::default();
        }
    }

    /// Keeps track of entities as a game would, and checks that each event makes sense.
    fn read_events(&mut self) {
        for (client, [known, owned]) in self.rig.clients.iter_mut().zip(&mut self.known) {
            client.errors.clear();
            for (time, event) in client.events.drain(..) {
                let makes_sense = match event {
                    Event::Spawned { entity, .. } => known.insert(entity),
                    Event::Despawned(entity) => {
                        owned.remove(&entity);
                        known.remove(&entity)
                    }
                    Event::Granted { entity, .. } => {
                        owned.insert(entity);
                        known.contains(&entity)
                    }
                    Event::Revoked(entity) => owned.remove(&entity),
                    Event::Hidden(entity) | Event::Shown(entity) | Event::Teleported(entity) => known.contains(&entity),
                    _ => true,
                };
                assert!(makes_sense, "{} at {time} s: {event:?}", client.id);
            }
            assert!(
                client
                    .receiver
                    .poses()
                    .all(|(entity, pose)| known.contains(&entity) && DVec3::from(pose.position).is_finite())
            );
        }
    }

    /// Checks every viewer's picture of the resting world, and returns the largest error in it.
    fn check(&self) -> f64 {
        let (now, mut largest) = (self.rig.now(), 0.0_f64);
        for (client, [known, owned]) in self.rig.clients.iter().zip(&self.known) {
            assert!(
                known.iter().all(|entity| self.rig.paths.contains_key(entity)),
                "{} at {now} s has a ghost",
                client.id
            );
            for (&entity, path) in &self.rig.paths {
                let what = format!("{entity} at {} after {now} s", client.id);
                let is_owner = self.owners[entity.0 as usize] == Some(client.id);
                let distance = if client.id == NEARSIGHTED { position(path, now).distance(self.focus) } else { 0.0 };
                assert_eq!(owned.contains(&entity), is_owner, "{what}");
                let Some(pose) = client.receiver.pose(entity) else {
                    assert!(is_owner || distance > RADIUS, "{what} is missing");
                    continue;
                };
                assert!(!is_owner && !pose.stale && (distance <= 1.1 * RADIUS || entity == PLATFORM), "{what}");
                let sample = Sample { now, drawn: now, position: pose.position.into(), pose };
                assert_at_most(&what, sample.error(path), TOLERANCE);
                assert_at_most(&what, sample.angle_error(path), ANGLE_TOLERANCE.into());
                largest = largest.max(sample.error(path));
            }
        }
        largest
    }
}
