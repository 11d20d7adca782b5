//! Alters what a profile holds, and runs whatever still loads. The fuzz target and the seeded test share these.

use std::sync::Arc;
use std::time::Duration;

use forerun::forecast::{Forecaster, Method};
use forerun::vehicles::Scenery;
use forerun::{Config, EntityId, Kind, Profile, Receiver, Replication, Sender, Time};
use rand::Rng;
use rand::seq::{IndexedMutRandom, IndexedRandom, IteratorRandom};
use serde_json::{Value, json};

use crate::profile_file::{ProfileFile, width};
use crate::session::{VIEWER, assert_drawable, truth};

const NUMBERS: [f64; 12] = [0.0, 1e-45, 1e-30, 1e-6, 0.5, 1.0, 99.0, 1e5, 1e9, 1e19, 3.4e38, 1e300];

/// Changes one value of the document, or one tensor.
pub fn mutate(file: &mut ProfileFile, random: &mut impl Rng) {
    let mut paths = Vec::new();
    list_paths(&file.document, String::new(), &mut paths);
    let other = file.document.pointer(paths.choose(random).unwrap()).cloned().unwrap_or_default();
    let Some(value) = file.document.pointer_mut(paths.choose(random).unwrap()) else { return };
    if let Some((dtype, bytes)) = value["tensor"].as_str().and_then(|name| file.tensors.get_mut(name)) {
        return mutate_tensor(dtype, bytes, random);
    }
    match value {
        _ if random.random_ratio(1, 12) => *value = if random.random() { other } else { Value::Null },
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) => {
            *value = match number.as_i64() {
                Some(whole) if random.random() => json!(whole.wrapping_add(random.random_range(-2..=2))),
                Some(_) => json!((1_u64 << random.random_range(0..64)) - random.random_range(0..2)),
                None => json!(extreme(random)),
            }
        }
        Value::String(text) => *text = Replication::predictor_names().chain([""]).choose(random).unwrap().to_owned(),
        Value::Array(items) => match random.random_range(0..4) {
            0 => items.truncate(random.random_range(0..=items.len())),
            1 => items.extend(items.choose(random).cloned()),
            2 => items.reverse(),
            _ if items.first().is_some_and(Value::is_i64) => items.fill(json!(random.random::<i16>())),
            _ => items.fill(json!(extreme(random))),
        },
        _ => {}
    }
}

fn extreme(random: &mut impl Rng) -> f64 {
    NUMBERS.choose(random).unwrap() * if random.random_ratio(1, 3) { -1.0 } else { 1.0 }
}

/// JSON pointers to the values. Only the ends of an array are entered, so that long ones take no more than their share.
fn list_paths(value: &Value, path: String, paths: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            let ends = items.iter().enumerate().filter(|(index, _)| *index < 2 || index + 1 == items.len());
            ends.for_each(|(index, item)| list_paths(item, format!("{path}/{index}"), paths));
        }
        Value::Object(fields) if !fields.contains_key("tensor") => {
            fields.iter().for_each(|(key, item)| list_paths(item, format!("{path}/{key}"), paths));
        }
        _ => {}
    }
    paths.push(path);
}

fn mutate_tensor(dtype: &mut String, bytes: &mut Vec<u8>, random: &mut impl Rng) {
    let (size, float) = (width(dtype), (extreme(random) as f32).to_le_bytes());
    let pattern =
        if dtype == "F32" { float } else { *[[0; 4], [0x7f; 4], [0x80; 4], [0xff; 4]].choose(random).unwrap() };
    let write = |item: &mut [u8]| item.iter_mut().zip(pattern).for_each(|(byte, new)| *byte = new);
    match random.random_range(0..8) {
        0 => *dtype = ["I8", "I16", "I32", "F32", "F64"].choose(random).unwrap().to_string(),
        1 => bytes.resize(size * random.random_range(0..=bytes.len() / size + 1), 1),
        2 => bytes.choose_mut(random).into_iter().for_each(|byte| *byte = random.random()),
        3 | 4 => bytes.chunks_mut(size).choose(random).into_iter().for_each(write),
        _ => bytes.chunks_mut(size).for_each(write),
    }
}

/// Replicates by every predictor and blender that the profile allows, and forecasts by its networks.
/// Gives the names of those predictors.
pub fn run(profile: &Profile) -> Vec<&'static str> {
    Replication::blender_names().for_each(|name| _ = run_with(profile, among_posts().blender_named(name)));
    forecast(profile);
    Replication::predictor_names().filter(|name| run_with(profile, among_posts().predictor_named(name))).collect()
}

/// One part of that, by a number. A fuzzer gets further with many short runs than with a few long ones.
#[allow(dead_code, reason = "only the fuzz target calls it")]
pub fn run_one(profile: &Profile, choice: usize) {
    let (blenders, predictors): (Vec<_>, Vec<_>) =
        (Replication::blender_names().collect(), Replication::predictor_names().collect());
    let usual = if choice.is_multiple_of(8) { among_posts() } else { Replication::default() };
    let usual = usual.blender_named(blenders[choice / 8 % blenders.len()]);
    // The next that the profile allows.
    let predictors = predictors.iter().rev().cycle().skip(choice / 64 % predictors.len());
    forecast(profile);
    predictors.take(20).any(|name| run_with(profile, usual.clone().predictor_named(name)));
}

fn among_posts() -> Replication {
    Replication::default().obstacles(Arc::new(Scenery::builder().cylinder([5.0, 0.0, 0.0], 1.0, 2.0).build().unwrap()))
}

/// Says whether the profile allows these settings.
fn run_with(profile: &Profile, replication: Replication) -> bool {
    let config = Config::builder().profile(profile).replication(replication).build();
    config.map(|config| profile.kinds().take(2).for_each(|kind| replicate(&config, Kind::named(kind)))).is_ok()
}

fn replicate(config: &Config, kind: Kind) {
    let (mut sender, mut receiver, mut now) = (Sender::new(config), Receiver::new(config), Time::ZERO);
    sender.add_viewer(VIEWER);
    (0..3).for_each(|entity| sender.spawn(now, EntityId(entity), kind, &truth(entity, now)).unwrap());
    for _ in 0..8 {
        now += Duration::from_millis(110);
        (0..3).for_each(|entity| sender.update(now, EntityId(entity), &truth(entity, now)).unwrap());
        sender.tick(now);
        while let Some(packet) = sender.packet(VIEWER).unwrap() {
            receiver.receive(now, packet).expect("two ends with one profile understand each other");
        }
        receiver.advance(now + Duration::from_millis(50));
        for (entity, pose) in receiver.poses() {
            assert_drawable(&pose);
            let seen = receiver.token(entity).and_then(|token| sender.rewind(now, VIEWER, &token).ok());
            seen.iter().for_each(|seen| assert_drawable(&seen.pose));
        }
        receiver.packet(now).iter().for_each(|ack| sender.receive(now, VIEWER, ack).unwrap());
    }
    assert_eq!(receiver.poses().count(), 3);
}

fn forecast(profile: &Profile) {
    let build = |method| Forecaster::builder(2).profile(profile).method(method).build().ok();
    for mut forecaster in [Method::Learned, Method::Gru, Method::Lstm].into_iter().filter_map(build) {
        for (frame, now) in (0..12).map(|frame| (frame, Time::from_millis(30 * frame))) {
            forecaster.observe(now, [(0, truth(0, now)), (1, truth(2, now))]).unwrap();
            for point in forecaster.forecast(now, Duration::from_millis(10 * frame as u64)).unwrap().iter().flatten() {
                let rest = point.orientation.iter().flatten().chain(&point.velocity).chain(&point.angular_velocity);
                let is_finite = rest.chain([&point.radius]).all(|x| x.is_finite());
                assert!(is_finite && point.position.iter().all(|x| x.is_finite()), "{point:?}");
            }
        }
    }
}
