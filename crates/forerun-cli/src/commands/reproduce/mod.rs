//! `forerun reproduce`: each paper returns a study, which is printed here.

mod avatars;
mod recordings;
mod vehicles;
mod xr;

use std::path::PathBuf;

use forerun_compare::report::Report;
use forerun_trace::OutputFile;

use super::compare::write_report;
use crate::files;

const EXAMPLES: &str = "\
Examples:
  forerun reproduce vehicles
  forerun reproduce xr --json
  forerun reproduce avatars --report avatars.html";

/// Repeat a paper's experiments, and print its published figures beside the measured ones
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    paper: Paper,
    /// Print every figure as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Also draw the figures, in one HTML file
    #[arg(long, global = true, value_name = "HTML")]
    report: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "only one is ever made")]
enum Paper {
    Vehicles(vehicles::Args),
    Xr(xr::Args),
    Avatars(avatars::Args),
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let inputs = match &args.paper {
        Paper::Vehicles(paper) => paper.recordings.files(),
        Paper::Xr(paper) => paper.recordings.files(),
        Paper::Avatars(paper) => paper.files(),
    };
    let printer = files::check(inputs, &args.report)?;
    let report = args.report.map(OutputFile::create).transpose()?;
    let study = match args.paper {
        Paper::Vehicles(paper) => vehicles::run(paper),
        Paper::Xr(paper) => xr::run(paper),
        Paper::Avatars(paper) => avatars::run(paper),
    }?;
    if let Some(file) = report {
        write_report(file, &Report::new("forerun reproduce").study(&study))?;
    }
    printer.print_as(args.json, &study)
}
