//! What the example server and client agree on.

use std::time::{Duration, Instant, SystemTime};

use forerun::{Config, ConfigError, Kind, Time};

pub const PROTOCOL: u64 = u64::from_be_bytes(*b"forerun1");
pub const CHANNEL: u8 = 3;
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:5000";

pub const CAR: Kind = Kind::named("car");
pub const DOG: Kind = Kind::named("dog");
/// The one input that a client has. A dog follows its player only after hearing it.
pub const WHISTLE: &[u8] = &[1];

const FRAME: Duration = Duration::from_micros(16_667);
const TICK: Duration = Duration::from_millis(33);

pub fn channels() -> renet::ConnectionConfig {
    let mut channels = renet::ConnectionConfig::default();
    channels.server_channels_config.push(forerun_renet::channel(CHANNEL));
    channels.client_channels_config.push(forerun_renet::channel(CHANNEL));
    channels
}

/// From the server, and from a client. A game would give both its profile. renet's netcode authenticates each datagram,
/// so forerun needs no checksum.
pub fn configs() -> Result<(Config, Config), ConfigError> {
    let builder = Config::builder().without_checksum();
    Ok((builder.clone().build()?, builder.max_entities(16).build()?))
}

pub fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Moves over the ground towards `goal`, and gives the distance left.
pub fn approach(position: &mut [f64; 3], goal: [f64; 3], metres: f64) -> f64 {
    let distance = (goal[0] - position[0]).hypot(goal[2] - position[2]);
    let share = if distance > metres { metres / distance } else { 1.0 };
    *position = std::array::from_fn(|axis| position[axis] + (goal[axis] - position[axis]) * share);
    distance * (1.0 - share)
}

/// Paces a loop at 60 frames and 30 network ticks a second.
pub struct Frames {
    start: Instant,
    last: Duration,
    last_tick: Duration,
}

pub struct Frame {
    pub now: Time,
    pub elapsed: Duration,
    pub is_tick: bool,
}

impl Frames {
    pub fn start() -> Self {
        Self { start: Instant::now(), last: Duration::ZERO, last_tick: Duration::ZERO }
    }

    pub fn wait(&mut self) -> Frame {
        std::thread::sleep((self.last + FRAME).saturating_sub(self.start.elapsed()));
        let time = self.start.elapsed();
        let is_tick = time >= self.last_tick + TICK;
        if is_tick {
            self.last_tick = time;
        }
        Frame { now: Time::ZERO + time, elapsed: time - std::mem::replace(&mut self.last, time), is_tick }
    }
}
