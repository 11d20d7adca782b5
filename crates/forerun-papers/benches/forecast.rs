//! The time to take in a frame of 50 tracked points and forecast them all, against the paper's own calculation.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::Method;
use forerun::{State, Time};
use forerun_lab::forecast::forecaster;
use forerun_learn::forecast::{Options, fit};
use forerun_trace::Trace;
use forerun_worlds::hands::{Hands, POINTS, Player};
use glam::{DMat3, DVec3};

const HORIZON: Duration = Duration::from_millis(40);
const WINDOW: usize = 20;
/// The best of many short runs counts, so that other work on the computer matters little. A run is long enough for the
/// forecaster to infer its bones 20 times.
const RUNS: usize = 100;
const FRAMES: usize = 60;

type Frame = (Time, [State; POINTS]);

/// Timestamps are uneven, so that nothing worked out for one frame serves the next.
fn frames(orientations: bool) -> Vec<Frame> {
    let mut player = Player::new(100.0, 3e-4, 9);
    let time = |frame: usize| Time::from_micros((11_000 * frame + frame * frame * 37 % 900) as i64);
    (0..RUNS * FRAMES).map(|frame| (time(frame), player.track(time(frame).as_secs(), orientations))).collect()
}

/// Microseconds for each frame, given its index.
fn best_time(mut frame: impl FnMut(usize)) -> f64 {
    let run = |run: usize| {
        let start = Instant::now();
        (run * FRAMES..(run + 1) * FRAMES).for_each(&mut frame);
        start.elapsed().as_secs_f64() * 1e6 / FRAMES as f64
    };
    // The first run fills the histories.
    (0..RUNS).map(run).collect::<Vec<_>>()[1..].iter().copied().fold(f64::INFINITY, f64::min)
}

/// `β = (XᵀX)⁻¹Xᵀy` for a parabola, for one axis of one point.
fn normal_equations(window: &[Frame], point: usize, axis: usize) -> f64 {
    let (newest, powers) = (window[window.len() - 1].0, |t: f64| DVec3::new(1.0, t, t * t));
    let (mut normal, mut moment) = (DMat3::ZERO, DVec3::ZERO);
    for (time, states) in window {
        let x = powers(time.secs_since(newest));
        normal += DMat3::from_cols(x * x.x, x * x.y, x * x.z);
        moment += x * states[point].position[axis];
    }
    (normal.inverse() * moment).dot(powers(HORIZON.as_secs_f64()))
}

/// A network's speed depends on its size, which follows the amount of play, and not on how long it was trained.
fn model(trace: Trace) -> Arc<ForecastModel> {
    let mut options = Options::default();
    options.effort = 0.02;
    Arc::new(fit(&[trace], &options, &|_| {}).expect("simulated hands can be fitted").0)
}

fn main() {
    let hands =
        |orientations| Hands::new().duration(Duration::from_secs(80)).orientations(orientations).simulate().unwrap();
    // Each joint is treated as a separate player. That makes an hour of play, which is enough for `fit` to choose its
    // largest network.
    let mut controllers = hands(true);
    controllers.tracks.iter_mut().for_each(|track| track.entity.clone_from(&track.point));
    let parabola = Method::Regression { order: 2, samples: WINDOW };
    let cases = [
        ("parabola-20", parabola, false, None),
        ("adaptive", Method::Adaptive, false, None),
        ("learned, hands", Method::Learned, false, Some(model(hands(false)))),
        ("parabola-20, with orientations", parabola, true, None),
        ("adaptive, with orientations", Method::Adaptive, true, None),
        ("learned, hands with orientations", Method::Learned, true, Some(model(hands(true)))),
        ("learned, the largest network", Method::Learned, true, Some(model(controllers))),
    ];
    let frames = [frames(false), frames(true)];
    let plain = best_time(|frame| {
        let window = &frames[0][(frame + 1).saturating_sub(WINDOW)..=frame];
        (0..3 * POINTS).for_each(|at| _ = black_box(normal_equations(black_box(window), at / 3, at % 3)));
    });
    println!("{:34} {plain:6.1} µs", "normal equations for each axis");
    for (name, method, orientations, model) in cases {
        let mut forecaster = forecaster(POINTS, model.as_ref(), Some(method)).expect("the model has a network");
        let time = best_time(|frame| {
            let (now, states) = &frames[usize::from(orientations)][frame];
            forecaster.observe(*now, states.iter().enumerate()).expect("the frames are in order");
            black_box(forecaster.forecast(*now, HORIZON).expect("the horizon is in range"));
        });
        println!(
            "{name:34} {time:6.1} µs  {:5.2} of the normal equations  {:.4} of the paper's 1 ms",
            time / plain,
            time / 1e3
        );
    }
}
