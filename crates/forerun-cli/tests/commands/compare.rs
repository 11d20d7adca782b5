//! `compare` from the command line.

use std::fs;

use serde_json::Value;

use crate::folder::Folder;

fn with_cars() -> Folder {
    let folder = Folder::new();
    folder.succeed("simulate cars --cars 2 --duration 8s --rate 30 --out cars.csv");
    folder
}

#[test]
fn replay_gives_the_figures_that_compare_reports() {
    let folder = with_cars();
    let json = |args: &str| serde_json::from_str::<Value>(&folder.succeed(args)).unwrap();
    let comparison = json("compare cars.csv --no-fit --link wifi --against fiedler --json --report report.html");
    let (recommended, setting) = (&comparison["recommended"], &comparison["recommended"]["setting"]);
    let replayed = json(&format!(
        "replay cars.csv --link wifi --json --tolerance {}m --angle-tolerance {}deg --tick {}Hz --predictor {}",
        setting["tolerance_m"],
        setting["angle_tolerance_deg"],
        setting["tick_hz"],
        setting["predictor"].as_str().unwrap_or("sampled"),
    ));
    for figure in ["total_bytes_per_entity_s", "bytes_per_entity_s", "error_mean", "angle_p99_deg"] {
        let ratio = recommended["at_present"][figure].as_f64().unwrap() / replayed[figure].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 0.01, "{figure}: {ratio}");
    }
    assert!(folder.read("report.html").contains("Against the Fiedler model"));
}

#[test]
fn a_refused_run_names_its_cause_and_spares_every_file() {
    let folder = with_cars();
    let cars = folder.read("cars.csv");
    fs::write(folder.path("old.html"), "old").unwrap();
    for (flags, cause) in [
        ("--report old.html --against miror", "mirror"),
        ("--report old.html --loss 90%", "at most 50%"),
        ("--report old.html --effort 0", "--effort"),
        ("--report old.html --profile cars.csv", "not a forerun profile"),
        ("--report ./cars.csv", "is also an input"),
    ] {
        let error = folder.fail(&format!("compare cars.csv {flags}"));
        assert!(error.contains(cause), "{flags}: {error}");
    }
    assert_eq!((folder.read("old.html"), folder.read("cars.csv")), ("old".to_owned(), cars));
    assert_eq!(folder.file_count(), 2);
}
