//! A client's end.

use std::time::Duration;

use forerun::{Config, PacketError, Receiver, Sender, Time, ViewerId};
use renet::RenetClient;

use crate::message::Message;

/// Acknowledgements wait for the next input, unless the game has sent none for this long.
const INPUT_WAIT: Duration = Duration::from_millis(100);

/// A receiver for the server's entities, and a sender for those that this client owns.
///
/// In each frame, after renet's transport has been updated:
/// 1. [`receive`](Self::receive);
/// 2. `advance` the [receiver](Self::receiver_mut), and draw its poses;
/// 3. at the network's rate: [`send_input`](Self::send_input); update the [sender](Self::sender_mut) and
///    [`tick`](Self::tick), if the client owns anything; and flush the transport.
///
/// It outlives a connection. While there is none the poses go stale, and on the next both directions start afresh.
#[derive(Debug)]
pub struct Client {
    channel: u8,
    sender: Sender,
    receiver: Receiver,
    is_connected: bool,
    last_input: Option<Time>,
    refused: Vec<PacketError>,
}

impl Client {
    /// The sender's one viewer.
    pub const SERVER: ViewerId = ViewerId(0);

    /// A client that receives with the config `down` and sends with `up`, on the [`channel`](crate::channel) of this
    /// id.
    pub fn new(channel: u8, down: &Config, up: &Config) -> Self {
        let mut sender = Sender::new(up);
        sender.add_viewer(Self::SERVER);
        Self {
            channel,
            sender,
            receiver: Receiver::new(down),
            is_connected: false,
            last_input: None,
            refused: Vec::new(),
        }
    }

    /// Takes every message on the channel, and lists why packets were refused.
    ///
    /// It also queues an acknowledgement if one is due, unless the game is [sending inputs](Self::send_input).
    ///
    /// Only [`PacketError::ConfigMismatch`] and [`PacketError::UnknownVersion`] call for a disconnect.
    pub fn receive(&mut self, now: Time, renet: &mut RenetClient) -> &[PacketError] {
        self.refused.clear();
        if self.follow_connection(renet) {
            while let Some(bytes) = renet.receive_message(self.channel) {
                let outcome = match Message::read(&bytes) {
                    Message::Updates(packet) => self.receiver.receive(now, packet),
                    Message::Ack(packet) => self.sender.receive(now, Self::SERVER, packet),
                    Message::Input { .. } => Err(PacketError::Damaged),
                };
                self.refused.extend(outcome.err());
            }
            let expects_input = self.last_input.is_some_and(|last| now <= last + INPUT_WAIT);
            if !expects_input && let Some(packet) = self.receiver.packet(now) {
                renet.send_message(self.channel, Message::Ack(packet).write());
            }
        }
        &self.refused
    }

    /// Queues the game's input for [`Server::inputs`](crate::Server::inputs), unreliably, if there is a connection.
    ///
    /// The acknowledgement goes in the same message. That saves a datagram, because renet gives each channel its own.
    pub fn send_input(&mut self, now: Time, renet: &mut RenetClient, input: &[u8]) {
        if self.follow_connection(renet) {
            self.last_input = Some(now);
            renet.send_message(self.channel, Message::Input { ack: self.receiver.packet(now), input }.write());
        }
    }

    /// [Ticks](Sender::tick) the sender, and queues its packets if there is a connection.
    pub fn tick(&mut self, now: Time, renet: &mut RenetClient) {
        let is_connected = self.follow_connection(renet);
        self.sender.tick(now);
        while is_connected && let Ok(Some(packet)) = self.sender.packet(Self::SERVER) {
            renet.send_message(self.channel, Message::Updates(packet).write());
        }
    }

    /// The server's entities.
    pub fn receiver(&self) -> &Receiver {
        &self.receiver
    }

    /// The server's entities.
    pub fn receiver_mut(&mut self) -> &mut Receiver {
        &mut self.receiver
    }

    /// The entities that this client sends.
    pub fn sender(&self) -> &Sender {
        &self.sender
    }

    /// The entities that this client sends.
    pub fn sender_mut(&mut self) -> &mut Sender {
        &mut self.sender
    }

    /// Restarts the sender's viewer when a new connection opens. Returns whether there is a connection.
    fn follow_connection(&mut self, renet: &RenetClient) -> bool {
        if !std::mem::replace(&mut self.is_connected, renet.is_connected()) && self.is_connected {
            self.sender.add_viewer(Self::SERVER);
        }
        self.is_connected
    }
}
