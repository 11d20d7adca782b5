//! The experiments of "Predictive Dead Reckoning for Online Peer-to-Peer Games", and those that it leaves open.
//!
//! Every error comes from a replay through the real sender and receiver.

mod blending;
mod collisions;
mod link;
mod prediction;
mod smoothness;
mod test_set;
mod trial;

use std::time::Duration;

use forerun::Profile;
use forerun::fitting::SAMPLED;
use forerun_compare::Study;
use forerun_learn::vehicles::{Recording, VehicleError, add_networks, with_collisions};
use forerun_learn::{FitError, Options};
use forerun_trace::Trace;
use forerun_worlds::cars::{Cars, CarsError, Launches, Target};

use self::test_set::TestSet;

/// Why the experiments stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VehicleStudyError {
    /// The traces have nothing to measure.
    #[error("the traces to measure on hold no entity for a second or more")]
    NoMotion,
    /// The traces are of heads and hands.
    #[error("the traces hold tracked points, not vehicles")]
    Points,
    /// The profile lacks a model.
    #[error(transparent)]
    Config(#[from] forerun::ConfigError),
    /// The fit failed.
    #[error(transparent)]
    Fit(#[from] FitError),
    /// The simulated contacts could not be learned from.
    #[error(transparent)]
    Contacts(#[from] VehicleError),
    /// A replay failed.
    #[error(transparent)]
    Replay(#[from] forerun_lab::ReplayError),
    /// A simulation was refused.
    #[error(transparent)]
    Cars(#[from] CarsError),
    /// A simulated obstacle was refused.
    #[error(transparent)]
    Scenery(#[from] forerun::vehicles::SceneryError),
}

/// The size and the seed of a run.
#[derive(Clone, Copy, Debug)]
pub struct Reproduction {
    /// Little data and little training: enough to see that everything runs, too little to judge by.
    pub quick: bool,
    /// Decides the simulations, the training and the link.
    pub seed: u64,
}

impl Reproduction {
    /// Fits a profile that holds the paper's FC and LSTM networks.
    pub fn fit(&self, traces: &[Trace]) -> Result<Profile, VehicleStudyError> {
        Ok(forerun_learn::fit(traces, &Options { papers: true, ..self.options() }, &|_, _| ())?.profile)
    }

    /// Simulates free driving and collisions, and fits a profile with all three of the paper's networks.
    pub fn fit_simulated(&self) -> Result<Profile, VehicleStudyError> {
        let (cars, seconds, launches) = if self.quick { (2, 15, 16) } else { (16, 120, 1200) };
        let (seed, options) = (self.seed.wrapping_mul(2), self.options());
        let field = Cars::new().cars(cars).duration(Duration::from_secs(seconds)).seed(seed).simulate()?;
        let mut drives = Launches::new(launches).seed(seed).simulate()?;
        drives.extend(Launches::new(launches).target(Target::Car).seed(seed).simulate()?);

        // The default predictor is also trained on crashes, so that it is a fair rival after one. The paper's FC and
        // LSTM networks are trained only on the open field, as in section IV.B.
        let crashes = drives.iter().step_by(16).map(|drive| drive.trace.clone());
        let traces: Vec<Trace> = std::iter::once(field.trace.clone()).chain(crashes).collect();
        let mut contents = forerun_learn::fit(&traces, &options, &|_, _| ())?.profile.contents();
        contents.kinds.iter_mut().for_each(|kind| add_networks(kind, &traces[..1], &options, |_| ()));
        let profile = Profile::from_contents(&contents).map_err(FitError::from)?;

        drives.push(field);
        let recordings: Vec<_> =
            drives.iter().map(|drive| Recording { trace: &drive.trace, contacts: &drive.contacts }).collect();
        Ok(with_collisions(&profile, &recordings, &options, |_| ())?)
    }

    fn options(&self) -> Options {
        Options { seed: self.seed, effort: if self.quick { 0.02 } else { 1.0 }, ..Options::default() }
    }

    /// Measures a profile from [`Self::fit_simulated`] on other drivers and other collisions.
    pub fn on_simulated(&self, profile: &Profile, mut progress: impl FnMut(&str)) -> Result<Study, VehicleStudyError> {
        let (cars, seconds, launches) = if self.quick { (1, 10, 4) } else { (8, 60, 200) };
        // Odd, so that it is never a seed that was fitted on.
        let seed = self.seed.wrapping_mul(2) + 1;
        let drive = Cars::new().cars(cars).duration(Duration::from_secs(seconds)).seed(seed).simulate()?;
        let note =
            format!("Simulated motion: {cars} cars for {seconds} s, with drivers that the profile has not seen.");
        let mut study = self.measure(&[drive.trace], profile, note, &mut progress)?;
        progress("collisions");
        collisions::after_impact(profile, launches, seed, &mut study)?;
        Ok(study)
    }

    /// Measures a profile that holds the paper's networks on traces that it was not fitted on.
    pub fn on_traces(
        &self,
        traces: &[Trace],
        profile: &Profile,
        mut progress: impl FnMut(&str),
    ) -> Result<Study, VehicleStudyError> {
        let minutes = Self::check(traces)?;
        let note =
            format!("Recorded motion: {minutes:.1} entity-minutes. The collision trials run on simulated cars only.");
        self.measure(traces, profile, note, &mut progress)
    }

    /// Returns how many entity-minutes `traces` hold. Call it before a fit, to refuse unusable traces early.
    pub fn check(traces: &[Trace]) -> Result<f64, VehicleStudyError> {
        let stretches = traces.iter().flat_map(|trace| &trace.tracks).flat_map(|track| track.stretches());
        let seconds = stretches.map(|rows| rows[rows.len() - 1].time.secs_since(rows[0].time));
        match seconds.filter(|&seconds| seconds >= 1.0).sum::<f64>() {
            _ if traces.iter().any(Trace::has_points) => Err(VehicleStudyError::Points),
            0.0 => Err(VehicleStudyError::NoMotion),
            seconds => Ok(seconds / 60.0),
        }
    }

    fn measure(
        &self,
        traces: &[Trace],
        profile: &Profile,
        note: String,
        progress: &mut impl FnMut(&str),
    ) -> Result<Study, VehicleStudyError> {
        let title = "Predictive Dead Reckoning for Online Peer-to-Peer Games".into();
        let method = "Messages are periodic and quantised for a 1 cm tolerance, on a perfect link unless a table says otherwise.";
        let mut study = Study { title, notes: vec![note, method.into()], ..Study::default() };
        if self.quick {
            study.notes.push("This is a quick run: its figures are too rough to judge by.".into());
        }
        study
            .notes
            .push("The default is the profile's own curve, not samples: the paper's messages carry rates.".into());
        let test_set = TestSet { traces, profile: &without_samples(profile)? };
        progress("prediction");
        prediction::against_interval(test_set, &mut study)?;
        prediction::timings(test_set, &mut study);
        progress("blending");
        blending::table_one(test_set, &mut study)?;
        blending::tuned(test_set, &mut study)?;
        smoothness::sweep(test_set, &mut study)?;
        progress("latency and loss");
        link::sweep(test_set, self.seed, &mut study)?;
        Ok(study)
    }
}

/// With no coding for samples, each kind's default is the curve that was fitted for it.
fn without_samples(profile: &Profile) -> Result<Profile, FitError> {
    let mut contents = profile.contents();
    contents.kinds.iter_mut().for_each(|kind| kind.codings.retain(|coding| coding.predictor != SAMPLED));
    Ok(Profile::from_contents(&contents)?)
}
