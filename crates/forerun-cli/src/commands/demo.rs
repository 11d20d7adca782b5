//! `forerun demo`.

use std::path::PathBuf;
use std::time::Duration;

use forerun_compare::compare::{Learning, Options};
use forerun_compare::report::Report;
use forerun_lab::Link;
use forerun_trace::{OutputFile, Trace};
use forerun_worlds::cars::Cars;
use forerun_worlds::hands::Hands;
use forerun_worlds::town::Town;

use super::compare::{compare_with_progress, write_report};
use crate::{files, progress};

const EXAMPLES: &str = "\
Examples:
  forerun demo
  forerun demo --seed 2 --report other.html";

/// Enough to sweep all of each game's held-out play.
const SWEEP_ENTITY_S: f64 = 800.0;

/// Try forerun on three simulated games: simulate, fit, compare, and write a report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The report to write
    #[arg(long, value_name = "HTML", default_value = "report.html")]
    report: PathBuf,
    /// The same seed gives the same output
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// A simulated game, with little enough work to keep the demo short.
struct Game {
    name: &'static str,
    about: &'static str,
    simulate: fn(u64) -> anyhow::Result<Trace>,
    effort: f32,
}

const GAMES: [Game; 3] = [
    Game {
        name: "Cars",
        about: "The motion is simulated: cars with slipping tyres and human-like drivers.",
        simulate: |seed| {
            Ok(Cars::new().cars(8).duration(Duration::from_secs(300)).rate(30.0).seed(seed).simulate()?.trace)
        },
        effort: 0.25,
    },
    Game {
        name: "Town",
        about: "The motion is simulated: players on errands in an MMO's town.",
        simulate: |seed| {
            let mut trace = Town { avatars: 24, duration: Duration::from_secs(80), rate: 20.0, seed }.simulate()?;
            // The NPCs mostly stand still, so counting them would make every method's bytes for each entity look too
            // low.
            trace.tracks.retain(|track| track.kind == forerun_worlds::town::PLAYER);
            Ok(trace)
        },
        effort: 0.1,
    },
    Game {
        name: "Hands",
        about: "The motion is simulated: two tracked hands of 25 joints each.",
        simulate: |seed| Ok(Hands::new().duration(Duration::from_secs(30)).rate(60.0).seed(seed).simulate()?),
        effort: 0.1,
    },
];

pub fn run(args: Args) -> anyhow::Result<()> {
    let printer = files::check([], [&args.report])?;
    let file = OutputFile::create(&args.report)?;
    let mut report = Report::new("forerun on three simulated games");
    for Game { name, about, simulate, effort } in GAMES {
        let trace = {
            let _spinner = progress::spinner(format!("{name}: simulating"));
            simulate(args.seed)?
        };
        let options = Options {
            link: Link::default().with_seed(args.seed),
            learning: Learning::Fit { effort, papers: false },
            sweep_entity_s: SWEEP_ENTITY_S,
            names: vec![name.to_lowercase()],
            ..Options::default()
        };
        let comparison = compare_with_progress(&format!("{name}: "), &[trace], &options)?;
        let table = comparison.forecast_table().unwrap_or_else(|| comparison.brief_table(&comparison.present));
        printer.print(format_args!(
            "{name}. {about}\n{}\n{}\n\n{table}",
            comparison.headline(),
            comparison.present_summary()
        ))?;
        printer.print("")?;
        report = report.comparison(name, about, &comparison);
    }
    printer.print("Most peers are models, and the link is simulated. The report says where forerun loses.")?;
    printer.print("Next, try a log of your own: forerun compare LOG --report report.html")?;
    write_report(file, &report)
}
