//! The largest blend offset that an honest token can hold.
//!
//! An offset comes only from changing curves, so it is bounded by the sum of the jumps that the viewer has lately had
//! to blend. Its acknowledgements say how late each change can have come.

use std::f32::consts::PI;
use std::time::Duration;

use super::link::Link;
use super::rewind::RewindQuery;
use super::stream::StoredUpdate;
use crate::protocol::limits::{LONG_GAP_MS, MAX_ANCESTORS, MAX_BLEND_TIME, ONE_WAY_ARRIVAL};
use crate::protocol::wire::update::Predicted;
use crate::values::{Offset, Placement, Time};

/// For rounding in the token, in metres and radians.
const ROUNDING: f32 = 0.002;
/// Each jump is measured at only a few moments.
const MARGIN: f32 = 1.25;
/// A viewer may draw one more frame after it has acknowledged an update.
const FRAME: Duration = Duration::from_millis(30);
/// A blender that keeps the velocity continuous carries an entity on for about this long before it turns back.
const CARRY_S: f32 = 0.1;
/// Rounding puts an inferred velocity off by up to this many tolerances a second.
const NOISE: f32 = 10.0;
/// The longest delay, and a blender's lag.
const SWAY_S: f32 = 1.5;
/// Curves that a predictor refines on the receiver stray from the shared ones as a blender with this lag does.
const REFINED_LAG: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OffsetBound {
    metres: f32,
    radians: f32,
}

impl OffsetBound {
    pub fn admits(self, metres: f32, radians: f32) -> bool {
        metres <= self.metres && radians <= self.radians
    }

    /// This bound, for an entity `arm` metres from a parent that has its own bound.
    pub fn carried_by(self, parent: Self, arm: f32) -> Self {
        self.plus(Self { metres: parent.metres + parent.radians * arm, ..parent })
    }

    fn of(gap: &Offset) -> Self {
        Self {
            metres: gap.position.length() + CARRY_S * gap.velocity.length(),
            radians: gap.rotation.length() + CARRY_S * gap.angular_velocity.length(),
        }
    }

    /// How far `placement` goes in `seconds`.
    fn travel(placement: &Placement, seconds: f32) -> Self {
        Self { metres: placement.velocity.length() * seconds, radians: placement.angular_velocity.length() * seconds }
    }

    fn plus(self, other: Self) -> Self {
        Self { metres: self.metres + other.metres, radians: self.radians + other.radians }
    }

    fn or(self, other: Self) -> Self {
        Self { metres: self.metres.max(other.metres), radians: self.radians.max(other.radians) }
    }
}

impl RewindQuery<'_> {
    /// The bound around `current`, drawn within `skew` of the token's time. `bends` says that the path was bent to meet
    /// a later update.
    pub fn offset_bound(&self, link: &Link, current: StoredUpdate<'_>, bends: bool, skew: Duration) -> OffsetBound {
        let entity = self.world.get(link.entity);
        let (rules, own) = (self.world.config.rules(entity.rules), current.predicted);
        let refines = rules.prediction.own().is_some_and(|predictor| predictor.refines());
        let lag = rules.blender.lag().saturating_add(if refines { REFINED_LAG } else { Duration::ZERO });
        let tolerances = |count: f32| OffsetBound {
            metres: count * rules.settings.tolerance,
            radians: count * rules.settings.angle_tolerance,
        };

        let lately = self.time - skew - MAX_BLEND_TIME - lag.saturating_mul(4);
        let travel = |placement: Placement| OffsetBound::travel(&placement, lag.saturating_add(skew).as_secs_f32());
        let (mut spread, mut trail) = (OffsetBound::default(), travel(own.curve.at(self.time)));
        let drawable = entity.stream.all().filter(|other| {
            let is_unbroken = other.predicted.update.identity.teleport_count == own.update.identity.teleport_count;
            is_unbroken && (bends || other.serial <= current.serial) && link.ledger.was_sent(other.serial)
        });
        let horizon = drawable.clone().map(|last| last.predicted.update.time()).fold(self.time + skew, Time::max);
        // A pause stops a blend, which may so outlast the updates that caused it.
        let mut longest_gap_ms = (current.is_inferred || !self.is_steady && rules.codec.sample.is_some()).then_some(0);
        for (old, new) in drawable.clone().zip(drawable.skip(1)) {
            let left = self.left_by(link, old, new).unwrap_or(horizon).min(horizon);
            // Its rates may have been inferred across that whole gap.
            if new.serial == current.serial && current.is_inferred && new.time_ms - old.time_ms > LONG_GAP_MS {
                let age = self.time.secs_since(own.update.time()) as f32;
                spread = spread.plus(OffsetBound::travel(&own.curve.origin(), 2.0 * age.max(0.0)));
            }
            if left < lately {
                continue;
            }
            let (gap_ms, is_unbroken) =
                (new.time_ms - old.time_ms, old.predicted.update.leads_to(&new.predicted.update));
            let is_sampled = old.is_inferred || new.is_inferred;
            if is_sampled && new.predicted.update.time() >= lately {
                longest_gap_ms = longest_gap_ms.max(Some(gap_ms));
            }
            if !is_sampled || !is_unbroken || gap_ms > LONG_GAP_MS {
                spread = spread.plus(self.jump(old.predicted, new.predicted, left));
            }
            trail = trail.or(travel(old.predicted.curve.origin()));
        }
        if let Some(gap_ms) = longest_gap_ms {
            let late = self.viewer.delivery.round_trip.get() as f32 + gap_ms as f32 / 1000.0;
            let seconds = late.max(self.time.secs_since(own.update.time()) as f32) + CARRY_S;
            spread = spread.plus(self.unrest(link, current, lately, seconds)).plus(tolerances(1.0 + NOISE * seconds));
        }
        // A change of owner is blended from a place that only the viewer knows.
        if entity.handed_over.is_some_and(|at| lately < at + MAX_BLEND_TIME) {
            let travel = OffsetBound::travel(entity.placement(), 1.0).or(OffsetBound::travel(&own.curve.origin(), 1.0));
            spread = spread.or(OffsetBound { radians: PI, ..travel.plus(tolerances(10.0)) });
        }
        let OffsetBound { metres, radians } =
            spread.plus(trail).plus(tolerances(if lag.is_zero() { 0.0 } else { 2.0 }));
        OffsetBound { metres: ROUNDING + MARGIN * metres, radians: ROUNDING + MARGIN * radians }
    }

    /// How far a curve inferred from any of the samples since `lately` may stray from `current`'s in `seconds`.
    ///
    /// Samples are too frequent for the sum of their jumps to mean much, and each viewer's jumps are its own.
    fn unrest(&self, link: &Link, current: StoredUpdate<'_>, lately: Time, seconds: f32) -> OffsetBound {
        let (own, stream) = (current.predicted, &self.world.get(link.entity).stream);
        let recent = stream.all().filter(|other| {
            let update = &other.predicted.update;
            update.time() >= lately.min(own.update.time() - MAX_BLEND_TIME) && update.leads_to(&own.update)
        });
        let stray = |other: StoredUpdate<'_>| {
            let rates = other.predicted.curve.origin().offset_from(&own.curve.at(self.time));
            OffsetBound {
                metres: rates.velocity.length() * seconds,
                radians: rates.angular_velocity.length() * seconds,
            }
        };
        recent.map(stray).fold(OffsetBound::default(), OffsetBound::or)
    }

    /// The latest drawn time at which the viewer can have left `old`, if that is known. It was sent `new` next.
    fn left_by(&self, link: &Link, old: StoredUpdate<'_>, new: StoredUpdate<'_>) -> Option<Time> {
        if self.world.config.is_one_way() {
            return Some(new.predicted.update.time() + ONE_WAY_ARRIVAL);
        }
        let (serial, acknowledged) = link.ledger.successor(old.serial, self.time).filter(|_| self.is_steady)?;
        let due = self.world.get(link.entity).stream.get(serial)?.predicted.update.time();
        Some(due.max(acknowledged) + FRAME)
    }

    /// How far apart two curves lie, from the start of the `new` one until `left`.
    fn jump(&self, old: &Predicted, new: &Predicted, left: Time) -> OffsetBound {
        let start = new.update.time();
        let gap_at = |time: Time| {
            if old.update.leads_to(&new.update) {
                return OffsetBound::of(&old.curve.at(time).offset_from(&new.curve.at(time)));
            }
            let gap = OffsetBound::of(&self.in_world(old, time).offset_from(&self.in_world(new, time)));
            OffsetBound { radians: PI, ..gap.plus(self.sway(old)).plus(self.sway(new)) }
        };
        let times = [start, start.plus_micros(left.micros_since(start) / 2), left];
        times.into_iter().map(gap_at).fold(OffsetBound::default(), OffsetBound::or)
    }

    /// How far an update's parents may have carried it: each is drawn with its own offset, and perhaps its own delay.
    fn sway(&self, predicted: &Predicted) -> OffsetBound {
        let parent = predicted.update.identity.parent.and_then(|life| self.link_to(life, None));
        parent.map_or_else(OffsetBound::default, |link| {
            let parent = self.world.get(link.entity);
            let curves = parent.stream.all().map(|stored| stored.predicted.curve.origin());
            let travel = curves.chain([*parent.placement()]).map(|placement| OffsetBound::travel(&placement, SWAY_S));
            let arm = predicted.curve.origin().position.length() as f32;
            OffsetBound::default().carried_by(travel.fold(OffsetBound::default(), OffsetBound::or), arm)
        })
    }

    /// Where an update puts its entity in the world, by what its parents were sent.
    fn in_world(&self, predicted: &Predicted, time: Time) -> Placement {
        let (mut placement, mut parent) = (predicted.curve.at(time), predicted.update.identity.parent);
        for _ in 0..MAX_ANCESTORS {
            let Some(link) = parent.and_then(|life| self.link_to(life, None)) else { break };
            let sent = || self.world.get(link.entity).stream.all().filter(|stored| link.ledger.was_sent(stored.serial));
            let begun = sent().rfind(|stored| stored.predicted.update.time() <= time);
            let Some(StoredUpdate { predicted, .. }) = begun.or_else(|| sent().next()) else { break };
            (placement, parent) = (placement.on(&predicted.curve.at(time)), predicted.update.identity.parent);
        }
        placement
    }
}
