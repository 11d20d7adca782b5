//! The forerun command line: arguments and printing only.

mod commands;
mod files;
mod level_args;
mod link_args;
mod output;
mod profile;
mod progress;
mod replay_file;
mod trace_args;
mod units;
mod value_args;

use std::process::ExitCode;

use clap::Parser;
use forerun_trace::OutputFile;

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

const EXAMPLES: &str = "\
Examples:
  forerun demo                               try it on simulated games
  forerun inspect match.log                  check how your log is understood
  forerun compare match.log --report r.html  see what forerun would save you
  forerun fit match.log --out game.profile   learn how your game moves";

/// Learns how the things in a game move, to replicate them in fewer bytes
#[derive(Parser)]
#[command(name = "forerun", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    // Without the handler, Ctrl-C still leaves the old outputs intact. It only leaves a temporary file behind.
    let _ = ctrlc::set_handler(|| OutputFile::discard_all_and_exit(INTERRUPTED));
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
