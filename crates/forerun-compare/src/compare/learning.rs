//! Loads or fits the profile, and sets aside the play that it will be scored on.

use forerun::Profile;
use forerun_lab::values::Declarations;
use forerun_trace::Trace;

use super::{Learning, Options, Progress, sample};

const HELD_OUT_SHARE: f64 = 0.3;
/// The most play that a profile is fitted on, in the units of [`Options::sweep_entity_s`].
const FITTED_ENTITY_S: f64 = 40_000.0;

pub(super) struct Learned {
    pub profile: Option<Profile>,
    pub held_out: Vec<Trace>,
    /// Where the profile came from, as a sentence.
    pub origin: String,
}

/// `pieces` are the parts of `traces` that can be scored.
pub(super) fn learn(
    traces: &[Trace],
    pieces: Vec<Trace>,
    options: &Options,
    declared: &Declarations,
    progress: Progress<'_>,
    warnings: &mut Vec<String>,
) -> Learned {
    let classical = |held_out| Learned { profile: None, held_out, origin: "No profile: nothing is learned.".into() };
    match &options.learning {
        Learning::None => classical(pieces),
        Learning::Profile(profile) => {
            warnings.extend(overlap_warning(profile, traces));
            Learned { profile: Some(profile.clone()), held_out: pieces, origin: "The profile was given.".into() }
        }
        &Learning::Fit { effort, papers } => {
            let mut fitting = forerun_learn::Options { seed: options.link.seed, effort, papers, ..Default::default() };
            fitting.tolerance = options.error.map_or(fitting.tolerance, |metres| metres as f32);
            fitting.values = Some(declared.clone());
            fit(&pieces, &fitting, progress).unwrap_or_else(|cause| {
                warnings.push(format!("no profile could be fitted, so only classical methods are compared: {cause}"));
                classical(pieces)
            })
        }
    }
}

fn fit(pieces: &[Trace], options: &forerun_learn::Options, progress: Progress<'_>) -> Result<Learned, String> {
    let (training, held_out) = forerun_learn::split(pieces, HELD_OUT_SHARE);
    let held_out = sample::split_at_gaps(&held_out).ok_or("there is too little play to hold a part back")?;
    let training = sample::limit_size(training, FITTED_ENTITY_S);
    let fitted = forerun_learn::fit(&training, options, progress).map_err(|error| error.to_string())?;
    let seconds = sample::entity_seconds(&training);
    let origin = format!("The profile was fitted on {seconds:.0} other entity-seconds.");
    Ok(Learned { profile: Some(fitted.profile), held_out, origin })
}

/// A warning if the profile was fitted on any of the traces that it is about to be scored on.
fn overlap_warning(profile: &Profile, traces: &[Trace]) -> Option<String> {
    let seen = traces.iter().filter(|trace| forerun_learn::was_fitted_on(profile, trace)).count();
    (seen > 0).then(|| {
        format!(
            "the profile was fitted on {seen} of the {} scored traces, so forerun's figures are better than new play \
             would give; score other traces, or leave out the profile",
            traces.len()
        )
    })
}
