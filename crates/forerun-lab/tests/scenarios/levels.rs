//! A level that the game gives to a receiver, and the presets.

use std::sync::Arc;

use forerun::obstacles::{Obstacles, Scenery, Shape};
use forerun::{ConfigError, EntityId, Event, Kind, Replication, State};
use glam::DVec3;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::paths::*;
use crate::support::*;

const UPRIGHT: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
const RADIUS: f64 = 0.3;
const HEIGHT: f64 = 1.8;

/// The lowest and highest corners of a floor, four walls, a thin partition, a low roof and six stairs.
fn blocks() -> Vec<[DVec3; 2]> {
    let room = [
        [[-9.0, -1.0, -9.0], [9.0, 0.0, 9.0]],
        [[-9.0, -1.0, -9.0], [-8.0, 9.0, 9.0]],
        [[8.0, -1.0, -9.0], [9.0, 9.0, 9.0]],
        [[-9.0, -1.0, -9.0], [9.0, 9.0, -8.0]],
        [[-9.0, -1.0, 8.0], [9.0, 9.0, 9.0]],
        [[-3.0, -1.0, -8.5], [-2.8, 9.0, 0.0]],
        [[-8.5, 2.4, 3.0], [-3.0, 2.8, 8.5]],
    ];
    let stair = |n: f64| [[2.0 + 0.5 * n, -1.0, -3.0], [8.5, 0.2 * (n + 1.0), 3.0]];
    room.into_iter().chain((0..6).map(f64::from).map(stair)).map(|corners| corners.map(DVec3::from)).collect()
}

fn as_solids(blocks: &[[DVec3; 2]]) -> Scenery {
    let add = |scenery: forerun::obstacles::SceneryBuilder, &[low, high]: &[DVec3; 2]| {
        scenery.cuboid(low.midpoint(high).into(), ((high - low) / 2.0).as_vec3().into(), UPRIGHT)
    };
    blocks.iter().fold(Scenery::builder(), add).build().unwrap()
}

/// Each block is a closed mesh of its own, and they overlap, as an artist's do.
fn as_meshes(blocks: &[[DVec3; 2]]) -> Scenery {
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles: Vec<[u32; 3]> = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    let add = |scenery: forerun::obstacles::SceneryBuilder, ends: &[DVec3; 2]| {
        let corners: Vec<[f64; 3]> = (0..8).map(|n| [0, 1, 2].map(|axis| ends[n >> axis & 1][axis])).collect();
        scenery.mesh(&corners, &triangles)
    };
    blocks.iter().fold(Scenery::builder(), add).build().unwrap()
}

/// How deep a capsule that stands at `feet` is in a block, and the way out. It shares no code with the level's.
fn overlap(feet: DVec3, [low, high]: [DVec3; 2]) -> (f64, DVec3) {
    let height = low.y.midpoint(high.y).clamp(feet.y + RADIUS, feet.y + HEIGHT - RADIUS);
    let centre = feet.with_y(height);
    let away = centre - centre.clamp(low, high);
    (RADIUS - away.length(), away.normalize_or_zero())
}

/// A minute of running, jumping and sliding along whatever is in the way, at 240 steps a second.
fn runner(seed: u64, blocks: &[[DVec3; 2]]) -> Path {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (mut feet, mut velocity, mut is_standing) = (DVec3::new(0.0, 0.0, seed as f64), DVec3::ZERO, true);
    let mut wish = DVec3::ZERO;
    let step = |_| {
        if random.random_bool(0.006) {
            wish = DVec3::new(random.random_range(-9.0..9.0), 0.0, random.random_range(-9.0..9.0));
        }
        let lift = if is_standing && random.random_bool(0.01) { 7.0 } else { velocity.y - 20.0 / 240.0 };
        (velocity, is_standing) = (velocity.lerp(wish, 0.05).with_y(lift), false);
        feet += velocity / 240.0;
        for &block in blocks.iter().chain(blocks) {
            let (depth, out) = overlap(feet, block);
            if depth > 0.0 {
                (feet, velocity) = (feet + out * depth, velocity - out * velocity.dot(out).min(0.0));
                is_standing |= out.y > 0.3;
            }
        }
        State::at(feet.into()).with_velocity(velocity.as_vec3().into())
    };
    let states: Vec<State> = (0..=240 * 60).map(step).collect();
    std::rc::Rc::new(move |t| states[(t * 240.0).round().max(0.0) as usize])
}

#[test]
fn no_frame_is_inside_a_level_of_stairs_and_walls_at_heavy_loss() {
    let blocks = blocks();
    let runners: Vec<Path> = (0..4).map(|seed| runner(seed, &blocks)).collect();
    let levels: [Option<Arc<dyn Obstacles>>; 3] =
        [None, Some(Arc::new(as_solids(&blocks))), Some(Arc::new(as_meshes(&blocks)))];
    each_variant(|variant| {
        let capsule = Shape::capsule([0.0, HEIGHT as f32 / 2.0, 0.0], RADIUS as f32, HEIGHT as f32);
        let [free, solids, meshes] = levels.clone().map(|level| {
            let mut rig = Rig::new(&variant.config_with(|kind| kind.shape(capsule)), BAD);
            rig.client_mut().receiver.set_level(level);
            for (id, path) in (0..).zip(&runners) {
                rig.spawn(EntityId(id), &with_and_without_rates(path.clone())[id as usize % 2]);
            }
            rig.run(40.0);
            let frames =
                || (0..4).flat_map(|id| rig.client().track(EntityId(id), 1.0).into_iter().map(move |s| (id, s)));
            let depths =
                frames().flat_map(|(_, sample)| blocks.iter().map(move |&block| overlap(sample.position, block).0));
            let errors = || frames().map(|(id, sample)| sample.error(&runners[id as usize]));
            (worst(depths), mean(errors()), worst(errors()))
        });
        assert_at_least("depth with no level", free.0, 0.1);
        for (depth, mean_error, worst_error) in [solids, meshes] {
            assert_at_most("depth", depth, 0.02);
            assert_at_most("mean error", mean_error, 1.05 * free.1);
            assert_at_most("worst error", worst_error, 1.2 * free.2);
        }
    });
}

#[test]
fn a_crate_is_kept_above_hills_through_a_shift_of_the_origin() {
    let hill = |x: f64| 0.5 * (x % 8.0 - 4.0).abs();
    let heights: Vec<f32> = (0..2 * 41).map(|n| hill(f64::from(n % 41)) as f32).collect();
    let hills = Scenery::builder().height_field([0.0, 0.0, -2.0], [[1.0, 0.0, 0.0], [0.0, 0.0, 4.0]], 41, &heights);
    let hills = Arc::new(hills.build().unwrap());
    each_variant(|variant| {
        let shape = Shape::cuboid([0.0, 0.2, 0.0], [0.2; 3]);
        let mut rig = Rig::new(&variant.config_with(|kind| kind.shape(shape)), BAD);
        rig.client_mut().receiver.set_level(Some(hills.clone()));
        rig.client_mut().receiver.shift_origin([0.0, 50.0, 0.0]).unwrap();
        let under = move |x: f64| hill(x - 0.2).max(hill(x + 0.2));
        rig.spawn(A, &moving(move |t| DVec3::new(1.0 + 4.0 * t, under(1.0 + 4.0 * t) + (4.0 * t).sin().abs(), 0.0)));
        rig.run(9.0);
        let depths = rig.client().track(A, 0.0).into_iter().map(|s| under(s.position.x) - (s.position.y + 50.0));
        assert_at_most("depth", worst(depths), 0.02);
    });
}

fn wall_at(x: f64) -> Option<Arc<dyn Obstacles>> {
    Some(Arc::new(Scenery::builder().cuboid([x + 1.0, 0.0, 0.0], [1.0, 50.0, 50.0], UPRIGHT).build().unwrap()))
}

#[test]
fn what_really_goes_into_a_wall_is_drawn_there() {
    each_variant(|variant| {
        let (mut rig, door) = (variant.rig(), moving(|t| DVec3::X * t.min(1.8)));
        rig.client_mut().receiver.set_level(wall_at(1.0));
        rig.spawn(A, &door);
        rig.run(3.0);
        assert_at_most("error", rig.client().worst_error(A, &door, 0.5), 4.0 * TOLERANCE);
        assert_at_most("error at rest", rig.client().worst_error(A, &door, 2.5), variant.rest_step());
    });
}

#[test]
fn a_projectile_starts_at_its_muzzle_and_ends_where_it_hit() {
    each_variant(|variant| {
        for (speed, life, has_level) in [(20.0, 1.0, false), (28.0, 0.4, true), (80.0, 0.2, false), (300.0, 0.1, true)]
        {
            for path in with_and_without_rates(moving(move |t| DVec3::X * speed * (t - 1.005).min(life))) {
                let mut rig = Rig::new(&variant.config(), POOR.with_seed(speed as u64));
                let hit = speed * life;
                rig.client_mut().receiver.set_level(wall_at(hit + 0.025).filter(|_| has_level));
                rig.run(1.005);
                rig.spawn(A, &path);
                rig.run(life);
                rig.sender.update(rig.clock(), A, &path(rig.now() + 1.0)).unwrap();
                rig.despawn(A);
                rig.run(1.0);
                let track = rig.client().track(A, 0.0);
                assert_at_most("distance from the muzzle", track[0].position.length(), TOLERANCE);
                // Times are sent in milliseconds.
                let slack = TOLERANCE + speed * 0.0005;
                assert_at_most("distance from the hit", (track[track.len() - 1].position.x - hit).abs(), slack);
                if has_level || variant.delayed {
                    assert_at_most("past the hit", worst(track.iter().map(|s| s.position.x - hit)), slack);
                }
                assert_eq!(rig.client().count(Event::Despawned(A)), 1);
            }
        }
    });
}

#[test]
fn each_preset_keeps_a_sudden_stop_in_its_place() {
    for name in Replication::preset_names() {
        let config = forerun::Config::builder().replication(Replication::preset(name).unwrap()).build().unwrap();
        let mut rig = Rig::new(&config, CLEAN);
        rig.spawn(A, &walk(0.0, 3.01));
        rig.run(4.0);
        assert!(rig.client().receiver.delay(Kind::UNNAMED) > ms(50), "{name}");
        let past = worst(rig.client().track(A, 2.0).iter().map(|sample| sample.position.x - SPEED * 3.01));
        assert_at_most(name, past, if name == "vehicle" { TOLERANCE + SPEED * TICK } else { TOLERANCE });
    }
    let refusal = Replication::preset("tank").unwrap_err();
    assert!(matches!(&refusal, ConfigError::UnknownName { known, .. } if known.contains("vehicle")), "{refusal}");
}
