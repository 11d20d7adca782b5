//! Carries a confirmed state through the conversion to metres and back, bit for bit.
//!
//! A change of axes loses nothing. A change of unit rounds a position or a velocity, and two neighbouring values can
//! round to the same one. So the sender works out how far each will come back from its true value, in units of the last
//! place, and sends those six remainders as one more input.

use forerun::{EntityId, State};

use crate::space::Space;
use crate::status::{FORERUN_ERROR_STATE, Failure, Outcome};
use crate::values::{FORERUN_MAX_INPUTS, forerun_state};

/// There and back rounds four times: each factor, and each product.
const LARGEST: i64 = 4;
/// Each remainder is a digit in this base.
const BASE: u32 = 2 * LARGEST as u32 + 1;
/// The digits are added to these bits, of -2e-38. An end with another unit takes that input for a zero.
const MARK: u32 = 0x80F0_0000;

pub(crate) fn to_forerun(given: &forerun_state, space: &Space) -> Outcome<State> {
    let state = given.read(space)?;
    if space.is_in_metres() {
        return Ok(state);
    }
    let (mut inputs, count) = (given.inputs, state.inputs().len());
    if count == FORERUN_MAX_INPUTS {
        let message = "a confirmed state has at most 7 inputs, unless the unit is the metre";
        return Err(Failure::new(FORERUN_ERROR_STATE, message));
    }
    let pairs = bits(given).into_iter().zip(bits(&forerun_state::new(EntityId(given.id), &state, space)));
    let remainders = pairs.map(|(exact, rounded)| (exact.wrapping_sub(rounded) as i64).clamp(-LARGEST, LARGEST));
    let digits = remainders.rev().fold(0, |digits, remainder| digits * BASE + (remainder + LARGEST) as u32);
    inputs[count] = f32::from_bits(MARK + digits);
    Ok(state.with_inputs(&inputs[..=count]))
}

pub(crate) fn to_game(entity: EntityId, state: &State, space: &Space) -> forerun_state {
    let is_marked = |last: &f32| !space.is_in_metres() && last.to_bits().wrapping_sub(MARK) < BASE.pow(6);
    let Some((last, inputs)) = state.inputs().split_last().filter(|(last, _)| is_marked(last)) else {
        return forerun_state::new(entity, state, space);
    };
    let (mut out, mut digits) = (forerun_state::new(entity, &state.with_inputs(inputs), space), last.to_bits() - MARK);
    let mut next = || {
        let digit = digits % BASE;
        digits /= BASE;
        i64::from(digit) - LARGEST
    };
    // If the origins differ, a zero can meet another number's remainder, and must stay a number.
    for part in &mut out.position {
        let exact = f64::from_bits(part.to_bits().wrapping_add_signed(next()));
        *part = if exact.is_finite() { exact } else { *part };
    }
    for part in &mut out.velocity {
        let exact = f32::from_bits(part.to_bits().wrapping_add_signed(next() as i32));
        *part = if exact.is_finite() { exact } else { *part };
    }
    out
}

/// Of the numbers that have a unit of length. Neighbouring floats have neighbouring bits.
fn bits(state: &forerun_state) -> [u64; 6] {
    let ([x, y, z], [u, v, w]) = (state.position.map(f64::to_bits), state.velocity.map(|part| part.to_bits().into()));
    [x, y, z, u, v, w]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::FORERUN_HAS_VELOCITY;

    #[test]
    fn a_state_comes_back_bit_for_bit_in_any_axes_and_unit() {
        let mut seed = 1_u64;
        let mut random = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            ((seed >> 11) as f64 / (1_u64 << 53) as f64 - 0.5) * 1e4
        };
        let mut rounded = 0;
        for (axes, unit) in (0..4).flat_map(|axes| [1.0, 0.01, 0.0254, 0.3048, 1e-6, 7.0].map(|unit| (axes, unit))) {
            let space = Space::new(axes, unit).unwrap();
            for _ in 0..2000 {
                let (position, velocity) = ([random(), random(), 0.0], [random() as f32, -0.0, random() as f32]);
                let given =
                    forerun_state { position, velocity, flags: FORERUN_HAS_VELOCITY, ..forerun_state::default() };
                let back = to_game(EntityId(0), &to_forerun(&given, &space).unwrap(), &space);
                assert_eq!((bits(&back), back.input_count), (bits(&given), 0));
                let plain = forerun_state::new(EntityId(0), &given.read(&space).unwrap(), &space);
                rounded += usize::from(bits(&plain) != bits(&given));
            }
        }
        assert!(rounded > 10_000, "only {rounded} needed a remainder");
    }
}
