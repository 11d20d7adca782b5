//! `forerun inspect`.

use std::path::PathBuf;

use crate::trace_args::TraceArgs;
use crate::{files, progress};

const EXAMPLES: &str = "\
Examples:
  forerun inspect match.csv
  forerun inspect Player.log --axes unity
  forerun inspect positions.txt --columns time=1,entity=2,position=3 --time-unit ms --json";

/// Show how a log is understood, and what looks wrong in it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A trace or a game's own log, plain or gzip; - for standard input
    log: PathBuf,
    /// Print the same as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let printer = files::check([&args.log], [])?;
    let inspection = {
        let _spinner = progress::spinner(format!("reading {}", args.log.display()));
        args.trace.open(&args.log)?.inspect()?
    };
    printer.print_as(args.json, &inspection)
}
