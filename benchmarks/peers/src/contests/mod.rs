//! The comparisons. Each chooses its settings on the training traces, and reports on the test traces.

pub mod classical;
pub mod codecs;
pub mod geckos;

use anyhow::Result;
use rayon::prelude::*;

use crate::bench::{Bench, Method};
use crate::data::Profiles;
use crate::figures::Figures;
use crate::own::Own;
use crate::plot::Panel;
use crate::table::Table;

pub struct Arena {
    pub profiles: Profiles,
    pub train: Bench,
    pub test: Bench,
    pub seeds: u64,
}

pub struct Findings {
    pub table: Table,
    pub panels: Vec<Panel>,
}

impl Arena {
    fn curve(&self, name: &str, ladder: &[impl Method]) -> Result<(String, Vec<Figures>)> {
        Ok((name.to_owned(), ladder.par_iter().map(|method| self.test.measure(method)).collect::<Result<_>>()?))
    }

    fn own_curve(&self, name: &str, middle: &Own) -> Result<(String, Vec<Figures>)> {
        self.curve(name, &[0.25, 0.5, 1.0, 2.0].map(|factor| middle.scaled(factor)))
    }
}
