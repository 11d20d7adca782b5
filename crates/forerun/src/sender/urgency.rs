//! Which of a viewer's entries go first, when they do not all fit.
//!
//! The unit is a tolerance of error that the viewer has put up with for a second.

use super::encode::Published;
use super::link::Link;
use super::world::World;
use super::wrapping_millis::WrappingMillis;

/// The error of an entity that has ended or is hidden. Its entry is cheap, and the viewer is drawing a ghost.
const GHOST_ERROR: f32 = 200.0;
/// The start of one that has changed its tier. Its change has already waited its turn.
const NEW_TIER: f32 = 8.0;
/// The error of one that the viewer has yet to hear of. It is low, since a shot that is sent late ends before it is
/// seen.
const UNSEEN_ERROR: f32 = 8.0;
/// The start that such an entity has while it is no more than so many seconds late.
const FRESH: f32 = 30.0;
const FRESH_S: f32 = 0.1;
/// The factor for an update of the last tick. It is the truest, and its age costs no bits.
const JUST_MADE: f32 = 3.0;
/// Seconds that any entry counts as having waited.
const LEAST_WAIT_S: f32 = 0.03;

/// It grows without limit with the wait, so nothing waits for ever.
pub(super) fn urgency(link: &Link, world: &World, published: &Published) -> f32 {
    let (entity, held) = (world.get(link.entity), link.likely_held());
    let waited_s = f32::from(link.timer.waited_ms(WrappingMillis::of(world.now))) / 1000.0;
    let (start, error) = match link.shown_tier().and_then(|tier| entity.stream(tier)) {
        None => (0.0, GHOST_ERROR),
        Some(_) if !link.was_sent() => (if waited_s <= FRESH_S { FRESH } else { 0.0 }, UNSEEN_ERROR),
        Some(stream) => (if link.sent_tier() == Some(link.tier) { 0.0 } else { NEW_TIER }, stream.error_since(held)),
    };
    let factor = if published.is_new(link.entity, link.tier) { JUST_MADE } else { 1.0 };
    world.config.rules(entity.rules).settings.priority * factor * (start + (1.0 + error) * (waited_s + LEAST_WAIT_S))
}
