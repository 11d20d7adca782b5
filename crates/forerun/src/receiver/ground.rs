//! What a receiver has learned of where each kind can be: the floors on which it has stood, and how far it can look.

use glam::{DVec3, Vec2};

use crate::config::KindRules;
use crate::protocol::wire::update::Predicted;
use crate::seams::obstacles::floors::{Cell, FloorMap, Footfall, Footing, SAME_FLOOR};
use crate::seams::predict::batch::CurveKind;
use crate::values::math::pitch;
use crate::values::{Freedom, Kind};

/// The cells that are remembered. A newer one takes the place of any that it collides with.
const CELL_BITS: u32 = 13;
/// A map of the profile is used while it has agreed with this share of about the last so many footfalls.
const AGREEMENT: f32 = 0.5;
const FOOTFALLS: f32 = 32.0;
/// A floor is looked for this many cells to each side. Each metre that it is down counts as so many to the side.
const AROUND: i32 = 5;
const DEPTH_WEIGHT: f32 = 0.1;
const NO_FLOOR: f32 = f32::NEG_INFINITY;
/// Something that rises more metres than this is not likely to come down where it left.
const JUMP: f32 = 2.6;
/// A view that dwells at least this steeply, and within so many radians of the steepest yet, has met its limit.
const LEAST_LIMIT: f32 = 0.4;
const NEAR_LIMIT: f32 = 0.2;

#[derive(Debug)]
pub(super) struct Ground {
    /// It is empty until the first update.
    cells: Vec<Remembered>,
    /// For each of the config's rules.
    kinds: Vec<KindGround>,
}

#[derive(Clone, Copy, Debug)]
struct Remembered {
    key: u32,
    /// Newest first.
    heights: [f32; 2],
}

#[derive(Clone, Debug, Default)]
struct KindGround {
    has_stood: bool,
    /// How well each of the profile's maps has lately agreed, and the best if that is good enough.
    agreements: [f32; FloorMap::MOST],
    map: Option<usize>,
    /// Looking down and up: the steepest pitch so far, and the one that seems to be the limit.
    steepest: [f32; 2],
    pitch_limits: [Option<f32>; 2],
}

/// One replica's part.
#[derive(Clone, Debug, Default)]
pub(super) struct Foothold {
    footing: Footing,
    /// The height at which it last stood or landed.
    pub height: Option<f32>,
    /// These are of its last update.
    cell: Cell,
    last_height: f32,
    pitch: i32,
    teleport_count: u32,
}

impl Ground {
    pub fn new(kinds: usize) -> Self {
        Self { cells: Vec::new(), kinds: vec![KindGround::default(); kinds] }
    }

    /// Goes on with another profile's kinds. Replicas of the old one's are still drawn for a moment.
    pub fn renumber(&mut self, kinds: usize) {
        self.kinds = vec![KindGround::default(); kinds.max(self.kinds.len())];
    }

    /// Learns from a replica's newest update.
    pub fn note(&mut self, own: &mut Foothold, Predicted { update, curve }: &Predicted, rules: &KindRules) {
        let (identity, origin) = (&update.identity, curve.origin());
        if identity.freedom == Freedom::Look {
            let is_steady = std::mem::replace(&mut own.pitch, update.codes.angles[0]) == own.pitch;
            let is_still = !update.choice.curve.is_inferred() && update.codes.spin[0] == 0;
            self.kinds[rules.index].note_pitch(pitch(origin.orientation), is_steady || is_still);
        }
        let (cell, height) = (Cell::of(origin.position), origin.position.y as f32);
        let last = (std::mem::replace(&mut own.cell, cell), std::mem::replace(&mut own.last_height, height));
        let is_teleport = std::mem::replace(&mut own.teleport_count, identity.teleport_count) != own.teleport_count;
        if is_teleport || identity.parent.is_some() {
            (own.footing, own.height) = Default::default();
        }
        if identity.parent.is_some() {
            return;
        }
        self.cells.resize(1 << CELL_BITS, Remembered { key: 0, heights: [NO_FLOOR; 2] });
        // A floor that something has gone through is there no longer.
        let margin = rules.settings.tolerance.max(SAME_FLOOR);
        let is_passed = |floor: &f32| (height + margin..last.1 + margin).contains(floor);
        own.height.take_if(|floor| is_passed(floor) || height > *floor + JUMP);
        let (key, place) = address(cell, identity.kind);
        if last.0 == cell && self.cells[place].key == key {
            self.cells[place].heights.iter_mut().filter(|floor| is_passed(floor)).for_each(|floor| *floor = NO_FLOOR);
        }

        // A curve that is not fine may be from the top of a jump.
        let is_level = update.choice.fine
            && origin.velocity.y == 0.0
            && (update.codes.acceleration[1] == 0 || matches!(update.choice.curve, CurveKind::Rest));
        let rounding = 0.3 * rules.settings.tolerance;
        if let Some(footfall) = own.footing.note(update.time(), origin.position, is_level, rounding) {
            own.height = Some(self.remember(footfall, identity.kind, rules));
        }
    }

    /// Returns the height of the floor there.
    fn remember(&mut self, Footfall { position, landing }: Footfall, kind: Kind, rules: &KindRules) -> f32 {
        let (cell, height) = (Cell::of(position), position.y as f32);
        let (key, place) = address(cell, kind);
        let known = &mut self.cells[place];
        let [newer, older] = if known.key == key { known.heights } else { [NO_FLOOR; 2] };
        let is_same = |floor: f32| (floor - height).abs() < SAME_FLOOR;
        let (same, other) = if is_same(newer) || newer == NO_FLOOR { (newer, older) } else { (older, newer) };
        let height = match (landing, is_same(same)) {
            (Some(_), true) => same,
            // The lowest sample of a bounce was carried past the floor.
            (Some(fall), false) => height + fall * rules.lead_s(),
            // On a slope or a stair, the lowest holds nobody up.
            (None, true) => height.min(same),
            (None, false) => height,
        };
        *known = Remembered { key, heights: [height, other] };

        // Standing in one place says nothing more of which map this is.
        if !is_same(same) {
            let KindGround { agreements, map, has_stood, .. } = &mut self.kinds[rules.index];
            let mut best = (AGREEMENT, None);
            // Rounding may have put it over the edge of its cell.
            let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
            let cells =
                corners.map(|[x, z]| Cell::of(position + DVec3::new(x, 0.0, z) * f64::from(rules.settings.tolerance)));
            for (index, (agreement, floors)) in agreements.iter_mut().zip(rules.floors.iter()).enumerate() {
                // It starts with the benefit of the doubt.
                let share = *agreement + AGREEMENT;
                *agreement += (f32::from(cells.iter().any(|&cell| floors.agrees(cell, height))) - share) / FOOTFALLS;
                best = if *agreement + AGREEMENT > best.0 { (*agreement + AGREEMENT, Some(index)) } else { best };
            }
            (*map, *has_stood) = (best.1, true);
        }
        height
    }

    /// The likeliest floor near `position` that is no higher than `top`, or failing that the replica's `own`.
    pub fn floor(&self, position: DVec3, top: f32, own: Option<f32>, kind: Kind, rules: &KindRules) -> Option<f32> {
        let known = &self.kinds[rules.index];
        let map = known.map.and_then(|index| rules.floors.get(index));
        let is_below = |floor: &f32| *floor > NO_FLOOR && *floor <= top;
        let (middle, within) = (Cell::of(position), Cell::place_in(position));
        let mut best = (f32::INFINITY, own.filter(is_below));
        for ring in (0..=AROUND).take_while(|_| known.has_stood) {
            if best.0 < ring as f32 - 0.5 {
                break;
            }
            for x in -ring..=ring {
                for z in (-ring..=ring).step_by(if x.abs() == ring { 1 } else { 2 * ring as usize }) {
                    let cell = middle.beside(x, z);
                    let (key, place) = address(cell, kind);
                    let seen = if self.cells[place].key == key { self.cells[place].heights } else { [NO_FLOOR; 2] };
                    for floor in seen.into_iter().chain(map.into_iter().flat_map(|map| map.heights(cell))) {
                        let cost = || within.distance(Vec2::new(x as f32, z as f32)) + DEPTH_WEIGHT * (top - floor);
                        best = if is_below(&floor) && cost() < best.0 { (cost(), Some(floor)) } else { best };
                    }
                }
            }
        }
        best.1
    }

    /// How far down and up a view of this kind seems able to pitch, in radians.
    pub fn pitch_limits(&self, rules: &KindRules) -> [Option<f32>; 2] {
        self.kinds[rules.index].pitch_limits
    }
}

impl KindGround {
    fn note_pitch(&mut self, pitch: f32, is_steady: bool) {
        let (side, steepness) = (usize::from(pitch > 0.0), pitch.abs());
        let (steepest, limit) = (&mut self.steepest[side], &mut self.pitch_limits[side]);
        *steepest = steepest.max(steepness);
        if is_steady && steepness >= LEAST_LIMIT {
            *limit = Some(limit.map_or(steepness, |limit| limit.max(steepness)));
        }
        limit.take_if(|limit| *limit < *steepest - NEAR_LIMIT);
    }
}

/// Kinds differ in how high their origins are when they stand, so each has its own floors.
fn address(cell: Cell, kind: Kind) -> (u32, usize) {
    let key = (cell.0 as u32 ^ kind.0).wrapping_mul(0x9e37_79b1);
    (key, (key >> (u32::BITS - CELL_BITS)) as usize)
}
