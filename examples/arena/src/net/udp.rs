//! Real sockets and a real clock.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use forerun::Time;
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication, ServerConfig,
};

use crate::game::step_time;

const PROTOCOL: u64 = u64::from_be_bytes(*b"arena v1");
pub const MAX_CLIENTS: usize = 128;

pub fn listen(address: SocketAddr) -> Result<NetcodeServerTransport> {
    let socket = UdpSocket::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let settings = ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed()?,
        max_clients: MAX_CLIENTS,
        protocol_id: PROTOCOL,
        public_addresses: vec![socket.local_addr()?],
        // A released game uses `Secure`: forerun leaves authentication and encryption to the transport.
        authentication: ServerAuthentication::Unsecure,
    };
    Ok(NetcodeServerTransport::new(settings, socket)?)
}

pub fn connect(server_addr: SocketAddr, client_id: u64) -> Result<NetcodeClientTransport> {
    let local = match server_addr {
        _ if server_addr.ip().is_loopback() => server_addr.ip(),
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let identity = ClientAuthentication::Unsecure { protocol_id: PROTOCOL, client_id, server_addr, user_data: None };
    Ok(NetcodeClientTransport::new(SystemTime::UNIX_EPOCH.elapsed()?, identity, UdpSocket::bind((local, 0))?)?)
}

/// Paces a loop at the game's steps. After a stall, the steps that are owed follow at once.
pub struct Clock {
    start: Instant,
    steps: u32,
    last: Duration,
}

impl Clock {
    pub fn starting_at(start: Instant) -> Self {
        Self { start, steps: 0, last: Duration::ZERO }
    }

    pub fn now(&self) -> Time {
        Time::ZERO + self.start.elapsed()
    }

    /// Sleeps until the next step. Returns when that was due, and how long it is since the last.
    pub fn wait(&mut self) -> (Time, Duration) {
        self.steps += 1;
        let due = step_time(self.steps);
        std::thread::sleep((self.start + Duration::from_secs_f64(due.as_secs())).duration_since(Instant::now()));
        let before = std::mem::replace(&mut self.last, self.start.elapsed());
        (due, self.last - before)
    }
}
