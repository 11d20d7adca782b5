//! Forecasts tracked points (heads, controllers, hand joints), so that a server can simulate with where they will be.
//!
//! This is Predictive Simulation (Gutmann and Konagaya). A [`Forecaster`] takes timestamped samples and gives poses up
//! to [`MAX_HORIZON`] ahead, on a server or on a client. [`InputSender`] and [`InputReceiver`] carry the samples from
//! one to the other and measure the round trip.
//!
//! ```
//! use std::time::Duration;
//! use forerun::forecast::Forecaster;
//! use forerun::{State, Time};
//!
//! let mut forecaster = Forecaster::builder(1).build()?;
//! for frame in 0..=50 {
//!     let now = Time::from_millis(10 * frame);
//!     forecaster.observe(now, [(0, State::at([now.as_secs(), 1.2, 0.0]))])?;
//! }
//! let forecasts = forecaster.forecast(Time::from_millis(500), Duration::from_millis(40))?;
//! assert!(forecasts[0].is_some_and(|hand| (hand.position[0] - 0.54).abs() < 1e-3));
//! # Ok::<(), forerun::forecast::ForecastError>(())
//! ```

mod adaptation;
pub(crate) mod builder;
mod error;
pub(crate) mod features;
mod filter;
mod filter_bank;
mod forecaster;
mod history;
mod input;
mod knot_forecasts;
pub(crate) mod learned;
mod least_squares;
mod method;
pub(crate) mod model;
mod one_euro;
mod pivot;
mod radius;
pub(crate) mod recurrent;
mod regression;
mod skeleton;
mod slew;
mod stabilisation;
pub(crate) mod tracked_points;

use std::time::Duration;

pub use builder::ForecasterBuilder;
pub use error::{ForecastError, InputError};
pub use forecaster::{Forecast, Forecaster};
pub use input::{Echo, InputReceiver, InputSender};
pub use method::Method;

/// The most points that one forecaster tracks.
pub const MAX_POINTS: usize = 256;
/// The furthest that a forecaster looks ahead.
pub const MAX_HORIZON: Duration = Duration::from_millis(250);
