//! Tracked points through the command line, from `simulate hands` to `reproduce xr`.

use crate::folder::Folder;

#[test]
fn simulated_hands_can_be_fitted_predicted_replayed_and_compared() {
    let folder = Folder::new();
    let lines = |name| folder.read(name).lines().count();
    folder.succeed("simulate hands --duration 8s --out train.csv");
    folder.succeed("simulate hands --duration 1s --players 2 --seed 2 --out test.csv");
    assert_eq!(lines("test.csv"), 1 + 2 * 50 * 90);

    folder.succeed("fit train.csv --effort 0.2 --out hands.profile");
    folder.succeed("predict test.csv --profile hands.profile --predictor learned --horizon 40ms --out predicted.csv");
    assert_eq!(lines("predicted.csv"), lines("test.csv"));
    folder.succeed("replay test.csv --profile hands.profile --tolerance 5mm --shown shown.csv");
    assert!(lines("shown.csv") > 2 * 50 * 45);

    let replay = |flags: &str| {
        let args = format!("replay train.csv --tolerance 5mm --delay 150ms --json {flags}");
        let (_, stdout, stderr) = folder.run(args.trim());
        let score: serde_json::Value = serde_json::from_str(&stdout).unwrap();
        assert!(score["error_mean"].as_f64().unwrap() < 0.005, "{flags}: {score}");
        (score["bytes_per_entity_s"].as_f64().unwrap(), stderr)
    };
    let [fitted, rig, entities] =
        ["--profile hands.profile", "", "--profile hands.profile --predictor sampled"].map(replay);
    assert!(fitted.0 < rig.0 && rig.0 < 0.85 * entities.0, "{fitted:?} {rig:?} {entities:?}");
    assert!(fitted.1.is_empty() && entities.1.contains("each tracked point is sent as an entity"));

    let study: serde_json::Value =
        serde_json::from_str(&folder.succeed("reproduce xr test.csv --profile hands.profile --json")).unwrap();
    let rows = study["tables"][0]["rows"].as_array().unwrap();
    let fitted = rows.iter().find(|row| row[0] == "forerun, fitted").unwrap();
    assert!(fitted[3].as_f64().unwrap() < 0.5, "{fitted}");

    for (args, cause) in [
        ("predict test.csv --horizon 300ms --out bad.csv", "limit of 0.25 s"),
        ("predict test.csv --horizon 40ms --predictor spline --out bad.csv", "parabola[-N]"),
        ("predict test.csv --horizon 40ms --predictor gru --out bad.csv", "needs a profile"),
        ("simulate hands --duration 100h --out bad.csv", "number of rows"),
    ] {
        assert!(folder.fail(args).contains(cause), "{args}");
    }
    assert!(!folder.path("bad.csv").exists());
}
