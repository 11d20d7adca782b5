//! What the writers keep, how large it is, and what they refuse.

use std::collections::BTreeMap;
use std::time::Duration;

use forerun::{Config, EntityId, Kind, Profile, Receiver, Sender, State, Time};
use forerun_replay::{Player, RecentPlay, ReplayError, ReplayWriter};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::game::*;

/// Any parts, with numbers of any size that a state allows.
fn any_state(rng: &mut ChaCha8Rng) -> State {
    let mut numbers = [0.0_f32; 22];
    numbers.fill_with(|| rng.random_range(-1.0..1.0) * [0.0, 0.01, 1.0, 1000.0][rng.random_range(0..4)]);
    let mut state = State::at([rng.random_range(-1e9..1e9), rng.random_range(-1.0..1.0), 0.0])
        .with_inputs(&numbers[..rng.random_range(0..=8)])
        .with_extras(&numbers[8..rng.random_range(8..=12)]);
    state.velocity = rng.random_bool(0.7).then_some([numbers[12], numbers[13], numbers[14]]);
    state.angular_velocity = rng.random_bool(0.7).then_some([numbers[15], numbers[16], numbers[17]]);
    state.orientation = rng.random_bool(0.7).then_some([numbers[18], numbers[19], numbers[20], -0.5]);
    state
}

#[test]
fn any_states_at_any_times_come_back_to_the_precision() {
    for seed in 0..24 {
        let (mut rng, step) = (ChaCha8Rng::seed_from_u64(seed), [0.0005, 0.01, 0.1][seed as usize % 3]);
        let builder = ReplayWriter::builder().precision(step, step).number_precision(step);
        let mut writer = builder.flush_interval(Duration::from_millis(seed * 100)).start(Vec::new()).unwrap();
        let (mut sender, mut now) = (Sender::new(&Config::default()), Time::from_millis(-5000));
        let (mut living, mut frames) = (BTreeMap::new(), Vec::new());
        for _ in 0..100 {
            now += Duration::from_micros([1, 16_667, 50_000, 3_000_000][rng.random_range(0..4)]);
            for _ in 0..rng.random_range(0..6) {
                let (entity, state) = (EntityId(rng.random_range(0..8) * (u64::MAX / 7)), any_state(&mut rng));
                if living.insert(entity, (now, state)).is_none() {
                    sender.spawn(now, entity, Kind::from_bits(rng.random_range(0..3)), &state).unwrap();
                } else if rng.random_bool(0.8) {
                    sender.update(now, entity, &state).unwrap();
                } else {
                    living.remove(&entity);
                    sender.despawn(now, entity).unwrap();
                }
            }
            writer.record_sender(now, &sender).unwrap();
            frames.push((now, living.clone()));
        }
        let mut player = Player::from_bytes(writer.finish().unwrap()).unwrap();
        for (now, living) in frames {
            player.advance(now);
            assert_eq!(player.poses().count(), living.len());
            // One that had no state in this frame is on its way to the next.
            for (&entity, (_, state)) in living.iter().filter(|(_, (given, _))| *given == now) {
                assert_near(player.pose(entity).unwrap(), state, 2.0 * step);
            }
        }
        assert!(player.damage().is_none());
    }
}

#[test]
fn a_frame_of_things_at_rest_costs_next_to_nothing() {
    let size = |ticks| {
        let (mut sender, mut recent) = (Sender::new(&config()), RecentPlay::new(Duration::MAX));
        for tick in 0..ticks {
            for (id, now) in (0..500).map(|id| (id, at(tick.into()))) {
                let (entity, state) = (EntityId(id), car(id as f64));
                sender
                    .update(now, entity, &state)
                    .or_else(|_| sender.spawn(now, entity, Kind::named("car"), &state))
                    .unwrap();
            }
            recent.record_sender(at(tick.into()), &sender).unwrap();
        }
        recent.to_bytes().len()
    };
    let bits = (size(41) - size(1)) as f64 * 8.0 / (500.0 * 40.0);
    assert!(bits < 0.02, "{bits} bits for each entity in each frame");
}

#[test]
fn a_crowd_too_large_for_one_chunk_is_split() {
    let (mut sender, mut recent) = (Sender::new(&Config::default()), RecentPlay::new(Duration::MAX));
    for id in 0..16_000 {
        sender.spawn(Time::ZERO, EntityId(id), Kind::UNNAMED, &rocket(id as f64)).unwrap();
    }
    (0..60).for_each(|ms| recent.record_sender(Time::from_millis(ms), &sender).unwrap());
    assert_eq!(crate::damage::records(&recent.to_bytes()).iter().filter(|record| record.0 == b'C').count(), 2);
    let mut player = Player::from_bytes(recent.to_bytes()).unwrap();
    assert_eq!(show(&mut player, Time::MAX).len(), 16_000);
    assert_eq!((player.time(), player.damage().is_none()), (Time::from_millis(59), true));
}

#[test]
fn a_kill_cam_holds_its_length_and_does_not_grow() {
    let (mut sender, mut recent) = (Sender::new(&config()), RecentPlay::new(Duration::from_secs(3)));
    assert!(matches!(Player::from_bytes(recent.to_bytes()), Err(ReplayError::Empty)));
    for tick in 0..1000 {
        play_tick(&mut sender, tick);
        recent.record_sender(at(tick as f64), &sender).unwrap();
        if tick % 37 == 0 {
            let (bytes, start) = (recent.to_bytes(), (tick - 60).max(0) as f64);
            assert!(bytes.len() < 2000, "{} bytes", bytes.len());
            let mut player = Player::from_bytes(bytes).unwrap();
            assert_eq!((player.span(), player.damage().is_none()), ((at(start), at(tick as f64)), true));
            player.advance(Time::ZERO);
            assert_shows(&player, start);
        }
    }
}

#[test]
fn it_names_its_profile() {
    let profile = Profile::from_bytes(include_bytes!("../../../forerun/tests/fixtures/cars-v2.profile")).unwrap();
    let mut recent = RecentPlay::new(Duration::ZERO);
    recent.record_sender(Time::ZERO, &Sender::new(&Config::builder().profile(&profile).build().unwrap())).unwrap();
    assert_eq!(Player::from_bytes(recent.to_bytes()).unwrap().profile_fingerprint(), Some(profile.fingerprint()));
    assert_eq!(Player::from_bytes(recording()).unwrap().profile_fingerprint(), None);
}

#[test]
fn a_file_plays_while_it_is_being_written_and_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    let (mut sender, mut writer) = (Sender::new(&config()), ReplayWriter::builder().create(&path).unwrap());
    for tick in 0..=LAST_TICK {
        play_tick(&mut sender, tick);
        writer.record_sender(at(tick as f64), &sender).unwrap();
    }
    // This is all that a crash would leave.
    let mut player = Player::open(&path).unwrap();
    assert!(matches!(player.damage(), Some(ReplayError::Cut { .. })));
    show(&mut player, Time::MAX);
    assert_shows(&player, 40.0);

    drop(writer);
    assert!(matches!(ReplayWriter::builder().create(&path), Err(ReplayError::Write(_))));
    let player = Player::open(&path).unwrap();
    assert_eq!((player.span().1, player.damage().is_none()), (at(60.0), true));
}

#[test]
fn a_full_disk_stops_the_recording_and_keeps_what_was_written() {
    let mut disk = vec![0; recording().len() - 100];
    let builder = ReplayWriter::builder().flush_interval(Duration::from_secs(1));
    let (mut sender, mut writer) = (Sender::new(&config()), builder.start(disk.as_mut_slice()).unwrap());
    let errors = (0..64).filter_map(|tick| {
        play_tick(&mut sender, tick);
        writer.record_sender(at(tick as f64), &sender).err()
    });
    assert!(matches!(errors.collect::<Vec<_>>()[..], [ReplayError::Write(_), ReplayError::Stopped]));
    assert!(matches!(writer.finish(), Err(ReplayError::Stopped)));
    assert_eq!(Player::from_bytes(disk).unwrap().span(), (at(0.0), at(41.0)));
}

#[test]
fn bad_settings_and_calls_are_refused() {
    let builder = ReplayWriter::builder;
    let steps = [0.0, -1.0, 1e-7, 1.5, f32::NAN, f32::INFINITY];
    let imprecise =
        steps.into_iter().flat_map(|step| [builder().precision(step, 0.1), builder().number_precision(step)]);
    for bad in imprecise.chain([builder().precision(1.0, 0.2), builder().inputs(["a", "a"]), builder().inputs([""])]) {
        assert!(matches!(bad.start(Vec::new()), Err(ReplayError::Setting(_))));
    }
    let mut recent = builder().precision(1e-6, 1e-6).recent(Duration::MAX).unwrap();
    let mut sender = Sender::new(&Config::default());
    recent.record_sender(at(1.0), &sender).unwrap();
    assert!(matches!(recent.record_sender(at(0.0), &sender), Err(ReplayError::OutOfOrder)));
    assert!(matches!(recent.record_receiver(at(2.0), &Receiver::new(&config())), Err(ReplayError::MixedEnds)));
    for id in 0..4097 {
        sender.spawn(at(2.0), EntityId(id.into()), Kind::from_bits(id), &State::default()).unwrap();
    }
    assert!(matches!(recent.record_sender(at(2.0), &sender), Err(ReplayError::TooMany { limit: 4096, .. })));
    assert_eq!(show(&mut Player::from_bytes(recent.to_bytes()).unwrap(), at(2.0)).len(), 4096);
}
