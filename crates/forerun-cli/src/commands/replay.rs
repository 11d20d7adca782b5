//! `forerun replay`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::builder::PossibleValuesParser;
use forerun::{Delay, Replication};
use forerun_lab::values::{ValueScore, ValueScorer};
use forerun_lab::{Replay, Score};
use forerun_trace::OutputFile;
use serde::Serialize;

use crate::level_args::LevelArgs;
use crate::link_args::LinkArgs;
use crate::trace_args::TraceArgs;
use crate::value_args::ValueArgs;
use crate::{files, output, profile, progress, units};

/// Send a trace through a simulated link, and measure the bytes and the error on screen
///
/// Runs the real sender and receiver, joined only by bytes, on unrelated clocks. An entity's tracked points go as one
/// rig, unless a predictor, blender, interval or level is chosen, which act on whole entities.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  forerun replay match.csv --profile cars.profile --tolerance 15cm --link wifi\n  \
    forerun replay match.csv --preset character --level arena.obj --shape capsule:60cm,1.8m\n  \
    forerun replay match.csv --delay 150ms --shown shown.csv --packets packets.csv\n  \
    forerun replay match.csv --blender snapshot\n  \
    forerun replay match.csv --predictor linear --blender projective --interval 100ms")]
pub struct Args {
    /// The recording
    trace: PathBuf,
    /// From `forerun fit`; without one, built-in formulas do the predicting
    #[arg(long)]
    profile: Option<PathBuf>,
    /// Give the receiver another profile, to see what two builds that differ would do
    #[arg(long, value_name = "PROFILE")]
    receiver_profile: Option<PathBuf>,
    /// Start from the delay and the tolerances that look right for such a thing
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Replication::preset_names()), ignore_case = true)]
    preset: Option<String>,
    /// How far the prediction may be off before an update is sent [default: 10cm]
    #[arg(long, value_name = "LENGTH", value_parser = units::length)]
    tolerance: Option<f64>,
    /// Likewise for orientation [default: 10deg]
    #[arg(long, value_name = "ANGLE", value_parser = units::angle)]
    angle_tolerance: Option<f64>,
    /// How far behind the present the receiver draws, or `auto` [default: 0ms]
    #[arg(long, value_name = "TIME", value_parser = units::delay)]
    delay: Option<Delay>,
    /// A predictor by name, whose updates carry a curve, in place of poses alone
    #[arg(long, value_name = "NAME", long_help = names("`sampled`, the default, sends poses alone, and the others a curve. The predictors", Replication::predictor_names()))]
    predictor: Option<String>,
    /// A blender by name; `snapshot` also changes the defaults to poses every 50ms, drawn 100ms behind
    #[arg(long, value_name = "NAME", long_help = names("`snapshot` also changes the defaults to poses every 50ms, drawn 100ms behind. The blenders", Replication::blender_names()))]
    blender: Option<String>,
    /// Send at this interval, in place of on the tolerance
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    interval: Option<Duration>,
    /// The most packets a second that the sender sends
    #[arg(long, value_name = "HZ", default_value = "30Hz", value_parser = units::rate)]
    tick: f64,
    /// Write what the receiver draws, 60 times a second
    #[arg(long, value_name = "SHOWN")]
    shown: Option<PathBuf>,
    /// Write every packet
    #[arg(long, value_name = "PACKETS")]
    packets: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    values: ValueArgs,
    #[command(flatten)]
    level: LevelArgs,
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    reading: TraceArgs,
}

fn names(what: &str, names: impl Iterator<Item = &'static str>) -> String {
    format!("{what}: {}", names.collect::<Vec<_>>().join(", "))
}

impl Args {
    /// Whether a flag would do nothing to a rig's joints, so that each tracked point must be an entity of its own.
    fn acts_on_entities(&self) -> bool {
        let has_method = self.predictor.is_some() || self.blender.is_some() || self.interval.is_some();
        has_method || self.level.level.is_some() || self.level.shape().is_some()
    }

    fn replication(&self) -> anyhow::Result<Replication> {
        let mut settings = match (&self.preset, self.blender.as_deref()) {
            (Some(_), Some("snapshot")) => {
                bail!("--preset and --blender snapshot each set the defaults; give only one")
            }
            (None, Some("snapshot")) => Replication::snapshot_interpolation(),
            (Some(name), _) => Replication::preset(&name.to_lowercase())?,
            (None, _) => Replication::default(),
        };
        if let Some(name) = self.blender.as_deref().filter(|&name| name != "snapshot") {
            settings = settings.blender_named(name);
        }
        if let Some(shape) = self.level.shape() {
            settings = settings.shape(shape);
        }
        if let Some(name) = &self.predictor {
            settings = settings.predictor_named(name);
        }
        if let Some(metres) = self.tolerance {
            settings = settings.tolerance(metres as f32);
        }
        if let Some(radians) = self.angle_tolerance {
            settings = settings.angle_tolerance(radians as f32);
        }
        if let Some(delay) = self.delay {
            settings = settings.delay(delay);
        }
        if let Some(interval) = self.interval {
            settings = settings.interval(interval);
        }
        Ok(settings)
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    ensure!((1.0..=1000.0).contains(&args.tick), "--tick must be from 1Hz to 1000Hz");
    let inputs = [&args.trace].into_iter().chain(&args.profile).chain(&args.receiver_profile).chain(&args.level.level);
    let printer = files::check(inputs, args.shown.iter().chain(&args.packets))?;
    let (link, replication) = (args.link.link()?, args.replication()?);
    let shown_file = args.shown.as_ref().map(OutputFile::create).transpose()?;
    let packets_file = args.packets.as_ref().map(OutputFile::create).transpose()?;
    let profile = args.profile.as_deref().map(profile::load).transpose()?;
    let receiver_profile = args.receiver_profile.as_deref().map(profile::load).transpose()?;
    let trace = args.reading.read(&args.trace)?;
    let mut declared = args.values.declare(std::slice::from_ref(&trace))?;
    if args.acts_on_entities() {
        declared = declared.without_rigs();
    }
    let config = profile::config(profile.as_ref(), replication.clone(), &declared, &trace)?;
    let receiver_config = match &receiver_profile {
        Some(other) => profile::config(Some(other), replication, &declared, &trace)?,
        None => config.clone(),
    };
    let level = args.level.read(args.reading.space(), &trace)?;

    let spinner = progress::spinner("replaying");
    let replay = Replay::new(&trace, &config).link(link).level(level).tick_rate(args.tick).shooting();
    let outcome = replay.run_against(&receiver_config);
    spinner.finish_and_clear();
    let outcome = outcome?;
    if outcome.stats.lacks_profile {
        output::warn("the receiver lacks the sender's profile, so it was served without one");
    }
    if let Some(file) = shown_file {
        forerun_trace::write_to(file, &outcome.shown)?;
    }
    if let Some(file) = packets_file {
        file.commit_with(outcome.packets_csv())?;
    }
    let mut scorer = ValueScorer::new(&declared);
    scorer.add(&trace, &outcome);
    let figures = Figures { score: Score::of(&trace, &outcome), values: scorer.scores() };
    if args.json {
        return printer.print_json(&figures);
    }
    let mut text = summary(&figures.score, outcome.delay);
    text.extend((!declared.is_empty()).then_some("\nExtra numbers and channels, which the bytes include"));
    text.extend(figures.values.iter().map(|value| format!("\n  {value}")));
    printer.print(text)
}

#[derive(Serialize)]
struct Figures {
    #[serde(flatten)]
    score: Score,
    values: Vec<ValueScore>,
}

fn summary(score: &Score, delay: Duration) -> String {
    if score.bytes_per_entity_s.is_nan() {
        return "No track is long enough to score.".to_owned();
    }
    let cost = format!(
        "Bytes per entity-second  {:.1} on the wire: {:.1} of payload, {:.1} of UDP/IP headers, \
         {:.1} of acknowledgements\n\
         Updates                  {:.1} per entity-second, in {:.1} packets a second\n",
        score.total_bytes_per_entity_s,
        score.bytes_per_entity_s,
        score.wire_bytes_per_entity_s - score.bytes_per_entity_s,
        score.up_bytes_per_entity_s,
        score.updates_per_entity_s,
        score.packets_per_s
    );
    if score.error_mean.is_nan() {
        return cost + "Nothing was drawn for long enough to score.";
    }
    let truth =
        if delay.is_zero() { "the present".to_owned() } else { format!("the truth of {} ms ago", delay.as_millis()) };
    let shots = score.past_bound_share.map_or_else(String::new, |share| {
        format!("\nShots past the bound     {:.2}% would fall back on the true pose", 100.0 * share)
    });
    format!(
        "{cost}Error on screen          mean {:.3} m, 99th percentile {:.3} m, worst {:.3} m, against {truth}\n\
         Angle error              mean {:.1}°, 99th percentile {:.1}°\n\
         Kink between frames      99th percentile {:.3} m\n\
         Frames drawn             {:.1}%\n\
         Frames astray            {:.2}% are over 10 cm off the true path; 99th percentile {:.3} m\n\
         Frames sunk              {:.2}% are over 10 cm below it; deepest {:.3} m{shots}",
        score.error_mean,
        score.error_p99,
        score.error_max,
        score.angle_mean_deg,
        score.angle_p99_deg,
        score.kink_p99,
        100.0 * score.coverage,
        100.0 * score.astray_share,
        score.astray_p99,
        100.0 * score.sunk_share,
        score.sunk_max,
    )
}
