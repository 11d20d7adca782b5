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
fn ctrl_c_leaves_no_file() {
    let folder = with_log("");
    let mut child = folder.start("convert - --out trace.csv");
    // More than a pipe holds, so once this returns the command has started its output, and waits for more.
    let mut input = child.stdin.take().unwrap();
    input.write_all(long_trace().repeat(4).as_bytes()).unwrap();
    assert_eq!(folder.file_count(), 2);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!((child.wait().unwrap().code(), folder.file_count()), (Some(130), 1));
}
