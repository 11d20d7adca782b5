//! Lag compensation: reads where a viewer drew an entity from its token, and holds that to the entity's true path.

use std::time::Duration;

use super::Sender;
use super::entity::Entity;
use super::status::Status;
use super::trail::{Segment, extras_of};
use crate::config::KindRules;
use crate::protocol::token::{Token, TokenFields};
use crate::values::math::rotation_between;
use crate::values::{Delay, EntityId, Extra, MAX_EXTRAS, Placement, Pose, Time, ViewerId};

/// How far ahead of the sender a receiver's clock may honestly be.
const CLOCK_SLACK: Duration = Duration::from_millis(100);

/// What a viewer saw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rewound {
    /// The token's target. It may have been despawned since.
    pub entity: EntityId,
    /// The time that was drawn, on the game clock.
    pub time: Time,
    /// Where it was drawn, to a millimetre, and its extra numbers as they were drawn. Those are kept to values that it
    /// had in the window. The rates are those of the true path there.
    pub pose: Pose,
    /// Where it really was at that time, to a centimetre. Past its newest state, it is that state.
    pub true_pose: Pose,
}

/// Why a token was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The viewer has not been added.
    #[error("{0} has not been added")]
    UnknownViewer(ViewerId),
    /// Its time is before the rewind window.
    #[error("the token is older than the rewind window")]
    TooOld,
    /// Its time has not come yet.
    #[error("the token is from the future")]
    FromTheFuture,
    /// It names an entity that the viewer was not sent, or that it could not have been drawing then.
    #[error("the token names an entity that the viewer cannot have been drawing")]
    NotHeld,
    /// Its pose is further from the entity's true path than the kind's
    /// [`rewind_bound`](crate::Replication::rewind_bound). A large misprediction can do that to an honest token, so
    /// fall back on [`Sender::rewind_to_truth`].
    #[error("the token's pose is too far from the entity's true path")]
    ImpossibleOffset,
}

/// A token's target, and the part of its past that is in the window.
struct Target<'a> {
    claim: TokenFields,
    entity: &'a Entity,
    status: &'a Status,
    rules: &'a KindRules,
    /// On the game clock: the drawn time, and the window.
    time: Time,
    earliest: Time,
    latest: Time,
}

impl Sender {
    /// Rebuilds what `viewer` drew when it made `token` with [`Receiver::token`](crate::Receiver::token).
    pub fn rewind(&self, now: Time, viewer: ViewerId, token: &Token) -> Result<Rewound, TokenError> {
        let target = self.target(now, viewer, token)?;
        let drawn = target.nearest_in_time(&|segment| target.admit(segment)).ok_or(TokenError::ImpossibleOffset)?;
        let truth = self.truth(&target)?;
        let (freedom, extras) = (target.entity.in_world.motion().freedom, target.drawn_extras(truth.pose.extras));
        Ok(Rewound { pose: Pose::new(&drawn, self.origin, freedom, extras), ..truth })
    }

    /// As [`rewind`](Self::rewind), but gives the true pose at the drawn time, whatever pose the token claims.
    ///
    /// It is the fallback for [`TokenError::ImpossibleOffset`], which it never gives.
    pub fn rewind_to_truth(&self, now: Time, viewer: ViewerId, token: &Token) -> Result<Rewound, TokenError> {
        self.truth(&self.target(now, viewer, token)?)
    }

    fn target(&self, now: Time, viewer: ViewerId, token: &Token) -> Result<Target<'_>, TokenError> {
        let (world, present, claim) = (&self.world, self.game_time(now), TokenFields::read(token));
        let viewer = self.viewers.get(viewer).ok_or(TokenError::UnknownViewer(viewer))?;
        let (time, earliest) = (claim.time(present), world.window_start(now));
        let mut time_scales = world.recent_time_scales(now);
        if time_scales.all(|scale| time > scale.game_time(now) + CLOCK_SLACK.mul_f64(scale.speed().max(1.0))) {
            return Err(TokenError::FromTheFuture);
        } else if time < earliest {
            return Err(TokenError::TooOld);
        }

        let link = viewer.link(claim.slot()).filter(|link| link.was_sent()).ok_or(TokenError::NotHeld)?;
        let (entity, status) = (world.get(link.entity), world.status(link.entity));
        let latest = entity.ended_ms.map_or(present, Time::from_millis);
        let is_unborn = entity.birth.0 > time + Delay::MAX + CLOCK_SLACK;
        if !claim.is_of_life(entity.identity.life) || is_unborn || latest < earliest {
            return Err(TokenError::NotHeld);
        }
        Ok(Target { claim, entity, status, rules: world.config.rules(entity.rules), time, earliest, latest })
    }

    fn truth(&self, target: &Target<'_>) -> Result<Rewound, TokenError> {
        let (&Target { entity, time, .. }, mut extras) = (target, [0.0; MAX_EXTRAS]);
        let at_time = |segment: &Segment| {
            let (position, orientation) = segment.at(segment.share(time));
            Some(Placement { position, orientation, ..rates(segment) })
        };
        let placement = target.nearest_in_time(&at_time).ok_or(TokenError::NotHeld)?;
        target.each_extras_since(time, &mut |values| extras = values);
        let pose = Pose::new(&placement, self.origin, entity.in_world.motion().freedom, extras);
        Ok(Rewound { entity: entity.identity.entity, time, pose, true_pose: pose })
    }
}

impl Target<'_> {
    /// What `place` gives for the segment that is nearest to the drawn time, of those for which it gives anything.
    fn nearest_in_time(&self, place: &dyn Fn(&Segment) -> Option<Placement>) -> Option<Placement> {
        let Self { entity, status, time, .. } = *self;
        let newest = entity.knot(status.observed.max(entity.in_world.motion().time), &status.state);
        let mut best = (i64::MAX, None);
        for segment in entity.trail.segments(newest, !entity.in_world.has_state(), self.latest) {
            let [start, end] = segment.0.map(|knot| knot.time);
            let apart_us = start.micros_since(time).max(time.micros_since(end));
            if end < self.earliest {
                break;
            } else if apart_us < best.0 {
                best = place(&segment).map_or(best, |placement| (apart_us, Some(placement)));
            }
        }
        best.1
    }

    /// The claimed pose, if it is within the bound of a point on `segment` that is in the window.
    fn admit(&self, segment: &Segment) -> Option<Placement> {
        // The states themselves are within the slack of the trail.
        let [metres, radians] = [0, 1].map(|part| self.rules.rewind_bound[part] - self.rules.trail_slack()[part]);
        let [from, to] = &segment.0;
        let (position, orientation) = (self.claim.position(from.position), self.claim.orientation());
        let [offset, along] = [position, to.position].map(|end| (end - from.position).as_vec3() / metres);
        let [twist, about] = [orientation, to.orientation].map(|end| rotation_between(from.orientation, end) / radians);
        let least = segment.share(self.earliest);
        let nearest_share = |weight: f32| {
            let length = along.length_squared() + weight * about.length_squared();
            ((offset.dot(along) + weight * twist.dot(about)) / length.max(1e-12)).clamp(least, 1.0)
        };
        let is_within = |share: f32| {
            let (true_position, true_orientation) = segment.at(share);
            true_position.distance(position) <= metres.into()
                && rotation_between(true_orientation, orientation).length() <= radians
        };
        let shares = [segment.share(self.time), nearest_share(0.0), nearest_share(1.0)];
        shares.into_iter().any(is_within).then(|| Placement { position, orientation, ..rates(segment) })
    }

    /// The claimed extra numbers, each moved to the nearest value that the entity can be said to have had.
    fn drawn_extras(&self, truths: [f32; MAX_EXTRAS]) -> [f32; MAX_EXTRAS] {
        let mut drawn = truths;
        for (index, &extra) in self.rules.settings.extras.iter().enumerate() {
            let claimed = self.claim.extra(index, extra, truths[index]);
            let (mut least, mut most, mut has_had) = (f32::MAX, f32::MIN, false);
            self.each_extras_since(self.earliest, &mut |values| {
                (least, most) = (least.min(values[index]), most.max(values[index]));
                has_had |= values[index] == claimed;
            });
            drawn[index] = match extra {
                Extra::Smooth(tolerance) => claimed.max(least - tolerance).min(most + tolerance),
                Extra::Stepped if has_had => claimed,
                Extra::Stepped => truths[index],
            };
        }
        drawn
    }

    /// Visits the extra numbers that it has had, from the newest back to those that it had at `time`.
    fn each_extras_since(&self, time: Time, visit: &mut dyn FnMut([f32; MAX_EXTRAS])) {
        let declared = &self.rules.settings.extras;
        let pending = self.status.is_pending.then(|| (self.status.observed, extras_of(&self.status.state)));
        for (since, values) in pending.into_iter().chain(self.entity.trail.extras()) {
            visit(std::array::from_fn(|index| match declared.get(index) {
                Some(Extra::Smooth(_)) => values[index],
                Some(Extra::Stepped) => values[index].round(),
                None => 0.0,
            }));
            if since <= time {
                break;
            }
        }
    }
}

/// A placement with the rates along a segment.
fn rates(Segment([from, to]): &Segment) -> Placement {
    let seconds = (to.time.secs_since(from.time) as f32).max(0.001);
    Placement {
        velocity: (to.position - from.position).as_vec3() / seconds,
        angular_velocity: rotation_between(from.orientation, to.orientation) / seconds,
        ..Placement::default()
    }
}
