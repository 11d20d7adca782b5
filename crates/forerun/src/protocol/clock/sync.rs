//! The sender's estimate of the offset between its clock and one receiver's.
//!
//! The quickest trip each way had no queueing, so half their difference is the offset if the path is symmetric.
//! Both are measured here, over the same window, so that a change of latency does not move the estimate.

use super::IMPOSSIBLE_US;
use crate::values::Time;

const BUCKETS: usize = 12;
/// A bucket closes after this long if it has enough samples, and after the longer time if it has any.
const BUCKET_US: [i64; 2] = [500_000, 2_000_000];
/// A sample after this long a pause closes its bucket. Otherwise an idle connection's window would be twice as long,
/// and the clocks would drift twice as far within it.
const PAUSE_US: i64 = 1_500_000;
const ENOUGH_SAMPLES: u32 = 6;
/// A smaller change is not worth its bytes.
const WORTH_SENDING_US: i64 = 300;

#[derive(Clone, Debug, Default)]
pub(crate) struct ClockSync {
    /// The least trip up and the least trip down, in each of the last few buckets.
    least: [Option<[i64; 2]>; BUCKETS],
    closed: usize,
    opened: Time,
    samples: u32,
    last_sample: Option<Time>,
    /// The last three estimates. Their median ignores the one in which a change of latency shows in only one direction.
    recent: [i64; 3],
    offset_us: Option<i64>,
}

impl ClockSync {
    /// The sender's clock less the receiver's link clock.
    pub fn offset_us(&self) -> Option<i64> {
        self.offset_us
    }

    /// Whether the estimate is new, and still rests on few samples.
    pub fn is_settling(&self) -> bool {
        self.closed < self.recent.len()
    }

    /// Takes the apparent length of a trip each way, each measured from one clock to the other.
    pub fn sample(&mut self, now: Time, up_us: i64, down_us: i64) {
        // A receiver would refuse every packet with such an offset, and so never send the sample that mends it.
        if up_us.abs_diff(down_us) > Time::MAX.as_micros().unsigned_abs() {
            return;
        }
        if self.offset_us.is_some_and(|offset| (up_us - offset).min(down_us + offset) < -IMPOSSIBLE_US) {
            *self = Self { offset_us: self.offset_us, ..Self::default() };
        }
        if up_us + down_us < -IMPOSSIBLE_US {
            return;
        }
        if self.samples == 0 {
            (self.opened, self.least[self.closed % BUCKETS]) = (now, None);
        }
        self.samples += 1;
        let bucket = self.least[self.closed % BUCKETS].get_or_insert([up_us, down_us]);
        *bucket = [bucket[0].min(up_us), bucket[1].min(down_us)];

        let least = |way: usize| self.least.iter().flatten().map(|bucket| bucket[way]).min().unwrap_or(0);
        let estimate = (least(0) - least(1)) / 2;
        if self.is_settling() {
            self.recent.fill(estimate);
        }
        let has_paused = self.last_sample.replace(now).is_some_and(|last| now.micros_since(last) >= PAUSE_US);
        if has_paused || now.micros_since(self.opened) >= BUCKET_US[usize::from(self.samples < ENOUGH_SAMPLES)] {
            self.recent[self.closed % 3] = estimate;
            (self.closed, self.samples) = (self.closed + 1, 0);
        }
        let [a, b, c] = self.recent;
        let median = c.clamp(a.min(b), a.max(b));
        if self.offset_us.is_none_or(|offset| (median - offset).abs() > WORTH_SENDING_US) {
            self.offset_us = Some(median);
        }
    }
}

#[test]
fn a_damaged_sample_cannot_give_an_offset_that_no_packet_can_carry() {
    let (mut clock, far_us) = (ClockSync::default(), Time::MAX.as_micros() + 1);
    clock.sample(Time::ZERO, 30_000, 10_000);
    clock.sample(Time::ZERO, 40_000 + far_us, -far_us);
    assert_eq!(clock.offset_us(), Some(10_000));
}
