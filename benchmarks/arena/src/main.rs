//! Plays the example game on forerun and on plain snapshots, and prints what each cost and how it looked.
//!
//! docs/example-game.md has the method and the figures.

mod netcode;
mod proxy;
mod real;
mod recording;
mod report;
mod simulated;
mod snapshots;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use forerun::Time;
use forerun_arena::game::STEPS_PER_SECOND;
use forerun_arena::net::settings::TICK_STEPS;

use crate::netcode::Netcode;

/// Nothing is counted or scored until everyone has joined and the clocks have settled.
const WARM_UP_S: u32 = 4;
const START: Time = Time::from_millis(1000 * WARM_UP_S as i64);
/// The screens of this many clients are scored.
const WATCHERS: u64 = 4;

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u64).range(WATCHERS..=128))]
    bots: u64,
    /// How long to measure each netcode
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=600))]
    seconds: u32,
    /// For the world, the bots and the link
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// forerun's server sends after this many of the game's 60 steps a second
    #[arg(long, default_value_t = TICK_STEPS, value_parser = clap::value_parser!(u32).range(1..=12))]
    tick_steps: u32,
    /// Measure only these [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Netcode>,
    /// Play in virtual time, with no sockets, and add the size of netcode's headers
    #[arg(long)]
    simulated: bool,
    /// Slow every clock and link by this factor, for a machine that cannot keep up with all the bots
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10), conflicts_with = "simulated")]
    slowdown: u32,
    /// Keep the server's truth and the clients' screens in this folder, as traces
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    #[command(flatten)]
    child: real::Child,
}

impl Args {
    fn steps(&self) -> u32 {
        (WARM_UP_S + self.seconds) * STEPS_PER_SECOND
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.child.is_given() {
        return real::play_bots(&args);
    }
    let (scratch, mut columns) = (tempfile::tempdir()?, Vec::new());
    for &netcode in if args.only.is_empty() { Netcode::value_variants() } else { &args.only } {
        let folder = args.out.as_deref().unwrap_or(scratch.path()).join(netcode.name());
        std::fs::create_dir_all(&folder)?;
        let run = if args.simulated { simulated::play } else { real::play };
        columns.push((netcode.name(), report::figures(&args, &run(&args, netcode, &folder)?, &folder)?));
    }
    report::print(&columns);
    Ok(())
}
