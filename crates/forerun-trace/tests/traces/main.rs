//! Reading, writing, recording and inspecting, through the public API.

mod advice;
mod channels;
mod format;
mod inspect;
mod limits;
mod meaning;
mod output;
mod recorder;
mod syntax;
mod times;

use std::io::Write;

use forerun_trace::{Log, ReadError, ReadOptions, Summary, Trace};

/// The default options, changed by `change`.
fn options(change: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
    let mut options = ReadOptions::default();
    change(&mut options);
    options
}

fn columns(text: &str) -> ReadOptions {
    options(|options| options.columns = text.parse().unwrap())
}

fn read_with(log: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Trace, Summary), ReadError> {
    Log::from_reader("log", log.as_ref(), options)?.read()
}

#[track_caller]
fn read(log: impl AsRef<[u8]>) -> Trace {
    read_with(log, &ReadOptions::default()).unwrap().0
}

#[track_caller]
fn assert_refused(log: impl AsRef<[u8]>, options: &ReadOptions, expected: &[&str]) {
    let message = read_with(log, options).map(drop).expect_err("the log was read").to_string();
    assert!(expected.iter().all(|part| message.contains(part)), "{message}\nlacks one of {expected:?}");
}

#[track_caller]
fn assert_warns(summary: &Summary, expected: &str) {
    assert!(summary.warnings.iter().any(|warning| warning.contains(expected)), "{:?}", summary.warnings);
}

/// The same names and times, and states that differ by no more than rounding.
#[track_caller]
fn assert_same(form: &str, got: &Trace, expected: &Trace) {
    let close = |a: &[f32], b: &[f32]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 2e-5 * b.abs().max(1.0))
    };
    let outline = |trace: &Trace| {
        let track = |t: &forerun_trace::Track| {
            (t.entity.clone(), t.kind.clone(), t.point.clone(), t.rows.iter().map(|row| row.time).collect::<Vec<_>>())
        };
        trace.tracks.iter().map(track).collect::<Vec<_>>()
    };
    assert_eq!(outline(got), outline(expected), "{form}");
    let states =
        |trace: &Trace| trace.tracks.iter().flat_map(|track| &track.rows).map(|row| row.state).collect::<Vec<_>>();
    for (a, b) in states(got).iter().zip(states(expected)) {
        let [q, r] = [a, &b].map(|state| state.orientation.unwrap_or_default());
        let same = a.position.iter().zip(b.position).all(|(a, b)| (a - b).abs() < 1e-6)
            && (close(&q, &r) || close(&q.map(|part| -part), &r))
            && close(a.velocity.as_slice().as_flattened(), b.velocity.as_slice().as_flattened())
            && close(a.angular_velocity.as_slice().as_flattened(), b.angular_velocity.as_slice().as_flattened())
            && close(a.inputs(), b.inputs());
        assert!(same, "{form}:\n{a:?}\n{b:?}");
    }
}

/// Reads `log` with `options`, and checks that it is the same as the trace `clean`.
#[track_caller]
fn assert_reads_as(log: &str, options: &ReadOptions, clean: &str) -> Summary {
    let (trace, summary) = read_with(log, options).unwrap_or_else(|error| panic!("{error}\n{log}"));
    assert_same(log, &trace, &read(clean));
    summary
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
