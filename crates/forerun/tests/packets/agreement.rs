//! What packets say of kinds, channels and controlled entities, read by the checker.

use std::f64::consts::TAU;

use forerun::{Config, EntityId, PacketError, Receiver, Setting, Time};

use crate::profile_file::{FIXTURE, SAMPLED_FIXTURE, fnv};
use crate::session::{CHANNELS, SETUPS, Session, UNCHECKED, VIEWER, channel_values, truth};
use crate::spec::kinds::{PULSE, request};
use crate::spec::{fold, terms};

#[test]
fn the_first_packet_gives_the_terms_and_the_schema() {
    let first = |setup| {
        let mut session = Session::new(setup);
        session.tick();
        let schema = session.checker.agreed.schema.clone();
        (session.checker.newest().terms, schema.predictor.clone().map(|name| String::from_utf8(name).unwrap()), schema)
    };
    for (setup, profile, predictor) in [
        (&SETUPS[0], None, None),
        (&SETUPS[1], Some(FIXTURE), Some("learned")),
        (&SETUPS[3], None, Some("adaptive")),
        (&SETUPS[5], Some(SAMPLED_FIXTURE), None),
    ] {
        let (given, name, schema) = first(setup);
        assert_eq!((given, name.as_deref()), (terms(profile.map(fnv), false, true), predictor));
        assert!(schema.extras.is_empty() && schema.channels.is_empty());
    }
    assert_eq!(first(&UNCHECKED).0, terms(None, false, false));
    let (schema, hash) = (first(&SETUPS[2]).2, |index: usize| fold(fnv(CHANNELS[index].0.as_bytes())).into());
    assert_eq!(schema.extras, [Some(0.1), None]);
    assert_eq!(
        schema.channels,
        [[hash(0), 0, 9], [hash(1), 1, 8], [hash(2), 2, 0], [hash(3), 3, 0], [hash(4), PULSE, 0]]
    );
}

#[test]
fn whole_updates_hold_the_channels_and_an_end_its_last_pulse() {
    let (mut session, mut pulses, mut checked, mut ends) = (Session::new(&SETUPS[2]), (0, 0), 0, 0);
    for _ in 0..30 {
        session.tick();
        let (values, now_ms) = (channel_values(0, session.now), session.now.as_micros() / 1000);
        pulses = if values[4] > 0.0 { (pulses.0 + 1, now_ms) } else { pulses };
        for entry in session.sent.iter().flat_map(|packet| &packet.entries) {
            ends += entry.last_pulses.iter().inspect(|pulse| assert!(pulse[0] == 4 && pulse[1] >> 16 > 0)).count();
            let Some(update) = entry.update.as_ref().filter(|it| it.entity == 0 && it.time_ms == now_ms) else {
                continue;
            };
            let [speed, aim, weapon, crouched, fire] = update.channels[..].try_into().unwrap();
            assert!(
                (speed[0] as f64 / 128.0 - values[0]).abs() < 0.01
                    && (aim[0] as f64 * TAU / 256.0 - values[1]).abs() < 0.02
            );
            assert_eq!([weapon[0] as f64, crouched[0] as f64], values[2..4]);
            assert!(fire[0] == pulses.0 && (fire[0] == 0 || update.time_ms - fire[1] == pulses.1));
            checked += 1;
        }
    }
    assert!(checked > 8 && ends > 0, "{checked} and {ends}");
}

#[test]
fn a_confirmation_holds_the_very_state_that_was_given() {
    let (mut session, mut checked) = (Session::new(&SETUPS[2]), 0);
    for tick in 1..=45 {
        session.round();
        for confirmation in session.sent.iter().flat_map(|packet| &packet.confirmations) {
            let state = truth(0, Time::from_micros(session.now.as_micros() - 1000 * confirmation.age_ms));
            assert_eq!((confirmation.life, confirmation.input as i64), (5, tick - confirmation.age_ms / 40));
            assert_eq!(confirmation.places, [state.position]);
            assert_eq!(confirmation.lists, [&state.orientation.unwrap()[..], &[], &[], state.inputs(), state.extras()]);
            checked += 1;
        }
    }
    assert!(checked > 3);
}

#[test]
fn a_receiver_writes_the_requests_of_the_specification_and_a_sender_grants_them() {
    for (setup, wish, outcome) in [(5, 3, Ok(())), (6, 0, Err(PacketError::ConfigMismatch))] {
        let (mut session, mut receiver) = (Session::new(&SETUPS[setup]), Receiver::new(&Config::default()));
        let (packet, now) = (session.tick().remove(0), session.now);
        assert_eq!(receiver.receive(now, &packet), outcome);
        let expected = request(false, wish, SETUPS[setup].kind.to_bits(), session.checker.newest().session);
        assert_eq!(receiver.packet(now), Some(&expected[..]));

        assert_eq!(session.sender.receive(now, VIEWER, &expected), outcome);
        assert_eq!(session.sender.mismatch(VIEWER).map(|it| it.setting), outcome.err().map(|_| Setting::Predictor));
        session.advance_world();
        assert_eq!(receiver.receive(now, session.sender.packet(VIEWER).unwrap().unwrap()), Ok(()));
        receiver.advance(session.now);
        assert_eq!(receiver.state(EntityId(0)).is_some(), outcome.is_ok());
    }
}
