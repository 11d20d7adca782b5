//! Times a server's tick at 20 Hz beside a plain delta-snapshot server, and how it grows. The cars are simulated.
//!
//! The servers take turns in rounds of two ticks. The arguments `tick` and `growth` choose a part.

mod support;

use forerun::{Config, Outbox, Packer, Sender};
use support::crowd::{Crowd, TICK, TICKS, WARM_TICKS, pack, riders};
use support::plain::PlainServer;
use support::traffic::Traffic;
use support::{Spread, is_wanted, learned, timed};

const ENTITIES: usize = 10_000;
const VIEWERS: usize = 1000;
/// Interest is worked out in every second tick.
const TICKS_IN_ROUND: usize = 2;

/// Seconds spent in each round.
#[derive(Clone)]
struct Rounds(Vec<f64>);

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

    fn ms_a_tick(&self) -> f64 {
        1e3 * Spread::of(self.warm().iter().copied()).median() / TICKS_IN_ROUND as f64
    }

    fn over(&self, other: &Self) -> Spread {
        Spread::of_ratio(self.warm(), other.warm())
    }
}

struct Server<'a> {
    crowd: &'a Crowd,
    traffic: Traffic,
    sender: Sender,
    /// One for each thread.
    packers: Vec<Packer>,
    acknowledging: Rounds,
    deciding: Rounds,
    packing: Rounds,
    bytes: usize,
}

impl<'a> Server<'a> {
    fn new(crowd: &'a Crowd, entities: usize, threads: usize) -> Self {
        let traffic = Traffic::new(entities);
        let (sender, packers) = (crowd.sender(&traffic.states), (0..threads).map(|_| Packer::new()).collect());
        let [acknowledging, deciding, packing] = [(); 3].map(|()| Rounds::new());
        Self { crowd, traffic, sender, packers, acknowledging, deciding, packing, bytes: 0 }
    }

    fn tick(&mut self, tick: usize) {
        let (crowd, sender) = (self.crowd, &mut self.sender);
        self.traffic.drive(TICK);
        self.acknowledging.time(tick, || crowd.acknowledge(sender, tick));
        self.deciding.time(tick, || crowd.decide(sender, tick, &self.traffic.states));
        self.bytes += self.packing.time(tick, || match &mut self.packers[..] {
            [first, second] => pack_on_two_threads(sender, [first, second]),
            packers => pack(sender.outboxes(), &mut packers[0]),
        });
        assert!(tick + 1 < TICKS || self.bytes == crowd.bytes, "the replay has strayed from the recording");
    }

    fn whole(&self) -> Rounds {
        let parts = [&self.acknowledging, &self.deciding, &self.packing];
        Rounds((0..self.packing.0.len()).map(|round| parts.iter().map(|part| part.0[round]).sum()).collect())
    }
}

fn pack_on_two_threads(sender: &mut Sender, [ours, theirs]: [&mut Packer; 2]) -> usize {
    let mut first: Vec<Outbox<'_>> = sender.outboxes().collect();
    let second = first.split_off(first.len() / 2);
    std::thread::scope(|scope| {
        let other = scope.spawn(|| pack(second, theirs));
        pack(first, ours) + other.join().unwrap()
    })
}

fn take_turns(mut tick: impl FnMut(usize, usize), servers: usize) {
    for first in (0..TICKS).step_by(TICKS_IN_ROUND) {
        (0..servers).for_each(|server| (first..first + TICKS_IN_ROUND).for_each(|number| tick(server, number)));
    }
}

fn beside_a_plain_server(learned: &Crowd) {
    let untrained = Crowd::record(&Config::default(), ENTITIES, VIEWERS, TICKS);
    let mut servers =
        [(&untrained, 1), (learned, 1), (learned, 2)].map(|(crowd, threads)| Server::new(crowd, ENTITIES, threads));
    let mut traffic = Traffic::new(ENTITIES);
    let (mut plain, mut plain_rounds, mut plain_bytes) =
        (PlainServer::new(traffic.field, riders(&traffic, VIEWERS)), Rounds::new(), 0);
    let tick = |server: usize, tick| match servers.get_mut(server) {
        Some(server) => server.tick(tick),
        None => {
            traffic.drive(TICK);
            plain_bytes += plain_rounds.time(tick, || plain.tick(tick, &traffic.states));
        }
    };
    take_turns(tick, 4);

    let rate = |bytes: usize| bytes as f64 / VIEWERS as f64 / TICK.as_secs_f64() / TICKS as f64;
    println!("{ENTITIES} cars, and {VIEWERS} viewers that see {} each, in ms a tick", learned.visible / VIEWERS);
    println!(
        "  {:22}{:>7}{:>10}{:>9}{:>7}{:>24}{:>16}",
        "", "acks", "deciding", "packing", "all", "to plain", "B/s a viewer"
    );
    println!("  {:48}{:7.2}{:40.0}", "plain delta snapshots", plain_rounds.ms_a_tick(), rate(plain_bytes));
    for (name, server) in ["samples, with no profile", "learned", "learned, two threads"].iter().zip(&servers) {
        let [acks, deciding, packing, all] =
            [&server.acknowledging, &server.deciding, &server.packing, &server.whole()].map(Rounds::ms_a_tick);
        let (ratio, rate) = (server.whole().over(&plain_rounds), rate(server.bytes));
        println!("  {name:22}{acks:7.2}{deciding:10.2}{packing:9.2}{all:7.2}{ratio:>24}{rate:16.0}");
    }
    println!("  Packing on two threads is {} times as fast", servers[1].packing.over(&servers[2].packing));
}

fn growth(largest: &Crowd) {
    let sizes = [(ENTITIES / 10, VIEWERS / 10), (ENTITIES, VIEWERS / 10), (ENTITIES / 10, VIEWERS)];
    let crowds = sizes.map(|(entities, viewers)| Crowd::record(&learned(), entities, viewers, TICKS));
    let mut servers: Vec<Server<'_>> =
        crowds.iter().zip(sizes).map(|(crowd, size)| Server::new(crowd, size.0, 1)).collect();
    servers.push(Server::new(largest, ENTITIES, 1));
    take_turns(|server, tick| servers[server].tick(tick), 4);

    println!("A learned tick's growth from {} cars and {} viewers", sizes[0].0, sizes[0].1);
    for (name, server) in
        ["as it is", "ten times the cars", "ten times the viewers", "ten times both"].iter().zip(&servers)
    {
        println!("  {name:22}{:7.2} ms{:>26}", server.whole().ms_a_tick(), server.whole().over(&servers[0].whole()));
    }
}

fn main() {
    let largest = Crowd::record(&learned(), ENTITIES, VIEWERS, TICKS);
    if is_wanted("tick") {
        beside_a_plain_server(&largest);
    }
    if is_wanted("growth") {
        growth(&largest);
    }
}
