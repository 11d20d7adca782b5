//! The paper's predictors, alone and together as in its Figure 5.

use std::sync::Arc;

use super::models::VehicleModels;
use super::networks::{FcNetwork, LstmNetwork};
use super::response::{COLLISION_STATE_DURATION, CollisionModel, Contact};
use super::trajectory::{MAX_IMPACTS, Trajectory};
use crate::seams::obstacles::Obstacles;
use crate::seams::predict::{Held, Memory, Parts, Predictor, Workspace};
use crate::values::{Curve, Motion};

/// Opponents within this many metres of the viewpoint get the LSTM. The paper gives no figure.
const LSTM_RANGE: f64 = 50.0;
/// `Memory` holds `f32`s, so times are stored modulo this many seconds to keep them precise.
const WRAP_PERIOD: f64 = 1024.0;

/// Both ends compute the FC network's curve. The LSTM and the collisions depend on which updates one viewer has
/// received, so they only change what is drawn.
#[derive(Debug)]
pub(crate) struct Framework {
    name: &'static str,
    inputs: usize,
    fc: FcNetwork,
    /// The LSTM, and the distance from the viewpoint within which it is used.
    lstm: Option<(LstmNetwork, f64)>,
    collisions: Option<(CollisionModel, Arc<dyn Obstacles>)>,
}

/// Each constructor gives `None` if a network that it needs was not fitted.
impl Framework {
    /// The FC network alone.
    pub fn fc(models: &VehicleModels) -> Option<Self> {
        Some(Self { name: "fc", inputs: models.inputs, fc: models.fc.clone()?, lstm: None, collisions: None })
    }

    /// The LSTM at every distance.
    pub fn lstm(models: &VehicleModels) -> Option<Self> {
        Some(Self { name: "lstm", lstm: Some((models.lstm.clone()?, f64::INFINITY)), ..Self::fc(models)? })
    }

    /// The LSTM nearby and the FC network further off, with collisions if there is a model and obstacles.
    pub fn whole(models: &VehicleModels, obstacles: Option<Arc<dyn Obstacles>>) -> Option<Self> {
        let collisions = models.collisions.clone().zip(obstacles);
        Some(Self {
            name: "framework",
            lstm: Some((models.lstm.clone()?, LSTM_RANGE)),
            collisions,
            ..Self::fc(models)?
        })
    }
}

impl Predictor for Framework {
    fn name(&self) -> &str {
        self.name
    }

    fn parts(&self) -> Parts {
        Parts::VELOCITIES.with_inputs(self.inputs)
    }

    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, workspace: &mut Workspace) {
        curves.extend(motions.iter().map(|motion| self.fc.curve(motion, &mut workspace.scratch)));
    }

    fn refines(&self) -> bool {
        self.lstm.is_some()
    }

    fn refine(&self, held: &Held<'_>, memory: &mut Memory, workspace: &mut Workspace) -> Option<Curve> {
        let (motion, scratch) = (held.motions.last()?, &mut workspace.scratch);
        let [has_collided, impact_time, ..] = memory;
        let now = motion.time.as_secs().rem_euclid(WRAP_PERIOD);
        let since_impact = (now - f64::from(*impact_time)).rem_euclid(WRAP_PERIOD);
        // If the stored impact is later than this message, it is dropped and predicted again.
        let is_colliding = *has_collided != 0.0 && since_impact < COLLISION_STATE_DURATION.into();
        *has_collided = f32::from(is_colliding);

        let is_near =
            |near: f64| held.viewpoint.is_none_or(|eye| motion.placement.position.distance(eye.into()) <= near);
        let curve = match (&self.collisions, &self.lstm, held.motions.last_chunk()) {
            (Some((model, _)), ..) if is_colliding => model.respond(motion, &Contact::default(), scratch),
            (_, Some((lstm, near)), Some(messages)) if is_near(*near) => lstm.curve(messages, scratch),
            _ => *held.curve,
        };
        let Some((model, obstacles)) = &self.collisions else { return Some(curve) };
        let mut trajectory = Trajectory::new(model, motion, curve);
        for _ in 0..MAX_IMPACTS {
            let Some(impact) = trajectory.next_obstacle(obstacles.as_ref()) else { break };
            trajectory.hit(impact, scratch);
            if *has_collided == 0.0 {
                (*has_collided, *impact_time) = (1.0, now as f32 + impact.time);
            }
        }
        Some(trajectory.curve())
    }
}
