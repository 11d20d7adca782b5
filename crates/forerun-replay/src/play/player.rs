//! Plays a replay, with the calls of a receiver.

use std::fmt;
use std::fs::File;
use std::path::Path;

use forerun::{ChannelId, EntityId, Event, Kind, Pose, Time};

use super::file::ReplayFile;
use super::scene::{MOST_EVENTS, Scene, Way};
use super::window::Window;
use crate::ReplayError;
use crate::format::nearest;

/// A step of more microseconds than this is a seek, so that one advance never decodes much of a long replay.
const LONGEST_STEP: i64 = 10_000_000;

/// Plays a replay at any speed. In each frame call [`advance`](Self::advance), act on its events, and draw
/// [`poses`](Self::poses), as with a [`Receiver`](forerun::Receiver).
///
/// It starts at the beginning, at normal speed, and waits at either end. A file that is cut or damaged plays up to
/// that point, and [`damage`](Self::damage) says so. It holds two chunks at a time, however long the replay is.
pub struct Player {
    pub(super) file: ReplayFile,
    window: Window,
    scene: Scene,
    time: i64,
    /// The part of a microsecond that the last step left over.
    remainder: f64,
    speed: f64,
    /// Of the last advance. There is none at the start, or after a seek.
    now: Option<Time>,
}

impl Player {
    /// Opens a file and checks its checksums. It fails only if there is nothing to play.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReplayError> {
        let file = File::open(path).map_err(ReplayError::Read)?;
        let length = file.metadata().map_err(ReplayError::Read)?.len();
        Self::new(ReplayFile::new(Box::new(file), length))
    }

    /// As [`open`](Self::open), for a replay in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, ReplayError> {
        let length = bytes.len() as u64;
        Self::new(ReplayFile::new(Box::new(bytes), length))
    }

    fn new(mut file: ReplayFile) -> Result<Self, ReplayError> {
        let (mut window, start) = (Window::default(), file.span().0);
        window.go_to(&mut file, start);
        if file.chunks.is_empty() {
            return Err(file.damage.unwrap_or(ReplayError::Empty));
        }
        Ok(Self { time: file.span().0, file, window, scene: Scene::default(), remainder: 0.0, speed: 1.0, now: None })
    }

    /// The times of the first frame and of the last that can be played, on the clock that they were recorded by.
    pub fn span(&self) -> (Time, Time) {
        let (start, end) = self.file.span();
        (Time::from_micros(start), Time::from_micros(end))
    }

    /// Where playback is, within the [`span`](Self::span).
    pub fn time(&self) -> Time {
        Time::from_micros(self.time)
    }

    /// Why the replay ends early, if it does.
    pub fn damage(&self) -> Option<&ReplayError> {
        self.file.damage.as_ref()
    }

    /// The [fingerprint](forerun::Profile::fingerprint) of the profile that the game had. Playing does not need it.
    pub fn profile_fingerprint(&self) -> Option<u64> {
        self.file.header.profile
    }

    /// A kind's name, if the game's config [knew it](forerun::Config::kind_name).
    pub fn kind_name(&self, kind: Kind) -> Option<&str> {
        let record = self.file.kinds.iter().find(|record| record.kind == kind && !record.name.is_empty())?;
        Some(&record.name)
    }

    /// Makes the next [`advance`](Self::advance) draw this time, or the nearest in the [`span`](Self::span).
    ///
    /// That advance fires no pulses, and reports every entity that remains as [`Event::Teleported`].
    pub fn seek(&mut self, time: Time) {
        (self.time, self.remainder, self.now) = (self.within_span(time.as_micros()), 0.0, None);
    }

    /// How many seconds of the replay pass in one of the game's.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets the speed: 1 is as recorded, 0 pauses, and less than that plays backwards, with no pulses.
    pub fn set_speed(&mut self, speed: f64) -> Result<(), ReplayError> {
        if !speed.is_finite() {
            return Err(ReplayError::Setting("a replay's speed must be finite"));
        }
        self.speed = speed;
        Ok(())
    }

    /// Moves on by the time since the last call, works out every pose, and returns what happened on the way.
    ///
    /// The events are `Spawned`, `Despawned`, `Teleported` and `Pulsed`. `now` may be on any clock.
    pub fn advance(&mut self, now: Time) -> &[Event] {
        let (before, last) = (self.time, self.now.replace(now));
        let elapsed = last.map_or(0, |last| now.as_micros() - last.as_micros()).max(0);
        let exact = elapsed as f64 * self.speed + self.remainder;
        self.time = self.within_span(before.saturating_add(nearest(exact)));
        self.remainder = (exact - nearest(exact) as f64).clamp(-0.5, 0.5);

        self.scene.begin();
        let mut way = match self.time - before {
            step if last.is_none() || step.abs() > LONGEST_STEP => Way::Seek,
            ..0 => Way::Backwards,
            _ => Way::Forwards,
        };
        while way == Way::Forwards && self.window.step(&mut self.file, self.time) {
            match self.scene.events.len() {
                ..MOST_EVENTS => self.scene.enter(&self.window, &self.file, way),
                _ => way = Way::Seek,
            }
        }
        if way != Way::Forwards {
            self.window.go_to(&mut self.file, self.time);
            self.scene.enter(&self.window, &self.file, way);
        }
        // Decoding may have found damage.
        self.time = self.within_span(self.time);
        self.scene.draw(&self.window, &self.file, self.time);
        &self.scene.events
    }

    /// Where to draw an entity in this frame.
    pub fn pose(&self, entity: EntityId) -> Option<Pose> {
        self.scene.get(entity).map(|shown| shown.pose)
    }

    /// Every entity to draw in this frame.
    pub fn poses(&self) -> impl Iterator<Item = (EntityId, Pose)> {
        self.scene.shown.iter().map(|shown| (shown.identity.entity, shown.pose))
    }

    /// One of an entity's channels in this frame. For a pulse, it is how many the last advance fired.
    pub fn channel(&self, entity: EntityId, channel: ChannelId) -> Option<f64> {
        self.channels(entity).find(|listed| listed.0 == channel).map(|listed| listed.1)
    }

    /// All of them, in the sender's order.
    pub fn channels(&self, entity: EntityId) -> impl Iterator<Item = (ChannelId, f64)> {
        let (records, values) = match self.scene.get(entity) {
            Some(shown) => (&self.file.kinds[shown.identity.kind].channels[..], &shown.channels[..]),
            None => Default::default(),
        };
        records.iter().zip(values).map(|(record, &value)| (record.id, value))
    }

    fn within_span(&self, time: i64) -> i64 {
        let (start, end) = self.file.span();
        time.max(start).min(end)
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player").field("span", &self.span()).field("time", &self.time()).finish_non_exhaustive()
    }
}
