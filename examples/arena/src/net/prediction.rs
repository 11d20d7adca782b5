//! The local player: moved at once by its inputs, and put right when the server has applied them.

use std::collections::VecDeque;

use forerun::{EntityId, Pose, Smoother, State, StateError, Time};

use super::commands::{self, Command};
use crate::game::{Body, Input, STEPS_PER_SECOND, Scene};

/// If the server is silent for longer than this, the oldest inputs are forgotten.
const MOST_UNCONFIRMED: usize = 2 * STEPS_PER_SECOND as usize;

pub struct LocalPlayer {
    pub id: EntityId,
    pub body: Body,
    /// How many exact states have come, and how many of them changed the prediction.
    pub confirmations: u32,
    pub corrections: u32,
    unconfirmed: VecDeque<Command>,
    last_number: u32,
    smoother: Smoother,
}

impl LocalPlayer {
    pub fn new(id: EntityId, state: &State) -> Self {
        let (body, unconfirmed, smoother) = (Body::from_state(state), VecDeque::new(), Smoother::new());
        Self { id, body, confirmations: 0, corrections: 0, unconfirmed, last_number: 0, smoother }
    }

    /// Moves by one input, and keeps it. If it is a rifle shot that hits, `tokens` is asked about the target.
    pub fn act(&mut self, input: Input, scene: &Scene, tokens: impl FnOnce(EntityId, &Body) -> Vec<u8>) {
        self.body.step(input, scene);
        let is_shot = input.holds(Input::FIRE) && !input.holds(Input::LAUNCHER);
        let hit = is_shot.then(|| scene.first_hit(self.id, self.body.eye(scene), input.aim())).flatten();
        let tokens = hit.map(|(target, _)| tokens(target, &self.body)).unwrap_or_default();
        self.last_number += 1;
        self.unconfirmed.push_back(Command { number: self.last_number, input, tokens });
        if self.unconfirmed.len() > MOST_UNCONFIRMED {
            self.unconfirmed.pop_front();
        }
    }

    /// Starts again from the server's `state` after the input numbered `applied`, and replays the later ones.
    pub fn confirm(&mut self, applied: u32, state: &State, is_teleport: bool, scene: &Scene) -> Result<(), StateError> {
        let before = std::mem::replace(&mut self.body, Body::from_state(state));
        self.unconfirmed.retain(|command| command.number > applied);
        for command in &self.unconfirmed {
            self.body.step(command.input, scene);
        }
        self.confirmations += 1;
        self.corrections += u32::from(self.body != before);
        if is_teleport {
            self.smoother = Smoother::new();
            return Ok(());
        }
        self.smoother.correct(&before.in_world(scene).to_state(), &self.body.in_world(scene).to_state())
    }

    /// Where to put the camera.
    pub fn pose(&mut self, now: Time, scene: &Scene) -> Result<Pose, StateError> {
        self.smoother.pose(now, &self.body.in_world(scene).to_state())
    }

    /// The newest inputs, for the server's [`CommandQueue`](super::CommandQueue).
    pub fn message(&self) -> Vec<u8> {
        commands::write(&self.unconfirmed)
    }
}
