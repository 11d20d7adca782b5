//! The server's game: each track's state at each tick, from the rows whose time has come.
//!
//! Lightyear stamps a snapshot with its tick, and a recording's rows fall between ticks. A real game has its state at the
//! tick, so the newest row is carried forward to it. Holding the row would charge Lightyear for the recording's rate.

use bevy::math::{DVec3, Quat, Vec3};
use forerun::Time;
use forerun_trace::{Row, Track};

use crate::body::Body;

/// As in `forerun replay`, a track ends after this many seconds with no row, or six of its usual steps.
const GONE_AFTER_S: f64 = 1.0;
/// The same, before its usual step is known.
const FIRST_STEP_S: f64 = 3.0;

pub struct Playhead<'a> {
    rows: &'a [Row],
    played: usize,
    /// A running mean of the seconds between rows so far.
    usual_step: Option<f64>,
}

impl<'a> Playhead<'a> {
    pub fn new(track: &'a Track) -> Self {
        Self { rows: &track.rows, played: 0, usual_step: None }
    }

    /// The body at `now`, if the track is alive. `now` must not go back.
    pub fn at(&mut self, now: Time) -> Option<Body> {
        while let Some(row) = self.rows.get(self.played).filter(|row| row.time <= now) {
            if let Some(before) = self.rows[..self.played].last() {
                let step = row.time.secs_since(before.time);
                let usual = self.usual_step.get_or_insert(step);
                *usual += 0.1 * (step.min(4.0 * *usual + 0.25) - *usual);
            }
            self.played += 1;
        }
        let (row, earlier) = self.rows[..self.played].split_last()?;
        let age = now.secs_since(row.time);
        if age > self.usual_step.map_or(FIRST_STEP_S, |usual| GONE_AFTER_S.max(6.0 * usual)) {
            return None;
        }

        let (mut velocity, mut spin) = (Vec3::ZERO, Vec3::ZERO);
        if let Some(before) = earlier.last().filter(|_| !Row::is_teleport_in(&self.rows[..self.played], earlier.len()))
        {
            let step = row.time.secs_since(before.time) as f32;
            let turn = rotation(row) * rotation(before).inverse();
            velocity = (position(row) - position(before)) / step;
            spin = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis() / step;
        }
        let velocity = row.state.velocity.map_or(velocity, Vec3::from);
        let spin = row.state.angular_velocity.map_or(spin, Vec3::from);
        // A track that has fallen silent stops, and then costs nothing.
        let furthest = 2.0 * self.usual_step.unwrap_or(age);
        let ahead = age.min(furthest) as f32;
        Some(Body {
            position: position(row) + velocity * ahead,
            rotation: (Quat::from_scaled_axis(spin * ahead) * rotation(row)).normalize(),
            velocity: Some(if age > furthest { Vec3::ZERO } else { velocity }),
        })
    }
}

fn position(row: &Row) -> Vec3 {
    DVec3::from(row.state.position).as_vec3()
}

fn rotation(row: &Row) -> Quat {
    row.state.orientation.map_or(Quat::IDENTITY, |parts| Quat::from_array(parts).normalize())
}
