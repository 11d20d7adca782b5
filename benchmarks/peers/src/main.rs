//! Measures forerun's bytes and error beside its peers', on the same traces and the same simulated link.

mod comparisons;
mod data;
mod evaluator;
mod figures;
mod forerun_setting;
mod geckos;
mod lightyear;
mod models;
mod plot;
mod program;
mod search;
mod snapshot_setting;
mod table;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use forerun_trace::OutputFile;

use self::comparisons::{Findings, Setup};
use self::data::Profiles;
use self::evaluator::Evaluator;
use self::search::Goal;
use self::table::Table;

/// Entity-seconds of the training traces that settings are chosen on.
const SEARCH_S: f64 = 1000.0;

/// Measure forerun's bytes and error beside its peers'. Start it with benchmarks/run, which prepares the peers
#[derive(Parser)]
struct Args {
    /// The parts to run
    #[arg(long, value_delimiter = ',', required = true)]
    only: Vec<Part>,
    /// Traces, or folders of them, to fit and to choose settings on [default: simulated cars]
    #[arg(long, value_name = "TRACE", num_args = 1.., requires = "test")]
    train: Vec<PathBuf>,
    /// Traces, or folders of them, to report on
    #[arg(long, value_name = "TRACE", num_args = 1.., requires = "train")]
    test: Vec<PathBuf>,
    /// Names the tables and the files
    #[arg(long, default_value = "traces", value_parser = plain_name)]
    name: String,
    /// Where the profiles and the plot go
    #[arg(long, value_name = "FOLDER", default_value = "target/benchmarks")]
    out: PathBuf,
    /// Use the profiles of an earlier run, in place of fitting them again
    #[arg(long)]
    reuse_profiles: bool,
    /// Also put each table under the line `<!-- NAME PART -->` of this page, and the plot in images/ beside it
    #[arg(long, value_name = "MARKDOWN")]
    page: Option<PathBuf>,
    /// How many seeds of the link to run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// For `links`: the most mean and p99 error in centimetres, and the most mean and p99 angle in degrees
    #[arg(long, value_name = "CM,CM,DEG,DEG", default_value = "4,30,2,12", value_parser = limits)]
    limits: Goal,
    /// Scales the fitting and the length of the simulated traces
    #[arg(long, default_value_t = 1.0)]
    effort: f32,
    /// The script that drives geckos
    #[arg(long, value_name = "SCRIPT", default_value = "benchmarks/geckos/receive.js")]
    geckos: PathBuf,
    /// The program that drives Lightyear
    #[arg(long, value_name = "PROGRAM", default_value = "forerun-lightyear")]
    lightyear: PathBuf,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// The strongest classical predictor, with forerun's codec and blender
    Classical,
    /// The snapshot netcode, and the models of Mirror, Fiedler's scheme and DIS
    Models,
    /// The snapshot netcode, on bursty links and at round trips of up to a second
    Links,
    /// geckos snapshot-interpolation itself
    Geckos,
    /// Lightyear itself
    Lightyear,
}

fn plain_name(name: &str) -> Result<String> {
    let is_plain = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    ensure!(is_plain, "a name is made of letters, digits, - and _");
    Ok(name.to_owned())
}

fn limits(text: &str) -> Result<Goal> {
    let numbers: Vec<f64> = text.split(',').map(str::parse).collect::<Result<_, _>>()?;
    ensure!(numbers.iter().all(|&limit| limit > 0.0 && limit.is_finite()), "a limit must be a number above 0");
    Ok(Goal(numbers.try_into().ok().context("there must be four limits")?))
}

fn main() -> Result<()> {
    let args = Args::parse();
    let label = |part: &Part| format!("{} {part:?}", args.name).to_lowercase();
    let mut folder = args.out.clone();
    if let Some(page) = &args.page {
        // A missing label should not come to light only after minutes of work.
        args.only.iter().try_for_each(|part| page_with(page, &Table::new(&[]), &label(part)).map(drop))?;
        folder = page.with_file_name("images");
    }
    let setup = setup(&args)?;
    for folder in [&args.out, &folder] {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    for part in &args.only {
        let Findings { table, panels } = match part {
            Part::Classical => comparisons::classical::run(&setup)?,
            Part::Models => comparisons::codecs::models(&setup)?,
            Part::Links => comparisons::links::run(&setup, args.limits)?,
            Part::Geckos => comparisons::geckos::run(&setup, &args.geckos)?,
            Part::Lightyear => comparisons::codecs::lightyear(&setup, &args.lightyear)?,
        };
        let label = label(part);
        writeln!(std::io::stdout(), "## {label}\n\n{table}")?;
        if let Some(page) = &args.page {
            OutputFile::create(page)?.commit_with(page_with(page, &table, &label)?)?;
        }
        if !panels.is_empty() {
            let path = folder.join(format!("{}.svg", label.replace(' ', "-")));
            OutputFile::create(&path)?.commit_with(plot::svg(&panels))?;
            eprintln!("wrote {}", path.display());
        }
    }
    Ok(())
}

/// The page's text, with `table` under its label.
fn page_with(page: &Path, table: &Table, label: &str) -> Result<String> {
    let text = std::fs::read_to_string(page).with_context(|| format!("cannot read {}", page.display()))?;
    table.placed_in(&text, label).with_context(|| format!("{} has no line `<!-- {label} -->`", page.display()))
}

fn setup(args: &Args) -> Result<Setup> {
    ensure!((0.01..=100.0).contains(&args.effort), "the effort must be from 0.01 to 100");
    let (train, test) = if args.train.is_empty() {
        let seconds = |full: f32| (full * args.effort).clamp(5.0, 3600.0) as u64;
        (data::simulate(seconds(600.0), 1)?, data::simulate(seconds(180.0), 2)?)
    } else {
        (data::read(&args.train)?, data::read(&args.test)?)
    };
    ensure!(!test.iter().any(|trace| train.contains(trace)), "a test trace is also a training trace");
    Ok(Setup {
        train: Evaluator::new(forerun_learn::excerpt(&train, SEARCH_S)),
        test: Evaluator::new(test),
        seeds: args.seeds,
        profiles: Profiles {
            traces: train,
            options: forerun_learn::Options { effort: args.effort, ..Default::default() },
            prefix: args.out.join(&args.name),
            reuse: args.reuse_profiles,
            made: Default::default(),
        },
    })
}
