//! The packet of tracked input.
//!
//! ```text
//! header  7 bits   format, 0x51
//!         1        whether there is an echo
//!         8        points - 1
//!         32       the client's clock
//!         32       the echo, if any: the server's stamp plus the time for which the client held it
//!         8        number of frames
//! frames, newest first, each starting on a new byte
//!         code 13  microseconds before the frame above, or before the client's clock
//!         2        the form of every point (0 absent, 1 position, 2 pose), or 3 and then 2 bits for each point
//!         5, 5     the order of the codes for positions, and for rotations
//!         codes    x, y, z of each present point, then of its rotation if it has one
//! trailer 16       the CRC-16 of all the above
//! ```
//!
//! Codes are signed exponential Golomb. A point's change is measured from the frame above, or from zero in the newest
//! frame. Its code holds that change minus the previous point's change. The difference is small, because a hand's
//! joints are close together and move together.

use glam::{DQuat, DVec3};

use super::bits::{BitReader, BitWriter};
use crate::methods::forecast::InputError;
use crate::methods::forecast::tracked_points::orientation;
use crate::protocol::wire::checksum;
use crate::protocol::wire::coder::zigzag;
use crate::values::State;
use crate::values::state::MAX_POSITION;

const FORMAT: u64 = 0x51;
/// The most frames in a packet.
pub(super) const MAX_FRAMES: usize = 16;
/// Microseconds. A frame further than this from its packet's time is not sent.
pub(super) const MAX_AGE: i64 = 1_000_000;
const AGE_ORDER: u32 = 13;
const MIXED: u64 = 3;
/// A tenth of a millimetre.
const STEPS_PER_METRE: f64 = 1e4;
/// Rotations are modified Rodrigues parameters, within ±1. A step is at most 0.03°.
const STEPS_PER_UNIT: f64 = 8192.0;

/// Adds the trailer.
pub(super) fn seal(packet: &mut Vec<u8>) {
    checksum::seal(&[], packet);
}

/// The packet without its trailer.
pub(super) fn open(packet: &[u8]) -> Result<&[u8], InputError> {
    checksum::open(&[], packet).map_err(|_| InputError::Malformed)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InputHeader {
    pub points: usize,
    pub sent: u32,
    pub echo: Option<u32>,
    pub frames: usize,
}

impl InputHeader {
    pub fn write(self, packet: &mut Vec<u8>) {
        let mut writer = BitWriter::new(packet);
        writer.field(FORMAT << 1 | u64::from(self.echo.is_some()), 8);
        writer.field(self.points as u64 - 1, 8);
        for timestamp in [Some(self.sent), self.echo].into_iter().flatten() {
            writer.field(timestamp.into(), 32);
        }
        writer.field(self.frames as u64, 8);
    }

    /// The header, and the bytes after it.
    pub fn read(packet: &[u8]) -> Result<(Self, &[u8]), InputError> {
        let mut reader = BitReader::new(packet);
        let (format, has_echo) = (reader.field(7)?, reader.field(1)? == 1);
        let (points, sent) = (reader.field(8)? as usize + 1, reader.field(32)? as u32);
        let echo = if has_echo { Some(reader.field(32)? as u32) } else { None };
        let frames = reader.field(8)? as usize;
        if format != FORMAT || frames > MAX_FRAMES {
            return Err(InputError::Malformed);
        }
        Ok((Self { points, sent, echo, frames }, reader.rest()))
    }
}

/// One quantised point.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct QuantisedPoint {
    /// How many of `parts` are present: none, the position, or the position and the rotation.
    form: usize,
    parts: [[i64; 3]; 2],
}

impl QuantisedPoint {
    pub fn new(state: &State) -> Self {
        let rotation = orientation(state).map(|q| q.xyz() / (q.w + 1.0_f64.copysign(q.w)));
        let parts = [DVec3::from(state.position) * STEPS_PER_METRE, rotation.unwrap_or_default() * STEPS_PER_UNIT];
        Self {
            form: 1 + usize::from(rotation.is_some()),
            parts: parts.map(|part| part.round().to_array().map(|steps| steps as i64)),
        }
    }

    pub fn is_present(&self) -> bool {
        self.form > 0
    }

    pub fn state(&self) -> Option<State> {
        let [position, rotation] = self.parts.map(|part| DVec3::from(part.map(|steps| steps as f64)));
        let state = self.is_present().then(|| State::at((position / STEPS_PER_METRE).into()))?;
        let rotation = rotation / STEPS_PER_UNIT;
        let q = DQuat::from_vec4((2.0 * rotation).extend(1.0 - rotation.length_squared()));
        Some(if self.form == 2 { state.with_orientation(q.normalize().as_quat().into()) } else { state })
    }
}

/// Calls `visit` for each coordinate in a frame, with its part (0 for position, 1 for rotation) and the residual to
/// encode.
fn residuals(points: &[QuantisedPoint], newer: Option<&[QuantisedPoint]>, mut visit: impl FnMut(usize, i64)) {
    let mut previous = [[0; 3]; 2];
    for (index, point) in points.iter().enumerate() {
        for (part, previous) in previous.iter_mut().enumerate().take(point.form) {
            for (axis, previous) in previous.iter_mut().enumerate() {
                let change = point.parts[part][axis] - newer.map_or(0, |newer| newer[index].parts[part][axis]);
                visit(part, change - std::mem::replace(previous, change));
            }
        }
    }
}

pub(super) fn write_frame(packet: &mut Vec<u8>, age: i64, points: &[QuantisedPoint], newer: Option<&[QuantisedPoint]>) {
    let mut writer = BitWriter::new(packet);
    writer.signed(age, AGE_ORDER);
    if points.iter().all(|point| point.form == points[0].form) {
        writer.field(points[0].form as u64, 2);
    } else {
        writer.field(MIXED, 2);
        points.iter().for_each(|point| writer.field(point.form as u64, 2));
    }
    let (mut bits, mut counts) = ([0; 2], [0; 2]);
    residuals(points, newer, |part, residual| {
        bits[part] += (zigzag(residual) + 1).ilog2();
        counts[part] += 1;
    });
    let orders = [0, 1].map(|part| ((bits[part] + counts[part] / 2) / u32::max(counts[part], 1)).min(31));
    orders.iter().for_each(|&order| writer.field(order.into(), 5));
    residuals(points, newer, |part, residual| writer.signed(residual, orders[part]));
}

/// Fills `points`, and gives the frame's age and the bytes after it.
pub(super) fn read_frame<'a>(
    bytes: &'a [u8],
    points: &mut [QuantisedPoint],
    newer: Option<&[QuantisedPoint]>,
) -> Result<(i64, &'a [u8]), InputError> {
    let mut reader = BitReader::new(bytes);
    let (age, forms) = (reader.signed(AGE_ORDER)?, reader.field(2)?);
    for point in points.iter_mut() {
        let form = if forms == MIXED { reader.field(2)? } else { forms };
        if form == MIXED {
            return Err(InputError::Malformed);
        }
        *point = QuantisedPoint { form: form as usize, ..QuantisedPoint::default() };
    }
    let orders = [reader.field(5)? as u32, reader.field(5)? as u32];
    let limits = [(MAX_POSITION * STEPS_PER_METRE) as i64, STEPS_PER_UNIT as i64];
    let mut changes = [[0; 3]; 2];
    for (index, point) in points.iter_mut().enumerate() {
        for (part, changes) in changes.iter_mut().enumerate().take(point.form) {
            for (axis, change) in changes.iter_mut().enumerate() {
                *change += reader.signed(orders[part])?;
                point.parts[part][axis] = *change + newer.map_or(0, |newer| newer[index].parts[part][axis]);
                if point.parts[part][axis].abs() > limits[part] {
                    return Err(InputError::Malformed);
                }
            }
        }
    }
    Ok((age, reader.rest()))
}
