//! One timer for each link: either when to resend, or since when it has waited for budget. It never needs both.

use super::wrapping_millis::WrappingMillis;

const UNANSWERED: u32 = 1;
const WAITING: u32 = 2;

/// Two flags, below the low bits of a [`WrappingMillis`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timer(u32);

impl Timer {
    pub fn repeat_at(wrapping_millis: WrappingMillis) -> Self {
        Self(wrapping_millis.0 << 2 | UNANSWERED)
    }

    pub fn is_unanswered(self) -> bool {
        self.0 & UNANSWERED != 0
    }

    pub fn is_waiting(self) -> bool {
        self.0 & WAITING != 0
    }

    /// While it is also waiting, the time is when the wait began. It is then due in any case, as a resend or a newer
    /// update.
    pub fn is_overdue(self, now: WrappingMillis) -> bool {
        self.is_unanswered() & (self.millis_past(now) >= 0)
    }

    pub fn waited_ms(self, now: WrappingMillis) -> u32 {
        if self.is_waiting() { self.millis_past(now).max(0).unsigned_abs() } else { 0 }
    }

    pub fn wait(&mut self, now: WrappingMillis) {
        if !self.is_waiting() {
            self.0 = now.0 << 2 | WAITING | self.0 & UNANSWERED;
        }
    }

    pub fn stop_waiting(&mut self) {
        self.0 &= !WAITING;
    }

    pub fn note_answered(&mut self) {
        self.0 &= !UNANSWERED;
    }

    pub fn note_lost(&mut self, now: WrappingMillis) {
        if self.is_unanswered() && !self.is_waiting() {
            *self = Self::repeat_at(now);
        }
    }

    /// How far `now` is past the time that it holds; negative if that is still to come.
    fn millis_past(self, now: WrappingMillis) -> i32 {
        (now.0 << 2).wrapping_sub(self.0 & !(UNANSWERED | WAITING)) as i32 >> 2
    }
}
