use forerun::forecast::Forecaster;
use forerun::{State, Time};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{distance, forecaster, ms};

/// A player who beats time, so that their next move can be learned.
fn beating(hertz: f64, seconds: f64) -> [f64; 3] {
    let phase = std::f64::consts::TAU * hertz * seconds;
    [0.2 * phase.sin(), 1.2 + 0.1 * (2.0 * phase).cos(), 0.05 * (0.37 * phase).sin()]
}

/// The errors 40 ms ahead, in each frame of some seconds of play at 100 Hz.
fn errors(
    forecaster: &mut Forecaster,
    seconds: std::ops::Range<i64>,
    mut path: impl FnMut(f64) -> [f64; 3],
) -> Vec<f64> {
    let (mut random, frames) = (ChaCha8Rng::seed_from_u64(1), 100 * seconds.start..100 * seconds.end);
    let error = |frame: i64| {
        let now = Time::from_millis(10 * frame);
        let seen = path(now.as_secs()).map(|axis| axis + random.random_range(-3e-4..3e-4));
        forecaster.observe(now, [(0, State::at(seen))]).unwrap();
        distance(forecaster.forecast(now, ms(40)).unwrap()[0].unwrap().position, path(now.as_secs() + 0.04))
    };
    frames.map(error).collect()
}

fn mean(errors: &[f64]) -> f64 {
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn it_starts_as_the_regressions_learns_its_user_and_keeps_that_through_a_reset() {
    let [mut adaptive, mut fixed] = ["adaptive", "regressions"].map(|method| forecaster(1, method));
    let [own, other] = [&mut adaptive, &mut fixed].map(|it| errors(it, 0..25, |t| beating(2.0, t)));
    assert!((mean(&own[..20]) / mean(&other[..20]) - 1.0).abs() < 0.01);
    assert!(mean(&own[2000..]) < 0.5 * mean(&other[2000..]));
    adaptive.reset();
    assert!(mean(&errors(&mut adaptive, 30..32, |t| beating(2.0, t))[80..]) < 0.5 * mean(&other[2000..]));
}

#[test]
fn a_user_who_changes_their_ways_gets_no_wild_pose_and_is_learned_anew() {
    let [own, other] = ["adaptive", "regressions"].map(|method| {
        errors(&mut forecaster(1, method), 0..70, |t| if t < 30.0 { beating(2.0, t) } else { beating(1.0, t + 30.0) })
    });
    let worst = |errors: &[f64]| errors.iter().copied().fold(0.0, f64::max);
    assert!(worst(&own[3010..]) < worst(&other[500..]), "{} and {}", worst(&own[3010..]), worst(&other[500..]));
    assert!(mean(&own[6000..]) < 0.75 * mean(&other[6000..]));
}

#[test]
fn it_holds_still_at_rest_and_is_ahead_again_just_after_a_tracker_glitches() {
    let mut adaptive = forecaster(1, "adaptive");
    errors(&mut adaptive, 0..25, |t| beating(2.0, t));
    let resting = errors(&mut adaptive, 25..85, |_| beating(2.0, 25.0));
    assert!(resting[100..].iter().all(|&error| error < 0.003));
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let glitching = errors(&mut adaptive, 85..87, |_| random.random::<[f64; 3]>().map(|axis| 0.05 * axis));
    assert!(glitching[10..].iter().all(|&error| error < 0.5));
    let [after, fixed] =
        [&mut adaptive, &mut forecaster(1, "regressions")].map(|it| errors(it, 87..97, |t| beating(2.0, t)));
    assert!(mean(&after[..500]) < mean(&fixed[..500]) && mean(&after[500..]) < 0.3 * mean(&fixed[500..]));
}
