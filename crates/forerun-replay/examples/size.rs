//! Records a trace's states again, as a replay and as a gzipped trace, and prints the size of each.
//!
//! `cargo run --release -p forerun-replay --example size -- TRACE OUT.replay OUT.csv.gz`

use std::error::Error;
use std::fs;

use forerun::{Config, EntityId, Kind, Replication, Sender};
use forerun_replay::ReplayWriter;
use forerun_trace::Recorder;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, trace, replay, gzipped] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: size TRACE OUT.replay OUT.csv.gz".into());
    };
    let trace = forerun_trace::read(trace)?;
    let mut kinds: Vec<_> = trace.tracks.iter().map(|track| &track.kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let config = kinds.iter().fold(Config::builder(), |config, kind| config.kind_named(kind, Replication::default()));
    let mut sender = Sender::new(&config.build()?);
    let mut writer = ReplayWriter::builder().inputs(&trace.columns.inputs).create(replay)?;
    let mut recorder = Recorder::builder().inputs(&trace.columns.inputs).create(gzipped)?;

    let tracks = (0..).map(EntityId).zip(&trace.tracks);
    let mut rows: Vec<_> = tracks.flat_map(|(id, track)| track.rows.iter().map(move |row| (row, id, track))).collect();
    rows.sort_by_key(|(row, ..)| row.time);
    for frame in rows.chunk_by(|one, next| one.0.time == next.0.time) {
        let now = frame[0].0.time;
        for &(row, id, track) in frame {
            match now == track.rows[0].time {
                true => sender.spawn(now, id, Kind::named(&track.kind), &row.state)?,
                false => sender.update(now, id, &row.state)?,
            }
            recorder.record(now, id.0, &track.kind, &row.state)?;
        }
        sender.tick(now);
        writer.record_sender(now, &sender)?;
        for &(_, id, _) in frame.iter().filter(|(.., track)| track.rows.last().is_some_and(|last| last.time == now)) {
            sender.despawn(now, id)?;
        }
    }
    drop((writer.finish()?, recorder.finish()?));

    println!("{} states", rows.len());
    for path in [replay, gzipped] {
        let bytes = fs::metadata(path)?.len();
        println!("{path}: {bytes} bytes, {:.1} a state", bytes as f64 / rows.len() as f64);
    }
    Ok(())
}
