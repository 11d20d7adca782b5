//! Runs the real sender and receiver over a trace, joined only by bytes through a simulated link.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::Intake;
use forerun::obstacles::Obstacles;
use forerun::{
    Config, ConnectionStats, EntityId, Event, Kind, PacketError, Receiver, SendError, Sender, State, Time, Token,
    TokenError, ViewerId,
};
use forerun_trace::{Row, Trace, Track};

use crate::feed::{Feed, empty_like};
use crate::values::{extra_count, make_room_for_values};
use crate::{Channel, Link};

/// Frames a second on the receiver.
pub const FRAME_RATE: f64 = 60.0;
const VIEWER: ViewerId = ViewerId(0);
/// The receiver's clock is this far from the sender's, and runs this much faster, as a cheap crystal does.
const CLOCK_OFFSET_US: i64 = 123_456_789_012;
const CLOCK_DRIFT: f64 = 20e-6;
/// A viewer that shoots does so in one frame of so many.
const FRAMES_A_SHOT: usize = 7;
/// A silence with nothing alive is run only for this long at each end, for the last despawn to be drawn and for the
/// connection to wake.
pub(crate) const SILENCE_MARGIN: Duration = Duration::from_secs(3);

/// The settings of one run.
#[derive(Clone, Debug)]
pub struct Replay<'a> {
    trace: &'a Trace,
    config: &'a Config,
    link: Link,
    tick: Duration,
    viewpoint: Option<[f64; 3]>,
    level: Option<Arc<dyn Obstacles>>,
    keeps_intake: bool,
    shoots: bool,
    frame_rate: f64,
}

/// What a run produced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What the receiver drew, with the same tracks in the same order as the truth.
    pub shown: Trace,
    /// In order of sending.
    pub packets: Vec<Packet>,
    /// When each update was first sent, and for which track.
    pub updates: Vec<(Time, usize)>,
    /// The mean delay that was drawn at.
    pub delay: Duration,
    /// Each frame's time and delay, from the first packet on.
    pub(crate) delays: Vec<(Time, Duration)>,
    /// For the same frames, the sender's time that the receiver took itself to be drawing.
    drawn_times: Vec<Time>,
    /// The sender's figures.
    pub stats: ConnectionStats,
    /// If [`Replay::shooting`] asked for them: how many tokens were accepted, and how many were past the bound.
    pub shots: [u64; 2],
    /// What the receiver decoded, if [`Replay::keep_intake`] asked for it.
    pub intake: Option<Intake>,
}

/// One packet, with times on the trace's clock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// When it left.
    pub sent: Time,
    /// `None` if it was lost.
    pub arrived: Option<Time>,
    /// Whether it went from the sender to the receiver.
    pub is_down: bool,
    /// Without UDP and IP headers.
    pub payload: Vec<u8>,
}

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The sender refused a row.
    #[error("the sender refused a row of the trace")]
    Send(#[from] SendError),
    /// The receiver refused a packet.
    #[error("the receiver refused a packet")]
    Packet(#[from] PacketError),
}

impl<'a> Replay<'a> {
    /// A run over the default link, at up to 30 packets a second.
    pub fn new(trace: &'a Trace, config: &'a Config) -> Self {
        let tick = Duration::from_micros(33_334);
        Self {
            trace,
            config,
            link: Link::default(),
            tick,
            viewpoint: None,
            level: None,
            keeps_intake: false,
            shoots: false,
            frame_rate: FRAME_RATE,
        }
    }

    /// Sets the link.
    pub fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// The most packets a second that the sender sends, from 1 to 1,000.
    pub fn tick_rate(self, hertz: f64) -> Self {
        Self { tick: Duration::from_micros(((1e6 / hertz).ceil() as u64).clamp(1000, 1_000_000)), ..self }
    }

    /// Where the viewer stands, for predictors that care.
    pub fn viewpoint(self, position: [f64; 3]) -> Self {
        Self { viewpoint: Some(position), ..self }
    }

    /// Gives the receiver a level to keep things out of, or none.
    pub fn level(self, level: Option<Arc<dyn Obstacles>>) -> Self {
        Self { level, ..self }
    }

    /// Has the viewer shoot at all that it draws, and the sender rewind each token a trip later.
    pub fn shooting(self) -> Self {
        Self { shoots: true, ..self }
    }

    /// Keeps what the receiver decodes, for `fit`.
    pub fn keep_intake(self) -> Self {
        Self { keeps_intake: true, ..self }
    }

    /// Only what the receiver decodes, which takes few frames and so less time.
    pub fn intake(self) -> Result<Intake, ReplayError> {
        let outcome = Self { keeps_intake: true, frame_rate: 2.0, ..self }.run()?;
        Ok(outcome.intake.expect("it was asked for"))
    }

    /// Runs it, with both ends on the same config.
    pub fn run(&self) -> Result<Outcome, ReplayError> {
        self.run_against(self.config)
    }

    /// Runs it with another config on the receiver.
    pub fn run_against(&self, receiver_config: &Config) -> Result<Outcome, ReplayError> {
        let (start, end) = self.trace.span().unwrap_or_default();
        let mut run = Run::new(self, receiver_config, start)?;
        let first_frame = (start.as_secs() * self.frame_rate).ceil();
        let mut frames = 0.0;
        // The sender sends as soon as it has a new row and its rate allows, and looks again each tick when it has none.
        let (mut earliest_send, mut idle_tick) = (start, start);
        let mut last_alive = start;
        loop {
            let next_frame = Time::from_secs((first_frame + frames) / self.frame_rate);
            let next_send = run.feed.next_time().map_or(idle_tick, |row| row.min(idle_tick)).max(earliest_send);
            let arrivals = [run.down.next_arrival(), run.up.next_arrival()].into_iter().flatten();
            let now = arrivals.fold(next_frame.min(next_send), Time::min);
            let delay = run.receiver.delay(run.kind);
            if now > end + delay {
                break;
            }
            if run.feed.living().next().is_some() {
                last_alive = now;
            } else if let Some(resume) = run.feed.next_time().map(|row| row - SILENCE_MARGIN)
                && now > last_alive + SILENCE_MARGIN
                && resume > now + SILENCE_MARGIN
            {
                run.skip(now, resume);
                (earliest_send, idle_tick) = (resume, resume);
                frames = (resume.as_secs() * self.frame_rate).ceil() - first_frame;
                continue;
            }
            if now == next_send {
                if run.send(now)? {
                    earliest_send = now + self.tick;
                }
                // Rows of one rate would otherwise keep finding that an idle tick has just taken their turn.
                idle_tick = now + if run.feed.played_until(now) { self.tick * 2 } else { self.tick };
            }
            run.deliver(now)?;
            if now == next_frame {
                run.draw(now);
                if self.shoots {
                    run.shoot(now, self.link.latency);
                }
                frames += 1.0;
            }
        }
        let mut outcome = run.outcome;
        let total: Duration = outcome.delays.iter().map(|frame| frame.1).sum();
        outcome.delay = total.checked_div(outcome.delays.len() as u32).unwrap_or_default();
        outcome.stats = run.sender.stats(VIEWER)?;
        Ok(outcome)
    }
}

struct Run<'a> {
    feed: Feed<'a>,
    sender: Sender,
    receiver: Receiver,
    down: Channel,
    up: Channel,
    /// When the clocks began to drift apart.
    start: Time,
    kind: Kind,
    /// For each track, how many updates had been sent by the last packet.
    update_counts: Vec<u64>,
    /// For each track, how many extra numbers it has.
    extra_counts: Vec<usize>,
    /// Tokens on their way, and when each arrives.
    shots: VecDeque<(Time, Token)>,
    /// For each track, the times of its unbroken stretches.
    spans: Vec<Vec<Range<Time>>>,
    outcome: Outcome,
}

impl<'a> Run<'a> {
    fn new(replay: &Replay<'a>, receiver_config: &Config, start: Time) -> Result<Self, SendError> {
        let (mut sender, mut receiver) = (Sender::new(replay.config), Receiver::new(receiver_config));
        sender.add_viewer(VIEWER);
        receiver.set_level(replay.level.clone());
        if let Some(position) = replay.viewpoint {
            sender.set_focus(VIEWER, position)?;
            receiver.set_viewpoint(position)?;
        }
        let mut shown = empty_like(replay.trace);
        make_room_for_values(&mut shown, replay.trace);
        let outcome = Outcome {
            shown,
            packets: Vec::new(),
            updates: Vec::new(),
            delay: Duration::ZERO,
            delays: Vec::new(),
            drawn_times: Vec::new(),
            stats: ConnectionStats::default(),
            shots: [0; 2],
            intake: replay.keeps_intake.then(Intake::default),
        };
        Ok(Self {
            feed: Feed::new(replay.trace, replay.config),
            sender,
            receiver,
            down: Channel::new(replay.link, 0),
            up: Channel::new(replay.link, 1),
            start,
            kind: replay.trace.tracks.first().map_or(Kind::UNNAMED, |track| Kind::named(&track.kind)),
            update_counts: vec![0; replay.trace.tracks.len()],
            extra_counts: replay.trace.tracks.iter().map(extra_count).collect(),
            shots: VecDeque::new(),
            spans: replay.trace.tracks.iter().filter(|_| replay.shoots).map(spans).collect(),
            outcome,
        })
    }

    fn receiver_clock(&self, now: Time) -> Time {
        let drift = (now.secs_since(self.start) * CLOCK_DRIFT * 1e6) as i64;
        Time::from_micros(now.as_micros() + CLOCK_OFFSET_US + drift)
    }

    /// Stops both ends and the link until `resume`. Their clocks go on, but do not drift.
    fn skip(&mut self, now: Time, resume: Time) {
        self.start += Duration::from_secs_f64(resume.secs_since(now));
        while self.down.receive(resume).or_else(|| self.up.receive(resume)).is_some() {}
    }

    /// Runs one tick of the sender, and says whether it sent a packet.
    fn send(&mut self, now: Time) -> Result<bool, SendError> {
        self.feed.play(now, &mut self.sender, |_| {})?;
        self.sender.tick(now);
        let Some(payload) = self.sender.packet(VIEWER)? else { return Ok(false) };
        let arrived = self.down.send(now, payload);
        self.outcome.packets.push(Packet { sent: now, arrived, is_down: true, payload: payload.to_vec() });
        for (track, entity) in self.feed.living() {
            let count = self.sender.entity_stats(VIEWER, entity)?.updates;
            if std::mem::replace(&mut self.update_counts[track], count) != count && count > 0 {
                self.outcome.updates.push((now, track));
            }
        }
        Ok(true)
    }

    fn deliver(&mut self, now: Time) -> Result<(), PacketError> {
        let local = self.receiver_clock(now);
        while let Some(packet) = self.down.receive(now) {
            let received = match &mut self.outcome.intake {
                Some(intake) => intake.receive(&mut self.receiver, local, &packet),
                None => self.receiver.receive(local, &packet),
            };
            // A packet that is hundreds late looks damaged, and is as good as lost.
            match received {
                Ok(()) | Err(PacketError::Damaged | PacketError::MissingBaseline) => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(payload) = self.receiver.packet(local) {
            let arrived = self.up.send(now, payload);
            self.outcome.packets.push(Packet { sent: now, arrived, is_down: false, payload: payload.to_vec() });
        }
        while let Some(packet) = self.up.receive(now) {
            // So is one from before the sender started the connection afresh.
            _ = self.sender.receive(now, VIEWER, &packet);
        }
        Ok(())
    }

    fn draw(&mut self, now: Time) {
        for &event in self.receiver.advance(self.receiver_clock(now)) {
            let Event::Pulsed { entity, channel } = event else { continue };
            let channels = self.outcome.shown.tracks[entity.0 as usize].channels.iter_mut();
            for shown in channels.filter(|shown| shown.id == channel) {
                let earlier = shown.changes.pop_if(|change| change.0 == now).map_or(0.0, |change| change.1);
                shown.push(now, earlier + 1.0);
            }
        }
        if let Some(drawn) = self.receiver.drawn_time(self.kind) {
            self.outcome.drawn_times.push(drawn);
            self.outcome.delays.push((now, self.receiver.delay(self.kind)));
        }
        for (entity, pose) in self.receiver.poses() {
            if let Some(tracks) = self.feed.joints(entity) {
                let joints = self.receiver.joints(entity);
                for (joint, track) in tracks.iter().filter_map(|&(joint, track)| Some((joints[joint]?, track))) {
                    let mut state =
                        State::at([0, 1, 2].map(|axis| pose.position[axis] + f64::from(joint.position[axis])));
                    state.orientation = joint.orientation;
                    self.outcome.shown.tracks[track].rows.push(Row { time: now, state });
                }
                continue;
            }
            let index = entity.0 as usize;
            let mut state = State::at(pose.position).with_extras(&pose.extras[..self.extra_counts[index]]);
            state.orientation = pose.orientation;
            let track = &mut self.outcome.shown.tracks[index];
            track.rows.push(Row { time: now, state });
            for (id, value) in self.receiver.channels(entity) {
                let shown = track.channels.iter_mut().find(|shown| shown.id == id && !shown.is_pulse);
                shown.into_iter().for_each(|shown| shown.push(now, value));
            }
        }
    }

    fn shoot(&mut self, now: Time, latency: Duration) {
        if self.outcome.delays.len().is_multiple_of(FRAMES_A_SHOT) {
            // A gap in the recording has no truth to be near.
            let drawn = self.receiver.drawn_time(self.kind).unwrap_or_default();
            let is_recorded =
                |entity: &EntityId| self.spans[entity.0 as usize].iter().any(|span| span.contains(&drawn));
            let targets = self.receiver.poses().map(|(entity, _)| entity).filter(is_recorded);
            let targets = targets.filter(|&entity| self.feed.joints(entity).is_none());
            let tokens = targets.filter_map(|entity| self.receiver.token(entity));
            self.shots.extend(tokens.map(|token| (now + latency, token)));
        }
        while let Some((_, token)) = self.shots.pop_front_if(|shot| shot.0 <= now) {
            let outcome = self.sender.rewind(now, VIEWER, &token);
            self.outcome.shots[0] += u64::from(outcome.is_ok());
            self.outcome.shots[1] += u64::from(outcome == Err(TokenError::ImpossibleOffset));
        }
    }
}

fn spans(track: &Track) -> Vec<Range<Time>> {
    track.stretches().map(|rows| rows[0].time..rows[rows.len() - 1].time).collect()
}

impl Outcome {
    /// What was drawn, with each frame moved to when it would have been drawn at the mean delay.
    pub(crate) fn shown_at_mean_delay(&self) -> Cow<'_, Trace> {
        if self.delays.iter().all(|frame| frame.1 == self.delay) {
            return Cow::Borrowed(&self.shown);
        }
        Cow::Owned(self.redated(|frame| self.delays[frame].0 + self.delay - self.delays[frame].1))
    }

    /// What was drawn, with each frame under the time that it was meant to show. Scoring this at no delay leaves out
    /// the error of the receiver's clock.
    pub fn shown_at_drawn_time(&self) -> Trace {
        self.redated(|frame| self.drawn_times[frame])
    }

    fn redated(&self, time_of: impl Fn(usize) -> Time) -> Trace {
        let mut shown = self.shown.clone();
        for track in &mut shown.tracks {
            let changes =
                track.channels.iter_mut().flat_map(|channel| &mut channel.changes).map(|change| &mut change.0);
            for time in track.rows.iter_mut().map(|row| &mut row.time).chain(changes) {
                if let Ok(frame) = self.delays.binary_search_by_key(time, |frame| frame.0) {
                    *time = time_of(frame);
                }
            }
        }
        shown
    }

    /// The packets as CSV: `sent,arrived,direction,payload`.
    pub fn packets_csv(&self) -> String {
        let mut text = String::from("sent,arrived,direction,payload\n");
        for packet in &self.packets {
            let arrived = packet.arrived.map_or_else(String::new, |time| format!("{:.6}", time.as_secs()));
            _ = write!(text, "{:.6},{arrived},{},", packet.sent.as_secs(), if packet.is_down { "down" } else { "up" });
            packet.payload.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
            text.push('\n');
        }
        text
    }
}
