//! Well-made snapshot netcode, really encoded and decoded.
//!
//! At a fixed rate, the sender rounds every pose to a grid. It sends each value as an exp-Golomb difference from a
//! guess that both ends make from acknowledged snapshots. The receiver draws a cubic through what has arrived. The two
//! ends share their settings, the trace's columns and a clock. Everything else crosses the link as bytes.

mod bits;
mod decoder;
mod encoder;
mod grid;
mod header;
mod playback;
mod sampler;
mod snapshot;
mod values;

use std::time::Duration;

use forerun::Time;
use forerun_lab::values::Declarations;
use forerun_lab::{Channel, FRAME_RATE, Link, Packet};
use forerun_trace::{Row, Trace};
use serde::Serialize;

pub(super) use self::bits::BitWriter;
pub use self::decoder::Decoder;
pub use self::encoder::{Encoded, Encoder};
pub use self::grid::Grid;
pub use self::playback::Playback;
pub use self::sampler::Sampler;
pub(super) use self::snapshot::Slope;
pub use self::snapshot::{Entity, Snapshot};
pub(super) use self::values::{Baseline, Code, Layouts};
use super::lifetimes::nothing_shown;
use super::values::Message;
use super::{Playout, Scheme, Snapshots};

/// The settings, which both ends share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct DeltaSnapshots {
    /// Snapshots a second.
    pub rate_hz: f64,
    /// The step of the position grid.
    pub cell_m: f64,
    /// The step of the angle grid. It is rounded so that a half turn is a whole number of steps.
    pub angle_step_deg: f64,
    /// How far behind the sender's present it draws, latency included.
    pub delay_ms: u64,
}

impl DeltaSnapshots {
    /// Fine settings, at Mirror's default delay for this link. `compare` keeps the delay, and tunes the rest.
    pub fn at_defaults(link: &Link) -> Self {
        let delay_ms = Snapshots::at_defaults(Scheme::Mirror, link).delay_ms;
        Self { rate_hz: 20.0, cell_m: 0.01, angle_step_deg: 0.5, delay_ms }
    }

    /// Plays the poses of `trace` through both ends and the link. Also returns every packet, in order of sending.
    pub fn exchange(&self, trace: &Trace, link: Link) -> (Playout, Vec<Packet>) {
        self.exchange_with(trace, &Declarations::default(), link)
    }

    pub(super) fn exchange_with(&self, trace: &Trace, declared: &Declarations, link: Link) -> (Playout, Vec<Packet>) {
        let (grid, delay) = (Grid::new(self, &trace.columns), Duration::from_millis(self.delay_ms));
        let (layouts, mut inboxes) = (Layouts::new(trace, declared), vec![Vec::new(); trace.tracks.len()]);
        let mut snapshots = Sampler::new(trace, grid).with_values(declared).peekable();
        let mut encoder = Encoder::with_values(grid, layouts.clone());
        let (mut decoder, mut playback) = (Decoder::with_values(grid, layouts), Playback::new(grid));
        let (mut down, mut up) = (Channel::new(link, 0), Channel::new(link, 1));
        let (mut shown, mut packets, mut updates) = (nothing_shown(trace), Vec::new(), Vec::new());

        let (start, end) = trace.span().unwrap_or_default();
        let mut frame = (start.as_secs() * FRAME_RATE).ceil();
        loop {
            let next_frame = Time::from_secs(frame / FRAME_RATE);
            let events = [snapshots.peek().map(|(ready, _)| *ready), down.next_arrival(), up.next_arrival()];
            let now = events.into_iter().flatten().fold(next_frame, Time::min);
            if now > end + delay {
                break;
            }
            if let Some((_, snapshot)) = snapshots.next_if(|(ready, _)| *ready <= now) {
                let encoded = encoder.encode(snapshot);
                updates.extend(encoded.updated_tracks.into_iter().map(|track| (now, track)));
                for payload in encoded.packets {
                    packets.push(Packet { sent: now, arrived: down.send(now, &payload), is_down: true, payload });
                }
            }
            while let Some(packet) = down.receive(now) {
                if let Some((snapshot, answer)) = decoder.receive(now, &packet) {
                    playback.add(&snapshot);
                    for entity in snapshot.entities.iter().filter(|entity| !entity.codes.is_empty()) {
                        let (timestamp, steps) = (grid.time_of(snapshot.tick), entity.steps());
                        inboxes[entity.track].push((now, Message { timestamp, still_until: None, steps }));
                    }
                    let arrived = up.send(now, &answer);
                    packets.push(Packet { sent: now, arrived, is_down: false, payload: answer.into() });
                }
            }
            while let Some(packet) = up.receive(now) {
                encoder.receive(&packet);
            }
            if now == next_frame {
                playback.draw(now - delay, |track, state| shown.tracks[track].rows.push(Row { time: now, state }));
                frame += 1.0;
            }
        }
        super::values::draw(&mut shown, trace, declared, inboxes, delay);
        let sizes = |is_down: bool| {
            packets.iter().filter(|packet| packet.is_down == is_down).map(|packet| packet.payload.len()).collect()
        };
        (Playout { shown, packets: sizes(true), acknowledgements: sizes(false), updates }, packets)
    }
}
