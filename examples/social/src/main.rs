//! Plays a room of simulated people, and prints what it cost.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use forerun_lab::Link;
use forerun_social::{Room, Settings, TOLERANCE};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// How many people are in the room
    #[arg(long, default_value_t = 20, value_parser = 2..=100)]
    users: i64,
    /// How long they are measured for
    #[arg(long, default_value_t = 20, value_parser = 1..=120)]
    seconds: i64,
    /// Each one's link
    #[arg(long, default_value = "wifi", value_parser = Link::PRESETS.map(|preset| preset.0))]
    link: String,
    /// In millimetres
    #[arg(long, default_value_t = 1000.0 * TOLERANCE)]
    tolerance: f32,
}

fn main() -> Result<()> {
    let Arguments { users, seconds, link, tolerance } = Arguments::parse();
    let (_, link) = Link::PRESETS.into_iter().find(|preset| preset.0 == link).context("no such link")?;
    let (duration, settings) = (Duration::from_secs(seconds as u64), Settings::new(tolerance / 1000.0)?);
    let report = Room { users: users as usize, duration, link, settings }.run()?;
    Ok(writeln!(io::stdout(), "{users} simulated people, each with a head and two hands\n{report}")?)
}
