//! The record that declares a kind and its channels, before the first chunk that uses it.

use forerun::{Channel, ChannelId, Kind, MAX_CHANNELS};

use super::container::{Fields, KIND, push_name, push_record};
use super::{Malformed, require};

pub const MAX_KINDS: usize = 4096;

#[derive(Debug)]
pub struct KindRecord {
    pub kind: Kind,
    /// Empty if the config did not know it.
    pub name: String,
    pub channels: Vec<ChannelRecord>,
}

#[derive(Debug)]
pub struct ChannelRecord {
    pub id: ChannelId,
    pub name: String,
    pub channel: Channel,
    /// What one whole number stands for.
    pub step: f32,
}

impl ChannelRecord {
    pub fn value(&self, steps: i64) -> f64 {
        steps as f64 * f64::from(self.step)
    }

    pub fn is_gradual(&self) -> bool {
        matches!(self.channel, Channel::Smooth(_) | Channel::Angle(_))
    }

    pub fn is_pulse(&self) -> bool {
        matches!(self.channel, Channel::Pulse)
    }
}

impl KindRecord {
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut body = self.kind.to_bits().to_le_bytes().to_vec();
        push_name(&mut body, &self.name);
        body.push(self.channels.len() as u8);
        for record in &self.channels {
            let (sort, tolerance) = match record.channel {
                Channel::Smooth(tolerance) => (0, tolerance),
                Channel::Angle(tolerance) => (1, tolerance),
                Channel::Flag => (3, 0.0),
                Channel::Pulse => (4, 0.0),
                _ => (2, 0.0),
            };
            body.push(sort);
            for bits in [record.id.to_bits(), tolerance.to_bits(), record.step.to_bits()] {
                body.extend_from_slice(&bits.to_le_bytes());
            }
            push_name(&mut body, &record.name);
        }
        push_record(out, KIND, &body);
    }

    pub fn read(mut fields: Fields<'_>) -> Result<Self, Malformed> {
        let (kind, name, count) = (Kind::from_bits(fields.u32()?), fields.name()?, fields.u8()?);
        require(usize::from(count) <= MAX_CHANNELS)?;
        let mut channels = Vec::new();
        for _ in 0..count {
            let (sort, id) = (fields.u8()?, ChannelId::from_bits(fields.u32()?));
            let (tolerance, step) = (f32::from_bits(fields.u32()?), f32::from_bits(fields.u32()?));
            let sorts = [
                Channel::Smooth(tolerance),
                Channel::Angle(tolerance),
                Channel::Integer,
                Channel::Flag,
                Channel::Pulse,
            ];
            let channel = *sorts.get(usize::from(sort)).ok_or(Malformed)?;
            let record = ChannelRecord { id, name: fields.name()?, channel, step };
            require(tolerance.is_finite() && if record.is_gradual() { step.is_normal() } else { step == 1.0 })?;
            channels.push(record);
        }
        fields.finish()?;
        Ok(Self { kind, name, channels })
    }
}
