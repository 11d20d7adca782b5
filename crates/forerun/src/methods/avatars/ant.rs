//! AntReckoning (section 2.1 of the paper): dead reckoning, with the pull of points of interest as a force.
//!
//! Over a step δ an avatar moves by v δ + ½ (α a + Σ attractiveness × pull) δ², summed over the scents.

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::avatar::{Avatar, Step, heading_of};
use super::checked::Checked;
use super::model::Damage;
use super::pheromones::{Diffusion, MAX_ZONE, Pheromones, SCENTS, Zone};
use crate::seams::predict::{Memory, Parts, Predictor, Scene, Workspace};
use crate::values::{Curve, Kind, MAX_HINTS, Motion, Time};

/// The most fixed places that may be points of interest.
pub const MAX_PLACES: usize = 256;
/// A pull for each scent, and the avatar's own acceleration.
pub const FORCES: usize = SCENTS + 1;
/// Fixed places have this scent, and the kinds have the rest.
const PLACE_SCENT: usize = 0;
/// An update carries the shift in units of this share of the tolerance, so that a slight pull costs nothing.
const SHIFT_UNIT: f32 = 0.25;

/// Everything that an [`AntReckoning`] is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Colony {
    /// The kind of entity that it predicts.
    pub kind: String,
    /// What it predicts over. A round of pheromone lasts one step too.
    pub step: Step,
    /// How pheromone behaves.
    pub diffusion: Diffusion,
    /// How it is felt.
    pub zone: Zone,
    /// Fixed points of interest, as `[x, z]`.
    pub places: Vec<[f64; 2]>,
    /// The kinds of entity that are points of interest.
    pub kinds: Vec<String>,
    /// The attractiveness of the places and of each kind, negative for what repels, and last α.
    pub weights: [f32; FORCES],
}

impl Colony {
    /// One round of pheromone, from the places and from these entities.
    pub fn advance(&self, map: &mut Pheromones, entities: impl Iterator<Item = (DVec2, Kind)>) {
        let kinds: [_; SCENTS - 1] = std::array::from_fn(|index| self.kinds.get(index).map(|name| Kind::named(name)));
        let scent_of = |kind: Kind| kinds.iter().position(|&known| known == Some(kind)).map(|index| index + 1);
        // As in a profile, the unnamed kind stands for any other.
        let entities = entities.filter_map(|(at, kind)| Some((at, scent_of(kind).or(scent_of(Kind::UNNAMED))?)));
        let places = self.places.iter().map(|&place| (DVec2::from(place), PLACE_SCENT));
        map.advance(&self.diffusion, places.chain(entities));
    }

    /// How far each force, at a weight of one, would move the avatar in a step. Nothing pulls an avatar at rest.
    pub fn shifts(&self, map: &Pheromones, avatar: &Avatar) -> [Vec2; FORCES] {
        if heading_of(avatar.velocity).is_none() {
            return [Vec2::ZERO; FORCES];
        }
        let mut forces = [avatar.acceleration(); FORCES];
        forces[..SCENTS].copy_from_slice(&map.pulls(&self.diffusion, self.zone, avatar.position));
        forces.map(|force| 0.5 * force * self.step.seconds * self.step.seconds)
    }

    /// The weighted sum of [`shifts`](Self::shifts): how far from dead reckoning the avatar should end the step.
    pub fn weigh(&self, shifts: &[Vec2; FORCES]) -> Vec2 {
        shifts.iter().zip(self.weights).map(|(shift, weight)| *shift * weight).sum()
    }
}

/// A colony whose settings are in range.
pub type AntReckoning = Checked<Colony>;

impl TryFrom<Colony> for AntReckoning {
    type Error = Damage;

    fn try_from(colony: Colony) -> Result<Self, Damage> {
        let is_sound = colony.step.is_valid()
            && colony.diffusion.is_valid()
            && colony.zone.cells <= MAX_ZONE
            && colony.zone.falloff <= 4
            && colony.places.len() <= MAX_PLACES
            && colony.places.as_flattened().iter().all(|metres| metres.is_finite())
            && colony.kinds.len() < SCENTS
            && colony.weights.iter().all(|weight| weight.abs() <= 1e9);
        Self::unless((!is_sound).then_some("a setting of AntReckoning is out of range"), colony)
    }
}

/// Only the sender keeps the map, so the update carries the shift that the forces make in a step, as two hints.
impl Predictor for AntReckoning {
    fn name(&self) -> &str {
        "ant"
    }

    fn parts(&self) -> Parts {
        Parts::VELOCITIES.with_hints(2)
    }

    fn sight(&self) -> Option<f64> {
        Some(self.diffusion.cell_size * f64::from(self.zone.cells.max(1)))
    }

    fn summarise(
        &self,
        motion: &Motion,
        scene: &Scene<'_>,
        memory: &mut Memory,
        workspace: &mut Workspace,
    ) -> [i16; MAX_HINTS] {
        let map = workspace.shared::<PheromoneMaps>().at(motion.time, self, scene);
        let shift = self.weigh(&self.shifts(map, &Avatar::observe(motion, self.step, memory)));
        let units = (shift / (SHIFT_UNIT * self.step.tolerance)).round();
        let mut hints = [0; MAX_HINTS];
        (hints[0], hints[1]) = (units.x as i16, units.y as i16);
        hints
    }

    /// A parabola for one step, and then straight on.
    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, _: &mut Workspace) {
        let Step { seconds, tolerance } = self.step;
        curves.extend(motions.iter().map(|motion| {
            let shift = Vec3::new(motion.hints[0].into(), 0.0, motion.hints[1].into()) * SHIFT_UNIT * tolerance;
            if shift == Vec3::ZERO {
                return Curve::linear(motion);
            }
            let (velocity, spin) = (motion.placement.velocity, motion.placement.angular_velocity);
            Curve::through(motion, seconds, |t| {
                ((velocity * t + shift * (t * t / (seconds * seconds))).into(), (spin * t).into())
            })
        }));
    }
}

/// A sender's maps: for each kind that AntReckoning predicts, the number of the last round and the pheromone.
#[derive(Clone, Debug, Default)]
struct PheromoneMaps(Vec<(Kind, i64, Pheromones)>);

impl PheromoneMaps {
    /// The colony's map. The first avatar to ask in a new step plays that step's round.
    fn at(&mut self, time: Time, colony: &Colony, scene: &Scene<'_>) -> &Pheromones {
        let kind = Kind::named(&colony.kind);
        let index = self.0.iter().position(|map| map.0 == kind).unwrap_or_else(|| {
            self.0.push((kind, i64::MIN, Pheromones::default()));
            self.0.len() - 1
        });
        let (_, last_round, map) = &mut self.0[index];
        let round = time.as_micros().div_euclid(colony.step.micros());
        if round > *last_round {
            *last_round = round;
            colony.advance(map, scene.everyone().iter().map(|entity| (entity.placement.position.xz(), entity.kind)));
        }
        map
    }
}
