use std::f32::consts::PI;

use forerun::fitting::avatars::{Answer, AntParameters, PhaseModel, turn_between};
use forerun::{State, Time};
use forerun_trace::{Columns, Row, Trace, Track};
use glam::{DVec2, Vec2};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::reptree::reptree;
use super::*;

/// Rows of four features from -1 to 1.
fn examples(
    phase: Phase,
    count: usize,
    seed: u64,
    answer: impl Fn(&[f32], &mut ChaCha8Rng) -> Answer,
) -> PhaseExamples {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let features: Vec<f32> = (0..4 * count).map(|_| random.random_range(-1.0..1.0)).collect();
    PhaseExamples::new(phase, 4, features.chunks(4).map(|row| (row, answer(row, random))))
}

fn class(holds: bool) -> Answer {
    [f32::from(holds), f32::from(!holds)]
}

fn share_right(model: &PhaseModel, test: &PhaseExamples, is_right: impl Fn(Answer, Answer) -> bool) -> f64 {
    let mut scratch = Default::default();
    let answers = test.answers.iter().enumerate();
    let right = answers.filter(|&(index, &right)| is_right(model.answer(test.row(index), &mut scratch), right));
    right.count() as f64 / test.answers.len() as f64
}

#[test]
fn every_learner_finds_a_rule_through_noisy_labels() {
    let rule = |row: &[f32]| row[1] > 0.0 && row[3] < 0.4;
    let train = examples(Phase::Holds, 2000, 1, |row, random| class(rule(row) != random.random_bool(0.1)));
    let test = examples(Phase::Holds, 500, 2, |row, _| class(rule(row)));
    for learner in Learner::ALL {
        let right = share_right(&train_phase(&train, learner, 1), &test, |a, b| Phase::Holds.error(a, b) == 0.0);
        assert!(right > 0.93, "{learner:?}: {right}");
    }
}

#[test]
fn every_learner_gets_turns_right_on_both_sides_of_a_half_turn() {
    let about_turn = |row: &[f32], random: &mut ChaCha8Rng| {
        Vec2::from_angle(PI + 0.6 * row[0] + random.random_range(-0.1..0.1)).to_array()
    };
    let [train, test] = [1, 2].map(|seed| examples(Phase::Turn, 1000, seed, about_turn));
    let is_within_15_degrees = |a: Answer, b: Answer| turn_between(a.into(), b.into()).to_angle().abs() < PI / 12.0;
    for learner in Learner::ALL {
        let right = share_right(&train_phase(&train, learner, 1), &test, is_within_15_degrees);
        assert!(right > 0.95, "{learner:?}: {right}");
    }
}

#[test]
fn pruning_removes_branches_that_fit_noise_and_backfitting_counts_every_example() {
    let noise = examples(Phase::Turn, 901, 1, |_, random| Vec2::from_angle(random.random_range(0.0..1.0)).to_array());
    assert!(reptree(&noise, 1).0.size() < 30);

    // Nothing can be split here, so the one leaf must be the mean of the growing and the held-out examples together.
    let alike = PhaseExamples { features: vec![0.0; noise.features.len()], ..noise };
    let mean = alike.answers.iter().map(|&answer| Vec2::from(answer)).sum::<Vec2>() / 901.0;
    assert!(Vec2::from(reptree(&alike, 1).0.answer(&[0.0; 4])).abs_diff_eq(mean, 1e-5));
}

#[test]
fn a_seed_decides_the_model_and_no_examples_mean_straight_on() {
    let train = examples(Phase::Holds, 200, 1, |row, random| class(row[0] > random.random_range(-1.0..1.0)));
    let none = PhaseExamples::new(Phase::Turn, 4, std::iter::empty());
    for learner in Learner::ALL {
        assert_eq!(train_phase(&train, learner, 7), train_phase(&train, learner, 7));
        assert_eq!(train_phase(&none, learner, 7).answer(&[0.0; 4], &mut Default::default()), [1.0, 0.0]);
    }
}

/// Walkers who pass a shrine at the origin, and are drawn to it by `pull`, with rows at their own uneven times.
fn walkers(pull: f64) -> Trace {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let row = |seconds: f64, at: DVec2, velocity: DVec2| Row {
        time: Time::from_secs(seconds),
        state: State::at([at.x, 0.0, at.y]).with_velocity([velocity.x as f32, 0.0, velocity.y as f32]),
    };
    let shrine = (0..700).map(|tick| row(f64::from(tick) * 0.1, DVec2::ZERO, DVec2::ZERO)).collect();
    let mut tracks = vec![Track::new("shrine", shrine).with_kind("shrine")];
    for walker in 0..60 {
        let inward = DVec2::from_angle(random.random_range(0.0..6.3));
        let (mut at, mut velocity) = (inward.perp() * random.random_range(-6.0..6.0) - inward * 15.0, inward * 5.0);
        let mut seconds = f64::from(walker);
        let mut walk = |_| {
            let step = random.random_range(0.05..0.1);
            velocity -= at * pull / (at.length_squared() + 4.0) * step;
            at += velocity * step;
            seconds += step;
            row(seconds, at, velocity)
        };
        tracks.push(Track::new(walker.to_string(), (0..80).map(&mut walk).collect()).with_kind("walker"));
    }
    Trace::new(Columns::default(), tracks)
}

fn entries(trace: &Trace) -> Entries {
    let options = AvatarOptions { step: Some(Duration::from_millis(800)), ..AvatarOptions::default() };
    Entries::new(std::slice::from_ref(trace), "walker", &options).unwrap()
}

#[test]
fn no_feature_comes_from_the_time_being_predicted() {
    let trace = walkers(10.0);
    let plain = entries(&trace);
    for (features, next) in plain.iter().step_by(23) {
        let rows = &trace.tracks[next.track as usize].rows;
        let now = rows.iter().find(|row| row.state.position == next.position.to_array()).unwrap().time;
        let mut changed = trace.clone();
        for row in changed.tracks.iter_mut().flat_map(|track| &mut track.rows).filter(|row| row.time > now) {
            let [x, y, z] = row.state.position;
            row.state =
                State::at([x + 0.5, y, z]).with_velocity([1.0, 0.0, 1.0]).with_orientation([0.0, 1.0, 0.0, 0.0]);
        }
        let changed = entries(&changed);
        let (same_features, same) = changed.iter().find(|(_, other)| other.position == next.position).unwrap();
        assert_eq!((features, next.avatar), (same_features, same.avatar));
        assert_ne!(next.moved, same.moved);
    }
}

#[test]
fn the_search_finds_what_attracts_and_what_repels() {
    for pull in [10.0, -10.0] {
        let entries = entries(&walkers(pull));
        let ant = train_ant(&entries);
        let error = |parameters: &AntParameters| {
            let mut total = 0.0;
            replay_forces(parameters, &entries.recordings[0], |_, next, shifts| {
                total += next.miss(next.avatar.velocity, entries.step).distance(parameters.weighted_shift(&shifts));
            });
            total
        };
        let without = train_ant_without_pheromone(&ant, &entries);
        assert!(error(&ant) < 0.9 * error(&without), "{ant:?}");
        let shrine = 1 + ant.kinds.iter().position(|kind| kind == "shrine").unwrap();
        assert!(f64::from(ant.weights[shrine]) * pull > 0.0, "{ant:?}");
    }
}

#[test]
fn wrong_settings_and_too_little_motion_are_refused() {
    let traces = [walkers(0.0)];
    let refusal = |kind, options| Entries::new(&traces, kind, &options).and_then(Entries::enough).unwrap_err();
    let options = AvatarOptions::default;
    assert_eq!(
        refusal("walker", AvatarOptions { step: Some(Duration::ZERO), ..options() }),
        AvatarError::PredictionStep
    );
    assert_eq!(refusal("walker", AvatarOptions { tolerance: f64::NAN, ..options() }), AvatarError::PredictionStep);
    let view = View { neighbours: 17, ..View::default() };
    assert_eq!(refusal("walker", AvatarOptions { view, ..options() }), AvatarError::View);
    assert_eq!(refusal("ghost", options()), AvatarError::TooFewEntries { kind: "ghost".into(), found: 0 });
}

#[test]
fn a_kind_that_never_moves_or_is_never_seen_still_gets_every_model() {
    for kind in ["shrine", "ghost"] {
        let models = fit(&[walkers(0.0)], kind, &AvatarOptions::default()).unwrap();
        assert_eq!(models.predictors().count(), 5);
        assert!(models.smart.iter().all(|smart| smart.holds(&[1.0; 39], &mut Default::default())));
    }
}
