//! Finds the floors in recordings, and keeps those of different places apart.

use std::collections::BTreeMap;

use forerun::fitting::{Cell, FloorMap, Footfall, Footing, SAME_FLOOR};
use forerun_trace::Trace;

/// Recorded heights that differ by fewer metres than this are level.
const ROUNDING: f32 = 0.004;
/// Two recordings are of one place if this share of the later one's floors are in the earlier.
const SAME_PLACE: f64 = 0.4;
/// A kind keeps no more floors than this, which take 8 bytes each. Those that were used most are kept.
const MOST_FLOORS: usize = 32_768;

#[derive(Clone, Copy)]
struct Floor {
    height: f32,
    uses: u32,
}

#[derive(Default)]
struct Place(BTreeMap<Cell, Vec<Floor>>);

impl Place {
    fn of(trace: &Trace) -> Self {
        let mut place = Self::default();
        for rows in trace.tracks.iter().filter(|track| track.point.is_empty()).flat_map(|track| track.stretches()) {
            let mut footing = Footing::default();
            let footfalls =
                rows.iter().filter_map(|row| footing.note(row.time, row.state.position.into(), false, ROUNDING));
            for Footfall { position, .. } in footfalls {
                place.add(Cell::of(position), Floor { height: position.y as f32, uses: 1 });
            }
        }
        place
    }

    fn add(&mut self, cell: Cell, new: Floor) {
        let floors = self.0.entry(cell).or_default();
        match floors.iter_mut().find(|floor| (floor.height - new.height).abs() < SAME_FLOOR) {
            // On a slope or a stair, the lowest holds nobody up.
            Some(old) => *old = Floor { height: old.height.min(new.height), uses: old.uses + new.uses },
            None => floors.push(new),
        }
    }

    fn floors(&self) -> impl Iterator<Item = (Cell, Floor)> {
        self.0.iter().flat_map(|(&cell, floors)| floors.iter().map(move |&floor| (cell, floor)))
    }

    fn map(&self, least_uses: u32) -> FloorMap {
        FloorMap::new(
            self.floors().filter(|(_, floor)| floor.uses >= least_uses).map(|(cell, floor)| (cell, floor.height)),
        )
    }

    /// The share of `other`'s floors that this has too.
    fn share_of(&self, other: &Self) -> f64 {
        let map = self.map(0);
        let shared = other.floors().filter(|(cell, floor)| map.agrees(*cell, floor.height));
        shared.count() as f64 / other.floors().count() as f64
    }
}

/// One map for each place. There is none if nothing ever stands, or if nothing ever leaves its height.
pub fn learn(traces: &[Trace]) -> Vec<FloorMap> {
    let has_height = |trace: &&Trace| {
        let mut steps = trace.tracks.iter().flat_map(|track| track.rows.windows(2));
        steps.any(|rows| rows[0].state.position[1] != rows[1].state.position[1])
    };
    let mut places: Vec<Place> = Vec::new();
    for new in traces.iter().filter(has_height).map(Place::of).filter(|place| !place.0.is_empty()) {
        match places.iter().position(|known| known.share_of(&new) >= SAME_PLACE) {
            Some(known) => new.floors().for_each(|(cell, floor)| places[known].add(cell, floor)),
            None => places.push(new),
        }
    }
    places.sort_by_key(|place| std::cmp::Reverse(place.floors().map(|(_, floor)| u64::from(floor.uses)).sum::<u64>()));
    places.truncate(FloorMap::MOST);
    let mut uses: Vec<u32> = places.iter().flat_map(Place::floors).map(|(_, floor)| floor.uses).collect();
    uses.sort_unstable_by(|a, b| b.cmp(a));
    let least_uses = uses.get(MOST_FLOORS).map_or(0, |dropped| dropped + 1);
    places.iter().map(|place| place.map(least_uses)).collect()
}
