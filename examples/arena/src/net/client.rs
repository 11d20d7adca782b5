//! A client: draws the others a little in the past, and its own player in the present.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use forerun::{Config, Delay, EntityId, Event, PacketError, Pose, Receiver, Time};
use renet::RenetClient;

use super::LocalPlayer;
use super::settings::{self, CHANNEL, DELAY, HEALTH, INPUT_STEPS};
use crate::game::{Bot, Scene, TRUCK};

pub struct GameClient {
    /// There is none until the server has given it one.
    pub player: Option<LocalPlayer>,
    /// Where a renderer would put the camera. It would draw the receiver's poses and channels from there.
    pub camera: Pose,
    /// The kind of each entity in view. A game with a screen would keep its model here.
    pub kinds: BTreeMap<EntityId, &'static str>,
    pub hits_claimed: u32,
    pub shots_heard: u32,
    net: forerun_renet::Client,
    bot: Bot,
    steps: u32,
    has_sent: bool,
}

impl GameClient {
    pub fn new(config: &Config, bot: Bot) -> Result<Self> {
        let mut net = forerun_renet::Client::new(CHANNEL, config, &settings::client_config()?);
        net.receiver_mut().set_delay(Delay::Fixed(DELAY));
        let (camera, kinds) = (Pose::default(), BTreeMap::new());
        Ok(Self { player: None, camera, kinds, hits_claimed: 0, shots_heard: 0, net, bot, steps: 0, has_sent: false })
    }

    pub fn receiver(&self) -> &Receiver {
        self.net.receiver()
    }

    /// Plays the frame that is due at `frame`, which may be a little before `now`. Returns whether renet then has
    /// packets to send.
    pub fn step(&mut self, frame: Time, now: Time, renet: &mut RenetClient) -> Result<bool> {
        let packets = self.receiver().stats().packets;
        for error in self.net.receive(now, renet) {
            if matches!(error, PacketError::ConfigMismatch | PacketError::UnknownVersion(_)) {
                bail!("cannot play on this server: {error}");
            }
        }
        let mut confirmed = None;
        for event in self.net.receiver_mut().advance(frame).to_vec() {
            match event {
                Event::Spawned { entity, kind } => _ = self.kinds.insert(entity, settings::kind_name(kind)),
                Event::Despawned(entity) => _ = self.kinds.remove(&entity),
                Event::Pulsed { .. } => self.shots_heard += 1,
                Event::Confirmed(entity) => confirmed = self.receiver().confirmed(entity).map(|exact| (entity, exact)),
                _ => {}
            }
        }

        let (scene, receiver) = (self.scene(), self.net.receiver());
        if let Some((entity, exact)) = confirmed {
            let player = self.player.get_or_insert_with(|| LocalPlayer::new(entity, &exact.state));
            player.confirm(exact.input, &exact.state, exact.is_teleport, &scene)?;
        }
        let mut message = Vec::new();
        if let Some(player) = &mut self.player {
            player.act(self.bot.play(player.id, player.body, &scene), &scene, |target, body| {
                self.hits_claimed += 1;
                // A rider shoots from the truck as it is drawn, so the server must rewind that too.
                let truck = self.kinds.iter().find(|(_, kind)| body.is_riding && **kind == TRUCK).map(|(id, _)| *id);
                let tokens = [Some(target), truck].into_iter().flatten().filter_map(|entity| receiver.token(entity));
                tokens.flat_map(|token| token.to_bytes()).collect()
            });
            self.camera = player.pose(frame, &scene)?;
            message = player.message();
        }

        self.steps += 1;
        // forerun's acknowledgement goes with the inputs. Sending early to answer a packet gives the server a newer
        // baseline to code against.
        let is_due = self.steps.is_multiple_of(INPUT_STEPS);
        let is_sending = !self.has_sent && (is_due || self.receiver().stats().packets > packets);
        self.has_sent = !is_due && (self.has_sent || is_sending);
        if is_sending {
            self.net.send_input(now, renet, &message);
        }
        Ok(is_sending)
    }

    /// What is on the screen.
    pub fn scene(&self) -> Scene {
        let (mut scene, receiver) = (Scene::default(), self.receiver());
        for (entity, pose) in receiver.poses().filter(|(entity, _)| receiver.channel(*entity, HEALTH) != Some(0.0)) {
            scene.add(entity, self.kinds.get(&entity).unwrap_or(&""), pose.position, pose.orientation);
        }
        scene
    }
}
