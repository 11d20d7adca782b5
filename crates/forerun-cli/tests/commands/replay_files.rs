//! Converting a replay to a trace.

use std::fs;

use forerun::{Channel, ChannelId, Config, EntityId, Kind, Replication, Sender, State, Time};
use forerun_replay::ReplayWriter;

use crate::folder::Folder;

const FIXTURE: &[u8] = include_bytes!("../../../forerun-replay/tests/fixtures/format-1.replay");

fn folder_with(replay: &[u8]) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("match.replay"), replay).unwrap();
    folder
}

#[test]
fn a_replay_becomes_a_trace_with_its_kinds_inputs_extras_and_channels() {
    let folder = folder_with(FIXTURE);
    let (succeeded, _, stderr) = folder.run("convert match.replay --out match.csv.gz");
    assert!(succeeded && !stderr.contains("warning"), "{stderr}");
    let trace = forerun_trace::read(folder.path("match.csv.gz")).unwrap();
    let mut tracks: Vec<_> =
        trace.tracks.iter().map(|track| (&*track.entity, &*track.kind, track.rows.len())).collect();
    tracks.sort_unstable();
    // The door has a row when it is spawned, when the sender takes it to be asleep, and when it opens.
    assert_eq!(tracks, [("1", "car", 61), ("2", "door", 3), ("3", "rocket", 10), ("3#2", "rocket", 6)]);
    assert_eq!(trace.columns.inputs, ["steer", "unnamed_2"]);
    assert!(trace.columns.channels.contains(&("fuel".into(), Channel::Smooth(0.01))));

    let track = |entity: &str| trace.tracks.iter().find(|track| track.entity == entity).unwrap();
    let changes = |entity, name| {
        let channel = track(entity).channels.iter().find(|channel| channel.id == ChannelId::named(name)).unwrap();
        channel.changes.iter().map(|&(time, value)| (time.as_micros() / 1000, value)).collect::<Vec<_>>()
    };
    let state = track("1").rows[20].state;
    assert_eq!((state.inputs(), state.extras()), (&[0.2, 1.0][..], &[0.25, 3.0][..]));
    assert_eq!(changes("1", "horn"), [(100_350, 2.0), (101_350, 2.0), (102_350, 2.0)]);
    assert_eq!(changes("2", "open"), [(102_200, 1.0)]);
}

#[test]
fn a_damaged_replay_converts_up_to_the_damage_with_a_warning() {
    let whole = folder_with(FIXTURE).succeed("convert match.replay --out -");
    let mut flipped = FIXTURE.to_vec();
    flipped[FIXTURE.len() - 40] ^= 4;
    for (replay, cause) in [(&flipped[..], "is damaged after byte"), (&FIXTURE[..FIXTURE.len() - 40], "is cut short")] {
        let (succeeded, part, stderr) = folder_with(replay).run("convert match.replay --out -");
        assert!(succeeded && stderr.contains(cause) && stderr.contains("the first 2.0 s were converted"), "{stderr}");
        assert!(whole.starts_with(&part) && part.lines().last().unwrap().starts_with("102.05,"), "{part}");
    }
}

#[test]
fn what_cannot_be_done_with_a_replay_is_refused_and_writes_nothing() {
    let folder = folder_with(FIXTURE);
    assert!(folder.fail("convert match.replay --axes unity --out a.csv").contains("do not apply"));
    for command in ["inspect match.replay", "replay match.replay", "fit match.replay --out a.profile"] {
        assert!(folder.fail(command).contains("`forerun convert match.replay --out"), "{command}");
    }
    fs::write(folder.path("match.replay"), [&FIXTURE[..8], &[2], &FIXTURE[9..]].concat()).unwrap();
    assert!(folder.fail("convert match.replay --out a.csv").contains("match.replay: the replay is in format 2"));
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn names_that_a_trace_cannot_have_are_replaced_with_a_warning() {
    let config = Config::builder()
        .kind(Kind::named("cart"), Replication::default().channel("load", Channel::Integer))
        .kind_named("lamp", Replication::default().channel("load", Channel::Flag).channel("a~b", Channel::Flag));
    let (mut sender, folder) = (Sender::new(&config.build().unwrap()), Folder::new());
    for (id, kind) in [(1, "cart"), (2, "lamp")] {
        sender.spawn(Time::ZERO, EntityId(id), Kind::named(kind), &State::default()).unwrap();
    }
    let mut writer = ReplayWriter::builder().create(folder.path("match.replay")).unwrap();
    writer.record_sender(Time::ZERO, &sender).unwrap();
    writer.finish().unwrap();
    let (succeeded, trace, stderr) = folder.run("convert match.replay --out -");
    assert!(succeeded && stderr.contains("kind_named") && stderr.matches("warning").count() == 3, "{stderr}");
    assert_eq!(trace.matches("channel_").count(), 3);
}
