//! The figures of one run, and its packets as CSV.

use std::fmt::Write;
use std::time::Duration;

use forerun::Time;
use forerun_lab::{Packet, Score, Scorer, misses};
use forerun_trace::Trace;
use serde::Serialize;

use crate::replay::Outcome;

#[derive(Serialize)]
pub struct Report {
    /// The fixed delay at which the drawn poses are nearest the truth. It exceeds the timeline's delay when the
    /// interpolation buffer runs empty.
    pub delay_s: f64,
    /// Against the truth of `delay_s` ago.
    #[serde(flatten)]
    pub score: Score,
    /// The mean of how far Lightyear's interpolation timeline was behind the server.
    pub timeline_delay_s: f64,
    /// The mean error with each frame scored at the timeline's own time, so that the drift of its clock does not count.
    pub error_mean_on_timeline: f64,
}

impl Report {
    pub fn new(truth: &Trace, outcome: &Outcome) -> Self {
        let timeline_delay_s = outcome.delays.iter().map(|frame| frame.1).sum::<f64>() / outcome.delays.len() as f64;
        let delay_s = best_delay(truth, &outcome.shown, timeline_delay_s);
        let mut scorer = Scorer::default();
        scorer.add_shown(truth, &outcome.shown, Duration::from_secs_f64(delay_s));
        outcome.packets.iter().for_each(|packet| scorer.add_packet(packet.payload.len(), packet.is_down));

        let mut retimed = outcome.shown.clone();
        for row in retimed.tracks.iter_mut().flat_map(|track| &mut track.rows) {
            if let Ok(frame) = outcome.delays.binary_search_by_key(&row.time, |frame| frame.0) {
                row.time = Time::from_secs(row.time.as_secs() - outcome.delays[frame].1 + timeline_delay_s);
            }
        }
        let error_mean_on_timeline = mean_error(truth, &retimed, timeline_delay_s);
        Self { delay_s, score: scorer.score(), timeline_delay_s, error_mean_on_timeline }
    }
}

fn mean_error(truth: &Trace, shown: &Trace, delay_s: f64) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    misses(truth, shown, -delay_s, |miss| (sum, count) = (sum + miss.distance, count + 1.0));
    sum / count
}

/// Finds the delay with the least error by a local search from `guess`, in steps that shrink from 32 ms to 0.5 ms.
fn best_delay(truth: &Trace, shown: &Trace, guess: f64) -> f64 {
    let at = |delay_s: f64| (delay_s.max(0.0), mean_error(truth, shown, delay_s.max(0.0)));
    let mut best = at(guess);
    for step in [0.032, 0.008, 0.002, 0.0005] {
        for step in [step, -step] {
            while let Some(better) = Some(at(best.0 + step)).filter(|next| next.1 < best.1) {
                best = better;
            }
        }
    }
    best.0
}

/// `sent,arrived,direction,payload`, as `forerun replay --packets` writes it.
pub fn packets_csv(packets: &[Packet]) -> String {
    let mut text = String::from("sent,arrived,direction,payload\n");
    for packet in packets {
        let arrived = packet.arrived.map_or_else(String::new, |time| format!("{:.6}", time.as_secs()));
        _ = write!(text, "{:.6},{arrived},{},", packet.sent.as_secs(), if packet.is_down { "down" } else { "up" });
        packet.payload.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
        text.push('\n');
    }
    text
}
