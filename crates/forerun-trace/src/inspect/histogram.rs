//! Quantiles of a stream of positive numbers, in constant memory.

/// A value's bin is its `f32` bits without this many low ones. That leaves the exponent and five bits of the mantissa,
/// so there are 32 bins for each power of two.
const DROPPED_BITS: u32 = 18;

#[derive(Debug)]
pub(super) struct Histogram {
    /// The count and the sum of each bin.
    bins: Vec<(u64, f64)>,
    pub count: u64,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { bins: vec![(0, 0.0); 1 << (31 - DROPPED_BITS)], count: 0 }
    }
}

impl Histogram {
    pub fn add(&mut self, value: f64) {
        let (count, sum) = &mut self.bins[((value as f32).abs().to_bits() >> DROPPED_BITS) as usize];
        *count += 1;
        *sum += value;
        self.count += 1;
    }

    /// The mean of the bin that holds the quantile. It is within 3% of the true quantile, and exact if all values are
    /// equal.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let wanted = ((self.count as f64 * share).ceil() as u64).max(1);
        let mut seen = 0;
        let (count, sum) = self.bins.iter().find(|(count, _)| {
            seen += count;
            seen >= wanted
        })?;
        Some(sum / *count as f64)
    }
}
