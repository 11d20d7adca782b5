//! The parts that need only Rust, on a few seconds of simulated cars.

use std::path::Path;
use std::process::{Command, Output};

fn run(out: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_forerun-benchmarks"));
    command.args(["--effort", "0.01", "--seeds", "1", "--name", "tiny"]).current_dir(out).args(args).output().unwrap()
}

/// The rows after the headings, of the table under this label.
fn rows<'a>(page: &'a str, label: &str) -> Vec<Vec<&'a str>> {
    let lines = page.split_once(label).unwrap().1.lines().skip(3).take_while(|line| line.starts_with('|'));
    lines.map(|line| line.split('|').skip(1).map(str::trim).collect()).collect()
}

#[test]
fn a_page_gets_pairs_of_rows_at_one_delay_and_within_the_allowed_error() {
    let (folder, number) = (tempfile::tempdir().unwrap(), |cell: &str| cell.parse::<f64>().unwrap());
    let path = folder.path().join("page.md");
    std::fs::write(&path, "<!-- tiny models -->\n\nBetween.\n\n<!-- tiny classical -->\n").unwrap();
    let output = run(folder.path(), &["--only", "classical,models", "--page", "page.md"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let page = std::fs::read_to_string(path).unwrap();
    let (models, classical) = (rows(&page, "tiny models"), rows(&page, "tiny classical"));
    assert_eq!((models.len(), classical.len()), (22, 6));
    for pair in models.chunks(2) {
        assert_eq!(pair[0][2], pair[1][2]);
        let is_within = |column: usize, least: f64| number(pair[1][column]) <= number(pair[0][column]).max(least);
        assert!(pair[1][0].contains("% over") || is_within(7, 5.0) && is_within(9, 0.1), "{pair:?}");
    }
    assert_eq!((models[0][0], models[1][0]), ("snapshot netcode, best", "forerun"));
    assert!(number(models[1][7]) <= number(models[0][7]), "forerun is held to the snapshots' error");
    assert!(number(models[3][5]) < number(models[2][5]) / 3.0, "Mirror at its defaults is far dearer");
    assert!(classical.chunks(2).any(|pair| pair[0][7] == pair[1][7]), "{classical:?}");
    assert!(std::fs::read_to_string(folder.path().join("images/tiny-models.svg")).unwrap().contains("<polyline"));
}

#[test]
fn each_link_has_three_methods_at_one_delay_and_within_the_same_limits() {
    let (folder, number) = (tempfile::tempdir().unwrap(), |cell: &str| cell.trim_matches('*').parse::<f64>().unwrap());
    let output = run(folder.path(), &["--only", "links", "--limits", "3,25,1.5,10"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let page = String::from_utf8(output.stdout).unwrap().replace("\n\n", "\n");
    let links = rows(&page, "tiny links");
    assert_eq!(links.len(), 18);
    for (group, delay_ms) in links.chunks(3).zip(["155", "190", "170", "245", "370", "620"]) {
        for (row, method) in group.iter().zip(["snapshot netcode", "forerun", "forerun, no profile"]) {
            assert!(row[1].starts_with(method) && row[3] == delay_ms, "{row:?}");
            let mut errors = row[8..12].iter().zip([3.0, 25.0, 1.5, 10.0]);
            assert!(row[1].contains("% over") || errors.all(|(cell, most)| number(cell) <= most), "{row:?}");
            assert!(number(row[4]) > number(row[6]) + number(row[7]), "wire bytes have headers too: {row:?}");
        }
        let share = number(group[1][4]) / number(group[0][4]);
        assert!((number(group[1][5]) / share - 1.0).abs() < 0.02, "{group:?}");
    }
    // Settings are chosen on the training part, so the test part may be a little over.
    let is_near =
        |row: &Vec<&str>| row[8..12].iter().zip([3.0, 25.0, 1.5, 10.0]).all(|(cell, most)| number(cell) < 1.1 * most);
    assert!(links[6..9].iter().all(is_near), "{page}");
}

#[test]
fn mistakes_are_refused_before_anything_is_fitted() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), "time,entity,x,y,z\n0,a,0,0,0\n1,a,1,0,0\n").unwrap();
    std::fs::write(folder.path().join("page.md"), "No table.\n").unwrap();
    for (args, cause) in [
        (&["--train", "a.csv", "--test", "a.csv"][..], "also a training trace"),
        (&["--train", "a.csv", "--test", "missing.csv"], "missing.csv"),
        (&["--limits", "4,30,2"], "four limits"),
        (&["--limits", "4,30,0,12"], "above 0"),
        (&["--page", "page.md"], "<!-- tiny models -->"),
    ] {
        let output = run(folder.path(), &[&["--only", "models"], args].concat());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(cause) && !message.contains("making"), "{message}");
    }
}
