//! `forerun simulate cars`.

use std::path::PathBuf;
use std::time::Duration;

use forerun_trace::{OutputFile, Trace};
use forerun_worlds::cars::{Cars, Vehicle};

use crate::units;

const EXAMPLES: &str = "\
Examples:
  forerun simulate cars --out cars.csv.gz
  forerun simulate cars --cars 12 --vehicles hatchback,sports,truck --obstacles 60 --out mixed.csv.gz";

/// Cars with slipping tyres and human-like drivers, on an open field
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many cars
    #[arg(long, default_value_t = 8)]
    cars: usize,
    /// How long they drive
    #[arg(long, value_name = "TIME", value_parser = units::duration, default_value = "2min")]
    duration: Duration,
    /// Rows a second for each car
    #[arg(long, value_name = "HZ", value_parser = units::rate, default_value = "60")]
    rate: f64,
    /// Kinds of vehicle, dealt to the cars in turn: hatchback, sports, truck
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', default_value = "hatchback")]
    vehicles: Vec<Vehicle>,
    /// How many cylinders stand on the field
    #[arg(long, default_value_t = 0)]
    obstacles: usize,
    /// Also write where and when the cars touched something
    #[arg(long, value_name = "CONTACTS")]
    pub contacts: Option<PathBuf>,
    /// The same seed gives the same trace
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(args: Args) -> anyhow::Result<Trace> {
    let contacts = args.contacts.as_deref().map(OutputFile::create).transpose()?;
    let cars = Cars::new().cars(args.cars).duration(args.duration).rate(args.rate).seed(args.seed);
    let drive = cars.vehicles(&args.vehicles).obstacles(args.obstacles).simulate()?;
    if let Some(file) = contacts {
        forerun_trace::write_to(file, &drive.contacts)?;
    }
    Ok(drive.trace)
}
