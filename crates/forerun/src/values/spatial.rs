//! Finds the points near a place: a uniform grid over the ground plane, hashed so that the world may be any size.

use glam::DVec3;

/// Points sorted into square cells. Rebuilt whenever they move.
#[derive(Clone, Debug, Default)]
pub struct SpatialIndex {
    cells_per_metre: f64,
    /// In the order given.
    given: Vec<Point>,
    /// Grouped by bucket, and in the order given within one.
    sorted: Vec<Point>,
    /// Bucket `b` is `sorted[starts[b]..starts[b + 1]]`.
    starts: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    id: u32,
    position: DVec3,
    cell: [i32; 2],
}

/// A point that a search found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Near {
    pub id: u32,
    pub distance_squared: f64,
}

impl SpatialIndex {
    /// Replaces the points, in linear time. Queries are quickest with cells about as wide as their radius.
    pub fn rebuild(&mut self, cell_size: f64, points: impl Iterator<Item = (u32, DVec3)>) {
        // An unusable size gives one cell, which is slow but right.
        let scale = if cell_size.is_normal() { cell_size.recip().max(0.0) } else { 0.0 };
        self.cells_per_metre = scale;
        self.given.clear();
        self.given.extend(points.map(|(id, position)| Point { id, position, cell: cell_of(position, scale) }));

        // A counting sort: find where each bucket ends, then fill it from the back.
        let buckets = self.given.len().next_power_of_two();
        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        for point in &self.given {
            self.starts[bucket_of(point.cell, buckets)] += 1;
        }
        for bucket in 0..buckets {
            self.starts[bucket + 1] += self.starts[bucket];
        }
        self.sorted.clone_from(&self.given);
        for point in self.given.iter().rev() {
            let start = &mut self.starts[bucket_of(point.cell, buckets)];
            *start -= 1;
            self.sorted[*start] = *point;
        }
    }

    /// Visits once each point that is at most `radius` from `centre`, in an order that depends only on the arguments
    /// here and to [`rebuild`](Self::rebuild). It never looks in more cells than there are points.
    pub fn within(&self, centre: DVec3, radius: f64, mut visit: impl FnMut(u32, DVec3)) {
        self.search(centre, radius, |points, cell| {
            let is_near = |point: &&Point| point.position.distance_squared(centre) <= radius * radius;
            let points = points.iter().filter(|point| cell.is_none_or(|cell| point.cell == cell));
            points.filter(is_near).for_each(|point| visit(point.id, point.position));
        });
    }

    /// The points that [`within`](Self::within) visits. It is quicker for many, because it does not branch on each.
    pub fn gather<'a>(&self, centre: DVec3, radius: f64, buffer: &'a mut Vec<Near>) -> &'a [Near] {
        buffer.resize(self.given.len() + 1, Near::default());
        let mut count = 0;
        self.search(centre, radius, |points, cell| {
            for point in points {
                let distance_squared = point.position.distance_squared(centre);
                buffer[count] = Near { id: point.id, distance_squared };
                count +=
                    usize::from((distance_squared <= radius * radius) & (point.cell == cell.unwrap_or(point.cell)));
            }
        });
        &buffer[..count]
    }

    /// Visits each slice of points that may be near. A bucket can hold several cells, so it comes with the cell to
    /// keep.
    fn search(&self, centre: DVec3, radius: f64, mut visit: impl FnMut(&[Point], Option<[i32; 2]>)) {
        if radius < 0.0 || radius.is_nan() {
            return;
        }
        // The margin covers rounding, so that the cells hold every point that is within the radius.
        let reach = radius * (1.0 + 1e-9) + 1e-6;
        let [low, high] = [centre - reach, centre + reach].map(|corner| cell_of(corner, self.cells_per_metre));
        let across = |axis: usize| f64::from(high[axis]) - f64::from(low[axis]) + 1.0;
        if across(0) * across(1) >= self.given.len() as f64 {
            return visit(&self.given, None);
        }
        for cell in (low[1]..=high[1]).flat_map(|z| (low[0]..=high[0]).map(move |x| [x, z])) {
            let bucket = bucket_of(cell, self.starts.len() - 1);
            visit(&self.sorted[self.starts[bucket]..self.starts[bucket + 1]], Some(cell));
        }
    }
}

/// The cast saturates, which merges the farthest cells but keeps their order.
fn cell_of(position: DVec3, cells_per_metre: f64) -> [i32; 2] {
    [position.x, position.z].map(|metres| (metres * cells_per_metre).floor() as i32)
}

/// `buckets` is a power of two.
fn bucket_of([x, z]: [i32; 2], buckets: usize) -> usize {
    let mixed = (x as u32).wrapping_mul(0x9E37_79B1) ^ (z as u32).wrapping_mul(0x85EB_CA77);
    (mixed ^ (mixed >> 15)) as usize & (buckets - 1)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn found(index: &SpatialIndex, centre: DVec3, radius: f64) -> Vec<u32> {
        let mut ids = Vec::new();
        index.within(centre, radius, |id, _| ids.push(id));
        assert!(index.gather(centre, radius, &mut Vec::new()).iter().map(|near| &near.id).eq(&ids));
        ids.sort_unstable();
        ids
    }

    #[test]
    fn finds_what_a_full_scan_finds_at_any_scale() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut index = SpatialIndex::default();
        for origin in [0.0, -1e9, 1e9] {
            let mut place = || DVec3::from([200.0, 20.0, 200.0].map(|span| origin + random.random_range(-span..span)));
            let points: Vec<DVec3> = (0..400).map(|_| place()).collect();
            for cell_size in [1e-9, 3.0, 50.0, 1e12, 0.0, -1.0, f64::INFINITY, f64::NAN] {
                index.rebuild(cell_size, (0..).zip(points.iter().copied()));
                for radius in [0.0, 12.0, 70.0, 1e300, f64::INFINITY] {
                    for &centre in &points[..8] {
                        let near = (0..).zip(&points).filter(|(_, point)| point.distance(centre) <= radius);
                        let expected: Vec<u32> = near.map(|(id, _)| id).collect();
                        assert_eq!(found(&index, centre, radius), expected, "cells {cell_size}, radius {radius}");
                    }
                }
            }
        }
    }

    #[test]
    fn an_empty_index_or_a_meaningless_radius_finds_nothing() {
        let mut index = SpatialIndex::default();
        assert!(found(&index, DVec3::ZERO, 5.0).is_empty());
        index.rebuild(1.0, [(7, DVec3::ZERO)].into_iter());
        assert_eq!(found(&index, DVec3::ZERO, 0.0), [7]);
        assert!(found(&index, DVec3::ZERO, -1.0).is_empty());
        assert!(found(&index, DVec3::ZERO, f64::NAN).is_empty());
    }
}
