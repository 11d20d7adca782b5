//! No packet makes a receiver panic, give a pose that cannot be drawn, or report events out of order.
//!
//! The bytes direct a live session, and the forged packets in it have right checksums.

#![no_main]

use forerun_fuzz::scripts;

libfuzzer_sys::fuzz_target!(|script: &[u8]| scripts::deceive_receiver(script, &mut Default::default()));
