//! Both ends must agree on the history that each sample is coded against, whatever the network does.

use std::collections::BTreeMap;
use std::ops::Range;

use forerun::fitting::{FeatureAxes, Intake, SampleFeatures};
use forerun::{PacketError, Time};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::session::{SAMPLED_SETUPS, SETUPS, Session, Setup, UNCHECKED, VIEWER, truth};
use crate::spec::Header;

/// In ticks of 40 ms: the trouble, an outage of 5 s within it, and the end of the run on a mended link.
const TROUBLE: Range<u32> = 0..400;
const OUTAGE: Range<u32> = 150..275;
const SETTLED: Range<u32> = 550..600;
/// The entities that move, and never have a parent.
const MOVERS: u64 = 3;
/// In metres. A sample is rounded to a grid of 6 cm, and may have been carried 15 ms ahead.
const SAMPLE_SLACK: f64 = 0.06;

/// What one direction of the link does during the trouble.
#[derive(Clone, Copy, Debug, Default)]
struct Faults {
    loss: f64,
    /// The chance that a packet starts a run of up to 20 losses.
    bursts: f64,
    duplicates: f64,
    /// Each copy is held back for up to this many ticks.
    jitter: u32,
    has_outage: bool,
}

const CLEAN: Faults = Faults { loss: 0.0, bursts: 0.0, duplicates: 0.0, jitter: 0, has_outage: false };
const ROUGH: Faults = Faults { loss: 0.15, bursts: 0.02, duplicates: 0.2, jitter: 8, has_outage: false };

#[derive(Default)]
struct Path {
    faults: Faults,
    burst: u32,
    /// By the tick of arrival: each packet's bytes, with its header or that of the newest packet that it answers.
    queue: BTreeMap<u32, Vec<(Header, Vec<u8>)>>,
}

impl Path {
    fn send(&mut self, tick: u32, packet: (Header, Vec<u8>), random: &mut ChaCha8Rng) {
        let faults = if TROUBLE.contains(&tick) { self.faults } else { CLEAN };
        self.burst =
            if random.random_bool(faults.bursts) { random.random_range(1..=20) } else { self.burst.max(1) - 1 };
        if self.burst > 0 || random.random_bool(faults.loss) || faults.has_outage && OUTAGE.contains(&tick) {
            return;
        }
        for _ in 0..=u32::from(random.random_bool(faults.duplicates)) {
            self.queue.entry(tick + 1 + random.random_range(0..=faults.jitter)).or_default().push(packet.clone());
        }
    }

    fn arrivals(&mut self, tick: u32) -> Vec<(Header, Vec<u8>)> {
        self.queue.remove(&tick).unwrap_or_default()
    }
}

fn miss(entity: u64, time: Time, position: [f64; 3]) -> f64 {
    position.iter().zip(truth(entity, time).position).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// Plays a session, and checks each packet and each sample. Returns the mean error of the poses once it has settled.
fn play(setup: &Setup, seed: u64, [down, up]: [Faults; 2]) -> f64 {
    let (mut session, mut random) = (Session::new(setup), ChaCha8Rng::seed_from_u64(seed));
    let [mut down, mut up] = [down, up].map(|faults| Path { faults, ..Path::default() });
    let features =
        SampleFeatures { frame: FeatureAxes::Body, accelerations: [1.0; 2], place: None, standardiser: Vec::new() };
    let (mut newest, mut first_trip_us, mut samples, mut errors) = (Header::default(), 0, 0, Vec::new());
    for tick in 0..SETTLED.end {
        for (packet, sent) in session.tick().into_iter().zip(&session.sent) {
            down.send(tick, (sent.header, packet), &mut random);
        }
        for (answered, ack) in up.arrivals(tick) {
            // A sender that hears nothing for long enough starts a new session.
            let outcome = session.sender.receive(session.now, VIEWER, &ack);
            assert!(outcome.is_ok() || answered.session != session.checker.newest().session, "{outcome:?}");
        }
        let (now, screen) = (session.now, &mut session.screen);
        for (header, packet) in down.arrivals(tick) {
            let (mut intake, sequence) = (Intake::default(), header.sequence);
            let outcome = intake.receive(&mut screen.receiver, now + screen.ahead, &packet);
            let is_same_session = header.session == newest.session;
            if (header.stamp_ms, sequence) > (newest.stamp_ms, newest.sequence) {
                assert_eq!(outcome, Ok(()), "seed {seed}, packet {sequence}");
                first_trip_us = if is_same_session { first_trip_us } else { now.as_micros() - 1000 * header.stamp_ms };
                newest = header;
            } else if is_same_session {
                // An overtaken packet's baseline may be gone, but it is never decoded against another.
                assert_ne!(outcome, Err(PacketError::Damaged), "seed {seed}, packet {sequence}");
            }
            for sample in intake.samples.iter().filter(|sample| sample.entity.0 < MOVERS) {
                let pose = sample.curve(&features, 1.0, &mut Vec::new());
                let miss = miss(sample.entity.0, pose.time, pose.position.to_array());
                // With channels it needs more bytes than a troubled path is trusted with, so it changes tier.
                let is_coarse = header.coarsened && setup.config.channels(setup.kind).len() > 0;
                assert!(
                    miss < SAMPLE_SLACK * if is_coarse { 8.0 } else { 1.0 },
                    "seed {seed}, packet {sequence}: a sample is {miss} m off"
                );
                samples += usize::from(TROUBLE.contains(&tick));
            }
        }
        let frame = screen.frame(now);
        frame.ack.into_iter().for_each(|ack| up.send(tick, (newest, ack), &mut random));
        if SETTLED.contains(&tick) {
            let clock_error_us = session.checker.newest().offset_us.unwrap() - first_trip_us;
            assert!(clock_error_us.abs() <= 1000, "seed {seed}: the clocks are {clock_error_us} us apart");
            let movers = frame.drawn.iter().filter(|drawn| drawn.0.0 < MOVERS && !drawn.1.stale);
            errors.extend(movers.map(|drawn| miss(drawn.0.0, now, drawn.1.position)));
        }
    }
    assert!(samples > 30, "seed {seed}: only {samples} samples came as differences during the trouble");
    assert_eq!(errors.len(), MOVERS as usize * SETTLED.len());
    errors.iter().sum::<f64>() / errors.len() as f64
}

fn assert_agreement(faults: [Faults; 2]) {
    for (index, setup) in SAMPLED_SETUPS.iter().map(|&index| &SETUPS[index]).chain([&*UNCHECKED]).enumerate() {
        // An automatic delay draws the past, and a longer one after trouble.
        let is_present = setup.config.channels(setup.kind).len() == 0;
        let usual = play(setup, 0, [CLEAN; 2]);
        assert!(!is_present || usual < 0.1, "setup {index} is {usual} m off on a clean link");
        for seed in 0..12 {
            let error = play(setup, seed, faults);
            assert!(!is_present || error < 1.5 * usual, "setup {index}, seed {seed}: {error} m off, not {usual}");
        }
    }
}

#[test]
fn the_ends_agree_under_loss() {
    assert_agreement([Faults { loss: 0.3, ..CLEAN }, CLEAN]);
}

#[test]
fn the_ends_agree_under_bursts_of_loss() {
    assert_agreement([Faults { bursts: 0.04, ..CLEAN }; 2]);
}

#[test]
fn the_ends_agree_under_heavy_reordering() {
    assert_agreement([Faults { jitter: 15, ..CLEAN }; 2]);
    assert_agreement([Faults { jitter: 4, ..CLEAN }, CLEAN]);
}

#[test]
fn the_ends_agree_when_packets_come_twice() {
    assert_agreement([Faults { duplicates: 0.7, jitter: 3, ..CLEAN }; 2]);
}

#[test]
fn the_ends_agree_when_most_acknowledgements_are_lost() {
    assert_agreement([Faults { loss: 0.1, jitter: 3, ..CLEAN }, Faults { loss: 0.8, ..CLEAN }]);
}

#[test]
fn the_ends_agree_after_an_outage_in_either_direction() {
    for usual in [CLEAN, ROUGH] {
        let cut = Faults { has_outage: true, ..usual };
        assert_agreement([cut, usual]);
        assert_agreement([usual, cut]);
    }
}
