//! `fit`, on small made-up games whose right answers are known.

use std::time::Duration;

use forerun::{Config, Profile, Replication, State, Time};
use forerun_lab::{PredictionError, Replay, Score};
use forerun_learn::{FitError, Fitted, Options, fit, split, was_fitted_on};
use forerun_trace::{Columns, Row, Trace, Track};
use glam::{DVec3, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const STEP: f64 = 0.04;

/// One track for each seed, moved by `law` from a random start.
fn game(
    seeds: std::ops::Range<u64>,
    seconds: f64,
    law: impl Fn(&mut DVec3, &mut DVec3, &mut f32, &mut ChaCha8Rng),
) -> Trace {
    let track = |seed| {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut spread = || DVec3::new(random.random_range(-8.0..8.0), 0.0, random.random_range(-8.0..8.0));
        let (mut position, mut velocity, mut input) = (spread(), spread(), 0.0);
        let row = |index| {
            law(&mut position, &mut velocity, &mut input, random);
            position += velocity * STEP;
            let state = State::at(position.into()).with_velocity(velocity.as_vec3().into());
            Row { time: Time::from_secs(f64::from(index) * STEP), state: state.with_inputs(&[input, random.random()]) }
        };
        Track::new(seed.to_string(), (0..(seconds / STEP) as u32).map(row).collect())
    };
    let mut columns = Columns::default();
    (columns.velocity, columns.inputs) = (true, vec!["steer".to_owned(), "radio".to_owned()]);
    Trace::new(columns, seeds.map(track).collect())
}

/// Boats whose rudder acts gradually, so that the input predicts a turn before the velocity shows it.
fn boats(seeds: std::ops::Range<u64>, seconds: f64) -> Trace {
    let mut trace = game(seeds, seconds, |_, velocity, steer, random| {
        *velocity = velocity.normalize().rotate_y(f64::from(*steer) * 1.5 * STEP) * 10.0;
        if random.random_bool(0.08) {
            *steer = random.random_range(-1..=1) as f32;
        }
    });
    trace.columns.flat = true;
    trace
}

/// Pucks that wander, and bounce off the walls of a square rink.
fn pucks(seeds: std::ops::Range<u64>, seconds: f64, half_width: f64) -> Trace {
    game(seeds, seconds, |position, velocity, _, random| {
        *velocity = velocity.normalize().rotate_y(random.random_range(-0.02..0.02)) * 12.0;
        for axis in [0, 2] {
            if (position[axis] + velocity[axis] * STEP).abs() > half_width {
                velocity[axis] = -velocity[axis];
            }
        }
    })
}

fn fitted(traces: &[Trace], effort: f32) -> Fitted {
    fit(traces, &Options { effort, ..Options::default() }, &|_, _| {}).unwrap()
}

fn config(profile: &Profile, predictor: Option<&str>) -> Config {
    let replication = predictor.into_iter().fold(Replication::default(), Replication::predictor_named);
    Config::builder().profile(profile).replication(replication).build().unwrap()
}

/// Scores from the fifth second on. If a learned wall is no longer there, the predictor only finds that out by being
/// wrong once.
fn error(trace: &Trace, profile: &Profile, predictor: Option<&str>) -> f64 {
    let horizon = Duration::from_millis(300);
    let mut error = PredictionError::default();
    let predicted = forerun_lab::predict(trace, &config(profile, predictor), &[horizon]).unwrap();
    error.add(&trace.between(Time::from_secs(5.0), Time::MAX), &predicted[0], horizon);
    error.mean()
}

fn best_classical_error(trace: &Trace, profile: &Profile) -> f64 {
    ["hold", "linear", "accelerating", "turning"]
        .map(|name| error(trace, profile, Some(name)))
        .into_iter()
        .fold(f64::MAX, f64::min)
}

#[test]
fn it_learns_what_an_input_foretells_and_says_which_input_mattered() {
    let Fitted { profile, report, .. } = fitted(&[boats(0..6, 60.0)], 0.3);
    let unseen = boats(10..13, 40.0);
    assert!(error(&unseen, &profile, None) < 0.9 * best_classical_error(&unseen, &profile));

    let rise = |name: &str| report.kinds[0].importance.iter().find(|input| input.0 == name).unwrap().1;
    assert!(rise("input_steer") > 0.1 && rise("input_radio") < 0.02, "{report}");
    assert!(report.to_string().contains("kept `learned`, with"), "{report}");

    let replay = |config: &Config| Replay::new(&unseen, config).run().unwrap();
    let (learned, plain) = (replay(&config(&profile, None)), replay(&Config::default()));
    assert!(Score::of(&unseen, &learned).bytes_per_entity_s < Score::of(&unseen, &plain).bytes_per_entity_s);
    assert!(
        learned.shown.tracks.iter().flat_map(|track| &track.rows).all(|row| row.state.position[1] == 0.0),
        "a flat world stays flat"
    );
}

#[test]
fn it_learns_the_walls_and_soon_falls_back_to_dead_reckoning_where_they_are_not() {
    let Fitted { profile, report, .. } = fitted(&[pucks(0..8, 60.0, 10.0)], 0.4);
    assert!(report.kinds[0].knows_place, "{report}");
    let same_rink = pucks(10..13, 60.0, 10.0);
    assert!(error(&same_rink, &profile, None) < 0.6 * best_classical_error(&same_rink, &profile));
    for other_rink in [pucks(10..13, 120.0, 16.0), pucks(10..13, 120.0, 300.0)] {
        let (ours, classical) = (error(&other_rink, &profile, None), best_classical_error(&other_rink, &profile));
        assert!(ours < 1.05 * classical, "{ours} against {classical}");
    }
}

#[test]
fn each_kind_keeps_its_own_best_predictor_and_a_classical_one_can_win() {
    let mut trace = boats(0..4, 40.0);
    trace.tracks = trace.tracks.into_iter().map(|track| track.with_kind("boat")).collect();
    let rockets = game(10..13, 40.0, |_, _, _, _| {});
    trace.tracks.extend(rockets.tracks.into_iter().map(|track| track.with_kind("rocket")));
    let Fitted { profile, report, .. } = fitted(&[trace], 0.2);
    assert_eq!(profile.kinds().collect::<Vec<_>>(), ["boat", "rocket"]);
    assert_eq!(report.kinds[0].kept, "learned");
    assert_ne!(report.kinds[1].kept, "learned");
}

#[test]
fn twenty_seconds_with_no_velocities_give_a_usable_profile() {
    let strip = |mut trace: Trace| {
        trace.columns.velocity = false;
        trace.tracks.iter_mut().flat_map(|track| &mut track.rows).for_each(|row| row.state.velocity = None);
        trace
    };
    let profile = fitted(&[strip(boats(5..6, 20.0))], 1.0).profile;
    let unseen = strip(boats(10..12, 40.0));
    assert!(error(&unseen, &profile, None) < 1.1 * best_classical_error(&unseen, &profile));
    let score = Score::of(&unseen, &Replay::new(&unseen, &config(&profile, None)).run().unwrap());
    assert!(score.error_mean < 0.15 && score.bytes_per_entity_s < 60.0, "{score:?}");
}

#[test]
fn the_same_recordings_and_seed_give_the_same_bytes_on_any_number_of_threads() {
    let traces = [boats(0..2, 30.0)];
    let bytes = |threads, seed| {
        let options = Options { seed, effort: 0.05, ..Options::default() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&traces, &options, &|_, _| {})).unwrap().profile.as_bytes().to_vec()
    };
    let first = bytes(1, 1);
    assert!(first == bytes(3, 1) && first != bytes(1, 2));
}

#[test]
fn a_few_rows_or_no_motion_still_give_a_profile() {
    let statues = game(0..2, 10.0, |_, velocity, _, _| *velocity = DVec3::ZERO);
    let mut wild = boats(0..1, 20.0);
    wild.tracks[0].rows.iter_mut().step_by(7).for_each(|row| row.state.velocity = Some(Vec3::splat(9e4).into()));
    for trace in [boats(0..1, 0.04), boats(0..1, 0.2), boats(0..1, 2.0), statues, wild] {
        let profile = fitted(std::slice::from_ref(&trace), 0.05).profile;
        assert!(Replay::new(&trace, &config(&profile, None)).run().is_ok());
    }
}

#[test]
fn recordings_that_cannot_be_fitted_together_are_refused() {
    let refusal = |traces: &[Trace]| fit(traces, &Options::default(), &|_, _| {}).unwrap_err();
    assert!(matches!(refusal(&[Trace::default()]), FitError::Empty));
    let mut other = boats(0..1, 1.0);
    other.columns.inputs.reverse();
    assert!(refusal(&[boats(0..1, 1.0), other]).to_string().contains("input_radio, input_steer"));
}

#[test]
fn a_profile_knows_what_it_was_fitted_on() {
    let (seen, unseen) = (boats(0..1, 2.0), boats(1..2, 2.0));
    let profile = fitted(std::slice::from_ref(&seen), 0.05).profile;
    assert!(was_fitted_on(&profile, &seen) && !was_fitted_on(&profile, &unseen));
}

#[test]
fn few_recordings_are_split_by_time_and_many_by_recording() {
    let (kept, held) = split(&[boats(0..2, 10.0)], 0.2);
    assert!(kept[0].span().unwrap().1 < held[0].span().unwrap().0);
    assert_eq!((kept[0].tracks[0].rows.len(), held[0].tracks[0].rows.len()), (200, 50));

    let many: Vec<Trace> = (0..20).map(|seed| boats(seed..seed + 1, 1.0)).collect();
    let (kept, held) = split(&many, 0.2);
    assert_eq!((kept.len(), held.len()), (16, 4));
    assert!(held.iter().all(|trace| many.contains(trace) && !kept.contains(trace)));
}
