//! Times how a server's work grows, what entities at rest cost, and how a mass join is spread.

use anyhow::Result;
use forerun::{Config, EntityId, Packer, Receiver, ViewerId};

use crate::Setup;
use crate::crowd::{Crowd, TICKS, time_of};
use crate::scene::{Motion, Scene};
use crate::server::{Server, take_turns};
use crate::timing::{Spread, timed};

const ROUNDS: usize = 9;

/// Prints the tick of each crowd, and its ratio to the first's.
fn compare(config: &Config, rows: &[(&str, &Motion, usize, usize)]) {
    let record = |&(_, motion, entities, viewers): &(_, _, _, _)| {
        Crowd::record(config, Scene::new(motion, entities), viewers, TICKS)
    };
    let crowds: Vec<Crowd<'_>> = rows.iter().map(record).collect();
    let mut servers: Vec<Server<'_>> = crowds.iter().map(|crowd| Server::new(crowd, None)).collect();
    take_turns(|server, tick| servers[server].tick(tick), rows.len());
    for ((name, _, entities, viewers), server) in rows.iter().zip(&servers) {
        let (whole, ratio) = (server.whole(), server.whole().over(&servers[0].whole()));
        println!("  {name:24}{entities:7} entities{viewers:6} viewers{:8.1} ms{ratio:>26}", whole.ms_a_tick());
    }
}

/// Seconds to give every second entity a parent, tick, and despawn them all.
fn parents(config: &Config, count: usize) -> f64 {
    let (mut sender, mut seconds) = (Scene::new(&Motion::Rest, count).sender(config), 0.0);
    timed(&mut seconds, || {
        (0..count as u64).step_by(2).for_each(|id| sender.set_parent(EntityId(id + 1), Some(EntityId(id))).unwrap());
        sender.tick(time_of(0));
        (0..count as u64).for_each(|id| sender.despawn(time_of(1), EntityId(id)).unwrap());
    });
    seconds
}

/// Seconds of ten ticks for one viewer, whose budget leaves nearly all of `count` entities waiting.
fn backlog(config: &Config, motion: &Motion, count: usize) -> f64 {
    let (mut scene, mut receiver, mut seconds) = (Scene::new(motion, count), Receiver::new(config), 0.0);
    let (mut sender, viewer) = (scene.sender(config), ViewerId(0));
    sender.add_viewer(viewer);
    sender.set_budget(viewer, Some(count as u32 * 10)).unwrap();
    for now in (0..10).map(time_of) {
        scene.step();
        let packets: Vec<Vec<u8>> = timed(&mut seconds, || {
            scene.tell(&mut sender, now);
            sender.tick(now);
            std::iter::from_fn(|| sender.packet(viewer).unwrap().map(<[u8]>::to_vec)).collect()
        });
        packets.iter().for_each(|packet| forerun::fitting::skim(&mut receiver, now, packet).unwrap());
        receiver.packet(now).into_iter().for_each(|ack| sender.receive(now, viewer, ack).unwrap());
    }
    seconds
}

/// Lets `count` viewers join at once, each to see as many entities at rest.
fn join(config: &Config, count: usize) {
    let (mut sender, mut packer) = (Scene::new(&Motion::Rest, count).sender(config), Packer::new());
    let mut receivers: Vec<Receiver> = (0..count).map(|_| Receiver::new(config)).collect();
    let viewers = || (0..count as u64).map(ViewerId);
    viewers().for_each(|viewer| sender.add_viewer(viewer));
    let (mut ticks, mut longest) = (0, 0.0_f64);
    while sender.stats(ViewerId(0)).unwrap().entities.updates < count as u64 {
        let (now, mut seconds) = (time_of(ticks), 0.0);
        timed(&mut seconds, || sender.tick(now));
        for (mut outbox, receiver) in sender.outboxes().zip(&mut receivers) {
            while let Some(packet) = timed(&mut seconds, || outbox.packet(&mut packer)) {
                forerun::fitting::skim(receiver, now, packet).unwrap();
            }
        }
        for (viewer, receiver) in viewers().zip(&mut receivers) {
            receiver.packet(now).into_iter().for_each(|ack| sender.receive(now, viewer, ack).unwrap());
        }
        (ticks, longest) = (ticks + 1, longest.max(seconds));
    }
    println!(
        "  {count} viewers that join to see {count} entities take {ticks} ticks, of {:.0} ms at most",
        1e3 * longest
    );
}

pub fn run(setup: &Setup) -> Result<()> {
    let (config, &Setup { ref motion, entities, viewers, .. }) = (setup.trained().build()?, setup);
    println!("A tick's growth, with a profile");
    compare(
        &config,
        &[
            ("a tenth", motion, entities / 10, viewers / 10),
            ("ten times the entities", motion, entities, viewers / 10),
            ("ten times the viewers", motion, entities / 10, viewers),
            ("ten times both", motion, entities, viewers),
        ],
    );
    let tenfold =
        |time: &dyn Fn(usize) -> f64, count: usize| Spread::of((0..ROUNDS).map(|_| time(10 * count) / time(count)));
    println!("  Ten times the parents take {} times as long", tenfold(&|count| parents(&config, count), entities / 2));
    println!(
        "  Ten times the backlog takes {} times as long",
        tenfold(&|count| backlog(&config, motion, count), entities / 10)
    );
    println!("Entities at rest");
    compare(&config, &[("moving", motion, 5 * entities, viewers), ("at rest", &Motion::Rest, 5 * entities, viewers)]);
    println!("A mass join");
    join(&config, 2 * viewers);
    Ok(())
}
