//! The first record: who saw the play, and how finely it is kept.

use forerun::{MAX_INPUTS, Time};

use super::container::{Fields, HEADER, push_name, push_record};
use super::{Malformed, require};

pub const FINEST_SCALE: u32 = 1_000_000;
/// With fewer steps to a radian, a quaternion's largest part cannot be told from the other three.
pub const COARSEST_ANGLE_SCALE: u32 = 10;

/// How many steps make one unit.
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    pub metre: u32,
    pub radian: u32,
    /// For inputs and extra numbers.
    pub number: u32,
}

impl Scales {
    pub fn are_in_range(self) -> bool {
        let is_within = |scale, least| (least..=FINEST_SCALE).contains(&scale);
        is_within(self.metre, 1) && is_within(self.radian, COARSEST_ANGLE_SCALE) && is_within(self.number, 1)
    }
}

#[derive(Clone, Debug)]
pub struct Header {
    pub is_viewer: bool,
    pub profile: Option<u64>,
    /// Nothing before this is played. It trims a kill-cam's first chunk.
    pub start: i64,
    pub scales: Scales,
    pub inputs: Vec<String>,
}

impl Default for Header {
    fn default() -> Self {
        // With steps five times as large, a profile fitted to a replay of cars draws their angles worse.
        let scales = Scales { metre: 10_000, radian: 10_000, number: 1000 };
        Self { is_viewer: false, profile: None, start: -Time::MAX.as_micros(), scales, inputs: Vec::new() }
    }
}

impl Header {
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut body = vec![u8::from(self.is_viewer) | u8::from(self.profile.is_some()) << 1];
        body.extend_from_slice(&self.profile.unwrap_or(0).to_le_bytes());
        body.extend_from_slice(&self.start.to_le_bytes());
        for scale in [self.scales.metre, self.scales.radian, self.scales.number] {
            body.extend_from_slice(&scale.to_le_bytes());
        }
        body.push(self.inputs.len() as u8);
        self.inputs.iter().for_each(|name| push_name(&mut body, name));
        push_record(out, HEADER, &body);
    }

    pub fn read(mut fields: Fields<'_>) -> Result<Self, Malformed> {
        let (flags, fingerprint, start) = (fields.u8()?, fields.u64()?, fields.time()?);
        let scales = Scales { metre: fields.u32()?, radian: fields.u32()?, number: fields.u32()? };
        let (count, mut inputs) = (fields.u8()?, Vec::new());
        require(flags < 4 && scales.are_in_range() && usize::from(count) <= MAX_INPUTS)?;
        for _ in 0..count {
            inputs.push(fields.name()?);
        }
        fields.finish()?;
        Ok(Self { is_viewer: flags & 1 != 0, profile: (flags & 2 != 0).then_some(fingerprint), start, scales, inputs })
    }
}
