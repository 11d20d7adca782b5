//! Recorded packets must go on giving the same poses, bit for bit, until the wire version rises.

#[path = "../../examples/stream/recorded.rs"]
mod recorded;

use recorded::{ALL, Transcript};

#[test]
fn the_recorded_streams_give_the_recorded_poses() {
    for stream in ALL {
        let transcript = stream.replay().unwrap();
        assert!(transcript.expanded.lines().filter(|line| line.starts_with("pose ")).count() > 10_000);
    }
}

#[test]
fn a_stream_that_lacks_a_packet_does_not() {
    for stream in ALL {
        let packet = stream.text.lines().filter(|line| line.starts_with("packet ")).nth(40).unwrap();
        let text = stream.text.replace(&format!("{packet}\n"), "");
        let error = Transcript::replay(&(stream.config)().unwrap(), &text).err().unwrap();
        assert!(error.to_string().contains("recorded: hash"), "{error}");
    }
}
