use forerun::forecast::{Forecast, ForecastError, InputError, InputReceiver, InputSender};
use forerun::{Joint, Rig, State, Time};
use glam::{DVec3, Quat};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{distance, forecaster, ms};

/// A point of a hand-sized cloud that swings at about a metre a second.
fn swinging(point: usize, seconds: f64) -> State {
    let offset = DVec3::new((point % 5) as f64, (point / 5 % 5) as f64, (point / 25) as f64 * 10.0) * 0.02;
    State::at((offset + DVec3::new(0.3 * (4.0 * seconds).sin(), 1.2, 0.1 * (7.0 * seconds).cos())).into())
}

/// One packet for each frame, 10 ms apart.
fn packets(points: usize, frames: i64, start: Time) -> Vec<Vec<u8>> {
    let mut sender = InputSender::new(points).unwrap();
    let packet = |frame: i64| {
        let (now, mut packet) = (start + ms(10 * frame as u64), Vec::new());
        sender.observe(now, (0..points).map(|point| (point, swinging(point, frame as f64 / 100.0)))).unwrap();
        sender.write_packet(now, &mut packet);
        packet
    };
    (0..frames).map(packet).collect()
}

/// Delivers packets by their index, each as soon as it and those before it in the list have been sent.
fn deliver(packets: &[Vec<u8>], order: impl IntoIterator<Item = usize>) -> Forecast {
    let (mut receiver, mut now) = (InputReceiver::new(forecaster(2, "parabola-20")), Time::ZERO);
    for index in order {
        now = now.max(Time::from_millis(10 * index as i64));
        receiver.receive(now, &packets[index]).unwrap();
    }
    receiver.forecast(now)[1].unwrap()
}

#[test]
fn poses_survive_to_a_tenth_of_a_millimetre_and_a_twentieth_of_a_degree() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for scale in [1.0, 1e5, 1e9] {
        let mut state = |point: usize| {
            let mut state = State::at(random.random::<[f64; 3]>().map(|axis| scale * (2.0 * axis - 1.0)));
            state.orientation = (point % 3 == 2).then(|| random.random::<[f32; 4]>().map(|part| part - 0.5));
            (!point.is_multiple_of(3)).then_some((point, state))
        };
        let states: Vec<_> = (0..256).filter_map(&mut state).collect();
        let (mut sender, mut packet) = (InputSender::new(256).unwrap(), Vec::new());
        sender.observe(Time::ZERO, states.iter().copied()).unwrap();
        sender.write_packet(Time::ZERO, &mut packet);
        let mut receiver = InputReceiver::new(forecaster(256, "hold"));
        receiver.receive(Time::ZERO, &packet).unwrap();
        let received = receiver.forecast(Time::ZERO);
        assert_eq!(received.iter().flatten().count(), states.len());
        for (point, state) in states {
            let got = received[point].unwrap();
            assert!(distance(got.position, state.position) < 1e-4);
            assert_eq!(got.orientation.is_some(), state.orientation.is_some());
            if let Some((got, sent)) = got.orientation.zip(state.orientation) {
                let turn = Quat::from_array(got) * Quat::from_array(sent).normalize().conjugate();
                assert!(2.0 * turn.xyz().length() < 0.05_f32.to_radians());
            }
        }
    }
}

#[test]
fn three_frames_of_fifty_points_are_smaller_than_half_a_frame_of_floats() {
    let packets = packets(50, 10, Time::ZERO);
    assert!(packets[9].len() < 50 * 12 / 2, "{} bytes", packets[9].len());
}

#[test]
fn loss_reordering_and_repeats_leave_the_forecast_as_it_was() {
    let packets = packets(2, 61, Time::ZERO);
    let clean = deliver(&packets, 0..61);
    assert_eq!(deliver(&packets, (0..61).step_by(3)).position, clean.position);
    assert_eq!(deliver(&packets, (0..61).flat_map(|index| [index, index, index / 2])).position, clean.position);
    let swapped = (0..30).flat_map(|pair| [2 * pair + 2, 2 * pair + 1]);
    assert_eq!(deliver(&packets, swapped).position, clean.position);
    assert_ne!(deliver(&packets, (0..61).step_by(4)).position, clean.position);
}

#[test]
fn the_wire_clock_may_wrap() {
    let clean = deliver(&packets(2, 61, Time::ZERO), 0..61);
    for start in [(1 << 32) - 500_000, -500_000, 90 * 86_400_000_000] {
        assert_eq!(deliver(&packets(2, 61, Time::from_micros(start)), 0..61).position, clean.position);
    }
}

#[test]
fn the_forecast_lands_where_the_hand_is_when_the_result_arrives() {
    // The way up is faster than the way down, and the clocks are unrelated.
    let (up, down, offset) = (10, 50, 123_456_789);
    let (mut sender, mut receiver) = (InputSender::new(1).unwrap(), InputReceiver::new(forecaster(1, "line")));
    let (mut packets, mut echoes) = (Vec::new(), Vec::new());
    for millis in 0..2000_usize {
        let (server_now, client_now) = (Time::from_millis(millis as i64), Time::from_millis(millis as i64 + offset));
        if let Some(sent) = millis.checked_sub(down).filter(|sent| sent % 7 == 0) {
            sender.receive_echo(client_now, echoes[sent]);
        }
        packets.push(Vec::new());
        if millis % 10 == 0 {
            sender.observe(client_now, [(0, State::at([server_now.as_secs(), 0.0, 0.0]))]).unwrap();
            sender.write_packet(client_now, &mut packets[millis]);
        }
        if let Some(sent) = millis.checked_sub(up).filter(|sent| sent % 10 == 0) {
            receiver.receive(server_now, &packets[sent]).unwrap();
        }
        echoes.push(receiver.echo(server_now));
        let forecast = receiver.forecast(server_now)[0];
        if millis > 500 {
            assert!((forecast.unwrap().position[0] - (millis + down) as f64 / 1e3).abs() < 3e-4, "at {millis} ms");
        }
    }
    assert!(receiver.round_trip().unwrap().abs_diff(ms(60)) < ms(1) / 100);
}

#[test]
fn a_client_whose_clock_restarts_is_heard_again_within_a_second() {
    let mut receiver = InputReceiver::new(forecaster(2, "hold"));
    let streams = [packets(2, 10, Time::from_millis(600_000)), packets(2, 150, Time::ZERO)];
    let receive = |(index, packet): (usize, &Vec<u8>)| receiver.receive(Time::from_millis(10 * index as i64), packet);
    let outcomes: Vec<_> = streams.iter().flatten().enumerate().map(receive).collect();
    assert!(outcomes[10..110].iter().all(|outcome| *outcome == Err(InputError::OutOfStep)));
    assert!(outcomes[110..].iter().all(Result::is_ok));
    let shown = receiver.forecast(Time::from_millis(1590))[0].unwrap();
    assert!(distance(shown.position, swinging(0, 1.49).position) < 1e-4);
}

#[test]
fn damaged_packets_are_refused_and_change_nothing() {
    let packets = packets(6, 6, Time::ZERO);
    let mut receiver = InputReceiver::new(forecaster(6, "adaptive"));
    for length in 0..packets[5].len() {
        assert_eq!(receiver.receive(Time::ZERO, &packets[5][..length]), Err(InputError::Malformed));
        let mut flipped = packets[5].clone();
        flipped[length] ^= 4;
        assert_eq!(receiver.receive(Time::ZERO, &flipped), Err(InputError::Malformed));
    }
    let mut other = InputReceiver::new(forecaster(7, "hold"));
    assert_eq!(other.receive(Time::ZERO, &packets[0]), Err(InputError::PointCount { sent: 6, expected: 7 }));
    assert!(receiver.forecast(Time::ZERO).iter().all(Option::is_none));
}

/// A chain of 3 cm bones that curls as its first joint swings.
fn chain(seconds: f64) -> impl Iterator<Item = (usize, State)> {
    let bend = Quat::from_rotation_x(0.1 * (3.0 * seconds).sin() as f32);
    let next =
        move |&(position, axes): &(DVec3, Quat)| Some((position + axes.as_dquat() * DVec3::Z * 0.03, axes * bend));
    let joints = std::iter::successors(Some((swinging(0, seconds).position.into(), bend)), next);
    joints.take(20).map(|(position, axes)| State::at(position.into()).with_orientation(axes.into())).enumerate()
}

/// Plays the chain over a link of 30 ms each way, on which the server is replaced after two seconds. Gives the mean
/// bytes of a packet, and the worst error of what is shown to others but for just after each start.
fn relay(mut sender: InputSender, has_echoes: bool, loss: f64) -> (usize, f64) {
    let (mut receiver, mut random) = (InputReceiver::new(forecaster(20, "line")), ChaCha8Rng::seed_from_u64(1));
    let (mut packets, mut echoes, mut worst) = (vec![Vec::new(); 400], Vec::new(), 0.0_f64);
    for frame in 0..400_usize {
        let now = Time::from_millis(10 * frame as i64);
        if frame == 200 {
            receiver = InputReceiver::new(forecaster(20, "line"));
        }
        sender.observe(now, chain(now.as_secs())).unwrap();
        sender.write_packet(now, &mut packets[frame]);
        echoes.push(receiver.echo(now));
        let Some(sent) = frame.checked_sub(3) else { continue };
        if has_echoes && !random.random_bool(loss) {
            sender.receive_echo(now, echoes[sent]);
        }
        if !random.random_bool(loss) {
            receiver.receive(now, &packets[sent]).unwrap();
        }
        let shown = receiver.delayed(now, ms(40));
        for (joint, truth) in chain(now.as_secs() - 0.07).filter(|_| frame % 200 > 30) {
            worst = worst.max(distance(shown[joint].unwrap().position, truth.position));
        }
    }
    (packets.iter().map(Vec::len).sum::<usize>() / packets.len(), worst)
}

#[test]
fn echoes_and_a_rig_make_packets_smaller_and_neither_loss_nor_a_new_server_breaks_them() {
    let joint = |index: usize| index.checked_sub(1).map_or(Joint::free("0"), |up| Joint::bone(&index.to_string(), up));
    let rig = Rig::new((0..20).map(joint)).unwrap();
    let (exact, rough) = (InputSender::new(20).unwrap(), InputSender::for_rig(&rig, 0.002, 0.02).unwrap());
    let runs = [relay(exact.clone(), false, 0.0), relay(exact, true, 0.0), relay(rough.clone(), true, 0.0)];
    let [alone, echoed, rigged] = runs;
    assert!(6 * echoed.0 < 5 * alone.0 && 3 * rigged.0 < echoed.0, "{runs:?}");
    assert!(alone.1 < 2e-4 && echoed.1 < 2e-4 && rigged.1 < 0.003, "{runs:?}");
    assert!(relay(rough, true, 0.15).1 < 0.005);
    assert_eq!(InputSender::for_rig(&rig, 0.0, 0.02).err(), Some(ForecastError::Tolerance(0.0)));
}
