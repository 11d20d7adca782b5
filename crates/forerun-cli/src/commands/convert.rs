//! `forerun convert`.

use std::path::PathBuf;

use forerun_trace::OutputFile;

use crate::trace_args::{self, TraceArgs};
use crate::{files, output, progress};

const EXAMPLES: &str = "\
Examples:
  forerun convert Player.log --axes unity --out match.csv.gz
  forerun convert actors.log --axes unreal --out match.csv
  forerun convert positions.txt --columns time=1,entity=2,position=3 --time-unit ms --out match.csv";

/// Write a game's own log as a trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log, plain or gzip; - for standard input
    log: PathBuf,
    /// The trace to write, compressed if the name ends in .gz; - for standard output
    #[arg(long, short, value_name = "TRACE")]
    out: PathBuf,
    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    files::check([&args.log], [&args.out])?;
    let summary = {
        let _spinner = progress::spinner(format!("converting {}", args.log.display()));
        args.trace.open(&args.log)?.convert(OutputFile::create(&args.out)?)?
    };
    trace_args::print_warnings(&summary);
    output::wrote_rows(summary.rows, &args.out);
    Ok(())
}
