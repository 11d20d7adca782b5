//! `forerun simulate hands`.

use std::time::Duration;

use forerun_trace::Trace;
use forerun_worlds::hands::Hands;

use crate::units;

const EXAMPLES: &str = "\
Examples:
  forerun simulate hands --out hands.csv.gz
  forerun simulate hands --players 2 --noise 1mm --orientations --out noisy.csv.gz";

/// Two tracked hands of 25 joints each, stirring and grasping
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many players
    #[arg(long, default_value_t = 1)]
    players: usize,
    /// How long they play
    #[arg(long, value_name = "TIME", value_parser = units::duration, default_value = "1min")]
    duration: Duration,
    /// The tracker's frames a second
    #[arg(long, value_name = "HZ", value_parser = units::rate, default_value = "90")]
    rate: f64,
    /// The tracker's error on each axis, as a standard deviation
    #[arg(long, value_name = "LENGTH", value_parser = units::length, default_value = "0.3mm")]
    noise: f64,
    /// Also record each joint's orientation
    #[arg(long)]
    orientations: bool,
    /// The same seed gives the same trace
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(args: Args) -> anyhow::Result<Trace> {
    let hands = Hands::new().players(args.players).duration(args.duration).rate(args.rate).seed(args.seed);
    Ok(hands.noise(args.noise).orientations(args.orientations).simulate()?)
}
