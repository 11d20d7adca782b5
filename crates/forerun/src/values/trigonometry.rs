//! The sine, cosine and arctangent that every update needs several of.
//!
//! They are series with no branches, which gives the same bits on every CPU in a third of libm's time.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};
use std::hint::select_unpredictable as select;

/// Adding this rounds an `f64` to a whole number, and leaves that in its low bits.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

#[inline]
pub(crate) fn sin_cos(angle: f32) -> (f32, f32) {
    let quarters = f64::from(angle) * std::f64::consts::FRAC_2_PI;
    let rounded = quarters + ROUNDER;
    let x = ((quarters - (rounded - ROUNDER)) as f32).clamp(-0.5, 0.5) * FRAC_PI_2;
    let (square, fourth) = (x * x, (x * x) * (x * x));
    let sin =
        x + x * square * ((square * (1.0 / 120.0) - 1.0 / 6.0) + fourth * (square * (1.0 / 362_880.0) - 1.0 / 5040.0));
    let cos = 1.0 + square * ((square * (1.0 / 24.0) - 0.5) + fourth * (square * (1.0 / 40_320.0) - 1.0 / 720.0));
    let (quadrant, bits) = (rounded.to_bits() as u32, [sin.to_bits(), cos.to_bits()]);
    let turned = |quadrant: u32| f32::from_bits(select(quadrant & 1 == 0, bits[0], bits[1]) ^ (quadrant & 2) << 30);
    (turned(quadrant), turned(quadrant.wrapping_add(1)))
}

#[inline]
pub(crate) fn atan2(y: f32, x: f32) -> f32 {
    let choose = |condition: bool, a: f32, b: f32| f32::from_bits(select(condition, a.to_bits(), b.to_bits()));
    let is_steep = y.abs() > x.abs();
    let (small, large) = (choose(is_steep, x.abs(), y.abs()), choose(is_steep, y.abs(), x.abs()));
    // The series is about 0 or about an eighth of a turn, whichever is nearer.
    let eighths = f32::from(small > large * (SQRT_2 - 1.0));
    let ratio = (small - eighths * large) / (large + eighths * small + f32::MIN_POSITIVE);
    let (square, fourth) = (ratio * ratio, (ratio * ratio) * (ratio * ratio));
    let pair = |odd: f32| square * (1.0 / (odd + 2.0)) - 1.0 / odd;
    let series = pair(3.0) + fourth * (pair(7.0) + fourth * (pair(11.0) - fourth * (1.0 / 15.0)));
    let angle = eighths * FRAC_PI_4 + (ratio + ratio * square * series);
    let angle = choose(is_steep, FRAC_PI_2 - angle, angle);
    choose(x.is_sign_negative(), PI - angle, angle).copysign(y)
}

#[test]
fn both_agree_with_double_precision() {
    for angle in (-40_000..40_000).map(|step| step as f32 * 7e-4).chain([1e-20, 1e4, -3e5]) {
        let ((sin, cos), exact) = (sin_cos(angle), f64::from(angle).sin_cos());
        assert!((f64::from(sin) - exact.0).abs().max((f64::from(cos) - exact.1).abs()) < 2e-7, "{angle}");
        for length in [1e-20, 1.0, 1e20] {
            let (y, x) = (length * sin, length * cos);
            assert!((f64::from(atan2(y, x)) - f64::from(y).atan2(x.into())).abs() < 4e-7, "{angle}");
        }
    }
    assert_eq!([atan2(0.0, 0.0), atan2(-0.0, -0.0), atan2(2.0, 0.0)], [0.0, -PI, FRAC_PI_2]);
    assert!(sin_cos(0.0) == (0.0, 1.0) && sin_cos(1e30).0.abs() <= 1.0);
}
