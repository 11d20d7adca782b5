//! The six ways in which each scenario is run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use forerun::fitting::Tuning;
use forerun::{Config, ConfigBuilder, Delay, Profile, Replication};

use super::{CLEAN, Rig, TOLERANCE, ms};

/// Small profiles fitted on simulated cars. That of format 1 sends curves, and the other samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Learned {
    Nothing,
    Curves,
    Samples,
}

pub const LEARNED: [Learned; 3] = [Learned::Nothing, Learned::Curves, Learned::Samples];

/// The profile of format 1.
pub fn profile() -> &'static Profile {
    static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
        Profile::from_bytes(include_bytes!("../../../forerun/tests/fixtures/cars-v1.profile")).unwrap()
    });
    &PROFILE
}

pub fn sample_profile() -> &'static Profile {
    static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
        Profile::from_bytes(include_bytes!("../../../forerun/tests/fixtures/cars-v2.profile")).unwrap()
    });
    &PROFILE
}

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// Drawn 200 ms behind, which is past the latency, or else at the present.
    pub delayed: bool,
    pub learned: Learned,
}

/// Runs `test` in every variant, even after one has failed.
pub fn each_variant(mut test: impl FnMut(Variant)) {
    let variants = LEARNED.into_iter().flat_map(|learned| [false, true].map(|delayed| Variant { delayed, learned }));
    let fails = |&variant: &Variant| {
        println!("{variant:?}");
        catch_unwind(AssertUnwindSafe(|| test(variant))).is_err()
    };
    let failed: Vec<Variant> = variants.filter(fails).collect();
    assert!(failed.is_empty(), "failed in {failed:?}");
}

impl Variant {
    /// In seconds.
    pub fn delay(self) -> f64 {
        if self.delayed { 0.2 } else { 0.0 }
    }

    pub fn replication(self) -> Replication {
        Replication::default().delay(Delay::Fixed(ms((self.delay() * 1e3) as u64)))
    }

    pub fn builder(self) -> ConfigBuilder {
        let builder = Config::builder().replication(self.replication());
        match self.learned {
            Learned::Nothing => builder,
            Learned::Curves => builder.profile(profile()),
            Learned::Samples => builder.profile(sample_profile()),
        }
    }

    pub fn config(self) -> Config {
        self.builder().build().unwrap()
    }

    pub fn config_with(self, change: impl FnOnce(Replication) -> Replication) -> Config {
        self.builder().replication(change(self.replication())).build().unwrap()
    }

    /// One viewer on a clean link.
    pub fn rig(self) -> Rig {
        Rig::new(&self.config(), CLEAN)
    }

    /// The quantiser's step in metres for a moving entity, at the default tolerance.
    pub fn step(self) -> f64 {
        let fitted = || {
            let kind = &profile().contents().kinds[0];
            kind.coding_for(&kind.predictor).map(|coding| coding.tuning)
        };
        let tuning: Tuning = (self.learned == Learned::Curves).then(fitted).flatten().unwrap_or_default();
        // Tolerances are rounded to a quarter of an octave.
        f64::from(tuning.steps.position) * TOLERANCE * 1.09
    }

    /// The step for an entity at rest.
    pub fn rest_step(self) -> f64 {
        self.step() / 16.0
    }
}
