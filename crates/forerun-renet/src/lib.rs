//! Carries forerun's packets over one unreliable [renet] channel, on any of renet's transports.
//!
//! Each end has a [`Sender`](forerun::Sender) and a [`Receiver`](forerun::Receiver), so clients can send what they
//! own. Each direction has its own [`Config`](forerun::Config): `down` from the server, and `up` from a client. The
//! game keeps its `RenetServer` or `RenetClient`, and its other channels.
//!
//! ```
//! use forerun::{Config, EntityId, Kind, State, Time};
//! use forerun_renet::{Client, Server};
//!
//! const CHANNEL: u8 = 3;
//! let mut channels = renet::ConnectionConfig::default();
//! channels.server_channels_config.push(forerun_renet::channel(CHANNEL));
//! channels.client_channels_config.push(forerun_renet::channel(CHANNEL));
//! let mut renet_server = renet::RenetServer::new(channels);
//! let mut renet_client = renet_server.new_local_client(1);
//!
//! let (down, up) = (Config::default(), Config::builder().max_entities(16).build()?);
//! let (mut server, mut client) = (Server::new(CHANNEL, &down, &up), Client::new(CHANNEL, &down, &up));
//! let now = Time::ZERO;
//!
//! while let Some(event) = renet_server.get_event() {
//!     server.handle_event(&event);
//! }
//! server.receive(now, &mut renet_server);
//! server.sender_mut().spawn(now, EntityId(7), Kind::UNNAMED, &State::at([1.0, 0.0, 2.0]))?;
//! server.tick(now, &mut renet_server);
//!
//! renet_server.process_local_client(1, &mut renet_client)?;
//!
//! client.receive(now, &mut renet_client);
//! client.receiver_mut().advance(now);
//! assert!(client.receiver().pose(EntityId(7)).is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod greeting;
mod message;
mod server;

pub use client::Client;
pub use greeting::Greeting;
pub use server::Server;

/// The channel to add, under one id, to both lists of a [`renet::ConnectionConfig`].
///
/// renet panics on a channel that it was not given. It also drops whatever a tick holds beyond its
/// `available_bytes_per_tick`, so give a client that sees thousands of entities a
/// [budget](forerun::Sender::set_budget).
pub fn channel(id: u8) -> renet::ChannelConfig {
    // More than renet sends in several ticks, so only a flood fills it.
    renet::ChannelConfig { channel_id: id, max_memory_usage_bytes: 1 << 20, send_type: renet::SendType::Unreliable }
}
