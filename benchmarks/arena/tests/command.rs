//! Runs a small comparison in virtual time.

use std::process::Command;

#[test]
fn every_netcode_draws_the_game_and_lands_its_shots() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_forerun-arena-benchmarks"));
    let output = command.args(["--simulated", "--bots", "8", "--seconds", "4"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let table = String::from_utf8(output.stdout).unwrap();
    let row = |heading: &str| -> [f64; 3] {
        let cells = table.lines().find(|line| line.contains(heading)).unwrap().split('|');
        Vec::from_iter(cells.filter_map(|cell| cell.trim().parse::<f64>().ok())).try_into().unwrap()
    };
    assert!(row("Mean error (cm)").iter().all(|cm| (0.1..2.0).contains(cm)), "{table}");
    assert!(row("Frames drawn").iter().all(|&percent| percent > 80.0), "{table}");
    assert!(row("Rifle hits").iter().all(|&hits| hits > 3.0), "{table}");
    let ([snapshots_down, down, _], [snapshots_up, up, _]) = (row("Download"), row("Upload"));
    assert!(down < snapshots_down && up < 1.05 * snapshots_up, "{table}");
}
