//! Leaves the gaps that netcode needs to finish its handshake.

use forerun::Time;

const PERIOD_S: f64 = 1.0;
const PAUSE_S: f64 = 0.35;

/// The time before a new client answers.
///
/// Netcode repeats the last packet of its handshake only after 250 ms of sending nothing, so if that packet is lost, a
/// steady stream keeps the client from ever connecting. It is therefore sent nothing in the last part of each period.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Greeting(Option<Time>);

impl Greeting {
    /// The first call starts the first period.
    pub fn is_pausing(&mut self, now: Time) -> bool {
        now.secs_since(*self.0.get_or_insert(now)) % PERIOD_S > PERIOD_S - PAUSE_S
    }
}
