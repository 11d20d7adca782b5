//! Records players as a hand tracker would.

use std::time::Duration;

use forerun::Time;
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};

use super::{POINTS, Player, point_name};
use crate::range::{MAX_ROWS, RangeError, check_range};

/// The settings of a recording of hands.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Hands {
    players: usize,
    duration: Duration,
    rate: f64,
    noise: f64,
    orientations: bool,
    seed: u64,
}

impl Default for Hands {
    fn default() -> Self {
        Self::new()
    }
}

impl Hands {
    /// One player for a minute, at 90 Hz, with 0.3 mm of noise and no orientations.
    pub fn new() -> Self {
        Self { players: 1, duration: Duration::from_secs(60), rate: 90.0, noise: 3e-4, orientations: false, seed: 1 }
    }

    /// How many players, from 1 to 64. Each is an entity with 50 points.
    pub fn players(self, players: usize) -> Self {
        Self { players, ..self }
    }

    /// How long they play. The trace may have at most ten million rows.
    pub fn duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    /// Frames a second, from 1 to 1,000.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// The tracker's error on each axis of each joint: a standard deviation of up to 0.1 m.
    pub fn noise(self, metres: f64) -> Self {
        Self { noise: metres, ..self }
    }

    /// Whether joints have orientations.
    pub fn orientations(self, orientations: bool) -> Self {
        Self { orientations, ..self }
    }

    /// The same seed gives the same trace.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Plays and records.
    ///
    /// # Errors
    /// If a setting is outside its limits.
    pub fn simulate(&self) -> Result<Trace, RangeError> {
        let seconds = self.duration.as_secs_f64();
        let frames = (seconds * self.rate).floor();
        check_range("number of players", self.players as f64, 1.0, 64.0)?;
        check_range("rate in hertz", self.rate, 1.0, 1000.0)?;
        check_range("noise in metres", self.noise, 0.0, 0.1)?;
        let row_count = frames * (POINTS as f64 * self.players as f64);
        check_range("number of rows (players × 50 × duration × rate)", row_count, 1.0, MAX_ROWS)?;
        let mut tracks = Vec::new();
        for index in 0..self.players {
            let mut player =
                Player::new(seconds, self.noise as f32, self.seed.wrapping_mul(64).wrapping_add(index as u64));
            let mut rows = vec![Vec::new(); POINTS];
            for frame in 0..frames as usize {
                let time = Time::from_secs(frame as f64 / self.rate);
                let states = player.track(time.as_secs(), self.orientations);
                rows.iter_mut().zip(states).for_each(|(rows, state)| rows.push(Row { time, state }));
            }
            let track = |(point, rows)| Track::new((index + 1).to_string(), rows).with_point(point_name(point));
            tracks.extend(rows.into_iter().enumerate().map(track));
        }
        let mut columns = Columns::default();
        if self.orientations {
            columns.orientation = OrientationColumns::Quaternion;
        }
        Ok(Trace::new(columns, tracks))
    }
}
