//! `forerun simulate`: each world returns a trace, which is written here.

mod arena;
mod cars;
mod hands;
mod town;

use std::path::PathBuf;

use forerun_trace::{OutputFile, Trace};

use crate::{files, output};

const EXAMPLES: &str = "\
Examples:
  forerun simulate cars --out cars.csv.gz
  forerun simulate hands --help";

/// Play a simulated game and write its trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    world: World,
}

#[derive(clap::Subcommand)]
enum World {
    Cars(Simulation<cars::Args>),
    Town(Simulation<town::Args>),
    Hands(Simulation<hands::Args>),
    Arena(Simulation<arena::Args>),
}

// A doc comment here would replace each world's help.
#[derive(clap::Args)]
struct Simulation<A: clap::Args> {
    /// The trace to write, compressed if the name ends in .gz; - for standard output
    #[arg(long, short, value_name = "TRACE")]
    out: PathBuf,
    #[command(flatten)]
    world: A,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.world {
        World::Cars(simulation) => {
            files::check([], simulation.world.contacts.iter().chain([&simulation.out]))?;
            simulation.run(cars::run)
        }
        World::Town(simulation) => simulation.run(town::run),
        World::Hands(simulation) => simulation.run(hands::run),
        World::Arena(simulation) => simulation.run(arena::run),
    }
}

impl<A: clap::Args> Simulation<A> {
    fn run(self, simulate: fn(A) -> anyhow::Result<Trace>) -> anyhow::Result<()> {
        let file = OutputFile::create(&self.out)?;
        let trace = simulate(self.world)?;
        forerun_trace::write_to(file, &trace)?;
        output::wrote_rows(trace.tracks.iter().map(|track| track.rows.len() as u64).sum(), &self.out);
        Ok(())
    }
}
