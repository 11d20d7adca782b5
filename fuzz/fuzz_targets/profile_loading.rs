//! Any file gives an error, or a profile that replicates and forecasts with finite poses.
//!
//! The input is a profile's file. Most mutations change what it holds and give it a right checksum. Some start
//! afresh from a small profile, so no seeds are needed.

#![no_main]

use forerun_fuzz::{miniatures, profile_file, profile_forge};
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(profile) = forerun::Profile::from_bytes(bytes) {
        profile_forge::run_one(&profile, (profile_file::fnv(bytes) >> 32) as usize);
    }
});

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed.into());
    let file = match random.random_range(0..16) {
        0 => miniatures::all().into_iter().choose(&mut random).map(|miniature| miniature.0),
        1 | 2 => None,
        _ => profile_file::ProfileFile::parse(&bytes[..size]),
    };
    let forged = file.map(|mut file| {
        profile_forge::mutate(&mut file, &mut random);
        file.to_bytes()
    });
    match forged.filter(|forged| forged.len() <= max_size) {
        Some(forged) => {
            bytes[..forged.len()].copy_from_slice(&forged);
            forged.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, size, max_size),
    }
});
