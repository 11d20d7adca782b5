//! Lightyear itself, by way of the program in `benchmarks/lightyear`.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use forerun_lab::Link;
use forerun_trace::{Trace, Track};
use serde::Deserialize;

use crate::evaluator::{Method, RunOutput};
use crate::program;

/// Past this, a game would be too far behind to play, whatever it saved.
const MAX_DELAY_MS: f64 = 300.0;

#[derive(Clone)]
pub struct Lightyear {
    pub program: PathBuf,
    /// The encoding and the snapshots a second. `None` leaves every setting at its default.
    pub tuning: Option<(&'static str, f64)>,
}

#[derive(Deserialize)]
struct Report {
    /// The fixed delay at which its picture is nearest the truth.
    delay_s: f64,
}

impl Lightyear {
    /// The flags for this tuning. Ticking only at the send rate, and pinging seldom, saves packets. The wide clock
    /// margin stops Lightyear's clock from wandering.
    fn flags(&self, link: &Link) -> String {
        let Some((encoding, rate_hz)) = self.tuning else { return String::new() };
        // Long enough for the snapshot after a lost one to be in time.
        let delay_ms = (link.latency + link.jitter).as_secs_f64() * 1e3 + 2e3 / rate_hz + 20.0;
        // It draws about a fifth of a tick sooner than it is told to.
        let delay_ms = (delay_ms.min(MAX_DELAY_MS) + 200.0 / rate_hz).round();
        format!("--encoding {encoding} --tick {rate_hz}Hz --delay {delay_ms}ms --clock-margin 50ms --ping-interval 1s")
    }
}

impl fmt::Display for Lightyear {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.tuning {
            Some((encoding, rate_hz)) => write!(out, "{encoding}, {rate_hz} Hz"),
            None => write!(out, "transform, every tick"),
        }
    }
}

impl Method for Lightyear {
    fn key(&self) -> String {
        format!("Lightyear, {self}")
    }

    fn play(&self, trace: &Trace, link: Link) -> Result<RunOutput> {
        let folder = tempfile::tempdir()?;
        let [truth, shown, packets] = ["truth.csv", "shown.csv", "packets.csv"].map(|name| folder.path().join(name));
        // Numbering the tracks tells apart two that share a name.
        let numbered = |(index, track): (usize, &Track)| Track::new(index.to_string(), track.rows.clone());
        let tracks = trace.tracks.iter().enumerate().map(numbered).collect();
        forerun_trace::write(&truth, &Trace::new(trace.columns.clone(), tracks))?;

        let mut command = Command::new(&self.program);
        command.arg(&truth).arg("--shown").arg(&shown).arg("--packets").arg(&packets);
        command.arg(format!("--latency={}ms", link.latency.as_millis()));
        command.arg(format!("--jitter={}ms", link.jitter.as_millis()));
        command.arg(format!("--loss={}%", 100.0 * link.loss)).arg(format!("--seed={}", link.seed));
        let report: Report =
            serde_json::from_slice(&program::output(command.args(self.flags(&link).split_whitespace()))?)
                .context("cannot read Lightyear's report")?;

        let drawn = forerun_trace::read(&shown)?.tracks;
        let mut drawn: HashMap<String, Track> = drawn.into_iter().map(|track| (track.entity.clone(), track)).collect();
        let take = |index: usize| drawn.remove(&index.to_string()).unwrap_or_else(|| Track::new("", Vec::new()));
        let packet = |line: &str| match line.split(',').collect::<Vec<_>>()[..] {
            [_, _, direction, hex] => Some((hex.len() / 2, direction == "down")),
            _ => None,
        };
        let packets: Option<_> = std::fs::read_to_string(&packets)?.lines().skip(1).map(packet).collect();
        Ok(RunOutput {
            shown: Trace::new(trace.columns.clone(), (0..trace.tracks.len()).map(take).collect()),
            delay: Duration::try_from_secs_f64(report.delay_s)?,
            has_drawn_times: false,
            packets: packets.context("cannot read Lightyear's packets")?,
            updates: 0,
        })
    }
}
