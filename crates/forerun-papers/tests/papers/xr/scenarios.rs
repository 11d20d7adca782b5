//! Each runs with no profile, and with a model that was fitted to quite different motion.

use std::collections::VecDeque;

use forerun::forecast::{Forecast, Forecaster, InputReceiver, InputSender, Method};
use forerun::{State, Time};
use glam::{DVec3, Quat, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::{MODEL, ms};

fn forecasters() -> [Forecaster; 2] {
    [Method::Adaptive, Method::Learned]
        .map(|method| Forecaster::builder(1).model(MODEL.clone()).method(method).build().unwrap())
}

fn frames(millis: i64) -> impl Iterator<Item = Time> {
    (0..millis).step_by(11).map(Time::from_millis)
}

fn pose(position: DVec3) -> State {
    State::at(position.into()).with_orientation(Quat::IDENTITY.into())
}

fn step(forecaster: &mut Forecaster, now: Time, seen: Option<State>, horizon: u64) -> Forecast {
    forecaster.observe(now, seen.map(|state| (0, state))).unwrap();
    forecaster.forecast(now, ms(horizon)).unwrap()[0].unwrap()
}

fn noise(random: &mut ChaCha8Rng, metres: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.sample(StandardNormal))) * metres
}

#[test]
fn a_hand_at_rest_shakes_at_most_half_as_much_again_as_its_tracker() {
    for mut forecaster in forecasters() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let (mut raw, mut shown) = (Vec::new(), Vec::new());
        for now in frames(6000) {
            // It arrives at a metre a second, so that what the forecaster has learned from the motion must fade.
            let seen = DVec3::X * (now.as_secs() - 1.0).min(0.0) + noise(&mut random, 1e-3);
            let forecast = step(&mut forecaster, now, Some(pose(seen)), 60);
            if now.as_secs() > 1.3 {
                raw.push(seen);
                shown.push(DVec3::from(forecast.position));
            }
        }
        let spread = |path: &[DVec3]| path.iter().map(|at| at.length_squared()).sum::<f64>().sqrt();
        let shake = |path: &[DVec3]| path.windows(2).map(|pair| pair[0].distance_squared(pair[1])).sum::<f64>().sqrt();
        let ratios = [spread(&shown) / spread(&raw), shake(&shown) / shake(&raw)];
        assert!(ratios.iter().all(|&ratio| ratio <= 1.5), "{}: {ratios:?}", forecaster.method());
    }
}

#[test]
fn lost_tracking_neither_flies_off_nor_returns_to_the_old_place() {
    for mut forecaster in forecasters() {
        let (elsewhere, mut furthest) = (DVec3::new(0.6, 0.3, 0.0), 0.0);
        for now in frames(2000) {
            let (time, method) = (now.as_secs(), forecaster.method());
            let seen = if time < 1.0 { Some(DVec3::X * time) } else { (time >= 1.3).then_some(elsewhere) };
            let forecast = step(&mut forecaster, now, seen.map(pose), 40);
            let position = DVec3::from(forecast.position);
            if time >= 1.3 {
                assert!(position.distance(elsewhere) < 1e-3 && !forecast.lost, "{method} at {time}: {forecast:?}");
            } else if time >= 1.0 {
                assert!(
                    position.distance(DVec3::X) < 0.13 && position.x >= furthest,
                    "{method} at {time}: {forecast:?}"
                );
                assert_eq!(forecast.lost, time > 1.09 - 1e-6, "{method} at {time}");
                assert!(!forecast.lost || (forecast.velocity == [0.0; 3] && forecast.radius > 0.05));
                furthest = position.x;
            }
        }
    }
}

#[test]
fn a_swing_at_thirty_radians_a_second_has_no_glitch_when_the_quaternion_changes_sign() {
    let truth = |seconds: f64| Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 30.0 * seconds as f32);
    for mut forecaster in forecasters() {
        let (mut unflipped, mut random) = (forecaster.clone(), ChaCha8Rng::seed_from_u64(1));
        let mut last = Quat::IDENTITY;
        for now in frames(2000) {
            let state = |q: Quat| Some(State::at((q * Vec3::Y * 0.1).as_dvec3().into()).with_orientation(q.into()));
            let seen = truth(now.as_secs());
            let forecast = step(&mut forecaster, now, state(if random.random() { seen } else { -seen }), 40);
            let shown = Quat::from_array(forecast.orientation.unwrap());
            let plain = Quat::from_array(step(&mut unflipped, now, state(seen), 40).orientation.unwrap());
            assert!(shown.abs_diff_eq(plain, 1e-5) || shown.abs_diff_eq(-plain, 1e-5));
            if now.as_secs() > 0.3 {
                // It turns 1.2 radians within the horizon, and 0.33 in a frame.
                let (error, stride) = (shown.angle_between(truth(now.as_secs() + 0.04)), shown.angle_between(last));
                assert!(error < 0.3 && (stride - 0.33).abs() < 0.03, "{}: {error}, {stride}", forecaster.method());
                assert!(shown.dot(last) > 0.0);
            }
            last = shown;
        }
    }
}

/// At a metre a second, with frames 11 ms apart, a pose that followed the round trip at once would jump 100 mm.
fn assert_continuous(path: &[f64], method: Method) {
    for (frame, pair) in path.windows(2).enumerate().skip(30) {
        assert!((0.0..0.02).contains(&(pair[1] - pair[0])), "{method} at frame {frame}: {pair:?}");
    }
}

fn jumping_round_trip(now: Time) -> u64 {
    if now.as_micros() / 1_500_000 % 2 == 0 { 20 } else { 120 }
}

#[test]
fn the_pose_stays_continuous_when_the_round_trip_jumps() {
    for mut forecaster in forecasters() {
        let mut path = Vec::new();
        for now in frames(6000) {
            forecaster.observe(now, [(0, pose(DVec3::X * now.as_secs()))]).unwrap();
            path.push(forecaster.forecast_round_trip(now, ms(jumping_round_trip(now)))[0].unwrap().position[0]);
        }
        assert_continuous(&path, forecaster.method());
        let lead = path[path.len() - 1] - 0.011 * (path.len() - 1) as f64;
        assert!((lead - 0.12).abs() < 0.025, "{}: {lead}", forecaster.method());
    }
}

#[test]
fn the_pose_stays_continuous_when_the_link_itself_jumps() {
    let [forecaster, _] = forecasters();
    let (mut sender, mut receiver) = (InputSender::new(1).unwrap(), InputReceiver::new(forecaster));
    let (mut up, mut down, mut path) = (VecDeque::<(Time, Vec<u8>)>::new(), VecDeque::new(), Vec::new());
    for now in frames(6000) {
        let (arrival, mut packet) = (now + ms(jumping_round_trip(now) / 2), Vec::new());
        while let Some((_, echo)) = down.pop_front_if(|(due, _)| *due <= now) {
            sender.receive_echo(now, echo);
        }
        while let Some((_, packet)) = up.pop_front_if(|(due, _)| *due <= now) {
            receiver.receive(now, &packet).unwrap();
        }
        sender.observe(now, [(0, pose(DVec3::X * now.as_secs()))]).unwrap();
        sender.write_packet(now, &mut packet);
        up.push_back((arrival, packet));
        down.push_back((arrival, receiver.echo(now)));
        path.extend(receiver.forecast(now)[0].map(|forecast| forecast.position[0]));
    }
    assert_continuous(&path, Method::Adaptive);
    assert!(receiver.round_trip().unwrap().abs_diff(ms(132)) < ms(2));
}

#[test]
fn a_throw_at_five_metres_a_second_keeps_its_velocity() {
    // From rest, the hand speeds up along an arc of 0.6 m, and lets go at its fastest, 0.3 s later.
    let (radius, rise) = (0.6, 0.3);
    let place = |seconds: f64| {
        let (time, rate) = ((seconds - 0.5).max(0.0), std::f64::consts::PI / rise);
        let angle = 2.5 * (time - (rate * time).sin() / rate) / radius;
        DVec3::new(0.0, angle.cos(), -angle.sin()) * radius
    };
    let velocity = (place(0.8 + 1e-6) - place(0.8 - 1e-6)) / 2e-6;
    assert!((velocity.length() - 5.0).abs() < 1e-3);
    for mut forecaster in forecasters() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let forecasts = frames(771).map(|now| {
            let seen = pose(place(now.as_secs()) + noise(&mut random, 2e-4));
            step(&mut forecaster, now, Some(seen), 30)
        });
        let forecast = Vec3::from(forecasts.collect::<Vec<_>>().pop().unwrap().velocity).as_dvec3();
        assert!(forecast.distance(velocity) < 0.15 * 5.0, "{}: {forecast} for {velocity}", forecaster.method());
    }
}

#[test]
fn steady_motion_is_continued_exactly_whatever_the_model_has_seen() {
    for mut forecaster in forecasters() {
        let forecasts =
            frames(1000).map(|now| step(&mut forecaster, now, Some(pose(DVec3::X * 0.5 * now.as_secs())), 100));
        let last = DVec3::from(forecasts.collect::<Vec<_>>().pop().unwrap().position);
        assert!(last.distance(DVec3::X * 0.5 * 1.09) < 1e-5, "{}: {last}", forecaster.method());
    }
}
