//! Guesses where a rig's joints are going, for viewers that draw sooner than a sample could reach them.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use crate::values::{State, Time};

/// The bounds keep the traits that `Sender` promises.
pub(crate) trait Lookahead: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Takes a valid state.
    fn observe(&mut self, time: Time, joint: usize, state: &State);

    /// Calls `visit` with each joint that it has seen, as it is expected to be `ahead` of `now`.
    fn look(&mut self, now: Time, ahead: Duration, visit: &mut dyn FnMut(usize, &State));

    /// Forgets the states so far.
    fn reset(&mut self);
}
