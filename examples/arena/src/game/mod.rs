//! The rules, and bots that play by them. They take fixed steps, and know nothing of the network.

mod body;
mod bot;
mod scene;
mod world;

use forerun::Time;

pub use body::{Body, Input};
pub use bot::Bot;
pub use scene::{Block, Scene, WALLS};
pub use world::{Player, Thing, World};

pub const STEPS_PER_SECOND: u32 = 60;
const STEP_S: f32 = 1.0 / STEPS_PER_SECOND as f32;

/// When a step is due.
pub fn step_time(step: u32) -> Time {
    Time::from_secs(f64::from(step) / f64::from(STEPS_PER_SECOND))
}

/// The kinds of entity.
pub const PLAYER: &str = "player";
pub const TRUCK: &str = "truck";
pub const ROCKET: &str = "rocket";
pub const DOOR: &str = "door";

/// The channels that each kind has, in the order of [`Thing::channels`].
pub fn channels(kind: &str) -> &'static [(&'static str, forerun::Channel)] {
    use forerun::Channel::{Angle, Flag, Integer, Pulse};
    match kind {
        PLAYER => {
            &[("aim", Angle(0.01)), ("weapon", Integer), ("health", Integer), ("killer", Integer), ("fired", Pulse)]
        }
        DOOR => &[("open", Flag)],
        _ => &[],
    }
}
