//! The limits and timers that both ends rely on. Each pair that must agree is together here, and is checked.

use std::time::Duration;

/// A packet builds on one at most this far back, so seven bits of sequence number are enough.
pub(crate) const MAX_BASE_DISTANCE: u64 = 63;
/// How many headers a receiver keeps. A late packet may be [`MAX_BASE_DISTANCE`] old, and build on one as old again.
pub(crate) const HEADERS_KEPT: u64 = 2 * (MAX_BASE_DISTANCE + 1);

/// A sender takes a packet to be lost once this many later ones are in flight.
pub(crate) const MAX_IN_FLIGHT: usize = 512;
/// How many low bits of a sequence number the usual acknowledgement carries.
pub(crate) const SHORT_ACK_BITS: u32 = 10;
const _: () = assert!(MAX_IN_FLIGHT < 1 << SHORT_ACK_BITS, "an acknowledgement names only one packet in flight");
/// While the clocks first agree, for this many packets, a sender sends often and a receiver times every answer.
pub(crate) const FIRST_PACKETS: u64 = 30;
/// After those, the least time between acknowledgements that carry timing.
pub(crate) const TIMING_INTERVAL: Duration = Duration::from_millis(200);
/// The same while packets are too small to build a queue, so that timing serves only the clocks.
pub(crate) const PATIENT_TIMING_INTERVAL: Duration = Duration::from_millis(400);

/// The least time between a receiver's acknowledgements, on average.
pub(crate) const ACK_INTERVAL: Duration = Duration::from_millis(50);
/// An answer to small packets of samples alone may wait this much longer, since a newer baseline would save little.
pub(crate) const ACK_PATIENCE: Duration = Duration::from_millis(30);
/// The most packets that a sender sends in an [`ACK_INTERVAL`], so that either of two acknowledgements can report them
/// all.
pub(crate) const MAX_BURST: usize = MAX_BASE_DISTANCE as usize / 2;

/// A sender codes an update whole once it has sent this many of that entity's since the baseline.
pub(crate) const MAX_UPDATES_SINCE_BASELINE: u8 = 30;
/// A baseline's earlier updates are at most this many of the entity's before its newest.
pub(crate) const MAX_BASELINE_REACH: u32 = 16;
/// How many of an entity's updates a receiver keeps to decode against.
pub(crate) const BASELINES_KEPT: usize = 50;
const _: () = assert!(
    BASELINES_KEPT > MAX_UPDATES_SINCE_BASELINE as usize + MAX_BASELINE_REACH as usize,
    "a receiver holds every baseline"
);

/// Samples this far apart say little of the motion at the later one, so it is sent with its rates.
pub(crate) const LONG_GAP_MS: i64 = 600;

/// With no delay, a sample is of where the entity will be this many seconds later. That passes on what the sender knows
/// of its rates, at no cost of its own. So a sample may lie that far past a floor.
pub(crate) const SAMPLE_LEAD_S: f32 = 0.02;

/// A sample of joints is of where they will be at most this much later.
pub(crate) const LONGEST_JOINT_LEAD: Duration = Duration::from_millis(150);

/// A sender sends a packet at least this often, so that a receiver can tell silence from loss.
pub(crate) const HEARTBEAT: Duration = Duration::from_millis(250);
/// The same while the clocks have yet to agree, and when packets seem to be getting lost.
pub(crate) const QUICK_HEARTBEAT: Duration = Duration::from_millis(60);
/// The same while the connection is idle: everything in view is at rest, and the receiver is known to hold that.
pub(crate) const IDLE_HEARTBEAT: Duration = Duration::from_secs(2);
/// The least silence after which a receiver may be set to report its entities stale.
pub(crate) const MIN_STALE_AFTER: Duration = Duration::from_millis(600);
const _: () = assert!(MIN_STALE_AFTER.as_millis() > 2 * HEARTBEAT.as_millis(), "one lost heartbeat is not an outage");

/// On a one-way link, a sender's waits before it repeats an update for the first time, the second, and ever after.
pub(crate) const ONE_WAY_WAITS_MS: [u64; 3] = [60, 150, 1000];
/// A receiver on such a link takes a loss to have been repaired after this long.
pub(crate) const ONE_WAY_REFRESH_MS: i64 = 1100;
/// The receiver despawns an entity that is not refreshed for this long, since the despawn must have been lost.
pub(crate) const ONE_WAY_EXPIRY_MS: i64 = 8000;
const _: () = {
    let refresh_ms = ONE_WAY_WAITS_MS[2] as i64;
    assert!(ONE_WAY_REFRESH_MS > refresh_ms);
    assert!(ONE_WAY_EXPIRY_MS > 4 * refresh_ms, "a few lost refreshes do not despawn an entity");
};

/// A sender does not reuse a slot for this long past the longest delay, since the receiver may still be drawing it.
pub(crate) const SLOT_REUSE_MARGIN: Duration = Duration::from_millis(200);

/// Each end remembers so many earlier sessions, whose late packets it ignores.
pub(crate) const SESSIONS_KEPT: usize = 4;

/// A packet of this many bytes holds any one entry, whose kind has so many channels and bytes of joints.
pub(crate) fn least_packet_size(channels: usize, joint_bytes: usize) -> usize {
    (200 + 12 * channels + joint_bytes).max(300)
}

/// The bytes that a sample of so many joints needs at the coarsest, and that it could ever use.
pub(crate) fn joint_bytes(joints: usize) -> [usize; 2] {
    [6, 24].map(|each| if joints == 0 { 0 } else { 16 + each * joints })
}

/// The most parents above an entity.
pub(crate) const MAX_ANCESTORS: usize = 3;
