//! One timer for each link: either when to resend, or since when it has waited to be sent. It never needs both.

use super::wrapping_millis::WrappingMillis;

const UNANSWERED: u16 = 1;
const WAITING: u16 = 2;
const FLAGS: u16 = UNANSWERED | WAITING;
/// No resend is put off for this long, so a time that is further ahead has wrapped.
const LONGEST_TIMEOUT_MS: i16 = 10_000;
/// A wait stops growing here, well before it would wrap.
const LONGEST_WAIT_MS: u16 = 20_000;

/// The low bits of a time in milliseconds, with two flags in place of the lowest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Timer(u16);

impl Timer {
    pub fn repeat_at(time: WrappingMillis) -> Self {
        Self(time.0 as u16 & !FLAGS | UNANSWERED)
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
        self.is_unanswered() & !(-LONGEST_TIMEOUT_MS..0).contains(&(self.millis_past(now) as i16))
    }

    pub fn waited_ms(self, now: WrappingMillis) -> u16 {
        if self.is_waiting() { self.millis_past(now) & !FLAGS } else { 0 }
    }

    pub fn wait(&mut self, now: WrappingMillis) {
        let since = (now.0 as u16).wrapping_sub(self.waited_ms(now).min(LONGEST_WAIT_MS));
        self.0 = since & !FLAGS | WAITING | self.0 & UNANSWERED;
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

    fn millis_past(self, now: WrappingMillis) -> u16 {
        (now.0 as u16).wrapping_sub(self.0 & !FLAGS)
    }
}
