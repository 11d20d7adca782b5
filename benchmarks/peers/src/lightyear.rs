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

use crate::bench::{Method, Played};
use crate::program;

#[derive(Clone)]
pub struct Lightyear {
    pub program: PathBuf,
    /// As that program takes them.
    pub flags: String,
}

#[derive(Deserialize)]
struct Report {
    /// The fixed delay at which its picture is nearest the truth.
    delay_s: f64,
}

/// The flags of each setting that is tried.
pub fn tunings() -> impl Iterator<Item = String> {
    let at = |encoding: &str, interval_ms: u64| {
        let delay_ms = 80 + 2 * interval_ms;
        format!("--encoding {encoding} --send-interval {interval_ms}ms --delay {delay_ms}ms")
    };
    ["packed", "hermite"].into_iter().flat_map(move |encoding| [50, 100, 150].map(|ms| at(encoding, ms)))
}

impl fmt::Display for Lightyear {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.flags.is_empty() { Ok(()) } else { write!(out, "`{}`", self.flags) }
    }
}

impl Method for Lightyear {
    fn key(&self) -> String {
        format!("Lightyear {}", self.flags)
    }

    fn play(&self, trace: &Trace, link: Link) -> Result<Played> {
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
        let report: Report = serde_json::from_slice(&program::output(command.args(self.flags.split_whitespace()))?)
            .context("cannot read Lightyear's report")?;

        let drawn = forerun_trace::read(&shown)?.tracks;
        let mut drawn: HashMap<String, Track> = drawn.into_iter().map(|track| (track.entity.clone(), track)).collect();
        let take = |index: usize| drawn.remove(&index.to_string()).unwrap_or_else(|| Track::new("", Vec::new()));
        let packet = |line: &str| match line.split(',').collect::<Vec<_>>()[..] {
            [_, _, direction, hex] => Some((hex.len() / 2, direction == "down")),
            _ => None,
        };
        let packets: Option<_> = std::fs::read_to_string(&packets)?.lines().skip(1).map(packet).collect();
        Ok(Played {
            shown: Trace::new(trace.columns.clone(), (0..trace.tracks.len()).map(take).collect()),
            delay: Duration::try_from_secs_f64(report.delay_s)?,
            is_redated: false,
            packets: packets.context("cannot read Lightyear's packets")?,
            updates: 0,
        })
    }
}
