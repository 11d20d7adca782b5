//! Codes an entity's extra numbers and channels against a baseline's.
//!
//! A smooth value or an angle that was moving in the baseline has a difference, as a pose's values do. The others cost
//! one bit together, and each that has changed is listed by its index.

use std::sync::Arc;

use forerun::Channel;
use forerun::fitting::{unzigzag, zigzag};
use forerun_lab::values::Declarations;
use forerun_trace::Trace;

use super::bits::{BitReader, BitWriter};
use super::grid::MAX_VALUE;
use super::snapshot::{Lengths, Slope};

/// The sorts of each track's values, which both ends know.
#[derive(Clone, Debug, Default)]
pub(in crate::peers) struct Layouts(Arc<[Box<[Channel]>]>);

/// One value, with what both ends have learned of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::peers) struct Code {
    pub steps: i64,
    is_moving: bool,
    lengths: Lengths,
}

/// What values are coded against: those of a baseline, which a spawn lacks, and of the acknowledged one before it.
pub(in crate::peers) struct Baseline<'a> {
    pub sorts: &'a [Channel],
    pub held: &'a [Code],
    pub earlier: Option<(&'a [Code], Slope)>,
}

impl Layouts {
    pub fn new(trace: &Trace, declared: &Declarations) -> Self {
        Self(
            trace.tracks.iter().map(|track| declared.of_kind(&track.kind).iter().map(|it| it.sort).collect()).collect(),
        )
    }

    pub fn of(&self, track: usize) -> &[Channel] {
        self.0.get(track).map_or(&[], |sorts| sorts)
    }
}

impl Code {
    pub fn new(steps: i64) -> Self {
        Self { steps, ..Self::default() }
    }
}

impl Baseline<'_> {
    /// Returns the values as the decoder will hold them.
    pub fn write(&self, bits: &mut BitWriter, steps: &[i64]) -> Vec<Code> {
        let difference = |bits: &mut BitWriter, index: usize| {
            let (expected, order) = self.guess(index);
            match self.sorts[index] {
                Channel::Flag => {}
                Channel::Pulse => bits.golomb((steps[index] - self.held(index).steps - 1) as u64, 0),
                _ => bits.golomb(zigzag(steps[index] - expected), order),
            }
        };
        self.moving(true).for_each(|index| difference(bits, index));
        for index in self.moving(false).filter(|&index| steps[index] != self.held(index).steps) {
            bits.bit(true);
            (0..self.index_bits()).rev().for_each(|place| bits.bit(index >> place & 1 == 1));
            difference(bits, index);
        }
        self.moving(false).take(1).for_each(|_| bits.bit(false));
        self.updated(steps)
    }

    pub(super) fn read(&self, bits: &mut BitReader) -> Option<Vec<Code>> {
        let mut steps: Vec<i64> = (0..self.sorts.len()).map(|index| self.held(index).steps).collect();
        let mut difference = |bits: &mut BitReader, index: usize| {
            let (sort, (expected, order)) = (self.sorts.get(index)?, self.guess(index));
            let value = match sort {
                Channel::Flag => (steps[index] == 0).into(),
                Channel::Pulse => (steps[index] + 1).saturating_add_unsigned(bits.golomb(0)?),
                _ => expected.saturating_add(unzigzag(bits.golomb(order)?)),
            };
            steps[index] = value.clamp(-MAX_VALUE, MAX_VALUE);
            Some(())
        };
        self.moving(true).try_for_each(|index| difference(bits, index))?;
        while self.moving(false).next().is_some() && bits.bit()? {
            let index = (0..self.index_bits()).try_fold(0, |index, _| Some(2 * index + usize::from(bits.bit()?)))?;
            difference(bits, index)?;
        }
        Some(self.updated(&steps))
    }

    fn held(&self, index: usize) -> Code {
        self.held.get(index).copied().unwrap_or_default()
    }

    fn moving(&self, is_moving: bool) -> impl Iterator<Item = usize> {
        (0..self.sorts.len()).filter(move |&index| self.held(index).is_moving == is_moving)
    }

    fn index_bits(&self) -> u32 {
        self.sorts.len().next_power_of_two().ilog2()
    }

    /// Where a straight line leads, for a value that is moving.
    fn line(&self, index: usize) -> i64 {
        let held = self.held(index);
        let earlier = self.earlier.filter(|_| held.is_moving);
        earlier.map_or(held.steps, |(earlier, slope)| slope.extend(earlier[index].steps, held.steps))
    }

    fn guess(&self, index: usize) -> (i64, u32) {
        self.held(index).lengths.choose([self.held(index).steps, self.line(index)])
    }

    fn updated(&self, steps: &[i64]) -> Vec<Code> {
        let update = |(index, &steps): (usize, &i64)| {
            let held = self.held(index);
            if steps == held.steps && !held.is_moving {
                return held;
            }
            let is_gradual = matches!(self.sorts[index], Channel::Smooth(_) | Channel::Angle(_));
            let lengths = held.lengths.updated(steps, [held.steps, self.line(index)]);
            Code { steps, is_moving: is_gradual && steps != held.steps, lengths }
        };
        steps.iter().enumerate().map(update).collect()
    }
}
