//! Brings a network's inputs to a common size.

use serde::{Deserialize, Serialize};

use crate::activation::clamp;
use crate::error::{MAX_WIDTH, ModelError, check_shape, check_size, check_values};

/// In standard deviations. A row is quantised relative to its largest value, so without this limit one outlier would
/// cost all the other values their precision.
const MAX_Z_SCORE: f32 = 16.0;
/// A column that varies by less than this, relative to its mean or to 1, holds only rounding noise.
const MIN_DEVIATION: f64 = 1e-6;

/// Gives each column a mean of 0 and a standard deviation of 1, limited to ±16.
///
/// NaN becomes 0. So does a column that was constant in the fitted rows, since a network has learned nothing of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedStandardiser")]
pub struct Standardiser {
    means: Vec<f32>,
    gains: Vec<f32>,
}

#[derive(Deserialize)]
struct UncheckedStandardiser {
    means: Vec<f32>,
    gains: Vec<f32>,
}

impl TryFrom<UncheckedStandardiser> for Standardiser {
    type Error = ModelError;

    fn try_from(UncheckedStandardiser { means, gains }: UncheckedStandardiser) -> Result<Self, ModelError> {
        check_size("columns to standardise", means.len(), MAX_WIDTH)?;
        check_shape("gains", gains.len(), means.len())?;
        check_values("means", &means, f32::MAX)?;
        check_values("gains", &gains, f32::MAX)?;
        Ok(Self { means, gains })
    }
}

impl Standardiser {
    /// Measures rows of `width` values, which lie one after another. Values that are not finite are left out.
    ///
    /// # Errors
    /// If `width` is 0 or above 4,096, or the last row is incomplete.
    pub fn fit(rows: &[f32], width: usize) -> Result<Self, ModelError> {
        check_size("columns to standardise", width, MAX_WIDTH)?;
        check_shape("values to standardise", rows.len(), rows.len().next_multiple_of(width))?;
        let mut moments = vec![[0.0_f64; 3]; width];
        for row in rows.chunks_exact(width) {
            for ([count, sum, squares], &value) in moments.iter_mut().zip(row).filter(|(_, value)| value.is_finite()) {
                *count += 1.0;
                *sum += f64::from(value);
                *squares += f64::from(value) * f64::from(value);
            }
        }
        let column = |&[count, sum, squares]: &[f64; 3]| {
            let mean = sum / count.max(1.0);
            let deviation = (squares / count.max(1.0) - mean * mean).max(0.0).sqrt();
            let varies = deviation > MIN_DEVIATION * mean.abs().max(1.0);
            (mean as f32, if varies { (1.0 / deviation) as f32 } else { 0.0 })
        };
        let (means, gains) = moments.iter().map(column).unzip();
        UncheckedStandardiser { means, gains }.try_into()
    }

    /// The width of a row.
    pub fn width(&self) -> usize {
        self.means.len()
    }

    /// Standardises any number of rows in place.
    pub fn apply(&self, rows: &mut [f32]) {
        for row in rows.chunks_mut(self.width()) {
            for ((value, mean), gain) in row.iter_mut().zip(&self.means).zip(&self.gains) {
                let score = (*value - mean) * gain;
                *value = if score.is_nan() { 0.0 } else { clamp(score, -MAX_Z_SCORE, MAX_Z_SCORE) };
            }
        }
    }
}
