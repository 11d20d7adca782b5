//! The bytes that a transport carries, and how the kinds of packet share one channel.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use forerun::PacketError;

/// The prefix of every packet other than updates. No update packet starts with this byte, so updates need no prefix,
/// and a full one still fits in a datagram.
const MARK: u8 = 0x80;

/// The packets to and from one peer, for a transport to carry unreliably.
///
/// The renet and replicon plugins do this. For another transport, spawn a [`Viewer`](crate::Viewer) for each client on
/// the server, and one [`ServerConnection`](crate::ServerConnection) on a client. Then [`deliver`](Self::deliver) in
/// [`ReceivePackets`](crate::ForerunSystems::ReceivePackets), and [`drain_outgoing`](Self::drain_outgoing) in
/// [`SendPackets`](crate::ForerunSystems::SendPackets). Despawn the entity when the connection ends.
#[derive(Component, Debug, Default)]
pub struct Connection {
    pub(crate) incoming: Vec<Vec<u8>>,
    outgoing: Vec<Vec<u8>>,
    has_mismatched: bool,
}

impl Connection {
    /// Hands over a packet that has arrived.
    pub fn deliver(&mut self, packet: impl Into<Vec<u8>>) {
        self.incoming.push(packet.into());
    }

    /// Takes the packets to send.
    pub fn drain_outgoing(&mut self) -> impl Iterator<Item = Vec<u8>> {
        self.outgoing.drain(..)
    }

    pub(crate) fn send(&mut self, purpose: Purpose, body: &[u8]) {
        self.outgoing.push(match purpose {
            Purpose::Updates => body.to_vec(),
            _ => [&[MARK, purpose as u8], body].concat(),
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Updates,
    Ack,
    /// Tracked points on the way up, and their echo on the way down.
    Tracking,
    /// The game's own bytes, on the way up.
    Input,
}

impl Purpose {
    /// Splits a packet into its purpose and body. A packet with an unknown prefix is treated as updates, and the
    /// receiver refuses it.
    pub fn of(packet: &[u8]) -> (Self, &[u8]) {
        match packet {
            [MARK, purpose, body @ ..] if *purpose == Self::Ack as u8 => (Self::Ack, body),
            [MARK, purpose, body @ ..] if *purpose == Self::Tracking as u8 => (Self::Tracking, body),
            [MARK, purpose, body @ ..] if *purpose == Self::Input as u8 => (Self::Input, body),
            _ => (Self::Updates, packet),
        }
    }
}

/// A packet was refused, and nothing in it was applied.
///
/// Only [`PacketError::ConfigMismatch`] and [`PacketError::UnknownVersion`] call for a disconnect. They are also logged.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PacketRefused {
    /// The [`Viewer`](crate::Viewer) or [`ServerConnection`](crate::ServerConnection) that it came on.
    pub connection: Entity,
    /// Why.
    pub error: PacketError,
}

#[derive(SystemParam)]
pub(crate) struct Refusals<'w>(MessageWriter<'w, PacketRefused>);

impl Refusals<'_> {
    pub fn check(&mut self, entity: Entity, connection: &mut Connection, outcome: Result<(), PacketError>) {
        let Err(error) = outcome else { return };
        let is_mismatch = matches!(error, PacketError::ConfigMismatch | PacketError::UnknownVersion(_));
        if is_mismatch && !std::mem::replace(&mut connection.has_mismatched, true) {
            log::error!("nothing can be replicated from connection {entity}: {error}");
        }
        self.0.write(PacketRefused { connection: entity, error });
    }
}
