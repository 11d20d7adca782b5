//! An adaptive binary arithmetic coder. Each call both writes and reads: it is given what to write, which it ignores
//! when reading, and returns what was coded.

/// A probability moves by at least one part in this many.
const SLOWEST_RATE: u16 = 48;
const EVEN: u16 = 1 << 15;

/// The learned chance of a one, in 65,536ths.
#[derive(Clone, Copy, Debug)]
pub struct BitModel {
    chance: u16,
    rate: u16,
}

impl Default for BitModel {
    fn default() -> Self {
        Self { chance: EVEN, rate: 3 }
    }
}

/// What has been learned about one sort of number.
#[derive(Clone, Copy, Debug, Default)]
pub struct NumberModel {
    is_nonzero: [BitModel; 2],
    is_long: BitModel,
    longer: [BitModel; 6],
    shorter: [BitModel; 3],
    second_bit: [BitModel; 2],
}

/// What is known of a number before it is coded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    /// About how many bits it has.
    pub bits: u32,
    pub follows_zero: bool,
}

#[derive(Clone, Debug)]
pub struct Coder<'a> {
    low: u32,
    high: u32,
    output: Vec<u8>,
    /// When reading, what is left, and the four bytes before that.
    input: Option<&'a [u8]>,
    window: u32,
    pub is_overrun: bool,
}

impl<'a> Coder<'a> {
    pub fn writer() -> Self {
        Self { low: 0, high: u32::MAX, output: Vec::new(), input: None, window: 0, is_overrun: false }
    }

    pub fn reader(input: &'a [u8]) -> Self {
        let mut coder = Self { input: Some(input), ..Self::writer() };
        (0..4).for_each(|_| coder.pass_byte());
        coder
    }

    /// Appends all that has been written. Writing can go on.
    pub fn copy_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.output);
        out.extend_from_slice(&self.low.to_be_bytes());
    }

    pub fn has_read_all(&self) -> bool {
        !self.is_overrun && self.input.is_some_and(<[u8]>::is_empty)
    }

    fn pass_byte(&mut self) {
        match &mut self.input {
            None => self.output.push((self.low >> 24) as u8),
            Some(input) => {
                self.is_overrun |= input.is_empty();
                self.window = self.window << 8 | input.split_off_first().map_or(0, |&byte| byte.into());
            }
        }
    }

    fn code(&mut self, chance: u16, given: bool) -> bool {
        let middle = self.low + ((u64::from(self.high - self.low) * u64::from(chance)) >> 16) as u32;
        let bit = if self.input.is_some() { self.window <= middle } else { given };
        (self.low, self.high) = if bit { (self.low, middle) } else { (middle + 1, self.high) };
        while (self.low ^ self.high) >> 24 == 0 {
            self.pass_byte();
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
        bit
    }

    pub fn bit(&mut self, model: &mut BitModel, given: bool) -> bool {
        let BitModel { chance, rate } = *model;
        let bit = self.code(chance, given);
        let chance = if bit { chance + (u16::MAX - chance) / rate } else { chance - chance / rate };
        *model = BitModel { chance, rate: SLOWEST_RATE.min(rate + 1) };
        bit
    }

    /// Whether it is zero, then its length in bits by counting from the hint's, then those bits and its sign.
    pub fn number(&mut self, model: &mut NumberModel, hint: Hint, given: i64) -> i64 {
        if !self.bit(&mut model.is_nonzero[usize::from(hint.follows_zero)], given != 0) {
            return 0;
        }
        let (size, start) = (given.unsigned_abs(), hint.bits.max(1));
        let wanted = u64::BITS - size.leading_zeros();
        let is_long = start == 1 || self.bit(&mut model.is_long, wanted >= start);
        let (mut length, last, models) = match is_long {
            true => (start, u64::BITS, &mut model.longer[..]),
            false => (start - 1, 1, &mut model.shorter[..]),
        };
        let mut step = 0;
        while length != last && self.bit(&mut models[step], length != wanted) {
            (length, step) = (if is_long { length + 1 } else { length - 1 }, (step + 1).min(models.len() - 1));
        }
        let mut coded = 1_u64;
        for place in (0..length - 1).rev() {
            let given = size >> place & 1 != 0;
            let bit = match coded {
                1 => self.bit(&mut model.second_bit[usize::from(is_long)], given),
                _ => self.code(EVEN, given),
            };
            coded = coded << 1 | u64::from(bit);
        }
        (if self.code(EVEN, given < 0) { coded.wrapping_neg() } else { coded }) as i64
    }
}
