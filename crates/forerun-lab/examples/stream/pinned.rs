//! The profile's learned predictor, held to one SIMD path. A game's always takes the fastest that the CPU has.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use forerun::fitting::{LearnedModel, OUTPUTS};
use forerun::predict::{Curve, Motion, Parts, Predictor, Workspace};
use forerun::{Config, Profile, Replication};
use forerun_infer::{Mlp, Path, Scratch};

use crate::Result;

#[derive(Debug)]
struct Pinned {
    model: Arc<LearnedModel>,
    network: Mlp,
    path: Path,
    curves_made: Arc<AtomicUsize>,
}

/// Settings for a receiver whose network runs on `path`, and a count of the curves that the network has made.
pub fn config(profile: &Profile, path: Path) -> Result<(Config, impl Fn() -> usize)> {
    let model = profile.contents().kinds.first().and_then(|kind| kind.learned.clone());
    let model = model.ok_or("the profile has no learned model")?;
    let network = model.network.clone().ok_or("the profile's model has no network")?;
    let count = Arc::new(AtomicUsize::new(0));
    let replication = Replication::default().predictor(Pinned { model, network, path, curves_made: count.clone() });
    Ok((Config::builder().profile(profile).replication(replication).build()?, move || count.load(Ordering::Relaxed)))
}

impl Predictor for Pinned {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn parts(&self) -> Parts {
        self.model.parts()
    }

    fn predict(&self, motions: &[Motion], curves: &mut Vec<Curve>, _: &mut Workspace) {
        let (mut inputs, mut outputs) = (Vec::new(), vec![0.0; motions.len() * OUTPUTS]);
        motions.iter().for_each(|motion| self.model.features.describe(motion, &mut inputs));
        inputs.chunks_exact_mut(self.network.inputs()).for_each(|row| self.model.standardise(row));
        self.network.run(&inputs, &mut outputs, &mut Scratch::with_path(self.path));
        curves.extend(motions.iter().zip(outputs.chunks(OUTPUTS)).map(|(motion, row)| self.model.curve(motion, row)));
        self.curves_made.fetch_add(motions.len(), Ordering::Relaxed);
    }
}
