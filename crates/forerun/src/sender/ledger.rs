//! Which of an entity's updates one viewer was sent, and when it acknowledged them.

use super::stream::{Acknowledged, Serial};
use super::wrapping_millis::WrappingMillis;
use crate::values::Time;

/// The mask's last bit stands for every update from there back.
const OLDEST_BIT: u32 = u32::BITS - 1;
/// After this many losses in a row the receiver may lack the baseline, so the history starts again with a whole update.
pub(super) const MOST_LOSSES: u8 = 4;
const GAP_UNIT_MS: i32 = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Ledger {
    /// The newest update sent. Bit `n` of the mask says that the one `n` before it was sent.
    sent: Option<Serial>,
    sent_mask: u32,
    /// The newest update acknowledged, and when that was learned, on the game clock.
    baseline: Option<(Serial, WrappingMillis)>,
    /// Bit `n` says that the update `n + 1` before it was acknowledged too.
    history: u16,
    /// The few baselines before it, newest first. With fewer, lag compensation would have to accept metres more of
    /// offset.
    earlier: [Step; 4],
    /// At least the number of updates sent after the baseline.
    pub unanswered: u8,
    /// Updates after the baseline that were lost, or else came too late to be reported.
    pub losses: u8,
}

/// From one baseline back to the one before. The time is rounded down, so that none is dated too early.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    /// Zero if the one before is not known.
    serials: u8,
    gap: u8,
}

impl Ledger {
    pub fn newest_sent(&self) -> Option<Serial> {
        self.sent
    }

    pub fn held(&self) -> Option<Serial> {
        self.baseline.map(|(serial, _)| serial)
    }

    pub fn acknowledged(&self) -> Option<Acknowledged> {
        self.held().map(|newest| Acknowledged { newest, earlier: self.history })
    }

    /// The newest update acknowledged, and when, on the game clock that now reads `game_time`.
    pub fn baseline(&self, game_time: Time) -> Option<(Serial, Time)> {
        self.baseline.map(|(serial, acknowledged)| (serial, acknowledged.time(game_time)))
    }

    /// Exact for the newest 31 updates. An older one counts as sent if any so old was.
    pub fn was_sent(&self, serial: Serial) -> bool {
        self.back_to(serial).is_some_and(|back| self.sent_mask >> back.min(OLDEST_BIT) & 1 == 1)
    }

    /// The first later update that is known to have reached the viewer, and by when on the game clock.
    pub fn successor(&self, serial: Serial, game_time: Time) -> Option<(Serial, Time)> {
        let mut steps = self.earlier.iter().take_while(|step| step.serials > 0);
        let baselines = std::iter::successors(self.baseline(game_time), |&(later, time)| {
            let step = steps.next()?;
            let earlier = Serial::new(later.get() - u32::from(step.serials))?;
            Some((earlier, time.plus_micros(-1000 * i64::from(GAP_UNIT_MS * i32::from(step.gap)))))
        });
        baselines.take_while(|&(later, _)| later > serial).last()
    }

    /// Takes an update that is later than any sent so far.
    pub fn note_sent(&mut self, serial: Serial) {
        let step = self.sent.map_or(0, |sent| serial.get() - sent.get()).min(OLDEST_BIT);
        let shifted = u64::from(self.sent_mask) << step;
        self.sent_mask = shifted as u32 | u32::from(shifted >> OLDEST_BIT != 0) << OLDEST_BIT | 1;
        (self.sent, self.unanswered) = (Some(serial), self.unanswered.saturating_add(1));
    }

    /// Takes an update that is later than the baseline.
    pub fn note_arrived(&mut self, serial: Serial, game_time: WrappingMillis) {
        let step = self.baseline.map_or_else(Step::default, |(held, acknowledged)| Step {
            serials: (serial.get() - held.get()).try_into().unwrap_or(0),
            gap: (game_time.millis_since(acknowledged) / GAP_UNIT_MS).clamp(0, u8::MAX.into()) as u8,
        });
        let [first, second, third, _] = self.earlier;
        let is_sure = self.losses < MOST_LOSSES && step.serials > 0;
        self.history = if is_sure { (self.history << 1 | 1).unbounded_shl(u32::from(step.serials) - 1) } else { 0 };
        (self.baseline, self.earlier) = (Some((serial, game_time)), [step, first, second, third]);
        self.losses = 0;
        if let Some(back) = self.back_to(serial).filter(|&back| back <= OLDEST_BIT) {
            self.unanswered = (self.sent_mask & ((1 << back) - 1)).count_ones() as u8;
        }
    }

    fn back_to(&self, serial: Serial) -> Option<u32> {
        self.sent?.get().checked_sub(serial.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn serial(number: u32) -> Serial {
        Serial::new(number).unwrap()
    }

    #[test]
    fn knows_what_was_lately_sent_and_gives_the_rest_the_benefit_of_the_doubt() {
        let mut ledger = Ledger::default();
        [10, 12, 30].into_iter().for_each(|number| ledger.note_sent(serial(number)));
        let sent = |ledger: &Ledger| (1..200).filter(|&number| ledger.was_sent(serial(number))).collect::<Vec<_>>();
        assert_eq!(sent(&ledger), [10, 12, 30]);
        ledger.note_sent(serial(100));
        assert_eq!(sent(&ledger), (1..=69).chain([100]).collect::<Vec<_>>());
    }

    #[test]
    fn never_dates_an_acknowledgement_too_early() {
        let (mut ledger, times_ms) = (Ledger::default(), [0, 37, 5000, 5101, 5150]);
        for (number, time_ms) in (1..).zip(times_ms) {
            ledger.note_sent(serial(2 * number));
            ledger.note_arrived(serial(2 * number), WrappingMillis::of(Time::from_millis(time_ms)));
        }
        let successor = |number| ledger.successor(serial(number), Time::from_millis(6000));
        for (number, time_ms) in (1..).zip(times_ms) {
            let (found, time) = successor(2 * number - 1).unwrap();
            let latest_ms = if time_ms < 5000 { 5000 } else { time_ms + 16 };
            assert!(found == serial(2 * number) && (time_ms..latest_ms).contains(&time.nearest_millis()));
        }
        assert_eq!(successor(10), None);
    }
}
