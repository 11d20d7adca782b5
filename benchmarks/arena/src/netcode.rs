//! The netcodes that are compared, behind one interface.

use anyhow::Result;
use clap::ValueEnum;
use forerun::{ChannelId, Config, EntityId, Kind, Profile, Time};
use forerun_arena::game::{Bot, PLAYER, World};
use forerun_arena::net::{GameClient, GameServer, settings};
use renet::{RenetClient, RenetServer};

use crate::Args;
use crate::snapshots::{SnapshotClient, SnapshotServer};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Netcode {
    Snapshots,
    Forerun,
    NoProfile,
}

/// An entity on a screen.
pub struct Drawn {
    pub id: EntityId,
    pub kind: &'static str,
    pub position: [f64; 3],
    pub orientation: Option<[f32; 4]>,
    pub aim: Option<f64>,
}

pub trait Server {
    /// Returns whether to flush the transport.
    fn step(&mut self, now: Time, renet: &mut RenetServer) -> Result<bool>;
    fn world(&self) -> &World;
}

pub trait Client {
    /// Returns whether to flush the transport.
    fn step(&mut self, frame: Time, now: Time, renet: &mut RenetClient) -> Result<bool>;
    /// The time that the last frame drew, and all that it drew but the local player.
    fn screen(&self) -> Option<(Time, Vec<Drawn>)>;
}

impl Netcode {
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().to_owned()
    }

    fn config(self) -> Result<Config> {
        let profile = Profile::from_bytes(settings::PROFILE)?;
        Ok(settings::config((self == Self::Forerun).then_some(&profile))?)
    }

    pub fn server(self, &Args { seed, tick_steps, .. }: &Args) -> Result<Box<dyn Server>> {
        Ok(match self {
            Self::Snapshots => Box::new(SnapshotServer::new(seed)),
            _ => {
                let mut server = GameServer::new(&self.config()?, seed)?;
                server.tick_steps = tick_steps;
                Box::new(server)
            }
        })
    }

    pub fn clients(self, seed: u64, ids: impl Iterator<Item = u64>) -> Result<Vec<Box<dyn Client>>> {
        let config = self.config()?;
        let client = |bot| -> Result<Box<dyn Client>> {
            Ok(match self {
                Self::Snapshots => Box::new(SnapshotClient::new(bot)),
                _ => Box::new(GameClient::new(&config, bot)?),
            })
        };
        ids.map(|id| client(Bot::new(seed << 8 | id))).collect()
    }
}

impl Server for GameServer {
    fn step(&mut self, now: Time, renet: &mut RenetServer) -> Result<bool> {
        self.step(now, renet)
    }

    fn world(&self) -> &World {
        &self.world
    }
}

impl Client for GameClient {
    fn step(&mut self, frame: Time, now: Time, renet: &mut RenetClient) -> Result<bool> {
        self.step(frame, now, renet)
    }

    fn screen(&self) -> Option<(Time, Vec<Drawn>)> {
        let receiver = self.receiver();
        let drawn = receiver.poses().map(|(id, pose)| Drawn {
            id,
            kind: self.kinds[&id],
            position: pose.position,
            orientation: pose.orientation,
            aim: receiver.channel(id, ChannelId::named("aim")),
        });
        Some((receiver.drawn_time(Kind::named(PLAYER))?, drawn.collect()))
    }
}
