//! Every viewer on a sender, with neighbours side by side: they see the same entities, which then stay in the cache.

use std::time::Duration;

use glam::DVec3;

use super::view::Interest;
use super::viewer::Viewer;
use crate::values::hash::Map;
use crate::values::{Time, ViewerId};

const SORT_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Viewers {
    #[expect(clippy::vec_box, reason = "a viewer is too large to move when they are sorted")]
    ordered: Vec<Box<Viewer>>,
    indices: Map<ViewerId, usize>,
    sorted: Option<Time>,
    /// At most the least radius of any viewer's interest.
    pub least_radius: Option<f64>,
}

impl Viewers {
    pub fn count(&self) -> usize {
        self.ordered.len()
    }

    pub fn get(&self, id: ViewerId) -> Option<&Viewer> {
        Some(&self.ordered[*self.indices.get(&id)?])
    }

    pub fn get_mut(&mut self, id: ViewerId) -> Option<&mut Viewer> {
        Some(&mut self.ordered[*self.indices.get(&id)?])
    }

    pub fn get_or_add(&mut self, id: ViewerId) -> &mut Viewer {
        let index = *self.indices.entry(id).or_insert_with(|| {
            self.ordered.push(Box::new(Viewer::new(id)));
            self.ordered.len() - 1
        });
        &mut self.ordered[index]
    }

    pub fn remove(&mut self, id: ViewerId) -> Option<Box<Viewer>> {
        let index = self.indices.remove(&id)?;
        let viewer = self.ordered.swap_remove(index);
        self.indices.extend(self.ordered.get(index).map(|moved| (moved.id, index)));
        Some(viewer)
    }

    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut Viewer> {
        self.ordered.iter_mut().map(Box::as_mut)
    }

    pub fn groups(&mut self, size: usize) -> impl ExactSizeIterator<Item = &mut [Box<Viewer>]> + Send {
        self.ordered.chunks_mut(size)
    }

    /// There is none until one has been measured.
    pub fn mean_latency_s(&self) -> Option<f32> {
        let trips = self.ordered.iter().map(|viewer| &viewer.delivery.round_trip).filter(|trip| !trip.is_empty());
        let (sum, count) = trips.fold((0.0, 0.0), |(sum, count), trip| (sum + trip.get(), count + 1.0));
        (count > 0.0).then(|| (sum / count / 2.0) as f32)
    }

    pub fn note_interest(&mut self, interest: Interest) {
        if let Interest::Within(radius) = interest {
            self.least_radius = Some(self.least_radius.map_or(radius, |least| least.min(radius)));
        }
    }

    /// Now and then, orders them by focus, and those that have none by id.
    pub fn sort(&mut self, now: Time) {
        if self.sorted.is_some_and(|sorted| (sorted..sorted + SORT_INTERVAL).contains(&now)) {
            return;
        }
        (self.sorted, self.least_radius) = (Some(now), None);
        self.ordered.iter_mut().for_each(|viewer| viewer.view.place = viewer.view.focus.map_or(0, z_order));
        // A wasm module serves few viewers, and every byte of it counts.
        if cfg!(not(target_family = "wasm")) {
            self.ordered.sort_unstable_by_key(|viewer| (viewer.view.place, viewer.id));
        }
        for index in 0..self.ordered.len() {
            self.indices.get_mut(&self.ordered[index].id).into_iter().for_each(|listed| *listed = index);
            self.note_interest(self.ordered[index].view.interest);
        }
    }
}

/// Interleaves the bits of whole metres on the ground.
fn z_order(position: DVec3) -> u64 {
    let [x, z] = [position.x, position.z].map(|metres| u64::from(metres as i32 as u32));
    (0..32).map(|bit| (x >> bit & 1 | (z >> bit & 1) << 1) << (2 * bit)).sum()
}
