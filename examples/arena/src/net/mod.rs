//! The game over forerun and renet. Only `udp` and `clock` touch the machine, so tests run the rest in virtual time.

mod client;
mod clock;
mod commands;
mod kill_cam;
mod prediction;
mod server;
pub mod settings;
pub mod udp;

pub use client::GameClient;
pub use clock::Clock;
pub use commands::{Command, CommandQueue};
pub use kill_cam::{KillCam, Viewing};
pub use prediction::LocalPlayer;
pub use server::GameServer;
