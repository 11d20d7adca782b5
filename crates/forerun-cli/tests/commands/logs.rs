//! `inspect`, `convert` and `completions`, and the habits that every command shares.

use std::fs;
use std::io::{Read, Write};
use std::process::Command;

use crate::folder::Folder;

const UNITY_LOG: &str = "Session 4\r\nTime;Position;Yaw\r\n0,5;(1.0, 2.0, 3.0);90\r\n0,6;(1.5, 2.0, 3.0);90\r\n";
const TRACE: &str = "time,entity,x,y,z,yaw\n0.5,0,1,2,-3,-1.570796\n0.6,0,1.5,2,-3,-1.570796\n";

/// A folder that holds `game.log`.
fn with_log(log: &str) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("game.log"), log).unwrap();
    folder
}

fn long_trace() -> String {
    "time,entity,x,z\n".to_owned() + &(0..30_000).map(|second| format!("{second},a,1,2\n")).collect::<String>()
}

#[test]
fn convert_writes_the_trace_and_says_only_what_it_assumed() {
    let folder = with_log(UNITY_LOG);
    let (succeeded, stdout, stderr) = folder.run("convert game.log --axes unity --out trace.csv");
    assert!(succeeded && stdout.is_empty());
    assert_eq!(folder.read("trace.csv"), TRACE);
    let [warning, result] = stderr.lines().collect::<Vec<_>>()[..] else { panic!("{stderr:?}") };
    assert!(warning.starts_with("warning: game.log: ") && warning.contains("--angle-unit"));
    assert_eq!(result, "wrote 2 rows to trace.csv");
}

#[test]
fn convert_works_in_a_pipe() {
    let folder = with_log("");
    let mut child = folder.start("convert - --axes unity --angle-unit deg --out -");
    child.stdin.take().unwrap().write_all(UNITY_LOG.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.stdout, output.stderr), (TRACE.into(), Vec::new()));
}

#[test]
fn flags_reach_the_reader() {
    let folder = with_log("250:1,000:0:0:0:1:0:0:0\n");
    let flags = "--separator : --header-line 0 --decimal comma --time-unit MS --unit 2.5ft --axes -x,y,z \
                 --columns time=1,position=2,quaternion=6 --quaternion-order wxyz";
    let (_, stdout, stderr) = folder.run(&format!("convert game.log --out - {flags}"));
    assert_eq!(stdout, "time,entity,x,y,z,qx,qy,qz,qw\n0.25,0,-0.762,0,0,0,0,0,1\n", "{stderr}");
}

#[test]
fn a_failed_convert_loses_nothing() {
    let folder = with_log(&format!("{}1,b,oops,2\n", long_trace()));
    fs::write(folder.path("trace.csv"), "kept").unwrap();
    let (succeeded, _, stderr) = folder.run("convert game.log --out trace.csv");
    assert!(!succeeded && stderr.starts_with("error: game.log, line 30002: "), "{stderr}");
    assert_eq!((folder.read("trace.csv"), folder.file_count()), ("kept".into(), 2));

    let (succeeded, _, stderr) = folder.run("convert game.log --skip-bad-rows --out ./game.log");
    assert!(!succeeded && stderr.contains("also an input") && folder.read("game.log").contains("oops"));
}

#[test]
fn inspect_prints_the_same_as_text_and_as_json() {
    let folder = with_log(UNITY_LOG);
    let (_, text, _) = folder.run("inspect game.log");
    for expected in ["semicolons", "decimal commas", "x=Position.x", "degrees", "10 Hz", "--axes"] {
        assert!(text.contains(expected), "{text}");
    }
    let json: serde_json::Value = serde_json::from_str(&folder.run("inspect game.log --json").1).unwrap();
    assert_eq!((&json["rows"], &json["rate_hz"]), (&2.into(), &10.0.into()));
    assert_eq!(json["understood"]["angles"], "degrees");
}

#[test]
fn a_slip_in_any_name_gets_a_suggestion() {
    let folder = with_log(UNITY_LOG);
    for (args, expected) in [
        ("inpsect game.log", "'inspect'"),
        ("inspect game.log --colums x=1", "'--columns'"),
        ("inspect game.log --time-unit tiks", "'ticks'"),
        ("inspect game.log --axes unrael", "\"unreal\"?"),
        ("inspect game.log --columns postion=2", "\"position\"?"),
        ("inspect game.log --columns time=Tme", "\"Time\"?"),
        ("inspect game.log --unit 0m", "2.54cm"),
    ] {
        let (succeeded, stdout, stderr) = folder.run(args);
        assert!(!succeeded && stdout.is_empty() && stderr.contains(expected), "{args}: {stderr}");
    }
}

#[test]
fn completions_know_commands_flags_and_values() {
    let folder = with_log("");
    for shell in ["bash", "zsh", "fish"] {
        let (_, script, _) = folder.run(&format!("completions {shell}"));
        assert!(["convert", "time-unit", "wxyz"].iter().all(|word| script.contains(word)), "{shell}");
    }
}

#[test]
fn help_has_examples_and_no_colour_off_a_terminal() {
    let folder = with_log("");
    for command in ["", "inspect ", "convert ", "simulate ", "reproduce ", "completions "] {
        let (succeeded, help, _) = folder.run(&format!("{command}--help"));
        assert!(succeeded && help.contains("Examples:") && !help.contains('\x1b'), "{help}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = with_log(&long_trace());
    let mut child = folder.start("convert game.log --out -");
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[cfg(unix)]
#[test]
fn an_interrupt_or_a_termination_leaves_no_file() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let folder = with_log("");
        let mut child = folder.start("convert - --out trace.csv");
        // More than a pipe holds, so once this returns the command has started its output, and waits for more.
        let mut input = child.stdin.take().unwrap();
        input.write_all(long_trace().repeat(4).as_bytes()).unwrap();
        assert_eq!(folder.file_count(), 2);
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!((child.wait().unwrap().code(), folder.file_count()), (Some(code), 1));
    }
}

fn log_of(header: &str, rows: impl Iterator<Item = String>) -> Folder {
    with_log(&format!("time,entity,{header}\n{}", rows.map(|row| row + "\n").collect::<String>()))
}

fn replayed(folder: &Folder) -> serde_json::Value {
    serde_json::from_str(&folder.succeed("replay game.log --json")).unwrap()
}

#[test]
fn every_command_warns_of_what_inspect_would() {
    let folder = log_of("x,y,z,vx,vy,vz", (0..60).map(|n| format!("{},car,{},0,0,0,0,40", f64::from(n) / 20.0, 2 * n)));
    for command in [
        "convert game.log --out out.csv",
        "predict game.log --horizon 100ms --out out.csv",
        "replay game.log",
        "fit game.log game.log --effort 0.01 --out out.profile",
        "compare game.log --no-fit --report report.html",
    ] {
        let (succeeded, _, stderr) = folder.run(command);
        assert!(succeeded && stderr.matches("game.log: velocities follow").count() == 1, "{command}: {stderr}");
    }
    assert!(folder.read("report.html").contains("Warning: game.log: velocities follow"));
}

#[test]
fn an_aircraft_with_no_velocities_is_scored_and_cheap() {
    let row = |time: f64| format!("{time},jet,{},0,{}", 3000.0 * (time / 10.0).cos(), 3000.0 * (time / 10.0).sin());
    let score = replayed(&log_of("x,y,z", (0..1200).map(|n| row(f64::from(n) / 60.0))));
    let [error, bytes] = ["error_mean", "bytes_per_entity_s"].map(|key| score[key].as_f64().unwrap());
    assert!(error < 1.0 && bytes < 120.0, "{score}");
}

#[test]
fn a_long_silence_costs_no_more_than_a_short_one() {
    let [short, long] = [12.0, 57_600.0].map(|gap| {
        let times = (0..600).map(|n| f64::from(n % 300) / 30.0 + f64::from(n / 300) * gap);
        replayed(&log_of("x,y,z", times.map(|time| format!("{time},a,{},0,0", 6.0 * time.sin()))))
    });
    for key in ["bytes_per_entity_s", "total_bytes_per_entity_s", "packets_per_s", "error_mean", "coverage"] {
        let ratio = long[key].as_f64().unwrap() / short[key].as_f64().unwrap();
        assert!((0.7..1.3).contains(&ratio), "{key}: {short} {long}");
    }
}

#[test]
fn fit_prints_no_nan_for_a_crowd_that_is_too_brief_to_replay() {
    let row =
        |n: i32| format!("{},{},{},0,0", f64::from(n / 1000) / 30.0, n % 1000, f64::from(n / 1000 + n % 1000).sin());
    let said = log_of("x,y,z", (0..40_000).map(row)).succeed("fit game.log --effort 0.01 --out out.profile");
    assert!(!said.contains("NaN"), "{said}");
}
