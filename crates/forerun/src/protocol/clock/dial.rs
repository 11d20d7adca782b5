//! The time that is drawn: the sender's present less a delay, followed without a jump.

use super::PaceHistory;
use crate::time::micros;
use crate::{Delay, Time};

/// Playback runs at most this much faster or slower while the delay changes.
const DELAY_SLEW: f64 = 0.2;
/// An automatic delay is left alone until it is this far from its target, so that jitter does not stir it.
const AUTOMATIC_SLACK_US: i64 = 8_000;
/// A clock that is further off than this is set, not slewed.
const SNAP_US: f64 = 500_000.0;
/// An error up to this size is removed too slowly to see: at first, and then once the clocks have had time to agree.
/// Packets that wait for a frame make the estimate wander by up to half of one.
const USUAL_ERROR_US: [f64; 2] = [5_000.0, 9_000.0];
const SETTLED_AFTER_US: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct Dial {
    pub setting: Delay,
    aim_us: i64,
    delay_us: i64,
    running_us: i64,
    /// On the game clock.
    time: Option<Time>,
    /// The time at which it is stopped for want of packets.
    held: Option<Time>,
}

impl Dial {
    pub fn new(setting: Delay) -> Self {
        Self { setting, aim_us: 0, delay_us: 0, running_us: 0, time: None, held: None }
    }

    pub fn time(&self) -> Option<Time> {
        self.held.or(self.time)
    }

    /// Forgets the time, for a new sender.
    pub fn reset(&mut self) {
        *self = Self::new(self.setting);
    }

    /// Draws the time of `frozen_us` ago, if that is more than zero.
    pub fn hold_back(&mut self, frozen_us: i64, present: Time, paces: &PaceHistory) {
        let stop = || paces.game_time(present.plus_micros(-frozen_us - self.delay_us));
        self.held = (frozen_us > 0).then(|| self.held.unwrap_or_else(stop));
    }

    pub fn delay_us(&self) -> i64 {
        self.delay_us
    }

    /// Moves on by `elapsed_us`, to when the sender's clock shows `present`. Returns whether the time had to jump.
    pub fn advance(&mut self, present: Time, elapsed_us: i64, automatic_us: i64, paces: &PaceHistory) -> bool {
        self.aim_us = match self.setting {
            Delay::Fixed(delay) => micros(delay.min(Delay::MAX)),
            Delay::Automatic if (automatic_us - self.aim_us).abs() > AUTOMATIC_SLACK_US => automatic_us,
            Delay::Automatic => self.aim_us,
        };
        let Some(last) = self.time else {
            self.delay_us = self.aim_us;
            self.time = Some(paces.game_time(present.plus_micros(-self.delay_us)));
            return false;
        };
        // What the last frame should have drawn, by what is known now.
        let error = last.micros_since(paces.game_time(present.plus_micros(-elapsed_us - self.delay_us))) as f64;
        let most = (elapsed_us as f64 * DELAY_SLEW).ceil() as i64;
        self.delay_us += (self.aim_us - self.delay_us).clamp(-most, most);

        let target = present.plus_micros(-self.delay_us);
        let speed = paces.at(target).speed();
        // Until it heard of a change of speed, playback ran on at the old one.
        let earlier_speed = paces.at(target - Delay::MAX).speed();
        let jumps = error.abs() > SNAP_US * speed.max(earlier_speed).max(1.0);
        self.running_us = self.running_us.saturating_add(elapsed_us);
        let rate = catch_up(error.abs(), USUAL_ERROR_US[usize::from(self.running_us > SETTLED_AFTER_US)], speed);
        let left = if jumps { 0.0 } else { (error.abs() - rate * elapsed_us as f64).max(0.0) };
        self.time = Some(paces.game_time(target).plus_micros(left.copysign(error) as i64));
        jumps
    }
}

/// How much faster or slower to play, to remove an error of `error_us` on a game clock that runs at `speed`.
fn catch_up(error_us: f64, usual_us: f64, speed: f64) -> f64 {
    if speed == 0.0 {
        return 1.0;
    }
    // A large error goes as fast as playback can bear.
    let error_us = error_us / speed;
    speed * ((error_us / 400_000.0).min(0.006) + (error_us - usual_us).max(0.0) / 120_000.0).min(0.4)
}
