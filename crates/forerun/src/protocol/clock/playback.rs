//! The time that is drawn: the sender's present less a delay, followed without a jump.

use crate::values::time::micros;
use crate::values::time_scale::TimeScaleHistory;
use crate::values::{Delay, Time};

/// Playback runs at most this much faster or slower while the delay changes.
const DELAY_SLEW: f64 = 0.2;
/// An automatic delay ignores changes of its target that are smaller than this, so that jitter does not move it.
const AUTOMATIC_SLACK_US: i64 = 8_000;
/// A clock that is further off than this jumps instead of slewing.
const SNAP_US: f64 = 500_000.0;
/// The error that is corrected too slowly to see, and the time in which the rest dies away. The first pair is for a
/// connection's first second, when playback starts a whole latency behind. Afterwards, packets that wait for a frame
/// make the estimate wander by up to half a frame.
const CATCH_UP_US: [[f64; 2]; 2] = [[1_000.0, 30_000.0], [9_000.0, 120_000.0]];
const SETTLED_AFTER_US: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct PlaybackClock {
    pub setting: Delay,
    target_delay_us: i64,
    delay_us: i64,
    running_us: i64,
    /// On the game clock.
    time: Option<Time>,
    /// The time at which playback is frozen because packets have stopped.
    frozen: Option<Time>,
    /// The error that the last frame left, and by how much this frame found it to have changed.
    error_us: f64,
    pub slip_us: f64,
}

impl PlaybackClock {
    pub fn new(setting: Delay) -> Self {
        Self {
            setting,
            target_delay_us: 0,
            delay_us: 0,
            running_us: 0,
            time: None,
            frozen: None,
            error_us: 0.0,
            slip_us: 0.0,
        }
    }

    pub fn time(&self) -> Option<Time> {
        self.frozen.or(self.time)
    }

    /// Forgets the time, for a new sender.
    pub fn reset(&mut self) {
        *self = Self::new(self.setting);
    }

    /// Draws the time of `frozen_us` ago, if that is more than zero.
    pub fn freeze(&mut self, frozen_us: i64, present: Time, time_scales: &TimeScaleHistory) {
        let stop = || time_scales.game_time(present.plus_micros(-frozen_us - self.delay_us));
        self.frozen = (frozen_us > 0).then(|| self.frozen.unwrap_or_else(stop));
    }

    pub fn delay_us(&self) -> i64 {
        self.delay_us
    }

    /// Moves on by `elapsed_us`, to when the sender's clock shows `present`. Returns whether the time had to jump.
    pub fn advance(
        &mut self,
        present: Time,
        elapsed_us: i64,
        automatic_us: i64,
        time_scales: &TimeScaleHistory,
    ) -> bool {
        self.target_delay_us = match self.setting {
            Delay::Fixed(delay) => micros(delay.min(Delay::MAX)),
            Delay::Automatic if (automatic_us - self.target_delay_us).abs() > AUTOMATIC_SLACK_US => automatic_us,
            Delay::Automatic => self.target_delay_us,
        };
        let Some(last) = self.time else {
            self.delay_us = self.target_delay_us;
            self.time = Some(time_scales.game_time(present.plus_micros(-self.delay_us)));
            return false;
        };
        // What the last frame should have drawn, by what is known now.
        let error = last.micros_since(time_scales.game_time(present.plus_micros(-elapsed_us - self.delay_us))) as f64;
        let most = (elapsed_us as f64 * DELAY_SLEW).ceil() as i64;
        self.delay_us += (self.target_delay_us - self.delay_us).clamp(-most, most);

        let target = present.plus_micros(-self.delay_us);
        let speed = time_scales.at(target).speed();
        // Playback kept the old speed until it heard of a change, so the larger speed sets the limit.
        let earlier_speed = time_scales.at(target - Delay::MAX).speed();
        let jumps = error.abs() > SNAP_US * speed.max(earlier_speed).max(1.0);
        self.running_us = self.running_us.saturating_add(elapsed_us);
        let rate = catch_up(error.abs(), CATCH_UP_US[usize::from(self.running_us > SETTLED_AFTER_US)], speed);
        let left = if jumps { 0.0 } else { (error.abs() - rate * elapsed_us as f64).max(0.0) };
        (self.slip_us, self.error_us) = ((error - self.error_us).abs(), left.copysign(error));
        self.time = Some(time_scales.game_time(target).plus_micros(self.error_us as i64));
        jumps
    }
}

/// How much faster or slower to play, to remove an error of `error_us` on a game clock that runs at `speed`.
fn catch_up(error_us: f64, [usual_us, decay_us]: [f64; 2], speed: f64) -> f64 {
    if speed == 0.0 {
        return 1.0;
    }
    // A large error is corrected at up to 40% faster or slower playback.
    let error_us = error_us / speed;
    speed * ((error_us / 400_000.0).min(0.006) + (error_us - usual_us).max(0.0) / decay_us).min(0.4)
}
