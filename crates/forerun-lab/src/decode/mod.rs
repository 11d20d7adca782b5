//! Plays a capture into a real receiver, to show what happened and where the bytes went.

mod capture;
mod names;
mod summary;
mod timeline;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::RangeInclusive;
use std::time::Duration;

use forerun::fitting::{Answer, Dissection, Label, Part};
use forerun::{Config, ConfigError, Delay, EntityId, Event, Kind, PacketError, Profile, Receiver, Replication, Time};

pub use self::capture::Capture;
use self::capture::{Captured, Direction};
use self::names::Names;
pub use self::summary::Summary;
use self::summary::Tally;
use self::timeline::Timeline;

const FRAME: Duration = Duration::from_micros(16_667);
/// After this long with no packet nothing more is drawn, so the frames until the next are skipped.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

/// How to decode, and what to show.
#[derive(Clone, Debug)]
pub struct Options {
    /// The sender's, if it has one.
    pub profile: Option<Profile>,
    /// The receiver's, which packets do not state. Corrections depend on it.
    pub delay: Delay,
    /// The least correction to report, in metres.
    pub least_correction_m: f32,
    /// Names of kinds and channels, which packets hold only as hashes.
    pub names: Vec<String>,
    /// Those that the timeline shows, or none for all.
    pub entities: Vec<EntityId>,
    /// The part of the capture that is shown and counted.
    pub span: RangeInclusive<Time>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            profile: None,
            delay: Delay::Fixed(Duration::ZERO),
            least_correction_m: 0.25,
            names: Vec::new(),
            entities: Vec::new(),
            span: Time::from_micros(i64::MIN)..=Time::MAX,
        }
    }
}

/// Why a capture was not decoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// Reading the capture or writing the timeline failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The first line is not the header.
    #[error("it is not a capture, whose first line is `sent,arrived,direction,payload`")]
    NotACapture,
    /// It is past a limit.
    #[error("it has over {megabytes} MiB of text or {packets} lines, the limits; keep only its start")]
    TooLarge {
        /// The limit on text.
        megabytes: u64,
        /// The limit on lines.
        packets: usize,
    },
    /// A line, by its number, is not a packet.
    #[error("line {0}: {1}")]
    Line(usize, &'static str),
    /// No packet stands alone.
    #[error(
        "no packet in it opens a connection in this version of the wire format; packets build on earlier ones, so \
         capture from the very first"
    )]
    NoStart,
    /// The sender has a profile, and none was given.
    #[error("its packets are coded with a profile; give the sender's with --profile")]
    NeedsProfile,
    /// The sender has another profile.
    #[error("its packets are coded with another profile than the one given; give the sender's with --profile")]
    WrongProfile,
    /// A setting is out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

impl Capture {
    /// Writes the timeline to `out`, if there is one, and returns the figures.
    pub fn decode(&self, options: &Options, out: Option<&mut dyn io::Write>) -> Result<Summary, DecodeError> {
        let (sessions, profile) = (&self.sessions.0, options.profile.as_ref());
        let lacking = || if profile.is_some() { DecodeError::WrongProfile } else { DecodeError::NeedsProfile };
        let first = sessions.first().ok_or(DecodeError::NoStart)?;
        if !sessions.iter().any(|session| session.is_read_with(profile)) {
            return Err(lacking());
        }
        let names =
            Names::new(profile.into_iter().flat_map(Profile::kinds).chain(options.names.iter().map(String::as_str)));
        let mut run = Run {
            capture: self,
            options,
            receiver: receiver(options, first.has_checksum())?,
            has_checksum: first.has_checksum(),
            answering_clock: Time::ZERO,
            newest: HashMap::new(),
            kinds: HashMap::new(),
            tally: Tally::default(),
            timeline: Timeline { out, names: &names, options },
            warnings: BTreeSet::new(),
        };
        let mut frame = self.packets[0].time;
        for (index, packet) in self.packets.iter().enumerate() {
            match packet.direction {
                Direction::Down(label) => run.down(packet, label)?,
                Direction::Up(answer) => run.up(packet, answer)?,
            }
            // What has arrived by the end is still drawn, a delay later.
            let next = self.packets.get(index + 1).map(|next| next.time);
            let until = next.unwrap_or(packet.time + run.receiver.delay(Kind::UNNAMED) + FRAME);
            frame = frame.max(packet.time);
            while frame < until.min(packet.time + LONGEST_SILENCE) {
                run.draw(frame)?;
                frame += FRAME;
            }
        }

        let Run { tally, mut warnings, .. } = run;
        if !sessions.iter().all(|session| session.is_read_with(profile)) {
            warnings.insert(format!("a part of the capture was not read: {}", lacking()));
        } else if profile.is_some() && !sessions.iter().any(|session| session.uses_profile()) {
            warnings.insert("the packets are coded with no profile, so the one given only names kinds".to_owned());
        }
        warnings.extend(self.is_cut.then(|| "the capture is cut short; its whole lines were read".to_owned()));
        let unused = options.names.iter().filter(|name| !tally.has_seen(name));
        warnings.extend(unused.map(|name| format!("no kind or channel that was sent is named {name:?}")));
        Ok(tally.summary(&names, warnings.into_iter().collect()))
    }
}

/// A receiver that accepts whatever any sender could send.
fn receiver(options: &Options, has_checksum: bool) -> Result<Receiver, ConfigError> {
    let replication = Replication::default().delay(options.delay);
    let builder = Config::builder().replication(replication).packet_size(65_000).max_entities(65_536);
    let builder = options.profile.iter().fold(builder, |builder, profile| builder.profile(profile));
    let mut receiver = Receiver::new(&if has_checksum { builder } else { builder.without_checksum() }.build()?);
    receiver.report_corrections(Some(options.least_correction_m))?;
    Ok(receiver)
}

struct Run<'a, 'out> {
    capture: &'a Capture,
    options: &'a Options,
    receiver: Receiver,
    has_checksum: bool,
    answering_clock: Time,
    /// For each session, the newest packet that has arrived.
    newest: HashMap<usize, u64>,
    kinds: HashMap<EntityId, Kind>,
    tally: Tally,
    timeline: Timeline<'a, 'out>,
    warnings: BTreeSet<String>,
}

impl Run<'_, '_> {
    fn down(&mut self, packet: &Captured, label: Option<Label>) -> Result<(), DecodeError> {
        let is_late = match label.filter(|_| !packet.is_lost) {
            Some(label) => self.arrive(packet.time, label)?,
            None => false,
        };
        let read = self.dissect(packet, label)?;
        if self.options.span.contains(&packet.time) {
            self.tally.add_down(packet, is_late, read.as_ref().ok());
            self.timeline.packet(packet, label, is_late, read.as_ref().map_err(String::as_str))?;
        }
        Ok(())
    }

    /// Notes a new session, and packets that the capture lacks. Returns whether this one was overtaken.
    fn arrive(&mut self, time: Time, label: Label) -> io::Result<bool> {
        let (before, is_shown) = (self.newest.get(&label.session).copied(), self.options.span.contains(&time));
        self.newest.insert(label.session, label.sequence.max(before.unwrap_or(0)));
        let Some(before) = before else {
            if is_shown {
                self.timeline.session(time, &self.capture.sessions.0[label.session])?;
            }
            return Ok(false);
        };
        if label.sequence > before + 1 && is_shown {
            let between = Label { sequence: before + 1, ..label }..label;
            let absent = label.sequence - before - 1 - self.capture.labels.range(between).count() as u64;
            if absent > 0 {
                self.tally.add_absent(absent);
                self.timeline.absent(time, absent, label)?;
            }
        }
        Ok(label.sequence < before)
    }

    /// The inner error says why the packet could not be read.
    fn dissect(&mut self, packet: &Captured, label: Option<Label>) -> Result<Result<Dissection, String>, ConfigError> {
        let Some(label) = label else { return Ok(Err("it is damaged, or its session's start is missing".to_owned())) };
        let session = &self.capture.sessions.0[label.session];
        if !session.is_read_with(self.options.profile.as_ref()) {
            return Ok(Err("it needs the sender's profile".to_owned()));
        }
        let is_current = !self.newest.contains_key(&(label.session + 1));
        if is_current && session.has_checksum() != self.has_checksum {
            self.has_checksum = session.has_checksum();
            self.receiver = receiver(self.options, self.has_checksum)?;
        }
        Ok(Dissection::of(&mut self.receiver, packet.time, &packet.payload, packet.is_lost).map_err(|error| {
            let kind = self.receiver.mismatch().and_then(|mismatch| mismatch.kind);
            match error.zip(kind) {
                Some((PacketError::ConfigMismatch, kind)) => {
                    let why = format!("the kind {} has a predictor of the game's own", self.timeline.names.kind(kind));
                    self.warnings.insert(format!("packets cannot be read without the game's code, since {why}"));
                    why
                }
                _ => error.map_or("it is a repeat, or too late".to_owned(), |error| error.to_string()),
            }
        }))
    }

    fn up(&mut self, packet: &Captured, answer: Option<Answer>) -> io::Result<()> {
        // A packet that comes after it was reported lost is no baseline, so this receiver must report exactly when the
        // real one did. Its own limit on how often it does so is lifted, by asking on a clock that runs far faster.
        if let Some(Answer::Ack { .. }) = answer {
            self.answering_clock += Duration::from_secs(1);
            while self.receiver.packet(self.answering_clock).is_some() {}
        }
        if !self.options.span.contains(&packet.time) {
            return Ok(());
        }
        self.tally.add_up(packet, if answer.is_some() { Part::Acknowledgement } else { Part::Unread });
        self.timeline.answer(packet, answer)
    }

    fn draw(&mut self, now: Time) -> io::Result<()> {
        let is_shown = self.options.span.contains(&now);
        for &event in self.receiver.advance(now) {
            if let Event::Spawned { entity, kind } = event {
                self.kinds.insert(entity, kind);
            }
            if is_shown {
                self.tally.add_event(event);
                self.timeline.event(now, event, &self.kinds)?;
            }
        }
        for correction in self.receiver.corrections().iter().filter(|_| is_shown) {
            self.tally.add_correction(now, correction);
            self.timeline.correction(now, correction)?;
        }
        Ok(())
    }
}
