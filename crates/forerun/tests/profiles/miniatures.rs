//! Profiles with a tiny model of every sort, for mutations to start from. Their weights mean nothing.

use forerun::fitting::{Features, KindProfile, KnotFit, OUTPUTS, SampleFeatures, TABLE, Tuning};
use serde_json::{Value, json};

use crate::profile_file::ProfileFile;

/// Each, with the predictors that it must allow.
pub fn all() -> [(ProfileFile, &'static [&'static str]); 5] {
    let with = |part: &str, models: Value| {
        let mut kind = json!(KindProfile::new("car"));
        kind[part] = models;
        kind
    };
    let mut driven = with("learned", learned());
    driven["codings"] =
        json!([{ "predictor": "learned", "tuning": Tuning::default(), "odds": [[], { "tensor": "odds" }] }]);
    let mut driven = file(json!([driven]), Value::Null);
    driven.tensors.insert("odds".to_owned(), ("I8".to_owned(), vec![1; TABLE]));
    let mut sampled = with("samples", samples());
    sampled["codings"] = json!([{ "predictor": "sampled", "tuning": Tuning::for_samples(), "odds": [] }]);
    [
        (driven, &["learned"]),
        (file(json!([with("vehicles", vehicles())]), Value::Null), &["fc", "lstm", "framework", "collisions"]),
        (file(json!([with("avatars", avatars())]), Value::Null), &["smart-mlp", "smart-bagging", "smart-lwl", "ant"]),
        (file(json!([]), forecast()), &[]),
        (file(json!([sampled]), Value::Null), &["sampled"]),
    ]
}

fn file(kinds: Value, forecast: Value) -> ProfileFile {
    let document = json!({ "kinds": kinds, "header_odds": [], "forecast": forecast, "recordings": [] });
    ProfileFile { version: json!(2), document, tensors: Default::default() }
}

fn dense(inputs: usize, outputs: usize) -> Value {
    let weights: Vec<i64> = (0..inputs * outputs).map(|index| index as i64 * 5 % 7 - 3).collect();
    json!({ "inputs": inputs, "weights": weights, "steps": vec![0.1; outputs], "biases": vec![0.5; outputs] })
}

fn mlp(inputs: usize, outputs: usize) -> Value {
    json!({ "layers": [dense(inputs, 2), dense(2, outputs)] })
}

fn recurrent(cell: &str, steps: usize, inputs: usize, outputs: usize) -> Value {
    let gates = if cell == "lstm" { 4 } else { 3 };
    let layer = json!({ "input": dense(inputs, gates), "hidden": dense(1, gates) });
    json!({ "cell": cell, "steps": steps, "layers": [layer], "head": { "layers": [dense(1, outputs)] } })
}

fn standardiser(width: usize) -> Value {
    json!({ "means": vec![0.0; width], "gains": vec![1.0; width] })
}

fn place() -> Value {
    json!({ "centre": [0.0, 0.0, 0.0], "faces": vec![9.0; 10], "reach": 2.0, "gravity": -9.8, "octaves": 2 })
}

fn samples() -> Value {
    let mut features = json!({ "frame": "Body", "accelerations": [9.0, 2.0], "place": place(), "standardiser": [] });
    let width = serde_json::from_value::<SampleFeatures>(features.clone()).unwrap().width();
    features["standardiser"] = json!(vec![[0.0, 1.0]; width]);
    json!({ "features": features, "span": 1.0, "curve": mlp(width, 48), "odds": vec![mlp(width + 12, 40); 2] })
}

fn learned() -> Value {
    let features =
        json!({ "frame": "Body", "inputs": ["steer"], "acceleration": true, "trend": true, "place": place() });
    let width = serde_json::from_value::<Features>(features.clone()).unwrap().width();
    let knot = KnotFit { mix: [1.0; 6], spin: 1.0, offset_scale: [0.5; 3], turn_scale: [0.5; 3] };
    json!({
        "features": features,
        "standardiser": vec![[0.0, 1.0]; width],
        "span": 1.0,
        "top_speed": 20.0,
        "knots": vec![knot; OUTPUTS / 6],
        "network": mlp(width, OUTPUTS),
    })
}

fn vehicles() -> Value {
    let network = |width, layers: Value| json!({ "standardiser": standardiser(width), "layers": layers, "unit": 0.5 });
    json!({
        "path_tracking": [0.5, 0.5, 0.2],
        "inputs": 2,
        "fc": network(15, mlp(15, 3)),
        "lstm": network(48, recurrent("lstm", 3, 16, 3)),
        "collisions": { "hull": [0.5, 1.0], "grip": 5.0, "rivals": ["car"], "network": network(15, mlp(15, 7)) },
    })
}

fn avatars() -> Value {
    let (step, view) =
        (json!({ "seconds": 0.2, "tolerance": 0.1 }), json!({ "neighbours": 1, "radius": 50.0, "angle": 6.0 }));
    let smart = |learner: &str, model: Value| json!({ "learner": learner, "step": step, "view": view, "holds": model, "turn": model });
    let tree = json!({ "features": [3, 65_535, 65_535], "numbers": [0.5, 0.0, 1.0, 1.0, 0.0] });
    let examples =
        json!({ "features": [0, 12], "nearest": 2, "values": [0.0, 1.0, 2.0, 0.5], "answers": [0.0, 1.0, 0.2, 0.8] });
    json!({
        "smart": [
            smart("Mlp", json!({ "Mlp": [standardiser(15), mlp(15, 2)] })),
            smart("Bagging", json!({ "Trees": [tree, tree] })),
            smart("Lwl", json!({ "Lwl": examples })),
        ],
        "ant": {
            "kind": "car",
            "step": step,
            "diffusion": { "cell_size": 2.0, "spread": 0.2, "decay": 0.5 },
            "zone": { "cells": 2, "falloff": 1 },
            "places": [[1.0, 1.0]],
            "kinds": ["car"],
            "weights": vec![1.0; 9],
        },
    })
}

fn forecast() -> Value {
    let filter = |vectors: usize| json!({ "weights": vec![0.1; 6 * vectors], "residuals": vec![0.1; 6] });
    let sequences = json!({ "step": 0.01, "speed": 1.0 });
    let paper = |cell| json!({ "latency": 0.04, "sequences": sequences, "network": recurrent(cell, 60, 1, 1) });
    json!({
        "network": {
            "layout": { "step": 0.01, "grouped": true, "oriented": true },
            "familiar": [10.0, 10.0],
            "linear": filter(22),
            "angular": filter(7),
            "standardiser": standardiser(111),
            "mlp": mlp(111, 42),
        },
        "latency_models": [paper("gru"), paper("lstm")],
    })
}
