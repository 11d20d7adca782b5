//! `forerun fit`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use forerun::Replication;
use forerun_learn::Options;
use forerun_learn::vehicles::{Recording, check_contacts, with_collisions};
use forerun_trace::OutputFile;

use crate::trace_args::TraceArgs;
use crate::value_args::ValueArgs;
use crate::{files, progress, units};

/// Learn a profile from recorded play
///
/// For each kind of entity, trains the networks that code and draw its samples, and a predictor of curves. Holds back a
/// part of the recordings to score them on.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  forerun fit match-*.csv.gz --out cars.profile\n  \
    forerun fit town.csv --tolerance 30cm --no-place --out town.profile")]
pub struct Args {
    /// Recordings of the game, all with the same columns
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The profile to write
    #[arg(long, short, value_name = "PROFILE")]
    out: PathBuf,
    /// The preset that the game will use, for its tolerances
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Replication::preset_names()), ignore_case = true)]
    #[arg(conflicts_with_all = ["tolerance", "angle_tolerance"])]
    preset: Option<String>,
    /// About the tolerance that the game will use; a profile serves from a third of it to three times it
    #[arg(long, value_name = "LENGTH", default_value = "10cm", value_parser = units::length)]
    tolerance: f64,
    /// Likewise for orientation
    #[arg(long, value_name = "ANGLE", default_value = "10deg", value_parser = units::angle)]
    angle_tolerance: f64,
    /// Learn nothing of the recorded map, for a game whose maps are many or generated
    #[arg(long)]
    no_place: bool,
    /// Also train the papers' models, so that --predictor can choose them
    #[arg(long)]
    papers: bool,
    /// The contacts recorded with each trace, in the same order, to learn vehicles' collisions from
    #[arg(long, value_name = "CONTACTS", num_args = 1..)]
    contacts: Vec<PathBuf>,
    /// Scales the training time, from 0.01 to 100
    #[arg(long, default_value_t = 1.0, value_parser = units::effort)]
    effort: f32,
    /// The same traces and seed give the same profile
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    values: ValueArgs,
    #[command(flatten)]
    reading: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let printer = files::check(args.traces.iter().chain(&args.contacts), [&args.out])?;
    let is_gzip = args.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    anyhow::ensure!(!is_gzip, "a game cannot load a compressed profile; give --out a name that does not end in .gz");
    let out = OutputFile::create(&args.out)?;
    let traces = args.reading.read_all(&args.traces)?;
    let contacts = args.contacts.iter().map(forerun_trace::read).collect::<Result<Vec<_>, _>>()?;
    let recordings: Vec<_> =
        traces.iter().zip(&contacts).map(|(trace, contacts)| Recording { trace, contacts }).collect();
    if !contacts.is_empty() {
        anyhow::ensure!(
            contacts.len() == traces.len(),
            "--contacts needs one file for each of the {} traces",
            traces.len()
        );
        check_contacts(&recordings)?;
    }
    let [tolerance, angle_tolerance] = match &args.preset {
        Some(name) => Replication::preset(&name.to_lowercase())?.tolerances(),
        None => [args.tolerance as f32, args.angle_tolerance as f32],
    };
    let options = Options {
        seed: args.seed,
        effort: args.effort,
        papers: args.papers,
        place: !args.no_place,
        tolerance,
        angle_tolerance,
        values: Some(args.values.declare(&traces)?),
    };
    let bar = progress::bar("fitting");
    let fitted = forerun_learn::fit(&traces, &options, &|stage, done| {
        bar.set_message(stage.to_owned());
        progress::set_done(&bar, done);
    });
    bar.finish_and_clear();
    let mut fitted = fitted?;
    if !recordings.is_empty() {
        let bar = progress::bar("learning collisions");
        let progress = |done| progress::set_done(&bar, done);
        fitted.profile = with_collisions(&fitted.profile, &recordings, &options, progress)?;
        fitted.report.bytes = fitted.profile.as_bytes().len();
    }
    out.commit_with(fitted.profile.as_bytes())?;
    printer.print_as(args.json, &fitted.report)
}
