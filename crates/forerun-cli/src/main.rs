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
    discard_outputs_on_signals();
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Without a handler, a signal still leaves the old outputs intact. It only leaves a temporary file behind.
fn discard_outputs_on_signals() {
    let _ = ctrlc::set_handler(|| OutputFile::discard_all_and_exit(INTERRUPTED));
    // `ctrlc` can take SIGTERM only together with SIGHUP, which would end a long fit under `nohup`.
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM]) {
        std::thread::spawn(move || {
            signals.forever().next().map(|signal| OutputFile::discard_all_and_exit(128 + signal))
        });
    }
}
