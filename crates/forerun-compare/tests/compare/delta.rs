//! The snapshot netcode decodes what it encoded, from its packets alone, on any link.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use forerun::{State, Time};
use forerun_compare::peers::delta::{Decoder, DeltaSnapshots, Grid, Playback, Sampler, Snapshot};
use forerun_lab::{FRAME_RATE, Link, Packet, Score};
use forerun_trace::{OrientationColumns, Row, Trace};
use forerun_worlds::cars::Cars;
use glam::Quat;

use crate::peers::{CLEAN, LOSSY, circling, score, trace};

const SETTINGS: DeltaSnapshots = DeltaSnapshots { rate_hz: 15.0, cell_m: 0.02, angle_step_deg: 1.0, delay_ms: 200 };
/// It loses, reorders and repeats packets.
const HARSH: Link =
    Link::new(Duration::from_millis(120), Duration::from_millis(100), 0.3).with_bursts(3.0).with_duplicates(0.1);

/// Four cars. One spawns late, one despawns early, and one teleports.
static CARS: LazyLock<Trace> = LazyLock::new(|| {
    let mut cars = Cars::new().cars(4).duration(Duration::from_secs(40)).rate(30.0).simulate().unwrap().trace;
    cars.tracks[0].rows.drain(..301);
    cars.tracks[1].rows.truncate(500);
    cars.tracks[2].rows[700..].iter_mut().for_each(|row| row.state.position[0] += 500.0);
    cars
});

fn scored(settings: DeltaSnapshots, truth: &Trace, link: Link) -> Score {
    score(truth, &settings.exchange(truth, link).0, Duration::from_millis(settings.delay_ms))
}

/// The sender's packets that arrived, in order of arrival.
fn arrivals(packets: Vec<Packet>) -> Vec<(Time, Vec<u8>)> {
    let down = packets.into_iter().filter(|packet| packet.is_down);
    let mut arrivals: Vec<_> = down.filter_map(|packet| Some((packet.arrived?, packet.payload))).collect();
    arrivals.sort_by_key(|(time, _)| *time);
    arrivals
}

/// Checks that each snapshot that decodes is the one that was sent. Returns how many did, and how many packets arrived.
fn round_trip(settings: DeltaSnapshots, truth: &Trace, link: Link) -> (usize, usize) {
    let contents = |snapshot: &Snapshot| -> Vec<_> {
        snapshot.entities.iter().map(|entity| (entity.track, entity.born_ms, entity.values)).collect()
    };
    let grid = Grid::new(&settings, &truth.columns);
    let sent: HashMap<_, _> = Sampler::new(truth, grid).map(|(_, sent)| (sent.tick, contents(&sent))).collect();
    let (mut decoder, arrivals) = (Decoder::new(grid), arrivals(settings.exchange(truth, link).1));
    let decoded: Vec<_> = arrivals.iter().filter_map(|(time, packet)| decoder.receive(*time, packet)).collect();
    decoded.iter().for_each(|(snapshot, _)| assert_eq!(contents(snapshot), sent[&snapshot.tick]));
    (decoded.len(), arrivals.len())
}

#[test]
fn every_packet_that_arrives_decodes_to_the_snapshot_that_was_sent() {
    // At 60 Hz, the tick wraps within the trace. On the slowest link, acknowledgements are too old to use.
    for latency_ms in [120, 500, 1500] {
        let mut link = HARSH;
        link.latency = Duration::from_millis(latency_ms);
        let (decoded, arrived) = round_trip(DeltaSnapshots { rate_hz: 60.0, ..SETTINGS }, &CARS, link);
        assert!(decoded == arrived && decoded > 1400, "{latency_ms} ms: {decoded} of {arrived}");
    }
}

#[test]
fn a_receiver_given_only_the_packets_draws_the_same() {
    let (playout, packets) = SETTINGS.exchange(&CARS, HARSH);
    let (grid, delay) = (Grid::new(&SETTINGS, &CARS.columns), Duration::from_millis(SETTINGS.delay_ms));
    let (mut decoder, mut playback) = (Decoder::new(grid), Playback::new(grid));
    let (mut arrivals, mut drawn) = (arrivals(packets).into_iter().peekable(), vec![Vec::new(); 4]);
    let frames = (0..).map(|frame| Time::from_secs(f64::from(frame) / FRAME_RATE));
    for time in frames.take_while(|&time| time <= CARS.span().unwrap().1 + delay) {
        while let Some((arrived, packet)) = arrivals.next_if(|(arrived, _)| *arrived <= time) {
            decoder.receive(arrived, &packet).iter().for_each(|(snapshot, _)| playback.add(snapshot));
        }
        playback.draw(time - delay, |track, state| drawn[track].push(Row { time, state }));
    }
    assert!(playout.shown.tracks.iter().zip(&drawn).all(|(track, rows)| track.rows == *rows && rows.len() > 900));
}

#[test]
fn entities_are_drawn_only_while_they_live_and_never_between_the_ends_of_a_teleport() {
    let shown = SETTINGS.exchange(&CARS, LOSSY).0.shown;
    let lag =
        |drawn: Option<&Row>, true_row: Option<&Row>| drawn.unwrap().time.secs_since(true_row.unwrap().time) - 0.2;
    assert!((0.0..0.2).contains(&lag(shown.tracks[0].rows.first(), CARS.tracks[0].rows.first())));
    assert!((0.0..0.3).contains(&lag(shown.tracks[1].rows.last(), CARS.tracks[1].rows.last())));
    let steps = shown.tracks[2].rows.windows(2).map(|pair| pair[1].state.position[0] - pair[0].state.position[0]);
    assert_eq!(steps.filter(|step| step.abs() > 5.0).count(), 1);
}

#[test]
fn it_stays_accurate_on_poor_and_slow_links() {
    let slow = Link::new(Duration::from_millis(500), Duration::from_millis(10), 0.05);
    for link in Link::PRESETS.map(|(_, link)| link).into_iter().chain([slow]) {
        let delay_ms = link.latency.as_millis() as u64 + 150;
        let score = scored(DeltaSnapshots { delay_ms, ..SETTINGS }, &CARS, link);
        assert!(score.error_mean < 0.03 && score.angle_mean_deg < 1.0 && score.coverage > 0.99, "{link:?}: {score:?}");
        assert!(score.bytes_per_entity_s / score.updates_per_entity_s < 8.0, "{link:?}: {score:?}");
    }
}

#[test]
fn it_draws_the_present_by_going_straight_on_for_at_most_200_ms() {
    let (line, present) = (trace(1, |t| ([10.0 * t, 0.0, 0.0], 0.0)), DeltaSnapshots { delay_ms: 0, ..SETTINGS });
    assert!(scored(present, &line, CLEAN).error_mean < 0.03);
    // The newest snapshot is 500 to 567 ms old, so the entity is drawn 300 to 367 ms behind.
    let slow = scored(present, &line, Link::new(Duration::from_millis(500), Duration::ZERO, 0.0));
    assert!((2.9..3.7).contains(&slow.error_mean), "{slow:?}");
}

#[test]
fn rest_costs_a_bit_and_a_steady_line_costs_a_bit_for_each_value() {
    // A packet has 4 bytes of header, and a bit each to say that nothing spawned or despawned.
    let last_packet = |truth: Trace| *SETTINGS.exchange(&truth, CLEAN).0.packets.last().unwrap();
    assert_eq!(last_packet(trace(14, |_| ([1.0, 2.0, 3.0], 0.5))), 4 + 2);
    assert_eq!(last_packet(trace(2, |t| ([30.0 * t, 0.0, 0.0], (30.0 * t).to_radians()))), 4 + 2);
}

#[test]
fn acknowledgements_are_two_bytes_and_can_be_lost() {
    let packets = SETTINGS.exchange(&CARS, LOSSY).1;
    let up: Vec<_> = packets.iter().filter(|packet| !packet.is_down).collect();
    assert!(up.iter().all(|packet| packet.payload.len() == 2));
    assert!(up.iter().filter(|packet| packet.arrived.is_none()).count() > up.len() / 20);
}

#[test]
fn a_crowd_is_cut_into_packets_that_fit_a_path() {
    let crowd = circling(300, 5.0).between(Time::ZERO, Time::from_secs(2.0));
    assert_eq!(SETTINGS.exchange(&crowd, CLEAN).0.packets.iter().max(), Some(&1200));
    let (decoded, arrived) = round_trip(SETTINGS, &crowd, CLEAN);
    assert!(decoded >= 29 && arrived > decoded, "{decoded} from {arrived}");
}

#[test]
fn orientations_stay_true_through_the_vertical() {
    let tumbling = |t: f32| Quat::from_rotation_x(2.0 * t) * Quat::from_rotation_y(0.3 * t);
    let looking = |t: f32| Quat::from_rotation_y(2.0 * t) * Quat::from_rotation_x(90_f32.to_radians() * t.sin());
    let cases =
        [(OrientationColumns::Quaternion, tumbling as fn(f32) -> Quat), (OrientationColumns::YawPitch, looking)];
    for (columns, orientation) in cases {
        let mut truth = circling(1, 0.0);
        truth.columns.orientation = columns;
        for row in &mut truth.tracks[0].rows {
            row.state = State::default().with_orientation(orientation(row.time.as_secs() as f32).to_array());
        }
        let score = scored(SETTINGS, &truth, CLEAN);
        assert!(score.angle_p99_deg < 1.0, "{columns:?}: {score:?}");
    }
}

#[test]
fn a_packet_that_is_cut_short_is_ignored() {
    let (arrived, packet) = arrivals(SETTINGS.exchange(&CARS, CLEAN).1).remove(0);
    let mut decoder = Decoder::new(Grid::new(&SETTINGS, &CARS.columns));
    assert!((0..packet.len()).all(|length| decoder.receive(arrived, &packet[..length]).is_none()));
    assert!(decoder.receive(arrived, &packet).is_some());
}
