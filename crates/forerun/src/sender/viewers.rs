//! Every viewer on a sender, with neighbours side by side: they see the same entities, which then stay in the cache.

use glam::DVec3;

use super::viewer::{InitialCapacity, Viewer};
use crate::values::ViewerId;
use crate::values::hash::Map;

#[derive(Debug, Default)]
pub(super) struct Viewers {
    /// Each with its place along a Z-order curve.
    ordered: Vec<(u64, Box<Viewer>)>,
    indices: Map<ViewerId, usize>,
}

impl Viewers {
    pub fn get(&self, id: ViewerId) -> Option<&Viewer> {
        Some(&self.ordered[*self.indices.get(&id)?].1)
    }

    pub fn get_mut(&mut self, id: ViewerId) -> Option<&mut Viewer> {
        Some(&mut self.ordered[*self.indices.get(&id)?].1)
    }

    pub fn get_or_add(&mut self, id: ViewerId) -> &mut Viewer {
        let index = *self.indices.entry(id).or_insert_with(|| {
            self.ordered.push((0, Box::new(Viewer::new(id, InitialCapacity::after(self.ordered.len())))));
            self.ordered.len() - 1
        });
        &mut self.ordered[index].1
    }

    pub fn remove(&mut self, id: ViewerId) -> Option<Box<Viewer>> {
        let index = self.indices.remove(&id)?;
        let (_, viewer) = self.ordered.swap_remove(index);
        self.indices.extend(self.ordered.get(index).map(|(_, moved)| (moved.id, index)));
        Some(viewer)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Viewer> {
        self.ordered.iter().map(|(_, viewer)| viewer.as_ref())
    }

    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut Viewer> {
        self.ordered.iter_mut().map(|(_, viewer)| viewer.as_mut())
    }

    /// Orders them by focus, and those that have none by id.
    pub fn sort(&mut self) {
        self.ordered.iter_mut().for_each(|(place, viewer)| *place = viewer.focus.map_or(0, z_order));
        self.ordered.sort_unstable_by_key(|(place, viewer)| (*place, viewer.id));
        for (index, (_, viewer)) in self.ordered.iter().enumerate() {
            self.indices.get_mut(&viewer.id).into_iter().for_each(|listed| *listed = index);
        }
    }
}

/// Interleaves the bits of whole metres on the ground.
fn z_order(position: DVec3) -> u64 {
    let [x, z] = [position.x, position.z].map(|metres| u64::from(metres as i32 as u32));
    (0..32).map(|bit| (x >> bit & 1 | (z >> bit & 1) << 1) << (2 * bit)).sum()
}
