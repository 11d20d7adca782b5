//! The bytes that a transport carries, and how the kinds of packet share one channel.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use forerun::{Kind, Mismatch, PacketError};

use crate::ReplicateTransform;

/// The prefix of every packet other than updates. No update packet starts with this byte, so updates need no prefix,
/// and a full one still fits in a datagram.
const MARK: u8 = 0x80;
/// A peer cannot fill the log with more mismatches than this.
const MOST_LOGGED: usize = 16;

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
    logged: Vec<Option<Mismatch>>,
    lacks_profile: bool,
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

    /// Says whether the lack is new.
    pub(crate) fn note_profile(&mut self, is_lacking: bool) -> bool {
        !std::mem::replace(&mut self.lacks_profile, is_lacking) && is_lacking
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
/// Only [`PacketError::ConfigMismatch`] and [`PacketError::UnknownVersion`] call for a disconnect, and a mismatch of
/// one kind leaves the others playing. They are also logged.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PacketRefused {
    /// The [`Viewer`](crate::Viewer) or [`ServerConnection`](crate::ServerConnection) that it came on.
    pub connection: Entity,
    /// Why.
    pub error: PacketError,
    /// For a mismatch of the two ends' configs, the kind and the setting. Both ends get it.
    pub mismatch: Option<Mismatch>,
}

/// The client lacks the server's profile, and is being served without one, which costs more bytes. Both ends get this.
///
/// Send it the profile on a reliable channel, for [`ForerunClient::set_profile`](crate::ForerunClient::set_profile).
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileLacking {
    /// The [`Viewer`](crate::Viewer), or on the client the [`ServerConnection`](crate::ServerConnection).
    pub connection: Entity,
}

#[derive(SystemParam)]
pub(crate) struct Refusals<'w, 's> {
    messages: MessageWriter<'w, PacketRefused>,
    markers: Query<'w, 's, &'static ReplicateTransform>,
}

impl Refusals<'_, '_> {
    /// `mismatch` is the last that the packet's reader has found.
    pub fn check(
        &mut self,
        (entity, connection): (Entity, &mut Connection),
        outcome: Result<(), PacketError>,
        mismatch: Option<&Mismatch>,
    ) {
        let Err(error) = outcome else { return };
        let mismatch = mismatch.filter(|_| error == PacketError::ConfigMismatch).map(|found| self.named(found));
        let is_mismatch = matches!(error, PacketError::ConfigMismatch | PacketError::UnknownVersion(_));
        if is_mismatch && connection.logged.len() < MOST_LOGGED && !connection.logged.contains(&mismatch) {
            connection.logged.push(mismatch.clone());
            match &mismatch {
                Some(mismatch) => log::error!("on connection {entity}, {mismatch}"),
                None => log::error!("nothing can be replicated from connection {entity}: {error}"),
            }
        }
        self.messages.write(PacketRefused { connection: entity, error, mismatch });
    }

    /// A server knows a kind's name from its entities, even if the config has only the hash.
    fn named(&self, mismatch: &Mismatch) -> Mismatch {
        let (mut named, mut names) = (mismatch.clone(), self.markers.iter().map(ReplicateTransform::kind_name));
        if let (Some(kind), None) = (mismatch.kind, &mismatch.name) {
            named.name = names.find(|name| Kind::named(name) == kind).map(str::to_owned);
        }
        named
    }
}
