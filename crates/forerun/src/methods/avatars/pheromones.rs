//! AntReckoning's map: points of interest leave pheromone in square cells, where it spreads and decays.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

/// The number of types of pheromone. Each belongs to one sort of point of interest, and has its own attractiveness.
pub const PHEROMONE_TYPES: usize = 8;
/// The widest attraction zone, in cells from the avatar.
pub(super) const MAX_ZONE: u8 = 8;
/// A cell is dropped when it holds less than this share of one deposit. That keeps the map's size proportional to the
/// number of points of interest.
const MIN_PHEROMONE: f32 = 0.02;

/// A cell's row and column, packed into one number. Sorting by it orders the cells row by row, and a neighbour's key is
/// a fixed offset away.
type CellKey = i64;
const ROW_STRIDE: CellKey = 1 << 32;
/// Cell coordinates are clamped to this distance from the origin, so that spreading cannot overflow a key.
const MAX_CELL_INDEX: f64 = (1 << 30) as f64;

type Cells = Vec<(CellKey, [f32; PHEROMONE_TYPES])>;

/// How pheromone spreads and decays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diffusion {
    /// The paper's C, in metres.
    pub cell_size: f64,
    /// The share of a cell's pheromone that moves to the cells on either side in a round, along each axis.
    pub spread: f32,
    /// The share that is lost in a round.
    pub decay: f32,
}

/// Which cells pull an avatar, and how strongly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttractionZone {
    /// The paper's attraction zone R reaches this many cells from the avatar's own.
    pub cells: u8,
    /// A cell's pull falls with this power of its distance.
    pub falloff: u8,
}

/// The pheromone in every cell that has any.
#[derive(Clone, Debug, Default)]
pub struct Pheromones {
    /// Sorted by key.
    cells: Cells,
    spare: Cells,
    sources: Vec<(CellKey, usize)>,
}

impl Diffusion {
    pub(super) fn is_valid(&self) -> bool {
        (0.01..=1e6).contains(&self.cell_size)
            && (0.0..=0.7).contains(&self.spread)
            && (0.05..=1.0).contains(&self.decay)
    }

    fn key(&self, position: DVec2) -> CellKey {
        let cell =
            (position / self.cell_size).floor().clamp(DVec2::splat(-MAX_CELL_INDEX), DVec2::splat(MAX_CELL_INDEX));
        cell.y as CellKey * ROW_STRIDE + cell.x as CellKey
    }
}

impl Pheromones {
    /// One round: the existing pheromone decays and spreads, and then each source deposits one unit of its type.
    pub fn advance(&mut self, diffusion: &Diffusion, sources: impl Iterator<Item = (DVec2, usize)>) {
        blur(&self.cells, 1, diffusion.spread, 1.0 - diffusion.decay, &mut self.spare);
        blur(&self.spare, ROW_STRIDE, diffusion.spread, 1.0, &mut self.cells);
        self.sources.clear();
        self.sources.extend(sources.map(|(position, pheromone_type)| (diffusion.key(position), pheromone_type)));
        self.sources.sort_unstable();

        std::mem::swap(&mut self.cells, &mut self.spare);
        self.cells.clear();
        let mut old = self.spare.iter().filter(|cell| cell.1.iter().sum::<f32>() >= MIN_PHEROMONE).peekable();
        for &(key, pheromone_type) in &self.sources {
            self.cells.extend(std::iter::from_fn(|| old.next_if(|cell| cell.0 <= key)));
            if self.cells.last().is_none_or(|cell| cell.0 != key) {
                self.cells.push((key, [0.0; PHEROMONE_TYPES]));
            }
            let last = self.cells.len() - 1;
            self.cells[last].1[pheromone_type] += 1.0;
        }
        self.cells.extend(old);
    }

    /// For each type of pheromone, the sum over the zone's cells of amount × direction ÷ distance^falloff. Distances
    /// are in cells.
    ///
    /// The avatar's own cell has no direction, and is left out.
    pub fn pulls(&self, diffusion: &Diffusion, zone: AttractionZone, position: DVec2) -> [Vec2; PHEROMONE_TYPES] {
        let (own, reach) = (diffusion.key(position), CellKey::from(zone.cells));
        let in_cell = position / diffusion.cell_size;
        let to_own_centre = (0.5 - (in_cell - in_cell.floor())).as_vec2();
        let mut pulls = [Vec2::ZERO; PHEROMONE_TYPES];
        for row in -reach..=reach {
            let middle = own + row * ROW_STRIDE;
            let from_first = &self.cells[self.cells.partition_point(|cell| cell.0 < middle - reach)..];
            for (key, amounts) in from_first.iter().take_while(|cell| cell.0 <= middle + reach).filter(|c| c.0 != own) {
                let offset = Vec2::new((key - middle) as f32, row as f32) + to_own_centre;
                let inverse_distance = offset.length_recip();
                let pull = (0..=zone.falloff).fold(offset, |pull, _| pull * inverse_distance);
                pulls.iter_mut().zip(amounts).for_each(|(sum, &amount)| *sum += pull * amount);
            }
        }
        pulls
    }
}

/// Spreads along one axis, by merging three shifted copies of the sorted cells.
fn blur(cells: &Cells, stride: CellKey, spread: f32, kept: f32, blurred: &mut Cells) {
    let copies = [(-stride, kept * spread / 2.0), (0, kept * (1.0 - spread)), (stride, kept * spread / 2.0)];
    let mut cursors = [0; 3];
    blurred.clear();
    loop {
        let heads = [0, 1, 2].map(|copy| cells.get(cursors[copy]).map_or(CellKey::MAX, |cell| cell.0 + copies[copy].0));
        let key = heads[0].min(heads[1]).min(heads[2]);
        if key == CellKey::MAX {
            return;
        }
        let mut amounts = [0.0; PHEROMONE_TYPES];
        for copy in (0..3).filter(|&copy| heads[copy] == key) {
            amounts.iter_mut().zip(cells[cursors[copy]].1).for_each(|(sum, amount)| *sum += amount * copies[copy].1);
            cursors[copy] += 1;
        }
        blurred.push((key, amounts));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIFFUSION: Diffusion = Diffusion { cell_size: 2.0, spread: 0.5, decay: 0.25 };
    const ZONE: AttractionZone = AttractionZone { cells: 2, falloff: 2 };

    #[test]
    fn pheromone_spreads_to_the_next_cells_decays_and_is_at_last_forgotten() {
        let mut map = Pheromones::default();
        map.advance(&DIFFUSION, [(DVec2::new(-1.0, 1.0), 3), (DVec2::new(-0.5, 0.5), 3)].into_iter());
        map.advance(&DIFFUSION, std::iter::empty());
        let amounts: Vec<f32> = map.cells.iter().map(|cell| cell.1[3] * 16.0 / 1.5).collect();
        assert_eq!(amounts, [1.0, 2.0, 1.0, 2.0, 4.0, 2.0, 1.0, 2.0, 1.0]);
        (0..10).for_each(|_| map.advance(&DIFFUSION, std::iter::empty()));
        assert!(map.cells.is_empty());
    }

    #[test]
    fn a_point_of_interest_outside_the_zone_is_felt_once_its_pheromone_spreads_in() {
        for origin in [DVec2::ZERO, DVec2::splat(-1e9)] {
            let (avatar, source) = (origin + DVec2::new(1.0, 1.0), origin + DVec2::new(1.0, -5.0));
            let mut map = Pheromones::default();
            map.advance(&DIFFUSION, [(source, 1)].into_iter());
            assert_eq!(map.pulls(&DIFFUSION, ZONE, avatar), [Vec2::ZERO; PHEROMONE_TYPES]);
            map.advance(&DIFFUSION, [(source, 1)].into_iter());
            let pulls = map.pulls(&DIFFUSION, ZONE, avatar);
            assert!(pulls[1].normalize().abs_diff_eq(Vec2::NEG_Y, 1e-6), "{pulls:?}");
            assert_eq!(pulls[0], Vec2::ZERO);
        }
    }
}
