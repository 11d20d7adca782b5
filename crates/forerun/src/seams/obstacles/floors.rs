//! Where things have stood and landed: finding such places in a path, and the maps of them that a profile holds.

use glam::{DVec3, Vec2};
use serde::{Deserialize, Serialize};

use crate::values::Time;

/// The top of a jump looks level for less than this.
const LEVEL_S: f32 = 0.25;
/// A fall of this many metres a second that ends in a rise was a landing.
const LANDING_SPEED: f32 = 1.5;
/// Heights in one cell that are closer than this are one floor.
pub const SAME_FLOOR: f32 = 0.5;
/// A map's heights are in these parts of a metre.
const UNITS_PER_METRE: f32 = 256.0;

/// A square metre of the ground. Cells repeat every 65 km.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell(pub(crate) i32);

impl Cell {
    /// The one that `position` is in.
    pub fn of(position: DVec3) -> Self {
        Self(0).beside(whole_metres(position.x) as i32, whole_metres(position.z) as i32)
    }

    /// The one that is so many further along X and Z.
    pub(crate) fn beside(self, x: i32, z: i32) -> Self {
        Self((self.0 >> 16).wrapping_add(x) << 16 | self.0.wrapping_add(z) & 0xffff)
    }

    /// The X and Z of `position`, from the middle of its cell.
    pub(crate) fn place_in(position: DVec3) -> Vec2 {
        Vec2::from([position.x, position.z].map(|metres| (metres - whole_metres(metres) as f64) as f32)) - 0.5
    }
}

/// `floor` would be a call to the maths library on some targets.
fn whole_metres(metres: f64) -> i64 {
    (metres as i64).saturating_sub((metres < 0.0).into())
}

/// A place where something was held up.
#[derive(Clone, Copy, Debug)]
pub struct Footfall {
    /// Of its origin.
    pub position: DVec3,
    /// The metres a second at which it came down, if it only touched. The floor's height is then less sure.
    pub landing: Option<f32>,
}

/// Follows one entity's heights.
#[derive(Clone, Debug, Default)]
pub struct Footing {
    last: Option<(Time, DVec3)>,
    /// Metres a second, over the last step that changed the height, and the seconds since.
    climb: f32,
    level_s: f32,
    /// That step was down, or just after a fall, so a level stretch is not the top of a jump.
    has_come_down: bool,
}

impl Footing {
    /// Takes a later position. Heights that are within `rounding` are the same. One that `is_level` is known to stay.
    pub fn note(&mut self, time: Time, position: DVec3, is_level: bool, rounding: f32) -> Option<Footfall> {
        let stand = Footfall { position, landing: None };
        let Some((then, last)) = self.last.replace((time, position)) else { return is_level.then_some(stand) };
        let (seconds, rise) = (time.secs_since(then) as f32, (position.y - last.y) as f32);
        if rise.abs() <= rounding {
            self.level_s += seconds;
            return (is_level || self.has_come_down || self.level_s >= LEVEL_S).then_some(stand);
        }
        let (fall, was_level) = (-self.climb, self.level_s > 0.0);
        let has_bounced = fall > LANDING_SPEED && rise > 0.0 && seconds < LEVEL_S && !was_level;
        self.has_come_down = rise < 0.0 || has_bounced;
        (self.climb, self.level_s) = (rise / seconds, 0.0);
        if is_level { Some(stand) } else { has_bounced.then_some(Footfall { position: last, landing: Some(fall) }) }
    }
}

/// The floors of one recorded place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FloorMap {
    /// In order. A cell is there once for each of its floors.
    cells: Vec<i32>,
    heights: Vec<i32>,
}

impl FloorMap {
    /// From each floor's cell and height in metres, in order of cell.
    #[cfg(feature = "fitting")]
    pub fn new(floors: impl Iterator<Item = (Cell, f32)>) -> Self {
        let (cells, heights) = floors.map(|(cell, height)| (cell.0, (height * UNITS_PER_METRE).round() as i32)).unzip();
        Self { cells, heights }
    }

    /// The floors in a cell, in metres.
    pub fn heights(&self, cell: Cell) -> impl Iterator<Item = f32> {
        let first = self.cells.partition_point(|&listed| listed < cell.0);
        let floors = self.cells[first..].iter().zip(&self.heights[first..]);
        floors.take_while(move |floor| *floor.0 == cell.0).map(|floor| *floor.1 as f32 / UNITS_PER_METRE)
    }

    /// Whether it has a floor at about this place.
    pub fn agrees(&self, cell: Cell, height: f32) -> bool {
        self.heights(cell).any(|listed| (listed - height).abs() < SAME_FLOOR)
    }

    /// The most that a kind has.
    pub const MOST: usize = 16;

    pub(crate) fn fault(maps: &[Self]) -> Option<&'static str> {
        let is_sound = |map: &Self| map.cells.len() == map.heights.len() && map.cells.is_sorted();
        (maps.len() > Self::MOST || !maps.iter().all(is_sound)).then_some("a map of floors is out of order")
    }
}
