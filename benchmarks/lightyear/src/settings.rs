//! Lightyear's settings as flags. Each one that is left out keeps Lightyear's own default.

use std::time::Duration;

use anyhow::ensure;
use lightyear::prelude::server::ServerPlugins;
use lightyear::prelude::{CompressionConfig, InterpolationConfig, PingConfig, ReplicationMetadata};

use crate::body::Encoding;
use crate::units;

const LONGEST: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Lightyear's settings")]
pub struct Settings {
    /// How a pose is serialised
    #[arg(long, value_enum, default_value_t)]
    pub encoding: Encoding,
    /// Simulation ticks a second [default: 60Hz]
    #[arg(long, value_parser = units::rate)]
    pub tick: Option<f64>,
    /// The time between snapshots [default: every tick]
    #[arg(long, value_parser = units::duration)]
    pub send_interval: Option<Duration>,
    /// Draw this far behind the server, in place of 1.2 intervals + 4 jitters + 1 tick
    #[arg(long, value_parser = units::duration)]
    pub delay: Option<Duration>,
    /// How far the drawn clock may stray before it is steered [default: 1 tick]
    #[arg(long, value_parser = units::duration)]
    pub clock_margin: Option<Duration>,
    /// The time between each end's pings [default: 100ms]
    #[arg(long, value_parser = units::duration)]
    pub ping_interval: Option<Duration>,
    /// Compress each datagram with LZ4, when that makes it smaller
    #[arg(long)]
    pub lz4: bool,
}

impl Settings {
    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(self.tick.is_none_or(|hertz| (5.0..=240.0).contains(&hertz)), "--tick must be from 5Hz to 240Hz");
        for (flag, value) in [
            ("--send-interval", self.send_interval),
            ("--delay", self.delay),
            ("--clock-margin", self.clock_margin),
            ("--ping-interval", self.ping_interval),
        ] {
            ensure!(value.is_none_or(|value| value <= LONGEST), "{flag} must be at most {LONGEST:?}");
        }
        Ok(())
    }

    pub fn tick_duration(&self) -> Duration {
        // Rounded up, so that a whole number of ticks never falls a nanosecond short of the send interval.
        let of_rate = |hertz: f64| Duration::from_nanos((1e9 / hertz).ceil() as u64);
        self.tick.map_or(ServerPlugins::default().tick_duration, of_rate)
    }

    pub fn replication(&self) -> ReplicationMetadata {
        // A whole number of ticks, or the snapshots would be unevenly spaced.
        let tick = self.tick_duration();
        let in_ticks = |interval: Duration| tick * interval.div_duration_f64(tick).round() as u32;
        self.send_interval.map(in_ticks).map_or_else(ReplicationMetadata::default, ReplicationMetadata::new)
    }

    pub fn interpolation(&self) -> InterpolationConfig {
        let mut config = InterpolationConfig::default();
        if let Some(delay) = self.delay {
            config = config.with_min_delay(delay).with_send_interval_ratio(0.0);
            (config.sync.jitter_multiple, config.sync.jitter_margin) = (0, 0.0);
        }
        if let Some(margin) = self.clock_margin {
            config.sync.error_margin = margin.div_duration_f32(self.tick_duration());
        }
        config
    }

    pub fn pings(&self) -> PingConfig {
        self.ping_interval.map_or_else(PingConfig::default, |ping_interval| PingConfig { ping_interval })
    }

    pub fn compression(&self) -> CompressionConfig {
        match self.lz4 {
            true => CompressionConfig { min_payload_size: 0, ..CompressionConfig::LZ4 },
            false => CompressionConfig::default(),
        }
    }
}
