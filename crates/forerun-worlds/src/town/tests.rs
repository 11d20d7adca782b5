use std::collections::BTreeSet;

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::*;

fn town(avatars: usize, seconds: u64, seed: u64) -> Trace {
    Town { avatars, duration: Duration::from_secs(seconds), seed, ..Town::default() }.simulate().unwrap()
}

fn ground(row: &Row) -> DVec2 {
    DVec3::from(row.state.position).xz()
}

#[test]
fn a_seed_decides_the_run() {
    assert_eq!(town(20, 3, 1), town(20, 3, 1));
    assert_ne!(town(20, 3, 1), town(20, 3, 2));
}

#[test]
fn players_idle_run_ride_and_jump_among_npcs_of_several_roles() {
    let trace = town(200, 30, 1);
    let kinds: BTreeSet<&str> = trace.tracks.iter().map(|track| track.kind.as_str()).collect();
    assert_eq!(kinds.len(), 7);
    let players: Vec<&Track> = trace.tracks.iter().filter(|track| track.kind == PLAYER).collect();
    assert_eq!(players.len(), 200);

    let velocities: Vec<Vec3> =
        players.iter().flat_map(|track| &track.rows).map(|row| row.state.velocity.unwrap().into()).collect();
    let share =
        |test: fn(&Vec3) -> bool| velocities.iter().filter(|v| test(v)).count() as f64 / velocities.len() as f64;
    assert!((0.15..0.6).contains(&share(|v| v.length() == 0.0)), "idle");
    assert!(share(|v| (v.xz().length() - RUN as f32).abs() < 0.01) > 0.15, "running");
    assert!(share(|v| v.xz().length() > 10.0) > 0.05, "mounted");
    assert!(share(|v| v.y > 0.0) > 0.001, "jumping");
}

#[test]
fn nobody_walks_through_a_wall() {
    let streets = Streets::new();
    let in_a_block = DVec2::new(30.0, 30.0);
    assert!(streets.walk(DVec2::ZERO, in_a_block, &mut 0).distance(in_a_block) > 5.0);
    for track in town(60, 60, 3).tracks {
        let mut street = 0;
        for pair in track.rows.windows(2) {
            let (from, to) = (ground(&pair[0]), ground(&pair[1]));
            assert!(streets.walk(from, to, &mut street).distance(to) < 1e-6);
            assert!(from.distance(to) < 2.0 * RUN * 0.1 + 1e-6);
        }
    }
}

#[test]
fn groups_stay_together_and_everybody_gets_somewhere() {
    let mut world = World::new(100, 4);
    let mut has_arrived = [false; 100];
    let (mut near, mut checks) = (0, 0);
    for _ in 0..150 {
        world.run(2.0);
        for (person, has_arrived) in world.people.iter().zip(&mut has_arrived) {
            let is_at = |&goal: &usize| world.streets.position(goal).distance(person.body.position) < 18.0;
            *has_arrived |= world.streets.shops.iter().chain(&[streets::MARKET]).any(is_at);
            if let Behaviour::Follower(follower) = &person.behaviour {
                checks += 1;
                near += usize::from(world.people[follower.leader].body.position.distance(person.body.position) < 20.0);
            }
        }
    }
    assert!(has_arrived.iter().all(|&has| has));
    assert!(checks > 1000 && near * 100 > checks * 95, "{near} of {checks}");
}

#[test]
fn settings_out_of_range_are_refused() {
    let refusal = |town: Town| town.simulate().unwrap_err();
    assert_eq!(refusal(Town { avatars: 0, ..Town::default() }), TownError::Avatars(0));
    assert!(matches!(refusal(Town { rate: f64::NAN, ..Town::default() }), TownError::Rate(_)));
    assert!(matches!(refusal(Town { duration: Duration::MAX, ..Town::default() }), TownError::Duration(_)));
    assert!(matches!(refusal(Town { duration: MAX_DURATION, ..Town::default() }), TownError::TooManyRows(_)));
}
