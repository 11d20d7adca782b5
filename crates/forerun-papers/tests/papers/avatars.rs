//! Smart Reckoning and AntReckoning in the real sender and receiver.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;
use std::time::Duration;

use forerun::fitting::avatars::AvatarModels;
use forerun::fitting::{Coding, Contents, KindProfile};
use forerun::{
    Config, ConfigError, EntityId, Interest, Kind, Profile, Receiver, Replication, Sender, State, Time, ViewerId,
};
use forerun_lab::{Link, Outcome, Replay, Score};
use forerun_learn::avatars::{AvatarOptions, View, fit};
use forerun_trace::{Columns, Row, Trace, Track};
use glam::DVec2;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

const NAMES: [&str; 5] = ["smart-reptree", "smart-bagging", "smart-lwl", "smart-mlp", "ant"];
const PERFECT_LINK: Link = Link::new(Duration::ZERO, Duration::ZERO, 0.0);
const WALKER: &str = "walker";

/// Walkers who run straight for a while, and then bend toward a merchant. Only the merchant's place says which way.
fn errands(seed: u64, count: u32) -> Trace {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut tracks = Vec::new();
    for errand in 0..count {
        let mut at = DVec2::new(random.random_range(-5e3..5e3), random.random_range(-5e3..5e3));
        let mut velocity = DVec2::from_angle(random.random_range(0.0..6.3)) * 6.0;
        let side = if random.random() { 1.0 } else { -1.0 };
        let merchant = at + DVec2::from_angle(0.3 * side).rotate(velocity) * 3.0;
        let (mut walker_rows, mut merchant_rows) = (Vec::new(), Vec::new());
        for tick in 0..60 {
            let time = Time::from_millis(i64::from(errand) * 200 + tick * 50);
            let row = |at: DVec2, velocity: DVec2| {
                let state = State::at([at.x, 0.0, at.y]).with_velocity([velocity.x as f32, 0.0, velocity.y as f32]);
                Row { time, state }
            };
            walker_rows.push(row(at, velocity));
            merchant_rows.push(row(merchant, DVec2::ZERO));
            let bearing = velocity.angle_to(merchant - at);
            let turn = if at.distance(merchant) < 13.0 && bearing.abs() < FRAC_PI_2 { 0.05 * bearing } else { 0.0 };
            at += DVec2::from_angle(turn / 2.0).rotate(velocity) * 0.05;
            velocity = DVec2::from_angle(turn).rotate(velocity);
        }
        tracks.push(Track::new(format!("w{errand}"), walker_rows).with_kind(WALKER));
        tracks.push(Track::new(format!("m{errand}"), merchant_rows).with_kind("merchant"));
    }
    Trace::new(Columns::default(), tracks)
}

static MODELS: LazyLock<AvatarModels> = LazyLock::new(|| {
    let options = AvatarOptions { tolerance: 0.05, step: Some(Duration::from_millis(600)), ..AvatarOptions::default() };
    let options = AvatarOptions { view: View { neighbours: 1, ..options.view }, ..options };
    fit(&[errands(1, 300)], WALKER, &options).unwrap()
});

fn config(predictor: &str) -> Config {
    let mut kind = KindProfile { avatars: MODELS.clone(), ..KindProfile::new(WALKER) };
    let mut coding = Coding::default();
    (coding.tuning.steps.position, coding.tuning.steps.velocity) = (0.1, 0.1);
    kind.codings.push(coding);
    let profile = Profile::from_contents(&Contents { kinds: vec![kind], ..Contents::default() }).unwrap();
    let walkers = Replication::default().predictor_named(predictor).tolerance(0.05);
    Config::builder().profile(&profile).kind(Kind::named(WALKER), walkers).build().unwrap()
}

fn walker_updates(trace: &Trace, outcome: &Outcome) -> usize {
    outcome.updates.iter().filter(|update| trace.tracks[update.1].kind == WALKER).count()
}

#[test]
fn where_neighbours_decide_the_way_every_method_sends_less_than_dead_reckoning() {
    let trace = errands(2, 30);
    let updates = |name| walker_updates(&trace, &Replay::new(&trace, &config(name)).link(PERFECT_LINK).run().unwrap());
    let linear = updates("linear");
    for name in NAMES {
        let sent = updates(name);
        assert!(sent * 10 < linear * 9, "{name} sends {sent}, and linear {linear}");
    }
}

#[test]
fn a_receiver_that_is_never_told_of_the_neighbours_draws_the_same_bits() {
    let trace = errands(3, 1);
    let (walker, merchant) = (EntityId(0), EntityId(1));
    for name in NAMES {
        let config = config(name);
        let mut sender = Sender::new(&config);
        let mut viewers = [0, 1].map(|id| (ViewerId(id), Receiver::new(&config)));
        viewers.iter().for_each(|(id, _)| sender.add_viewer(*id));
        for (id, track) in [walker, merchant].into_iter().zip(&trace.tracks) {
            sender.spawn(Time::ZERO, id, Kind::named(&track.kind), &track.rows[0].state).unwrap();
        }
        sender.set_interest(ViewerId(1), Interest::Chosen).unwrap();
        sender.show(ViewerId(1), walker).unwrap();
        for row in &trace.tracks[0].rows[1..] {
            sender.update(row.time, walker, &row.state).unwrap();
            sender.tick(row.time);
            for (id, receiver) in &mut viewers {
                if let Some(packet) = sender.packet(*id).unwrap() {
                    receiver.receive(row.time, packet).unwrap();
                }
                if let Some(reply) = receiver.packet(row.time) {
                    sender.receive(row.time, *id, reply).unwrap();
                }
                receiver.advance(row.time);
            }
            let [sees_all, sees_one] = viewers.each_ref().map(|(_, receiver)| receiver.poses().collect::<Vec<_>>());
            assert_eq!((sees_all.len(), sees_one.len()), (2, 1));
            assert!(sees_all.contains(&sees_one[0]), "{name}");
        }
    }
}

#[test]
fn every_method_keeps_close_on_a_bad_link() {
    let trace = errands(4, 20);
    let link = Link::new(Duration::from_millis(50), Duration::from_millis(20), 0.2).with_duplicates(0.05);
    for name in NAMES {
        let score = Score::of(&trace, &Replay::new(&trace, &config(name)).link(link).run().unwrap());
        assert!(score.error_p99 < 0.3 && score.coverage > 0.98, "{name}: {score:?}");
    }
}

#[test]
fn a_method_needs_its_model() {
    for name in NAMES {
        let built = Config::builder().replication(Replication::default().predictor_named(name)).build();
        assert_eq!(built.unwrap_err(), ConfigError::MissingModel(name.into()));
    }
}

/// Changes a number, or cuts a list short, somewhere in `value`.
fn damage(value: &mut Value, random: &mut ChaCha8Rng) {
    match value {
        Value::Array(items) if items.is_empty() || random.random_bool(0.1) => drop(items.pop()),
        Value::Array(items) => {
            let index = random.random_range(0..items.len());
            damage(&mut items[index], random);
        }
        Value::Object(fields) => {
            let index = random.random_range(0..fields.len());
            damage(fields.values_mut().nth(index).unwrap(), random);
        }
        _ if value.is_u64() => *value = [0, 1, 15, 200, 65_535][random.random_range(0..5)].into(),
        _ => *value = [0.0, -1.0, 1e-30, 1e8, 3e38][random.random_range(0..5)].into(),
    }
}

#[test]
fn a_damaged_model_is_refused_or_still_draws_finite_poses() {
    let (random, trace) = (&mut ChaCha8Rng::seed_from_u64(1), errands(5, 1));
    let alone = |smart| AvatarModels { smart: vec![smart], ant: None };
    let models =
        MODELS.smart.iter().cloned().map(alone).chain([AvatarModels { smart: vec![], ant: MODELS.ant.clone() }]);
    let (mut refused, mut run) = (0, 0);
    for sound in models.map(|models| serde_json::to_value(models).unwrap()) {
        for _ in 0..60 {
            let mut stored = sound.clone();
            damage(if stored["ant"].is_null() { &mut stored["smart"][0] } else { &mut stored["ant"] }, random);
            let Ok(avatars) = serde_json::from_value::<AvatarModels>(stored) else {
                refused += 1;
                continue;
            };
            let walkers = Replication::default().predictor_named(avatars.predictors().next().unwrap().name());
            let kinds = vec![KindProfile { avatars, ..KindProfile::new("") }];
            let profile = Profile::from_contents(&Contents { kinds, ..Contents::default() }).unwrap();
            let config = Config::builder().profile(&profile).replication(walkers).build().unwrap();
            let shown = Replay::new(&trace, &config).run().unwrap().shown;
            assert!(shown.tracks.iter().flat_map(|track| &track.rows).all(|row| row.state.validate().is_ok()));
            run += 1;
        }
    }
    assert!(refused > 50 && run > 50, "{refused} refused, {run} run");
}
