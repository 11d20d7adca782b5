//! The server: applies each client's inputs to the world, and tells forerun what came of them.

use std::collections::BTreeMap;

use anyhow::Result;
use forerun::{Config, EntityId, Kind, PacketError, Sender, Time, Token, TokenError, ViewerId};
use renet::{ClientId, RenetServer, ServerEvent};

use super::CommandQueue;
use super::settings::{self, CHANNEL, CONFIRM_STEPS, TICK_STEPS};
use crate::game::{Scene, World};

pub struct GameServer {
    pub world: World,
    /// It sends after this many steps.
    pub tick_steps: u32,
    net: forerun_renet::Server,
    clients: BTreeMap<ClientId, (EntityId, CommandQueue)>,
    /// The kind of each entity that the sender has.
    kinds: BTreeMap<EntityId, &'static str>,
}

impl GameServer {
    pub fn new(config: &Config, seed: u64) -> Result<Self> {
        let net = forerun_renet::Server::new(CHANNEL, config, &settings::client_config()?);
        Ok(Self {
            world: World::new(seed),
            tick_steps: TICK_STEPS,
            net,
            clients: BTreeMap::new(),
            kinds: BTreeMap::new(),
        })
    }

    /// Plays one step. Returns whether renet then has packets to send.
    pub fn step(&mut self, now: Time, renet: &mut RenetServer) -> Result<bool> {
        self.world.step();
        self.receive(now, renet);
        for (&client, (player, commands)) in &mut self.clients {
            let Some(command) = commands.take() else { continue };
            let seen = (!command.tokens.is_empty())
                .then(|| rewind(self.net.sender(), now, ViewerId(client), &command.tokens, &self.kinds, &self.world));
            self.world.act(*player, command.input, seen.as_ref());
        }
        self.replicate()?;
        let is_tick = self.world.steps.is_multiple_of(self.tick_steps);
        if is_tick {
            self.net.tick(now, renet);
        }
        Ok(is_tick)
    }

    fn receive(&mut self, now: Time, renet: &mut RenetServer) {
        // A late joiner needs nothing more than this. forerun sends it the world as it is.
        while let Some(event) = renet.get_event() {
            self.net.handle_event(&event);
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    self.clients.insert(client_id, (self.world.join(), CommandQueue::default()));
                }
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    if let Some((player, _)) = self.clients.remove(&client_id) {
                        self.world.players.remove(&player);
                    }
                }
            }
        }
        for (client, error) in self.net.receive(now, renet).to_vec() {
            if matches!(error, PacketError::ConfigMismatch | PacketError::UnknownVersion(_)) {
                eprintln!("client {client}: {error}");
                renet.disconnect(client);
            }
        }
        for (client, message) in self.net.inputs() {
            self.clients.entry(client).and_modify(|(_, commands)| _ = commands.read(message));
        }
    }

    /// Gives the sender every state in every step, dated by the step. The sender decides what is worth sending.
    fn replicate(&mut self) -> Result<()> {
        let (time, sender) = (self.world.time(), self.net.sender_mut());
        let mut gone = std::mem::take(&mut self.kinds);
        for thing in self.world.things() {
            match gone.remove(&thing.id) {
                None => sender.spawn(time, thing.id, Kind::named(thing.kind), &thing.state)?,
                Some(_) if thing.has_teleported => sender.teleport(time, thing.id, &thing.state)?,
                Some(_) => sender.update(time, thing.id, &thing.state)?,
            }
            sender.set_channels(time, thing.id, &thing.channels)?;
            sender.set_parent(thing.id, thing.parent)?;
            if thing.has_ended {
                // At the time of its last state, so that a rocket is drawn up to what it hit and no further.
                sender.despawn(time, thing.id)?;
            } else {
                self.kinds.insert(thing.id, thing.kind);
            }
        }
        gone.into_keys().try_for_each(|entity| sender.despawn(time, entity))?;

        for (&client, (player, commands)) in &self.clients {
            sender.set_controller(*player, Some(ViewerId(client)))?;
            if self.world.steps.is_multiple_of(CONFIRM_STEPS) {
                sender.confirm(time, *player, commands.applied, &self.world.players[player].body.to_state())?;
            }
        }
        Ok(())
    }
}

/// Lag compensation: the scene as a shooter drew it, as far as its tokens show and the sender can believe.
fn rewind(
    sender: &Sender,
    now: Time,
    viewer: ViewerId,
    tokens: &[u8],
    kinds: &BTreeMap<EntityId, &str>,
    world: &World,
) -> Scene {
    let mut scene = Scene { players: Vec::new(), ..world.scene.clone() };
    for token in tokens.as_chunks().0.iter().copied().map(Token::from_bytes) {
        let seen = match sender.rewind(now, viewer, &token) {
            Err(TokenError::ImpossibleOffset) => sender.rewind_to_truth(now, viewer, &token),
            outcome => outcome,
        };
        if let Ok(seen) = seen
            && let Some(kind) = kinds.get(&seen.entity)
        {
            scene.add(seen.entity, kind, seen.pose.position, seen.pose.orientation);
        }
    }
    scene
}
