//! How far a drawn entity may honestly be from the place that its token's updates give.
//!
//! An offset comes only from changing curves, so it is bounded by the sum of the jumps that the viewer has lately had
//! to blend. Its acknowledgements say how late each change can have come.

use std::f32::consts::PI;
use std::time::Duration;

use super::link::Link;
use super::rewind::Claim;
use super::stream::Issued;
use crate::placement::Offset;
use crate::token::{LONGEST_BLEND, MAX_ANCESTORS};
use crate::wire::update::Predicted;
use crate::{Placement, Time};

/// For rounding in the token, in metres and radians.
const ROUNDING: f32 = 0.002;
/// Each jump is measured at only a few moments.
const MARGIN: f32 = 1.25;
/// A viewer may draw one more frame after it has acknowledged an update.
const FRAME: Duration = Duration::from_millis(30);
/// On a one-way link, an update is taken to have arrived by its second refresh.
const ONE_WAY_ARRIVAL: Duration = Duration::from_millis(2500);
/// A blender that keeps the velocity continuous carries an entity on for about this long before it turns back.
const CARRY_S: f32 = 0.1;
/// The longest delay, and a blender's lag.
const SWAY_S: f32 = 1.5;
/// Curves that a predictor refines on the receiver stray from the shared ones as a blender with this lag does.
const REFINED_LAG: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Leeway {
    metres: f32,
    radians: f32,
}

impl Leeway {
    pub fn admits(self, metres: f32, radians: f32) -> bool {
        metres <= self.metres && radians <= self.radians
    }

    /// This leeway, for something `arm` metres from a parent that has its own.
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

impl Claim<'_> {
    /// The leeway about `current`, drawn within `skew` of the claimed time, and if `bends` towards a later update.
    pub fn leeway(&self, link: &Link, current: Issued<'_>, bends: bool, skew: Duration) -> Leeway {
        let entity = self.world.get(link.entity);
        let (rules, own) = (self.world.config.rules(entity.rules), current.predicted);
        let refines = rules.prediction.own().is_some_and(|predictor| predictor.refines());
        let lag = rules.blender.lag().saturating_add(if refines { REFINED_LAG } else { Duration::ZERO });
        let tolerances = |count: f32| Leeway {
            metres: count * rules.settings.tolerance,
            radians: count * rules.settings.angle_tolerance,
        };

        let lately = self.time - skew - LONGEST_BLEND - lag.saturating_mul(4);
        let travel = |placement: Placement| Leeway::travel(&placement, lag.saturating_add(skew).as_secs_f32());
        let (mut spread, mut trail) = (Leeway::default(), travel(own.curve.at(self.time)));
        let drawable = entity.stream.all().filter(|other| {
            let is_unbroken = other.predicted.update.identity.cuts == own.update.identity.cuts;
            is_unbroken && (bends || other.serial <= current.serial) && link.ledger.was_sent(other.serial)
        });
        let horizon = drawable.clone().map(|last| last.predicted.update.time()).fold(self.time + skew, Time::max);
        for (old, new) in drawable.clone().zip(drawable.skip(1)) {
            let left = self.left_by(link, old, new).unwrap_or(horizon).min(horizon);
            if left >= lately {
                spread = spread.plus(self.jump(old.predicted, new.predicted, left));
                trail = trail.or(travel(old.predicted.curve.origin()));
            }
        }
        // A change of owner is blended from a place that only the viewer knows.
        if entity.handed_over.is_some_and(|at| lately < at + LONGEST_BLEND) {
            let travel = Leeway::travel(entity.placement(), 1.0).or(Leeway::travel(&own.curve.origin(), 1.0));
            spread = spread.or(Leeway { radians: PI, ..travel.plus(tolerances(10.0)) });
        }
        let Leeway { metres, radians } = spread.plus(trail).plus(tolerances(if lag.is_zero() { 0.0 } else { 2.0 }));
        Leeway { metres: ROUNDING + MARGIN * metres, radians: ROUNDING + MARGIN * radians }
    }

    /// The latest drawn time at which the viewer can have left `old`, if that is known. It was sent `new` next.
    fn left_by(&self, link: &Link, old: Issued<'_>, new: Issued<'_>) -> Option<Time> {
        if self.world.config.is_one_way() {
            return Some(new.predicted.update.time() + ONE_WAY_ARRIVAL);
        }
        let (serial, acknowledged) = link.ledger.successor(old.serial, self.time).filter(|_| self.is_steady)?;
        let due = self.world.get(link.entity).stream.get(serial)?.predicted.update.time();
        Some(due.max(acknowledged) + FRAME)
    }

    /// How far apart two curves lie, from the start of the `new` one until `left`.
    fn jump(&self, old: &Predicted, new: &Predicted, left: Time) -> Leeway {
        let start = new.update.time();
        let gap_at = |time: Time| {
            if old.update.leads_to(&new.update) {
                return Leeway::of(&old.curve.at(time).offset_from(&new.curve.at(time)));
            }
            let gap = Leeway::of(&self.in_world(old, time).offset_from(&self.in_world(new, time)));
            Leeway { radians: PI, ..gap.plus(self.sway(old)).plus(self.sway(new)) }
        };
        let times = [start, start.plus_micros(left.micros_since(start) / 2), left];
        times.into_iter().map(gap_at).fold(Leeway::default(), Leeway::or)
    }

    /// How far an update's parents may have carried it: each is drawn with its own offset, and perhaps its own delay.
    fn sway(&self, predicted: &Predicted) -> Leeway {
        let parent = predicted.update.identity.parent.and_then(|life| self.link_to(life, None));
        parent.map_or_else(Leeway::default, |link| {
            let parent = self.world.get(link.entity);
            let curves = parent.stream.all().map(|issued| issued.predicted.curve.origin());
            let travel = curves.chain([*parent.placement()]).map(|placement| Leeway::travel(&placement, SWAY_S));
            let arm = predicted.curve.origin().position.length() as f32;
            Leeway::default().carried_by(travel.fold(Leeway::default(), Leeway::or), arm)
        })
    }

    /// Where an update puts its entity in the world, by what its parents were sent.
    fn in_world(&self, predicted: &Predicted, time: Time) -> Placement {
        let (mut placement, mut parent) = (predicted.curve.at(time), predicted.update.identity.parent);
        for _ in 0..MAX_ANCESTORS {
            let Some(link) = parent.and_then(|life| self.link_to(life, None)) else { break };
            let sent = || self.world.get(link.entity).stream.all().filter(|issued| link.ledger.was_sent(issued.serial));
            let begun = sent().rfind(|issued| issued.predicted.update.time() <= time);
            let Some(Issued { predicted, .. }) = begun.or_else(|| sent().next()) else { break };
            (placement, parent) = (placement.on(&predicted.curve.at(time)), predicted.update.identity.parent);
        }
        placement
    }
}
