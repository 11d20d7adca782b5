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
    assert_eq!((models.len(), classical.len()), (16, 6));
    for pair in models.chunks(2) {
        assert_eq!(pair[0][2], pair[1][2]);
        assert!(pair[1][0].contains("over the limit") || number(pair[1][6]) <= number(pair[0][6]).max(5.0), "{pair:?}");
    }
    assert!(number(models[1][3]) < number(models[0][3]) / 3.0, "Mirror at its defaults is far dearer");
    assert!(classical.chunks(2).any(|pair| pair[0][6] == pair[1][6]), "{classical:?}");
    assert!(std::fs::read_to_string(folder.path().join("images/tiny-models.svg")).unwrap().contains("<polyline"));
}

#[test]
fn mistakes_are_refused_before_anything_is_fitted() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), "time,entity,x,y,z\n0,a,0,0,0\n1,a,1,0,0\n").unwrap();
    std::fs::write(folder.path().join("page.md"), "No table.\n").unwrap();
    for (args, cause) in [
        (&["--train", "a.csv", "--test", "a.csv"][..], "also a training trace"),
        (&["--train", "a.csv", "--test", "missing.csv"], "missing.csv"),
        (&["--page", "page.md"], "<!-- tiny models -->"),
    ] {
        let output = run(folder.path(), &[&["--only", "models"], args].concat());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(cause) && !message.contains("making"), "{message}");
    }
}
