//! The server's end.

use std::collections::BTreeMap;

use forerun::{Config, PacketError, Receiver, Sender, Time, ViewerId};
use renet::{Bytes, ClientId, RenetServer, ServerEvent};

use crate::Greeting;
use crate::message::Message;

/// One sender for every client, and a receiver for each. A client's [`ViewerId`] holds its renet id.
///
/// In each frame, after renet's transport has been updated:
/// 1. give renet's events to [`handle_event`](Self::handle_event);
/// 2. [`receive`](Self::receive), and apply the [`inputs`](Self::inputs);
/// 3. `advance` the [receivers](Self::receivers_mut), and take the states that clients own;
/// 4. at the network's rate, update the [sender](Self::sender_mut), [`tick`](Self::tick), and flush the transport.
#[derive(Debug)]
pub struct Server {
    channel: u8,
    up: Config,
    sender: Sender,
    receivers: BTreeMap<ClientId, Receiver>,
    /// The clients that have not answered yet.
    unheard: BTreeMap<ClientId, Greeting>,
    inputs: Vec<(ClientId, Bytes)>,
    refused: Vec<(ClientId, PacketError)>,
}

impl Server {
    /// A server that sends with the config `down` and receives from each client with `up`, on the
    /// [`channel`](crate::channel) of this id.
    ///
    /// A client decides how many entities its receiver on the server holds, so give `up` a small
    /// [`max_entities`](forerun::ConfigBuilder::max_entities).
    pub fn new(channel: u8, down: &Config, up: &Config) -> Self {
        Self {
            channel,
            up: up.clone(),
            sender: Sender::new(down),
            receivers: BTreeMap::new(),
            unheard: BTreeMap::new(),
            inputs: Vec::new(),
            refused: Vec::new(),
        }
    }

    /// Adds or removes a client's viewer and receiver. The game must still despawn or take back the entities that a
    /// departed client owned.
    pub fn handle_event(&mut self, event: &ServerEvent) {
        match *event {
            ServerEvent::ClientConnected { client_id } => {
                self.sender.add_viewer(ViewerId(client_id));
                self.receivers.insert(client_id, Receiver::new(&self.up));
                self.unheard.insert(client_id, Greeting::default());
            }
            ServerEvent::ClientDisconnected { client_id, .. } => {
                // The game may have removed the viewer already.
                _ = self.sender.remove_viewer(ViewerId(client_id));
                self.receivers.remove(&client_id);
                self.unheard.remove(&client_id);
            }
        }
    }

    /// Takes every message on the channel, queues the acknowledgements that are due, and lists the packets refused.
    ///
    /// Only [`PacketError::ConfigMismatch`] and [`PacketError::UnknownVersion`] call for a disconnect.
    pub fn receive(&mut self, now: Time, renet: &mut RenetServer) -> &[(ClientId, PacketError)] {
        self.refused.clear();
        self.inputs.clear();
        for (&client, receiver) in &mut self.receivers {
            while let Some(bytes) = renet.receive_message(client, self.channel) {
                self.unheard.remove(&client);
                let outcome = match Message::read(&bytes) {
                    Message::Updates(packet) => receiver.receive(now, packet),
                    Message::Ack(packet) => self.sender.receive(now, ViewerId(client), packet),
                    Message::Input { ack, input } => {
                        self.inputs.push((client, bytes.slice_ref(input)));
                        ack.map_or(Ok(()), |ack| self.sender.receive(now, ViewerId(client), ack))
                    }
                };
                self.refused.extend(outcome.err().map(|error| (client, error)));
            }
            if let Some(packet) = receiver.packet(now).filter(|_| renet.is_connected(client)) {
                renet.send_message(client, self.channel, Message::Ack(packet).write());
            }
        }
        &self.refused
    }

    /// What the last [`receive`](Self::receive) took from each [`Client::send_input`](crate::Client::send_input).
    ///
    /// Inputs can be lost or come out of order, and a client can put anything in them.
    pub fn inputs(&self) -> impl Iterator<Item = (ClientId, &[u8])> {
        self.inputs.iter().map(|(client, input)| (*client, &input[..]))
    }

    /// [Ticks](Sender::tick) the sender, and queues every client's packets.
    pub fn tick(&mut self, now: Time, renet: &mut RenetServer) {
        self.sender.tick(now);
        self.send_packets(now, renet);
    }

    /// As [`tick`](Self::tick), on the game's own threads: see [`Sender::tick_parallel`].
    pub fn tick_parallel(&mut self, now: Time, renet: &mut RenetServer, threads: impl FnMut(&(dyn Fn() + Sync))) {
        self.sender.tick_parallel(now, threads);
        self.send_packets(now, renet);
    }

    fn send_packets(&mut self, now: Time, renet: &mut RenetServer) {
        // On a one-way link, only renet's own acknowledgements come back.
        self.unheard.retain(|&client, _| renet.rtt(client) == 0.0);
        for &client in self.receivers.keys() {
            if self.unheard.get_mut(&client).is_some_and(|greeting| greeting.is_pausing(now)) {
                continue;
            }
            while renet.is_connected(client)
                && let Ok(Some(packet)) = self.sender.packet(ViewerId(client))
            {
                renet.send_message(client, self.channel, Message::Updates(packet).write());
            }
        }
    }

    /// The sender, for statistics and [`rewind`](Sender::rewind).
    pub fn sender(&self) -> &Sender {
        &self.sender
    }

    /// The sender, for entities and each viewer's settings.
    pub fn sender_mut(&mut self) -> &mut Sender {
        &mut self.sender
    }

    /// What a client has sent, if it is connected.
    pub fn receiver(&self, client: ClientId) -> Option<&Receiver> {
        self.receivers.get(&client)
    }

    /// What a client has sent, if it is connected.
    pub fn receiver_mut(&mut self, client: ClientId) -> Option<&mut Receiver> {
        self.receivers.get_mut(&client)
    }

    /// Every client's receiver, in order of id.
    pub fn receivers_mut(&mut self) -> impl Iterator<Item = (ClientId, &mut Receiver)> {
        self.receivers.iter_mut().map(|(&client, receiver)| (client, receiver))
    }
}
