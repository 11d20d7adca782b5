//! Presets, levels and learned floors.

use std::fs;

use crate::folder::Folder;

/// A floor at a height of 1 m, as Blender writes it.
const FLOOR: &str = "mtllib absent.mtl\no Plane\nv -50 1 50\nv 50 1 50\nv 50 1 -50\nv -50 1 -50\nvn 0 1 0\n\
    usemtl stone\ns 0\nf 1//1 2//1 3//1 4//1\n";

/// One after another, they drop 12 m onto that floor and are gone. Each lands far from those before.
fn with_drops() -> Folder {
    let row = |(entity, frame): (u32, u32)| {
        let (since, start) = (f64::from(frame) / 30.0, 2.0 * f64::from(entity));
        let (height, side) = ((13.0 - 10.0 * since * since).max(1.0), |n: u32| 15.0 * f64::from(n) - 30.0);
        format!("{},{entity},{},{height},{}\n", start + since, side(entity % 5), side(entity / 5))
    };
    let rows: String = (0..20).flat_map(|entity| (0..55).map(move |frame| (entity, frame))).map(row).collect();
    let folder = Folder::new();
    fs::write(folder.path("drops.csv"), format!("time,entity,x,y,z\n{rows}")).unwrap();
    fs::write(folder.path("floor.obj"), FLOOR).unwrap();
    folder
}

fn deepest(folder: &Folder, flags: &str) -> f64 {
    let json = folder.succeed(&format!("replay drops.csv --json {flags}"));
    serde_json::from_str::<serde_json::Value>(&json).unwrap()["sunk_max"].as_f64().unwrap()
}

#[test]
fn a_level_or_a_preset_keeps_landings_out_of_the_floor() {
    let folder = with_drops();
    fs::write(folder.path("saved.obj"), format!("\u{feff}{}", FLOOR.replace('\n', "\r\n"))).unwrap();
    assert!(deepest(&folder, "--seed 1") > 1.0);
    for flags in [
        "--level floor.obj",
        "--level saved.obj --shape capsule:60cm,1.8m",
        "--level floor.obj --shape box:1m,1m,2m",
        "--preset Character --loss 0%",
    ] {
        assert!(deepest(&folder, flags) < 0.1, "{flags}");
    }
    assert!(folder.succeed("replay drops.csv").contains("Frames sunk"));
}

#[test]
fn a_level_is_in_the_logs_axes_and_unit() {
    let folder = with_drops();
    assert!(deepest(&folder, "--level floor.obj --axes unity --unit 2m") < 0.02);
    fs::write(folder.path("high.obj"), FLOOR.replace(" 1 50", " 20 50").replace(" 1 -50", " 20 -50")).unwrap();
    let (_, _, said) = folder.run("replay drops.csv --level high.obj");
    assert!(said.contains("100% of the trace is inside high.obj"), "{said}");
}

#[test]
fn a_profile_brings_the_floors_of_its_recordings() {
    let folder = with_drops();
    let [knowing, blind] = ["", " --no-place"].map(|flag| {
        folder.succeed(&format!("fit drops.csv --preset character --effort 0.01 --out drops.profile{flag}"));
        let json = folder.succeed("replay drops.csv --profile drops.profile --json");
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["sunk_share"].as_f64().unwrap()
    });
    assert!(knowing < 0.3 * blind, "{knowing} against {blind}");
}

#[test]
fn a_bad_level_or_shape_is_refused_by_name() {
    let folder = with_drops();
    fs::write(folder.path("torn.obj"), "v 0 0 0\nf 1 2 3\n").unwrap();
    fs::write(folder.path("wild.obj"), FLOOR.replace("-50 1 50", "nan 1 50")).unwrap();
    for (flags, cause) in [
        ("--level absent.obj", "absent.obj"),
        ("--level drops.csv", "it has no faces"),
        ("--level torn.obj", "torn.obj"),
        ("--level wild.obj", "triangle"),
        ("--level floor.obj --shown floor.obj", "also an input"),
        ("--level floor.obj --shape cone:1m", "capsule:WIDTH,HEIGHT"),
        ("--level floor.obj --shape capsule:2m,1m", "capsule"),
        ("--shape sphere:1m", "--level"),
        ("--preset tank", "vehicle"),
        ("--preset prop --blender snapshot", "only one"),
    ] {
        let said = folder.fail(&format!("replay drops.csv {flags}"));
        assert!(said.contains(cause), "{flags}: {said}");
    }
}

#[test]
fn landings_that_are_drawn_through_the_floor_are_shots_past_the_bound() {
    let folder = with_drops();
    let share = |flags: &str| {
        let json = folder.succeed(&format!("replay drops.csv --json {flags}"));
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["past_bound_share"].as_f64().unwrap()
    };
    assert!(share("--latency 150ms") > 0.01 && share("--latency 150ms --level floor.obj") == 0.0);
}
