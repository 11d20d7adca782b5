//! What a network does to packets. Each test compares a session with a twin that never saw the bad ones.

use std::time::Duration;

use forerun::{Config, ConnectionStats, EntityId, PacketError, Receiver, Replication, ViewerId};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::forge;
use crate::session::{SETUPS, Session, UNCHECKED, VIEWER};
use crate::spec::Ack;
use crate::spec::writer::sealed;

/// Long enough for sequence numbers to wrap in a compact header.
const ROUNDS: usize = 160;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Down,
    Up,
}

/// What an interference knows, just before `next` is delivered.
struct Moment<'a> {
    session: &'a mut Session,
    way: Way,
    next: &'a [u8],
    /// Every packet that has been delivered this way.
    delivered: &'a [Vec<u8>],
    random: &'a mut ChaCha8Rng,
}

impl Moment<'_> {
    fn deliver(&mut self, packet: &[u8]) -> Result<(), PacketError> {
        deliver(self.session, self.way, packet)
    }
}

fn deliver(session: &mut Session, way: Way, packet: &[u8]) -> Result<(), PacketError> {
    match way {
        Way::Down => session.screen.receive(session.now, packet),
        Way::Up => session.sender.receive(session.now, VIEWER, packet),
    }
}

/// Plays each setup twice over one lossy link, interferes with one run, and requires the same bytes and frames of both.
fn assert_harmless(ways: &[Way], mut interfere: impl FnMut(&mut Moment<'_>)) {
    let mut interferences = 0;
    for (seed, setup) in (0..).zip([0, 1, 2, 3, 5].map(|index| &SETUPS[index])) {
        let (mut session, mut twin) = (Session::new(setup), Session::new(setup));
        let (mut random, mut delivered) = (ChaCha8Rng::seed_from_u64(seed), [Vec::new(), Vec::new()]);
        let mut carry = |session: &mut Session, twin: &mut Session, way: Way, next: Vec<u8>| {
            if ways.contains(&way) {
                interfere(&mut Moment {
                    session,
                    way,
                    next: &next,
                    delivered: &delivered[way as usize],
                    random: &mut random,
                });
                interferences += 1;
            }
            if random.random_bool(0.85) {
                assert_eq!((deliver(session, way, &next), deliver(twin, way, &next)), (Ok(()), Ok(())));
                delivered[way as usize].push(next);
            }
        };
        for _ in 0..ROUNDS {
            let packets = session.tick();
            assert_eq!(packets, twin.tick());
            packets.into_iter().for_each(|packet| carry(&mut session, &mut twin, Way::Down, packet));
            let frame = session.screen.frame(session.now);
            assert_eq!(frame, twin.screen.frame(twin.now));
            frame.ack.into_iter().for_each(|ack| carry(&mut session, &mut twin, Way::Up, ack));
            assert_eq!(sender_stats(&session), sender_stats(&twin));
        }
    }
    assert!(interferences > ROUNDS);
}

/// Without the bytes of acknowledgements, which count repeats too.
fn sender_stats(session: &Session) -> ConnectionStats {
    let mut stats = session.sender.stats(VIEWER).unwrap();
    stats.ack_bytes = 0;
    stats
}

fn assert_unreadable(outcome: Result<(), PacketError>) {
    assert!(matches!(outcome, Err(PacketError::Damaged | PacketError::MissingBaseline)), "{outcome:?}");
}

#[test]
fn a_packet_cut_at_any_length_is_refused() {
    assert_harmless(&[Way::Down, Way::Up], |moment| {
        let next = moment.next;
        for length in 0..next.len() {
            assert!(moment.deliver(&next[..length]).is_err());
        }
    });
}

#[test]
fn a_packet_with_any_bit_flipped_is_refused() {
    assert_harmless(&[Way::Down, Way::Up], |moment| {
        for bit in 0..8 * moment.next.len() {
            let mut damaged = moment.next.to_vec();
            damaged[bit / 8] ^= 1 << (bit % 8);
            let outcome = moment.deliver(&damaged);
            if bit < 8 { assert!(outcome.is_err()) } else { assert_unreadable(outcome) }
        }
    });
}

#[test]
fn noise_and_packets_with_bytes_added_are_refused() {
    assert_harmless(&[Way::Down, Way::Up], |moment| {
        let noise: Vec<u8> = (0..moment.random.random_range(1..20)).map(|_| moment.random.random()).collect();
        assert!(moment.deliver(&noise).is_err());
        assert!(moment.deliver(&[moment.next, &noise].concat()).is_err());
    });
}

#[test]
fn a_packet_that_fails_after_its_last_entry_applies_none_of_them() {
    let mut delivered = usize::MAX;
    assert_harmless(&[Way::Down], |moment| {
        // Three such in a row would rightly have the receiver ask for a repair.
        if std::mem::replace(&mut delivered, moment.delivered.len()) == delivered {
            return;
        }
        // Zeros are what a decoder assumes past the end, so all of it decodes before the ending is found wrong.
        let padded = [&moment.next[..moment.next.len() - 2], &[0, 0]].concat();
        let packet = sealed(&moment.session.checker.newest().implied(), &padded);
        assert_eq!(moment.deliver(&packet), Err(PacketError::Damaged));
    });
}

#[test]
fn an_oversized_packet_is_refused_with_its_size() {
    assert_harmless(&[Way::Down, Way::Up], |moment| {
        let limit = if moment.way == Way::Down { 1200 } else { 48 };
        for size in [limit + 1, 70_000] {
            let mut packet = moment.next.to_vec();
            packet.resize(size, 0);
            assert_eq!(moment.deliver(&packet), Err(PacketError::Oversized { size, limit }));
        }
    });
}

#[test]
fn repeated_and_stale_packets_change_nothing() {
    assert_harmless(&[Way::Down, Way::Up], |moment| {
        let delivered = moment.delivered;
        delivered.last().iter().for_each(|repeat| assert_eq!(moment.deliver(repeat), Ok(())));
        let old: Vec<_> = delivered.choose_multiple(moment.random, 8).chain(delivered.first()).collect();
        old.into_iter().for_each(|packet| _ = moment.deliver(packet));
    });
}

#[test]
fn a_packet_sent_the_wrong_way_is_refused() {
    assert_harmless(&[Way::Down, Way::Up], |moment| {
        let other = if moment.way == Way::Down { Way::Up } else { Way::Down };
        assert!(deliver(moment.session, other, moment.next).is_err());
    });
}

#[test]
fn acknowledgements_for_packets_never_sent_do_no_harm() {
    assert_harmless(&[Way::Up], |moment| {
        let sent = moment.session.checker.newest();
        let (far, joined) = (moment.random.random_range(1..60_000), Some(moment.random.random()));
        let long = [1, 2, 64, 128, far].map(|ahead| (joined, ahead));
        for (joined, ahead) in long.into_iter().chain([1, 2, 64, 128, 900].map(|ahead| (None, ahead))) {
            let (newest, timing) = (sent.sequence + ahead, Some(moment.random.random()));
            let ack = Ack { joined, newest, timing, ..Ack::default() };
            assert_eq!(moment.deliver(&forge::ack(&ack, sent.session)), Ok(()));
        }
    });
}

#[test]
fn packets_of_an_earlier_session_are_ignored_in_both_directions() {
    let run = |setup, replays: bool| {
        let (mut session, mut old) = (Session::new(setup), Vec::new());
        for _ in 0..10 {
            let packets = session.tick();
            packets.iter().for_each(|packet| session.screen.receive(session.now, packet).unwrap());
            old.extend(packets.into_iter().map(|packet| (Way::Down, packet)));
            old.extend(session.frame().ack.map(|ack| (Way::Up, ack)));
        }
        session.sender.add_viewer(VIEWER);
        let round = |_| {
            let frame = session.round();
            old.iter().filter(|_| replays).for_each(|(way, packet)| _ = deliver(&mut session, *way, packet));
            (frame, sender_stats(&session))
        };
        (0..20).map(round).collect::<Vec<_>>()
    };
    for setup in [&SETUPS[0], &UNCHECKED] {
        assert_eq!(run(setup, true), run(setup, false));
    }
}

#[test]
fn each_disagreement_between_the_ends_has_its_own_error() {
    let mut session = Session::new(&SETUPS[0]);
    let (first, now) = (session.tick().remove(0), session.now);
    let offer = |config: &Config, packet: &[u8]| {
        let mut receiver = Receiver::new(config);
        let outcome = receiver.receive(now, packet);
        assert_eq!(receiver.advance(now + Duration::from_millis(100)).is_empty(), outcome.is_err());
        outcome
    };
    // A receiver does without its profile if the sender has none.
    for setup in [0, 1, 5] {
        assert_eq!(offer(&SETUPS[setup].config, &first), Ok(()));
    }
    let linear = Config::builder().replication(Replication::default().predictor_named("linear")).build().unwrap();
    for other in [&SETUPS[2].config, &SETUPS[6].config, &linear, &UNCHECKED.config] {
        assert_eq!(offer(other, &first), Err(PacketError::ConfigMismatch));
    }
    let small = Config::builder().max_entities(3).build().unwrap();
    assert_eq!(offer(&small, &first), Err(PacketError::TooManyEntities(3)));
    let later = sealed(&[], &[&[0x83], &first[1..first.len() - 2]].concat());
    let (next, mut receiver) = (session.tick().remove(0), Receiver::new(&SETUPS[0].config));
    let outcomes = [&later, &later, &sealed(&[], &[&[0x83], &next[1..next.len() - 2]].concat())]
        .map(|packet| receiver.receive(now, packet).unwrap_err());
    assert_eq!(outcomes, [PacketError::Damaged, PacketError::Damaged, PacketError::UnknownVersion(3)]);

    (0..5).for_each(|_| _ = session.round());
    assert!(session.screen.receiver.pose(EntityId(0)).is_some());
    let compact = std::iter::repeat_with(|| session.tick()).flatten().next().unwrap();
    assert_eq!(offer(&SETUPS[0].config, &compact), Err(PacketError::MissingBaseline));
    assert_eq!(session.sender.receive(now, ViewerId(99), &[]), Err(PacketError::UnknownViewer(ViewerId(99))));
}
