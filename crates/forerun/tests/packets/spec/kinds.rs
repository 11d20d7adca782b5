//! Schemas, channels, confirmations and requests, read and written as docs/wire-format.md gives them.

use super::coding::{Model, Reader};
use super::fold;
use super::writer::Writer;

pub const PULSE: u64 = 4;
/// More channels than this are first asked together.
const FEW: usize = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub number: u64,
    pub listed: bool,
    /// Unless it is `sampled`.
    pub predictor: Option<Vec<u8>>,
    /// The tolerance of each that is smooth.
    pub extras: Vec<Option<f32>>,
    /// Each one's hash, sort and exponent.
    pub channels: Vec<[u64; 3]>,
    pub joints: u64,
}

/// The check that follows some fields, each after its width.
pub fn check(implied: u32, fields: &[(u32, u64)]) -> u64 {
    let bytes = [implied].into_iter().chain(fields.iter().map(|field| field.1 as u32)).flat_map(u32::to_le_bytes);
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
    u64::from(fold(hash) as u16)
}

pub fn write_checked(writer: &mut Writer, implied: u32, fields: &[(u32, u64)]) {
    fields.iter().for_each(|&(width, value)| writer.bits(width, value));
    writer.bits(16, check(implied, fields));
}

impl Schema {
    fn fields(&self) -> Vec<(u32, u64)> {
        let mut fields = vec![(1, self.listed.into()), (1, self.predictor.is_some().into())];
        if let Some(name) = &self.predictor {
            fields.push((5, name.len() as u64));
            fields.extend(name.iter().map(|&byte| (8, byte.into())));
        }
        fields.push((3, self.extras.len() as u64));
        for extra in &self.extras {
            fields.push((1, extra.is_some().into()));
            fields.extend(extra.map(|tolerance| (32, tolerance.to_bits().into())));
        }
        fields.push((7, self.channels.len() as u64));
        for &[hash, sort, exponent] in &self.channels {
            fields.extend([(32, hash), (3, sort)].into_iter().chain((sort < 2).then_some((6, exponent))));
        }
        fields.push((1, (self.joints > 0).into()));
        fields.extend(self.joints.checked_sub(1).map(|more| (7, more)));
        fields
    }

    pub fn read(reader: &mut Reader<'_>, number: u64, kind: u32) -> Self {
        let listed = reader.flag();
        let predictor = reader.flag().then(|| (0..reader.bits(5)).map(|_| reader.bits(8) as u8).collect());
        let extras =
            (0..reader.bits(3)).map(|_| reader.flag().then(|| f32::from_bits(reader.bits(32) as u32))).collect();
        let channels = (0..reader.bits(7)).map(|_| {
            let (hash, sort) = (reader.bits(32), reader.bits(3));
            [hash, sort, if sort < 2 { reader.bits(6) } else { 0 }]
        });
        let channels = channels.collect();
        let joints = if reader.flag() { 1 + reader.bits(7) } else { 0 };
        let schema = Self { number, listed, predictor, extras, channels, joints };
        assert_eq!(reader.bits(16), check(kind ^ number as u32, &schema.fields()));
        schema
    }

    /// With its number, and described.
    pub fn write(&self, writer: &mut Writer, kind: u32) {
        writer.number(self.number);
        writer.flag(true);
        write_checked(writer, kind ^ self.number as u32, &self.fields());
    }

    fn change<'a>(&self, tables: &'a [Vec<i8>], index: usize, field: usize, expected: usize) -> Model<'a> {
        let [hash, sort, _] = self.channels[index].map(|number| number as usize);
        Model::new(tables, field, &[expected, hash % 16, hash / 16 % 16, hash / 256 % 16, sort])
    }

    fn has_changed<'a>(&self, tables: &'a [Vec<i8>], index: usize) -> Model<'a> {
        let field = if self.channels[index][1] < 2 { 51 } else { 52 };
        self.change(tables, index, field, if self.channels.len() > FEW { 0 } else { 2 })
    }

    /// The codes of a whole update's channels, before any wraps. A pulse has its count, and its age in milliseconds.
    pub fn read_channels(&self, reader: &mut Reader<'_>, tables: &[Vec<i8>]) -> Vec<[i64; 2]> {
        let mut codes = vec![[0; 2]; self.channels.len()];
        let is_any =
            |reader: &mut Reader<'_>| self.channels.len() <= FEW || reader.unsigned(&Model::new(tables, 47, &[2])) != 0;
        let mut may_differ = is_any(reader);
        for (index, code) in codes.iter_mut().enumerate() {
            if !may_differ || reader.unsigned(&self.has_changed(tables, index)) == 0 {
                continue;
            }
            let change = |field, expected| self.change(tables, index, field, expected);
            *code = match self.channels[index][1] {
                3 => [1, 0],
                PULSE => {
                    let count = 1 + reader.unsigned(&change(49, 0)) as i64;
                    let is_old = reader.unsigned(&change(49, 2)) != 0;
                    [count, if is_old { reader.modelled_signed(&change(50, 13)) } else { 0 }]
                }
                _ => {
                    let change = reader.modelled_signed(&change(48, 4));
                    [change + i64::from(change >= 0), 0]
                }
            };
            may_differ = is_any(reader);
        }
        codes
    }

    /// A whole update's channels: each that `number` gives anything for, with those numbers.
    pub fn write_channels(
        &self,
        writer: &mut Writer,
        tables: &[Vec<i8>],
        mut number: impl FnMut() -> Option<[i64; 2]>,
    ) {
        let say_any = |writer: &mut Writer| {
            if self.channels.len() > FEW {
                writer.unsigned(&Model::new(tables, 47, &[2]), 1);
            }
        };
        say_any(writer);
        for index in 0..self.channels.len() {
            let number = number();
            writer.unsigned(&self.has_changed(tables, index), number.is_some().into());
            let Some([value, age_ms]) = number else { continue };
            let change = |field, expected| self.change(tables, index, field, expected);
            match self.channels[index][1] {
                3 => {}
                PULSE => {
                    writer.unsigned(&change(49, 0), value as u64);
                    writer.unsigned(&change(49, 2), 1);
                    writer.modelled_signed(&change(50, 13), age_ms);
                }
                _ => writer.modelled_signed(&change(48, 4), value),
            }
            say_any(writer);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Confirmation {
    pub life: u64,
    pub input: u64,
    pub age_ms: i64,
    pub teleports: u64,
    /// The origin if it has been shifted, and the position.
    pub places: Vec<[f64; 3]>,
    /// The orientation, the two velocities, the inputs and the extra numbers. Those that are absent are empty.
    pub lists: [Vec<f32>; 5],
}

impl Confirmation {
    pub fn read(reader: &mut Reader<'_>) -> Self {
        let single = |reader: &mut Reader<'_>| if reader.flag() { f32::from_bits(reader.bits(32) as u32) } else { 0.0 };
        let double = |reader: &mut Reader<'_>| match reader.flag() {
            true => single(reader).into(),
            false if reader.flag() => f64::from_bits(reader.bits(64)),
            false => 0.0,
        };
        let (life, input, age_ms, teleports) = (reader.number(), reader.number(), reader.signed(), reader.bits(4));
        let places = (0..1 + usize::from(reader.flag())).map(|_| [(); 3].map(|()| double(reader))).collect();
        let lists = [Some(4), Some(3), Some(3), None, None].map(|length| {
            let count = match length {
                Some(length) => length * u64::from(reader.flag()),
                None => reader.number(),
            };
            (0..count).map(|_| single(reader)).collect()
        });
        Self { life, input, age_ms, teleports, places, lists }
    }

    pub fn write(&self, writer: &mut Writer) {
        [self.life, self.input].into_iter().for_each(|number| writer.number(number));
        writer.signed(self.age_ms);
        writer.bits(4, self.teleports);
        writer.flag(self.places.len() > 1);
        for metres in self.places.iter().flatten() {
            writer.bits(2, 0b01);
            writer.bits(64, metres.to_bits());
        }
        for (index, list) in self.lists.iter().enumerate() {
            if index < 3 {
                _ = writer.flag(!list.is_empty())
            } else {
                writer.number(list.len() as u64)
            }
            list.iter().for_each(|value| writer.bits(33, 1 << 32 | u64::from(value.to_bits())));
        }
    }
}

/// A request, with its checksum. `kind` goes with the wishes that name a kind's setting.
pub fn request(is_open: bool, wish: u64, kind: u32, session: u32) -> Vec<u8> {
    let mut writer = Writer::after(&[]);
    writer.flag(true);
    writer.bit(512, true);
    let kind = [0, 1, 4].contains(&wish).then_some((32, kind.into()));
    let fields: Vec<_> = [(1, is_open.into()), (3, wish)].into_iter().chain(kind).collect();
    write_checked(&mut writer, 0, &fields);
    writer.seal(&session.to_be_bytes())
}
