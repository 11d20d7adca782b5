//! An update in a tenth of its size, for keeping.
//!
//! A head of fixed size holds all of a usual sample. Then comes a mask of the other numbers that are not zero, and each
//! of those as a varint.

use integer_encoding::VarInt;

use super::update::{Identity, Update, curve_code};
use crate::seams::predict::batch::CurveKind;
use crate::seams::predict::selector::CurveChoice;
use crate::values::math::set_bits;
use crate::values::{Freedom, MAX_EXTRAS, MAX_HINTS, MAX_INPUTS, ViewerId};

/// The head has the form, the levels, and the low bits of the teleports, the position and the angles.
const HEAD: usize = 4 + 3 * 4 + 3 * 2;
const NUMBERS: usize = 5 * 3 + MAX_INPUTS + MAX_EXTRAS + 5 + 7 + MAX_HINTS;
/// No update takes more.
pub(crate) const MOST_BYTES: usize = HEAD + 10 * (NUMBERS + 1);

/// Packs all but its time, entity, life and kind, at the start of `buffer`.
pub(crate) fn pack<'a>(update: &Update, buffer: &'a mut [u8; MOST_BYTES]) -> &'a [u8] {
    let Update { identity, choice, codes, .. } = update;
    let form = u8::from(update.has_rates) << 7
        | (curve_code(choice.curve) as u8) << 3
        | u8::from(choice.fine) << 2
        | identity.freedom as u8;
    buffer[..4].copy_from_slice(&[
        form,
        identity.levels[0] as u8,
        identity.levels[1] as u8,
        identity.teleport_count as u8,
    ]);
    for axis in 0..3 {
        buffer[4 + 4 * axis..][..4].copy_from_slice(&(codes.position[axis] as i32).to_le_bytes());
        buffer[16 + 2 * axis..][..2].copy_from_slice(&(codes.angles[axis] as i16).to_le_bytes());
    }
    let (mut numbers, mut count, mut mask) = ([0; NUMBERS], 0, 0_u64);
    exchange(&mut { *update }, |number| {
        (numbers[count], mask, count) = (number, mask | u64::from(number != 0) << count, count + 1);
        number
    });
    let start = HEAD + mask.encode_var(&mut buffer[HEAD..]);
    let end = set_bits(mask).fold(start, |end, index| end + numbers[index].encode_var(&mut buffer[end..]));
    &buffer[..end]
}

/// Undoes [`pack`], for the entity, life and kind of `identity`.
#[inline]
pub(crate) fn unpack(bytes: &[u8], time_ms: i64, &Identity { entity, life, kind, .. }: &Identity) -> Update {
    let (head, rest) = bytes.split_first_chunk::<HEAD>().expect("these bytes came from `pack`");
    let (form, position, angles) = (usize::from(head[0]), head[4..16].as_chunks().0, head[16..].as_chunks().0);
    let (freedom, levels) = (Freedom::ALL[form & 3], [(head[1] as i8).into(), (head[2] as i8).into()]);
    let identity =
        Identity { entity, life, kind, teleport_count: head[3].into(), freedom, levels, ..Identity::default() };
    let choice = CurveChoice { curve: CurveKind::ALL[form >> 3 & 15], fine: form & 4 != 0 };
    let mut update = Update { time_ms, identity, choice, has_rates: form >> 7 != 0, ..Update::default() };
    for axis in 0..3 {
        update.codes.position[axis] = i32::from_le_bytes(position[axis]).into();
        update.codes.angles[axis] = i16::from_le_bytes(angles[axis]).into();
    }
    if rest[0] != 0 {
        unpack_rest(rest, &mut update);
    }
    update
}

/// The low bits of a packed update's count of teleports.
pub(crate) fn teleports(bytes: &[u8]) -> u8 {
    bytes[3]
}

fn unpack_rest(mut bytes: &[u8], update: &mut Update) {
    let (mut numbers, mut count) = ([0; NUMBERS], 0);
    set_bits(read_varint(&mut bytes)).for_each(|index| numbers[index] = read_varint(&mut bytes));
    exchange(update, |_| {
        count += 1;
        numbers[count - 1]
    });
}

fn read_varint<T: VarInt>(bytes: &mut &[u8]) -> T {
    let (number, length) = T::decode_var(bytes).expect("these bytes came from `pack`");
    *bytes = &bytes[length..];
    number
}

/// Replaces each number that the head lacks by what `swap` gives for it. Those that are seldom used go last, to keep
/// the mask short.
#[inline(always)]
fn exchange(Update { identity, codes, bulge, .. }: &mut Update, mut swap: impl FnMut(i64) -> i64) {
    let mut list = |codes: &mut [i32]| codes.iter_mut().for_each(|code| *code = swap((*code).into()) as i32);
    list(&mut codes.spin);
    list(&mut codes.velocity);
    list(&mut codes.acceleration);
    list(&mut codes.trend);
    list(&mut codes.inputs);
    list(&mut codes.extras);
    bulge.0.iter_mut().for_each(|code| *code = swap((*code).into()) as i8);
    identity.epoch = swap(identity.epoch.into()) as u32;
    let mut optional = |value: Option<u64>, mark: bool| {
        let (sort, value) = (swap(i64::from(value.is_some()) << u8::from(mark)), swap(value.unwrap_or(0) as i64));
        ((sort != 0).then_some(value as u64), sort == 2)
    };
    let (owner, is_controlled) = optional(identity.owner.map(|owner| owner.0), identity.is_controlled);
    (identity.owner, identity.is_controlled) = (owner.map(ViewerId), is_controlled);
    identity.parent = optional(identity.parent, false).0;
    // What the low bits in the head leave of a number.
    let mut high = |value: i64, low: i64| low.wrapping_add(swap(value.wrapping_sub(low)));
    identity.teleport_count = high(identity.teleport_count.into(), (identity.teleport_count as u8).into()) as u32;
    codes.position.iter_mut().for_each(|code| *code = high(*code, (*code as i32).into()));
    codes.angles.iter_mut().for_each(|code| *code = high((*code).into(), (*code as i16).into()) as i32);
    codes.hints.iter_mut().for_each(|hint| *hint = swap((*hint).into()) as i16);
}

#[test]
fn any_update_comes_back() {
    use rand::{Rng, SeedableRng};

    use crate::protocol::wire::quantiser::Codes;

    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for round in 0..3000 {
        let mut number = || (random.random::<i64>() >> random.random_range(0..64)) * i64::from(random.random_bool(0.7));
        let identity = Identity {
            teleport_count: number() as u32,
            epoch: number() as u32,
            owner: (round % 3 == 0).then(|| ViewerId(number() as u64)),
            is_controlled: round % 6 == 0,
            parent: (round % 5 == 0).then(|| number() as u64),
            freedom: Freedom::ALL[round % 4],
            levels: [(); 2].map(|()| (number() as i8).into()),
            ..Identity::default()
        };
        let [angles, spin, velocity, acceleration, trend] = [[(); 3]; 5].map(|axes| axes.map(|()| number() as i32));
        let (inputs, extras) = (std::array::from_fn(|_| number() as i32), std::array::from_fn(|_| number() as i32));
        let (position, hints) = (std::array::from_fn(|_| number()), std::array::from_fn(|_| number() as i16));
        let codes = Codes { position, angles, spin, velocity, acceleration, trend, inputs, hints, extras };
        let choice = CurveChoice { curve: CurveKind::ALL[round / 4 % CurveKind::ALL.len()], fine: round % 7 == 0 };
        let bulge = super::bulge::Bulge([(); 3].map(|()| number() as i8));
        let update = Update { time_ms: number(), identity, choice, codes, has_rates: round % 11 == 0, bulge };
        assert_eq!(unpack(pack(&update, &mut [0; MOST_BYTES]), update.time_ms, &Identity::default()), update);
    }
}
