//! Counts the heap of a receiver and of a server: all that dropping each one frees.

use std::alloc::System;

use anyhow::Result;
use forerun::{Packer, ViewerId};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::Setup;
use crate::crowd::{Crowd, TICK, TICKS, pack, time_of};
use crate::scene::Scene;
use crate::screen::Screen;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const LONG_TICKS: usize = 400;
const ON_SCREEN: usize = 1000;

fn freed_by(work: impl FnOnce()) -> f64 {
    let heap = || ALLOCATOR.stats().bytes_allocated as f64 - ALLOCATOR.stats().bytes_deallocated as f64;
    let before = heap();
    work();
    before - heap()
}

pub fn run(setup: &Setup) -> Result<()> {
    let (config, mut first) = (setup.trained().build()?, None);
    let mut screen = Screen::new(&config, Scene::new(&setup.motion, ON_SCREEN));
    (0..LONG_TICKS).for_each(|_| screen.tick(&mut [0.0; 2]));
    let (seconds, each) = ((TICK * LONG_TICKS as u32).as_secs(), freed_by(|| drop(screen.receiver)) / ON_SCREEN as f64);
    println!("A receiver of {ON_SCREEN} entities holds {each:.0} B for each after {seconds} s");

    println!("A server with a profile");
    println!(
        "  entities  viewers  seconds  seen  all, MB  to first  B a visible entity a viewer  the rest, B an entity"
    );
    let tenths = [(1, 1, TICKS), (10, 1, TICKS), (1, 10, TICKS), (10, 10, TICKS), (3, 3, 3 * LONG_TICKS)];
    for (entities, viewers, ticks) in
        tenths.map(|size| (size.0 * setup.entities / 10, size.1 * setup.viewers / 10, size.2))
    {
        let crowd = Crowd::record(&config, Scene::new(&setup.motion, entities), viewers, ticks);
        let (mut scene, mut sender) = (crowd.scene.clone(), crowd.sender());
        for tick in 0..ticks {
            scene.step();
            crowd.tell(&mut sender, tick, &scene);
            sender.tick(time_of(tick));
            pack(sender.outboxes(), &mut Packer::new());
        }
        let audience =
            freed_by(|| (0..viewers as u64).for_each(|viewer| sender.remove_viewer(ViewerId(viewer)).unwrap()));
        let (rest, seen) = (freed_by(|| drop(sender)), crowd.visible);
        let (all, each, per_entity) = (audience + rest, audience / seen / viewers as f64, rest / entities as f64);
        let (seconds, growth) = ((TICK * ticks as u32).as_secs(), all / *first.get_or_insert(all));
        println!(
            "{entities:10}{viewers:9}{seconds:9}{seen:6.0}{:9.1}{growth:10.1}{each:29.0}{per_entity:23.0}",
            all / 1e6
        );
    }
    Ok(())
}
