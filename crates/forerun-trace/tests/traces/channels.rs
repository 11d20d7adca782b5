//! Extra numbers and channels, and captures.

use std::fs;

use forerun::{Channel, ChannelId, State, Time};
use forerun_trace::{Capture, ChannelError, End, Log, OutputFile, ReadOptions, RecordError, Recorder};

use crate::{assert_refused, columns, read, read_with};

const SCALE: ChannelId = ChannelId::named("Scale, X");
const WEAPON: ChannelId = ChannelId::named("weapon");
const FIRE: ChannelId = ChannelId::named("fire");
const OPEN: ChannelId = ChannelId::named("open");

fn at(tenths: i64) -> Time {
    Time::from_millis(100 * tenths)
}

/// A player and a door, with rows out of order, one repeated, and a channel that nothing uses.
fn recording() -> Vec<u8> {
    let mut recorder = Recorder::builder()
        .channels([("unused", Channel::Angle(0.1)), ("Scale, X", Channel::Smooth(0.5)), ("weapon", Channel::Integer)])
        .channels([("fire", Channel::Pulse), ("open", Channel::Flag), ("Scale, X", Channel::Smooth(0.01))])
        .start(Vec::new())
        .unwrap();
    let mut player = |tenths, channels: &[_]| {
        let state = State::default().with_extras(&[tenths as f32 / 4.0, 7.0]);
        recorder.record_with_channels(at(tenths), 1, "player", &state, channels).unwrap();
    };
    player(0, &[(FIRE, 0.0), (SCALE, 1.0), (WEAPON, -2e9)]);
    player(2, &[(FIRE, 2.0), (SCALE, 1.25)]);
    player(1, &[(FIRE, 2.0), (SCALE, 1.0)]);
    player(1, &[(WEAPON, 9.0)]);
    player(3, &[(WEAPON, 3.0)]);
    recorder.record_with_channels(at(1), 2, "door", &State::default(), &[(OPEN, 0.0)]).unwrap();
    recorder.finish().unwrap()
}

fn open(bytes: &[u8]) -> Log<'_> {
    Log::from_reader("log", bytes, &ReadOptions::default()).unwrap()
}

#[test]
fn extra_numbers_are_recorded_with_no_further_call() {
    let state = State::default().with_extras(&[0.25, -3.0, 0.0]);
    let mut recorder = Recorder::builder().start(Vec::new()).unwrap();
    recorder.record(Time::ZERO, 1, "", &state).unwrap();
    recorder.record(Time::ZERO, 2, "", &State::default()).unwrap();
    let trace = read(recorder.finish().unwrap());
    assert_eq!((trace.columns.extras, trace.tracks[0].rows[0].state), (3, state));
    assert!(trace.tracks[1].rows[0].state.extras().is_empty());
}

#[test]
fn channels_are_read_written_converted_and_cut_whole() {
    let trace = read(recording());
    assert_eq!(trace.columns.channels[0], ("Scale, X".to_owned(), Channel::Smooth(0.01)));
    let changes = |track: &forerun_trace::Track| -> Vec<_> {
        track.channels.iter().map(|channel| (channel.id, channel.changes.clone())).collect()
    };
    let player = [
        (SCALE, vec![(at(0), 1.0), (at(2), 1.25)]),
        (WEAPON, vec![(at(0), -2e9), (at(3), 3.0)]),
        (FIRE, vec![(at(1), 2.0), (at(2), 2.0)]),
    ];
    assert_eq!((changes(&trace.tracks[0]), changes(&trace.tracks[1])), (player.to_vec(), vec![(OPEN, vec![])]));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    forerun_trace::write(&path, &trace).unwrap();
    assert_eq!(read(fs::read(&path).unwrap()), trace);
    open(&recording()).convert(OutputFile::create(&path).unwrap()).unwrap();
    assert_eq!(read(fs::read(&path).unwrap()), trace);

    let cut = [(SCALE, vec![(at(2), 1.25)]), (WEAPON, vec![(at(2), -2e9)]), (FIRE, vec![(at(2), 2.0)])];
    assert_eq!(changes(&trace.between(at(2), at(3)).tracks[0]), cut);
}

#[test]
fn inspect_says_what_each_does() {
    let text = open(&recording()).inspect().unwrap().to_string();
    for line in [
        "extra_number_0 (extra) of player: 0 to 0.75, 3 changes",
        "Scale, X (smooth, to 0.01) of player: 1 to 1.25, 1 change",
        "fire (pulse) of player: 4 pulses",
        "open (flag) of door: 0 to 0, 0 changes",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_logs_own_columns_are_channels_only_when_it_says_so() {
    let log = "time,entity,x,y,z,extra_1,channel_id,flag_held,Aim (deg)\n0,a,0,0,0,5,chat,true,90\n";
    let plain = read(log);
    assert_eq!((plain.columns.extras, plain.columns.channels.len()), (0, 0));

    let map = columns("extra_number_0=extra_1,channel_flag_held=flag_held,channel_angle_aim=Aim");
    let track = read_with(log, &map).unwrap().0.tracks.remove(0);
    assert_eq!(track.rows[0].state.extras(), [5.0]);
    let values: Vec<_> = track.channels.iter().map(|channel| channel.value_at(Time::ZERO)).collect();
    assert_eq!(values, [1.0, std::f64::consts::FRAC_PI_2]);
    assert!(read_with(recording(), &columns("channel_pulse_fire=none")).unwrap().0.columns.channels.len() == 3);
}

#[test]
fn bad_channels_are_refused_by_name() {
    let refused = |columns: &str, cells: &str, expected: &[&str]| {
        assert_refused(format!("time,entity,x,y,z,{columns}\n0,a,0,0,0,{cells}\n"), &ReadOptions::default(), expected);
    };
    refused("channel_flag_open", "2", &["line 2", "channel_flag_open", "0 or 1"]);
    refused("channel_integer_weapon", "1.5", &["whole number"]);
    refused("channel_flag_a,channel_pulse_a", "0,0", &["two different channels are named `a`"]);
    refused("channel_smooth_a~fine", "0", &["tolerance of the channel `a`"]);
    refused("extra_number_4", "0", &["0 to 3"]);

    let mut recorder = Recorder::builder().channels([("fire", Channel::Pulse)]).start(Vec::new()).unwrap();
    let mut record = |channels: &[_]| recorder.record_with_channels(Time::ZERO, 1, "", &State::default(), channels);
    assert!(matches!(record(&[(OPEN, 1.0)]), Err(RecordError::Channel(ChannelError::Unknown(OPEN)))));
    assert!(matches!(record(&[(FIRE, f64::NAN)]), Err(RecordError::Channel(ChannelError::Value { .. }))));
    assert!(matches!(record(&[(FIRE, 1.0), (FIRE, 1.0)]), Err(RecordError::Channel(ChannelError::Repeated(_)))));
    record(&[(FIRE, 1.0)]).unwrap();
    assert_eq!(read(recorder.finish().unwrap()).tracks[0].rows.len(), 1);
    assert!(Recorder::builder().channels([("a", Channel::Flag), ("a", Channel::Pulse)]).start(Vec::new()).is_err());
}

#[test]
fn a_capture_has_the_times_that_its_end_knows() {
    for (end, expected) in
        [(End::Sender, "0.1,?,down,00ff\n?,0.2,up,1a\n"), (End::Receiver, "0.1,?,up,00ff\n?,0.2,down,1a\n")]
    {
        let mut capture = Capture::start(Vec::new(), end).unwrap();
        capture.sent(at(1), &[0, 255]).unwrap();
        capture.received(at(2), &[26]).unwrap();
        assert_eq!(capture.finish().unwrap(), format!("sent,arrived,direction,payload\n{expected}").as_bytes());
    }
}
