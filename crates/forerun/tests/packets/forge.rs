//! Makes packets that no honest end would send, with checksums and endings that are right.

use forerun::fitting::Intake;
use forerun::{PacketError, Time};

use crate::session::Screen;
use crate::spec::coding::Model;
use crate::spec::kinds::{Confirmation, Schema};
use crate::spec::writer::{Writer, sealed};
use crate::spec::{Ack, Agreed, Header, List, Update, axes};

/// Choices drawn from a fuzzer's bytes, or from random ones. Past their end every choice is zero.
pub struct Dice<'a>(pub &'a [u8]);

impl Dice<'_> {
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, count: u64) -> u64 {
        u64::from(self.byte()) % count
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == count - 1
    }

    /// Next to a power of two of up to `bits` bits, with either sign.
    pub fn extreme(&mut self, bits: u64) -> i64 {
        let power = 1_i64 << self.below(bits + 1).min(63);
        let near = power.wrapping_add(self.below(3) as i64 - 1);
        if self.one_in(2) { near.wrapping_neg() } else { near }
    }

    /// Mostly below `count`, and now and then extreme.
    pub fn mostly_below(&mut self, count: u64, bits: u64) -> i64 {
        if self.one_in(8) { self.extreme(bits) } else { self.below(count) as i64 }
    }

    pub fn bytes(&mut self, most: u64) -> Vec<u8> {
        (0..self.below(most + 1)).map(|_| self.byte()).collect()
    }
}

pub fn ack(ack: &Ack, session: u32) -> Vec<u8> {
    let mut writer = Writer::after(&[]);
    writer.flag(ack.joined.is_some());
    ack.joined.iter().for_each(|_| _ = writer.bit(512, false));
    ack.joined.iter().for_each(|&joined| writer.bits(16, joined));
    ack.joined.iter().for_each(|_| _ = writer.bit(512, ack.stuck));
    writer.bits(if ack.joined.is_some() { 16 } else { 10 }, ack.newest);
    writer.number(ack.missing.len() as u64);
    ack.missing.iter().take(ack.missing.len().saturating_sub(1)).for_each(|&missing| _ = writer.bit(13_000, missing));
    writer.flag(ack.timing.is_some());
    if let Some((transit, wait)) = ack.timing {
        writer.signed(transit);
        writer.number(wait);
        writer.bit(512, ack.check.is_none());
        if let Some((bits, value)) = ack.check {
            writer.bit(512, bits == 16);
            writer.bits(bits, value);
        }
    }
    writer.seal(&session.to_be_bytes())
}

/// A packet that could follow `last`, with any numbers in its header and in its whole updates.
pub fn packet(agreed: &Agreed, last: &Header, dice: &mut Dice<'_>) -> Vec<u8> {
    let (mut writer, header) = begin(agreed, last, dice);
    while writer.bit(2048, dice.one_in(8)) {
        any_confirmation(dice).write(&mut writer);
    }
    let (mut list, schema) = (List::default(), any_schema(&agreed.schema, dice));
    for _ in 0..dice.below(5) {
        let (presence, basis) = ([0, 0, 0, 0, 1, 2][dice.below(6) as usize], 2 + u64::from(dice.one_in(8)));
        writer.entry(agreed, &mut list, dice.mostly_below(3, 7).unsigned_abs(), basis + 4 * presence);
        if presence == 2 {
            writer.signed(dice.mostly_below(200, 63));
        }
        if basis == 2 {
            let update = any_update(agreed, list.next - 1, dice);
            whole_update(&mut writer, agreed, &schema, &mut list, update, dice);
        }
        while presence == 2 && writer.bit(4096, dice.one_in(3)) {
            writer.bits(6, dice.below(8));
            writer.bits(32, dice.extreme(32) as u64);
        }
    }
    writer.bit(list.end_chance(), true);
    writer.seal(&header.implied())
}

/// Mostly the sender's own, and otherwise one with other channels, perhaps under another number.
fn any_schema(real: &Schema, dice: &mut Dice<'_>) -> Schema {
    if !dice.one_in(5) {
        return real.clone();
    }
    let channels = (0..dice.below(8) * dice.below(10)).map(|hash| [hash, dice.below(5), dice.below(64)]).collect();
    Schema { number: real.number + dice.below(2), listed: dice.one_in(2), channels, ..real.clone() }
}

fn any_confirmation(dice: &mut Dice<'_>) -> Confirmation {
    Confirmation {
        life: dice.below(8),
        input: dice.extreme(40) as u64,
        age_ms: dice.mostly_below(100, 63),
        teleports: dice.below(16),
        places: (0..=dice.below(2)).map(|_| [(); 3].map(|()| dice.extreme(30) as f64)).collect(),
        lists: [4, 3, 3, 8, 4].map(|count| (0..count * dice.below(2)).map(|_| dice.extreme(16) as f32).collect()),
    }
}

/// Starts a compact packet, `distance` after `base`, as far as its flags.
fn compact(agreed: &Agreed, base: &Header, distance: u64, elapsed_ms: i64, flags: u64) -> (Writer, Header) {
    let lateness_ms = elapsed_ms - distance as i64 * base.period_ms;
    let header = base.followed(distance, lateness_ms);
    let (mut writer, tables) = (Writer::after(&[header.sequence as u8 % 128]), &agreed.header_tables);
    writer.unsigned(&Model::new(tables, 0, &[5]), distance - 1);
    writer.modelled_signed(&base.stamp_model(tables, distance), lateness_ms);
    writer.unsigned(&Model::new(tables, 2, &[0]), flags);
    (writer, header)
}

fn begin(agreed: &Agreed, last: &Header, dice: &mut Dice<'_>) -> (Writer, Header) {
    let (elapsed_ms, flags) = (dice.mostly_below(80, 47), if dice.one_in(4) { dice.below(16) } else { 0 });
    let (mut writer, header);
    if dice.one_in(2) {
        (writer, header) = compact(agreed, last, 1 + dice.below(63), elapsed_ms, flags);
    } else {
        header = Header { base: None, ..*last };
        writer = Writer::after(&[0x82]);
        writer.bits(32, header.terms.into());
        writer.bits(32, u64::from(header.session) + u64::from(dice.one_in(16)));
        writer.number(header.viewer + u64::from(dice.one_in(16)));
        writer.number(header.sequence.wrapping_add(dice.mostly_below(64, 63) as u64));
        writer.signed(header.stamp_ms + elapsed_ms);
        writer.bits(3, flags);
    }
    if flags & 2 != 0 {
        writer.signed(dice.extreme(58));
    }
    if flags & 4 != 0 {
        (0..2).for_each(|_| writer.signed(dice.mostly_below(2, 63)));
        writer.number([0, 1, 1024, 65_536, 1 << 40][dice.below(5) as usize]);
    }
    if header.base.is_none() && writer.flag(dice.one_in(2)) {
        writer.number(dice.mostly_below(4, 63) as u64);
    } else if header.base.is_some() {
        writer.bit(512, dice.one_in(8));
    }
    (writer, header)
}

/// The identity and the curve of an update for `slot`.
fn any_update(agreed: &Agreed, slot: u64, dice: &mut Dice<'_>) -> Update {
    let mut now_and_then = |count| dice.one_in(count).then(|| dice.mostly_below(8, 63) as u64);
    Update {
        // The entity and its life are often those that the slot already has.
        entity: now_and_then(2).unwrap_or(slot),
        life: now_and_then(2).unwrap_or(slot),
        cuts: now_and_then(3).unwrap_or(0),
        epoch: now_and_then(3).unwrap_or(0),
        owner: now_and_then(3),
        parent: now_and_then(3),
        is_controlled: dice.one_in(2),
        kind: if dice.one_in(4) { 0 } else { agreed.kind },
        freedom: dice.below(4),
        levels: [(); 2].map(|()| [-80, -13, 0, 80][dice.below(4) as usize]),
        curve: dice.below(9),
        fine_or_has_rates: dice.one_in(2),
        ..Update::default()
    }
}

fn whole_update(
    writer: &mut Writer,
    agreed: &Agreed,
    schema: &Schema,
    list: &mut List,
    update: Update,
    dice: &mut Dice<'_>,
) {
    let (parts, bits) = (agreed.parts(update.curve), [4, 16, 31, 53][dice.below(4) as usize]);
    let update = Update { position: [(); 3].map(|()| dice.extreme(bits)), ..update };
    writer.whole_update(list, &update, schema, dice.mostly_below(100, 47));
    let vectors = [parts.velocities, parts.acceleration, parts.trend].into_iter().filter(|&has| has).count();
    let angular = axes(update.freedom).len() * (1 + usize::from(parts.velocities));
    (0..3 * vectors + angular + parts.inputs + schema.extras.len()).for_each(|_| writer.signed(dice.extreme(bits)));
    schema.write_channels(writer, &agreed.kind_tables, || dice.one_in(2).then(|| [(); 2].map(|()| dice.extreme(bits))));
}

/// Packets about one entity, each built on the one before, so that forged updates become the history of forged samples.
pub struct Chain {
    base: Header,
    slot: u64,
    /// The identity and the curve of the last update that was taken.
    update: Update,
    length: u64,
}

impl Chain {
    pub fn new(agreed: &Agreed, base: &Header, dice: &mut Dice<'_>) -> Self {
        let slot = dice.below(20);
        let update = Update { life: 1000 + base.sequence, kind: agreed.kind, ..any_update(agreed, slot, dice) };
        Self { base: *base, slot, update, length: 0 }
    }

    /// Delivers the next packet. Returns its curve, if it was taken and was coded as a difference.
    pub fn extend(&mut self, agreed: &Agreed, screen: &mut Screen, now: Time, dice: &mut Dice<'_>) -> Option<u64> {
        let (mut writer, header) = compact(agreed, &self.base, 1, 1 + dice.mostly_below(200, 40).abs(), 0);
        writer.bit(512, false);
        writer.bit(2048, false);
        let (mut list, mut update) = (List::default(), self.update.clone());
        update.curve = if dice.one_in(4) { dice.below(9) } else { 6 + dice.below(2) };
        if dice.one_in(4) {
            let other = any_update(agreed, self.slot, dice);
            (update.freedom, update.levels) = (other.freedom, other.levels);
        }
        let (is_whole, taken) = (self.length == 0 || dice.one_in(3), screen.receiver.stats().packets);
        if is_whole {
            writer.entry(agreed, &mut list, self.slot, 2);
            whole_update(&mut writer, agreed, &agreed.schema, &mut list, update.clone(), dice);
            writer.bit(list.end_chance(), true);
            _ = screen.receive(now, &writer.seal(&header.implied()));
        } else {
            let has_depth = self.length < 4 || dice.one_in(4);
            writer.entry(agreed, &mut list, self.slot, has_depth.into());
            if has_depth {
                writer.number(dice.mostly_below(self.length, 63) as u64);
            }
            self.difference(&mut writer, agreed, &mut update, dice);
            _ = deliver_mended(screen, now, &header.implied(), &writer.finish(), 1);
        }
        if screen.receiver.stats().packets == taken {
            return None;
        }
        (self.base, self.update, self.length) = (header, update, self.length + 1);
        (!is_whole).then_some(self.update.curve)
    }

    /// A difference as far as its curve, and then noise. A run of equal bits decodes as a far-off value.
    fn difference(&self, writer: &mut Writer, agreed: &Agreed, update: &mut Update, dice: &mut Dice<'_>) {
        let (tables, old) = (&agreed.kind_tables, self.update.curve);
        let is_changed = (update.freedom, update.levels) != (self.update.freedom, self.update.levels);
        writer.unsigned(&Model::new(tables, 0, &[0]), is_changed.into());
        if is_changed {
            writer.changes(update);
        }
        writer.modelled_signed(&Model::new(tables, 1, &[1]), dice.mostly_below(2, 40));
        let (is_inferred, count) = (old == 6 || old == 7, if agreed.sample.is_some() { 9 } else { 6 });
        let usual = agreed.sample.filter(|_| !is_inferred).unwrap_or(old);
        update.curve %= count;
        let model = Model::new(tables, 2, &[usize::from(!is_inferred), old as usize]);
        writer.unsigned(&model, (update.curve + 2 * count - usual) % count);

        let (is_up, run) = (dice.one_in(2), if dice.one_in(2) { dice.below(100) } else { 0 });
        (0..run).for_each(|_| _ = writer.flag(is_up));
        let mut noise = u64::from(dice.byte());
        for _ in 0..6 {
            noise = noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            writer.bits(64, noise);
        }
    }
}

/// Delivers `bytes`, which may decode as anything, with a right checksum and if possible a right ending.
///
/// The least bytes that decode as the first `most_entries` do will end the list there, and end the packet rightly. Only
/// the receiver can decode differences, so those bytes are found by bisection on what it decoded. The tries that it
/// refuses change nothing.
pub fn deliver_mended(
    screen: &mut Screen,
    now: Time,
    implied: &[u8],
    bytes: &[u8],
    most_entries: usize,
) -> Result<(), PacketError> {
    let mut outcome = Err(PacketError::Damaged);
    let mut decode = |bytes: &[u8]| {
        let (packet, mut intake) = (sealed(implied, bytes), Intake::default());
        outcome = outcome.or_else(|_| intake.receive(&mut screen.receiver, now + screen.ahead, &packet));
        // The header's answers, and then each entry's from its form on.
        let mut answers = vec![Vec::new()];
        for symbol in intake.symbols {
            answers.extend((symbol.kind.is_none() && symbol.field() == 4).then(Vec::new));
            symbol.decisions(|_, _, answer| answers.last_mut().unwrap().push(answer));
        }
        if outcome == Err(PacketError::MissingBaseline) {
            answers.pop();
        }
        answers.truncate(most_entries.saturating_add(1));
        intake.digests.truncate(most_entries);
        (answers, intake.digests)
    };
    let meaning = decode(bytes);
    let mut differs = |bytes: &[u8]| {
        let (answers, updates) = decode(bytes);
        !answers.starts_with(&meaning.0) || !updates.starts_with(&meaning.1)
    };
    let lengths: Vec<usize> = (1..bytes.len()).collect();
    let mut least = bytes[..1 + lengths.partition_point(|&length| differs(&bytes[..length]))].to_vec();
    // Ending the list narrows the interval, so the ending may take a byte or two more than the entries do.
    for last in (least.len() - 1..).take(3).take_while(|&last| last > 0) {
        let values: Vec<u8> = (0..=least[last]).collect();
        let lowest = values.partition_point(|&value| {
            least[last] = value;
            differs(&least)
        });
        least.truncate(last);
        least.extend([lowest.saturating_sub(1) as u8, 0xff]);
    }
    outcome
}
