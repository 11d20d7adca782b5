//! An update in an eighth of its size, for keeping: a mask of the numbers that are not zero, then each as a varint.

use integer_encoding::VarInt;

use super::update::{Identity, Update, curve_code};
use crate::seams::predict::batch::CurveKind;
use crate::values::math::set_bits;
use crate::values::{Freedom, MAX_EXTRAS, MAX_HINTS, MAX_INPUTS, ViewerId};

const NUMBERS: usize = 6 * 3 + 3 + MAX_INPUTS + MAX_EXTRAS + 6 + MAX_HINTS;
/// No update takes more.
pub(crate) const MOST_BYTES: usize = 10 * (NUMBERS + 1);

/// Packs all but its time, entity, life and kind, at the start of `buffer`.
pub(crate) fn pack<'a>(update: &Update, buffer: &'a mut [u8; MOST_BYTES]) -> &'a [u8] {
    let (mut numbers, mut count, mut mask) = ([0; NUMBERS], 0, 0_u64);
    exchange(&mut { *update }, |number| {
        (numbers[count], mask, count) = (number, mask | u64::from(number != 0) << count, count + 1);
        number
    });
    let start = mask.encode_var(buffer);
    let end = set_bits(mask).fold(start, |end, index| end + numbers[index].encode_var(&mut buffer[end..]));
    &buffer[..end]
}

/// Undoes [`pack`], for the entity, life and kind of `identity`.
pub(crate) fn unpack(mut bytes: &[u8], time_ms: i64, identity: &Identity) -> Update {
    let (mut numbers, mut count) = ([0; NUMBERS], 0);
    set_bits(read_varint(&mut bytes)).for_each(|index| numbers[index] = read_varint(&mut bytes));
    let mut update = Update { time_ms, identity: *identity, ..Update::default() };
    exchange(&mut update, |_| {
        count += 1;
        numbers[count - 1]
    });
    update
}

fn read_varint<T: VarInt>(bytes: &mut &[u8]) -> T {
    let (number, length) = T::decode_var(bytes).expect("these bytes came from `pack`");
    *bytes = &bytes[length..];
    number
}

/// Replaces each number by what `swap` gives for it. Those that are seldom used go last, to keep the mask short.
#[inline(always)]
fn exchange(Update { identity, choice, codes, .. }: &mut Update, mut swap: impl FnMut(i64) -> i64) {
    let curve = curve_code(choice.curve) as usize;
    let form = swap((curve << 3 | usize::from(choice.fine) << 2 | identity.freedom as usize) as i64) as usize;
    (choice.curve, choice.fine, identity.freedom) = (CurveKind::ALL[form >> 3], form & 4 != 0, Freedom::ALL[form & 3]);
    identity.levels.iter_mut().for_each(|level| *level = swap((*level).into()) as i16);
    codes.position.iter_mut().for_each(|code| *code = swap(*code));
    let mut list = |codes: &mut [i32]| codes.iter_mut().for_each(|code| *code = swap((*code).into()) as i32);
    list(&mut codes.angles);
    list(&mut codes.spin);
    list(&mut codes.velocity);
    list(&mut codes.acceleration);
    list(&mut codes.trend);
    list(&mut codes.inputs);
    list(&mut codes.extras);
    identity.teleport_count = swap(identity.teleport_count.into()) as u32;
    identity.epoch = swap(identity.epoch.into()) as u32;
    let mut optional = |value: Option<u64>| {
        let (is_some, value) = (swap(value.is_some().into()) != 0, swap(value.unwrap_or(0) as i64));
        is_some.then_some(value as u64)
    };
    identity.owner = optional(identity.owner.map(|owner| owner.0)).map(ViewerId);
    identity.parent = optional(identity.parent);
    codes.hints.iter_mut().for_each(|hint| *hint = swap((*hint).into()) as i16);
}

#[test]
fn any_update_comes_back() {
    use rand::{Rng, SeedableRng};

    use crate::protocol::wire::quantiser::Codes;
    use crate::seams::predict::selector::CurveChoice;

    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for round in 0..3000 {
        let mut number = || (random.random::<i64>() >> random.random_range(0..64)) * i64::from(random.random_bool(0.7));
        let identity = Identity {
            teleport_count: number() as u32,
            epoch: number() as u32,
            owner: (round % 3 == 0).then(|| ViewerId(number() as u64)),
            parent: (round % 5 == 0).then(|| number() as u64),
            freedom: Freedom::ALL[round % 4],
            levels: [(); 2].map(|()| number() as i16),
            ..Identity::default()
        };
        let [angles, spin, velocity, acceleration, trend] = [[(); 3]; 5].map(|axes| axes.map(|()| number() as i32));
        let (inputs, extras) = (std::array::from_fn(|_| number() as i32), std::array::from_fn(|_| number() as i32));
        let (position, hints) = (std::array::from_fn(|_| number()), std::array::from_fn(|_| number() as i16));
        let codes = Codes { position, angles, spin, velocity, acceleration, trend, inputs, hints, extras };
        let choice = CurveChoice { curve: CurveKind::ALL[round / 4 % CurveKind::ALL.len()], fine: round % 7 == 0 };
        let update = Update { time_ms: number(), identity, choice, codes };
        assert_eq!(unpack(pack(&update, &mut [0; MOST_BYTES]), update.time_ms, &Identity::default()), update);
    }
}
