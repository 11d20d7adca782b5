//! `forerun simulate arena`.

use std::time::Duration;

use crate::{progress, units};

const EXAMPLES: &str = "\
Examples:
  forerun simulate arena --out arena.csv.gz
  forerun simulate arena --bots 64 --duration 30s --seed 2 --out crowd.csv.gz";

/// The example game: a shooter with a truck, rockets and doors, and with channels, at 60 Hz
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many players
    #[arg(long, default_value_t = 16)]
    bots: u64,
    /// How long to record
    #[arg(long, value_name = "TIME", value_parser = units::duration, default_value = "1min")]
    duration: Duration,
    /// Decides what the bots do; the level is always the same
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(Args { bots, duration, seed }: Args) -> anyhow::Result<forerun_trace::Trace> {
    let _spinner = progress::spinner("playing the match");
    Ok(forerun_worlds::arena::simulate(bots, duration, seed)?)
}
