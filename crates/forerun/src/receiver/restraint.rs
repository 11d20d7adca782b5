//! Keeps a guess from going where the entity is unlikely to be: through a floor, past the limits of a view, or on and
//! on while no packets come. Whatever the sender has vouched for outranks all of that.

use glam::Vec3;

use super::drawing::{DrawContext, Knowledge};
use crate::protocol::limits::HEARTBEAT;
use crate::seams::blend::path::{Bounds, Path};
use crate::seams::obstacles::floors::{Cell, SAME_FLOOR};
use crate::values::math::{look, pitch};
use crate::values::trigonometry::atan2;
use crate::values::{Curve, Placement, Time};

/// A floor holds for this long past the latency. By then a landing would have been heard of, even at its third try.
const HOLD_S: f64 = 0.13;
/// A sample may have passed its floor by so many times its lead, counting the age of its state and the floor's slope.
const OVERRUN: f32 = 2.2;
/// What lands may jump again at once, so it is held above the floor by this many seconds of its fall.
const HOVER_S: f32 = 0.012;
/// When packets stop, an inferred curve goes on for this long and so many of its last gap, before it slows to a stop.
const COAST_S: f32 = 0.03;
const COAST_GAPS: f32 = 2.0;
/// It takes a gap in the packets to come this near the time when a path starts to slow.
const NEAR_REACH_US: i64 = 60_000;
/// A sender that is short of bytes may never vouch, so a swerve is forgotten this long into a stop.
const LONGEST_STOP_US: i64 = 1_000_000;
/// For this long after a swerve, another is likely.
const SWERVED_S: f64 = 0.8;
/// With no delay to hide them, packets that are merely late get this much longer.
const PRESENT_COAST_S: f32 = 0.1;
/// A pitch just short of a pole, where the yaw would flip.
const STEEPEST: f32 = 1.5705;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Restraint {
    hold: Hold,
    /// When an update last changed its velocity abruptly.
    swerved: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Hold {
    #[default]
    Free,
    /// The floor has been looked for in this cell.
    Above(Cell),
    /// A floor has held the path up since this time.
    Held(Time),
}

impl Restraint {
    pub fn is_holding(&self) -> bool {
        matches!(self.hold, Hold::Held(_))
    }

    pub fn note_update(&mut self, old: &Curve, new: &Curve) {
        let [before, after] = [old, new].map(|curve| curve.origin().velocity);
        if before.distance(after) > 0.5 * before.length().max(after.length()) {
            self.swerved = Some(new.start());
        }
    }

    /// The bounds on `path` in this frame. `last` is where it was drawn in the frame before, unless it is new.
    pub fn bounds(
        &mut self,
        path: &Path,
        last: Option<&Placement>,
        is_in_world: bool,
        context: &DrawContext<'_>,
    ) -> Bounds {
        let may_fall = is_in_world && last.is_none_or(|last| last.velocity.y < 0.0 || path.bounds.floor.is_finite());
        let floor = if may_fall { self.hold.floor(path, last, context) } else { None };
        let Knowledge { heard, vouched, .. } = context.knowledge;
        let lately = heard.min(path.bounds.reach).max(heard.plus_micros(-LONGEST_STOP_US));
        let has_swerved = self.swerved.is_some_and(|time| lately.secs_since(time) < SWERVED_S);
        // After a gap, a doubtful guess from before it goes no further until the sender mends it or vouches for it.
        let is_doubtful = last.is_some() && (path.curve.is_inferred() || has_swerved) && vouched < heard;
        let is_stopped = is_doubtful && context.time.plus_micros(NEAR_REACH_US) > path.bounds.reach;
        let reach = if is_stopped { path.bounds.reach } else { reach(path, has_swerved, context) };
        Bounds { floor: floor.unwrap_or(f64::NEG_INFINITY), reach }
    }
}

impl Hold {
    fn floor(&mut self, path: &Path, last: Option<&Placement>, context: &DrawContext<'_>) -> Option<f64> {
        let is_new = last.is_none();
        let (curve, time, tolerance) = (&path.curve, context.time, f64::from(context.rules.settings.tolerance));
        *self = if is_new { Self::Free } else { *self };
        let (free, mut floor) = (curve.at(time), path.bounds.floor);
        let above = Self::Above(Cell::of(free.position));
        if free.position.y >= floor && *self != above {
            let from = last.map_or(curve.origin().position.y, |last| last.position.y.max(free.position.y));
            if free.velocity.y >= 0.0 && free.position.y >= from {
                return None;
            }
            *self = if matches!(self, Self::Held(_)) { *self } else { above };
            floor = floor_below(path, &free, from, is_new, context)?;
        }
        if free.position.y < floor && path.next.is_none() {
            let since = if let Self::Held(since) = *self { since } else { time };
            let is_through = time.secs_since(since) > context.knowledge.latency_s + HOLD_S
                || curve.at(context.vouched(curve)).position.y < floor.min(curve.origin().position.y) - tolerance;
            *self = if is_through { above } else { Self::Held(since) };
            if is_through {
                return floor_below(path, &free, free.position.y.min(floor - f64::from(SAME_FLOOR)), false, context);
            }
        }
        Some(floor)
    }
}

/// The height at which to hold a path that has come down to `free` from the height `from`.
fn floor_below(path: &Path, free: &Placement, from: f64, is_new: bool, context: &DrawContext<'_>) -> Option<f64> {
    let DrawContext { rules, ground, foothold, kind, .. } = context;
    // A sample may be rounded to just under its floor, or be carried through it.
    let is_carried = is_new && path.curve.is_inferred();
    let overrun = if is_carried { -path.curve.origin().velocity.y * rules.lead_s() * OVERRUN } else { 0.0 };
    let top = from as f32 + 0.3 * rules.settings.tolerance + overrun.max(0.0);
    let hover = (-free.velocity.y * HOVER_S).clamp(0.0, rules.settings.tolerance);
    let hover = if path.curve.is_inferred() { hover } else { 0.0 };
    let found = f64::from(ground.floor(free.position, top, *foothold, *kind, rules)? + hover);
    let found = if is_new { found } else { found.min(from) };
    // What stands still is no guess, and is on a floor of its own.
    let found = if path.curve.is_still() { found.min(path.curve.origin().position.y) } else { found };
    Some(path.next.map_or(found, |(_, next)| found.min(next.position.y).min(from)))
}

/// When the path starts to slow down, if no other packet comes.
fn reach(path: &Path, has_swerved: bool, DrawContext { knowledge, lead_s, rules, .. }: &DrawContext<'_>) -> Time {
    // One heartbeat may be lost without a stutter, unless the entity has just swerved.
    let heartbeat_s = HEARTBEAT.as_secs_f32();
    let longest_s =
        if has_swerved { 2.0 * COAST_S + (heartbeat_s + lead_s.min(0.0)).max(0.0) } else { 1.6 * heartbeat_s };
    let coast_s = match path.curve.gap_before() {
        _ if path.next.is_some() => return Time::MAX,
        Some(gap) => (COAST_S + COAST_GAPS * gap).min(longest_s),
        None if rules.hidden_latency == 0.0 && *lead_s >= 0.0 => return Time::MAX,
        None => longest_s,
    };
    let from = knowledge.heard.max(path.curve.start());
    // A swerve looks like an acceleration, which must not take it further than its speed would.
    let mut slowed = 1.0;
    if has_swerved && *lead_s < 0.0 && path.curve.is_inferred() {
        let times = [path.curve.start(), from.plus_micros((1e6 * coast_s) as i64)];
        let [first, last] = times.map(|time| path.curve.at(time).velocity.length());
        slowed = if last > first { (first / last).max(0.5) } else { 1.0 };
    }
    let ahead_s = if *lead_s >= 0.0 { lead_s + PRESENT_COAST_S } else { 0.0 };
    from.plus_micros((1e6 * (coast_s * slowed + ahead_s)) as i64)
}

/// Keeps a view level, and within the pitches that its kind has been known to reach.
pub(super) fn level_view(drawn: &mut Placement, path: &Path, context: &DrawContext<'_>) {
    let [right, up, forward] = [Vec3::X, Vec3::Y, Vec3::NEG_Z].map(|axis| drawn.orientation * axis);
    let (wanted, is_up) = (atan2(forward.y, up.y), forward.y > 0.0);
    let limit = context.ground.pitch_limits(context.rules)[usize::from(is_up)].filter(|&limit| wanted.abs() > limit);
    let vouched = || {
        let [first, last] = context.known_poses(path).map(|known| pitch(known.orientation).abs());
        last.max(first)
    };
    let most = limit.map_or(STEEPEST, |limit| limit.max(vouched()).min(STEEPEST));
    // Blending two views leaves a little roll, which would tilt a spectator's horizon.
    if wanted.abs() > most || right.y.abs() > 1e-6 {
        drawn.orientation = look([wanted.clamp(-most, most), atan2(-right.z, right.x)]);
    }
}
