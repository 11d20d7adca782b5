//! What a cheat can do with a token, and what the server knows in spite of it.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_6};

use forerun::{Extra, Rewound, State, Token, TokenError, ViewerId};
use glam::{DQuat, DVec3, Quat};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);
/// The widths of a token's fields, as the manual gives them.
const WIDTHS: [usize; 14] = [16, 32, 24, 24, 24, 20, 20, 20, 20, 14, 14, 14, 2, 12];
const TIME: usize = 1;
const POSITION: usize = 2;
const EXTRAS: usize = 5;
const ORIENTATION: usize = 9;

fn edited(token: Token, field: usize, change: i64) -> Token {
    let (mut bytes, start) = (token.to_bytes(), WIDTHS[..field].iter().sum::<usize>());
    let places = (0..WIDTHS[field]).map(|bit| (bit, (start + bit) / 8, (start + bit) % 8));
    let old: i64 = places.clone().map(|(bit, byte, shift)| i64::from(bytes[byte] >> shift & 1) << bit).sum();
    for (bit, byte, shift) in places {
        bytes[byte] = bytes[byte] & !(1 << shift) | (((old + change) >> bit & 1) as u8) << shift;
    }
    Token::from_bytes(bytes)
}

/// Round a square of 3 m at 9 m/s, looking about. It crouches, and holds weapon 2 or 7.
fn dodging() -> Path {
    let corners = [[0.0, 0.0], [3.0, 0.0], [3.0, 3.0], [0.0, 3.0]].map(|[x, z]| DVec3::new(x, 0.0, z));
    let path = turning(move |t| {
        let [from, to] = [0, 1].map(|next| corners[((3.0 * t) as usize + next) % 4]);
        (from.lerp(to, (3.0 * t).fract()), DQuat::from_rotation_y(0.6 * (3.0 * t).sin()))
    });
    std::rc::Rc::new(move |t| path(t).with_extras(&[1.4 + 0.4 * t.sin() as f32, if t % 1.4 < 0.7 { 2.0 } else { 7.0 }]))
}

fn rig(variant: Variant) -> Rig {
    let config = variant.config_with(|kind| kind.extra(Extra::Smooth(0.02)).extra(Extra::Stepped));
    let mut rig = Rig::new(&config, CLEAN);
    rig.spawn(A, &dodging());
    rig
}

fn angle(a: Option<[f32; 4]>, b: Option<[f32; 4]>) -> f64 {
    2.0 * f64::from((Quat::from_array(a.unwrap()) * Quat::from_array(b.unwrap()).conjugate()).xyz().length().min(1.0))
        .asin()
}

/// How far a pose is from the line through some states, as a share of the bound.
fn excess(seen: &Rewound, states: &[State], [metres, radians]: [f64; 2]) -> f64 {
    let position = DVec3::from(seen.pose.position);
    least(states.windows(2).flat_map(|pair| {
        let [from, to] = [0, 1].map(|end| (DVec3::from(pair[end].position), pair[end].orientation.unwrap()));
        let nearest = (position - from.0).dot(to.0 - from.0) / from.0.distance_squared(to.0).max(1e-12);
        (0..=8).map(|part| f64::from(part) / 8.0).chain([nearest.clamp(0.0, 1.0)]).map(move |share| {
            let orientation = Quat::from_array(from.1).lerp(Quat::from_array(to.1), share as f32).to_array();
            (from.0.lerp(to.0, share).distance(position) / metres)
                .max(angle(seen.pose.orientation, Some(orientation)) / radians)
        })
    }))
}

#[test]
fn no_edit_of_any_field_gets_past_the_bound_whatever_the_acknowledgements_speed_parents_or_link() {
    type Condition = fn(&mut Rig);
    let conditions: [(&str, Condition); 9] = [
        ("plain", |_| {}),
        ("no acknowledgements", |rig| rig.client_mut().up.link = DEAD),
        ("a bad link", |rig| rig.client_mut().set_link(link(300, 200, 0.4).with_bursts(6.0))),
        ("a short budget", |rig| rig.sender.set_budget(VIEWER, Some(300)).unwrap()),
        ("a pause", |rig| rig.sender.set_speed(rig.clock(), 0.0).unwrap()),
        ("slow motion", |rig| rig.sender.set_speed(rig.clock(), 0.1).unwrap()),
        ("fast motion", |rig| rig.sender.set_speed(rig.clock(), 8.0).unwrap()),
        ("no more states", |rig| _ = rig.paths.remove(&A)),
        ("distant parents", |rig| {
            rig.spawn(B, &shifted(&weave(2), DVec3::X * 150.0));
            rig.spawn(C, &weave(3));
            rig.sender.set_parent(A, Some(B)).unwrap();
            rig.sender.set_parent(B, Some(C)).unwrap();
        }),
    ];
    for (delayed, (name, condition)) in
        [false, true].into_iter().flat_map(|delayed| conditions.map(|one| (delayed, one)))
    {
        let (mut rig, mut random) = (rig(Variant { delayed, learned: Learned::Nothing }), ChaCha8Rng::seed_from_u64(1));
        let bound = if delayed { [0.25, FRAC_PI_6] } else { [1.0, FRAC_PI_2] };
        // The real time and the game time of each step, and the state that was given then.
        let (mut steps, mut furthest): (Vec<(f64, f64, State)>, f64) = (Vec::new(), 0.0);
        for step in 0..330 {
            if step == 120 {
                condition(&mut rig);
            }
            let (now, game_time) = (rig.now(), rig.game_time());
            steps.push((now, game_time, rig.paths.get(&A).map_or_else(|| steps[step - 1].2, |path| path(game_time))));
            rig.run_until((step + 1) as f64 * FRAME);
            let Some(honest) = rig.client().receiver.token(A).filter(|_| step >= 120 && step % 15 == 3) else {
                continue;
            };
            let start = steps.iter().rposition(|step| step.0 <= now - 1.0 && step.1 <= game_time - 1.0).unwrap();
            let window: Vec<State> = steps[start..].iter().map(|step| step.2).collect();
            for (field, sign, power) in (0..WIDTHS.len()).flat_map(|field| {
                [-1.0, 1.0]
                    .into_iter()
                    .flat_map(move |sign| (0..3 * WIDTHS[field]).map(move |power| (field, sign, power)))
            }) {
                let mut token = edited(honest, field, (sign * (power as f64 / 3.0).exp2()) as i64);
                if power % 2 == 1 {
                    token = edited(token, TIME, random.random_range(-1_000_000..200_000));
                    token = edited(token, POSITION + random.random_range(0..3), random.random_range(-2500..2500));
                }
                let Ok(seen) = rig.sender.rewind(rig.clock(), VIEWER, &token) else { continue };
                if seen.entity == A {
                    furthest = furthest.max(excess(&seen, &window, bound));
                    let [height, weapon, ..] = seen.pose.extras;
                    assert!((0.98..=1.82).contains(&height) && [2.0, 7.0].contains(&weapon), "{name}: {seen:?}");
                }
            }
        }
        assert!((0.8..=1.0).contains(&furthest), "{name}, delayed {delayed}: {furthest} of the bound");
    }
}

#[test]
fn the_game_can_set_the_bound() {
    let config = Variant { delayed: false, learned: Learned::Nothing }.config_with(|kind| kind.rewind_bound(0.5, 0.2));
    let mut rig = Rig::new(&config, CLEAN);
    rig.spawn(A, &turning(|t| (DVec3::Z * 6.0 * (t % 1.0 - 0.5).abs(), DQuat::IDENTITY)));
    rig.run(4.4);
    let honest = rig.client().receiver.token(A).unwrap();
    for (share, expected) in [(0.97, None), (1.0, Some(TokenError::ImpossibleOffset))] {
        let tilt = 8191.0 * 2_f64.sqrt() * (share * 0.2_f64 / 2.0).sin();
        for token in [edited(honest, POSITION, (2000.0 * share * 0.5) as i64), edited(honest, ORIENTATION, tilt as i64)]
        {
            assert_eq!(rig.sender.rewind(rig.clock(), VIEWER, &token).err(), expected);
        }
    }
}

#[test]
fn the_server_knows_the_true_pose_and_the_extra_numbers_as_they_were_drawn() {
    each_variant(|variant| {
        let (mut rig, mut refused) = (rig(variant), 0);
        rig.run(2.0);
        for _ in 0..100 {
            let (drawn, honest) = (rig.client().receiver.pose(A).unwrap(), rig.client().receiver.token(A).unwrap());
            rig.run(0.07);
            let fallback = rig.sender.rewind_to_truth(rig.clock(), VIEWER, &edited(honest, POSITION, 50_000)).unwrap();
            let truth = dodging()(fallback.time.as_secs());
            assert_at_most("true error", DVec3::from(fallback.pose.position).distance(truth.position.into()), 0.011);
            assert_at_most("true angle error", angle(fallback.pose.orientation, truth.orientation), 0.011);
            assert_at_most("true height", f64::from(fallback.pose.extras[0] - truth.extras()[0]).abs(), 0.01);

            let Ok(seen) = rig.sender.rewind(rig.clock(), VIEWER, &honest) else {
                refused += 1;
                continue;
            };
            assert_eq!((seen.true_pose, seen.pose.extras[1]), (fallback.pose, drawn.extras[1]));
            assert_at_most("drawn height", f64::from(seen.pose.extras[0] - drawn.extras[0]).abs(), 0.02 / 60.0);
            let unheld = rig.sender.rewind(rig.clock(), VIEWER, &edited(honest, EXTRAS + 1, 1)).unwrap();
            assert_eq!(unheld.pose.extras[1], fallback.pose.extras[1]);
        }
        assert!(refused < 25, "{refused}");
    });
}
