//! Files that are cut, damaged, too new or forged.

use std::ops::Range;

use forerun::Time;
use forerun_replay::{Player, ReplayError};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::fixture::FORMAT_1;
use crate::game::*;

const PREAMBLE: usize = 10;
const PREFIX: usize = 13;

/// Each record's tag and bytes.
pub fn records(file: &[u8]) -> Vec<(u8, Range<usize>)> {
    let record = |start: usize| {
        let length = u32::from_le_bytes(file.get(start + 1..start + 5)?.try_into().unwrap());
        Some((file[start], start..start + PREFIX + length as usize))
    };
    std::iter::successors(record(PREAMBLE), |last| record(last.1.end)).collect()
}

fn chunks() -> Vec<Range<usize>> {
    records(FORMAT_1).into_iter().filter(|record| record.0 == b'C').map(|record| record.1).collect()
}

/// The fixture with one record changed, and its checksums made right again.
fn forged(record: &Range<usize>, change: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let (mut file, crc) = (FORMAT_1.to_vec(), crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC));
    change(&mut file[record.clone()]);
    let (prefix, body) = file[record.clone()].split_at_mut(PREFIX);
    prefix[5..9].copy_from_slice(&crc.checksum(body).to_le_bytes());
    let check = crc.checksum(&prefix[..9]);
    prefix[9..].copy_from_slice(&check.to_le_bytes());
    file
}

/// Checks that every chunk before byte `bad` plays as it did, and returns the error's text.
fn plays_up_to(file: Vec<u8>, bad: usize) -> String {
    let whole = chunks().iter().filter(|chunk| chunk.end <= bad).count();
    let Some(last_tick) = [None, Some(20), Some(41), Some(60)][whole] else {
        return Player::from_bytes(file).unwrap_err().to_string();
    };
    let mut player = Player::from_bytes(file).unwrap();
    for tick in 0..=LAST_TICK {
        player.advance(at(tick as f64));
        assert_shows(&player, tick.min(last_tick) as f64);
    }
    assert_eq!((player.span().1, player.time()), (at(last_tick as f64), at(last_tick as f64)));
    player.damage().unwrap().to_string()
}

fn start_of_record_at(byte: usize) -> usize {
    records(FORMAT_1).iter().find(|record| record.1.contains(&byte)).map_or(0, |record| record.1.start)
}

#[test]
fn a_file_cut_at_any_byte_says_so_and_plays_its_whole_chunks() {
    for length in 0..FORMAT_1.len() {
        let expected = format!("the replay is cut short after byte {}", start_of_record_at(length));
        assert_eq!(plays_up_to(FORMAT_1[..length].to_vec(), length), expected);
    }
}

#[test]
fn a_flipped_bit_in_any_byte_is_found_and_the_chunks_before_it_play() {
    for byte in PREAMBLE..FORMAT_1.len() {
        let mut file = FORMAT_1.to_vec();
        file[byte] ^= 1 << (byte % 8);
        assert_eq!(plays_up_to(file, byte), format!("the replay is damaged after byte {}", start_of_record_at(byte)));
    }
    let twice = plays_up_to(FORMAT_1.repeat(2), FORMAT_1.len());
    assert_eq!(twice, format!("the replay is damaged after byte {}", FORMAT_1.len()));
}

#[test]
fn a_later_format_and_another_sort_of_file_are_refused_by_name() {
    let error = Player::from_bytes([&FORMAT_1[..8], &[2, 0], b"anything"].concat()).unwrap_err();
    assert!(matches!(error, ReplayError::TooNew { version: 2 }));
    assert_eq!(error.to_string(), "the replay is in format 2, and this release reads up to format 1; update forerun");
    assert!(matches!(Player::from_bytes(b"time,entity,x,y,z\n".to_vec()), Err(ReplayError::NotAReplay)));
    assert!(matches!(Player::open(tempfile::tempdir().unwrap().path().join("none")), Err(ReplayError::Read(_))));
}

#[test]
fn forged_lengths_counts_and_times_are_damage() {
    let last = &chunks()[2];
    let (length, first_time, frames) = (1, PREFIX, PREFIX + 16);
    for (place, bytes) in [
        (length, &u32::MAX.to_le_bytes()[..]),
        (first_time, &0_i64.to_le_bytes()),
        (first_time, &i64::MIN.to_le_bytes()),
        (frames, &u32::MAX.to_le_bytes()),
        (frames, &1_000_000_u32.to_le_bytes()),
        (frames, &0_u32.to_le_bytes()),
        (0, b"X"),
    ] {
        let file = forged(last, |record| record[place..][..bytes.len()].copy_from_slice(bytes));
        assert_eq!(plays_up_to(file, last.start), format!("the replay is damaged after byte {}", last.start));
    }
}

#[test]
fn forged_contents_never_panic_or_give_a_pose_that_is_not_finite() {
    let (mut rng, records, mut played) = (ChaCha8Rng::seed_from_u64(1), records(FORMAT_1), 0);
    for _ in 0..4000 {
        let file = forged(&records[rng.random_range(0..records.len() - 1)].1, |record| {
            let start = rng.random_range(PREFIX..record.len());
            let end = record.len().min(start + [1, 4, 1000][rng.random_range(0..3)]);
            record[start..end].fill([0, 255, rng.random()][rng.random_range(0..3)]);
        });
        let Ok(mut player) = Player::from_bytes(file) else { continue };
        played += 1;
        for frame in 0..8 {
            player.set_speed(rng.random_range(-2.0..4.0)).unwrap();
            if rng.random_bool(0.3) {
                player.seek(at(rng.random_range(0.0..60.0)));
            }
            player.advance(Time::from_millis(200 * frame));
            assert!((player.span().0..=player.span().1).contains(&player.time()));
            for (entity, pose) in player.poses() {
                let singles =
                    [&pose.orientation.unwrap_or_default()[..], &pose.velocity, &pose.angular_velocity].concat();
                let doubles = pose.position.into_iter().chain(player.channels(entity).map(|channel| channel.1));
                assert!(doubles.chain(singles.into_iter().map(f64::from)).all(f64::is_finite));
            }
        }
        rows(&mut player);
    }
    assert!(played > 1000, "only {played} opened");
}
