//! The traces, and the profiles fitted on them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use forerun::Profile;
use forerun_learn::Options;
use forerun_trace::{OutputFile, Trace};
use forerun_worlds::cars::Cars;

/// Reads each file, and each file of each folder.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Trace>> {
    let mut traces = Vec::new();
    for path in paths {
        for file in if path.is_dir() { files_in(path)? } else { vec![path.clone()] } {
            let trace = forerun_trace::read(&file)?;
            ensure!(!trace.has_points(), "{} holds tracked points, and the peers replicate entities", file.display());
            traces.push(trace);
        }
    }
    Ok(traces)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut files: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|file| file.to_str().is_some_and(|name| name.ends_with(".csv") || name.ends_with(".csv.gz")));
    files.sort();
    ensure!(!files.is_empty(), "{} has no .csv or .csv.gz file", folder.display());
    Ok(files)
}

pub fn simulate(seconds: u64, seed: u64) -> Result<Vec<Trace>> {
    Ok(vec![Cars::new().cars(8).duration(Duration::from_secs(seconds)).seed(seed).simulate()?.trace])
}

/// Fits profiles on the training traces, and keeps each in a file.
pub struct Profiles {
    pub traces: Vec<Trace>,
    pub options: Options,
    /// The start of each file's path.
    pub prefix: PathBuf,
    /// Whether the files of an earlier run may be used.
    pub reuse: bool,
    pub made: Mutex<Vec<PathBuf>>,
}

impl Profiles {
    /// What `forerun fit` writes.
    pub fn fitted(&self) -> Result<Profile> {
        self.cached("fitted", || Ok(forerun_learn::fit(&self.traces, &self.options, &|_, _| {})?.profile))
    }

    /// The same blender, with the steps and the coding tables fitted in the same way for another predictor.
    pub fn classical(&self, predictor: &str) -> Result<Profile> {
        self.cached(predictor, || Ok(forerun_learn::retune(&self.fitted()?, &self.traces, predictor, &self.options)?))
    }

    fn cached(&self, name: &str, make: impl FnOnce() -> Result<Profile>) -> Result<Profile> {
        let path = PathBuf::from(format!("{}-{name}.profile", self.prefix.display()));
        let made = || self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if made().contains(&path) || self.reuse && path.exists() {
            let profile = Profile::from_bytes(&std::fs::read(&path)?).with_context(|| path.display().to_string())?;
            let is_for_these = self.traces.iter().all(|trace| forerun_learn::was_fitted_on(&profile, trace));
            ensure!(is_for_these, "{} was fitted on other traces; run without --reuse-profiles", path.display());
            return Ok(profile);
        }
        eprintln!("making {}", path.display());
        let profile = make()?;
        OutputFile::create(&path)?.commit_with(profile.as_bytes())?;
        made().push(path);
        Ok(profile)
    }
}
