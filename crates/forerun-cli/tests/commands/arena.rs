//! `simulate arena`.

use crate::folder::Folder;

#[test]
fn the_example_games_trace_has_every_kind_and_channel_and_repeats_exactly() {
    let (folder, command) = (Folder::new(), "simulate arena --bots 12 --duration 8s --out");
    folder.succeed(&format!("{command} arena.csv"));
    assert!(folder.read("arena.csv") == folder.succeed(&format!("{command} -")));

    let trace = forerun_trace::read(folder.path("arena.csv")).unwrap();
    for kind in ["player", "truck", "rocket", "door"] {
        assert!(trace.tracks.iter().any(|track| track.kind == kind), "{kind}");
    }
    for name in ["aim", "weapon", "health", "fired", "open"] {
        let mut channels = trace.tracks.iter().flat_map(|track| &track.channels);
        assert!(channels.any(|it| it.id == forerun::ChannelId::named(name) && it.changes.len() > 1), "{name}");
    }
}

#[test]
fn a_match_that_is_too_large_is_refused() {
    let folder = Folder::new();
    assert!(folder.fail("simulate arena --bots 0 --out a.csv").contains("number of bots must be from 1 to 128"));
    assert!(folder.fail("simulate arena --duration 9000s --out a.csv").contains("duration in seconds"));
    assert_eq!(folder.file_count(), 0);
}
