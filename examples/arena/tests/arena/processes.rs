//! The program itself, over UDP on loopback. Each bot counts its own steps, so a slow machine only takes longer.

use std::process::Command;

#[test]
fn one_command_plays_a_match_between_processes() {
    let output = Command::new(env!("CARGO_BIN_EXE_arena")).args(["--bots", "2", "--seconds", "2"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    for (words, count) in [("joins", 2), ("states exactly", 2), ("leaves", 2), ("I (@) see", 1)] {
        assert_eq!(text.matches(words).count(), count, "{words} in {text}");
    }
    assert!(text.lines().any(|line| line.starts_with("    #") && line.contains('D')), "{text}");
}
