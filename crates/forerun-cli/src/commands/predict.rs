//! `forerun predict`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use forerun::{Profile, Replication};
use forerun_lab::PredictionError;
use forerun_lab::values::Declarations;
use forerun_trace::OutputFile;

use crate::trace_args::TraceArgs;
use crate::{files, output, profile, units};

const MAX_HORIZON: Duration = Duration::from_secs(60);

/// Write the pose expected some time after each row of a trace
///
/// Each row of the output has the time of the trace's row, and uses no later row.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  forerun predict match.csv --profile cars.profile --horizon 300ms --out predicted.csv\n  \
    forerun predict match.csv --predictor turning --horizon 300ms --out baseline.csv"
)]
pub struct Args {
    /// The recording
    trace: PathBuf,
    /// From `forerun fit`; without one, prediction is classical
    #[arg(long)]
    profile: Option<PathBuf>,
    /// How far ahead
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    horizon: Duration,
    /// The trace to write, compressed if the name ends in .gz; - for standard output
    #[arg(long, short, value_name = "PREDICTED")]
    out: PathBuf,
    /// A method by name, in place of the profile's choice; a wrong name lists them
    #[arg(long, value_name = "NAME")]
    predictor: Option<String>,
    #[command(flatten)]
    reading: TraceArgs,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    ensure!(args.horizon <= MAX_HORIZON, "--horizon must be at most {MAX_HORIZON:?}");
    let printer = files::check(args.profile.iter().chain([&args.trace]), [&args.out])?;
    let out = OutputFile::create(&args.out)?;
    let profile = args.profile.as_deref().map(profile::load).transpose()?;
    let trace = args.reading.read(&args.trace)?;
    let predicted = if trace.has_points() {
        let model = profile.as_ref().and_then(Profile::forecast_model);
        if profile.is_some() && model.is_none() {
            output::warn("the profile has learned nothing of tracked points, so their forecast is classical");
        }
        forerun_lab::forecast::predict(&trace, model, args.predictor.as_deref(), args.horizon)?
    } else {
        let replication =
            args.predictor.iter().fold(Replication::default(), |settings, name| settings.predictor_named(name));
        let config = profile::config(profile.as_ref(), replication, &Declarations::default(), &trace)?;
        forerun_lab::predict(&trace, &config, &[args.horizon])?.remove(0)
    };
    forerun_trace::write_to(out, &predicted)?;

    let mut error = PredictionError::default();
    error.add(&trace, &predicted, args.horizon);
    match error.count() {
        0 => printer.print("No track is long enough to score at this horizon."),
        rows => printer.print(format_args!(
            "Error at {:?} over {rows} rows: mean {:.4} m, RMS {:.4} m, mean angle {:.1}°",
            args.horizon,
            error.mean(),
            error.rms(),
            error.angle_mean()
        )),
    }
}
