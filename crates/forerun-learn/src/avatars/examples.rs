//! The training examples for one phase of Smart Reckoning.

use forerun::fitting::avatars::Answer;

/// Which of Smart Reckoning's two questions is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Will dead reckoning hold? The answer is `[1, 0]` for yes and `[0, 1]` for no.
    Holds,
    /// Which way will the avatar turn? The answer is the turn's cosine and sine.
    Turn,
}

impl Phase {
    /// What a wrong answer costs: one for the wrong class, or the squared error.
    pub(super) fn error(self, given: Answer, right: Answer) -> f64 {
        match self {
            Self::Holds => f64::from((given[0] >= given[1]) != (right[0] >= right[1])),
            Self::Turn => given.iter().zip(right).map(|(given, right)| f64::from(given - right).powi(2)).sum(),
        }
    }
}

/// Rows of features, each with its answer.
#[derive(Clone, Debug)]
pub struct PhaseExamples {
    /// The phase that these examples train.
    pub phase: Phase,
    /// Features in a row.
    pub width: usize,
    /// Row after row.
    pub features: Vec<f32>,
    /// One for each row.
    pub answers: Vec<Answer>,
}

impl PhaseExamples {
    /// Collects rows of `width` features.
    pub fn new<'a>(phase: Phase, width: usize, rows: impl Iterator<Item = (&'a [f32], Answer)>) -> Self {
        let (features, answers): (Vec<&[f32]>, _) = rows.unzip();
        Self { phase, width, features: features.concat(), answers }
    }

    /// The features of one example.
    pub fn row(&self, index: usize) -> &[f32] {
        &self.features[index * self.width..][..self.width]
    }
}

/// At most `most` of `0..count`, evenly spaced.
pub(super) fn evenly_spaced(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let kept = count.min(most);
    (0..kept).map(move |index| index * count / kept)
}
