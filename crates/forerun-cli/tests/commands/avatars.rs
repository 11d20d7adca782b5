//! `simulate town`, `reproduce avatars`, and the avatar paper's predictors by name.

use serde_json::Value;

use crate::folder::Folder;

fn small_town() -> Folder {
    let folder = Folder::new();
    folder.succeed("simulate town --avatars 12 --duration 24s --rate 5Hz --out town.csv");
    folder
}

#[test]
fn the_papers_tables_stand_beside_ours_and_repeat_exactly() {
    let folder = Folder::new();
    let json = folder.succeed("reproduce avatars --quick --json");
    assert_eq!(json, folder.succeed("reproduce avatars --quick --json"));
    let study: Value = serde_json::from_str(&json).unwrap();
    assert!(study["notes"].to_string().contains("different data"));
    let tables = study["tables"].as_array().unwrap();
    for (table, title) in tables.iter().zip(["Table 3", "Table 4", "Table 5", "Table 6", "Table 7"]) {
        assert!(table["title"].as_str().unwrap().starts_with(title));
    }
    let (bagging, closed_loop) = (&tables[4]["rows"][1], tables[5]["rows"].as_array().unwrap());
    assert_eq!((bagging[0].as_str(), bagging[1].as_f64()), (Some("Bagging"), Some(78.76)));
    assert!((50.0..100.0).contains(&bagging[2].as_f64().unwrap()));
    assert_eq!(closed_loop.len(), 8);
    assert!(closed_loop.iter().all(|row| row[2].as_f64().unwrap() > 0.0));
}

#[test]
fn it_takes_a_trace_with_its_npcs_and_its_own_field_of_view() {
    let folder = small_town();
    let args = "reproduce avatars town.csv --npcs town.csv --neighbours 2 --radius 30m --view 120deg --step 400ms";
    let printed = folder.succeed(args);
    for expected in ["kind \"player\"", "last quarter", "0.4 s", "2 nearest within 30 m and 120°"] {
        assert!(printed.contains(expected), "{expected}: {printed}");
    }
}

#[test]
fn a_mistake_is_named() {
    let folder = small_town();
    for (args, expected) in [
        ("simulate town --avatars 0 --out none.csv", "1 to 10000 avatars"),
        ("reproduce avatars --neighbours 17", "at most 16 neighbours"),
        ("reproduce avatars --step 1ms", "from 10ms to 10s"),
        ("reproduce avatars town.csv --kind dragon", "\"dragon\" make 0 steps"),
        ("reproduce avatars town.csv --test town.csv --npcs town.csv", "which is 2, not 1"),
    ] {
        let error = folder.fail(args);
        assert!(error.contains(expected), "{args}: {error}");
    }
}

#[test]
fn fit_trains_the_papers_methods_only_when_asked_and_replay_finds_each_by_name() {
    let folder = Folder::new();
    folder.succeed("simulate town --avatars 20 --duration 10s --rate 5Hz --out town.csv");
    // Players and one kind of NPC are enough, and every kind costs a fit.
    let town = folder.read("town.csv");
    let kept = town.lines().filter(|line| ["entity", "player", "banker"].iter().any(|word| line.contains(word)));
    std::fs::write(folder.path("town.csv"), kept.collect::<Vec<_>>().join("\n")).unwrap();

    folder.succeed("fit town.csv --effort 0.01 --out plain.profile");
    assert!(folder.fail("replay town.csv --profile plain.profile --predictor ant").contains("ant"));
    folder.succeed("fit town.csv --effort 0.01 --papers --out papers.profile");
    for name in ["smart-reptree", "smart-bagging", "smart-lwl", "smart-mlp", "ant"] {
        folder.succeed(&format!("replay town.csv --profile papers.profile --predictor {name}"));
    }
}
