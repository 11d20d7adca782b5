//! AntReckoning (section 2.1 of the paper): dead reckoning, with the pull of points of interest as a force.
//!
//! Over a step δ an avatar moves by v δ + ½ (α a + Σ attractiveness × pull) δ², summed over the types of pheromone.

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::avatar::{Avatar, PredictionStep, heading_of};
use super::model::InvalidModel;
use super::pheromones::{AttractionZone, Diffusion, MAX_ZONE, PHEROMONE_TYPES, Pheromones};
use super::validated::Validated;
use crate::seams::predict::{Memory, Parts, Predictor, Scene, Workspace};
use crate::values::{Curve, Kind, MAX_HINTS, Motion, Time};

/// The most fixed places that may be points of interest.
pub const MAX_PLACES: usize = 256;
/// The number of forces: a pull for each type of pheromone, and the avatar's own acceleration.
pub const FORCES: usize = PHEROMONE_TYPES + 1;
/// The type of pheromone that fixed places leave. The other types belong to kinds of entity.
const PLACE_PHEROMONE: usize = 0;
/// An update carries the shift in units of this share of the tolerance, so a slight pull rounds to zero and costs
/// nothing to send.
const SHIFT_UNIT: f32 = 0.25;

/// The parameters of an [`AntReckoning`], before validation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AntParameters {
    /// The kind of entity that it predicts.
    pub kind: String,
    /// How far ahead it predicts. The pheromone map also advances by one round in each step.
    pub step: PredictionStep,
    /// How pheromone spreads and decays.
    pub diffusion: Diffusion,
    /// Which cells pull an avatar, and how strongly.
    pub zone: AttractionZone,
    /// Fixed points of interest, as `[x, z]`.
    pub places: Vec<[f64; 2]>,
    /// The kinds of entity that are points of interest.
    pub kinds: Vec<String>,
    /// The attractiveness of the places, then that of each kind, and last α. A negative attractiveness repels.
    pub weights: [f32; FORCES],
}

impl AntParameters {
    /// Advances the map by one round, in which the places and these entities leave pheromone.
    pub fn advance(&self, map: &mut Pheromones, entities: impl Iterator<Item = (DVec2, Kind)>) {
        let kinds: [_; PHEROMONE_TYPES - 1] =
            std::array::from_fn(|index| self.kinds.get(index).map(|name| Kind::named(name)));
        let type_of = |kind: Kind| kinds.iter().position(|&known| known == Some(kind)).map(|index| index + 1);
        // As in a profile, the unnamed kind stands for any other.
        let entities = entities.filter_map(|(at, kind)| Some((at, type_of(kind).or(type_of(Kind::UNNAMED))?)));
        let places = self.places.iter().map(|&place| (DVec2::from(place), PLACE_PHEROMONE));
        map.advance(&self.diffusion, places.chain(entities));
    }

    /// How far each force, at a weight of one, would move the avatar in a step. Nothing pulls an avatar at rest.
    pub fn shifts(&self, map: &Pheromones, avatar: &Avatar) -> [Vec2; FORCES] {
        if heading_of(avatar.velocity).is_none() {
            return [Vec2::ZERO; FORCES];
        }
        let mut forces = [avatar.acceleration(); FORCES];
        forces[..PHEROMONE_TYPES].copy_from_slice(&map.pulls(&self.diffusion, self.zone, avatar.position));
        forces.map(|force| 0.5 * force * self.step.seconds * self.step.seconds)
    }

    /// The weighted sum of [`shifts`](Self::shifts): how far from dead reckoning the avatar should end the step.
    pub fn weighted_shift(&self, shifts: &[Vec2; FORCES]) -> Vec2 {
        shifts.iter().zip(self.weights).map(|(shift, weight)| *shift * weight).sum()
    }
}

/// AntReckoning, with parameters that are known to be in range.
pub type AntReckoning = Validated<AntParameters>;

impl TryFrom<AntParameters> for AntReckoning {
    type Error = InvalidModel;

    fn try_from(parameters: AntParameters) -> Result<Self, InvalidModel> {
        let is_valid = parameters.step.is_valid()
            && parameters.diffusion.is_valid()
            && parameters.zone.cells <= MAX_ZONE
            && parameters.zone.falloff <= 4
            && parameters.places.len() <= MAX_PLACES
            && parameters.places.as_flattened().iter().all(|metres| metres.is_finite())
            && parameters.kinds.len() < PHEROMONE_TYPES
            && parameters.weights.iter().all(|weight| weight.abs() <= 1e9);
        Self::from_check((!is_valid).then_some("a setting of AntReckoning is out of range"), parameters)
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
        let shift = self.weighted_shift(&self.shifts(map, &Avatar::observe(motion, self.step, memory)));
        let units = (shift / (SHIFT_UNIT * self.step.tolerance)).round();
        let mut hints = [0; MAX_HINTS];
        (hints[0], hints[1]) = (units.x as i16, units.y as i16);
        hints
    }

    /// A parabola for one step, and then straight on.
    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, _: &mut Workspace) {
        let PredictionStep { seconds, tolerance } = self.step;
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
    /// The map for the kind that `parameters` predicts. The first call in each new step advances it by one round.
    fn at(&mut self, time: Time, parameters: &AntParameters, scene: &Scene<'_>) -> &Pheromones {
        let kind = Kind::named(&parameters.kind);
        let index = self.0.iter().position(|map| map.0 == kind).unwrap_or_else(|| {
            self.0.push((kind, i64::MIN, Pheromones::default()));
            self.0.len() - 1
        });
        let (_, last_round, map) = &mut self.0[index];
        let round = time.as_micros().div_euclid(parameters.step.micros());
        if round > *last_round {
            *last_round = round;
            parameters
                .advance(map, scene.everyone().iter().map(|entity| (entity.placement.position.xz(), entity.kind)));
        }
        map
    }
}
