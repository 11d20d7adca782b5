//! `forerun compare`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use forerun::Replication;
use forerun_compare::compare::{Comparison, Learning, Options, compare};
use forerun_compare::peers::Peer;
use forerun_compare::report::Report;
use forerun_trace::{OutputFile, Trace};

use crate::link_args::LinkArgs;
use crate::trace_args::TraceArgs;
use crate::value_args::ValueArgs;
use crate::{files, output, profile, progress, units};

const EXAMPLES: &str = "\
Examples:
  forerun compare match.log --report report.html
  forerun compare match-*.csv --link mobile --against lightyear --error 20cm
  forerun compare new-match.csv --profile game.profile --json";

/// Find what forerun would save you, and which settings to use
///
/// Runs every method, and models of other netcode, over your traces and a simulated link, each swept over its settings.
/// With no profile, it fits one on 70% of the play and scores the rest.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Recordings of the game, all with the same columns
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Also write the findings, with charts and a player, as one HTML file
    #[arg(long, value_name = "HTML")]
    report: Option<PathBuf>,
    /// Print every figure as JSON
    #[arg(long)]
    json: bool,
    /// Print every method and peer, in place of the few that matter most
    #[arg(long, conflicts_with = "json")]
    all: bool,
    /// The netcode that you would otherwise use; `snapshots` is well-made snapshot netcode, tuned to your traces
    #[arg(long, value_name = "PEER", default_value = "snapshots", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Peer::ALL.map(Peer::id)).try_map(|name| name.parse::<Peer>()))]
    against: Peer,
    /// The mean error to aim for [default: 5cm, or 5mm for tracked points, if the link allows]
    #[arg(long, value_name = "LENGTH", value_parser = units::length)]
    error: Option<f64>,
    /// Keep this angle tolerance while sweeping [default: 1deg for each cm, from 0.5deg to 15deg]
    #[arg(long, value_name = "ANGLE", value_parser = units::angle)]
    angle_tolerance: Option<f64>,
    /// Use this profile, and score all of the traces
    #[arg(long, conflicts_with_all = ["no_fit", "papers", "effort"])]
    profile: Option<PathBuf>,
    /// Fit nothing, and compare only the classical methods
    #[arg(long, conflicts_with_all = ["papers", "effort"])]
    no_fit: bool,
    /// Also fit and compare the papers' predictors
    #[arg(long)]
    papers: bool,
    /// Scales the time spent fitting, from 0.01 to 100; `fit` itself uses 1
    #[arg(long, default_value_t = Learning::USUAL_EFFORT, value_parser = units::effort)]
    effort: f32,
    #[command(flatten)]
    values: ValueArgs,
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    reading: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let link = args.link.link()?;
    let printer = files::check(args.traces.iter().chain(&args.profile), &args.report)?;
    let report = args.report.map(OutputFile::create).transpose()?;
    let given = args.profile.as_deref().map(profile::load).transpose()?;
    let (traces, warnings) = args.reading.read_all_with_warnings(&args.traces)?;
    let declared = args.values.declare(&traces)?;
    // Called only for its warnings, which say if the profile was made for another game.
    profile::config(given.as_ref(), Replication::default(), &declared, &traces[0])?;

    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let options = Options {
        link,
        against: args.against,
        error: args.error,
        angle_tolerance: args.angle_tolerance,
        learning: match given {
            Some(profile) => Learning::Profile(profile),
            None if args.no_fit => Learning::None,
            None => Learning::Fit { effort: args.effort, papers: args.papers },
        },
        names: args.traces.iter().map(name).collect(),
        values: Some(declared),
        ..Options::default()
    };
    let mut comparison = compare_with_progress("", &traces, &options)?;
    comparison.warnings.splice(..0, warnings);
    if let Some(file) = report {
        let source = match &options.names[..] {
            [first, _, ..] => format!("{first} and {} more", options.names.len() - 1),
            names => names.concat(),
        };
        let report = Report::new(format!("forerun on {source}"));
        write_report(file, &report.comparison(&source, "The motion is from your traces.", &comparison))?;
    }
    if args.all || args.papers && !args.json {
        return printer.print(format!("{comparison:#}").trim_end());
    }
    printer.print_as(args.json, &comparison)
}

/// Shows each stage after `prefix`, and prints the warnings at the end.
pub fn compare_with_progress(prefix: &str, traces: &[Trace], options: &Options) -> anyhow::Result<Comparison> {
    let bar = progress::bar(prefix);
    let comparison = compare(traces, options, &|stage, done| {
        bar.set_message(format!("{prefix}{stage}"));
        progress::set_done(&bar, done);
    })?;
    bar.finish_and_clear();
    comparison.warnings.iter().for_each(output::warn);
    Ok(comparison)
}

pub fn write_report(file: OutputFile, report: &Report) -> anyhow::Result<()> {
    let path = file.path().to_owned();
    file.commit_with(report.to_html())?;
    output::note(format_args!("wrote the report to {}", path.display()));
    Ok(())
}
