//! No acknowledgement or token makes a sender panic, write a packet against the specification, or fail another viewer.
//!
//! The bytes direct a live session, and the forged acknowledgements in it have right checksums.

#![no_main]

use forerun_fuzz::scripts;

/// Few enough for thousands of runs a second. The seeded tests play long scripts.
const MOST_STEPS: usize = 4;

libfuzzer_sys::fuzz_target!(|script: &[u8]| scripts::deceive_sender(script, MOST_STEPS, &mut Default::default()));
