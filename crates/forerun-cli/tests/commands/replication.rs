//! `fit`, `predict` and `replay`, as a user runs them.

use std::fs;

use crate::folder::Folder;

const PROFILE: &[u8] = include_bytes!("../../../forerun/tests/fixtures/cars-v1.profile");

/// A folder with a short drive in `cars.csv`, and a profile in `cars.profile`.
fn with_cars_and_profile() -> Folder {
    let folder = Folder::new();
    folder.succeed("simulate cars --cars 2 --duration 12s --rate 30 --seed 5 --out cars.csv");
    fs::write(folder.path("cars.profile"), PROFILE).unwrap();
    folder
}

fn figure(json: &str, name: &str) -> f64 {
    serde_json::from_str::<serde_json::Value>(json).unwrap()[name].as_f64().unwrap()
}

fn time_of(line: &str) -> f64 {
    line.split(',').next().unwrap().parse().unwrap_or(f64::MIN)
}

#[test]
fn a_fitted_profile_is_used_by_predict_and_replay() {
    let folder = with_cars_and_profile();
    let report = folder.succeed("fit cars.csv --effort 0.1 --out own.profile");
    assert!(report.contains("Kind \"hatchback\"") && report.contains("kept `"), "{report}");

    folder.succeed("predict cars.csv --profile own.profile --horizon 300ms --out predicted.csv");
    let (trace, predicted) = (folder.read("cars.csv"), folder.read("predicted.csv"));
    assert!(predicted.starts_with("time,entity,x,y,z,qx,qy,qz,qw\n"));
    assert!(trace.lines().map(time_of).eq(predicted.lines().map(time_of)));

    let summary = folder.succeed("replay cars.csv --profile own.profile");
    assert!(summary.contains("Bytes per entity-second") && summary.contains("Error on screen"), "{summary}");
}

#[test]
fn the_printed_bytes_are_those_of_the_packets_file_and_the_seed_decides_the_run() {
    let folder = with_cars_and_profile();
    let run = |seed: u32| {
        let json =
            folder.succeed(&format!("replay cars.csv --profile cars.profile --seed {seed} --json --packets p.csv"));
        (figure(&json, "bytes_per_entity_s"), folder.read("p.csv"))
    };
    let (rate, packets) = run(1);
    assert!(packets.starts_with("sent,arrived,direction,payload\n"));
    let down: Vec<&str> = packets.lines().filter(|line| line.contains(",down,")).collect();
    let bytes: usize = down.iter().map(|line| line.rsplit(',').next().unwrap().len() / 2).sum();
    assert!((bytes as f64 / 24.0 / rate - 1.0).abs() < 0.01);
    assert!(down.windows(2).all(|pair| time_of(pair[1]) - time_of(pair[0]) >= 1.0 / 30.0));
    assert!(run(1).1 == packets && run(2).1 != packets);
}

#[test]
fn a_file_on_standard_output_has_it_to_itself() {
    let folder = with_cars_and_profile();
    for command in ["predict cars.csv --horizon 300ms --out", "replay cars.csv --shown", "replay cars.csv --packets"] {
        let summary = folder.succeed(&format!("{command} file.csv"));
        assert_eq!(folder.run(&format!("{command} -")), (true, folder.read("file.csv"), summary), "{command}");
    }
}

#[test]
fn the_figures_keep_their_keys() {
    let folder = with_cars_and_profile();
    let replay = "bytes_per_entity_s wire_bytes_per_entity_s up_bytes_per_entity_s updates_per_entity_s packets_per_s \
        up_packets_per_s coverage error_mean error_p99 error_max angle_mean_deg kink_p99 jerk_rms";
    let fit = "kinds points bytes name entity_seconds kept knows_place horizons_s candidates importance predictor \
        mean_errors bytes_per_entity_s shown_error";
    for (command, keys) in [("replay cars.csv --json", replay), ("fit cars.csv --effort 0.01 --json -o p", fit)] {
        let json = folder.succeed(command);
        keys.split(' ').for_each(|key| assert!(json.contains(&format!("\"{key}\":")), "{command}: {key}"));
    }
    assert_eq!(figure(&folder.succeed("replay cars.csv --json --loss 0"), "coverage"), 1.0);
}

#[test]
fn changing_the_future_changes_nothing_before_it() {
    let folder = with_cars_and_profile();
    let outputs = || {
        folder.succeed("predict cars.csv --profile cars.profile --horizon 200ms --out predicted.csv");
        folder.succeed(
            "replay cars.csv --profile cars.profile --latency 0ms --jitter 0ms --tolerance 1cm --shown shown.csv",
        );
        ["predicted.csv", "shown.csv"].map(|name| folder.read(name))
    };
    let before = outputs();
    let moved = |line: &str| {
        let mut cells: Vec<String> = line.split(',').map(str::to_owned).collect();
        if time_of(line) >= 6.0 {
            cells[3] = (cells[3].parse::<f64>().unwrap() + 0.5).to_string();
        }
        cells.join(",") + "\n"
    };
    fs::write(folder.path("cars.csv"), folder.read("cars.csv").lines().map(moved).collect::<String>()).unwrap();
    for (before, after) in before.iter().zip(outputs()) {
        let first_change = before.lines().zip(after.lines()).find(|(a, b)| a != b).unwrap();
        assert!((6.0..6.1).contains(&time_of(first_change.0)), "{first_change:?}");
    }
}

#[test]
fn the_default_beats_dead_reckoning_at_an_interval_and_a_delay_buys_accuracy() {
    let folder = with_cars_and_profile();
    let run = |flags: &str| {
        let json = folder.succeed(&format!("replay cars.csv --json {flags}"));
        (figure(&json, "bytes_per_entity_s"), figure(&json, "error_mean"))
    };
    let ours = run("--profile cars.profile");
    let periodic = run("--predictor linear --blender projective --interval 200ms");
    assert!(ours.0 < periodic.0 && ours.1 < periodic.1, "{ours:?} against {periodic:?}");
    assert!(run("--profile cars.profile --delay 170ms").1 < 0.7 * ours.1);
    assert!(run("--profile cars.profile --delay auto").1 < 0.7 * ours.1);
}

#[test]
fn a_receiver_with_another_profile_is_served_without_one() {
    let folder = with_cars_and_profile();
    folder.succeed("fit cars.csv --effort 0.01 --out other.profile");
    let (_, json, warnings) =
        folder.run("replay cars.csv --profile cars.profile --receiver-profile other.profile --json");
    assert!(warnings.contains("served without one") && figure(&json, "coverage") > 0.95, "{warnings}{json}");
}

#[test]
fn bad_input_is_named_and_leaves_the_old_output_alone() {
    let folder = with_cars_and_profile();
    let mut later = PROFILE.to_vec();
    let version = later.windows(12).position(|bytes| bytes == br#"\"version\":"#).unwrap() + 12;
    later[version] = b'7';
    for (name, bytes) in [
        ("cut.profile", &PROFILE[..PROFILE.len() / 2]),
        ("later.profile", &later),
        ("empty.csv", b""),
        ("bad.csv", b"time,entity,x,y,z\n0,a,1,2,3\n0.1,a,1,oops,3\n"),
        ("out", b"precious"),
    ] {
        fs::write(folder.path(name), bytes).unwrap();
    }
    let files = folder.file_count();
    for (command, cause) in [
        ("fit missing.csv --out out", "missing.csv"),
        ("fit empty.csv --out out", "empty.csv"),
        ("fit bad.csv --out out", "line 3"),
        ("fit cars.csv --effort 0 --out out", "effort"),
        ("predict cars.csv --horizon soon --out out", "--horizon"),
        ("predict cars.csv --horizon 1s --profile cut.profile --out out", "cut short"),
        ("predict cars.csv --horizon 1s --profile cars.csv --out out", "not a forerun profile"),
        ("predict cars.csv --horizon 1s --profile later.profile --out out", "format version 7"),
        ("predict cars.csv --horizon 1s --predictor learned --out out", "needs a profile"),
        ("fit cars.csv --out ./cars.csv", "is also an input"),
        ("fit cars.csv --out cars.profile.gz", "compressed profile"),
        ("predict cars.csv --horizon 1s --profile out --out out", "is also an input"),
        ("replay out --packets out", "is also an input"),
        ("replay cars.csv --shown new.csv --packets ./new.csv", "the same file"),
        ("replay cars.csv --shown - --packets -", "only one output"),
        ("simulate cars --out out --contacts out", "the same file"),
        ("reproduce vehicles cars.csv --train out --report out", "is also an input"),
        ("replay cars.csv --predictor psychic --shown out", "choose from hold, linear"),
        ("replay cars.csv --tolerance 0cm --shown out", "tolerance"),
        ("replay cars.csv --delay 5s --shown out", "delay"),
    ] {
        let error = folder.fail(command);
        assert!(error.contains(cause), "{command}: {error}");
        assert_eq!((folder.read("out").as_str(), folder.file_count()), ("precious", files), "{command}");
    }
}
