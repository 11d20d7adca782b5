//! Runs the real geckos snapshot-interpolation under Node. It has no sender, so it is fed by the model's sender and
//! link.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use forerun::{State, Time};
use forerun_compare::peers::{Inbox, Scheme, Snapshots};
use forerun_lab::{FRAME_RATE, Link};
use forerun_trace::{Row, Trace, Track};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::evaluator::{Method, RunOutput};
use crate::program;

pub struct Geckos {
    /// `geckos/receive.js`.
    pub script: PathBuf,
    pub rate_hz: f64,
}

/// A frame's time and the time that it shows, in milliseconds, then the position and the orientation.
#[derive(Deserialize)]
struct DrawnFrame(f64, f64, [f64; 3], [f32; 4]);

impl Method for Geckos {
    fn key(&self) -> String {
        format!("geckos at {} Hz", self.rate_hz)
    }

    fn play(&self, trace: &Trace, link: Link) -> Result<RunOutput> {
        let sender = Snapshots { rate_hz: self.rate_hz, ..Snapshots::at_defaults(Scheme::Geckos, &link) };
        let delivered = sender.deliver(trace, link);
        let entities: Vec<Value> = delivered.inboxes.iter().map(describe).collect();
        let job = tempfile::NamedTempFile::new()?;
        std::fs::write(
            &job,
            json!({ "rate": self.rate_hz, "frameRate": FRAME_RATE, "entities": entities }).to_string(),
        )?;
        let output = program::output(Command::new("node").arg(&self.script).arg(job.path()))?;
        let drawn: Vec<Vec<DrawnFrame>> = serde_json::from_slice(&output).context("cannot read what geckos drew")?;

        let mut tracks: Vec<Track> = trace.tracks.iter().map(|track| Track::new(&track.entity, Vec::new())).collect();
        let (mut total_delay_ms, mut frames) = (0.0, 0_u32);
        for (inbox, drawn) in delivered.inboxes.iter().zip(drawn) {
            for DrawnFrame(now_ms, shown_ms, position, orientation) in drawn {
                let mut state = State::at(position);
                state.orientation = Some(orientation);
                tracks[inbox.track].rows.push(Row { time: Time::from_secs(shown_ms / 1e3), state });
                (total_delay_ms, frames) = (total_delay_ms + now_ms - shown_ms, frames + 1);
            }
        }
        // It steps back in time when it corrects its clock.
        tracks.iter_mut().for_each(|track| track.rows.sort_by_key(|row| row.time));
        Ok(RunOutput {
            shown: Trace::new(trace.columns.clone(), tracks),
            delay: Duration::from_secs_f64(total_delay_ms / 1e3 / f64::from(frames.max(1))),
            has_drawn_times: true,
            packets: Vec::new(),
            updates: delivered.updates as u64,
        })
    }
}

fn describe(inbox: &Inbox) -> Value {
    let ms = |time: Time| time.as_secs() * 1e3;
    let arrival = |(arrived, row): &(Time, Row)| {
        json!([ms(*arrived), ms(row.time), row.state.position, row.state.orientation.unwrap_or([0.0, 0.0, 0.0, 1.0])])
    };
    let arrivals: Vec<Value> = inbox.arrivals.iter().map(arrival).collect();
    json!({ "start": ms(inbox.span.0), "end": ms(inbox.span.1), "arrivals": arrivals })
}
