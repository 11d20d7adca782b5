//! `forerun decode`.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use forerun::{Delay, EntityId, Time};
use forerun_lab::decode::{Capture, Options};

use crate::{files, output, profile, units};

/// Show what a capture's packets say, and where their bytes went
///
/// Plays the packets into a real receiver. Prints a timeline, the corrections with their causes, and the bytes by kind
/// and by field. It needs no settings but the sender's profile.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  forerun decode client.csv.gz --profile game.profile --delay 100ms --summary\n  \
    forerun decode client.csv.gz --profile game.profile --entity 7 --from 61s --to 63s\n  \
    forerun replay match.csv --packets - | forerun decode - --names player,weapon,fire")]
pub struct Args {
    /// From a game's `Capture` or from `replay --packets`, plain or gzip; - for standard input
    capture: PathBuf,
    /// The sender's profile, if it has one
    #[arg(long)]
    profile: Option<PathBuf>,
    /// The delay that the receiver drew at, or `auto`; corrections depend on it
    #[arg(long, value_name = "TIME", default_value = "0ms", value_parser = units::delay)]
    delay: Delay,
    /// The least correction to report
    #[arg(long, value_name = "LENGTH", default_value = "25cm", value_parser = units::length)]
    corrections: f64,
    /// Names of kinds and channels, which packets hold only as hashes
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    names: Vec<String>,
    /// Show only these entities in the timeline, and the packets that were lost or late
    #[arg(long, value_name = "ID,...", value_delimiter = ',', conflicts_with_all = ["summary", "json"])]
    entity: Vec<u64>,
    /// Show and count only what follows this time, in seconds on the capture's clock
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_hyphen_values = true)]
    from: Option<Time>,
    /// Likewise, only up to this time
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_hyphen_values = true)]
    to: Option<Time>,
    /// Leave out the timeline
    #[arg(long)]
    summary: bool,
    /// Print the summary alone, as JSON
    #[arg(long)]
    json: bool,
}

/// A bare number is taken too, since the timeline prints times so.
fn seconds(text: &str) -> Result<Time, String> {
    match text.strip_suffix('s').unwrap_or(text).trim().parse::<f64>() {
        Ok(seconds) if seconds.is_finite() => Ok(Time::from_secs(seconds)),
        _ => units::duration(text).map(|since_zero| Time::ZERO + since_zero),
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (printer, all) = (files::check([], [])?, Options::default().span);
    let options = Options {
        profile: args.profile.as_deref().map(profile::load).transpose()?,
        delay: args.delay,
        least_correction_m: args.corrections as f32,
        names: args.names,
        entities: args.entity.into_iter().map(EntityId).collect(),
        span: args.from.unwrap_or(*all.start())..=args.to.unwrap_or(*all.end()),
    };
    ensure!(!options.span.is_empty(), "--from is later than --to");
    let decode = || {
        let (capture, mut out) = (read(&args.capture)?, BufWriter::new(io::stdout().lock()));
        let has_timeline = !args.summary && !args.json;
        let summary = capture.decode(&options, has_timeline.then_some(&mut out as &mut dyn Write))?;
        out.write_all(if has_timeline { b"\n" } else { b"" })?;
        out.flush()?;
        anyhow::Ok(summary)
    };
    let summary = decode().with_context(|| format!("cannot decode {}", args.capture.display()))?;
    summary.warnings.iter().for_each(output::warn);
    printer.print_as(args.json, &summary)
}

fn read(path: &Path) -> anyhow::Result<Capture> {
    if path != Path::new("-") {
        return Ok(Capture::read(File::open(path)?)?);
    }
    ensure!(!io::stdin().is_terminal(), "nothing is piped into standard input");
    Ok(Capture::read(io::stdin().lock())?)
}
