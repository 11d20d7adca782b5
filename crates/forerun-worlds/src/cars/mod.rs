//! Cars on rapier's ray-cast vehicle, with tyres that slip and drivers who behave like people.
//!
//! [`Cars`] is free driving on an open field. [`Launches`] are short trials that end in a collision.
//!
//! ```
//! use std::time::Duration;
//! use forerun_worlds::cars::Cars;
//!
//! let drive = Cars::new().cars(2).duration(Duration::from_secs(5)).seed(7).simulate()?;
//! assert_eq!(drive.trace.tracks.len(), 2);
//! # Ok::<(), forerun_worlds::cars::CarsError>(())
//! ```

mod driver;
mod field;
mod launches;
mod vehicle;
mod world;

use forerun_trace::Trace;

pub use field::Cars;
pub use launches::{Launches, Target};
pub use vehicle::Vehicle;

/// What a simulation recorded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drive {
    /// Every car's pose, velocities and inputs (`steer`, `throttle`, `handbrake`).
    pub trace: Trace,
    /// A row for each physics step in which a car's body was pushed by a cylinder or another car, under the car's
    /// name. The position is the contact point, and the velocity columns hold the unit normal, towards the car.
    pub contacts: Trace,
    /// The static obstacles.
    pub cylinders: Vec<Cylinder>,
}

/// An upright cylinder that stands on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cylinder {
    /// The centre of its foot.
    pub base: [f64; 3],
    /// Metres.
    pub radius: f32,
    /// Metres.
    pub height: f32,
}

/// Why a simulation was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CarsError {
    /// A setting is outside its limits.
    #[error(transparent)]
    OutOfRange(#[from] crate::RangeError),
    /// No [`Vehicle`] has this name.
    #[error("there is no vehicle called {0:?}: choose hatchback, sports or truck")]
    UnknownVehicle(String),
}
