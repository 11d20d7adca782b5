//! `forerun reproduce avatars`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use forerun_compare::Study;
use forerun_learn::avatars::{AvatarOptions, View};
use forerun_papers::avatars::{Data, Fitted, add_npcs};
use forerun_trace::Trace;
use forerun_worlds::town::Town;

use crate::trace_args::TraceArgs;
use crate::{progress, units};

const EXAMPLES: &str = "\
Examples:
  forerun reproduce avatars
  forerun reproduce avatars monday.csv tuesday.csv --test friday.csv --tolerance 50cm
  forerun reproduce avatars raid.csv --npcs raid-npcs.csv --neighbours 4 --view 120deg";

/// Smart Reckoning: its Tables 3 to 7 and AntReckoning, on the simulated town or on your traces
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Traces to learn from [default: the simulated town]
    #[arg(value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Traces to report on [default: the last quarter of each trace]
    #[arg(long, num_args = 1.., value_name = "TRACE", requires = "traces")]
    test: Vec<PathBuf>,
    /// NPCs that were recorded apart, as context only: a file for each trace, then for each test trace
    #[arg(long, num_args = 1.., value_name = "TRACE", requires = "traces")]
    npcs: Vec<PathBuf>,
    /// The kind of entity to predict [default: the liveliest]
    #[arg(long)]
    kind: Option<String>,
    /// How far off a position may be
    #[arg(long, value_name = "LENGTH", value_parser = units::length, default_value = "30cm")]
    tolerance: f64,
    /// How far ahead to predict [default: the shortest over which dead reckoning fails as often as in the paper]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    step: Option<Duration>,
    /// How many of the nearest entities an avatar sees
    #[arg(long, default_value_t = View::default().neighbours)]
    neighbours: usize,
    /// How far it sees
    #[arg(long, value_name = "LENGTH", value_parser = units::length, default_value = "100m")]
    radius: f64,
    /// The whole width of its view
    #[arg(long, value_name = "ANGLE", value_parser = units::angle, default_value = "80deg")]
    view: f64,
    /// Decides the town's people and the learners' samples
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A small town and few entries: enough to see that it works, too little for figures
    #[arg(long)]
    quick: bool,
    /// Also write the entries to this folder in Weka's format, with our learners' accuracy and speed
    #[arg(long, value_name = "FOLDER", hide = true)]
    export: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<Study> {
    let view = View { neighbours: args.neighbours, radius: args.radius as f32, angle: args.view as f32 };
    let Args { tolerance, step, seed, .. } = args;
    let mut options = AvatarOptions { view, tolerance, step, seed, ..AvatarOptions::default() };
    if args.quick {
        options.most_entries = 1000;
    }
    options.check()?;
    if let Some(folder) = &args.export {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let spinner = progress::spinner("gathering motion");
    let data = args.data()?;
    spinner.set_message("training");
    let fitted = Fitted::new(data, args.kind.as_deref(), &options)?;
    if let Some(folder) = &args.export {
        fitted.export(folder)?;
    }
    spinner.set_message("replaying");
    Ok(fitted.study()?)
}

impl Args {
    pub fn files(&self) -> Vec<&PathBuf> {
        self.traces.iter().chain(&self.test).chain(&self.npcs).collect()
    }

    fn data(&self) -> anyhow::Result<Data> {
        if self.traces.is_empty() {
            let town = Town { seed: self.seed, ..Town::default() };
            let town = if self.quick { Town { avatars: 30, duration: Duration::from_secs(30), ..town } } else { town };
            return Ok(Data::town(&town)?);
        }
        let (given, needed) = (self.npcs.len(), self.traces.len() + self.test.len());
        ensure!(given == 0 || given == needed, "--npcs needs a file for each trace, which is {needed}, not {given}");
        let mut traces: Vec<Trace> = self.reading.read_all(&[&self.traces[..], &self.test].concat())?;
        for (trace, npcs) in traces.iter_mut().zip(self.reading.read_all(&self.npcs)?) {
            add_npcs(trace, npcs);
        }
        let test = traces.split_off(self.traces.len());
        Ok(Data::recorded(traces, test))
    }
}
