//! Lag compensation.

use std::collections::VecDeque;

use forerun::{Config, Delay, EntityId, Kind, Pose, Replication, Token, TokenError, ViewerId};
use glam::{DVec3, Quat};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);
const PLATFORM: EntityId = EntityId(10);
const FERRY: Kind = Kind::named("ferry");

/// Allows for the worst that an honest viewer draws on a bad link, in a far tier, on a short budget, or with a blender
/// that lags.
fn lenient(replication: Replication) -> Replication {
    replication.rewind_bound(100.0, std::f32::consts::PI)
}

/// Every viewer shoots at everything in every frame, and the shots reach the server 150 ms later.
#[derive(Default)]
struct Range {
    in_flight: VecDeque<(f64, ViewerId, EntityId, Pose, [u8; Token::SIZE])>,
    checked: usize,
}

impl Range {
    fn play(&mut self, rig: &mut Rig, seconds: f64) {
        for _ in 0..(seconds / FRAME).round() as usize {
            rig.run(FRAME);
            for client in &rig.clients {
                // A stale picture may be older than the window.
                for (entity, pose) in client.receiver.poses().filter(|(_, pose)| !pose.stale) {
                    let token = client.receiver.token(entity).expect("what is drawn has a token");
                    self.in_flight.push_back((rig.now() + 0.15, client.id, entity, pose, token.to_bytes()));
                }
            }
            while let Some((_, viewer, entity, pose, bytes)) = self.in_flight.pop_front_if(|shot| shot.0 <= rig.now()) {
                let seen = rig.sender.rewind(rig.clock(), viewer, &Token::from_bytes(bytes));
                let seen = seen.unwrap_or_else(|error| panic!("{viewer}, {entity}, at {:.3} s: {error}", rig.now()));
                assert_eq!(seen.entity, entity);
                assert_at_most("error", DVec3::from(seen.pose.position).distance(pose.position.into()), 0.001);
                if let Some((a, b)) = seen.pose.orientation.zip(pose.orientation) {
                    let turn = Quat::from_array(a) * Quat::from_array(b).conjugate();
                    assert_at_most("angle error", 2.0 * f64::from(turn.xyz().length()), 0.001);
                }
                self.checked += 1;
            }
        }
    }
}

/// Weaving, dead stops, teleports, boarding, tiers and ends, before viewers at four delays on a bad link.
fn eventful(config: &Config, seed: u64) {
    let (mut rig, mut range) = (Rig::new(config, BAD.with_seed(seed)), Range::default());
    for delay in [Delay::Fixed(ms(70)), Delay::Fixed(ms(600)), Delay::Automatic] {
        rig.join(BAD.with_seed(seed));
        rig.clients.last_mut().unwrap().receiver.set_delay(delay);
    }
    rig.clients[1].receiver.set_kind_delay(FERRY, Delay::Fixed(ms(300)));
    rig.clients.iter_mut().for_each(|client| client.is_logging = false);
    let (deck, dodging) = (weave(seed + 1), moving(|t| DVec3::X * 9.0 * (t % 1.3 - 0.65).abs().min(0.45)));
    rig.spawn(A, &weave(seed + 2));
    rig.spawn(B, &dodging);
    rig.spawn(C, &resting(position(&riding(&deck, DVec3::X * 3.0), 2.0)));
    rig.spawn_as(PLATFORM, FERRY, &deck);
    range.play(&mut rig, 2.0);

    rig.follow(C, &riding(&deck, DVec3::X * 3.0));
    rig.sender.set_parent(C, Some(PLATFORM)).unwrap();
    rig.teleport(A, &shifted(&weave(seed + 2), DVec3::X * 5000.0));
    (0..4).for_each(|id| rig.sender.set_focus(ViewerId(id), [100.0 * (id % 2) as f64, 0.0, 0.0]).unwrap());
    range.play(&mut rig, 2.0);

    let moved = shifted(&deck, DVec3::Z * 3000.0);
    rig.teleport(PLATFORM, &moved);
    rig.follow(C, &riding(&moved, DVec3::X * 3.0));
    rig.despawn(A);
    rig.spawn(A, &weave_until(seed, 5.0));
    (0..4).for_each(|id| rig.sender.set_focus(ViewerId(id), [100.0 * (1 - id % 2) as f64, 0.0, 0.0]).unwrap());
    range.play(&mut rig, 2.0);

    rig.follow(C, &resting(position(&rig.paths[&C], 6.0)));
    rig.sender.set_parent(C, None).unwrap();
    range.play(&mut rig, 2.0);
    assert!(range.checked > 6000);
}

#[test]
fn the_server_rebuilds_what_was_seen_within_a_millimetre_with_every_blender() {
    each_variant(|variant| {
        for (seed, name) in (0..).zip(Replication::blender_names().chain(["smooth"; 4])) {
            println!("{name}, seed {seed}");
            let builder = variant.builder().replication(lenient(variant.replication().blender_named(name)));
            eventful(&builder.tier(50.0, 5.0).rewind_window(ms(1500)).build().unwrap(), seed);
        }
    });
    eventful(&Config::builder().replication(lenient(Replication::snapshot_interpolation())).build().unwrap(), 0);
    eventful(&Config::builder().replication(lenient(Replication::default())).one_way(ms(50)).build().unwrap(), 0);
}

#[test]
fn a_viewer_that_its_budget_leaves_on_old_updates_is_believed() {
    each_variant(|variant| {
        let (mut rig, mut range) = (Rig::new(&variant.config_with(lenient), POOR), Range::default());
        rig.sender.set_budget(VIEWER, Some(300)).unwrap();
        (0..80).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
        rig.run(5.0);
        range.play(&mut rig, 5.0);
        assert!(range.checked > 10_000);
    });
}

#[test]
fn tokens_are_believed_through_changes_of_speed_owner_and_origin() {
    each_variant(|variant| {
        let (mut rig, mut range) = (Rig::new(&variant.config_with(lenient), link(100, 10, 0.05)), Range::default());
        rig.spawn(A, &weave(1));
        for speed in [1.0, 4.0, 0.0, 0.25, 1.0] {
            rig.sender.set_speed(rig.clock(), speed).unwrap();
            range.play(&mut rig, 2.0);
        }
        rig.sender.set_owner(A, Some(VIEWER)).unwrap();
        range.play(&mut rig, 3.0);
        rig.sender.shift_origin([1e4, 0.0, 0.0]).unwrap();
        rig.client_mut().receiver.shift_origin([1e4, 0.0, 0.0]).unwrap();
        let own = rig.follow(A, &shifted(&weave(1), DVec3::X * -1e4));
        rig.sender.set_owner(A, None).unwrap();
        while rig.client().receiver.pose(A).is_none() {
            rig.run(FRAME);
        }
        rig.client_mut().receiver.continue_from(A, &own).unwrap();
        range.play(&mut rig, 2.0);
        assert!(range.checked > 600);
    });
}

#[test]
fn a_token_that_is_old_early_or_for_another_viewer_is_refused() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.builder().rewind_window(ms(500)).build().unwrap(), CLEAN);
        let blind = rig.join(CLEAN);
        rig.sender.set_interest(blind, forerun::Interest::Chosen).unwrap();
        rig.spawn(A, &weave(1));
        rig.run(3.0);
        let (token, drawn) =
            (rig.client().receiver.token(A).unwrap(), rig.client().receiver.drawn_time(Kind::UNNAMED).unwrap());
        let rewind = |now, viewer| rig.sender.rewind(now, viewer, &token).map(|seen| seen.time);
        assert_eq!(rewind(drawn + ms(499), VIEWER), Ok(drawn));
        assert_eq!(rewind(drawn + ms(501), VIEWER), Err(TokenError::TooOld));
        assert_eq!(rewind(drawn - ms(150), VIEWER), Err(TokenError::FromTheFuture));
        assert_eq!(rewind(rig.clock(), blind), Err(TokenError::NotHeld));
        assert_eq!(rewind(rig.clock(), ViewerId(9)), Err(TokenError::UnknownViewer(ViewerId(9))));
    });
}

#[test]
fn at_the_default_bound_a_viewer_on_a_poor_link_is_believed() {
    each_variant(|variant| {
        let (mut rig, mut range) = (Rig::new(&variant.config(), POOR), Range::default());
        (0..4).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
        rig.run(2.0);
        range.play(&mut rig, 10.0);
        assert!(range.checked > 2000);
    });
}

#[test]
fn made_up_tokens_are_refused() {
    let mut rig = Variant { delayed: false, learned: Learned::Nothing }.rig();
    rig.spawn(A, &weave(1));
    rig.run(3.0);
    let (mut random, honest) = (ChaCha8Rng::seed_from_u64(1), rig.client().receiver.token(A).unwrap().to_bytes());
    for _ in 0..5000 {
        assert!(rig.sender.rewind(rig.clock(), VIEWER, &Token::from_bytes(random.random())).is_err());
        // One that is nearly honest may pass, but then it is near the truth.
        let mut bytes = honest;
        bytes[random.random_range(0..Token::SIZE)] = random.random();
        if let Ok(seen) = rig.sender.rewind(rig.clock(), VIEWER, &Token::from_bytes(bytes)) {
            let apart = |step| position(&weave(1), 2.0 + 0.01 * f64::from(step)).distance(seen.pose.position.into());
            assert_at_most("distance from the path", least((0..=100).map(apart)), 1.02);
        }
    }
}
