//! The paper's data set: an entry for each avatar and step, with its features and what came next.

use forerun::fitting::avatars::{PredictionStep, RecordedScene, View};
use forerun_trace::Trace;

use super::examples::{Phase, PhaseExamples};
use super::recording::{Move, SteppedTrace, choose_step, subsample};
use super::{AvatarError, AvatarOptions};

/// With fewer entries than this, nothing can be learned or judged.
pub(super) const MIN_ENTRIES: usize = 30;

/// Entries from any number of traces.
#[derive(Clone, Debug)]
pub struct Entries {
    /// The kind of entity to predict.
    pub kind: String,
    /// How far ahead to predict.
    pub step: PredictionStep,
    /// The field of vision that the features come from.
    pub view: View,
    /// The moves, with the positions of all the entities around them.
    pub recordings: Vec<SteppedTrace>,
    /// A row for each move.
    features: Vec<f32>,
}

impl Entries {
    /// The entries for the entities of one kind.
    pub fn new(traces: &[Trace], kind: &str, options: &AvatarOptions) -> Result<Self, AvatarError> {
        let (view, tolerance, windows) = (options.view, options.tolerance as f32, &options.windows);
        options.check()?;
        let step = options.given_step().unwrap_or_else(|| choose_step(traces, kind, tolerance, windows));
        let mut recordings: Vec<_> = traces.iter().map(|trace| SteppedTrace::new(trace, kind, step, windows)).collect();
        subsample(&mut recordings, options.most_entries);

        let (mut features, mut crowd) = (Vec::new(), RecordedScene::default());
        for frame in recordings.iter().flat_map(|recording| &recording.frames).filter(|frame| !frame.moves.is_empty()) {
            crowd.rebuild(&view, &frame.present);
            for next in &frame.moves {
                let scene = crowd.around(next.track, next.position);
                features.extend_from_slice(&view.features(&next.avatar, &scene, tolerance));
            }
        }
        Ok(Self { kind: kind.into(), step, view, recordings, features })
    }

    /// Refuses a set that is too small to judge a method by.
    pub fn enough(self) -> Result<Self, AvatarError> {
        match self.features.len() / self.view.width() {
            found @ ..MIN_ENTRIES => Err(AvatarError::TooFewEntries { kind: self.kind, found }),
            _ => Ok(self),
        }
    }

    /// Each entry's features and move.
    pub fn iter(&self) -> impl Iterator<Item = (&[f32], &Move)> {
        self.features.chunks(self.view.width()).zip(self.recordings.iter().flat_map(SteppedTrace::moves))
    }

    /// The first phase learns from every entry, and the second from those where dead reckoning fails.
    pub fn examples(&self, phase: Phase) -> PhaseExamples {
        let answer = |next: &Move| match (phase, next.holds(self.step)) {
            (Phase::Holds, holds) => Some([f32::from(holds), f32::from(!holds)]),
            (Phase::Turn, false) => next.turn(self.step).map(Into::into),
            (Phase::Turn, true) => None,
        };
        PhaseExamples::new(phase, self.view.width(), self.iter().filter_map(|(row, next)| Some((row, answer(next)?))))
    }
}
