//! Counts the heap of a receiver and of a server, with simulated cars: all that dropping each one frees.

mod support;

use std::alloc::System;
use std::time::Duration;

use forerun::{Config, Delay, Packer, Replication, ViewerId};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::crowd::{Crowd, TICK, TICKS, pack};
use support::screen::Screen;
use support::traffic::Traffic;
use support::{always_learned, is_wanted, learned};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const LONG_TICKS: usize = 400;

fn freed_by(work: impl FnOnce()) -> f64 {
    let heap = || ALLOCATOR.stats().bytes_allocated as f64 - ALLOCATOR.stats().bytes_deallocated as f64;
    let before = heap();
    work();
    before - heap()
}

fn receivers() {
    let delayed = Replication::default().delay(Delay::Fixed(Duration::from_millis(170)));
    println!("A receiver, in bytes for each entity");
    for (name, config, cars, ticks) in [
        ("samples, with no profile", Config::default(), 1000, LONG_TICKS),
        ("learned", always_learned(Replication::default()), 1000, LONG_TICKS),
        ("learned, drawn 170 ms behind", always_learned(delayed), 1000, LONG_TICKS),
        ("learned", always_learned(Replication::default()), 10_000, TICKS),
    ] {
        let mut screen = Screen::new(&config, cars);
        (0..ticks).for_each(|_| screen.tick(&mut [0.0; 2]));
        assert_eq!(screen.receiver.poses().count(), cars);
        let (seconds, each) = ((TICK * ticks as u32).as_secs(), freed_by(|| drop(screen.receiver)) / cars as f64);
        println!("  {name:30}{cars:7} cars, after {seconds:2} s{each:7.0}");
    }
}

fn servers() {
    println!("A learned server");
    println!("     cars  viewers  seconds  seen  all, MB  to first  B a visible car a viewer  the rest, B a car");
    let (config, mut first) = (learned(), None);
    let sizes =
        [(1000, 100), (10_000, 100), (1000, 1000), (10_000, 1000)].map(|(cars, viewers)| (cars, viewers, TICKS));
    for (cars, viewers, ticks) in sizes.into_iter().chain([(3000, 300, 3 * LONG_TICKS)]) {
        let (crowd, mut traffic) = (Crowd::record(&config, cars, viewers, ticks), Traffic::new(cars));
        let mut sender = crowd.sender(&traffic.states);
        for tick in 0..ticks {
            traffic.drive(TICK);
            crowd.acknowledge(&mut sender, tick);
            crowd.decide(&mut sender, tick, &traffic.states);
            pack(sender.outboxes(), &mut Packer::new());
        }
        let audience =
            freed_by(|| (0..viewers as u64).for_each(|viewer| sender.remove_viewer(ViewerId(viewer)).unwrap()));
        let rest = freed_by(|| drop(sender));
        let (all, each, per_car) = (audience + rest, audience / crowd.visible as f64, rest / cars as f64);
        let seen = crowd.visible / viewers;
        let (seconds, growth) = ((TICK * ticks as u32).as_secs(), all / *first.get_or_insert(all));
        println!("{cars:9}{viewers:9}{seconds:9}{seen:6}{:9.1}{growth:10.1}{each:26.0}{per_car:19.0}", all / 1e6);
    }
}

fn main() {
    if is_wanted("receiver") {
        receivers();
    }
    if is_wanted("server") {
        servers();
    }
}
