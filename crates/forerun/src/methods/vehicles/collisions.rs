//! The `collisions` predictor: the learned predictor, with impacts foreseen by the sender.
//!
//! Each update's hints name the impacts ahead and say whether the vehicle is skidding from one. The receiver keeps no
//! collision state, so the next update undoes an impact that did not come, and follows one that was not foreseen.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};

use super::body::{body, top_speed};
use super::models::VehicleModels;
use super::response::{COLLISION_STATE_DURATION, CollisionModel, Contact, OtherVehicle};
use super::trajectory::{Impact, LOOKAHEAD, Trajectory};
use crate::seams::obstacles::Obstacles;
use crate::seams::predict::Classical;
use crate::seams::predict::learned::LearnedModel;
use crate::seams::predict::{Memory, Parts, Predictor, Scene, Workspace};
use crate::values::{Curve, Kind, MAX_HINTS, Motion};

/// In m/s². Tyres cannot give this much acceleration, so a vehicle that exceeds it has hit something.
const IMPACT_ACCELERATION: f32 = 40.0;
/// The hints' quantisation steps: in seconds, shares of the hull's radius, radians, and metres a second.
const TIME_STEP: f32 = 0.002;
const POINT_STEP: f32 = 0.02;
const ANGLE_STEP: f32 = TAU / 256.0;
const SPEED_STEP: f32 = 0.2;
/// The bits of the first hint.
const SKIDDING: i16 = 1;
const HITS_VEHICLE: i16 = 2;

#[derive(Debug)]
pub(crate) struct Collisions {
    /// Predicts while the driver has control.
    driving: Arc<dyn Predictor>,
    model: CollisionModel,
    obstacles: Option<Arc<dyn Obstacles>>,
}

/// The sender's prediction of skids and impacts, which an update's hints encode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct PredictedImpacts {
    is_skidding: bool,
    first: Option<Impact>,
    /// A second impact, which is always with a static obstacle.
    repeat: Option<Impact>,
}

impl Predictor for Collisions {
    fn name(&self) -> &str {
        "collisions"
    }

    fn parts(&self) -> Parts {
        Parts { velocities: true, ..self.driving.parts() }.with_hints(MAX_HINTS)
    }

    fn sight(&self) -> Option<f64> {
        Some(16.0 * f64::from(self.model.hull.radius()))
    }

    fn summarise(
        &self,
        motion: &Motion,
        scene: &Scene<'_>,
        memory: &mut Memory,
        workspace: &mut Workspace,
    ) -> [i16; MAX_HINTS] {
        let mut predicted =
            PredictedImpacts { is_skidding: self.is_skidding(motion, memory), ..PredictedImpacts::default() };
        // The road is nearly always clear, so check with dead reckoning before running a network.
        let dead_reckoned = || Trajectory::new(&self.model, motion, Curve::turning(motion));
        if self.is_near_obstacle(motion) || self.first_impact(&dead_reckoned(), motion, scene).is_some() {
            let curve = if predicted.is_skidding {
                self.model.respond(motion, &Contact::default(), &mut workspace.scratch)
            } else {
                self.driving_curve(motion, workspace)
            };
            let mut trajectory = Trajectory::new(&self.model, motion, curve);
            predicted.first = self.first_impact(&trajectory, motion, scene);
            if let (Some(impact), Some(obstacles)) = (predicted.first, &self.obstacles) {
                trajectory.hit(impact, &mut workspace.scratch);
                predicted.repeat = trajectory.next_obstacle(obstacles.as_ref());
            }
        }
        predicted.to_hints(self.model.hull.radius())
    }

    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, workspace: &mut Workspace) {
        let start = curves.len();
        self.driving.predict(motions, curves, workspace);
        for (motion, curve) in motions.iter().zip(&mut curves[start..]) {
            let predicted = PredictedImpacts::from_hints(&motion.hints, self.model.hull.radius());
            if predicted.is_skidding {
                *curve = self.model.respond(motion, &Contact::default(), &mut workspace.scratch);
            }
            let mut trajectory = Trajectory::new(&self.model, motion, *curve);
            for impact in [predicted.first, predicted.repeat].into_iter().flatten() {
                trajectory.hit(impact, &mut workspace.scratch);
            }
            *curve = trajectory.curve();
        }
    }
}

impl Collisions {
    /// `None` if no collisions were fitted.
    pub fn new(
        models: &VehicleModels,
        learned: Option<Arc<LearnedModel>>,
        obstacles: Option<Arc<dyn Obstacles>>,
    ) -> Option<Self> {
        let driving: Arc<dyn Predictor> = match learned {
            Some(learned) => learned,
            None => Arc::new(Classical::Turning),
        };
        Some(Self { driving, model: models.collisions.clone()?, obstacles })
    }

    /// A vehicle skids from an impact's acceleration until its tyres grip again. This test needs no map, so it also
    /// covers impacts that were not predicted.
    fn is_skidding(&self, motion: &Motion, memory: &mut Memory) -> bool {
        let [left, last_time, ..] = memory;
        let (body, now) = (body(motion), motion.time.as_secs().rem_euclid(64.0) as f32);
        *left -= (now - std::mem::replace(last_time, now)).rem_euclid(64.0);
        if body.local(motion.acceleration).xz().length() > IMPACT_ACCELERATION {
            *left = COLLISION_STATE_DURATION;
        }
        if self.model.hull.slip(&body) < self.model.grip {
            *left = 0.0;
        }
        *left > 0.0
    }

    fn is_near_obstacle(&self, motion: &Motion) -> bool {
        let (position, radius) = (motion.placement.position(), self.model.hull.radius());
        let reach = radius + top_speed(&motion.placement, radius) * LOOKAHEAD;
        self.obstacles.as_ref().is_some_and(|obstacles| obstacles.nearest(position, reach).is_some())
    }

    fn driving_curve(&self, motion: &Motion, workspace: &mut Workspace) -> Curve {
        let mut curves = std::mem::take(&mut workspace.curves);
        self.driving.predict(std::slice::from_ref(motion), &mut curves, workspace);
        let curve = curves.pop();
        workspace.curves = curves;
        curve.unwrap_or_else(|| Curve::turning(motion))
    }

    fn first_impact(&self, trajectory: &Trajectory<'_>, motion: &Motion, scene: &Scene<'_>) -> Option<Impact> {
        let mut first = self.obstacles.as_ref().and_then(|obstacles| trajectory.next_obstacle(obstacles.as_ref()));
        scene.neighbours(self.sight()?, |neighbour| {
            if self.model.rivals.iter().any(|rival| Kind::named(rival) == neighbour.kind) {
                let other = Curve::turning(&Motion { time: neighbour.time, placement: neighbour.placement, ..*motion });
                first =
                    first.into_iter().chain(trajectory.next_vehicle(&other)).min_by(|a, b| a.time.total_cmp(&b.time));
            }
        });
        first
    }
}

impl PredictedImpacts {
    /// The hints are, in order: flags, the first impact, the other vehicle, and the second impact. All are zero in
    /// ordinary driving.
    fn to_hints(self, radius: f32) -> [i16; MAX_HINTS] {
        let count = |value: f32, step: f32| (value / step).round() as i16;
        let impact = |impact: Option<Impact>| {
            impact.map_or([0; 4], |Impact { time, contact: Contact { point, normal, .. } }| {
                let [x, z] = point.to_array().map(|metres| count(metres, POINT_STEP * radius));
                [1 + count(time, TIME_STEP), x, z, count(libm::atan2f(normal.x, normal.y), ANGLE_STEP)]
            })
        };
        let other = self.first.and_then(|impact| impact.contact.other);
        let mut hints = [0; MAX_HINTS];
        hints[0] = SKIDDING * i16::from(self.is_skidding) + HITS_VEHICLE * i16::from(other.is_some());
        hints[1..5].copy_from_slice(&impact(self.first));
        let OtherVehicle { velocity, lever } = other.unwrap_or_default();
        let [x, z] = velocity.to_array().map(|speed| count(speed, SPEED_STEP));
        hints[5..8].copy_from_slice(&[x, z, count(lever, POINT_STEP * radius)]);
        hints[8..].copy_from_slice(&impact(self.repeat));
        hints
    }

    /// Accepts any values: an impact whose time is out of range is dropped.
    fn from_hints(hints: &[i16; MAX_HINTS], radius: f32) -> Self {
        let pair = |at: usize, step: f32| Vec2::new(hints[at].into(), hints[at + 1].into()) * step;
        let impact = |at: usize, earliest: f32, other: Option<OtherVehicle>| {
            let time = (f32::from(hints[at]) - 1.0) * TIME_STEP;
            let (x, z) = libm::sincosf(f32::from(hints[at + 3]) * ANGLE_STEP);
            let contact = Contact { point: pair(at + 1, POINT_STEP * radius), normal: Vec2::new(x, z), other };
            (earliest..=LOOKAHEAD + TIME_STEP).contains(&time).then_some(Impact { time, contact })
        };
        let other = OtherVehicle { velocity: pair(5, SPEED_STEP), lever: f32::from(hints[7]) * POINT_STEP * radius };
        let first = impact(1, 0.0, (hints[0] & HITS_VEHICLE != 0).then_some(other));
        Self {
            is_skidding: hints[0] & SKIDDING != 0,
            first,
            repeat: first.and_then(|first| impact(8, first.time, None)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_driving_has_no_hints() {
        assert_eq!(PredictedImpacts::default().to_hints(2.0), [0; MAX_HINTS]);
        assert_eq!(PredictedImpacts::from_hints(&[0; MAX_HINTS], 2.0), PredictedImpacts::default());
    }

    #[test]
    fn hints_carry_both_impacts() {
        let other = OtherVehicle { velocity: Vec2::new(-12.3, 4.5), lever: 0.7 };
        let contact = Contact { point: Vec2::new(0.9, -2.0), normal: Vec2::new(-0.6, 0.8), other: Some(other) };
        let repeat = Impact { time: 0.4, contact: Contact { other: None, ..contact } };
        let sent =
            PredictedImpacts { is_skidding: true, first: Some(Impact { time: 0.0, contact }), repeat: Some(repeat) };
        let read = PredictedImpacts::from_hints(&sent.to_hints(2.0), 2.0);
        assert!(read.is_skidding && read.repeat.unwrap().contact.other.is_none());
        assert!(read.first.unwrap().contact.other.unwrap().velocity.distance(other.velocity) < 0.15);
        for (sent, read) in [(sent.first.unwrap(), read.first.unwrap()), (repeat, read.repeat.unwrap())] {
            assert!((sent.time - read.time).abs() < 0.002);
            assert!(sent.contact.point.distance(read.contact.point) < 0.03);
            assert!(sent.contact.normal.distance(read.contact.normal) < 0.02);
        }
    }

    #[test]
    fn hints_with_impossible_times_name_no_impact() {
        for hint in [i16::MIN, -1, i16::MAX] {
            let predicted = PredictedImpacts::from_hints(&[hint; MAX_HINTS], 2.0);
            assert_eq!((predicted.first, predicted.repeat), (None, None));
        }
    }
}
