//! Lag compensation: reads where a viewer drew an entity from its token, and holds that to the entity's true path.

use std::time::Duration;

use super::Sender;
use super::trail::Segment;
use super::world::World;
use crate::protocol::token::{Token, TokenFields};
use crate::values::math::{rotation, rotation_between};
use crate::values::{Delay, EntityId, Placement, Pose, Time, ViewerId};

/// How far ahead of the sender a receiver's clock may honestly be.
const CLOCK_SLACK: Duration = Duration::from_millis(100);
/// How long a viewer may take to hear of a change of speed.
const NEWS_TRAVELS: Duration = Duration::from_millis(700);

/// What a viewer saw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rewound {
    /// The token's target. It may have been despawned since.
    pub entity: EntityId,
    /// The time that was drawn, on the game clock.
    pub time: Time,
    /// Where it was drawn, to a millimetre. Its rates are those of the true path there, and its extra numbers those of
    /// the update in force.
    pub pose: Pose,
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
    /// [`rewind_bound`](crate::Replication::rewind_bound). A large misprediction can do that to an honest token.
    #[error("the token's pose is too far from the entity's true path")]
    ImpossibleOffset,
}

impl Sender {
    /// Rebuilds what `viewer` drew when it made `token` with [`Receiver::token`](crate::Receiver::token).
    pub fn rewind(&self, now: Time, viewer: ViewerId, token: &Token) -> Result<Rewound, TokenError> {
        let (world, present) = (&self.world, self.game_time(now));
        let viewer = self.viewers.get(viewer).ok_or(TokenError::UnknownViewer(viewer))?;
        let claim = TokenFields::read(token, present);
        let (time, earliest) = (claim.time, window_start(world, now, claim.time)?);

        let link = viewer.link(claim.slot).filter(|link| link.was_sent()).ok_or(TokenError::NotHeld)?;
        let (entity, status) = (world.get(link.entity), world.status(link.entity));
        let is_unborn = entity.birth.0 > time + Delay::MAX + CLOCK_SLACK;
        let is_over = entity.ended_ms.is_some_and(|ended| Time::from_millis(ended) + Delay::MAX < time);
        if entity.identity.life as u32 != claim.life || is_unborn || is_over {
            return Err(TokenError::NotHeld);
        }

        let rules = world.config.rules(entity.rules);
        let latest = entity.placement_by(entity.ended_ms.map_or(present, Time::from_millis), status);
        let segments = entity.trail.segments(present, &latest).filter(|segment| segment.times[1] >= earliest);
        let judged = segments.map(|segment| (excess(&claim, &segment, earliest, rules.rewind_bound), segment));
        let admitting = judged.filter(|&(excess, _)| excess <= 1.0).map(|(_, segment)| segment);
        let apart = |segment: &Segment| time.clamp(segment.times[0], segment.times[1].max(segment.times[0]));
        let nearest = admitting.min_by_key(|segment| apart(segment).micros_since(time).abs());
        let Segment { times, travel, turn, .. } = nearest.ok_or(TokenError::ImpossibleOffset)?;

        let seconds = (times[1].secs_since(times[0]) as f32).max(0.001);
        let drawn = Placement {
            position: claim.position.get(latest.position),
            orientation: claim.orientation,
            velocity: travel / seconds,
            angular_velocity: turn / seconds,
        };
        let update = entity.stream(link.tier).ok_or(TokenError::NotHeld)?.in_force_at(time);
        let pose = Pose::new(&drawn, self.origin, update.identity.freedom, update.extras(&rules.codec));
        Ok(Rewound { entity: entity.identity.entity, time, pose })
    }
}

/// The earliest drawn time that the window allows, if it allows `time`.
fn window_start(world: &World, now: Time, time: Time) -> Result<Time, TokenError> {
    let window = world.config.limits().rewind_window;
    // Until it hears of a change of speed, a viewer runs on at the old one.
    let old = world.earlier_time_scale.filter(|_| now < world.time_scale.since + window + NEWS_TRAVELS);
    let time_scales = [world.time_scale, old.unwrap_or(world.time_scale)];
    let speed = time_scales[0].speed().max(time_scales[1].speed()).max(1.0);
    let presents = time_scales.map(|time_scale| time_scale.game_time(now));
    let earliest = presents[0] - window.mul_f64(speed);
    if presents.iter().all(|&present| time > present + CLOCK_SLACK.mul_f64(speed)) {
        Err(TokenError::FromTheFuture)
    } else if time < earliest {
        Err(TokenError::TooOld)
    } else {
        Ok(earliest)
    }
}

/// How far the claim is from the part of `segment` since `earliest`, as a share of the bound.
fn excess(claim: &TokenFields, segment: &Segment, earliest: Time, [metres, radians]: [f32; 2]) -> f32 {
    let Segment { times: [start, end], travel, orientation, turn, .. } = *segment;
    let offset = claim.position.metres_from(segment.start) / metres;
    let twist = rotation_between(orientation, claim.orientation) / radians;
    let (along, about) = (travel / metres, turn / radians);
    let least = (earliest.secs_since(start) / end.secs_since(start).max(0.001)).clamp(0.0, 1.0) as f32;
    let share = (offset.dot(along) + twist.dot(about)) / (along.length_squared() + about.length_squared()).max(1e-12);
    let share = share.clamp(least, 1.0);
    let angle = rotation_between(rotation(turn * share) * orientation, claim.orientation).length();
    offset.distance(along * share).max(angle / radians)
}
