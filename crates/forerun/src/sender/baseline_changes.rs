//! Changes to the count of viewers that use each update as their baseline.
//!
//! Acknowledgements touch entities in random order, which on a large server means a cache miss for each. So the changes
//! are gathered, and applied in the order of the entities.

use super::entity::Entity;
use super::stream::Serial;
use super::world::Index;
use crate::values::Time;

/// The buffer's capacity: for each entity, and at least.
const CAPACITY: [usize; 2] = [2, 256];

#[derive(Clone, Copy, Debug)]
pub(crate) struct BaselineChange {
    pub entity: Index,
    pub released: Option<Serial>,
    pub taken: Option<Serial>,
}

#[derive(Debug, Default)]
pub(super) struct BaselineChanges(Vec<BaselineChange>);

impl BaselineChanges {
    pub fn push(&mut self, now: Time, hold: BaselineChange, entities: &mut [Option<Entity>]) {
        if self.0.len() == self.0.capacity() {
            self.apply(now, entities);
            self.0.reserve((CAPACITY[0] * entities.len()).max(CAPACITY[1]));
        }
        self.0.push(hold);
    }

    /// It must come before any update is dropped or any entity forgotten.
    pub fn apply(&mut self, now: Time, entities: &mut [Option<Entity>]) {
        self.0.sort_unstable_by_key(|hold| hold.entity);
        for baseline_changes in self.0.chunk_by(|a, b| a.entity == b.entity) {
            let Some(Entity { stream, .. }) = &mut entities[baseline_changes[0].entity as usize] else { continue };
            baseline_changes.iter().filter_map(|hold| hold.taken).for_each(|serial| stream.hold(serial));
            baseline_changes.iter().filter_map(|hold| hold.released).for_each(|serial| stream.release(now, serial));
        }
        self.0.clear();
    }
}
