//! Real packets, read by a checker that knows only the specification.

use std::f64::consts::{FRAC_PI_2, TAU};

use forerun::{Config, EntityId, Interest, Kind, Sender, State, Time, ViewerId};

use crate::session::{SETUPS, START, Screen, Session, TICK, UNCHECKED, VIEWER, truth};
use crate::spec::{Agreed, Checker, Difference, Entry, read_ack};

#[test]
fn the_specifications_example_is_what_a_sender_writes() {
    let page = include_str!("../../../../docs/wire-format.md");
    let (mut sender, now) = (Sender::new(&Config::default()), Time::from_millis(1000));
    sender.add_viewer(ViewerId(1));
    sender.spawn(now, EntityId(7), Kind::UNNAMED, &State::at([1.0, 0.0, -2.0])).unwrap();
    sender.tick(now);
    let packet = sender.packet(ViewerId(1)).unwrap().unwrap();
    let hex: Vec<String> = packet.iter().map(|byte| format!("{byte:02x}")).collect();
    let read = Checker::new(Agreed::default()).read(packet);
    assert!(page.contains(&hex.join(" ")), "{} is {:?} {:?}", hex.join(" "), read.header, read.entries);
}

#[test]
fn headers_and_acknowledgements_say_what_happened() {
    for setup in SETUPS[..3].iter().chain([&SETUPS[5], &*UNCHECKED]) {
        let (mut session, mut arrived, mut acknowledged) = (Session::new(setup), Vec::new(), None);
        let (mut compact, mut reported_lost, mut timed) = (0, 0, 0);
        let mut bases = Vec::new();
        for round in 0..300 {
            if round == 200 {
                session.sender.set_speed(session.now, 0.5).unwrap();
            }
            for packet in session.tick() {
                let header = session.checker.newest();
                assert_eq!((header.viewer, header.sequence), (VIEWER.0, arrived.len() as u64));
                assert_eq!((Time::from_millis(header.stamp_ms), header.base), (session.now, acknowledged));
                assert_eq!(Time::from_millis(header.game_ms()), session.sender.game_time(session.now));
                assert!(header.complete && header.offset_us.unwrap_or(0) == 0);
                compact += usize::from(header.base.is_some());
                bases.push(header.base);
                let arrives = round % 7 != 3;
                arrived.push((arrives && session.screen.receive(session.now, &packet).is_ok(), session.now));
            }
            let Some(bytes) = session.frame().ack else { continue };
            let ack = read_ack(&bytes, &setup.agreed, session.checker.newest().session);
            let newest = arrived.iter().rposition(|packet| packet.0).unwrap();
            let newest_base = bases[newest];
            assert_eq!((ack.joined, ack.newest), (newest_base.is_none().then_some(0), newest as u64));
            let wait = (session.now.as_micros() - arrived[newest].1.as_micros()) as u64 / 250;
            assert!(ack.timing.is_none_or(|timing| timing == (0, wait)));
            assert!(ack.check.is_some() == ack.timing.is_some() && !ack.stuck);
            timed += usize::from(ack.timing.is_some());
            for (earlier, fate) in
                arrived[..newest].iter().enumerate().skip(newest_base.map_or(0, |base| base as usize + 1))
            {
                let is_missing = ack.missing.get(newest - 1 - earlier) == Some(&true);
                assert_eq!(is_missing, !fate.0);
                reported_lost += usize::from(is_missing);
            }
            acknowledged = Some(newest as u64);
        }
        assert!(compact > 128 && reported_lost > 10 && timed > 30, "{compact} {reported_lost} {timed}");
        assert_eq!(session.checker.newest().offset_us, Some(0));
    }
}

/// The entries of 30 ticks with no acknowledgement, in which every update is whole.
fn unacknowledged_entries(setup: usize) -> Vec<Entry> {
    let (mut session, mut entries) = (Session::new(&SETUPS[setup]), Vec::new());
    for _ in 0..30 {
        session.tick();
        assert!(session.sent.iter().all(|packet| packet.difference.is_none()));
        entries.extend(session.sent.drain(..).flat_map(|packet| packet.entries));
    }
    entries
}

fn is_near(code: i64, step: f64, value: f64) -> bool {
    (code as f64 * step - value).abs() <= 0.51 * step + 1e-4
}

#[test]
fn whole_updates_hold_the_states_that_were_given() {
    for setup in [3, 4, 6] {
        let updates = unacknowledged_entries(setup).into_iter().filter_map(|entry| entry.update);
        // The first update is dated back to the spawn, from a later state.
        let updates = updates.filter(|update| Time::from_millis(update.time_ms) > START);
        let updates: Vec<_> = updates.filter(|update| update.parent.is_none()).collect();
        assert!(updates.len() > 20);
        for update in updates {
            let time = Time::from_millis(update.time_ms);
            let (state, earlier) = (truth(update.entity, time), truth(update.entity, time - TICK));
            let [metres, radians] = update.levels.map(|level| (f64::from(level) / 4.0).exp2());
            let (pose, rate) =
                if update.fine_or_has_rates && !(6..8).contains(&update.curve) { (32.0, 64.0) } else { (1.0, 1.0) };
            let has_velocity = update.velocity != [0; 3];
            for axis in 0..3 {
                assert!(is_near(update.position[axis], 0.5 * metres / pose, state.position[axis]), "{update:?}");
                let velocity = (state.position[axis] - earlier.position[axis]) / TICK.as_secs_f64();
                assert!(!has_velocity || is_near(update.velocity[axis], 2.5 * metres / rate, velocity), "{update:?}");
            }
            assert_eq!(update.freedom, [3, 1, 0, 1, 1, 1][update.entity as usize]);
            if let (1, Some([_, y, _, w])) = (update.freedom, state.orientation) {
                let step = TAU / (4.0 * (FRAC_PI_2 / (0.4 * radians / pose)).ceil());
                assert!(is_near(update.angles[1], step, 2.0 * f64::from(y).atan2(w.into())), "{update:?}");
            }
        }
    }
}

#[test]
fn whole_samples_hold_the_states_that_were_given() {
    // With a delay, a sample is of the state as it was given. With none, it is carried a little ahead.
    let updates = unacknowledged_entries(2).into_iter().filter_map(|entry| entry.update);
    let samples: Vec<_> = updates.filter(|update| update.curve == 6 && update.parent.is_none()).collect();
    assert!(samples.len() > 20);
    for sample in samples {
        let state = truth(sample.entity, Time::from_millis(sample.time_ms));
        let [metres, radians] = sample.levels.map(|level| (f64::from(level) / 4.0).exp2());
        assert!(sample.fine_or_has_rates && sample.velocity != [0; 3] && sample.extras.len() == 2, "{sample:?}");
        assert!((0..3).all(|axis| is_near(sample.position[axis], 0.56 * metres, state.position[axis])), "{sample:?}");
        if let (1, Some([_, y, _, w])) = (sample.freedom, state.orientation) {
            let step = TAU / (4.0 * (FRAC_PI_2 / (0.46 * radians)).ceil());
            assert!(is_near(sample.angles[1], step, 2.0 * f64::from(y).atan2(w.into())), "{sample:?}");
        }
        for ((&code, step), &value) in sample.extras.iter().zip([0.05, 1.0]).zip(state.extras()) {
            assert!(is_near(code, step, value.into()), "{sample:?}");
        }
    }
}

#[test]
fn each_setup_sends_the_curves_of_its_predictor() {
    for (setup, usual, allowed) in [(0, 6, 2..9), (1, 0, 0..6), (3, 2, 0..6), (5, 7, 2..9), (6, 2, 0..6)] {
        let updates = unacknowledged_entries(setup).into_iter().filter_map(|entry| entry.update);
        let curves: Vec<u64> = updates.map(|update| update.curve).collect();
        assert!(curves.contains(&usual) && curves.iter().all(|curve| allowed.contains(curve)), "{setup}: {curves:?}");
    }
}

#[test]
fn an_entry_gives_a_depth_until_the_sender_has_a_full_baseline() {
    let mut session = Session::new(&SETUPS[0]);
    // The first updates carry their curves, and a baseline that reaches one of those is full.
    (0..10).for_each(|_| _ = session.tick());
    let mut depths = Vec::new();
    for _ in 0..40 {
        session.round();
        let differences = session.sent.iter().filter_map(|packet| packet.difference);
        depths.extend(differences.filter_map(|Difference { slot, depth }| (slot == 0).then_some(depth)));
    }
    assert!(depths[0].is_some() && depths.last() == Some(&None), "{depths:?}");
    assert!(depths.is_sorted_by_key(|depth| depth.unwrap_or(4)), "{depths:?}");
}

#[test]
fn entries_far_apart_keep_their_slots() {
    let (mut sender, mut receiver) = (Sender::new(&SETUPS[0].config), Screen::new(&SETUPS[0].config));
    let (mut checker, mut slots) = (Checker::new(SETUPS[0].agreed.clone()), Vec::new());
    sender.add_viewer(VIEWER);
    (0..60).for_each(|entity| sender.spawn(START, EntityId(entity), Kind::UNNAMED, &State::at([1.0; 3])).unwrap());
    for (tick, now) in (1..=20).map(|tick| (tick, START + tick * TICK)) {
        if tick == 20 {
            [15, 32, 33, 59].into_iter().for_each(|entity| sender.despawn(now, EntityId(entity)).unwrap());
        }
        sender.tick(now);
        while let Some(packet) = sender.packet(VIEWER).unwrap() {
            slots = checker.read(packet).entries.iter().map(|entry| entry.slot).collect();
            receiver.receive(now, packet).unwrap();
        }
        receiver.frame(now).ack.iter().for_each(|ack| sender.receive(now, VIEWER, ack).unwrap());
    }
    assert_eq!(slots, [15, 32, 33, 59]);
}

#[test]
fn whole_updates_tell_each_entitys_life_with_and_without_a_profile() {
    for setup in [0, 1, 5] {
        let entries = unacknowledged_entries(setup);
        let updates = |entity| entries.iter().flat_map(|entry| &entry.update).filter(move |u| u.entity == entity);
        assert!(updates(0).all(|update| update.kind == SETUPS[setup].agreed.kind));
        assert!(updates(3).any(|update| update.parent == Some(1)));
        assert_eq!(updates(2).map(|update| update.cuts).max(), Some(3));
        assert!(updates(5).any(|update| (update.owner, update.epoch) == (Some(VIEWER.0), 1)));
        assert!(updates(4).any(|update| update.life == 6));
        let ended = entries.iter().find(|entry| entry.presence == 2).unwrap();
        assert_eq!((ended.slot, ended.ended_ms.map(Time::from_millis)), (4, Some(START + 8 * TICK)));
    }
}

#[test]
fn an_entity_that_leaves_the_view_takes_an_entry_with_no_update() {
    let mut session = Session::new(&SETUPS[0]);
    (0..4).for_each(|_| _ = session.round());
    // An update that is not yet acknowledged would go with the entry.
    assert!((0..3).any(|_| session.round().ack.is_some()));
    session.sender.set_interest(VIEWER, Interest::Chosen).unwrap();
    session.tick();
    let packet = &session.sent[0];
    assert!(packet.header.base.is_some());
    assert!(packet.entries.contains(&Entry { slot: 0, presence: 1, ..Entry::default() }));
}

#[test]
fn no_entry_tells_of_a_concealed_entitys_later_states_however_long_it_goes_unacknowledged() {
    let mut session = Session::new(&SETUPS[0]);
    // Another viewer keeps its updates coming.
    session.sender.add_viewer(ViewerId(8));
    (0..5).for_each(|_| _ = session.tick());
    session.sender.conceal(VIEWER, EntityId(0)).unwrap();
    let (concealed, mut blanks) = (session.now + TICK, 0);
    for _ in 0..100 {
        session.tick();
        let updates = session.sent.iter().flat_map(|packet| &packet.entries).flat_map(|entry| &entry.update);
        for update in updates.filter(|update| update.entity == 0) {
            assert!(Time::from_millis(update.time_ms) < concealed, "{update:?}");
            blanks += usize::from(update.position == [0; 3]);
        }
    }
    assert!(blanks > 5);
}
