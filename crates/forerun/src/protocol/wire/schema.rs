//! What a receiver must know of a kind to read its updates. The sender tells it, so the two need not be built alike.

use std::fmt;

use super::PacketError;
use super::channels::{EXPONENT_BITS, Format, Sort};
use super::coder::Coder;
use crate::values::hash::{FNV_START, fnv, fold};
use crate::values::{ChannelId, Extra, Kind, MAX_CHANNELS, MAX_EXTRAS};

/// The predictor whose updates are poses alone. It is the default.
pub const SAMPLED: &str = "sampled";
/// A longer name of a predictor is sent as its start and a hash.
const LONGEST_NAME: usize = 31;
/// The most different schemas that a config has.
pub(crate) const MAX_SCHEMAS: usize = 1024;

/// It has a fixed size, since on a one-way link it comes in every packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schema {
    /// The sender has settings or a model for this kind alone.
    pub is_listed: bool,
    /// The reader is a tool, which has no settings of its own to hold it to. It is not sent.
    pub is_trusted: bool,
    name: [u8; LONGEST_NAME],
    extras: [Extra; MAX_EXTRAS],
    channels: [Format; MAX_CHANNELS],
    /// Of those three.
    lengths: [usize; 3],
    /// How many joints its rig has, if it has one.
    pub joints: usize,
}

impl Default for Schema {
    fn default() -> Self {
        Self::new(false, SAMPLED, &[], &[])
    }
}

impl Schema {
    pub fn new(is_listed: bool, predictor: &str, extras: &[Extra], channels: &[Format]) -> Self {
        let mut name = std::array::from_fn(|index| predictor.as_bytes().get(index).copied().unwrap_or(0));
        if predictor.len() > LONGEST_NAME {
            name[LONGEST_NAME - 4..].copy_from_slice(&fold(fnv(FNV_START, predictor.as_bytes())).to_le_bytes());
        }
        Self {
            is_listed,
            is_trusted: false,
            name,
            extras: std::array::from_fn(|index| extras.get(index).copied().unwrap_or(Extra::Stepped)),
            channels: std::array::from_fn(|index| channels.get(index).copied().unwrap_or_default()),
            lengths: [predictor.len().min(LONGEST_NAME), extras.len(), channels.len()],
            joints: 0,
        }
    }

    pub fn predictor(&self) -> &[u8] {
        &self.name[..self.lengths[0]]
    }

    pub fn extras(&self) -> &[Extra] {
        &self.extras[..self.lengths[1]]
    }

    pub fn channels(&self) -> &[Format] {
        &self.channels[..self.lengths[2]]
    }

    /// Continues a hash.
    pub fn hash(&self, hash: u64) -> u64 {
        let parts = self
            .extras()
            .iter()
            .map(|extra| extra.step().to_bits())
            .chain(self.channels().iter().map(|format| format.id.0))
            .chain((self.joints > 0).then_some(self.joints as u32));
        parts.fold(fnv(hash, self.predictor()), |hash, part| fnv(hash, &part.to_le_bytes()))
    }

    /// A reader starts from the default. The check covers the `kind` and the `number` that it comes with, since damage
    /// to any of them could pass for a disagreement.
    pub fn code(&mut self, coder: &mut dyn Coder, kind: Kind, number: u64) -> Result<(), PacketError> {
        let mut coder = Checked::new(coder, kind.0 ^ number as u32);
        self.is_listed = coder.bits(1, self.is_listed.into()) == 1;
        if coder.bits(1, (self.predictor() != SAMPLED.as_bytes()).into()) == 1 {
            self.lengths[0] = coder.bits(5, self.lengths[0] as u64) as usize;
            let (name, rest) = self.name.split_at_mut(self.lengths[0]);
            name.iter_mut().for_each(|byte| *byte = coder.bits(8, (*byte).into()) as u8);
            rest.fill(0);
        }
        self.lengths[1] = coder.bits(3, self.lengths[1] as u64) as usize;
        for extra in self.extras.get_mut(..self.lengths[1]).ok_or(PacketError::Damaged)? {
            if coder.bits(1, (*extra != Extra::Stepped).into()) == 1 {
                let tolerance = f32::from_bits(coder.bits(32, (2.0 * extra.step()).to_bits().into()) as u32);
                let tolerance = Some(tolerance).filter(|tolerance| Extra::TOLERANCES.contains(tolerance));
                *extra = Extra::Smooth(tolerance.ok_or(PacketError::Damaged)?);
            }
        }
        self.lengths[2] = coder.bits(7, self.lengths[2] as u64) as usize;
        for Format { id, sort, exponent } in self.channels.get_mut(..self.lengths[2]).ok_or(PacketError::Damaged)? {
            *id = ChannelId(coder.bits(32, id.0.into()) as u32);
            *sort = *Sort::ALL.get(coder.bits(3, *sort as u64) as usize).ok_or(PacketError::Damaged)?;
            *exponent = if sort.is_gradual() { coder.bits(EXPONENT_BITS, (*exponent).into()) as u8 } else { 0 };
        }
        if coder.bits(1, (self.joints > 0).into()) == 1 {
            self.joints = 1 + coder.bits(7, self.joints.saturating_sub(1) as u64) as usize;
        }
        coder.finish()
    }
}

/// Codes the check that follows a schema that is only named, in a standalone packet.
pub(crate) fn code_name_check(coder: &mut dyn Coder, kind: Kind, number: u64) -> Result<(), PacketError> {
    Checked::new(coder, kind.0 ^ number as u32).finish()
}

/// Codes fields, and then 16 bits of their hash. It is for what must not be believed after damage that a packet's
/// checksum has missed.
pub(super) struct Checked<'a> {
    coder: &'a mut dyn Coder,
    hash: u64,
}

impl<'a> Checked<'a> {
    pub fn new(coder: &'a mut dyn Coder, implied: u32) -> Self {
        Self { coder, hash: fnv(FNV_START, &implied.to_le_bytes()) }
    }

    /// Up to 32.
    pub fn bits(&mut self, count: u32, value: u64) -> u64 {
        let value = self.coder.bits(count, value);
        self.hash = fnv(self.hash, &(value as u32).to_le_bytes());
        value
    }

    pub fn finish(self) -> Result<(), PacketError> {
        let check = u64::from(fold(self.hash) as u16);
        if self.coder.bits(16, check) == check { Ok(()) } else { Err(PacketError::Damaged) }
    }
}

/// What two ends disagree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// A kind's predictor.
    Predictor,
    /// How many extra numbers a kind has, or which of them are stepped.
    Extras,
    /// Whether packets have a [checksum](crate::ConfigBuilder::without_checksum).
    Checksum,
    /// The profile, on a one-way link. Elsewhere the sender does without it.
    Profile,
    /// A kind has a rig, and the receiver was built without the `rigs` feature.
    Rig,
}

impl Setting {
    pub(crate) const ALL: [Self; 5] = [Self::Predictor, Self::Extras, Self::Checksum, Self::Profile, Self::Rig];

    /// Whether each kind has its own.
    pub(crate) fn is_of_a_kind(self) -> bool {
        matches!(self, Self::Predictor | Self::Extras | Self::Rig)
    }
}

/// The cause of a [`PacketError::ConfigMismatch`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The kind that cannot be sent, or `None` if none can.
    pub kind: Option<Kind>,
    /// The kind's name, if this end's config or profile has it.
    pub name: Option<String>,
    /// What differs.
    pub setting: Setting,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the two ends disagree on ")?;
        f.write_str(match self.setting {
            Setting::Predictor => "the predictor",
            Setting::Extras => "the extra numbers",
            Setting::Checksum => "whether packets have a checksum",
            Setting::Profile => "the profile, which a one-way link cannot do without",
            Setting::Rig => "the rig",
        })?;
        match (self.kind, &self.name) {
            (None, _) => Ok(()),
            (Some(Kind::UNNAMED), _) => f.write_str(" of the unnamed kind"),
            (_, Some(name)) => write!(f, " of the kind `{name}`"),
            (Some(kind), None) => write!(f, " of the kind whose hash is {}", kind.0),
        }
    }
}

impl std::error::Error for Mismatch {}
