//! The flag that sets the tolerances of a trace's extra numbers and channels.

use anyhow::Context;
use forerun_lab::values::{Declarations, Tolerance};
use forerun_trace::Trace;

use crate::units;

#[derive(Clone, Debug, clap::Args)]
pub struct ValueArgs {
    /// The tolerance of a channel or an extra number: scale=0.01,aim=1deg,extra_number_0=stepped
    ///
    /// KIND:NAME sets it for one kind. The default is the tolerance that the column states, or else 1deg for an angle
    /// and 0.5% of the recorded range for a smooth value. An extra number that is always whole is stepped.
    #[arg(long, value_name = "NAME=TOLERANCE,...", value_delimiter = ',', value_parser = named_tolerance)]
    channel_tolerance: Vec<(String, Tolerance)>,
}

impl ValueArgs {
    /// The extra numbers and channels of `traces`, with the tolerances that were given.
    pub fn declare(&self, traces: &[Trace]) -> anyhow::Result<Declarations> {
        let mut declared = Declarations::of(traces)?;
        for (name, tolerance) in &self.channel_tolerance {
            declared.set_tolerance(name, *tolerance).context("--channel-tolerance")?;
        }
        Ok(declared)
    }
}

fn named_tolerance(text: &str) -> Result<(String, Tolerance), String> {
    let (name, given) = text.rsplit_once('=').ok_or("expected a name and a tolerance, as in scale=0.01")?;
    let tolerance = match given.trim().parse() {
        Ok(number) => Tolerance::Plain(number),
        Err(_) if given.trim().eq_ignore_ascii_case("stepped") => Tolerance::Stepped,
        Err(_) => {
            let radians = units::angle(given).map_err(|_| "expected a number, an angle such as 1deg, or `stepped`")?;
            Tolerance::Radians(radians as f32)
        }
    };
    Ok((name.trim().to_owned(), tolerance))
}
