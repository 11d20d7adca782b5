//! Ranks the predictors by running the real sender over the held-out recordings.

use std::time::Duration;

use forerun::fitting::{Contents, KindProfile};
use forerun::{Config, Profile, Replication};
use forerun_lab::PredictionError;
use forerun_trace::Trace;
use rayon::prelude::*;

use crate::FitError;
use crate::report::{Candidate, KindReport};

/// As shares of the curve's span.
const HORIZONS: [f64; 3] = [0.1, 0.3, 0.6];
const MIN_SCORED: usize = 10;
/// The simpler predictor comes first, and wins a tie.
pub(crate) const PREDICTORS: [&str; 6] = ["adaptive", "linear", "turning", "accelerating", "hold", "learned"];

/// A config that uses one kind's profile for every entity.
pub(crate) fn config_for(kind: &KindProfile, replication: Replication) -> Result<Config, FitError> {
    let kinds = vec![KindProfile { name: String::new(), ..kind.clone() }];
    let profile = Profile::unsaved(Contents { kinds, ..Contents::default() });
    Ok(Config::builder().profile(&profile).replication(replication).build()?)
}

pub(crate) fn rank(kind: &KindProfile, held_out: &[Trace], span: f32) -> Result<KindReport, FitError> {
    let horizons = HORIZONS.map(|share| Duration::from_millis((share * f64::from(span) * 1000.0).round() as u64));
    let evaluate = |name: &str| -> Result<Option<Candidate>, FitError> {
        let config = config_for(kind, Replication::default().predictor_named(name))?;
        let mut errors = [PredictionError::default(); HORIZONS.len()];
        for trace in held_out {
            for (index, predicted) in forerun_lab::predict(trace, &config, &horizons)?.iter().enumerate() {
                errors[index].add(trace, predicted, horizons[index]);
            }
        }
        Ok(errors.iter().all(|error| error.count() >= MIN_SCORED).then(|| Candidate {
            predictor: name.to_owned(),
            mean_errors: errors.iter().map(PredictionError::mean).collect(),
            bytes_per_entity_s: None,
            shown_error: None,
        }))
    };
    let predictors = PREDICTORS.into_par_iter().filter(|&name| name != "learned" || kind.learned.is_some());
    let evaluated: Vec<Option<Candidate>> = predictors.map(evaluate).collect::<Result<_, _>>()?;
    let mut candidates: Vec<Candidate> = evaluated.into_iter().flatten().collect();
    candidates.sort_by(|a, b| a.error().total_cmp(&b.error()));
    let horizons_s = horizons.iter().map(Duration::as_secs_f64).collect();
    Ok(KindReport { candidates, horizons_s, ..KindReport::default() })
}
