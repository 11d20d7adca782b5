//! Ends of different builds.

use forerun::{
    Channel, ChannelId, Config, Event, Extra, Kind, PacketError, Profile, Receiver, Replication, Sender, Setting, Time,
    ViewerId,
};

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);
const CAR: Kind = Kind::named("car");

fn joined(server: &Config, client: &Config, link: forerun_lab::Link) -> Rig {
    let mut rig = Rig::new(server, link);
    rig.client_mut().receiver = Receiver::new(client);
    rig
}

fn lacks_profile(rig: &Rig) -> [bool; 2] {
    [rig.sender.stats(VIEWER).unwrap().lacks_profile, rig.client().receiver.stats().lacks_profile]
}

fn with(profile: Option<&Profile>, replication: Replication) -> Config {
    profile
        .into_iter()
        .fold(Config::builder(), |builder, it| builder.profile(it))
        .replication(replication)
        .build()
        .unwrap()
}

#[test]
fn a_viewer_with_another_profile_or_none_is_served_without_one_within_a_round_trip() {
    each_variant(|server| {
        for learned in LEARNED {
            let mut rig = joined(&server.config(), &Variant { learned, ..server }.config(), CLEAN);
            let other = rig.join(CLEAN).0 as usize;
            rig.spawn(A, &weave(1));
            rig.run(10.0);
            let is_plain = server.learned != Learned::Nothing && learned != server.learned;
            assert_eq!((lacks_profile(&rig), &rig.client().errors), ([is_plain; 2], &vec![]));
            assert_at_most("first frame", rig.client().track(A, 0.0)[0].now, 0.23 + server.delay());
            for client in [rig.client(), &rig.clients[other]] {
                assert_at_most("error", client.worst_error(A, &weave(1), 1.0), 4.0 * TOLERANCE);
            }
            // It costs what a server with no profile would, and the other viewer nothing.
            let bytes = |variant: Variant| {
                let mut rig = variant.rig();
                rig.spawn(A, &weave(1));
                rig.run(10.0);
                rig.sender.stats(VIEWER).unwrap().bytes as f64
            };
            let own = if is_plain { Variant { learned: Learned::Nothing, ..server } } else { server };
            assert_at_most("bytes", rig.sender.stats(VIEWER).unwrap().bytes as f64, 1.15 * bytes(own) + 200.0);
            assert_at_most("the other's", rig.sender.stats(ViewerId(1)).unwrap().bytes as f64, 1.15 * bytes(server));
        }
    });
}

#[test]
fn a_profile_that_is_handed_over_in_play_is_used_with_no_event_and_no_jump() {
    each_variant(|variant| {
        let kind = variant.replication().channel("fire", Channel::Pulse).channel("size", Channel::Smooth(0.01));
        let [server, client] = [variant.config().profile(), None].map(|profile| with(profile, kind.clone()));
        let Some(profile) = server.profile() else { return };
        let play = |hands_over: bool| {
            let mut rig = joined(&server, &client, POOR);
            rig.spawn(A, &weave(1));
            rig.spawn(B, &riding(&weave(1), glam::DVec3::X));
            rig.sender.set_parent(B, Some(A)).unwrap();
            rig.run(3.0);
            hands_over.then(|| rig.client_mut().receiver.set_profile(profile).unwrap());
            for _ in 0..20 {
                rig.sender.set_channels(rig.clock(), A, &[1.0, 2.0]).unwrap();
                rig.run(0.05);
            }
            rig.run(1.0);
            assert_eq!((lacks_profile(&rig), rig.client().receiver.stats().divergences), ([!hands_over; 2], 0));
            let fired = Event::Pulsed { entity: A, channel: ChannelId::named("fire") };
            assert_eq!((rig.client().events_since(3.0), &rig.client().errors), (vec![fired; 20], &vec![]));
            let error = worst([A, B].map(|entity| rig.client().worst_error(entity, &rig.paths[&entity], 3.0)));
            let kink = |at: &[Sample]| (at[0].position - 2.0 * at[1].position + at[2].position).length();
            [error, worst([A, B].map(|entity| worst(rig.client().track(entity, 2.9).windows(3).map(kink))))]
        };
        let ([error, kink], [usual_error, usual_kink]) = (play(true), play(false));
        assert_at_most("error", error, usual_error + 2.0 * TOLERANCE);
        assert_at_most("kink", kink, 1.5 * usual_kink);
    });
}

#[test]
fn a_server_is_refitted_and_restarted_while_an_old_client_keeps_playing() {
    for (old, new) in [(profile(), sample_profile()), (sample_profile(), profile())] {
        for resets_clock in [false, true] {
            let mut rig = Rig::new(&with(Some(old), Replication::default().extra(Extra::Smooth(0.1))), POOR);
            let path = altered(&weave(1), |t, state| state.with_extras(&[t.sin() as f32]));
            rig.spawn(A, &path);
            rig.run(5.0);

            let patched = Config::builder()
                .profile(new)
                .replication(Replication::default().extra(Extra::Smooth(0.003)).channel("size", Channel::Smooth(0.01)))
                .kind(Kind::named("never spawned"), Replication::default().predictor_named("linear"));
            rig.sender = Sender::new(&patched.build().unwrap());
            rig.origin = if resets_clock { Time::from_secs(-5.0) } else { Time::ZERO };
            rig.sender.add_viewer(VIEWER);
            rig.spawn(A, &path);
            rig.sender.set_channels(rig.clock(), A, &[1.5]).unwrap();
            rig.run(5.0);
            let client = rig.client();
            assert_eq!(
                (lacks_profile(&rig), client.receiver.channel(A, ChannelId::named("size"))),
                ([true; 2], Some(1.5))
            );
            assert!(!client.errors.contains(&PacketError::ConfigMismatch));
            assert_at_most("error", client.worst_error(A, &path, 6.0), 5.0 * TOLERANCE);
            let extra_error = |sample: &Sample| (f64::from(sample.pose.extras[0]) - sample.drawn.sin()).abs();
            assert_at_most("error of the extra number", mean(client.track(A, 6.0).iter().map(extra_error)), 0.1);

            rig.client_mut().receiver.set_profile(new).unwrap();
            rig.run(1.0);
            assert_eq!((lacks_profile(&rig), rig.client().events_since(6.0)), ([false; 2], vec![]));
        }
    }
}

#[test]
fn a_kind_that_an_old_client_has_never_heard_of_is_drawn() {
    let new = Replication::default().predictor_named("turning").extra(Extra::Stepped).channel("gear", Channel::Integer);
    let mut rig = joined(&Config::builder().kind(CAR, new).build().unwrap(), &Config::default(), CLEAN);
    rig.spawn_as(A, CAR, &altered(&weave(1), |_, state| state.with_extras(&[4.0])));
    rig.sender.set_channels(rig.clock(), A, &[3.0]).unwrap();
    rig.run(3.0);
    assert_at_most("error", rig.client().worst_error(A, &weave(1), 1.0), 4.0 * TOLERANCE);
    let receiver = &rig.client().receiver;
    assert_eq!((receiver.pose(A).unwrap().extras[0], receiver.channel(A, ChannelId::named("gear"))), (4.0, Some(3.0)));
}

#[test]
fn channels_are_matched_by_name_however_a_patch_orders_them() {
    let old = Replication::default().channel("a", Channel::Integer).channel("gone", Channel::Flag);
    let new = Replication::default().channel("new", Channel::Flag).channel("a", Channel::Smooth(0.5));
    let mut rig = joined(&with(None, new), &with(None, old), CLEAN);
    rig.spawn(A, &weave(1));
    rig.sender.set_channels(rig.clock(), A, &[1.0, 8.0]).unwrap();
    rig.run(0.5);
    let read = ["a", "new", "gone"].map(|name| rig.client().receiver.channel(A, ChannelId::named(name)));
    assert_eq!(read, [Some(8.0), Some(1.0), None]);
}

/// Runs for a while, and gives the sender's errors.
fn run_and_listen(rig: &mut Rig, seconds: f64) -> Vec<PacketError> {
    let mut errors = Vec::new();
    for _ in 0..(seconds / FRAME) as u32 {
        let (now, clock) = (Time::from_secs(rig.now() + FRAME), rig.clock());
        while let Some(reply) = rig.clients[0].up.receive(now) {
            errors.extend(rig.sender.receive(clock, VIEWER, &reply).err());
        }
        rig.run(FRAME);
    }
    errors
}

#[test]
fn where_the_ends_cannot_agree_both_name_the_kind_and_the_setting_and_the_rest_plays_on() {
    let config = |car: Replication| Config::builder().kind_named("car", car).build().unwrap();
    for (car, setting, words) in [
        (Replication::default().predictor_named("linear"), Setting::Predictor, "the predictor of the kind `car`"),
        (Replication::default().extra(Extra::Stepped), Setting::Extras, "the extra numbers of the kind `car`"),
    ] {
        for spawned_s in [0.0, 3.0] {
            let mut rig = joined(&config(car.clone()), &config(Replication::default()), POOR);
            rig.spawn(A, &weave(1));
            assert_eq!(run_and_listen(&mut rig, spawned_s), []);
            rig.spawn_as(B, CAR, &weave(2));
            rig.spawn(C, &riding(&weave(2), glam::DVec3::Y));
            rig.sender.set_parent(C, Some(B)).unwrap();
            assert_eq!(run_and_listen(&mut rig, 2.0), [PacketError::ConfigMismatch]);
            assert!(rig.client().errors.contains(&PacketError::ConfigMismatch));
            for mismatch in [rig.sender.mismatch(VIEWER).unwrap(), rig.client().receiver.mismatch().unwrap()] {
                assert!(
                    (mismatch.kind, mismatch.setting) == (Some(CAR), setting) && mismatch.to_string().ends_with(words)
                );
            }

            let (bytes, errors) = (rig.sender.stats(VIEWER).unwrap().bytes, rig.client().errors.len());
            assert_eq!((run_and_listen(&mut rig, 5.0), rig.client().errors.len()), (vec![], errors));
            assert_eq!(rig.client().events_since(0.0), [Event::Spawned { entity: A, kind: Kind::UNNAMED }]);
            assert_at_most("error", rig.client().worst_error(A, &weave(1), spawned_s + 2.0), 5.0 * TOLERANCE);
            assert_at_most("bytes a second", (rig.sender.stats(VIEWER).unwrap().bytes - bytes) as f64 / 5.0, 150.0);
        }
    }
}

#[test]
fn a_disagreement_on_a_kind_that_shares_its_schema_with_another_is_named_too() {
    let linear = || Replication::default().predictor_named("linear");
    let config = |car| Config::builder().kind_named("van", linear()).kind_named("car", car).build().unwrap();
    for spawned_s in [0.0, 3.0] {
        let mut rig = joined(&config(linear()), &config(Replication::default()), CLEAN);
        rig.spawn_as(A, Kind::named("van"), &weave(1));
        assert_eq!(run_and_listen(&mut rig, spawned_s), []);
        rig.spawn_as(B, CAR, &weave(2));
        assert_eq!(run_and_listen(&mut rig, 4.0), [PacketError::ConfigMismatch]);
        let mismatches = [rig.sender.mismatch(VIEWER), rig.client().receiver.mismatch()];
        assert_eq!(mismatches.map(|it| it.and_then(|it| it.kind)), [Some(CAR); 2]);
        assert_at_most("error", rig.client().worst_error(A, &weave(1), spawned_s + 3.0), 5.0 * TOLERANCE);
    }
}

#[test]
fn ends_that_disagree_on_the_checksum_both_say_so_and_nothing_is_sent() {
    let configs = [Config::default(), Config::builder().without_checksum().build().unwrap()];
    for way in [0, 1] {
        let mut rig = joined(&configs[way], &configs[1 - way], CLEAN);
        rig.spawn(A, &weave(1));
        assert_eq!(run_and_listen(&mut rig, 2.0), [PacketError::ConfigMismatch]);
        assert!(
            rig.client().errors.iter().all(|error| *error == PacketError::ConfigMismatch) && rig.sent(A).updates == 0
        );
        let mismatches = [rig.sender.mismatch(VIEWER), rig.client().receiver.mismatch()];
        assert_eq!(mismatches.map(|it| it.map(|it| (it.kind, it.setting))), [Some((None, Setting::Checksum)); 2]);
    }
}

#[test]
fn on_a_one_way_link_only_a_receiver_that_lacks_the_senders_profile_is_refused() {
    let [plain, learned] =
        [Config::builder(), Config::builder().profile(profile())].map(|it| it.one_way(ms(50)).build().unwrap());
    for (server, client, setting) in [(&plain, &learned, None), (&learned, &plain, Some(Setting::Profile))] {
        let mut rig = joined(server, client, CLEAN);
        rig.spawn(A, &weave(1));
        rig.run(1.0);
        assert_eq!(rig.client().receiver.mismatch().map(|mismatch| mismatch.setting), setting);
        assert_eq!([rig.client().seen().is_empty(), !rig.client().errors.is_empty()], [setting.is_some(); 2]);
    }
}
