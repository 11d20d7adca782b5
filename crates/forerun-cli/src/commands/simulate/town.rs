//! `forerun simulate town`.

use std::time::Duration;

use forerun_worlds::town::Town;

use crate::{progress, units};

const EXAMPLES: &str = "\
Examples:
  forerun simulate town --out town.csv.gz
  forerun simulate town --avatars 1000 --duration 30s --seed 2 --out crowd.csv.gz";

/// An MMO town: players on errands, in groups and on mounts, among shopkeepers and guards
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many players; NPCs come on top
    #[arg(long, default_value_t = Town::default().avatars)]
    avatars: usize,
    /// How long to record
    #[arg(long, value_name = "TIME", value_parser = units::duration, default_value = "2min")]
    duration: Duration,
    /// Rows a second for each entity
    #[arg(long, value_name = "HZ", value_parser = units::rate, default_value = "10Hz")]
    rate: f64,
    /// Decides who lives in the town and what they do; the streets are always the same
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(Args { avatars, duration, rate, seed }: Args) -> anyhow::Result<forerun_trace::Trace> {
    let _spinner = progress::spinner("simulating the town");
    Ok(Town { avatars, duration, rate, seed }.simulate()?)
}
