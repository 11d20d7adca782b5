//! No packet makes a receiver panic, give a pose that cannot be drawn, or report events out of order.
//!
//! The bytes direct a live session, and the forged packets in it have right checksums.

#![no_main]

use forerun_fuzz::scripts;

/// Few enough for thousands of runs a second. The seeded tests play long scripts.
const MOST_STEPS: usize = 3;

libfuzzer_sys::fuzz_target!(|script: &[u8]| scripts::deceive_receiver(script, MOST_STEPS, &mut Default::default()));
