//! The specification's "Checksum", "Arithmetic coding" and "Modelled integers".

/// The upper end of each class of sizes.
pub const BOUNDS: [u64; 14] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 192, 256];

pub fn crc(implied: &[u8], bytes: &[u8]) -> [u8; 2] {
    let mut crc = 0xffff_u16;
    for &byte in implied.iter().chain(bytes) {
        crc ^= u16::from(byte) << 8;
        for _ in 0..8 {
            crc = if crc & 0x8000 == 0 { crc << 1 } else { crc << 1 ^ 0x1021 };
        }
    }
    (!crc).to_be_bytes()
}

pub fn class(size: u64) -> usize {
    if size == 0 { 0 } else { 1 + BOUNDS.iter().filter(|&&bound| bound < size).count() }
}

/// One field in one context, with no leads. `table` is empty if the profile has none.
pub struct Model<'a> {
    table: &'a [i8],
    sizes: [usize; 6],
}

impl<'a> Model<'a> {
    pub fn new(tables: &'a [Vec<i8>], field: usize, given: &[usize]) -> Self {
        let mut sizes = [0; 6];
        sizes[..given.len()].copy_from_slice(given);
        Self { table: tables.get(field).map_or(&[], Vec::as_slice), sizes }
    }

    pub fn chance(&self, decision: usize) -> u32 {
        let expected = self.sizes[0] as i32;
        let mut logit = match (decision, expected) {
            (0, 0) => -48,
            (0, _) => 12 * expected - 22,
            (1, _) => 0,
            _ => (8 * (expected - decision as i32) - 2).clamp(-8, 48),
        };
        for (context, level) in self.sizes.into_iter().chain([7; 4]).enumerate() {
            logit += i32::from(self.table.get((16 * context + level.min(15)) * 16 + decision).copied().unwrap_or(0));
        }
        (65_536.0 / (1.0 + (-f64::from(logit.clamp(-127, 127)) / 16.0).exp())).round() as u32
    }
}

pub fn split(low: u32, high: u32, chance: u32) -> u32 {
    low + (u64::from(high - low) * u64::from(chance) / 65_536) as u32
}

pub fn ending(low: u32) -> Option<u8> {
    (low > 0).then(|| low.div_ceil(1 << 24) as u8)
}

pub struct Reader<'a> {
    /// The bytes that are not yet settled, or `None` if more were settled than there are.
    rest: Option<&'a [u8]>,
    low: u32,
    high: u32,
}

impl<'a> Reader<'a> {
    pub fn new(body: &'a [u8]) -> Self {
        Self { rest: Some(body), low: 0, high: u32::MAX }
    }

    pub fn bit(&mut self, chance: u32) -> bool {
        let window = self.rest.unwrap_or_default().iter().chain(&[0; 4]).take(4);
        let split = split(self.low, self.high, chance);
        let is_set = window.fold(0, |value, &byte| value << 8 | u32::from(byte)) <= split;
        (self.low, self.high) = if is_set { (self.low, split) } else { (split + 1, self.high) };
        while self.low >> 24 == self.high >> 24 {
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
            self.rest = self.rest.and_then(|rest| rest.get(1..));
        }
        is_set
    }

    pub fn is_at_end(&self) -> bool {
        self.rest == Some(ending(self.low).as_slice())
    }

    pub fn flag(&mut self) -> bool {
        self.bit(32_768)
    }

    pub fn bits(&mut self, count: u32) -> u64 {
        (0..count).fold(0, |value, _| value << 1 | u64::from(self.flag()))
    }

    pub fn number(&mut self) -> u64 {
        let width = (0..6).take_while(|_| self.flag()).count() as u32;
        match ((1 << width) + self.bits(width)).min(65) as u32 - 1 {
            0 => 0,
            length => (1 << (length - 1)) + self.bits(length - 1),
        }
    }

    pub fn signed(&mut self) -> i64 {
        let number = self.number();
        if number.is_multiple_of(2) { (number / 2) as i64 } else { -((number / 2) as i64) - 1 }
    }

    pub fn optional(&mut self) -> Option<u64> {
        self.flag().then(|| self.number())
    }

    pub fn unsigned(&mut self, model: &Model<'_>) -> u64 {
        if self.bit(model.chance(0)) { self.magnitude(model) } else { 0 }
    }

    pub fn modelled_signed(&mut self, model: &Model<'_>) -> i64 {
        if !self.bit(model.chance(0)) {
            return 0;
        }
        (if self.bit(model.chance(1)) { -1 } else { 1 }) * self.magnitude(model) as i64
    }

    fn magnitude(&mut self, model: &Model<'_>) -> u64 {
        let mut least = 1;
        for (index, bound) in BOUNDS.into_iter().enumerate() {
            if !self.bit(model.chance(2 + index)) {
                return least + self.bits((bound + 1 - least).ilog2());
            }
            least = bound + 1;
        }
        least.wrapping_add(self.number())
    }
}
