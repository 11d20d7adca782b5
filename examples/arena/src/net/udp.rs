//! Carries renet's packets over UDP, with netcode's handshake and encryption.
//!
//! It does what `renet_netcode` does, except that the packets of one flush share a datagram. renet adds a packet of its
//! own to every flush, and the headers of a second datagram would be a sixth of the download and a third of the upload.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use renet::{RenetClient, RenetServer};
use renetcode::{
    ClientAuthentication, NETCODE_MAX_PACKET_BYTES, NETCODE_MAX_PAYLOAD_BYTES, NetcodeClient, NetcodeServer,
    ServerAuthentication, ServerConfig, ServerResult,
};

const PROTOCOL: u64 = u64::from_be_bytes(*b"arena v2");
pub const MAX_CLIENTS: usize = 128;

/// As few payloads as hold the packets, each after its length.
pub fn join(packets: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut payloads: Vec<Vec<u8>> = Vec::new();
    for packet in packets {
        let framed = [&(packet.len() as u16).to_le_bytes(), &packet[..]].concat();
        match payloads.last_mut().filter(|last| last.len() + framed.len() <= NETCODE_MAX_PAYLOAD_BYTES) {
            Some(last) => last.extend(framed),
            None => payloads.push(framed),
        }
    }
    payloads
}

/// Undoes [`join`], as far as the lengths make sense.
pub fn split(mut payload: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = u16::from_le_bytes(*payload.split_off(..2)?.as_array()?);
        payload.split_off(..usize::from(length))
    })
}

/// On either end, a datagram that the socket fails to send or to receive is merely lost.
pub struct ServerTransport {
    socket: UdpSocket,
    netcode: NetcodeServer,
}

impl ServerTransport {
    pub fn listen(address: SocketAddr) -> Result<Self> {
        let socket = UdpSocket::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        socket.set_nonblocking(true)?;
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: SystemTime::UNIX_EPOCH.elapsed()?,
            max_clients: MAX_CLIENTS,
            protocol_id: PROTOCOL,
            public_addresses: vec![socket.local_addr()?],
            // A released game uses `Secure`: forerun leaves authentication and encryption to the transport.
            authentication: ServerAuthentication::Unsecure,
        });
        Ok(Self { socket, netcode })
    }

    pub fn address(&self) -> SocketAddr {
        self.netcode.addresses()[0]
    }

    pub fn update(&mut self, elapsed: Duration, renet: &mut RenetServer) {
        let (Self { socket, netcode }, mut buffer) = (self, [0; NETCODE_MAX_PACKET_BYTES]);
        renet.update(elapsed);
        netcode.update(elapsed);
        while let Ok((length, from)) = socket.recv_from(&mut buffer) {
            obey(netcode.process_packet(from, &mut buffer[..length]), socket, renet);
        }
        for client in netcode.clients_id() {
            let step =
                if renet.is_connected(client) { NetcodeServer::update_client } else { NetcodeServer::disconnect };
            obey(step(netcode, client), socket, renet);
        }
    }

    pub fn flush(&mut self, renet: &mut RenetServer) -> Result<()> {
        for client in renet.clients_id() {
            for payload in join(renet.get_packets_to_send(client)?) {
                let (address, datagram) = self.netcode.generate_payload_packet(client, &payload)?;
                _ = self.socket.send_to(datagram, address);
            }
        }
        Ok(())
    }
}

fn obey(result: ServerResult<'_, '_>, socket: &UdpSocket, renet: &mut RenetServer) {
    match result {
        ServerResult::None => {}
        ServerResult::PacketToSend { addr, payload } => _ = socket.send_to(payload, addr),
        ServerResult::Payload { client_id, payload } => {
            split(payload).for_each(|packet| _ = renet.process_packet_from(packet, client_id));
        }
        ServerResult::ClientConnected { client_id, addr, payload, .. } => {
            renet.add_connection(client_id);
            _ = socket.send_to(payload, addr);
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            renet.remove_connection(client_id);
            _ = payload.map(|payload| socket.send_to(payload, addr));
        }
    }
}

pub struct ClientTransport {
    socket: UdpSocket,
    netcode: NetcodeClient,
}

impl ClientTransport {
    pub fn connect(server_addr: SocketAddr, client_id: u64) -> Result<Self> {
        let local = match server_addr {
            _ if server_addr.ip().is_loopback() => server_addr.ip(),
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.connect(server_addr).with_context(|| format!("cannot reach {server_addr}"))?;
        socket.set_nonblocking(true)?;
        let identity =
            ClientAuthentication::Unsecure { protocol_id: PROTOCOL, client_id, server_addr, user_data: None };
        Ok(Self { socket, netcode: NetcodeClient::new(SystemTime::UNIX_EPOCH.elapsed()?, identity)? })
    }

    /// Fails once the connection has.
    pub fn update(&mut self, elapsed: Duration, renet: &mut RenetClient) -> Result<()> {
        let (Self { socket, netcode }, mut buffer) = (self, [0; NETCODE_MAX_PACKET_BYTES]);
        renet.update(elapsed);
        while let Ok(length) = socket.recv(&mut buffer) {
            let payload = netcode.process_packet(&mut buffer[..length]).unwrap_or_default();
            split(payload).for_each(|packet| renet.process_packet(packet));
        }
        _ = netcode.update(elapsed).map(|(datagram, _)| socket.send(datagram));
        match (netcode.disconnect_reason(), renet.disconnect_reason()) {
            (Some(reason), _) => bail!("no connection to {}: {reason}", netcode.server_addr()),
            (_, Some(reason)) => bail!("no connection to {}: {reason}", netcode.server_addr()),
            _ if netcode.is_connected() => renet.set_connected(),
            _ => {}
        }
        Ok(())
    }

    pub fn flush(&mut self, renet: &mut RenetClient) -> Result<()> {
        for payload in join(if renet.is_connected() { renet.get_packets_to_send() } else { Vec::new() }) {
            _ = self.socket.send(self.netcode.generate_payload_packet(&payload)?.1);
        }
        Ok(())
    }

    pub fn disconnect(mut self) {
        _ = self.netcode.disconnect().map(|(_, datagram)| self.socket.send(datagram));
    }
}

#[test]
fn packets_share_a_payload_while_they_fit_and_come_apart_again() {
    let packets = vec![vec![1; 900], vec![], vec![2; 300], vec![3; 1200], vec![4; 9]];
    let payloads = join(packets.clone());
    assert_eq!(Vec::from_iter(payloads.iter().map(Vec::len)), [1206, 1213]);
    assert!(payloads.iter().flat_map(|payload| split(payload)).eq(packets.iter().map(Vec::as_slice)));
    assert_eq!(split(&payloads[1][..1210]).count(), 1);
}
