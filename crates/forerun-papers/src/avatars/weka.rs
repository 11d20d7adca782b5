//! Exports the entries in Weka's format, with our learners' scores on them, for `scripts/weka/compare.sh`.

use std::io::{self, Write};
use std::path::Path;

use forerun_learn::avatars::{Entries, Learner, Phase, train_smart};
use forerun_trace::OutputFile;

use super::published::{DECISION_MICROS, published};
use super::score::Decisions;
use super::timing::decision_micros;
use super::{AvatarStudyError, Fitted};

impl Fitted {
    /// Writes `{train,test}-{holds,turn}.arff` and `forerun.csv` to a folder.
    pub fn export(&self, folder: &Path) -> Result<(), AvatarStudyError> {
        let write = |name: &str, fill: &dyn Fn(&mut Vec<u8>) -> io::Result<()>| {
            let mut text = Vec::new();
            fill(&mut text).expect("writing to memory does not fail");
            OutputFile::create(folder.join(name))?.commit_with(text)
        };
        for (set, entries) in [("train", &self.train), ("test", &self.test)] {
            write(&format!("{set}-holds.arff"), &|out| arff(entries, Phase::Holds, out))?;
            write(&format!("{set}-turn.arff"), &|out| arff(entries, Phase::Turn, out))?;
        }
        Ok(write("forerun.csv", &|out| self.figures(out))?)
    }

    fn figures(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "learner,seeds,accuracy_percent,hit_percent,decision_us,published_decision_us")?;
        for smart in self.smart() {
            let learner = smart.learner;
            // A tree's figures vary by a few points from seed to seed, in Weka too, so several seeds are averaged.
            let seeds: u32 = match learner {
                Learner::RepTree => 10,
                Learner::Bagging => 3,
                Learner::Lwl | Learner::Mlp => 1,
            };
            let (mut accuracy, mut hits) = (0.0, 0.0);
            for seed in 1..=seeds {
                let decisions = Decisions::smart(&train_smart(&self.train, learner, seed.into()), &self.test);
                accuracy += decisions.confusion()[4] / f64::from(seeds);
                hits += decisions.headings_where_it_fails().hit_percent / f64::from(seeds);
            }
            let (name, micros) = (published(learner).name, decision_micros(smart, &self.test));
            writeln!(out, "{name},{seeds},{accuracy},{hits},{micros},{DECISION_MICROS}")?;
        }
        Ok(())
    }
}

fn arff(entries: &Entries, phase: Phase, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "@relation avatars")?;
    entries.view.feature_names().try_for_each(|name| writeln!(out, "@attribute {name} numeric"))?;
    match phase {
        Phase::Holds => writeln!(out, "@attribute holds {{yes,no}}\n@data")?,
        Phase::Turn => writeln!(out, "@attribute turn_cos numeric\n@attribute turn_sin numeric\n@data")?,
    }
    let examples = entries.examples(phase);
    for (index, &[first, second]) in examples.answers.iter().enumerate() {
        examples.row(index).iter().try_for_each(|value| write!(out, "{value},"))?;
        match phase {
            Phase::Holds => writeln!(out, "{}", if first > second { "yes" } else { "no" })?,
            Phase::Turn => writeln!(out, "{first},{second}")?,
        }
    }
    Ok(())
}
