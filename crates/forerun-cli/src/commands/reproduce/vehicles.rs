//! `forerun reproduce vehicles`.

use forerun_compare::Study;
use forerun_papers::vehicles::Reproduction;

use super::recordings::{RecordingArgs, Recordings};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  forerun reproduce vehicles
  forerun reproduce vehicles test/*.csv.gz --train train/*.csv.gz";
/// With no --train or --profile, this share of the traces is held out for measuring, and the rest is fitted on.
const HELD_OUT_SHARE: f64 = 0.25;

/// Predictive Dead Reckoning: prediction, blending and collisions, on simulated cars or on your own traces
///
/// With traces but no --train or --profile, three quarters of them go to the fit.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Use little data and training: it takes seconds, and the figures are rough
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    pub recordings: RecordingArgs,
}

pub fn run(args: Args) -> anyhow::Result<Study> {
    let reproduction = Reproduction { quick: args.quick, seed: args.recordings.seed };
    let Recordings { traces, training, profile } = args.recordings.read()?;
    let spinner = progress::spinner("fitting");
    let progress = |stage: &str| spinner.set_message(format!("measuring {stage}"));
    if traces.is_empty() {
        return Ok(reproduction.on_simulated(&reproduction.fit_simulated()?, progress)?);
    }
    if let Some(profile) = profile {
        return Ok(reproduction.on_traces(&traces, &profile, progress)?);
    }
    let (training, traces) =
        if training.is_empty() { forerun_learn::split(&traces, HELD_OUT_SHARE) } else { (training, traces) };
    Reproduction::check(&traces)?;
    Ok(reproduction.on_traces(&traces, &reproduction.fit(&training)?, progress)?)
}
