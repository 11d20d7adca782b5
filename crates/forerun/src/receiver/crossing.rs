//! Joins two updates that have different parents, so that a rider lands on a deck when it really did.

use super::kinds::KindTable;
use super::replica::Replica;
use super::replica_table::ReplicaTable;
use crate::protocol::limits::MAX_ANCESTORS;
use crate::protocol::wire::update::Predicted;
use crate::seams::predict::batch::Batch;
use crate::values::{Curve, Placement, Time};

/// Rounding explains a miss of so many tolerances.
const ROUNDING: f32 = 4.0;

/// The line of the update after `index` in the frame of that one, if its parent is another and it did not jump there.
pub(super) fn crossing(
    replica: &Replica,
    index: usize,
    replicas: &ReplicaTable,
    kinds: &KindTable,
    batch: &mut Batch,
) -> Option<Curve> {
    let (from, to) = (replica.meta(index), (index < replica.timeline.newest()).then(|| replica.meta(index + 1))?);
    let rules = kinds.get(replica.rules);
    if from.parent == to.parent || from.teleport_count != to.teleport_count || !rules.is_restrained() {
        return None;
    }
    let [current, next] = [index, index + 1].map(|index| replica.predicted(index, rules, batch).curve);
    let [old, new] = [from, to].map(|end| frame_at(end.parent, next.start(), MAX_ANCESTORS, replicas, kinds, batch));
    let world = next.origin().in_world(new?.as_ref(), to.freedom);
    let local = old?.map_or(world, |parent| world.relative_to(&parent));
    // A miss that no change of course explains is a parent's teleport, or the game's own jump.
    let (miss, gap) = (local.offset_from(&current.at(next.start())), next.start().secs_since(current.start()) as f32);
    let is_explained = miss.position.length() <= ROUNDING * rules.settings.tolerance + miss.velocity.length() * gap;
    (is_explained && local.is_finite()).then(|| next.line_from(next.start(), local))
}

/// Where the `parent` of this life will be at `time`, by its updates alone. The inner `None` is the world.
fn frame_at(
    parent: Option<u64>,
    time: Time,
    ancestors: usize,
    replicas: &ReplicaTable,
    kinds: &KindTable,
    batch: &mut Batch,
) -> Option<Option<Placement>> {
    let Some(life) = parent else { return Some(None) };
    let parent = replicas.with_life(life)?;
    let index = parent.timeline.count_by(time).max(1) - 1;
    let Predicted { update, curve } = parent.predicted(index, kinds.get(parent.rules), batch);
    let frame = frame_at(update.identity.parent, time, ancestors.checked_sub(1)?, replicas, kinds, batch)?;
    Some(Some(curve.at(time).in_world(frame.as_ref(), update.identity.freedom)))
}
