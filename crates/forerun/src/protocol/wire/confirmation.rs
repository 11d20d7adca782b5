//! The exact state of an entity, for the viewer that controls it.

use super::PacketError;
use super::coder::Coder;
use super::digest::Digest;
use crate::values::state::MAX_POSITION;
use crate::values::{MAX_EXTRAS, MAX_INPUTS, State, Time};

/// The chance that a packet has one more. Most connections never have any.
const ANOTHER: u16 = 2048;
const TELEPORT_BITS: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Confirmation {
    pub life: u64,
    /// The last input that the state includes.
    pub input: u32,
    /// On the game clock.
    pub time_ms: i64,
    /// The low bits of the entity's count of them.
    pub teleports: u8,
    /// As the game gave it, so that no sum rounds it.
    pub state: State,
    pub origin: [f64; 3],
}

impl Confirmation {
    pub fn teleport_bits(count: u32) -> u8 {
        (count % (1 << TELEPORT_BITS)) as u8
    }

    /// Codes a packet's next one, or `None` for the end of them.
    pub fn code(
        coder: &mut dyn Coder,
        next: Option<&Self>,
        packet_ms: i64,
        digest: &mut Digest,
    ) -> Result<Option<Self>, PacketError> {
        if !coder.bit(ANOTHER, next.is_some()) {
            return Ok(None);
        }
        let given = next.copied().unwrap_or_default();
        let (life, input) = (coder.number(given.life), coder.number(given.input.into()) as u32);
        let time_ms = packet_ms.wrapping_sub(coder.signed(packet_ms.wrapping_sub(given.time_ms)));
        let teleports = coder.bits(TELEPORT_BITS, given.teleports.into()) as u8;
        [life as i64, input.into(), time_ms, teleports.into()].into_iter().for_each(|number| digest.add(number));

        let mut numbers = Exact { coder, digest };
        let is_shifted = numbers.coder.flag(given.origin != [0.0; 3]);
        let origin = if is_shifted { given.origin.map(|metres| numbers.double(metres)) } else { [0.0; 3] };
        let mut state = State::at(given.state.position.map(|metres| numbers.double(metres)));
        state.orientation = numbers.optional(given.state.orientation);
        state.velocity = numbers.optional(given.state.velocity);
        state.angular_velocity = numbers.optional(given.state.angular_velocity);
        let (mut inputs, mut extras) = ([0.0; MAX_INPUTS], [0.0; MAX_EXTRAS]);
        let state = state.with_inputs(numbers.list(given.state.inputs(), &mut inputs));
        let state = state.with_extras(numbers.list(given.state.extras(), &mut extras));

        let is_valid = state.validate().is_ok()
            && origin.iter().all(|metres| metres.abs() <= MAX_POSITION)
            && Time::from_millis(time_ms).as_micros() == time_ms.saturating_mul(1000);
        if is_valid {
            Ok(Some(Self { life, input, time_ms, teleports, state, origin }))
        } else {
            Err(PacketError::Damaged)
        }
    }
}

/// Codes numbers bit for bit. Zeros are cheap, and so is a position that the game keeps in single precision.
struct Exact<'a> {
    coder: &'a mut dyn Coder,
    digest: &'a mut Digest,
}

impl Exact<'_> {
    fn bits(&mut self, count: u32, bits: u64) -> u64 {
        let bits = if self.coder.flag(bits != 0) { self.coder.bits(count, bits) } else { 0 };
        self.digest.add(bits as i64);
        bits
    }

    fn single(&mut self, value: f32) -> f32 {
        f32::from_bits(self.bits(32, value.to_bits().into()) as u32)
    }

    fn double(&mut self, value: f64) -> f64 {
        match self.coder.flag(f64::from(value as f32) == value) {
            true => self.single(value as f32).into(),
            false => f64::from_bits(self.bits(64, value.to_bits())),
        }
    }

    fn optional<const N: usize>(&mut self, values: Option<[f32; N]>) -> Option<[f32; N]> {
        let mut coded = [0.0; N];
        let is_some = self.coder.flag(values.is_some());
        is_some.then(|| self.fill(values.as_ref().map_or(&[], |values| values), &mut coded)).map(|()| coded)
    }

    fn list<'a>(&mut self, values: &[f32], room: &'a mut [f32]) -> &'a [f32] {
        let count = self.coder.number(values.len() as u64).min(room.len() as u64) as usize;
        self.fill(values, &mut room[..count]);
        &room[..count]
    }

    fn fill(&mut self, values: &[f32], coded: &mut [f32]) {
        for (index, coded) in coded.iter_mut().enumerate() {
            *coded = self.single(values.get(index).copied().unwrap_or(0.0));
        }
    }
}
