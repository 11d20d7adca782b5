//! Sends snapshots, and rewinds shots through its own history.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use forerun::{EntityId, Time};
use forerun_arena::game::{DOOR, PLAYER, STEPS_PER_SECOND, Scene, World};
use forerun_arena::net::CommandQueue;
use forerun_arena::net::settings::{CHANNEL, CONFIRM_STEPS};
use glam::{DVec3, Quat, Vec3};
use renet::{ClientId, RenetServer};

use super::TICK_STEPS;
use super::client::{SHOT_UNITS_PER_STEP, blend, scene_of};
use super::wire::{Entry, Snapshot};
use crate::netcode::Server;

pub struct SnapshotServer {
    world: World,
    clients: BTreeMap<ClientId, (EntityId, CommandQueue)>,
    shots: BTreeMap<EntityId, u32>,
    /// The last second's steps, newest first.
    history: VecDeque<Vec<Entry>>,
}

impl SnapshotServer {
    pub fn new(seed: u64) -> Self {
        Self { world: World::new(seed), clients: BTreeMap::new(), shots: BTreeMap::new(), history: VecDeque::new() }
    }

    fn entries(&mut self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for thing in self.world.things() {
            let forward = thing.state.orientation.map_or(Quat::IDENTITY, Quat::from_array) * Vec3::Z;
            let (position, yaw) = (DVec3::from(thing.state.position).as_vec3(), forward.x.atan2(forward.z));
            let entry = Entry { id: thing.id, kind: thing.kind, position, yaw, ..Entry::default() };
            entries.push(match (thing.kind, &thing.channels[..]) {
                (PLAYER, &[aim, weapon, health, killer, fired]) => {
                    let shots = self.shots.entry(thing.id).or_default();
                    *shots += fired as u32;
                    let [flag, health, killer] = [weapon, health, killer].map(|value| value as u32);
                    Entry { aim: aim as f32, flag, health, killer, shots: *shots, ..entry }
                }
                (DOOR, &[open]) => Entry { flag: open as u32, ..entry },
                _ => entry,
            });
        }
        entries.sort_by_key(|entry| entry.id);
        entries
    }
}

/// A shot names the time that was drawn, and the server looks that up.
fn rewind(history: &VecDeque<Vec<Entry>>, newest_step: u32, shot: &[u8]) -> Option<Scene> {
    let units = ((newest_step * SHOT_UNITS_PER_STEP) as u16).wrapping_sub(u16::from_le_bytes(shot.try_into().ok()?));
    let steps = f32::from(units) / SHOT_UNITS_PER_STEP as f32;
    let (later, earlier) = (history.get(steps as usize)?, history.get(steps as usize + 1)?);
    Some(scene_of(&blend(earlier, later, 1.0 - steps.fract())))
}

impl Server for SnapshotServer {
    fn step(&mut self, _: Time, renet: &mut RenetServer) -> Result<bool> {
        self.world.step();
        // Snapshots wait for a client's first message, since a stream of them would stop netcode's handshake.
        for client in renet.clients_id() {
            if !self.clients.contains_key(&client) && renet.receive_message(client, CHANNEL).is_some() {
                self.clients.insert(client, (self.world.join(), CommandQueue::default()));
            }
        }
        for (&client, (player, commands)) in &mut self.clients {
            while let Some(message) = renet.receive_message(client, CHANNEL) {
                commands.read(&message);
            }
            if let Some(command) = commands.take() {
                let seen = rewind(&self.history, self.world.steps - 1, &command.tokens);
                self.world.act(*player, command.input, seen.as_ref());
            }
        }
        let entries = self.entries();
        self.history.push_front(entries);
        self.history.truncate(STEPS_PER_SECOND as usize);

        let step = self.world.steps;
        for (&client, &(own, ref commands)) in self.clients.iter().filter(|_| step.is_multiple_of(TICK_STEPS)) {
            let confirmed =
                step.is_multiple_of(CONFIRM_STEPS).then(|| (commands.applied, self.world.players[&own].body));
            renet.send_message(
                client,
                CHANNEL,
                Snapshot { step, own, confirmed, entries: self.history[0].clone() }.write(),
            );
        }
        Ok(step.is_multiple_of(TICK_STEPS))
    }

    fn world(&self) -> &World {
        &self.world
    }
}
