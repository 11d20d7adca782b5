//! An update in an eighth of its size, for keeping: a mask of the numbers that are not zero, then each as a varint.

use crate::ViewerId;
use crate::motion::{Freedom, MAX_HINTS};
use crate::predict::batch::CurveKind;
use crate::wire::coder::{unzigzag, zigzag};
use crate::wire::update::{Identity, Update, curve_code};
use crate::{MAX_EXTRAS, MAX_INPUTS};

const NUMBERS: usize = 6 * 3 + 3 + MAX_INPUTS + MAX_EXTRAS + 6 + MAX_HINTS;
/// No update packs to more bytes.
pub(super) const LONGEST: usize = 10 * (1 + NUMBERS);

/// Packs all but its time, entity, life and kind, and returns the bytes used.
pub(super) fn pack<'a>(update: &Update, bytes: &'a mut [u8; LONGEST]) -> &'a [u8] {
    let (mut numbers, mut count) = ([0; NUMBERS], 0);
    exchange(&mut { *update }, |number| {
        (numbers[count], count) = (number, count + 1);
        number
    });
    let mask = numbers.iter().rev().fold(0, |mask, &number| mask << 1 | u64::from(number != 0));
    let zigzags = numbers.into_iter().filter(|&number| number != 0).map(zigzag);
    let mut length = 0;
    for mut value in std::iter::once(mask).chain(zigzags) {
        while value >= 0x80 {
            (bytes[length], length, value) = (value as u8 | 0x80, length + 1, value >> 7);
        }
        (bytes[length], length) = (value as u8, length + 1);
    }
    &bytes[..length]
}

/// Undoes [`pack`], for the entity, life and kind of `tenant`.
pub(super) fn unpack(bytes: &[u8], time_ms: i64, tenant: &Identity) -> Update {
    let mut bytes = bytes.iter();
    let mut varint = || {
        let (mut value, mut shift) = (0, 0);
        for &byte in bytes.by_ref() {
            (value, shift) = (value | u64::from(byte & 0x7f) << shift, shift + 7);
            if byte < 0x80 {
                break;
            }
        }
        value
    };
    let (mut update, mut mask) = (Update { time_ms, identity: *tenant, ..Update::default() }, varint());
    exchange(&mut update, |_| {
        let number = if mask & 1 == 1 { unzigzag(varint()) } else { 0 };
        mask >>= 1;
        number
    });
    update
}

/// Replaces each number by what `swap` gives for it. Those that are seldom used go last, to keep the mask short.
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
    identity.cuts = swap(identity.cuts.into()) as u32;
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

    use crate::predict::contest::Choice;
    use crate::wire::quantiser::Codes;

    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for round in 0..3000 {
        let mut number = || (random.random::<i64>() >> random.random_range(0..64)) * i64::from(random.random_bool(0.7));
        let identity = Identity {
            cuts: number() as u32,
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
        let choice = Choice { curve: CurveKind::ALL[round / 4 % 6], fine: round % 7 == 0 };
        let update = Update { time_ms: number(), identity, choice, codes };
        assert_eq!(unpack(pack(&update, &mut [0; LONGEST]), update.time_ms, &Identity::default()), update);
    }
}
