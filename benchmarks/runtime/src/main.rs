//! Measures the time and memory of a server's tick and a receiver's frame. docs/benchmarks.md gives the method.

mod car;
mod crowd;
mod frames;
mod growth;
mod memory;
mod plain;
mod room;
mod scene;
mod screen;
mod server;
mod timing;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use forerun::{Config, ConfigBuilder, Delay, Profile, Replication};
use forerun_lab::{Replay, Score};
use forerun_trace::OutputFile;

use crate::crowd::TICK;
use crate::scene::{Motion, Scene};

/// The profile is fitted on this many of the scene's entities, for this many ticks. Error is scored on fewer.
const FITTED: [usize; 2] = [50, 2400];
const SCORED: [usize; 2] = [100, 600];

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// What to measure. The default is everything
    parts: Vec<Part>,
    #[arg(long, default_value_t = 10_000, value_parser = 1000..=13_000)]
    entities: i64,
    #[arg(long, default_value_t = 1000, value_parser = 10..=10_000)]
    viewers: i64,
    /// Play these recordings, tiled over the field, in place of simulated cars
    #[arg(long, num_args = 1.., requires = "train")]
    test: Vec<PathBuf>,
    /// Fit the profile on these, tiled in the same way
    #[arg(long, num_args = 1.., requires = "test")]
    train: Vec<PathBuf>,
    /// Read the profile from this file, or write it there if there is none
    #[arg(long)]
    profile: Option<PathBuf>,
    /// In centimetres, and as many degrees
    #[arg(long, default_value_t = 10.0)]
    tolerance: f32,
    /// In milliseconds
    #[arg(long, default_value_t = 0)]
    delay: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// A server's tick, beside a plain delta-snapshot server's
    Tick,
    /// How its time grows with entities, viewers, parents and backlog, and what rest and a mass join cost
    Growth,
    /// The heap of a server and of a receiver
    Memory,
    /// A receiver's frame
    Frames,
    /// A server's tick for 20 users with heads and hands, beside one with an entity for each joint
    Room,
}

/// What every part measures with.
struct Setup {
    motion: Motion,
    entities: usize,
    viewers: usize,
    replication: Replication,
    profile: Profile,
}

impl Setup {
    fn untrained(&self) -> ConfigBuilder {
        Config::builder().max_entities(1 << 16).replication(self.replication.clone())
    }

    fn trained(&self) -> ConfigBuilder {
        self.untrained().profile(&self.profile)
    }

    /// How well one viewer draws the scene, over the test link.
    fn score(&self, config: &Config) -> Result<Score> {
        let trace = Scene::new(&self.motion, self.entities).record(SCORED);
        Ok(Score::of(&trace, &Replay::new(&trace, config).tick_rate(TICK.as_secs_f64().recip()).run()?))
    }
}

fn profile(arguments: &Arguments) -> Result<Profile> {
    if let Some(path) = arguments.profile.as_ref().filter(|path| path.exists()) {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        return Profile::from_bytes(&bytes).with_context(|| path.display().to_string());
    }
    eprintln!("fitting a profile");
    let trace = Scene::seeded(&Motion::read(&arguments.train)?, arguments.entities as usize, 2).record(FITTED);
    let profile = forerun_learn::fit(&[trace], &Default::default(), &|_, _| {})?.profile;
    if let Some(path) = &arguments.profile {
        OutputFile::create(path)?.commit_with(profile.as_bytes())?;
    }
    Ok(profile)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let replication = Replication::default()
        .tolerance(arguments.tolerance / 100.0)
        .angle_tolerance(arguments.tolerance.to_radians())
        .delay(Delay::Fixed(Duration::from_millis(arguments.delay)));
    Config::builder().replication(replication.clone()).build()?;
    let (entities, viewers) = (arguments.entities as usize, arguments.viewers as usize);
    ensure!(viewers <= entities, "each viewer rides an entity, so there cannot be more of them");
    let is_wanted = |part| arguments.parts.is_empty() || arguments.parts.contains(&part);
    if is_wanted(Part::Room) {
        room::run()?;
    }
    if arguments.parts == [Part::Room] {
        return Ok(());
    }
    let setup =
        Setup { motion: Motion::read(&arguments.test)?, entities, viewers, replication, profile: profile(&arguments)? };
    let parts = [
        (Part::Tick, server::run as fn(&Setup) -> Result<()>),
        (Part::Growth, growth::run),
        (Part::Memory, memory::run),
        (Part::Frames, frames::run),
    ];
    parts.into_iter().filter(|&(part, _)| is_wanted(part)).try_for_each(|(_, run)| run(&setup))
}
