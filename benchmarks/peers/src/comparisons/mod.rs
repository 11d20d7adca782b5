//! The comparisons. Each chooses its settings on the training traces, and reports on the test traces.

pub mod classical;
pub mod codecs;
pub mod geckos;
pub mod links;

use anyhow::Result;
use rayon::prelude::*;

use crate::data::Profiles;
use crate::evaluator::{Evaluator, Method};
use crate::figures::Figures;
use crate::forerun_setting::ForerunSetting;
use crate::plot::Panel;
use crate::table::Table;

/// What every comparison shares: the profiles, the training and test traces, and the number of seeds.
pub struct Setup {
    pub profiles: Profiles,
    pub train: Evaluator,
    pub test: Evaluator,
    pub seeds: u64,
}

pub struct Findings {
    pub table: Table,
    pub panels: Vec<Panel>,
}

impl Setup {
    fn curve(&self, name: &str, series: &[impl Method]) -> Result<(String, Vec<Figures>)> {
        Ok((name.to_owned(), series.par_iter().map(|method| self.test.measure(method)).collect::<Result<_>>()?))
    }

    fn forerun_curve(&self, name: &str, middle: &ForerunSetting) -> Result<(String, Vec<Figures>)> {
        self.curve(name, &[0.25, 0.5, 1.0, 2.0].map(|factor| middle.scaled(factor)))
    }
}
