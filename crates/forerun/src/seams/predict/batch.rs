//! Gathers the motions that need a curve, so that each predictor runs once on all of its own.

use super::{Classical, Curve, Motion, Prediction, Workspace};

/// Which curve an update asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CurveKind {
    #[default]
    Rest,
    Classical(Classical),
    /// From the predictor of the entity's kind, in one of two variants.
    Own(u8),
    /// The update is a pose alone.
    Sample(Sample),
}

/// Where a sample gets its curve, and the odds that it is coded with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sample {
    /// The built-in formulas.
    Plain,
    /// The profile's networks.
    Trained,
    /// It stays where it is, and is coded as the sample before was.
    Stopped,
}

impl CurveKind {
    /// In the order of their codes on the wire.
    pub const ALL: [Self; 9] = [
        Self::Own(0),
        Self::Own(1),
        Self::Classical(Classical::Linear),
        Self::Classical(Classical::Accelerating),
        Self::Classical(Classical::Turning),
        Self::Rest,
        Self::Sample(Sample::Plain),
        Self::Sample(Sample::Trained),
        Self::Sample(Sample::Stopped),
    ];

    /// How many of those are not samples.
    pub const CARRIED: i64 = 6;

    /// Whether the curve depends on the updates before, of which each viewer may hold different ones.
    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Sample(Sample::Plain | Sample::Trained))
    }

    /// The curve of this kind. For one that needs a predictor or a history, it is a straight line to fall back on.
    pub fn classical(self, motion: &Motion) -> Curve {
        match self {
            Self::Rest | Self::Sample(Sample::Stopped) => Curve::still(motion),
            Self::Classical(law) => law.curve(motion),
            Self::Own(_) | Self::Sample(_) => Curve::linear(motion),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    curves: Vec<Curve>,
    /// The group, the index of its curve, and the motion.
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

    pub fn push(&mut self, group: usize, kind: CurveKind, motion: &Motion) {
        if let CurveKind::Own(variant) = kind {
            self.waiting.push((group, self.curves.len(), Motion { variant, ..*motion }));
        }
        self.curves.push(kind.classical(motion));
    }

    /// The curve for one motion, computed now. Motions that have been pushed are not affected.
    pub fn run_alone(&mut self, prediction: &Prediction, kind: CurveKind, motion: &Motion) -> Curve {
        self.predicted.clear();
        if let (CurveKind::Own(variant), Some(predictor)) = (kind, prediction.own()) {
            predictor.predict(&[Motion { variant, ..*motion }], &mut self.predicted, &mut self.workspace);
        }
        self.predicted.first().copied().unwrap_or_else(|| kind.classical(motion))
    }

    /// As [`Self::run`], and lends the workspace while the curves are in use.
    pub fn run_with_workspace<'p>(
        &mut self,
        prediction: impl Fn(usize) -> &'p Prediction,
    ) -> (&[Curve], &mut Workspace) {
        self.run(prediction);
        (&self.curves, &mut self.workspace)
    }

    /// One curve for each motion pushed, in order. `prediction` looks up the `group` that each was pushed with.
    pub fn run<'p>(&mut self, prediction: impl Fn(usize) -> &'p Prediction) -> &[Curve] {
        while let Some(&(group, ..)) = self.waiting.first() {
            let members = self.waiting.iter().filter(|waiting| waiting.0 == group);
            self.motions.clear();
            self.motions.extend(members.clone().map(|waiting| waiting.2));
            self.predicted.clear();
            if let Some(predictor) = prediction(group).own() {
                predictor.predict(&self.motions, &mut self.predicted, &mut self.workspace);
            }
            for (waiting, curve) in members.zip(&self.predicted) {
                self.curves[waiting.1] = *curve;
            }
            self.waiting.retain(|waiting| waiting.0 != group);
        }
        &self.curves
    }
}
