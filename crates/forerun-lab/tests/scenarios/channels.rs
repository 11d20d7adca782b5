//! Named channels beside the pose.

use std::f64::consts::{PI, TAU};

use forerun::{
    Channel, ChannelId, Config, ConfigError, Event, Interest, Kind, Replication, SendError, State, ViewerId,
};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);
const SPEED: ChannelId = ChannelId::named("speed");
const AIM: ChannelId = ChannelId::named("aim");
const WEAPON: ChannelId = ChannelId::named("weapon");
const CROUCHED: ChannelId = ChannelId::named("crouched");
const FIRE: ChannelId = ChannelId::named("fire");
const FIRED: Event = Event::Pulsed { entity: A, channel: FIRE };

fn player(kind: Replication) -> Replication {
    kind.channel("speed", Channel::Smooth(0.02))
        .channel("aim", Channel::Angle(0.01))
        .channel("weapon", Channel::Integer)
        .channel("crouched", Channel::Flag)
        .channel("fire", Channel::Pulse)
}

/// Runs frame by frame, and gives the drawn time and the drawn channels of each.
fn play(rig: &mut Rig, seconds: f64, values: impl Fn(f64) -> Vec<f64>) -> Vec<(f64, Vec<f64>)> {
    let first = (rig.now() / FRAME).round() as u32;
    let frames = (first..first + (seconds / FRAME) as u32).map(|frame| {
        rig.sender.set_channels(rig.clock(), A, &values(rig.game_time())).unwrap();
        rig.run_until(f64::from(frame + 1) * FRAME);
        let client = rig.client();
        (client.log.last().unwrap().drawn, client.receiver.channels(A).map(|(_, value)| value).collect::<Vec<_>>())
    });
    frames.filter(|frame| !frame.1.is_empty()).collect()
}

/// The drawn time of each frame that fired, once for each pulse.
fn firings(rig: &Rig) -> Vec<f64> {
    let client = rig.client();
    let drawn = |now| client.log.iter().find(|frame| frame.now == now).unwrap().drawn;
    client.events.iter().filter(|event| event.1 == FIRED).map(|event| drawn(event.0)).collect()
}

#[test]
fn each_sort_follows_the_truth_whether_the_entity_moves_rests_or_gets_no_states() {
    let truth =
        |t: f64| vec![3.0 + (2.0 * t).sin(), 2.0 * t, 1e9 + 7.0 * (t / 0.7).floor(), (t / 0.9).floor() % 2.0, 0.0];
    each_variant(|variant| {
        for path in [Some(weave(1)), Some(line(5.0)), Some(resting(DVec3::X)), None] {
            let mut rig = Rig::new(&variant.config_with(player), CLEAN);
            match &path {
                Some(path) => rig.spawn(A, path),
                None => rig.sender.spawn(rig.clock(), A, Kind::UNNAMED, &State::at([0.0; 3])).unwrap(),
            }
            let lag = if variant.delayed { 0.035 } else { 0.17 };
            for (drawn, values) in play(&mut rig, 8.0, truth).into_iter().skip(90) {
                let ([speed, aim, weapon, crouched, _], now) = (values[..].try_into().unwrap(), truth(drawn));
                assert_at_most("error of the speed", (speed - now[0]).abs(), 0.02 + 2.0 * lag);
                assert_at_most("error of the aim", ((aim - now[1] + PI).rem_euclid(TAU) - PI).abs(), 0.01 + 2.0 * lag);
                let near = [truth(drawn - lag), truth(drawn + 0.035)];
                assert!(aim.abs() <= PI && near.iter().any(|near| near[2] == weapon), "{values:?} at {drawn}");
                assert!(near.iter().any(|near| near[3] == crouched), "{values:?} at {drawn}");
            }
            let last = play(&mut rig, 1.5, |_| vec![1.0, 0.0, -5.0, 1.0, 0.0]).pop().unwrap();
            assert_eq!(last.1, [1.0, 0.0, -5.0, 1.0, 0.0]);
            assert_eq!(
                [SPEED, AIM, WEAPON, CROUCHED].map(|id| rig.client().receiver.channel(A, id)),
                [1.0, 0.0, -5.0, 1.0].map(Some)
            );
        }
    });
}

#[test]
fn no_pulse_is_missed_or_repeated_on_any_link_and_with_a_delay_each_fires_in_its_frame() {
    each_variant(|variant| {
        for (link, path) in
            [(CLEAN, resting(DVec3::X)), (CLEAN, weave(1)), (POOR, weave(1)), (BAD.with_bursts(5.0), line(3.0))]
        {
            let (mut rig, mut times) = (Rig::new(&variant.config_with(player), link), Vec::new());
            rig.spawn(A, &path);
            rig.run(2.0);
            for frame in 120..1920 {
                // Bursts of one in every 100 ms, and sometimes two at once.
                let count = if frame % 6 == 1 && frame % 100 < 60 { 1 + usize::from(frame % 300 == 1) } else { 0 };
                rig.sender.set_channel(rig.clock(), A, FIRE, count as f64).unwrap();
                times.extend(std::iter::repeat_n(rig.game_time(), count));
                rig.run_until(f64::from(frame + 1) * FRAME);
            }
            rig.run(3.0);
            let fired = firings(&rig);
            assert_eq!(fired.len(), times.len());
            let lateness = || fired.iter().zip(&times).map(|(fired, time)| fired - time);
            assert_at_least("earliest", least(lateness()), -0.001);
            let on_time = lateness().filter(|&late| late <= FRAME + 0.002).count() as f64 / times.len() as f64;
            if variant.delayed && link.loss < 0.1 {
                assert_at_least("share on time", on_time, if link.loss == 0.0 { 1.0 } else { 0.93 });
            }
        }
    });
}

#[test]
fn a_pulse_at_a_spawn_or_a_despawn_fires_between_them_even_if_the_id_is_reused() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config_with(player), BAD);
        rig.run(2.0);
        for _ in 0..20 {
            rig.spawn(A, &line(20.0));
            rig.sender.pulse(rig.clock(), A, FIRE).unwrap();
            rig.run(0.9);
            rig.sender.pulse(rig.clock(), A, FIRE).unwrap();
            rig.despawn(A);
        }
        rig.run(2.0);
        let events = rig.client().events_since(0.0);
        assert_eq!(rig.client().count(FIRED), 40, "{events:?}");
        let mut is_alive = false;
        for event in events {
            assert!(event != FIRED || is_alive);
            is_alive = matches!(event, Event::Spawned { .. }) || is_alive && event != Event::Despawned(A);
        }
    });
}

#[test]
fn pulses_out_of_view_do_not_fire_later_but_one_that_gives_an_entity_away_does() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config_with(player), CLEAN);
        rig.sender.set_interest(VIEWER, Interest::Chosen).unwrap();
        rig.spawn(A, &weave(1));
        for round in 0..2 {
            rig.sender.set_channel(rig.clock(), A, FIRE, 5).unwrap();
            rig.run(1.0);
            rig.run(if round == 0 { 1.0 } else { 0.0 });
            rig.sender.set_channel(rig.clock(), A, FIRE, round).unwrap();
            rig.sender.show(VIEWER, A).unwrap();
            rig.run(1.0);
            assert_eq!(rig.client().count(FIRED), round as usize);
            rig.sender.hide(VIEWER, A).unwrap();
            rig.run(0.3);
        }
        rig.sender.pulse(rig.clock(), A, FIRE).unwrap();
        let before = rig.sender.stats(VIEWER).unwrap().entities.bytes;
        rig.despawn(A);
        rig.run(1.0);
        assert_eq!((rig.client().count(FIRED), rig.client().receiver.channel(A, FIRE)), (1, None));
        // A pulse alone takes five.
        assert_at_most("bytes of the end", (rig.sender.stats(VIEWER).unwrap().entities.bytes - before) as f64, 4.0);
    });
}

fn many(kind: Replication, count: usize) -> Replication {
    let sorts = [Channel::Smooth(0.01), Channel::Angle(0.01), Channel::Integer, Channel::Flag, Channel::Pulse];
    (0..count).fold(kind, |kind, index| kind.channel(&format!("channel {index}"), sorts[index % 5]))
}

#[test]
fn channels_that_do_not_change_cost_next_to_nothing() {
    each_variant(|variant| {
        let [none, idle, one_busy] = [(0, 0.0), (64, 0.0), (64, 1.0)].map(|(count, swing)| {
            let mut rig = Rig::new(&variant.config_with(|kind| many(kind, count)), POOR);
            rig.spawn(A, &weave(1));
            let values = |t: f64| {
                let value = |index| if index == 0 { swing * t.sin() } else { f64::from(u8::from(index % 5 < 4)) };
                (0..count).map(value).collect()
            };
            play(&mut rig, 2.0, values);
            let before = rig.sent(A);
            play(&mut rig, 20.0, values);
            8.0 * (rig.sent(A).bytes - before.bytes) as f64 / (rig.sent(A).updates - before.updates) as f64
        });
        assert_at_most("bits that 64 idle channels add to an update", idle - none, 1.0);
        // An update that carries a curve has no history to show which channels are busy.
        let limit = if variant.learned == Learned::Curves { 16.0 } else { 9.0 };
        assert_at_most("bits that a busy one adds", one_busy - none, limit);
    });
}

#[test]
fn the_most_channels_at_their_largest_fit_the_least_packet_and_budget() {
    let builder = |size| Config::builder().replication(many(Replication::default(), 64)).packet_size(size);
    assert!(matches!(builder(967).build(), Err(ConfigError::OutOfRange { least: 968.0, .. })));
    let mut rig = Rig::new(&builder(968).build().unwrap(), CLEAN);
    assert!(rig.sender.set_budget(VIEWER, Some(967)).is_err());
    rig.sender.set_budget(VIEWER, Some(968)).unwrap();
    rig.spawn(A, &resting(DVec3::splat(9e8)));
    let values = |_| (0..64).map(|index| [-1e5, 3.0, -2e9, 1.0, 0.0][index % 5]).collect::<Vec<f64>>();
    let drawn = play(&mut rig, 4.0, values).pop().unwrap().1;
    assert!(drawn.len() == 64 && drawn.iter().zip(values(0.0)).all(|(drawn, value)| (drawn - value).abs() <= 0.01));
}

#[test]
fn an_owner_is_sent_the_integers_and_flags_but_not_the_rest_which_it_makes_itself() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config_with(player), CLEAN);
        rig.spawn(A, &weave(1));
        rig.sender.set_owner(A, Some(VIEWER)).unwrap();
        rig.run(1.0);
        let updates = rig.sent(A).updates;
        play(&mut rig, 2.0, |t| vec![t, t, 0.0, 0.0, 1.0]);
        assert_eq!((rig.sent(A).updates, rig.client().count(FIRED)), (updates, 0));
        for decided in [[7.0, 0.0], [7.0, 1.0]] {
            let last = play(&mut rig, 0.15, |_| vec![0.0, 0.0, decided[0], decided[1], 0.0]).pop().unwrap();
            assert_eq!((&last.1[2..4], rig.client().count(FIRED)), (&decided[..], 0));
        }
    });
}

#[test]
fn channels_come_over_a_one_way_link() {
    let config = Config::builder().replication(player(Replication::default())).one_way(ms(50)).build().unwrap();
    let mut rig = Rig::new(&config, POOR);
    rig.spawn(A, &weave(1));
    rig.run(1.0);
    let fires = |t: f64| f64::from(u8::from(((t / FRAME).round() as u32).is_multiple_of(20)));
    let last = play(&mut rig, 5.0, |t| vec![2.0, 0.0, 9.0, 1.0, fires(t)]).pop().unwrap();
    rig.run(2.0);
    assert_eq!((&last.1[..4], rig.client().count(FIRED)), (&[2.0, 0.0, 9.0, 1.0][..], 15));
}

#[test]
fn a_bad_declaration_or_value_is_refused_by_name_and_changes_nothing() {
    let refusal = |kind: Replication| Config::builder().replication(kind).build().unwrap_err().to_string();
    let usual = Replication::default;
    assert!(refusal(player(usual()).channel("aim", Channel::Flag)).contains("`aim` twice"));
    assert!(refusal(many(usual(), 65)).contains("number of channels is 65"));
    assert!(refusal(usual().channel("size", Channel::Smooth(f32::NAN))).contains("channel's tolerance"));

    let mut rig = Rig::new(&Config::builder().replication(player(usual())).build().unwrap(), CLEAN);
    rig.spawn(A, &weave(1));
    let now = rig.clock();
    for (index, value, name) in [
        (0, f64::NAN, "speed"),
        (1, 1e6, "aim"),
        (2, 0.5, "weapon"),
        (2, 3e9, "weapon"),
        (3, 2.0, "crouched"),
        (4, -1.0, "fire"),
    ] {
        let mut values = [1.0; 5];
        values[index] = value;
        assert!(rig.sender.set_channels(now, A, &values).unwrap_err().to_string().contains(&format!("`{name}`")));
    }
    let other = ChannelId::named("other");
    assert_eq!(rig.sender.pulse(now, A, other), Err(SendError::UnknownChannel(A, other)));
    assert_eq!(
        rig.sender.set_channels(now, A, &[1.0]),
        Err(SendError::ChannelCount { entity: A, given: 1, declared: 5 })
    );
    assert_eq!(rig.sender.set_channel(now, B, CROUCHED, true), Err(SendError::UnknownEntity(B)));
    rig.run(0.5);
    assert_eq!(rig.client().receiver.channels(A).map(|(_, value)| value).collect::<Vec<_>>(), [0.0; 5]);
}

#[test]
fn a_late_joiner_does_not_hear_the_old_pulse_of_an_entity_at_rest() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config_with(player), CLEAN);
        rig.spawn(A, &resting(DVec3::X));
        rig.run(1.0);
        rig.sender.pulse(rig.clock(), A, FIRE).unwrap();
        rig.run(1.5);
        let late = rig.join(CLEAN).0 as usize;
        rig.run(1.0);
        assert_eq!([rig.clients[0].count(FIRED), rig.clients[late].count(FIRED)], [1, 0]);
    });
}

#[test]
fn nor_that_of_one_that_moves_however_long_ago_it_was() {
    let mut rig = Rig::new(&Variant { delayed: false, learned: Learned::Nothing }.config_with(player), CLEAN);
    rig.spawn(A, &weave(1));
    rig.run(1.0);
    rig.sender.pulse(rig.clock(), A, FIRE).unwrap();
    // The time of a pulse is sent in 16 bits.
    for joined_s in [10.0, 20.0, 40.0, 65.0, 66.5] {
        rig.run_until(joined_s);
        rig.join(CLEAN);
    }
    rig.run(5.0);
    assert_eq!(Vec::from_iter(rig.clients.iter().map(|client| client.count(FIRED))), [1, 0, 0, 0, 0, 0]);
}
