//! Moves a replica's extra numbers from one update's to the next's.

use crate::config::KindRules;
use crate::seams::blend::path::Path;
use crate::values::math::share;
use crate::values::{Extra, MAX_EXTRAS, Time};

/// A number moves to its next value over at most this long, and a late correction fades over the shorter time.
pub(super) const RAMP_S: f32 = 0.25;
pub(super) const FADE_S: f32 = 0.04;

type Numbers = [f32; MAX_EXTRAS];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extras {
    pub shown: Numbers,
    /// Those of the update being drawn, and of the next.
    pub ends: [Numbers; 2],
    /// What is left of late corrections.
    offsets: Numbers,
}

impl Extras {
    /// Hides the jump from `old`, which is what the last path gave at `time`.
    pub fn take_over(&mut self, old: Numbers, path: &Path, time: Time, rules: &KindRules) {
        let new = self.targets(path, time, rules);
        self.offsets = std::array::from_fn(|index| self.offsets[index] + old[index] - new[index]);
    }

    pub fn advance(&mut self, path: &Path, time: Time, elapsed: f32, rules: &KindRules) {
        if rules.settings.extras.is_empty() {
            return;
        }
        let (last, targets) = (self.shown, self.targets(path, time, rules));
        for (index, extra) in rules.settings.extras.iter().enumerate() {
            let left = self.offsets[index] * (1.0 - share(elapsed, FADE_S));
            let is_done = *extra == Extra::Stepped || left.abs() < 0.01 * extra.step();
            self.offsets[index] = if is_done { 0.0 } else { left };
            // It stays among the values that it has had, so it cannot leave its range.
            let (last, target) = (last[index], targets[index]);
            self.shown[index] = (target + self.offsets[index]).max(last.min(target)).min(last.max(target));
        }
    }

    pub fn targets(&self, path: &Path, time: Time, rules: &KindRules) -> Numbers {
        let [from, to] = self.ends;
        let Some((end, _)) = path.next else { return from };
        let ramp = (end.secs_since(path.curve.start()) as f32).clamp(1e-3, RAMP_S);
        let along = (1.0 - end.secs_since(time) as f32 / ramp).clamp(0.0, 1.0);
        std::array::from_fn(|index| match rules.settings.extras.get(index) {
            Some(Extra::Smooth(_)) => from[index] + (to[index] - from[index]) * along,
            _ => from[index],
        })
    }
}
