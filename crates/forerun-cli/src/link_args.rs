//! The flags that describe a simulated link.

use std::time::Duration;

use anyhow::ensure;
use clap::builder::PossibleValuesParser;
use forerun_lab::Link;

use crate::units;

const MAX_LATENCY: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Simulated link, the same in both directions")]
pub struct LinkArgs {
    /// Start from a typical link; the flags below change it
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Link::PRESETS.map(|preset| preset.0)))]
    link: Option<String>,
    /// One way [default: 50ms]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    latency: Option<Duration>,
    /// Each trip differs from the latency by up to this much either way [default: 10ms]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    jitter: Option<Duration>,
    /// The share of packets lost [default: 5%]
    #[arg(long, value_name = "PERCENT", value_parser = units::share)]
    loss: Option<f64>,
    /// The mean number of packets in a run of losses [default: 1]
    #[arg(long, value_name = "PACKETS")]
    burst: Option<f64>,
    /// The same seed gives the same output
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl LinkArgs {
    pub fn link(&self) -> anyhow::Result<Link> {
        let name = self.link.as_deref().unwrap_or_default();
        let preset = Link::PRESETS.into_iter().find(|preset| preset.0.eq_ignore_ascii_case(name));
        let mut link = preset.map_or_else(Link::default, |preset| preset.1).with_seed(self.seed);
        link.latency = self.latency.unwrap_or(link.latency);
        link.jitter = self.jitter.unwrap_or(link.jitter);
        link.loss = self.loss.unwrap_or(link.loss);
        link.burst = self.burst.unwrap_or(link.burst);
        ensure!(link.latency.max(link.jitter) <= MAX_LATENCY, "--latency and --jitter must be at most {MAX_LATENCY:?}");
        ensure!((1.0..=1000.0).contains(&link.burst), "--burst must be from 1 to 1000 packets");
        Ok(link)
    }
}
