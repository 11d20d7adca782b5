//! Whole matches in virtual time.

use std::collections::{BTreeMap, BTreeSet};

use forerun::EntityId;
use forerun_arena::game::{DOOR, Input, PLAYER, ROCKET};
use forerun_arena::net::settings::{CHANNEL, HEALTH};
use forerun_arena::net::{CommandQueue, LocalPlayer};
use glam::DVec3;
use rand::{Rng, SeedableRng};

use crate::session::{Client, Session};

fn player(client: &Client) -> &LocalPlayer {
    client.game.player.as_ref().unwrap()
}

#[test]
fn a_prediction_agrees_with_the_server_unless_something_interferes() {
    let (mut session, mut last_camera, mut largest_step) = (Session::new(1), None, 0.0_f64);
    session.play(1, |_| ());
    session.play(20, |session| {
        let camera = DVec3::from(session.clients[0].game.camera.position);
        largest_step = largest_step.max(last_camera.replace(camera).map_or(0.0, |last| last.distance(camera)));
    });
    let &LocalPlayer { id, confirmations, corrections, .. } = player(&session.clients[0]);
    assert!(confirmations > 90 && corrections <= confirmations / 20, "{corrections} of {confirmations}");
    assert!((0.09..0.25).contains(&largest_step), "{largest_step}");

    // A shove that the client cannot foresee is taken up, and not in one frame.
    session.server.world.players.get_mut(&id).unwrap().body.position.y += 2.5;
    let mut heights = Vec::new();
    session.play(1, |session| heights.push(session.clients[0].game.camera.position[1]));
    assert!(player(&session.clients[0]).corrections > corrections);
    assert!(heights.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.3), "{heights:?}");
}

#[test]
fn shots_that_hit_on_screen_hit_on_the_server_and_each_death_has_a_kill_cam() {
    let (mut session, mut deaths, mut dead) = (Session::new(8), BTreeMap::<EntityId, usize>::new(), BTreeSet::new());
    session.play(40, |session| {
        for (&id, player) in &session.server.world.players {
            if !player.body.is_dead {
                dead.remove(&id);
            } else if dead.insert(id) && session.server.world.time().as_secs() < 37.5 {
                *deaths.entry(id).or_default() += 1;
            }
        }
    });
    let claimed: u32 = session.clients.iter().map(|client| client.game.hits_claimed).sum();
    let counted: u32 = session.server.world.players.values().map(|player| player.rifle_hits).sum();
    // The rest are still on their way, or their shooter was already dead.
    assert!(claimed > 50 && (claimed * 9 / 10..=claimed).contains(&counted), "{counted} of {claimed}");

    assert!(deaths.len() >= 3, "{deaths:?}");
    for client in &session.clients {
        let id = player(client).id;
        assert!(client.viewings.len() >= deaths.get(&id).copied().unwrap_or(0));
        for viewing in &client.viewings {
            assert!(viewing.killer != id && session.server.world.players[&viewing.killer].kills > 0, "{viewing:?}");
            assert!((85..=95).contains(&viewing.frames) && viewing.killers_path.is_some(), "{viewing:?}");
        }
    }
    assert!(session.clients.iter().flat_map(|client| &client.viewings).any(|viewing| viewing.killers_shots > 0));
}

#[test]
fn riders_stay_on_the_truck_and_doors_and_rockets_are_seen() {
    let (mut session, mut riding_steps, mut seen) = (Session::new(10), BTreeMap::new(), BTreeSet::new());
    let mut rider_frames = [0; 2];
    session.play(30, |session| {
        let viewer = &session.clients[0].game;
        let scene = viewer.scene();
        for (id, feet) in &scene.players {
            let (body, steps) = (session.server.world.players[id].body, riding_steps.entry(*id).or_insert(0));
            *steps = if body.is_riding && body.velocity.length() == 0.0 { *steps + 1 } else { 0 };
            if *steps > 30 {
                let place = scene.truck_rotation.inverse() * (*feet - scene.truck);
                rider_frames[usize::from(place.distance(body.position) < 0.05)] += 1;
            }
        }
        let raised = viewer.receiver().poses().filter(|(_, pose)| pose.position[1] > 1.0);
        seen.extend(raised.map(|(id, _)| viewer.kinds[&id]));
    });
    assert!(rider_frames[1] > 100 && rider_frames[0] == 0, "{rider_frames:?}");
    assert_eq!(seen, BTreeSet::from([DOOR, PLAYER, ROCKET]));
}

#[test]
fn a_late_joiner_sees_all_that_the_others_see_and_a_leaver_goes() {
    let mut session = Session::new(6);
    session.play(10, |_| ());
    session.join();
    session.play(1, |_| ());
    let [early, late] = [0, 6].map(|client| session.clients[client].game.receiver());
    let lasting: Vec<_> = session.server.world.things().into_iter().filter(|thing| thing.kind != ROCKET).collect();
    assert_eq!(lasting.len(), 12);
    for thing in lasting {
        assert_eq!(session.clients[6].game.kinds[&thing.id], thing.kind);
        assert_eq!(late.channel(thing.id, HEALTH), early.channel(thing.id, HEALTH));
        assert_eq!(late.pose(thing.id).is_none(), thing.id == player(&session.clients[6]).id);
        if let Some((a, b)) = early.pose(thing.id).zip(late.pose(thing.id)) {
            assert!(DVec3::from(a.position).distance(b.position.into()) < 0.2, "{a:?} {b:?}");
        }
    }

    let leaver = player(&session.clients[1]).id;
    session.renet.disconnect_local_client(1, &mut session.clients[1].renet);
    session.play(1, |_| ());
    assert!(!session.clients[6].game.kinds.contains_key(&leaver));
}

#[test]
fn nonsense_from_a_client_does_not_stop_the_match() {
    let (mut session, mut random) = (Session::new(2), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    for _ in 0..5 {
        for _ in 0..200 {
            // The first byte marks it as an input.
            let noise: Vec<u8> = (0..random.random_range(0..300)).map(|_| random.random()).collect();
            session.clients[0].renet.send_message(CHANNEL, [&[0xc0], &noise[..]].concat());
        }
        session.play(1, |_| ());
    }
    assert!(player(&session.clients[1]).confirmations > 20);
}

#[test]
fn each_input_is_applied_once_and_in_order_when_two_messages_in_three_are_lost() {
    let (mut player, mut queue) = (LocalPlayer::new(EntityId(1), &Default::default()), CommandQueue::default());
    let mut applied = Vec::new();
    for step in 1..=60 {
        player.act(Input { keys: Input::LAUNCHER, yaw: -step, pitch: step }, &Default::default(), |_, _| Vec::new());
        if step % 6 == 0 {
            (0..2).for_each(|_| assert_eq!(queue.read(&player.message()), Some(())));
        }
        applied.extend(queue.take().map(|command| (command.number, command.input)));
    }
    let sent = (1..=55).map(|step| (step as u32, Input { keys: Input::LAUNCHER, yaw: -step, pitch: step }));
    assert_eq!(applied, Vec::from_iter(sent));
}
