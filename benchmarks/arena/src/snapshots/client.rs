//! Draws a straight line from each snapshot to the next, and carries it on if that is late.
//!
//! It is given the server's clock, which a real one would have to estimate.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use anyhow::Result;
use forerun::Time;
use forerun_arena::game::{Bot, PLAYER, STEPS_PER_SECOND, Scene};
use forerun_arena::net::LocalPlayer;
use forerun_arena::net::settings::{CHANNEL, DELAY, INPUT_STEPS};
use glam::{Quat, Vec3};
use renet::RenetClient;

use super::wire::{Entry, Snapshot};
use crate::netcode::{Client, Drawn};

/// A shot's time goes in 16 bits of these.
pub const SHOT_UNITS_PER_STEP: u32 = 64;
/// 200 ms.
const LONGEST_GUESS_STEPS: f64 = 12.0;
/// A player who has moved this many metres between snapshots has respawned.
const TELEPORT_M: f32 = 3.0;

pub struct SnapshotClient {
    snapshots: BTreeMap<u32, Vec<Entry>>,
    confirmed_step: u32,
    screen: Option<(Time, Vec<Entry>)>,
    player: Option<LocalPlayer>,
    bot: Bot,
    steps: u32,
}

impl SnapshotClient {
    pub fn new(bot: Bot) -> Self {
        Self { snapshots: BTreeMap::new(), confirmed_step: 0, screen: None, player: None, bot, steps: 0 }
    }

    fn draw(&mut self, step: f64) -> Option<Vec<Entry>> {
        while self.snapshots.len() > 2 && self.snapshots.keys().nth(1).is_some_and(|&next| f64::from(next) <= step) {
            self.snapshots.pop_first();
        }
        let mut snapshots = self.snapshots.iter().map(|(&step, entries)| (f64::from(step), entries));
        let ((from_step, from), (to_step, to)) = (snapshots.next()?, snapshots.next()?);
        let along = (step.clamp(from_step, to_step + LONGEST_GUESS_STEPS) - from_step) / (to_step - from_step);
        Some(blend(from, to, along as f32))
    }
}

/// The entities that are in both, a share of the way from one to the other.
pub fn blend(from: &[Entry], to: &[Entry], along: f32) -> Vec<Entry> {
    let blend = |a: &Entry| {
        let b = &to[to.binary_search_by_key(&a.id, |entry| entry.id).ok()?];
        let nearer = if along < 1.0 { *a } else { *b };
        if a.kind == PLAYER && a.position.distance(b.position) > TELEPORT_M {
            return Some(nearer);
        }
        let position = a.position.lerp(b.position, along).max(Vec3::new(-40.0, 0.0, -40.0)).min(Vec3::splat(40.0));
        let yaw = a.yaw + ((b.yaw - a.yaw + PI).rem_euclid(TAU) - PI) * along;
        Some(Entry { position, yaw, aim: a.aim + (b.aim - a.aim) * along, ..nearer })
    };
    from.iter().filter_map(blend).collect()
}

pub fn scene_of(entries: &[Entry]) -> Scene {
    let mut scene = Scene::default();
    for Drawn { id, kind, position, orientation, .. } in
        entries.iter().filter(|entry| entry.kind != PLAYER || entry.health > 0).map(drawn)
    {
        scene.add(id, kind, position, orientation);
    }
    scene
}

fn drawn(&Entry { id, kind, position, yaw, aim, .. }: &Entry) -> Drawn {
    let (position, orientation) = (position.as_dvec3().into(), Some(Quat::from_rotation_y(yaw).into()));
    Drawn { id, kind, position, orientation, aim: (kind == PLAYER).then_some(aim.into()) }
}

impl Client for SnapshotClient {
    fn step(&mut self, frame: Time, _: Time, renet: &mut RenetClient) -> Result<bool> {
        let mut newest = None;
        while let Some(message) = renet.receive_message(CHANNEL) {
            let Snapshot { step, own, confirmed, mut entries } = Snapshot::read(&message);
            if let Some(confirmed) = confirmed.filter(|_| step > self.confirmed_step) {
                (self.confirmed_step, newest) = (step, Some((own, confirmed)));
            }
            entries.retain(|entry| entry.id != own);
            self.snapshots.insert(step, entries);
        }
        let time = frame - DELAY;
        let step = time.as_secs() * f64::from(STEPS_PER_SECOND);
        self.screen = self.draw(step).map(|entries| (time, entries));

        let scene = self.screen.as_ref().map(|screen| scene_of(&screen.1)).unwrap_or_default();
        if let Some((own, (input, body))) = newest {
            let player = self.player.get_or_insert_with(|| LocalPlayer::new(own, &body.to_state()));
            player.confirm(input, &body.to_state(), player.body.is_dead && !body.is_dead, &scene)?;
        }
        if let Some(player) = &mut self.player {
            let shot = ((step * f64::from(SHOT_UNITS_PER_STEP)) as u32 as u16).to_le_bytes();
            player.act(self.bot.play(player.id, player.body, &scene), &scene, |_, _| shot.into());
        }
        self.steps += 1;
        if self.steps.is_multiple_of(INPUT_STEPS) && renet.is_connected() {
            renet.send_message(CHANNEL, self.player.as_ref().map(LocalPlayer::message).unwrap_or_default());
        }
        Ok(self.steps.is_multiple_of(INPUT_STEPS))
    }

    fn screen(&self) -> Option<(Time, Vec<Drawn>)> {
        self.screen.as_ref().map(|(time, entries)| (*time, entries.iter().map(drawn).collect()))
    }
}
