//! Why a forecaster or its input was refused.

use std::time::Duration;

use super::method::{MAX_LAGRANGE_SAMPLES, MAX_SAMPLES};
use super::{MAX_HORIZON, MAX_POINTS, Method};
use crate::values::StateError;

/// Why a setting, a sample or a request was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ForecastError {
    /// There must be from 1 to [`MAX_POINTS`] points.
    #[error("{0} tracked points were asked for, but there must be from 1 to {MAX_POINTS}")]
    PointCount(usize),
    /// The index is not below the number of points.
    #[error("there is no tracked point {0}")]
    UnknownPoint(usize),
    /// The sample is not finite or is out of range.
    #[error("tracked point {point}: {reason}")]
    BadSample {
        /// The point's index.
        point: usize,
        /// What is wrong.
        reason: StateError,
    },
    /// The sample is no later than one that this point already has.
    #[error("tracked point {0} already has a sample at that time or later")]
    OutOfOrder(usize),
    /// The horizon is past [`MAX_HORIZON`].
    #[error(
        "a horizon of {} s is past the limit of {} s for tracked points",
        .0.as_secs_f64(),
        MAX_HORIZON.as_secs_f64()
    )]
    Horizon(Duration),
    /// No method has this name.
    #[error("there is no forecasting method `{0}`; the methods are {names}", names = Method::NAMES.join(", "))]
    UnknownMethod(String),
    /// The method's settings are out of range.
    #[error(
        "the settings of `{0}` are out of range: regression takes an order from 1 to 3 and from order + 1 to \
         {MAX_SAMPLES} samples, Lagrange from 2 to {MAX_LAGRANGE_SAMPLES}, and One Euro a positive cutoff and beta"
    )]
    BadMethod(Method),
    /// The method needs a network that the profile lacks, or there is no profile.
    #[error("`{0}` needs a profile in which it was fitted to tracked points")]
    NotFitted(Method),
    /// A tolerance is out of range.
    #[error("a tolerance of tracked input is {0}, but must be from 0.0001 to 1")]
    Tolerance(f32),
    /// The bone between these points closes a loop.
    #[error("the bone from point {0} to point {1} closes a loop")]
    BoneLoop(usize, usize),
}

/// Why a packet of tracked input was refused. Nothing in it took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// It is cut short, damaged, or not tracked input.
    #[error("the packet is not valid tracked input")]
    Malformed,
    /// The two ends disagree on the number of points.
    #[error("the packet is for {sent} tracked points, but the forecaster has {expected}")]
    PointCount {
        /// The sender's number.
        sent: usize,
        /// The forecaster's number.
        expected: usize,
    },
    /// Its time is over a second away from that of the packets around it.
    #[error("the packet's time is over a second out of step")]
    OutOfStep,
}
