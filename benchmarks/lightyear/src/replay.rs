//! Runs the server and the client over a trace, joined only by datagrams through the simulated link.

use std::time::Duration;

use anyhow::{Context, ensure};
use forerun::{State, Time};
use forerun_lab::{Channel, FRAME_RATE, Link, Packet};
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};

use crate::body::{Encoding, PACKED_REACH};
use crate::ends::{Client, End, Server};
use crate::game::Playhead;
use crate::settings::Settings;

/// The connection is made this many pings before the trace starts, so that the round trip is known by then.
const LOBBY_PINGS: u32 = 30;
const SHORTEST_LOBBY: Duration = Duration::from_secs(5);
/// The client's clock runs this much faster than the server's, as in `forerun replay`.
const CLOCK_DRIFT: f64 = 20e-6;

pub struct Outcome {
    /// With the same tracks in the same order as the truth.
    pub shown: Trace,
    /// Those sent from the trace's start on.
    pub packets: Vec<Packet>,
    /// Each frame's time, and how many seconds Lightyear's interpolation timeline was behind it.
    pub delays: Vec<(Time, f64)>,
}

/// Lightyear's virtual clock is global, so only one run may go on at a time.
pub fn run(trace: &Trace, link: Link, settings: &Settings) -> anyhow::Result<Outcome> {
    settings.check()?;
    let (start, end) = trace.span().context("the trace has no rows")?;
    if matches!(settings.encoding, Encoding::Packed | Encoding::Hermite) {
        let mut coordinates = trace.tracks.iter().flat_map(|track| &track.rows).flat_map(|row| row.state.position);
        ensure!(coordinates.all(|x| x.abs() <= PACKED_REACH), "packed positions must be within {PACKED_REACH:.1} m");
    }

    let tick = settings.tick_duration();
    let origin = start - SHORTEST_LOBBY.max(settings.pings().ping_interval * LOBBY_PINGS);
    let (mut server, mut client) = (Server::new(settings, trace), Client::new(settings, trace));
    let mut playheads: Vec<_> = trace.tracks.iter().map(Playhead::new).collect();
    let mut wire = Wire { channels: [Channel::new(link, 0), Channel::new(link, 1)], start, packets: Vec::new() };
    let (mut shown, mut delays) = (empty_like(trace), Vec::new());
    let (mut ticks, mut frame, mut last_tick) = (0, (origin.as_secs() * FRAME_RATE).ceil(), origin);
    loop {
        let (next_tick, next_frame) = (origin + tick * ticks, Time::from_secs(frame / FRAME_RATE));
        if next_tick <= next_frame {
            for (track, playhead) in playheads.iter_mut().enumerate() {
                server.set(track, playhead.at(next_tick));
            }
            wire.exchange(next_tick, &mut server.end, tick * ticks, true);
            (ticks, last_tick) = (ticks + 1, next_tick);
            continue;
        }

        let now = next_frame;
        frame += 1.0;
        let clock = Duration::from_secs_f64(now.secs_since(origin).max(0.0) * (1.0 + CLOCK_DRIFT));
        wire.exchange(now, &mut client.end, clock, false);
        let behind = |drawn: f64| now.secs_since(last_tick) + (f64::from(server.tick()) - drawn) * tick.as_secs_f64();
        let delay = client.drawn_tick().map(behind);
        if now.secs_since(end) > delay.unwrap_or(0.0) {
            break;
        }
        if now >= start {
            delays.extend(delay.map(|delay| (now, delay)));
            for (track, body) in client.drawn() {
                let mut state = State::at(body.position.as_dvec3().into());
                state.orientation =
                    (trace.columns.orientation != OrientationColumns::None).then(|| body.rotation.into());
                let rows = &mut shown.tracks[track].rows;
                // A track that ended and came back can have two entities for a moment.
                if rows.last().is_none_or(|row| row.time < now) {
                    rows.push(Row { time: now, state });
                }
            }
        }
    }
    ensure!(server.end.is_connected() && client.end.is_connected(), "Lightyear dropped the connection");
    ensure!(!delays.is_empty(), "Lightyear never matched its clocks over this link");
    Ok(Outcome { shown, packets: wire.packets, delays })
}

struct Wire {
    /// Down, then up.
    channels: [Channel; 2],
    start: Time,
    packets: Vec<Packet>,
}

impl Wire {
    /// Gives one end what has arrived, runs its frame, and sends what it wrote.
    fn exchange(&mut self, now: Time, end: &mut End, clock: Duration, is_server: bool) {
        let [down, up] = &mut self.channels;
        let (incoming, outgoing) = if is_server { (up, down) } else { (down, up) };
        while let Some(datagram) = incoming.receive(now) {
            end.deliver(datagram);
        }
        for datagram in end.update(clock) {
            let arrived = outgoing.send(now, &datagram);
            if now >= self.start {
                self.packets.push(Packet { sent: now, arrived, is_down: is_server, payload: datagram.to_vec() });
            }
        }
    }
}

fn empty_like(trace: &Trace) -> Trace {
    let mut columns = Columns::default();
    (columns.flat, columns.orientation) = (trace.columns.flat, trace.columns.orientation);
    let tracks = trace.tracks.iter().map(|track| Track::new(&track.entity, Vec::new()).with_point(&track.point));
    Trace::new(columns, tracks.collect())
}
