//! When a link's news must be repeated, or since when it has waited for its turn. It never needs both.

use super::moment::Moment;

const UNANSWERED: u32 = 1;
const WAITING: u32 = 2;

/// Two flags, below the low bits of a [`Moment`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timer(u32);

impl Timer {
    pub fn repeat_at(moment: Moment) -> Self {
        Self(moment.0 << 2 | UNANSWERED)
    }

    pub fn is_unanswered(self) -> bool {
        self.0 & UNANSWERED != 0
    }

    pub fn is_waiting(self) -> bool {
        self.0 & WAITING != 0
    }

    /// What is unanswered and waiting has waited since it was overdue, or else has newer news.
    pub fn is_overdue(self, now: Moment) -> bool {
        self.is_unanswered() & (self.millis_until(now) >= 0)
    }

    pub fn waited_ms(self, now: Moment) -> u32 {
        if self.is_waiting() { self.millis_until(now).max(0).unsigned_abs() } else { 0 }
    }

    pub fn wait(&mut self, now: Moment) {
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

    pub fn note_lost(&mut self, now: Moment) {
        if self.is_unanswered() && !self.is_waiting() {
            *self = Self::repeat_at(now);
        }
    }

    fn millis_until(self, now: Moment) -> i32 {
        (now.0 << 2).wrapping_sub(self.0 & !(UNANSWERED | WAITING)) as i32 >> 2
    }
}
