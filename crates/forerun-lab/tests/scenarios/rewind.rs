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
            let builder = variant.builder().replication(variant.replication().blender_named(name));
            eventful(&builder.tier(50.0, 5.0).build().unwrap(), seed);
        }
    });
    eventful(&Config::builder().replication(Replication::snapshot_interpolation()).build().unwrap(), 0);
    eventful(&Config::builder().one_way(ms(50)).build().unwrap(), 0);
}

#[test]
fn a_viewer_that_its_budget_leaves_on_old_updates_is_believed() {
    each_variant(|variant| {
        let (mut rig, mut range) = (Rig::new(&variant.config(), POOR), Range::default());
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
        let (mut rig, mut range) = (Rig::new(&variant.config(), link(100, 10, 0.05)), Range::default());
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

/// Where the parts of a token lie in its bytes.
const UPDATES: std::ops::Range<usize> = 2..6;
const OFFSET_X: usize = 17;

#[test]
fn a_token_cannot_move_its_target_further_than_blending_could() {
    each_variant(|variant| {
        // The most metres by which a liar may move a target at rest, one on a line, and one that weaves.
        for (path, limit) in [(resting(DVec3::X), 0.005), (line(SPEED), 0.005), (weave(1), 4.0)] {
            let mut rig = variant.rig();
            rig.spawn(A, &path);
            rig.run(4.0);
            let mut bytes = rig.client().receiver.token(A).unwrap().to_bytes();
            let refusal = |lie: f64| {
                bytes[OFFSET_X..OFFSET_X + 3].copy_from_slice(&((lie / 0.00025) as i32).to_le_bytes()[..3]);
                Some((lie, rig.sender.rewind(rig.clock(), VIEWER, &Token::from_bytes(bytes)).err()?))
            };
            let (lie, cause) = (0..200).map(|step| 0.001 * 1.07_f64.powi(step)).find_map(refusal).unwrap();
            println!("refused from {lie:.3} m");
            assert_eq!(cause, TokenError::ImpossibleOffset);
            assert_at_most("the smallest lie refused", lie, limit);
        }
    });
}

#[test]
fn a_token_cannot_name_an_update_that_the_viewer_has_long_replaced_or_was_never_sent() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.builder().tier(50.0, 5.0).build().unwrap(), CLEAN);
        let far = rig.join(CLEAN);
        rig.sender.set_focus(far, [500.0, 0.0, 0.0]).unwrap();
        rig.spawn(A, &walk(2.0, 99.0));
        rig.spawn(B, &weave(1));
        rig.run(1.9);
        let standing = rig.client().receiver.token(A).unwrap().to_bytes();
        rig.run(1.0);
        let mut bytes = rig.client().receiver.token(A).unwrap().to_bytes();
        bytes[UPDATES].copy_from_slice(&standing[UPDATES]);
        assert_eq!(rig.sender.rewind(rig.clock(), VIEWER, &Token::from_bytes(bytes)), Err(TokenError::NotHeld));
        let near = rig.client().receiver.token(B).unwrap();
        assert_eq!(rig.sender.rewind(rig.clock(), far, &near), Err(TokenError::NotHeld));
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
            assert_at_most("error", position(&weave(1), seen.time.as_secs()).distance(seen.pose.position.into()), 8.0);
        }
    }
}
