//! Keeps the layers that ARCHITECTURE.md describes, by reading the runtime's source.

use std::fs;
use std::path::Path;

/// Each top-level module with its height. A module imports only from lower ones, so no two can form a ring.
const LAYERS: [(&str, u8); 9] = [
    ("values", 0),
    ("profile", 1),
    ("seams", 2),
    ("protocol", 3),
    ("methods", 4),
    ("config", 5),
    ("sender", 6),
    ("receiver", 6),
    ("fitting", 7),
];
const METHODS: [&str; 3] = ["vehicles", "avatars", "forecast"];
/// Words of the papers' methods, which the core's code must not use.
const METHOD_WORDS: [&str; 8] =
    ["vehicle", "avatar", "forecast", "pheromone", "lstm", "smart", "collision", "tracking"];
const TABLE: &str = "config/table.rs";

fn height(module: &str) -> Option<u8> {
    LAYERS.iter().find(|layer| layer.0 == module).map(|layer| layer.1)
}

/// The module path that follows each `crate::` or run of `super::` in `line`, from the crate's root.
fn paths<'a>(file: &'a str, line: &'a str) -> Vec<Vec<&'a str>> {
    let module: Vec<&str> = file.trim_end_matches(".rs").split('/').filter(|&name| name != "mod").collect();
    let words = line.split(|c: char| !(c.is_alphanumeric() || "_:{*".contains(c)));
    let paths = words.map(|word| word.trim_start_matches(['{', '*'])).filter_map(|word| {
        let names: Vec<&str> = word.split("::").collect();
        let supers = names.iter().take_while(|&&name| name == "super").count();
        // An indented `super` is in an inline module, which is one level deeper than its file.
        let depth = module.len() + usize::from(line.starts_with(' '));
        match names[0] {
            _ if names.len() == 1 => None,
            "crate" => Some(names[1..].to_vec()),
            "super" => Some([&module[..depth.saturating_sub(supers).min(module.len())], &names[supers..]].concat()),
            _ => None,
        }
    });
    paths.collect()
}

/// What is wrong with one line of a file, whose path is from `src/`.
fn fault(file: &str, line: &str) -> Option<String> {
    let code = line.split("//").next().unwrap_or_default();
    let folders: Vec<&str> = file.split('/').collect();
    let Some(own) = height(folders[0]) else { return Some("it is in no layer".to_owned()) };
    let may_name_methods = file == TABLE || ["methods", "fitting"].contains(&folders[0]);
    for path in paths(file, code) {
        if path[0] != folders[0] && height(path[0]).is_none_or(|other| other >= own) {
            return Some(format!("`{}` is not a lower layer", path[0]));
        }
        let is_foreign = |method: &&str| METHODS.contains(method) && *method != folders[1];
        if path[0] == "methods" && (!may_name_methods || folders[0] == "methods" && path.get(1).is_some_and(is_foreign))
        {
            return Some("only the table and `fitting` may import a method".to_owned());
        }
    }
    // A preset is named for a kind of thing, which may be what a method is for too.
    let code = if file == "config/presets.rs" { &code.replace("\"vehicle\"", "") } else { code };
    let word = METHOD_WORDS.iter().find(|&word| !may_name_methods && code.to_lowercase().contains(word));
    word.map(|word| format!("the core must not name `{word}`"))
}

fn list_files(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = format!("{prefix}{}", path.file_name().unwrap().to_str().unwrap());
        if path.is_dir() {
            list_files(&path, &format!("{name}/"), files);
        } else if !["lib.rs", "tests.rs"].contains(&name.as_str()) {
            files.push((name, fs::read_to_string(path).unwrap()));
        }
    }
}

#[test]
fn every_module_keeps_to_its_layer() {
    let mut files = Vec::new();
    list_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    assert!(LAYERS.iter().all(|layer| files.iter().any(|file| file.0.starts_with(layer.0))));
    let mut faults = Vec::new();
    for (file, text) in &files {
        let fault_at = |(number, line)| Some(format!("{file}:{number}: {}", fault(file, line)?));
        faults.extend((1..).zip(text.lines()).filter_map(fault_at));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_way_out_of_a_layer_is_noticed() {
    for (file, line) in [
        ("values/time.rs", "use crate::config::Config;"),
        ("sender/link.rs", "    let wait = crate::receiver::WAIT;"),
        ("receiver/mod.rs", "use super::sender::Sender;"),
        ("protocol/wire/ack.rs", "use super::super::super::config::Config;"),
        ("seams/policy.rs", "use crate::Sender;"),
        ("seams/policy.rs", "use crate::{config::Config, values::Time};"),
        ("config/kind.rs", "use crate::methods::*;"),
        ("methods/avatars/ant.rs", "use crate::methods::vehicles::PathTracking;"),
        ("seams/predict/workspace.rs", "    pheromones: Vec<f32>,"),
        ("stray.rs", ""),
    ] {
        assert!(fault(file, line).is_some(), "{file}: {line}");
    }
    assert_eq!(fault("sender/link.rs", "use crate::values::Time; // not crate::receiver"), None);
}
