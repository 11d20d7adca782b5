//! The shape of a curve that is inferred from poses alone, for its position or for its rotation.

use glam::Vec3;

/// How many times a course gives the rate at.
pub const RATES: usize = 4;
/// Those times, as shares of the span. The rate changes steadily between them, and holds after the last.
pub const RATE_SHARES: [f32; RATES] = [0.0, 0.08, 0.2, 0.5];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Course {
    pub rates: [Vec3; RATES],
    /// How it came from the sample before: a cubic in the share of the way back.
    pub lead_in: [Vec3; 3],
}

impl Course {
    /// The displacement and the rate after `t` seconds.
    pub fn at(&self, t: f32, span: f32) -> (Vec3, Vec3) {
        let (mut offset, mut rate) = (self.rates[0] * t, self.rates[0]);
        for knot in 1..RATES {
            let (start, length) = (RATE_SHARES[knot - 1] * span, (RATE_SHARES[knot] - RATE_SHARES[knot - 1]) * span);
            if t <= start {
                break;
            }
            let during = (t - start).min(length);
            let gained = (self.rates[knot] - self.rates[knot - 1]) * (during / length);
            offset += gained * (t - start - during / 2.0);
            rate += gained;
        }
        (offset, rate)
    }
}
