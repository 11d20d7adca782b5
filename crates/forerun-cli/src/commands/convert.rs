//! `forerun convert`.

use std::path::PathBuf;

use forerun_trace::OutputFile;

use crate::trace_args::{TraceArgs, Warnings};
use crate::{files, output, progress, replay_file};

const EXAMPLES: &str = "\
Examples:
  forerun convert Player.log --axes unity --out match.csv.gz
  forerun convert actors.log --axes unreal --out match.csv
  forerun convert positions.txt --columns time=1,entity=2,position=3 --time-unit ms --out match.csv
  forerun convert match.replay --out match.csv.gz";

/// Write a game's own log, or a replay, as a trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The log, plain or gzip; - for standard input. Or a replay
    log: PathBuf,
    /// The trace to write, compressed if the name ends in .gz; - for standard output
    #[arg(long, short, value_name = "TRACE")]
    out: PathBuf,
    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    files::check([&args.log], [&args.out])?;
    if replay_file::is_replay(&args.log) {
        return replay_file::convert(&args.log, &args.out, &args.trace);
    }
    let summary = {
        let _spinner = progress::spinner(format!("converting {}", args.log.display()));
        args.trace.open(&args.log)?.convert(OutputFile::create(&args.out)?)?
    };
    Warnings::default().print(&summary);
    output::wrote_rows(summary.rows, &args.out);
    Ok(())
}
