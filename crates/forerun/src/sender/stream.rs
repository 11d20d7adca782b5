//! The updates made for one tier of one entity. The last few are kept, packed, as baselines.

use std::num::NonZeroU32;

use super::head::Head;
use crate::config::{KindRules, MAX_TIERS};
use crate::protocol::joints::packed::PackedHistory;
use crate::protocol::limits::MAX_BASELINE_REACH;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::channels::{Code, History};
use crate::protocol::wire::digest::Digest;
use crate::protocol::wire::packed::{MOST_BYTES, pack, unpack};
use crate::protocol::wire::update::{Predicted, Update};
use crate::seams::predict::batch::{Batch, CurveKind};
use crate::seams::predict::sampled::Contest;
use crate::values::Curve;
use crate::values::math::set_bits;

/// The least and the most updates that a stream keeps. The number is always a power of two.
const KEPT: [usize; 2] = [16, 64];
/// It keeps those of this many round trips, and this many more for a history with holes.
const TRIPS_KEPT: f32 = 1.5;
const HISTORY_KEPT: usize = 8;
const TIER_BITS: u32 = 4;
const _: () = assert!(MAX_TIERS < 1 << TIER_BITS);
/// Room for a usual update with its rates, and for a larger one to grow by as its numbers do.
const LEAST_BYTES: usize = 32;
const SPARE_BYTES: usize = 4;
/// Errors are summed in these parts of a tolerance, and none counts for more than this many.
const ERROR_UNITS: f32 = 16.0;
const WORST_ERROR: f32 = 15.0;

/// How many updates a stream keeps while the longest round trip is so many ticks.
pub(super) fn kept_for(trip_ticks: f32) -> usize {
    ((TRIPS_KEPT * trip_ticks).min(KEPT[1] as f32) as usize + HISTORY_KEPT).next_power_of_two().clamp(KEPT[0], KEPT[1])
}

/// Names one of an entity's updates by its tier and its count there, which wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct UpdateId(NonZeroU32);

impl UpdateId {
    fn new(tier: u8, count: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(count << TIER_BITS | u32::from(tier)))
    }

    pub fn tier(self) -> u8 {
        ((self.0.get() - 1) % (1 << TIER_BITS)) as u8
    }

    /// How many updates later than `earlier` it is, if both are of one tier.
    pub fn since(self, earlier: Self) -> Option<u32> {
        let difference = self.0.get().wrapping_sub(earlier.0.get());
        (difference.trailing_zeros() >= TIER_BITS).then_some(difference >> TIER_BITS)
    }

    pub fn plus(self, steps: i32) -> Self {
        Self::new(self.tier(), self.count().wrapping_add_signed(steps))
    }

    fn count(self) -> u32 {
        (self.0.get() - 1) >> TIER_BITS
    }
}

/// The updates that a viewer has acknowledged: the newest, and in bit `n` whether the one `n + 1` before it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Acknowledged {
    pub newest: UpdateId,
    pub earlier: u16,
}

const _: () = assert!(u16::BITS <= MAX_BASELINE_REACH);

/// What packing reads of an update.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UpdateInfo {
    pub time_ms: i64,
    /// Metres by which the curve before it had gone wrong.
    pub correction: f32,
    /// The wrapping sum of all such errors so far.
    error_sum: u16,
    pub is_inferred: bool,
    /// It is the newest, and a large correction.
    pub is_large: bool,
}

/// The same in half the room, for an update before the newest.
#[derive(Clone, Copy, Debug, Default)]
struct KeptInfo {
    /// The low bits of its time.
    time_ms: u32,
    /// The high bits of the correction, with whether it is inferred in place of the lowest.
    correction: u16,
    error_sum: u16,
}

impl KeptInfo {
    fn of(&UpdateInfo { time_ms, correction, error_sum, is_inferred, .. }: &UpdateInfo) -> Self {
        let correction = (correction.to_bits() >> 16) as u16 & !1 | u16::from(is_inferred);
        Self { time_ms: time_ms as u32, correction, error_sum }
    }

    fn before(self, newest_ms: i64) -> UpdateInfo {
        UpdateInfo {
            time_ms: newest_ms - i64::from((newest_ms as u32).wrapping_sub(self.time_ms)),
            correction: f32::from_bits(u32::from(self.correction & !1) << 16),
            error_sum: self.error_sum,
            is_inferred: self.correction & 1 == 1,
            is_large: false,
        }
    }
}

/// How far a curve had gone wrong when it was replaced.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Miss {
    pub metres: f32,
    /// The larger of the distance and the angle.
    pub tolerances: f32,
    pub is_large: bool,
}

#[derive(Debug)]
pub(super) struct Stream {
    pub newest: UpdateId,
    /// How many updates before the newest are kept.
    earlier: u16,
    /// The bytes that each of those has: its codes, and then the rest of it.
    width: u16,
    info: UpdateInfo,
    /// Both are indexed by the low bits of an update's count.
    infos: Vec<KeptInfo>,
    bytes: Vec<u8>,
    pub latest: Predicted,
    /// The newest update's channels, and then its joints.
    codes: Box<[Code]>,
    channel_count: u8,
    /// The first update of the newest one's epoch, and the first with those of its channels that its owner needs.
    epoch_start: UpdateId,
    channels_start: UpdateId,
    /// The seconds after which an inferred curve is replaced, however well it does.
    pub lifetime: f32,
    pub contest: Contest,
    /// The last two curves that the kind's own predictor made, before the newest. They are dear to make again.
    own_curves: Vec<Curve>,
}

impl Stream {
    pub fn new(tier: u8, first: Predicted, codes: &[Code], channel_count: usize) -> Self {
        let newest = UpdateId::new(tier, 0);
        Self {
            newest,
            earlier: 0,
            width: 0,
            info: UpdateInfo { time_ms: first.update.time_ms, ..UpdateInfo::default() },
            infos: Vec::new(),
            bytes: Vec::new(),
            latest: first,
            codes: codes.into(),
            channel_count: channel_count as u8,
            epoch_start: newest,
            channels_start: newest,
            lifetime: 0.0,
            contest: Contest::default(),
            own_curves: Vec::new(),
        }
    }

    /// There is none for an update that is no longer kept.
    pub fn info(&self, id: UpdateId) -> Option<UpdateInfo> {
        match self.newest.since(id)? {
            0 => Some(self.info),
            back => (back <= self.earlier.into()).then(|| self.infos[self.place(id)].before(self.info.time_ms)),
        }
    }

    /// An update that is kept. Only the newest sample has rates.
    #[inline]
    pub fn update(&self, id: UpdateId) -> Update {
        if id == self.newest {
            return self.latest.update;
        }
        let time_ms = self.infos[self.place(id)].before(self.info.time_ms).time_ms;
        unpack(&self.kept(id)[size_of_val(&*self.codes)..], time_ms, &self.latest.update.identity)
    }

    /// Those of an update that is kept.
    pub fn codes(&self, id: UpdateId) -> &[Code] {
        if id == self.newest { &self.codes } else { &self.kept(id).as_chunks().0[..self.codes.len()] }
    }

    pub fn channels(&self, id: UpdateId) -> &[Code] {
        &self.codes(id)[..self.channel_count.into()]
    }

    pub fn joints(&self, id: UpdateId) -> &[Code] {
        &self.codes(id)[self.channel_count.into()..]
    }

    pub fn joint_history(&self, usable: Acknowledged) -> PackedHistory<'_> {
        let mut held = set_bits(u64::from(usable.earlier) << 1 | 1).map(|back| usable.newest.plus(-(back as i32)));
        std::array::from_fn(|_| held.next().map(|id| (self.joints(id), self.info(id).unwrap_or_default().time_ms)))
    }

    pub fn channel_history(&self, usable: Acknowledged) -> History<'_> {
        let timed = |id| (self.channels(id), self.info(id).unwrap_or_default().time_ms);
        let before = set_bits(usable.earlier.into()).next().map(|bit| timed(usable.newest.plus(-1 - bit as i32)));
        History { newest: timed(usable.newest), before }
    }

    /// Whether `id` has the newest update's channels, of those that its owner or controller needs.
    pub fn has_newest_channels(&self, id: UpdateId) -> bool {
        self.newest.since(id) <= self.newest.since(self.channels_start)
    }

    /// The updates that are kept, newest first.
    pub fn updates(&self) -> impl Iterator<Item = Update> {
        (0..=i32::from(self.earlier)).map(|back| self.update(self.newest.plus(-back)))
    }

    /// Whether `id` is of this epoch, and no update is of a later one.
    pub fn is_in_epoch(&self, id: UpdateId, epoch: u32) -> bool {
        self.latest.update.identity.epoch == epoch && self.newest.since(id) <= self.newest.since(self.epoch_start)
    }

    /// About how many tolerances off a viewer is that holds `id`.
    pub fn error_since(&self, id: Option<UpdateId>) -> f32 {
        let sum = |info: UpdateInfo| f32::from(self.info.error_sum.wrapping_sub(info.error_sum)) / ERROR_UNITS;
        id.and_then(|id| self.info(id)).map_or(WORST_ERROR, sum).min(WORST_ERROR)
    }

    /// The baseline of updates that are all kept.
    pub fn baseline(&self, usable: Acknowledged, rules: &KindRules) -> Baseline {
        let mut earlier = set_bits(usable.earlier.into()).map(|bit| self.update(usable.newest.plus(-1 - bit as i32)));
        Baseline::new(&rules.codec, &self.update(usable.newest), &mut earlier)
    }

    /// The curve of one of its updates that carries one.
    pub fn curve_of(&self, update: &Update, rules: &KindRules, batch: &mut Batch) -> Curve {
        let known = self.own_curves.iter().chain([&self.latest.curve]).find(|curve| curve.start() == update.time());
        let again = || batch.run_alone(&rules.prediction, update.choice.curve, &update.motion(&rules.codec));
        known.copied().unwrap_or_else(again)
    }

    /// Tells its viewers of its newest update.
    pub fn publish(&self, head: &mut Head, audience: u32) {
        let identity = &self.latest.update.identity;
        head.advance(self.newest, self.info, self.earlier);
        head.digest = Digest::of_update(&self.latest.update, &self.codes);
        (head.kind, head.has_owner, head.is_shared) = (identity.kind, identity.owner.is_some(), audience > 1);
    }

    /// Makes `predicted` the newest, and keeps `kept` updates before it. `decided` marks the channels that an owner is sent.
    pub fn push(&mut self, predicted: &Predicted, (codes, decided): (&[Code], u64), miss: Miss, kept: usize) {
        let (replaced, mut buffer) = (self.latest.update.without_options(), [0; MOST_BYTES]);
        if matches!(replaced.choice.curve, CurveKind::Own(_)) {
            self.own_curves.reserve_exact(2 - self.own_curves.len());
            self.own_curves.truncate(1);
            self.own_curves.insert(0, self.latest.curve);
        }
        let (packed, start) = (pack(&replaced, &mut buffer), size_of_val(codes));
        if start + packed.len() > self.width.into() || kept > self.infos.len() {
            let width = start + if packed.len() > LEAST_BYTES { packed.len() + SPARE_BYTES } else { LEAST_BYTES };
            self.grow(kept.max(self.infos.len()), width.max(self.width.into()));
        }
        let place = self.place(self.newest);
        let bytes = &mut self.bytes[place * usize::from(self.width)..];
        bytes[..start].copy_from_slice(self.codes.as_flattened());
        bytes[start..][..packed.len()].copy_from_slice(packed);
        self.infos[place] = KeptInfo::of(&self.info);
        (self.newest, self.earlier) = (self.newest.plus(1), (self.earlier + 1).min(self.infos.len() as u16));
        // After weeks at rest, the low bits of a time no longer say when it was.
        while self.earlier > 0 && {
            let oldest = self.infos[self.place(self.newest.plus(-i32::from(self.earlier)))];
            predicted.update.time_ms - oldest.before(self.info.time_ms).time_ms > u32::MAX.into()
        } {
            self.earlier -= 1;
        }

        if predicted.update.identity.epoch != replaced.identity.epoch {
            self.epoch_start = self.newest;
        }
        let count = usize::from(self.channel_count);
        if self.codes[..count] != codes[..count] {
            let is_needed = predicted.update.identity.is_controlled
                || set_bits(decided).any(|index| self.codes[index] != codes[index]);
            self.channels_start = if is_needed { self.newest } else { self.channels_start };
        }
        self.codes.copy_from_slice(codes);
        self.info = UpdateInfo {
            time_ms: predicted.update.time_ms,
            correction: miss.metres,
            error_sum: self.info.error_sum.wrapping_add((miss.tolerances.min(WORST_ERROR) * ERROR_UNITS) as u16),
            is_inferred: predicted.curve.is_inferred(),
            is_large: miss.is_large,
        };
        self.latest = *predicted;
    }

    fn kept(&self, id: UpdateId) -> &[u8] {
        &self.bytes[self.place(id) * usize::from(self.width)..]
    }

    fn place(&self, id: UpdateId) -> usize {
        id.count() as usize & (self.infos.len() - 1)
    }

    #[cold]
    fn grow(&mut self, kept: usize, width: usize) {
        let (mut infos, mut bytes) = (vec![KeptInfo::default(); kept], vec![0; kept * width]);
        let old_width = usize::from(self.width);
        for id in (1..=i32::from(self.earlier)).map(|back| self.newest.plus(-back)) {
            let (from, to) = (self.place(id), id.count() as usize % kept);
            infos[to] = self.infos[from];
            bytes[to * width..][..old_width].copy_from_slice(&self.bytes[from * old_width..][..old_width]);
        }
        (self.infos, self.bytes, self.width) = (infos, bytes, width as u16);
    }
}

#[test]
fn keeps_its_updates_as_its_count_wraps_and_its_buffers_grow() {
    let predicted = |number: i64| {
        let mut update = Update { time_ms: number, ..Update::default() };
        update.codes.position = [1 << number; 3];
        Predicted { update, curve: Curve::still(&Default::default()) }
    };
    let mut stream = Stream::new(5, predicted(0), &[], 0);
    stream.newest = stream.newest.plus(-20);
    for number in 1..50 {
        stream.push(&predicted(number), (&[], 0), Miss::default(), if number < 30 { 16 } else { 32 });
        let oldest = if number < 30 { number - 16 } else { (number - 32).max(13) }.max(0);
        assert!(stream.updates().eq((oldest..=number).rev().map(|number| predicted(number).update)));
        assert!(stream.newest.tier() == 5 && stream.info(stream.newest.plus((oldest - number - 1) as i32)).is_none());
    }
}

#[test]
fn forgets_updates_that_are_too_old_to_date() {
    let predicted = |time_ms| Predicted {
        update: Update { time_ms, ..Update::default() },
        curve: Curve::still(&Default::default()),
    };
    let (mut stream, day_ms) = (Stream::new(0, predicted(-5), &[], 0), 86_400_000);
    [30, 60, 61].into_iter().for_each(|day| stream.push(&predicted(day * day_ms), (&[], 0), Miss::default(), 16));
    assert!(stream.updates().map(|update| update.time_ms).eq([61, 60, 30].map(|day| day * day_ms)));
}
