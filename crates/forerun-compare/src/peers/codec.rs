//! How the snapshot schemes round a pose, and how many bits it then takes.

use std::f32::consts::FRAC_1_SQRT_2;

use forerun::State;
use forerun::fitting::zigzag;
use glam::{DVec3, Quat};

use super::value_sender::Framing;
use super::{Scheme, Snapshots};

/// Rounding a quaternion's components to this many bits stands for sending them as floats.
const FLOAT_BITS: u32 = 22;
/// Mirror's size, message type, entity id, payload size, component mask and check byte.
const MIRROR_STATE_BYTES: usize = 7;
/// Mirror's size, message type, entity id, component, function hash and payload size.
const MIRROR_RPC_BYTES: usize = 8;

/// A pose rounded to the scheme's grid. The scheme sends an entity only when this changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct QuantisedPose {
    position: [i64; 3],
    orientation: Option<SmallestThree>,
}

/// A unit quaternion without its largest component, which can be computed from the other three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct SmallestThree {
    largest: usize,
    others: [i64; 3],
}

impl SmallestThree {
    fn steps_per_unit(bits: u32) -> f32 {
        ((1 << (bits - 1)) - 1) as f32 / FRAC_1_SQRT_2
    }

    fn of(orientation: Quat, bits: u32) -> Self {
        let parts = orientation.to_array();
        let largest = (0..4).max_by(|&a, &b| parts[a].abs().total_cmp(&parts[b].abs())).unwrap_or(3);
        let scale = Self::steps_per_unit(bits).copysign(parts[largest]);
        Self { largest, others: std::array::from_fn(|n| (parts[(largest + 1 + n) % 4] * scale).round() as i64) }
    }

    fn orientation(self, bits: u32) -> Quat {
        let mut parts = [0.0_f32; 4];
        for (n, steps) in self.others.into_iter().enumerate() {
            parts[(self.largest + 1 + n) % 4] = steps as f32 / Self::steps_per_unit(bits);
        }
        parts[self.largest] = (1.0 - parts.iter().map(|part| part * part).sum::<f32>()).max(0.0).sqrt();
        Quat::from_array(parts)
    }
}

impl Scheme {
    /// Whether the scheme rounds positions to a grid. The other schemes send floats.
    pub fn rounds_position(self) -> bool {
        matches!(self, Self::Mirror | Self::MirrorHybrid | Self::Fiedler)
    }

    /// The values that [`Snapshots::rotation_bits`] is swept over, the default first. Only Fiedler's has a choice.
    pub fn rotation_bits(self) -> &'static [Option<u32>] {
        match self {
            Self::Mirror | Self::MirrorUnreliable | Self::MirrorHybrid => &[Some(10)],
            Self::Fiedler => &[Some(9), Some(7), Some(5)],
            Self::Lightyear | Self::Geckos => &[None],
        }
    }

    /// What an update of extra numbers and channels costs besides them.
    pub(super) fn value_framing(self) -> Framing {
        match self {
            Self::Mirror | Self::MirrorUnreliable | Self::MirrorHybrid => {
                Framing { bits: 8 * MIRROR_STATE_BYTES, alignment: 8 }
            }
            // What its update holds besides the ten floats of a transform.
            Self::Lightyear => Framing { bits: 8 * 3, alignment: 8 },
            // The entity has changed, and its position and orientation have not.
            Self::Fiedler => Framing { bits: 3, alignment: 1 },
            Self::Geckos => Framing { bits: 0, alignment: 1 },
        }
    }

    /// The bytes at the start of each packet: Mirror's timestamp, or Fiedler's sequence and baseline numbers.
    pub(super) fn header_bytes(self) -> usize {
        match self {
            Self::Mirror | Self::MirrorUnreliable | Self::MirrorHybrid => 8,
            Self::Fiedler => 4,
            Self::Lightyear | Self::Geckos => 0,
        }
    }
}

impl Snapshots {
    /// Quantises `state`. Also returns the position and orientation that a receiver would decode.
    pub(super) fn round(&self, state: &State) -> (QuantisedPose, DVec3, Option<Quat>) {
        let (cell, bits) = (self.cell_m, self.component_bits());
        let quantised = QuantisedPose {
            position: state.position.map(|metres| (metres / cell).round() as i64),
            orientation: state.orientation.map(|parts| SmallestThree::of(Quat::from_array(parts).normalize(), bits)),
        };
        let position =
            if self.scheme.rounds_position() { quantised.position.map(|n| n as f64 * cell) } else { state.position };
        (quantised, position.into(), quantised.orientation.map(|three| three.orientation(bits)))
    }

    /// The size of one entity's update, framing included. Where the real size varies, this is the smallest.
    pub(super) fn bits(&self, quantised: &QuantisedPose, baseline: Option<&QuantisedPose>) -> usize {
        let rotation_bytes = if quantised.orientation.is_some() { 4 } else { 0 };
        let moved = difference(quantised.position, baseline.map_or([0; 3], |baseline| baseline.position));
        let mirror_delta_bytes = moved.into_iter().map(mirror_varint_bytes).sum::<usize>() + rotation_bytes;
        match (self.scheme, baseline) {
            (Scheme::Mirror, _) => 8 * (MIRROR_STATE_BYTES + mirror_delta_bytes),
            // One byte names the baseline. A baseline is a position and a quaternion, as floats.
            (Scheme::MirrorHybrid, Some(_)) => 8 * (MIRROR_STATE_BYTES + 1 + mirror_delta_bytes),
            (Scheme::MirrorHybrid, None) => 8 * (MIRROR_STATE_BYTES + 1 + 12 + 4 * rotation_bytes),
            // One byte of flags says which axes follow, as floats, and whether the rotation does.
            (Scheme::MirrorUnreliable, Some(baseline)) => {
                let axes = moved.into_iter().filter(|&cells| cells != 0).count();
                let has_turned = quantised.orientation != baseline.orientation;
                8 * (MIRROR_RPC_BYTES + 1 + 4 * axes + if has_turned { rotation_bytes } else { 0 })
            }
            (Scheme::MirrorUnreliable, None) => 8 * (MIRROR_RPC_BYTES + 1 + 12 + rotation_bytes),
            (Scheme::Lightyear, _) => 8 * 43,
            (Scheme::Fiedler, _) => fiedler_bits(quantised, baseline, self.component_bits()),
            (Scheme::Geckos, _) => 0,
        }
    }

    fn component_bits(&self) -> u32 {
        self.rotation_bits.unwrap_or(FLOAT_BITS)
    }
}

fn difference(new: [i64; 3], old: [i64; 3]) -> [i64; 3] {
    std::array::from_fn(|axis| new[axis] - old[axis])
}

/// Zigzag, then SQLite's variable-length integer.
fn mirror_varint_bytes(value: i64) -> usize {
    match zigzag(value) {
        0..=240 => 1,
        241..=2287 => 2,
        2288..=67_823 => 3,
        large => 2 + large.ilog2() as usize / 8,
    }
}

/// One bit says that the entity changed. Then its position and its orientation are each sent as unchanged, as a
/// difference from the baseline, or in full.
fn fiedler_bits(quantised: &QuantisedPose, baseline: Option<&QuantisedPose>, component_bits: u32) -> usize {
    let part = |change: Option<[i64; 3]>, whole_bits: usize| {
        let axis_bits = |change: i64| match change {
            -16..=15 => Some(1 + 5),
            -271..=270 => Some(1 + 9),
            _ => None,
        };
        let relative = change.and_then(|change| change.into_iter().map(axis_bits).sum::<Option<usize>>());
        if change == Some([0; 3]) { 1 } else { 2 + relative.map_or(whole_bits, |bits| bits.min(whole_bits)) }
    };
    let moved = baseline.map(|baseline| difference(quantised.position, baseline.position));
    let orientation_bits = quantised.orientation.map_or(0, |new| {
        let old = baseline.and_then(|baseline| baseline.orientation).filter(|old| old.largest == new.largest);
        part(old.map(|old| difference(new.others, old.others)), 2 + 3 * component_bits as usize)
    });
    1 + part(moved, 50) + orientation_bits
}
