//! Times a server's tick at 20 Hz beside a plain delta-snapshot server. The servers take turns in rounds of two ticks.

use anyhow::Result;
use forerun::{Packer, Sender};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Setup;
use crate::crowd::{Crowd, TICK, TICKS, WARM_TICKS, pack, time_of};
use crate::plain::PlainServer;
use crate::scene::Scene;
use crate::timing::{Spread, timed};

/// The plain server works out interest in every second tick.
const TICKS_IN_ROUND: usize = 2;

/// Seconds spent in each round.
#[derive(Clone)]
pub struct Rounds(Vec<f64>);

impl Rounds {
    fn new() -> Self {
        Self(vec![0.0; TICKS / TICKS_IN_ROUND])
    }

    fn time<T>(&mut self, tick: usize, work: impl FnOnce() -> T) -> T {
        timed(&mut self.0[tick / TICKS_IN_ROUND], work)
    }

    fn warm(&self) -> &[f64] {
        &self.0[WARM_TICKS / TICKS_IN_ROUND..]
    }

    pub fn ms_a_tick(&self) -> f64 {
        1e3 * Spread::of(self.warm().iter().copied()).median() / TICKS_IN_ROUND as f64
    }

    pub fn over(&self, other: &Self) -> Spread {
        Spread::of_ratio(self.warm(), other.warm())
    }
}

pub struct Server<'a> {
    crowd: &'a Crowd<'a>,
    scene: Scene<'a>,
    sender: Sender,
    packer: Packer,
    threads: Option<&'a ThreadPool>,
    /// In the game's calls before the tick, in the tick, and in taking the packets.
    parts: [Rounds; 3],
    /// In all the ticks, and in the warm ones.
    bytes: [usize; 2],
}

impl<'a> Server<'a> {
    pub fn new(crowd: &'a Crowd<'a>, threads: Option<&'a ThreadPool>) -> Self {
        let (scene, sender, parts) = (crowd.scene.clone(), crowd.sender(), [(); 3].map(|()| Rounds::new()));
        Self { crowd, scene, sender, packer: Packer::new(), threads, parts, bytes: [0; 2] }
    }

    pub fn tick(&mut self, tick: usize) {
        let Self { crowd, scene, sender, parts: [telling, ticking, packing], .. } = self;
        scene.step();
        telling.time(tick, || crowd.tell(sender, tick, scene));
        ticking.time(tick, || match self.threads {
            Some(pool) => pool.install(|| sender.tick_parallel(time_of(tick), |work| _ = rayon::join(work, work))),
            None => sender.tick(time_of(tick)),
        });
        let bytes = packing.time(tick, || pack(sender.outboxes(), &mut self.packer));
        self.bytes = [self.bytes[0] + bytes, self.bytes[1] + if tick >= WARM_TICKS { bytes } else { 0 }];
        assert!(tick + 1 < TICKS || self.bytes[0] == crowd.bytes, "the replay has strayed from the recording");
    }

    pub fn whole(&self) -> Rounds {
        Rounds((0..TICKS / TICKS_IN_ROUND).map(|round| self.parts.iter().map(|part| part.0[round]).sum()).collect())
    }
}

pub fn take_turns(mut tick: impl FnMut(usize, usize), servers: usize) {
    for first in (0..TICKS).step_by(TICKS_IN_ROUND) {
        (0..servers).for_each(|server| (first..first + TICKS_IN_ROUND).for_each(|number| tick(server, number)));
    }
}

pub fn run(setup: &Setup) -> Result<()> {
    let curves = setup.trained().replication(setup.replication.clone().predictor_named("adaptive"));
    let configs = [setup.untrained().build()?, setup.trained().build()?, curves.build()?];
    let (scene, pool) = (Scene::new(&setup.motion, setup.entities), ThreadPoolBuilder::new().num_threads(2).build()?);
    let crowds = configs.each_ref().map(|config| Crowd::record(config, scene.clone(), setup.viewers, TICKS));
    let trained = &crowds[1];
    let mut servers: Vec<_> =
        crowds.iter().flat_map(|crowd| [None, Some(&pool)].map(|threads| Server::new(crowd, threads))).collect();
    let (mut scene, mut plain_rounds, mut plain_bytes) = (trained.scene.clone(), Rounds::new(), 0);
    let mut plain = PlainServer::new(scene.field, trained.riders.clone());
    let tick = |server: usize, tick| match servers.get_mut(server) {
        Some(server) => server.tick(tick),
        None => {
            scene.step();
            let bytes = plain_rounds.time(tick, || plain.tick(tick, &scene.states));
            plain_bytes += if tick >= WARM_TICKS { bytes } else { 0 };
        }
    };
    take_turns(tick, 2 * crowds.len() + 1);

    let rate = |bytes: usize| bytes as f64 / setup.viewers as f64 / TICK.as_secs_f64() / (TICKS - WARM_TICKS) as f64;
    println!(
        "{} entities, and {} viewers that see {:.0} each, in ms a tick",
        setup.entities, setup.viewers, trained.visible
    );
    println!(
        "  {:24}{:>7}{:>7}{:>9}{:>7}{:>24}{:>14}",
        "", "calls", "tick", "packets", "all", "to plain", "B/s a viewer"
    );
    println!("  {:47}{:7.1}{:38.0}", "plain delta snapshots", plain_rounds.ms_a_tick(), rate(plain_bytes));
    for ((name, config), pair) in
        ["no profile", "a profile", "its `adaptive` curves"].iter().zip(&configs).zip(servers.chunks(2))
    {
        for (name, server) in [name, "  on two threads"].iter().zip(pair) {
            let ([calls, tick, packets], all) = (server.parts.each_ref().map(Rounds::ms_a_tick), server.whole());
            let (ratio, rate) = (all.over(&plain_rounds), rate(server.bytes[1]));
            println!("  {name:24}{calls:7.1}{tick:7.1}{packets:9.1}{:7.1}{ratio:>24}{rate:14.0}", all.ms_a_tick());
        }
        let (speed_up, score) = (pair[0].whole().over(&pair[1].whole()), setup.score(config)?);
        println!("    Two threads are {speed_up} times as fast.");
        println!(
            "    {:.1} updates a second, with an error of {:.1} cm, or {:.0} at p99",
            score.updates_per_entity_s,
            100.0 * score.error_mean,
            100.0 * score.error_p99
        );
    }
    Ok(())
}
