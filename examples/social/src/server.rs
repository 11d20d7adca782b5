//! The server: takes each user's tracked input, and replicates it to the others as a rig.

use anyhow::{Context, Result};
use forerun::forecast::{Echo, Forecaster, InputReceiver, Method};
use forerun::{EntityId, Kind, Sender, State, Time, ViewerId};

use crate::{BUFFER, Settings};

/// A user's number is also that of their entity and of their viewer.
#[derive(Debug)]
pub struct Server {
    sender: Sender,
    inputs: Vec<InputReceiver>,
    joints: usize,
}

impl Server {
    /// An empty room.
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { sender: Sender::new(&settings.config()?), inputs: Vec::new(), joints: settings.rig.joints().len() })
    }

    /// Adds a user, who is not sent their own avatar.
    pub fn join(&mut self, now: Time, body: &State) -> Result<()> {
        let (entity, viewer) = (EntityId(self.inputs.len() as u64), ViewerId(self.inputs.len() as u64));
        // It has only to bridge a few lost packets, so the cheapest method will do.
        let forecaster = Forecaster::builder(self.joints).method(Method::Regression { order: 1, samples: 3 });
        self.inputs.push(InputReceiver::new(forecaster.build()?));
        self.sender.spawn(now, entity, Kind::UNNAMED, body)?;
        self.sender.add_viewer(viewer);
        Ok(self.sender.hide(viewer, entity)?)
    }

    /// Takes a packet of tracked input.
    pub fn receive_input(&mut self, now: Time, user: usize, packet: &[u8]) -> Result<()> {
        Ok(self.inputs.get_mut(user).context("no such user")?.receive(now, packet)?)
    }

    /// Takes an acknowledgement.
    pub fn receive(&mut self, now: Time, user: usize, packet: &[u8]) -> Result<()> {
        Ok(self.sender.receive(now, ViewerId(user as u64), packet)?)
    }

    /// Calls `send` with each user's packets, and the echo that goes with them.
    pub fn tick(&mut self, now: Time, mut send: impl FnMut(usize, Echo, &[u8])) -> Result<()> {
        for (user, input) in self.inputs.iter_mut().enumerate() {
            let joints = input.delayed(now, BUFFER).iter().enumerate();
            let tracked = joints.filter_map(|(joint, seen)| Some((joint, seen.filter(|seen| !seen.lost)?.state())));
            self.sender.set_joints(now, EntityId(user as u64), tracked)?;
        }
        self.sender.tick(now);
        for (user, input) in self.inputs.iter().enumerate() {
            while let Some(packet) = self.sender.packet(ViewerId(user as u64))? {
                send(user, input.echo(now), packet);
            }
        }
        Ok(())
    }
}
