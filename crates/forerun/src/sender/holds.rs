//! Changes to which updates the viewers hold.
//!
//! Acknowledgements come in no useful order, and on a large server each would wait on memory for its entities. So the
//! changes are gathered, and made in the order of the entities.

use super::entity::Entity;
use super::stream::Serial;
use super::world::Index;
use crate::Time;

/// The room for changes, for each entity and at the least.
const ROOM: [usize; 2] = [2, 256];

#[derive(Clone, Copy, Debug)]
pub(super) struct Hold {
    pub entity: Index,
    pub released: Option<Serial>,
    pub taken: Option<Serial>,
}

#[derive(Debug, Default)]
pub(super) struct Holds(Vec<Hold>);

impl Holds {
    pub fn push(&mut self, now: Time, hold: Hold, entities: &mut [Option<Entity>]) {
        if self.0.len() == self.0.capacity() {
            self.apply(now, entities);
            self.0.reserve((ROOM[0] * entities.len()).max(ROOM[1]));
        }
        self.0.push(hold);
    }

    /// It must come before any update is dropped or any entity forgotten.
    pub fn apply(&mut self, now: Time, entities: &mut [Option<Entity>]) {
        self.0.sort_unstable_by_key(|hold| hold.entity);
        for holds in self.0.chunk_by(|a, b| a.entity == b.entity) {
            let Some(Entity { stream, .. }) = &mut entities[holds[0].entity as usize] else { continue };
            holds.iter().filter_map(|hold| hold.taken).for_each(|serial| stream.hold(serial));
            holds.iter().filter_map(|hold| hold.released).for_each(|serial| stream.release(now, serial));
        }
        self.0.clear();
    }
}
