//! A client: sends its wearer's joints, and draws everyone else's.

use anyhow::Result;
use forerun::forecast::{Echo, InputSender};
use forerun::{Receiver, State, Time};

use crate::Settings;

/// One headset's end.
#[derive(Debug)]
pub struct Client {
    /// Draw each of its `poses`, with that entity's `joints` in its space.
    pub receiver: Receiver,
    input: InputSender,
    packet: Vec<u8>,
}

impl Client {
    /// One that has heard nothing yet.
    pub fn new(settings: &Settings) -> Result<Self> {
        let [metres, radians] = settings.input_tolerances;
        let input = InputSender::for_rig(&settings.rig, metres, radians)?;
        Ok(Self { receiver: Receiver::new(&settings.config()?), input, packet: Vec::new() })
    }

    /// Takes a packet from the server.
    pub fn receive(&mut self, now: Time, echo: Echo, packet: &[u8]) -> Result<()> {
        self.input.receive_echo(now, echo);
        Ok(self.receiver.receive(now, packet)?)
    }

    /// Runs one frame. Gives a packet of input and any acknowledgement, to send.
    pub fn frame(&mut self, now: Time, tracked: &[State]) -> Result<(&[u8], Option<&[u8]>)> {
        self.input.observe(now, tracked.iter().enumerate())?;
        self.input.write_packet(now, &mut self.packet);
        self.receiver.advance(now);
        Ok((&self.packet, self.receiver.packet(now)))
    }
}
