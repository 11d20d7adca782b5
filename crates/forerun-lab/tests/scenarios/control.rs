//! A viewer that predicts its own player, while the server stays the authority.

use forerun::{Channel, ChannelId, Event, Interest, Kind, SendError, Smoother, State, Time, ViewerId};
use glam::{DVec3, Quat};

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);

/// A state whose numbers no grid would keep.
fn exact(input: u32) -> State {
    let part = 1.0 / (3.0 + input as f32);
    State::at([f64::from(part), 1.0 / f64::from(7 + input), -0.0])
        .with_orientation([0.0, part, 0.0, 1.7])
        .with_velocity([part, 0.0, -1e-30])
        .with_inputs(&[part; 3])
        .with_extras(&[-part])
}

#[test]
fn a_controller_gets_no_poses_and_every_other_viewer_does() {
    each_variant(|variant| {
        let mut rig = variant.rig();
        let other = rig.join(CLEAN);
        rig.sender.set_interest(VIEWER, Interest::Chosen).unwrap();
        rig.spawn(A, &weave(1));
        rig.sender.set_controller(A, Some(VIEWER)).unwrap();
        rig.run(1.0);
        let updates = rig.sent(A).updates;
        rig.run(4.0);
        let events = [Event::Spawned { entity: A, kind: Kind::UNNAMED }, Event::Controlled(A)];
        assert_eq!((rig.client().events_since(0.0), rig.sent(A).updates), (events.into(), updates));
        assert!(rig.client().track(A, 0.0).is_empty() && rig.client().receiver.authority(A).unwrap().0.is_none());
        assert_at_most("error", rig.clients[other.0 as usize].worst_error(A, &weave(1), 1.0), 4.0 * TOLERANCE);

        let epoch = rig.sender.set_owner(A, Some(VIEWER)).unwrap();
        rig.run(0.5);
        assert_eq!(rig.client().events_since(5.0), [Event::Released(A), Event::Granted { entity: A, epoch }]);
        rig.sender.set_controller(A, Some(VIEWER)).unwrap();
        rig.run(0.5);
        rig.sender.show(VIEWER, A).unwrap();
        rig.sender.set_controller(A, None).unwrap();
        rig.run(1.5);
        assert_eq!(rig.client().events_since(5.5), [Event::Revoked(A), Event::Controlled(A), Event::Released(A)]);
        assert_at_most("error", rig.client().worst_error(A, &weave(1), 7.0), 4.0 * TOLERANCE);
    });
}

#[test]
fn confirmations_come_exactly_and_in_order_and_the_last_always_arrives() {
    each_variant(|variant| {
        for (seed, path) in (0..6).zip([weave(1), resting(DVec3::X)].iter().cycle()) {
            let mut rig = Rig::new(&variant.config(), BAD.with_seed(seed));
            rig.spawn(A, path);
            rig.spawn(B, path);
            rig.sender.set_controller(A, Some(VIEWER)).unwrap();
            rig.sender.shift_origin([0.1, 0.0, 0.0]).unwrap();
            rig.client_mut().receiver.shift_origin([0.1, 0.0, 0.0]).unwrap();
            let mut inputs = Vec::new();
            for input in 1..=100 {
                rig.sender.confirm(rig.clock(), A, input, &exact(input)).unwrap();
                rig.run(0.1);
                let confirmed = rig.client().receiver.confirmed(A);
                assert!(confirmed.is_none_or(|confirmed| confirmed.state == exact(confirmed.input)));
                inputs.extend(confirmed.map(|confirmed| confirmed.input));
            }
            inputs.dedup();
            assert!(inputs.is_sorted() && inputs.len() > 45, "{inputs:?}");
            rig.run(3.0);
            assert_eq!(rig.client().receiver.confirmed(A).unwrap().input, 100);
            assert!((inputs.len()..=100).contains(&rig.client().count(Event::Confirmed(A))));
        }
    });
}

#[test]
fn a_confirmation_rides_in_the_next_packet_and_costs_about_thirty_bytes() {
    let [without, with] = [false, true].map(|confirms| {
        let mut rig = Variant { delayed: true, learned: Learned::Nothing }.rig();
        [A, B].into_iter().for_each(|entity| rig.spawn(entity, &weave(entity.0)));
        rig.sender.set_controller(A, Some(VIEWER)).unwrap();
        for input in 0..200 {
            let state = State::at([input as f32 / 7.0, 1.0, 0.3].map(f64::from)).with_velocity([0.1, 0.0, 3.3]);
            confirms.then(|| rig.sender.confirm(rig.clock(), A, input, &state).unwrap());
            rig.run(0.12);
        }
        rig.sender.stats(VIEWER).unwrap()
    });
    assert_at_most("packets", with.packets as f64, 1.15 * without.packets as f64);
    assert_at_most("bytes for each", (with.bytes - without.bytes) as f64 / 200.0, 30.0);
}

#[test]
fn a_confirmation_tells_of_a_teleport_and_of_another_origin_but_not_of_what_is_concealed() {
    let mut rig = Variant { delayed: false, learned: Learned::Nothing }.rig();
    rig.spawn(A, &weave(1));
    assert_eq!(rig.sender.confirm(rig.clock(), A, 0, &exact(0)), Err(SendError::NotControlled(A)));
    rig.sender.set_controller(A, Some(VIEWER)).unwrap();
    assert!(matches!(rig.sender.confirm(rig.clock(), A, 0, &State::at([f64::NAN; 3])), Err(SendError::BadState(..))));
    rig.client_mut().receiver.shift_origin([100.0, 0.0, 0.0]).unwrap();
    let confirm = |rig: &mut Rig, input| {
        rig.sender.confirm(rig.clock(), A, input, &State::at([1.0; 3])).unwrap();
        rig.run(0.4);
        rig.client().receiver.confirmed(A).map(|seen| (seen.input, seen.is_teleport, seen.state.position[0]))
    };
    assert_eq!(confirm(&mut rig, 1), Some((1, false, -99.0)));
    rig.teleport(A, &weave(2));
    assert_eq!([2, 3].map(|input| confirm(&mut rig, input)), [Some((2, true, -99.0)), Some((3, false, -99.0))]);
    rig.sender.conceal(VIEWER, A).unwrap();
    let before = rig.client().packets.len();
    assert_eq!(confirm(&mut rig, 4), None);
    assert!(rig.client().packets[before..].iter().all(|packet| packet.1.len() < 10));
}

#[test]
fn a_controller_hears_of_its_channels_at_once() {
    let (health, hit) = (ChannelId::named("health"), ChannelId::named("hit"));
    each_variant(|variant| {
        let config =
            variant.config_with(|kind| kind.channel("health", Channel::Integer).channel("hit", Channel::Pulse));
        let mut rig = Rig::new(&config, CLEAN);
        rig.spawn(A, &weave(1));
        rig.sender.set_controller(A, Some(VIEWER)).unwrap();
        for count in 1..5 {
            rig.run(count as f64);
            rig.sender.set_channels(rig.clock(), A, &[100.0 - count as f64, 1.0]).unwrap();
            rig.run(0.12);
            assert_eq!(rig.client().receiver.channel(A, health), Some(100.0 - count as f64));
            assert_eq!(rig.client().count(Event::Pulsed { entity: A, channel: hit }), count);
        }
        assert_at_most("updates", rig.sent(A).updates as f64, 9.0);
    });
}

#[test]
fn many_confirmations_and_entities_share_small_packets() {
    let mut rig = Rig::new(&forerun::Config::builder().packet_size(300).build().unwrap(), CLEAN);
    let ids = || (10..40).map(forerun::EntityId);
    rig.spawn(A, &weave(1));
    for entity in ids() {
        rig.spawn(entity, &weave(entity.0));
        rig.sender.set_controller(entity, Some(VIEWER)).unwrap();
    }
    for input in 0..60 {
        ids().for_each(|entity| rig.sender.confirm(rig.clock(), entity, input, &exact(input)).unwrap());
        rig.run(TICK);
    }
    assert!(ids().all(|entity| rig.client().receiver.confirmed(entity).unwrap().input > 45));
    assert_at_most("error", rig.client().worst_error(A, &weave(1), 1.0), 4.0 * TOLERANCE);
}

#[test]
fn a_smoother_hides_corrections_without_a_jump_and_ends_exactly() {
    let (mut smoother, mut error, mut drawn) = (Smoother::new(), 0.0, Vec::new());
    let predicted = |frame: i64, error: f64| {
        let turn = Quat::from_rotation_y(error as f32);
        State::at([0.1 * frame as f64 + error, 0.0, 0.0]).with_orientation(turn.into())
    };
    for frame in 0..60 {
        if let Some(change) = [(10, 0.5), (13, -0.8), (14, 0.0)].iter().find(|at| at.0 == frame).map(|at| at.1) {
            smoother.correct(&predicted(frame, error), &predicted(frame, error + change)).unwrap();
            error += change;
        }
        drawn.push(smoother.pose(Time::from_millis(16 * frame), &predicted(frame, error)).unwrap());
    }
    let steps = drawn.windows(2).map(|pair| (pair[1].position[0] - pair[0].position[0] - 0.1).abs());
    assert_at_most("change of a step", worst(steps), 0.08);
    let turns = drawn.windows(2).map(|pair| {
        let [from, to] = [0, 1].map(|at| Quat::from_array(pair[at].orientation.unwrap()));
        f64::from(from.angle_between(to))
    });
    assert_at_most("turn", worst(turns), 0.2);
    assert_eq!(drawn[40].position, predicted(40, error).position);

    smoother.correct(&predicted(60, 0.0), &predicted(60, 9.0)).unwrap();
    assert_eq!(smoother.pose(Time::from_millis(960), &predicted(60, 9.0)).unwrap().position[0], 15.0);
    assert!(smoother.correct(&State::at([f64::NAN; 3]), &predicted(0, 0.0)).is_err());
}
