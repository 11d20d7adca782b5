//! forerun's real sender and receiver, with the settings that the benchmark varies.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use forerun::policy::{Drift, OnTolerance, SendPolicy};
use forerun::{Config, Delay, Profile, Replication};
use forerun_lab::{Link, Replay};
use forerun_trace::Trace;

use crate::evaluator::{Method, RunOutput};
use crate::search::{Goal, Tunable, three_digits};

#[derive(Clone)]
pub struct ForerunSetting {
    pub profile: Option<Profile>,
    pub tolerance_cm: f64,
    pub angle_deg: f64,
    pub delay_ms: u64,
    /// The most packets a second.
    pub tick_hz: f64,
    /// Draws straight lines between updates, and sends when the motion leaves a line or after this many milliseconds.
    pub lines_ms: Option<u64>,
    /// Scores each frame against the time that the receiver meant to show, which leaves out its clock's error.
    pub by_own_clock: bool,
}

/// The snapshot blender needs the next update before it can draw, so no gap may outlast the delay.
#[derive(Debug)]
struct OnToleranceOrAfter(Duration);

impl SendPolicy for OnToleranceOrAfter {
    fn is_due(&self, drift: &Drift) -> bool {
        OnTolerance.is_due(drift) || drift.updated + self.0 <= drift.time
    }
}

impl ForerunSetting {
    /// At the library's default tolerances, drawing the present.
    pub fn new(profile: Option<&Profile>) -> Self {
        Self {
            profile: profile.cloned(),
            tolerance_cm: 10.0,
            angle_deg: 10.0,
            delay_ms: 0,
            tick_hz: 30.0,
            lines_ms: None,
            by_own_clock: false,
        }
    }

    /// Where a search for `goal` starts. A mean error is typically a third of its tolerance.
    pub fn near(Goal([error_cm, _, angle_deg, _]): Goal, delay_ms: u64, profile: Option<&Profile>) -> Self {
        Self { delay_ms, ..Self::new(profile) }.with_tolerances(3.0 * error_cm, 3.0 * angle_deg)
    }

    /// With both tolerances times `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        self.with_tolerances(self.tolerance_cm * factor, self.angle_deg * factor)
    }

    fn config(&self) -> Result<Config> {
        let mut replication = Replication::default()
            .tolerance(self.tolerance_cm as f32 / 100.0)
            .angle_tolerance((self.angle_deg as f32).to_radians())
            .delay(Delay::Fixed(Duration::from_millis(self.delay_ms)));
        if let Some(ms) = self.lines_ms {
            let policy = OnToleranceOrAfter(Duration::from_millis(ms));
            replication = replication.predictor_named("linear").blender_named("snapshot").policy(policy);
        }
        let builder = Config::builder().replication(replication).max_entities(65_536);
        Ok(self.profile.iter().fold(builder, |builder, profile| builder.profile(profile)).build()?)
    }
}

impl Tunable for ForerunSetting {
    fn tolerances(&self) -> [f64; 2] {
        [self.tolerance_cm, self.angle_deg]
    }

    fn with_tolerances(&self, tolerance_cm: f64, angle_deg: f64) -> Self {
        Self {
            tolerance_cm: three_digits(tolerance_cm.clamp(0.1, 500.0)),
            angle_deg: three_digits(angle_deg.clamp(0.1, 60.0)),
            ..self.clone()
        }
    }

    fn with_rate(&self, tick_hz: f64) -> Self {
        Self { tick_hz, ..self.clone() }
    }
}

impl fmt::Display for ForerunSetting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lines_ms.iter().try_for_each(|ms| write!(out, "lines of {ms} ms, "))?;
        write!(out, "{} cm, {}°, {} Hz", self.tolerance_cm, self.angle_deg, self.tick_hz)
    }
}

impl Method for ForerunSetting {
    fn key(&self) -> String {
        format!("{self} {:?}", (self.profile.as_ref().map(Profile::fingerprint), self.delay_ms, self.by_own_clock))
    }

    fn play(&self, trace: &Trace, link: Link) -> Result<RunOutput> {
        let config = self.config()?;
        let outcome = Replay::new(trace, &config).link(link).tick_rate(self.tick_hz).run()?;
        let delay = Duration::from_millis(self.delay_ms);
        Ok(RunOutput {
            packets: outcome.packets.iter().map(|packet| (packet.payload.len(), packet.is_down)).collect(),
            updates: outcome.stats.entities.updates,
            delay,
            has_drawn_times: self.by_own_clock,
            shown: if self.by_own_clock { outcome.shown_at_drawn_time() } else { outcome.shown },
        })
    }
}
