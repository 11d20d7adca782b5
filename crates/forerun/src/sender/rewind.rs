//! Lag compensation: rebuilds where a viewer drew an entity, from its token and what it was sent.

use std::time::Duration;

use super::Sender;
use super::link::Link;
use super::stream::StoredUpdate;
use super::viewer::Viewer;
use super::world::World;
use crate::protocol::limits::MAX_BLEND_TIME;
use crate::protocol::token::{Token, TokenFields};
use crate::seams::blend::path::Path;
use crate::values::{Delay, EntityId, Placement, Pose, Time, ViewerId};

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
    /// Where it was drawn. The position is right to a millimetre; rates and extra numbers are those of its update.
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
    /// It names an entity or update that the viewer was not sent, or that it could not have been drawing then.
    #[error("the token names updates that the viewer cannot have been drawing")]
    NotHeld,
    /// Its blend offset is more than the updates sent could have caused.
    #[error("the token's offset is more than blending could explain")]
    ImpossibleOffset,
}

/// A request to rebuild what one viewer drew at one time.
pub(super) struct RewindQuery<'a> {
    pub world: &'a World,
    pub viewer: &'a Viewer,
    /// The drawn time, on the game clock.
    pub time: Time,
    /// Whether the game's speed has held for long enough that the viewer's clock must agree with the sender's.
    pub is_steady: bool,
}

impl Sender {
    /// Rebuilds what `viewer` drew when it made `token` with [`Receiver::token`](crate::Receiver::token).
    pub fn rewind(&self, now: Time, viewer: ViewerId, token: &Token) -> Result<Rewound, TokenError> {
        let world = &self.world;
        let viewer = self.viewers.get(viewer).ok_or(TokenError::UnknownViewer(viewer))?;
        let fields = TokenFields::read(token, self.game_time(now));
        let query = RewindQuery::new(world, viewer, now, fields.time)?;

        let link = viewer.link(fields.slot).ok_or(TokenError::NotHeld)?;
        let (entity, time) = (world.get(link.entity), fields.time);
        let current = query.drawn_update(link, fields.current, Duration::ZERO)?;
        let next = (fields.next != fields.current).then(|| query.sent_update(link, fields.next)).transpose()?;
        let update = &current.predicted.update;
        if next.is_some_and(|next| next.serial < current.serial || !update.leads_to(&next.predicted.update)) {
            return Err(TokenError::NotHeld);
        }
        // The token's offset is from curves that both ends share. It is judged against the sender's own.
        let codec = &world.config.rules(entity.rules).codec;
        let shared = |stored: StoredUpdate<'_>| stored.predicted.update.shared_curve(codec, || stored.predicted.curve);
        let mut reference = Path::new(shared(current), next.map(shared).as_ref()).at(time);
        let mut expected = Path::new(current.predicted.curve, next.map(|next| &next.predicted.curve)).at(time);
        let mut allowed = query.offset_bound(link, current, next.is_some(), Duration::ZERO);

        let mut parent = update.identity.parent;
        for name in fields.ancestors {
            let Some(life) = parent else { break };
            let link = query.link_to(life, Some(name)).ok_or(TokenError::NotHeld)?;
            // The viewer may draw another kind at another delay.
            let is_alike = world.get(link.entity).identity.kind == entity.identity.kind;
            let skew = if is_alike { Duration::ZERO } else { Delay::MAX };
            let stored = query.drawn_update(link, name, skew)?;
            allowed =
                allowed.carried_by(query.offset_bound(link, stored, true, skew), expected.position.length() as f32);
            let codec = &world.config.rules(world.get(link.entity).rules).codec;
            reference = reference.on(&stored.predicted.update.shared_curve(codec, || stored.predicted.curve).at(time));
            expected = expected.on(&stored.predicted.curve.at(time));
            parent = stored.predicted.update.identity.parent;
        }
        let Placement { position, orientation, .. } = fields.apply_offset(&reference);
        let drawn = Placement { position, orientation, ..expected };
        let offset = drawn.offset_from(&expected);
        if !allowed.admits(offset.position.length(), offset.rotation.length()) {
            return Err(TokenError::ImpossibleOffset);
        }
        let pose = Pose::new(&drawn, self.origin, update.identity.freedom, update.extras(codec));
        Ok(Rewound { entity: entity.identity.entity, time, pose })
    }
}

impl<'a> RewindQuery<'a> {
    fn new(world: &'a World, viewer: &'a Viewer, now: Time, time: Time) -> Result<Self, TokenError> {
        let window = world.config.limits().rewind_window;
        // Until it hears of a change of speed, a viewer runs on at the old one.
        let old = world.earlier_time_scale.filter(|_| now < world.time_scale.since + window + MAX_BLEND_TIME);
        let time_scales = [world.time_scale, old.unwrap_or(world.time_scale)];
        let speed = time_scales[0].speed().max(time_scales[1].speed()).max(1.0);
        let presents = time_scales.map(|time_scale| time_scale.game_time(now));
        if presents.iter().all(|&present| time > present + CLOCK_SLACK.mul_f64(speed)) {
            Err(TokenError::FromTheFuture)
        } else if time < presents[0] - window.mul_f64(speed) {
            Err(TokenError::TooOld)
        } else {
            Ok(Self { world, viewer, time, is_steady: old.is_none() })
        }
    }

    /// The link to the entity of this life. It may have had two, of which `name` picks one that was sent that update.
    pub fn link_to(&self, life: u64, name: Option<u16>) -> Option<&'a Link> {
        let links = self.viewer.links.iter().flatten().filter(|link| self.world.get(link.entity).identity.life == life);
        let links = links.filter(|link| name.is_none_or(|name| self.sent_update(link, name).is_ok()));
        links.max_by_key(|link| link.ledger.newest_sent())
    }

    fn sent_update(&self, link: &Link, name: u16) -> Result<StoredUpdate<'a>, TokenError> {
        let named = self.world.get(link.entity).stream.named(name);
        named.filter(|stored| link.ledger.was_sent(stored.serial)).ok_or(TokenError::NotHeld)
    }

    /// The named update, if the viewer can have been drawing it within `skew` of the claimed time.
    fn drawn_update(&self, link: &Link, name: u16, skew: Duration) -> Result<StoredUpdate<'a>, TokenError> {
        let (stored, entity) = (self.sent_update(link, name)?, self.world.get(link.entity));
        let (update, earliest) = (&stored.predicted.update, self.time - skew);
        // A viewer stays on an update while it waits for the next one's parent.
        let replaces = |later: &StoredUpdate<'_>| {
            later.serial > stored.serial && later.predicted.update.identity.parent == update.identity.parent
        };
        let had_later = link.ledger.baseline(self.time).is_some_and(|(serial, acknowledged)| {
            let later = entity.stream.get(serial).filter(replaces);
            later.is_some_and(|later| later.predicted.update.time().max(acknowledged + CLOCK_SLACK) < earliest)
        });
        let is_unborn = update.time() > self.time + Delay::MAX + CLOCK_SLACK;
        let is_over = entity.ended_ms.is_some_and(|ended| Time::from_millis(ended) + Delay::MAX < earliest);
        if had_later && self.is_steady || is_unborn || is_over { Err(TokenError::NotHeld) } else { Ok(stored) }
    }
}
