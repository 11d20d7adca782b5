//! Replays a trace through Lightyear itself, as `forerun replay` does through forerun.

mod body;
mod ends;
mod game;
mod replay;
mod report;
mod settings;
#[cfg(test)]
mod tests;

// The link's flags must mean exactly what they do in `forerun replay`.
#[path = "../../../crates/forerun-cli/src/link_args.rs"]
mod link_args;
#[allow(dead_code)]
#[path = "../../../crates/forerun-cli/src/units.rs"]
mod units;

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use clap::Parser;
use forerun_trace::OutputFile;

/// Send a trace through Lightyear over a simulated link, and print the bytes and the error on screen as JSON
#[derive(Parser)]
struct Args {
    /// The recording, in forerun's trace format
    trace: PathBuf,
    /// Write what the client draws, 60 times a second
    #[arg(long)]
    shown: Option<PathBuf>,
    /// Write every datagram
    #[arg(long)]
    packets: Option<PathBuf>,
    #[command(flatten)]
    link: link_args::LinkArgs,
    #[command(flatten)]
    settings: settings::Settings,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    ensure!(args.shown.is_none() || args.shown != args.packets, "--shown and --packets name the same file");
    for out in [&args.shown, &args.packets].into_iter().flatten().filter_map(|out| out.canonicalize().ok()) {
        ensure!(args.trace.canonicalize().ok() != Some(out), "an output would replace the trace");
    }
    let link = args.link.link()?;
    let shown_file = args.shown.map(OutputFile::create).transpose()?;
    let packets_file = args.packets.map(OutputFile::create).transpose()?;
    let trace = forerun_trace::read(&args.trace)?;

    let outcome = replay::run(&trace, link, &args.settings)?;
    if let Some(file) = shown_file {
        forerun_trace::write_to(file, &outcome.shown)?;
    }
    if let Some(file) = packets_file {
        file.commit_with(report::packets_csv(&outcome.packets))?;
    }
    let report = serde_json::to_string_pretty(&report::Report::new(&trace, &outcome))?;
    Ok(writeln!(std::io::stdout(), "{report}")?)
}
