//! Gathers the motions that need a curve, so that each predictor runs once on all of its own.

use super::{Classical, Curve, Motion, Workspace};
use crate::Config;
use crate::rules::Rules;

/// Which curve an update asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CurveKind {
    #[default]
    Rest,
    Classical(Classical),
    /// From the predictor of the entity's kind, in one of two variants.
    Own(u8),
}

impl CurveKind {
    /// In the order of their codes on the wire.
    pub const ALL: [Self; 6] = [
        Self::Own(0),
        Self::Own(1),
        Self::Classical(Classical::Linear),
        Self::Classical(Classical::Accelerating),
        Self::Classical(Classical::Turning),
        Self::Rest,
    ];

    /// Its curve. For a predictor's own, this is what stands in if the predictor gives none.
    fn classical(self, motion: &Motion) -> Curve {
        match self {
            Self::Rest => Curve::still(motion),
            Self::Classical(law) => law.curve(motion),
            Self::Own(_) => Curve::linear(motion),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    curves: Vec<Curve>,
    /// The index of its rules, the index of its curve, and the motion.
    waiting: Vec<(usize, usize, Motion)>,
    motions: Vec<Motion>,
    predicted: Vec<Curve>,
    pub workspace: Workspace,
}

impl Batch {
    /// A batch with room for `count` curves.
    pub fn with_capacity(count: usize) -> Self {
        Self {
            curves: Vec::with_capacity(count),
            waiting: Vec::with_capacity(count),
            motions: Vec::with_capacity(count),
            predicted: Vec::with_capacity(count),
            workspace: Workspace::default(),
        }
    }

    pub fn clear(&mut self) {
        self.curves.clear();
        self.waiting.clear();
    }

    pub fn push(&mut self, rules: usize, kind: CurveKind, motion: &Motion) {
        if let CurveKind::Own(variant) = kind {
            self.waiting.push((rules, self.curves.len(), Motion { variant, ..*motion }));
        }
        self.curves.push(kind.classical(motion));
    }

    /// The curve for one motion, at once. What has been pushed is left as it is.
    pub fn run_alone(&mut self, rules: &Rules, kind: CurveKind, motion: &Motion) -> Curve {
        self.predicted.clear();
        if let (CurveKind::Own(variant), Some(predictor)) = (kind, rules.prediction.own()) {
            predictor.predict(&[Motion { variant, ..*motion }], &mut self.predicted, &mut self.workspace);
        }
        self.predicted.first().copied().unwrap_or_else(|| kind.classical(motion))
    }

    /// One curve for each motion pushed, in order.
    pub fn run(&mut self, config: &Config) -> &[Curve] {
        self.waiting.sort_unstable_by_key(|&(rules, index, _)| (rules, index));
        for group in self.waiting.chunk_by(|a, b| a.0 == b.0) {
            let Some(predictor) = config.rules(group[0].0).prediction.own() else { continue };
            self.motions.clear();
            self.motions.extend(group.iter().map(|waiting| waiting.2));
            self.predicted.clear();
            predictor.predict(&self.motions, &mut self.predicted, &mut self.workspace);
            for (waiting, curve) in group.iter().zip(&self.predicted) {
                self.curves[waiting.1] = *curve;
            }
        }
        self.waiting.clear();
        &self.curves
    }
}
