//! `forerun reproduce xr`.

use std::time::Duration;

use forerun::Profile;
use forerun_compare::Study;
use forerun_learn::forecast::Options;
use forerun_papers::xr;

use super::recordings::{RecordingArgs, Recordings};
use crate::{progress, units};

const EXAMPLES: &str = "\
Examples:
  forerun reproduce xr
  forerun reproduce xr test/*.csv.gz --train train/*.csv.gz --horizon 60ms";

/// Predictive Simulation: forecasting tracked hands, on the paper's rig or on your own traces
///
/// With traces but no --train or --profile, the networks are left out.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How far ahead to forecast the traces
    #[arg(long, value_name = "TIME", value_parser = units::duration, default_value = "40ms", requires = "traces")]
    horizon: Duration,
    /// Leave out Figure 1, which times this computer over loopback and so differs from run to run
    #[arg(long, conflicts_with = "traces")]
    untimed: bool,
    /// Scales the networks' training steps, from 0.01 to 100
    #[arg(long, default_value_t = 1.0, value_parser = units::effort)]
    effort: f32,
    #[command(flatten)]
    pub recordings: RecordingArgs,
}

pub fn run(args: Args) -> anyhow::Result<Study> {
    let mut options = Options::default();
    (options.seed, options.effort) = (args.recordings.seed, args.effort);
    let Recordings { traces, training, profile } = args.recordings.read()?;
    let _spinner = progress::spinner("forecasting");
    Ok(if traces.is_empty() {
        xr::reproduce(&options, !args.untimed)?
    } else {
        xr::on_recordings(
            &traces,
            &training,
            profile.as_ref().and_then(Profile::forecast_model),
            args.horizon,
            &options,
        )?
    })
}
