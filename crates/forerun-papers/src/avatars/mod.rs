//! The experiments of "Smart Reckoning: Reducing the traffic of online multiplayer games using machine learning for
//! movement prediction" (Duarte, Pozo and Beltrani), on other data. They are also repeated in closed loop, through the
//! real sender and receiver.

mod closed_loop;
mod data;
mod published;
mod score;
mod tables;
mod timing;
mod weka;

use std::time::Duration;

use forerun::fitting::Windows;
use forerun::fitting::avatars::{AntReckoning, AvatarModels, SmartReckoning};
use forerun::{ConfigError, ProfileError};
use forerun_compare::Study;
use forerun_lab::ReplayError;
use forerun_learn::avatars::{AvatarError, AvatarOptions, Entries, train_all, train_ant_without_pheromone};
use forerun_trace::OutputError;

use self::closed_loop::ClosedLoop;
pub use self::data::{Data, add_npcs};
pub use self::published::DECISION_MICROS;
use self::score::Decisions;
use self::tables::Results;
pub use self::timing::{best_micros, decision_micros};

/// Why the study could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AvatarStudyError {
    /// A setting is out of range.
    #[error(transparent)]
    Setting(AvatarError),
    /// There is too little to learn from.
    #[error("cannot learn from the training traces")]
    Train(#[source] AvatarError),
    /// There is too little to test on.
    #[error("cannot test on the test traces")]
    Test(#[source] AvatarError),
    /// The models do not make a profile.
    #[error(transparent)]
    Profile(#[from] ProfileError),
    /// The runtime refused a setting.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A replay stopped.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// The export failed.
    #[error(transparent)]
    Export(#[from] OutputError),
}

/// Every method, trained, and the entries to test it on.
pub struct Fitted {
    data: Data,
    windows: Windows,
    train: Entries,
    test: Entries,
    models: AvatarModels,
}

impl Fitted {
    /// Trains on the entities of `kind`, or by default on the kind whose motion is least linear. Entities of other
    /// kinds are only neighbours.
    pub fn new(data: Data, kind: Option<&str>, options: &AvatarOptions) -> Result<Self, AvatarStudyError> {
        options.check().map_err(AvatarStudyError::Setting)?;
        let kind = kind.unwrap_or_else(|| data.least_linear_kind());
        let closed_loop = ClosedLoop { kind, tolerance: options.tolerance as f32, windows: options.windows };
        let windows = closed_loop.best_windows(&data.train)?;
        let mut options = AvatarOptions { windows, ..options.clone() };
        let entries = |traces, options: &AvatarOptions| Entries::new(traces, kind, options)?.enough();
        let train = entries(&data.train, &options).map_err(AvatarStudyError::Train)?;
        options.step = Some(Duration::from_micros(train.step.micros().unsigned_abs()));
        let test = entries(&data.test, &options).map_err(AvatarStudyError::Test)?;
        let models = train_all(&train, options.seed);
        Ok(Self { data, windows, train, test, models })
    }

    fn smart(&self) -> impl Iterator<Item = &SmartReckoning> {
        self.models.smart.iter()
    }

    fn ant(&self) -> &AntReckoning {
        self.models.ant.as_ref().expect("every method was trained")
    }

    /// Tables 3 to 7, and the messages saved in closed loop.
    pub fn study(&self) -> Result<Study, AvatarStudyError> {
        let Self { train, test, .. } = self;
        let results = Results {
            smart: self.smart().map(|smart| (smart.learner, Decisions::smart(smart, test))).collect(),
            ant: Decisions::ant(self.ant(), test),
            ant_without_pheromone: Decisions::ant(&train_ant_without_pheromone(self.ant(), train), test),
            dead_reckoning: Decisions::dead_reckoning(test),
        };
        let closed_loop = ClosedLoop { kind: &train.kind, tolerance: train.step.tolerance, windows: self.windows };
        let tables = vec![
            tables::data_sets(train, test),
            tables::first_phase(&results, train, test),
            tables::second_phase(&results),
            tables::second_phase_as_asked(&results),
            tables::messages_saved(&results),
            closed_loop.table(&self.models, train.step, &self.data.test)?,
        ];
        Ok(Study { title: "Smart Reckoning".into(), notes: self.notes(), tables, charts: Vec::new() })
    }

    fn notes(&self) -> Vec<String> {
        let Entries { step, view, .. } = self.train;
        let ant = self.ant();
        let who = if self.train.kind.is_empty() { String::new() } else { format!(" (kind {:?})", self.train.kind) };
        vec![
            format!("Measured on {}{who}.", self.data.origin),
            "The paper's World of Warcraft data set is not available, so its figures and ours are from different data."
                .into(),
            format!(
                "A step is {} s, and dead reckoning holds if it ends within {} m. No feature comes from that step.",
                step.seconds, step.tolerance
            ),
            format!(
                "An avatar sees the {} nearest within {} m and {:.0}° of view.",
                view.neighbours,
                view.radius,
                view.angle.to_degrees()
            ),
            format!(
                "AntReckoning's search chose {} places, cells of {:.1} m, spread {}, decay {}, a zone of {} cells and \
                 falloff {}.",
                ant.places.len(),
                ant.diffusion.cell_size,
                ant.diffusion.spread,
                ant.diffusion.decay,
                ant.zone.cells,
                ant.zone.falloff
            ),
        ]
    }
}
