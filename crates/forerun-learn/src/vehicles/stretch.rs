//! Runs of rows as the sender would see them, readable at any time.

use forerun::fitting::vehicles::body;
use forerun::fitting::{Tracker, Windows};
use forerun::predict::{Curve, Motion};
use forerun::{Placement, Time};
use forerun_trace::Track;
use glam::{DVec3, Quat, Vec3};
use rand::Rng;

/// At least two motions, with no gap or teleport between them.
pub(super) struct Stretch(pub Vec<Motion>);

impl Stretch {
    pub fn all_of<'a>(track: &'a Track, windows: &'a Windows) -> impl Iterator<Item = Self> + 'a {
        track.stretches().filter(|rows| rows.len() > 1).map(|rows| {
            let mut tracker = Tracker::default();
            let observed = rows.iter().map(|row| {
                tracker.observe(row.time, &row.state, windows);
                *tracker.motion()
            });
            Self(observed.collect())
        })
    }

    /// Whether it has rows from `time` until `seconds` later.
    pub fn covers(&self, time: Time, seconds: f32) -> bool {
        self.0[0].time() <= time && self.0[self.0.len() - 1].time().secs_since(time) >= seconds.into()
    }

    /// The last row that is not after `time`, or else the first.
    fn row_at(&self, time: Time) -> usize {
        self.0.partition_point(|motion| motion.time() <= time).saturating_sub(1)
    }

    /// What a message sent at `time` would hold.
    pub fn newest_at(&self, time: Time) -> &Motion {
        &self.0[self.row_at(time)]
    }

    /// The placement at `time`, extrapolated from earlier rows only, so that an impact just after `time` does not
    /// affect it.
    pub fn dead_reckoned_at(&self, time: Time) -> Placement {
        let motion = self.newest_at(time);
        let reckoned = Curve::linear(motion).at(time);
        // If the entity has no orientation, the curve's stays the identity, so the one that `body` infers is applied.
        let orientation = Quat::from_array(reckoned.orientation())
            * Quat::from_array(motion.placement().orientation()).conjugate()
            * Quat::from_array(body(motion).orientation());
        Placement::new(reckoned.position(), orientation.into(), reckoned.velocity(), reckoned.angular_velocity())
    }

    /// The placement at `time`, interpolated between the rows on either side.
    pub fn interpolated_at(&self, time: Time) -> Placement {
        let row = self.row_at(time).min(self.0.len() - 2);
        let (start, end) = (self.0[row].time(), self.0[row + 1].time());
        let share = (time.secs_since(start) / end.secs_since(start)).clamp(0.0, 1.0);
        let (before, after) = (body(&self.0[row]), body(&self.0[row + 1]));
        let between = |a: [f32; 3], b: [f32; 3]| Vec3::from(a).lerp(b.into(), share as f32).into();
        Placement::new(
            DVec3::from(before.position()).lerp(after.position().into(), share).into(),
            Quat::from_array(before.orientation()).slerp(Quat::from_array(after.orientation()), share as f32).into(),
            between(before.velocity(), after.velocity()),
            between(before.angular_velocity(), after.angular_velocity()),
        )
    }
}

/// `time`, moved by `seconds` either way.
pub(super) fn offset_time(time: Time, seconds: f32) -> Time {
    Time::from_micros(time.as_micros() + (seconds * 1e6).round() as i64)
}

/// One of `items`, which must not be empty.
pub(super) fn pick<'a, T>(items: &'a [T], random: &mut impl Rng) -> &'a T {
    &items[random.random_range(0..items.len())]
}
