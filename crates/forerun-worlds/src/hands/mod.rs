//! Tracked hands in a field of particles: the world of the Predictive Simulation paper.
//!
//! A [`Player`] gestures with two hands of 25 joints each. [`fill`] turns a hand's joints into the particles that push
//! the [`Particles`]. [`Hands`] records players as a tracker would see them.
//!
//! ```
//! use std::time::Duration;
//! use forerun_worlds::hands::Hands;
//!
//! let trace = Hands::new().duration(Duration::from_secs(2)).seed(7).simulate()?;
//! assert_eq!(trace.tracks.len(), 50);
//! # Ok::<(), forerun_worlds::RangeError>(())
//! ```

mod hand;
mod particles;
mod player;
mod recording;

pub use hand::{JOINTS, PARTICLES_PER_HAND, bones, fill, open_hand, point_name};
pub use particles::{Particle, Particles};
pub use player::{POINTS, Player};
pub use recording::Hands;
