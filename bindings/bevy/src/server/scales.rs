//! The scales that entities have had lately, for lag compensation.

use std::collections::VecDeque;
use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use forerun::{Sender, Time};

/// The longest that a rewind window can be.
const KEPT: Duration = Duration::from_secs(5);

/// It holds only the entities that have been scaled. Times are on the game clock.
#[derive(Debug, Default)]
pub(super) struct ScaleHistory {
    entities: EntityHashMap<Past>,
    ended: VecDeque<(Time, Entity)>,
}

#[derive(Debug, Default)]
struct Past {
    /// Each scale, and since when it has held. The first also stands for all earlier times.
    scales: VecDeque<(Time, Vec3)>,
    ended: Option<Time>,
}

impl ScaleHistory {
    /// `old` is the scale that it had until now, unless it has just begun.
    pub fn note(&mut self, entity: Entity, sender: &Sender, now: Time, old: Option<Vec3>, scale: Vec3) {
        let (time, scales) = (sender.game_time(now), &mut self.entities.entry(entity).or_default().scales);
        if scales.is_empty() {
            scales.push_back((time - KEPT, old.unwrap_or(scale)));
        }
        // The game's clock stands still in a pause.
        scales.pop_back_if(|last| last.0 == time);
        scales.push_back((time, scale));
        let earliest = earliest(sender, now);
        while scales.get(1).is_some_and(|next| next.0 <= earliest) {
            scales.pop_front();
        }
    }

    /// Forgets an earlier life.
    pub fn begin(&mut self, entity: Entity) {
        self.entities.remove(&entity);
    }

    /// Its scales are kept for a while, since a shot may yet name it.
    pub fn end(&mut self, entity: Entity, sender: &Sender, now: Time) {
        let Some(past) = self.entities.get_mut(&entity) else { return };
        let (time, earliest) = (sender.game_time(now), earliest(sender, now));
        past.ended = Some(time);
        self.ended.push_back((time, entity));
        while let Some((ended, entity)) = self.ended.pop_front_if(|(ended, _)| *ended < earliest) {
            if self.entities.get(&entity).is_some_and(|past| past.ended == Some(ended)) {
                self.entities.remove(&entity);
            }
        }
    }

    pub fn at(&self, entity: Entity, time: Time) -> Vec3 {
        let Some(Past { scales, .. }) = self.entities.get(&entity) else { return Vec3::ONE };
        scales[scales.partition_point(|scale| scale.0 <= time).saturating_sub(1)].1
    }
}

/// The start of the longest window, whether the game runs fast or slowly.
fn earliest(sender: &Sender, now: Time) -> Time {
    sender.game_time(now - KEPT).min(sender.game_time(now) - KEPT)
}
