//! Finds the bones between tracked points as they move, from the frames so far.
//!
//! As for the forecaster, a bone is a short distance that stays the same, and the skeleton is the spanning forest of the
//! steadiest. A rig also needs to know which end turns the bone, so where a point has an orientation, the whole offset
//! must stay the same in its frame.

use forerun::{Joint, Rig, State, Time};
use glam::{DVec3, Quat, Vec3};

/// Seconds between measurements, and how much one moves the running mean and variance.
const INTERVAL_S: f64 = 0.03;
const SMOOTHING: f32 = 0.005;
/// Metres: the longest bone in a hand, and in a body. The latter must have been steady for so many measurements.
const LONGEST: [f32; 2] = [0.12, 0.6];
const PROOF: u16 = 60;
/// A bone deviates by at most this share of its length, plus these metres.
const STEADY: [f32; 2] = [0.03, 0.0015];
/// Fewer points than this, such as two controllers lying together, are not taken for a skeleton.
const LEAST_GROUP: usize = 5;
/// A new parent costs bytes, so the present one's cost is scaled by this.
const LOYALTY: f32 = 0.7;

/// One point's running offset from another.
#[derive(Clone, Copy, Debug, Default)]
struct Offset {
    mean: Vec3,
    variance: f32,
    measurements: u16,
}

impl Offset {
    fn measure(&mut self, offset: Vec3) {
        self.measurements = self.measurements.saturating_add(1);
        let (step, change) = (f32::from(self.measurements).recip().max(SMOOTHING), offset - self.mean);
        self.mean += step * change;
        self.variance = (1.0 - step) * (self.variance + step * change.length_squared());
    }

    fn is_steady(&self) -> bool {
        self.variance.sqrt() < STEADY[0] * self.mean.length() + STEADY[1]
    }

    /// Its cost in the spanning forest, unless the two points do not belong together. Until they have moved, a short
    /// offset along one of the parent's axes is the likeliest bone.
    fn cost(&self) -> Option<f32> {
        let (length, deviation) = (self.mean.length(), self.variance.sqrt());
        let is_near = length < LONGEST[0] && deviation < 0.2 * LONGEST[0];
        let is_proven = length < LONGEST[1] && self.is_steady() && self.measurements >= PROOF;
        let aslant = self.mean.abs().element_sum() - self.mean.abs().max_element();
        (self.measurements > 0 && (is_near || is_proven)).then_some(deviation + 0.005 * length + 0.02 * aslant)
    }
}

/// Watches one entity's points.
#[derive(Clone, Debug)]
pub struct BoneFinder {
    /// For each parent, each child's.
    offsets: Vec<Vec<Offset>>,
    /// Each point's parent, and whether a bone joins them.
    links: Vec<Option<(usize, bool)>>,
    measured: Option<Time>,
}

impl BoneFinder {
    /// For as many points as a rig may have.
    pub fn new(points: usize) -> Self {
        Self { offsets: vec![vec![Offset::default(); points]; points], links: vec![None; points], measured: None }
    }

    /// Takes a frame, and says whether the rig has changed.
    pub fn observe<'a>(&mut self, time: Time, frame: impl Iterator<Item = (usize, &'a State)> + Clone) -> bool {
        let has_newcomer = frame.clone().any(|(point, _)| self.offsets[point][point].measurements == 0);
        if self.links.len() < LEAST_GROUP
            || !has_newcomer && self.measured.is_some_and(|then| time.secs_since(then) < INTERVAL_S)
        {
            return false;
        }
        self.measured = Some(time);
        for (parent, from) in frame.clone() {
            let inverse = from.orientation.map(|orientation| Quat::from_array(orientation).normalize().conjugate());
            for (child, to) in frame.clone() {
                let arm = (DVec3::from(to.position) - DVec3::from(from.position)).as_vec3();
                self.offsets[parent][child].measure(inverse.map_or(Vec3::X * arm.length(), |inverse| inverse * arm));
            }
        }
        let (mut links, mut outside) = (vec![None; self.links.len()], (0..self.links.len()).collect::<Vec<_>>());
        while !outside.is_empty() {
            let tree = self.grow_tree(outside.remove(0), &mut outside);
            if tree.len() + 1 >= LEAST_GROUP {
                tree.into_iter().for_each(|(parent, child)| links[child] = Some((parent, self.is_bone(parent, child))));
            }
        }
        std::mem::replace(&mut self.links, links) != self.links
    }

    /// One that has stopped being a bone must be twice as steady to become one again.
    fn is_bone(&self, parent: usize, child: usize) -> bool {
        let (offset, was_loose) = (self.offsets[parent][child], self.links[child] == Some((parent, false)));
        Offset { variance: offset.variance * if was_loose { 4.0 } else { 1.0 }, ..offset }.is_steady()
    }

    /// Prim's algorithm. It takes the points of `root`'s tree out of `outside`, and gives each with its parent.
    fn grow_tree(&self, root: usize, outside: &mut Vec<usize>) -> Vec<(usize, usize)> {
        let (mut tree, mut best, mut joined) = (Vec::new(), vec![(f32::INFINITY, root); self.links.len()], root);
        loop {
            for &child in &*outside {
                let loyalty = if self.links[child].is_some_and(|link| link.0 == joined) { LOYALTY } else { 1.0 };
                let cost = self.offsets[joined][child].cost().map_or(f32::INFINITY, |cost| cost * loyalty);
                best[child] = if cost < best[child].0 { (cost, joined) } else { best[child] };
            }
            let nearest = (0..outside.len()).min_by(|&a, &b| best[outside[a]].0.total_cmp(&best[outside[b]].0));
            let Some(place) = nearest.filter(|&place| best[outside[place]].0.is_finite()) else { return tree };
            joined = outside.remove(place);
            tree.push((best[joined].1, joined));
        }
    }

    /// What it has found so far.
    pub fn rig(&self) -> Rig {
        let joint = |(index, link): (usize, &Option<(usize, bool)>)| match (index.to_string(), *link) {
            (name, None) => Joint::free(&name),
            (name, Some((parent, true))) => Joint::bone(&name, parent),
            (name, Some((parent, false))) => Joint::free(&name).under(parent),
        };
        Rig::new(self.links.iter().enumerate().map(joint)).expect("a forest has no loops")
    }
}
