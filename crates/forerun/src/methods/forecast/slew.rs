//! Follows a time offset gradually, so that the poses drawn from it never jump.

use crate::values::Time;

/// The most that the offset changes, in seconds per second. It is low enough that time still runs forwards when the
/// horizon and the clock offset both change.
const MAX_RATE: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SlewLimiter {
    last: Option<(Time, f64)>,
}

impl SlewLimiter {
    /// Moves towards `target` seconds by as much as the time since the last call allows. The first call goes straight
    /// there.
    pub fn follow(&mut self, now: Time, target: f64) -> f64 {
        let value = self.last.map_or(target, |(then, value)| {
            let most = MAX_RATE * now.secs_since(then).max(0.0);
            value + (target - value).clamp(-most, most)
        });
        self.last = Some((now, value));
        value
    }
}
