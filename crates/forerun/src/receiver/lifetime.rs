//! Shows a fast entity's whole life, from where it began to where it ended, whatever the delay.

use super::replica::{Phase, Replica};
use crate::config::Replication;
use crate::values::{Placement, Time};

/// An entity that is heard of later than this starts in the present.
const LONGEST_LAG_S: f32 = 0.3;
/// It keeps its lag for this long, in which a short life ends exactly, and then plays this much faster.
const STEADY_S: f32 = 0.1;
const CATCH_UP: f32 = 0.3;

/// A slower thing than this, in metres a second, is not a shot, unless its kind says so.
const SHOT_SPEED: f32 = 10.0;

/// Tells an entity that has just begun from one that has only come into view. Lives are numbered in order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Births {
    /// One past the newest life as of a while ago, which allows for lost packets, and as of now.
    old: u64,
    new: u64,
    since: Time,
}

impl Births {
    /// Takes the first update of a replica, which was sent at `time` on the sender's clock.
    pub fn is_birth(&mut self, life: u64, time: Time) -> bool {
        if time.secs_since(self.since).abs() > LONGEST_LAG_S.into() {
            (self.old, self.since) = (self.new, time);
        }
        self.new = self.new.max(life.saturating_add(1));
        life >= self.old
    }
}

/// How far a replica is drawn behind its kind's clock.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Lag {
    #[default]
    None,
    /// It began while this viewer was watching, and has yet to be drawn.
    Unborn,
    /// It is a shot, which was first drawn at this time, so many seconds late.
    Since(Time, f32),
}

impl Replica {
    /// The time to draw it at, when its kind's clock shows `time`, and whether that is the extra frame at its end.
    pub fn own_time(
        &mut self,
        time: Time,
        &Replication { tolerance, slides, .. }: &Replication,
        first: impl FnOnce(&Self) -> (Time, Placement),
    ) -> (Time, bool) {
        let is_seen = |placement: &Placement, seconds: f32| placement.velocity.length() * seconds.abs() > tolerance;
        if matches!(self.lag, Lag::Unborn) && self.timeline.count_by(time) > 0 {
            let (born, placement) = first(self);
            let late_s = time.secs_since(born) as f32;
            let is_shot = self.phase == Phase::Waiting && (!slides || placement.velocity.length() >= SHOT_SPEED);
            let is_late = late_s <= LONGEST_LAG_S && is_seen(&placement, late_s);
            self.lag = if is_shot { Lag::Since(time, if is_late { late_s } else { 0.0 }) } else { Lag::None };
        }
        let lag_s = match self.lag {
            Lag::Since(since, late_s) => late_s - CATCH_UP * (time.secs_since(since) as f32 - STEADY_S).max(0.0),
            _ if slides => return (time, false),
            _ => 0.0,
        };
        let own = time.plus_micros((-1e6 * lag_s.max(0.0)) as i64);
        let end = self.ended.zip(self.drawing.as_ref()).filter(|&(end, drawing)| {
            (0.0..=LONGEST_LAG_S).contains(&(own.secs_since(end) as f32))
                && is_seen(&drawing.world, drawing.time.secs_since(end) as f32)
        });
        end.map_or((own, false), |(end, _)| (end, true))
    }
}
