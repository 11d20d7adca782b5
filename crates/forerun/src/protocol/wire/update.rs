//! One entity's quantised state, and how it is coded.

use super::PacketError;
use super::baseline::Baseline;
use super::bulge::Bulge;
use super::channels::{Code, History, Surprise};
use super::codec::KindCodec;
use super::coder::Coder;
use super::entropy::{Context, Memo, size_class};
use super::part::Part;
use super::pose;
use super::quantiser::{Codes, Grid, LEVEL_LIMIT};
use super::residuals::{self, field};
use crate::seams::predict::batch::CurveKind;
use crate::seams::predict::selector::CurveChoice;
use crate::seams::predict::{Parts, Workspace};
use crate::values::{Curve, EntityId, Freedom, Kind, MAX_EXTRAS, Motion, Time, ViewerId};

/// Position codes past this lose precision as `f64`.
const POSITION_LIMIT: u64 = 1 << 53;

/// The parts of an update that seldom change. They are counters and values, not events, so losing one loses nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Identity {
    pub entity: EntityId,
    /// The sender's count of spawns when this one happened.
    pub life: u64,
    pub kind: Kind,
    /// Teleports so far.
    pub teleport_count: u32,
    /// Changes of authority so far.
    pub epoch: u32,
    /// The viewer that simulates it itself, and whether that viewer only predicts what the sender decides.
    pub owner: Option<ViewerId>,
    pub is_controlled: bool,
    /// The parent's `life`.
    pub parent: Option<u64>,
    pub freedom: Freedom,
    /// Of the distance and the angle, for the grid.
    pub levels: [i16; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Update {
    /// On the game clock. No two updates of one entity have the same.
    pub time_ms: i64,
    pub identity: Identity,
    pub choice: CurveChoice,
    pub codes: Codes,
    /// For a sample: whether its codes hold its rates. Only a whole update passes them on.
    pub has_rates: bool,
    /// Only a difference passes this on.
    pub bulge: Bulge,
}

/// An update with its curve.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Predicted {
    pub update: Update,
    pub curve: Curve,
}

/// What a difference is coded against.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    pub baseline: &'a Baseline,
    /// The curve of its newest update, unless that is inferred.
    pub curve: Option<&'a Curve>,
    pub channels: History<'a>,
}

/// What the entries of one packet share while they are coded.
pub(crate) struct PacketContext {
    /// The packet's time on the game clock.
    pub time_ms: i64,
    /// How old the last update in it was. Updates of one tick are equally old.
    pub last_age_ms: Option<i64>,
    /// Whether that was as old as the one before it.
    pub is_age_steady: bool,
    age_memo: Memo,
    /// Of the last whole update in it. Entities that appear together are alike.
    last_whole: Option<Identity>,
}

impl PacketContext {
    pub fn new(time_ms: i64) -> Self {
        Self { time_ms, last_age_ms: None, is_age_steady: false, age_memo: Memo::default(), last_whole: None }
    }
}

impl Update {
    pub fn time(&self) -> Time {
        Time::from_millis(self.time_ms)
    }

    pub fn grid(&self, kind_codec: &KindCodec) -> Grid {
        Grid::new(&kind_codec.tuning.steps, self.identity.levels, self.choice.fine)
    }

    pub fn motion(&self, kind_codec: &KindCodec) -> Motion {
        self.grid(kind_codec).restore(&self.codes, self.time(), self.identity.freedom)
    }

    pub fn extras(&self, kind_codec: &KindCodec) -> [f32; MAX_EXTRAS] {
        let step = |index: usize| kind_codec.extras.get(index).map_or(0.0, |extra| extra.step());
        std::array::from_fn(|index| self.codes.extras[index] as f32 * step(index))
    }

    pub fn set_rates(&mut self, kind_codec: &KindCodec, motion: &Motion) {
        let Codes { velocity, spin, .. } = self.grid(kind_codec).quantise(motion, Parts::VELOCITIES);
        (self.codes.velocity, self.codes.spin, self.has_rates) = (velocity, spin, true);
    }

    /// What every viewer that has it holds. A sample has rates only if it came whole, and a bulge only if it did not.
    pub fn without_options(mut self) -> Self {
        if self.choice.curve.is_inferred() {
            (self.codes.velocity, self.codes.spin, self.has_rates) = ([0; 3], [0; 3], false);
            self.bulge = Bulge::default();
        }
        self
    }

    /// Whether the path from this update to `next` is unbroken and in one frame of reference.
    pub fn leads_to(&self, next: &Self) -> bool {
        (self.identity.teleport_count, self.identity.parent) == (next.identity.teleport_count, next.identity.parent)
    }

    fn check(&self) -> Result<(), PacketError> {
        let is_valid = self.codes.position.iter().all(|code| code.unsigned_abs() < POSITION_LIMIT)
            && self.time().as_micros() == self.time_ms.saturating_mul(1000);
        if is_valid { Ok(()) } else { Err(PacketError::Damaged) }
    }

    /// Codes the start of a whole update, which a reader begins from the default. Says whether its kind's schema
    /// follows, as it does unless the last whole update was of the same kind.
    pub fn code_whole_identity(
        &mut self,
        coder: &mut dyn Coder,
        packet: &mut PacketContext,
    ) -> Result<bool, PacketError> {
        let (identity, last) = (&mut self.identity, packet.last_whole.unwrap_or_default());
        let mut after = |last: u64, value: u64| last.wrapping_add(coder.signed(value.wrapping_sub(last) as i64) as u64);
        (identity.entity.0, identity.life) = (after(last.entity.0, identity.entity.0), after(last.life, identity.life));
        let alike = Identity { entity: identity.entity, life: identity.life, ..last };
        if coder.flag(*identity != alike) {
            let is_other = coder.flag(identity.kind != last.kind);
            identity.kind = if is_other { Kind(coder.bits(32, identity.kind.0.into()) as u32) } else { last.kind };
            identity.code_changes(coder, &last)?;
        } else {
            *identity = alike;
        }
        Ok(packet.last_whole.replace(*identity).is_none_or(|last| last.kind != identity.kind))
    }

    /// Codes the rest of a whole update.
    pub fn code_whole_motion(
        &mut self,
        coder: &mut dyn Coder,
        kind_codec: &KindCodec,
        channels: &mut [Code],
        packet: &PacketContext,
    ) -> Result<(), PacketError> {
        Part::Time.begin(coder);
        self.time_ms = packet.time_ms.wrapping_sub(coder.signed(packet.time_ms.wrapping_sub(self.time_ms)));
        Part::Curve.begin(coder);
        self.choice.curve = curve_kind(coder.bits(4, curve_code(self.choice.curve) as u64) as i64)?;
        let flag = if self.choice.curve.is_inferred() { &mut self.has_rates } else { &mut self.choice.fine };
        *flag = coder.flag(*flag);

        let Parts { velocities, acceleration, trend, inputs, hints } = kind_codec.parts(self.choice.curve);
        let (codes, freedom) = (&mut self.codes, self.identity.freedom);
        Part::Position.begin(coder);
        codes.position = codes.position.map(|code| coder.signed(code));
        let mut list = |part: Part, wanted: bool, codes: &mut [i32]| {
            part.begin(coder);
            codes.iter_mut().filter(|_| wanted).for_each(|code| *code = coder.signed((*code).into()) as i32);
        };
        for axis in (0..3).filter(|&axis| freedom.allows(axis)) {
            list(Part::Orientation, true, &mut codes.angles[axis..=axis]);
            list(Part::Rates, velocities, &mut codes.spin[axis..=axis]);
        }
        list(Part::Rates, velocities, &mut codes.velocity);
        list(Part::Rates, acceleration, &mut codes.acceleration);
        list(Part::Rates, trend, &mut codes.trend);
        list(Part::Inputs, true, &mut codes.inputs[..inputs.into()]);
        list(Part::Extras, true, &mut codes.extras[..kind_codec.extras.len()]);
        Part::Curve.begin(coder);
        codes.hints[..hints.into()].iter_mut().for_each(|hint| *hint = coder.signed((*hint).into()) as i16);
        kind_codec
            .channel_coder(self.identity.kind, self.time_ms, Surprise::default())
            .code(coder, channels, None, false);
        self.check()
    }

    /// Codes this update as its difference from what the baseline predicts. A reader starts from the default.
    pub fn code_difference(
        &mut self,
        coder: &mut impl Coder,
        kind_codec: &KindCodec,
        channels: &mut [Code],
        packet: &mut PacketContext,
        reference: Reference<'_>,
        workspace: &mut Workspace,
    ) -> Result<(), PacketError> {
        let before = &reference.baseline.newest.identity;
        self.code_identity(coder, kind_codec, before)?;
        Part::Time.begin(coder);
        self.time_ms = code_age(coder, kind_codec, before.kind, packet, self.time_ms);
        Part::Curve.begin(coder);
        self.code_motion(coder, kind_codec, channels, reference, workspace)?;
        self.check()
    }

    /// The part of a difference before the age.
    pub(super) fn code_identity(
        &mut self,
        coder: &mut dyn Coder,
        kind_codec: &KindCodec,
        before: &Identity,
    ) -> Result<(), PacketError> {
        let identity = &mut self.identity;
        (identity.entity, identity.life, identity.kind) = (before.entity, before.life, before.kind);
        let context = Context::count(field::CHANGED, [0]);
        if kind_codec.entropy.code(coder, Some(before.kind), &context, (identity != before).into()) != 0 {
            return identity.code_changes(coder, before);
        }
        *identity = *before;
        Ok(())
    }

    /// The part of a difference after the age.
    pub(super) fn code_motion(
        &mut self,
        coder: &mut dyn Coder,
        kind_codec: &KindCodec,
        channels: &mut [Code],
        reference: Reference<'_>,
        workspace: &mut Workspace,
    ) -> Result<(), PacketError> {
        let surprise = self.code_pose(coder, kind_codec, reference, workspace)?;
        if self.choice.curve.is_inferred() {
            self.bulge.code(coder, &kind_codec.entropy, &self.identity, surprise.turn);
        }
        let channel_coder = kind_codec.channel_coder(self.identity.kind, self.time_ms, surprise);
        channel_coder.code(coder, channels, Some(reference.channels), self.choice.curve.is_inferred());
        Ok(())
    }

    fn code_pose(
        &mut self,
        coder: &mut dyn Coder,
        kind_codec: &KindCodec,
        Reference { baseline, curve, .. }: Reference<'_>,
        workspace: &mut Workspace,
    ) -> Result<Surprise, PacketError> {
        let before = &baseline.newest;
        let symbol = |coder: &mut dyn Coder, context, value| {
            kind_codec.entropy.code(coder, Some(before.identity.kind), &context, value)
        };
        // A kind that is sent as samples nearly always goes on with one, or back to one.
        let (old, new) = (curve_code(before.choice.curve), curve_code(self.choice.curve));
        let usual = if before.choice.curve.is_inferred() {
            old
        } else {
            kind_codec.sample.map_or(old, |sample| curve_code(CurveKind::Sample(sample)))
        };
        let count = if kind_codec.sample.is_some() { CurveKind::ALL.len() as i64 } else { CurveKind::CARRIED };
        let context = Context::count(field::CURVE, [u8::from(!before.choice.curve.is_inferred()), old as u8]);
        let change = symbol(coder, context, (new - usual).rem_euclid(count));
        self.choice.curve = curve_kind(usual.wrapping_add(change).rem_euclid(count))?;

        if matches!(self.choice.curve, CurveKind::Sample(_)) {
            return Ok(pose::code(coder, kind_codec, self, baseline, workspace));
        }
        let sizes = [1, curve_code(self.choice.curve) as u8, before.choice.fine.into()];
        self.choice.fine = self.choice.curve == CurveKind::Rest
            || symbol(coder, Context::count(field::FINE, sizes), self.choice.fine.into()) != 0;
        let predicted =
            curve.map_or_else(|| baseline.as_line(kind_codec), |&curve| Predicted { update: *before, curve });
        residuals::code(coder, kind_codec, self, &predicted);
        Ok(Surprise::default())
    }
}

/// Codes a difference's time, as its age in the packet.
#[inline]
pub(super) fn code_age(
    coder: &mut impl Coder,
    kind_codec: &KindCodec,
    kind: Kind,
    packet: &mut PacketContext,
    time_ms: i64,
) -> i64 {
    // Zero means "as old as the last one", and other ages make room for it.
    let (age, last) = (packet.time_ms.wrapping_sub(time_ms), packet.last_age_ms.unwrap_or(0));
    let expected = if packet.is_age_steady { 0 } else { 1 + size_class(last) / 2 };
    let sizes = [expected, size_class(last), u8::from(packet.last_age_ms.is_some())];
    let context = Context { unsigned: false, ..Context::count(field::AGE, sizes) };
    let shifted = if age == last { 0 } else { age.wrapping_add((age >= 0).into()) };
    let age = match kind_codec.entropy.code_usual(coder, Some(kind), &context, shifted, &mut packet.age_memo) {
        0 => last,
        shifted => shifted - i64::from(shifted > 0),
    };
    (packet.last_age_ms, packet.is_age_steady) = (Some(age), age == last);
    packet.time_ms.wrapping_sub(age)
}

impl Identity {
    /// Codes each part that may change in a life, behind a flag that says whether it differs from `base`.
    fn code_changes(&mut self, coder: &mut dyn Coder, base: &Self) -> Result<(), PacketError> {
        fn part<T: PartialEq + Copy>(coder: &mut dyn Coder, value: &mut T, base: T, code: fn(&mut dyn Coder, T) -> T) {
            *value = if coder.flag(*value != base) { code(coder, *value) } else { base };
        }
        part(coder, &mut self.teleport_count, base.teleport_count, |coder, teleport_count| {
            coder.number(teleport_count.into()) as u32
        });
        part(coder, &mut self.epoch, base.epoch, |coder, epoch| coder.number(epoch.into()) as u32);
        let mut holder = (self.owner, self.is_controlled);
        part(coder, &mut holder, (base.owner, base.is_controlled), |coder, (owner, is_controlled)| {
            let owner = coder.optional(owner.map(|id| id.0)).map(ViewerId);
            (owner, owner.is_some() && coder.flag(is_controlled))
        });
        (self.owner, self.is_controlled) = holder;
        part(coder, &mut self.parent, base.parent, |coder, parent| coder.optional(parent));
        part(coder, &mut self.freedom, base.freedom, |coder, old| Freedom::ALL[coder.bits(2, old as u64) as usize]);
        part(coder, &mut self.levels, base.levels, |coder, levels| {
            levels.map(|level| i16::from(coder.bits(8, level as u64) as i8))
        });
        if self.levels.iter().all(|level| level.abs() <= LEVEL_LIMIT) { Ok(()) } else { Err(PacketError::Damaged) }
    }
}

pub(crate) fn curve_code(kind: CurveKind) -> i64 {
    CurveKind::ALL.iter().position(|&listed| listed == kind).unwrap_or(0) as i64
}

fn curve_kind(code: i64) -> Result<CurveKind, PacketError> {
    CurveKind::ALL.get(code as usize).copied().ok_or(PacketError::Damaged)
}
