//! What a fit found, for the user.

use std::fmt;

use forerun_lab::values::Value;
use serde::Serialize;

/// An input that raises the error by less than this when it is scrambled is not worth recording.
const MIN_IMPORTANCE: f64 = 0.005;

/// What was kept, and why.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FitReport {
    /// In order of name.
    pub kinds: Vec<KindReport>,
    /// What was kept for tracked points, if the recordings have any.
    pub points: Option<String>,
    /// The profile's size.
    pub bytes: usize,
}

/// The findings for one kind, all on recordings that were held out from training.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct KindReport {
    /// Empty if the recordings have no `kind` column.
    pub name: String,
    /// How much play there was.
    pub entity_seconds: f64,
    /// How samples, which a game sends by default, did over a simulated link. None if there was too little to score.
    pub samples: Option<SampleReport>,
    /// The extra numbers and channels, as their coding tables were learned.
    pub values: Vec<Value>,
    /// The predictor that `predict` and one-way links use.
    pub kept: String,
    /// Whether the learned predictor uses the recorded place.
    pub knows_place: bool,
    /// The horizons that were scored.
    pub horizons_s: Vec<f64>,
    /// Best first. It is empty if the validation set is too small to score.
    pub candidates: Vec<Candidate>,
    /// Each of the network's inputs, with the share by which the error rises when it is scrambled; largest first.
    pub importance: Vec<(String, f64)>,
}

/// How a kind's samples did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SampleReport {
    /// Whether there was enough play to train their networks.
    pub is_trained: bool,
    /// Of payload.
    pub bytes_per_entity_s: f64,
    /// Metres on screen.
    pub shown_error: f64,
}

/// How one predictor did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its name.
    pub predictor: String,
    /// Metres, at each horizon.
    pub mean_errors: Vec<f64>,
    /// Over a simulated link, if it was tried on one.
    pub bytes_per_entity_s: Option<f64>,
    /// Metres on screen over that link.
    pub shown_error: Option<f64>,
}

impl Candidate {
    /// The geometric mean over the horizons, so that each counts alike.
    pub fn error(&self) -> f64 {
        let logs = self.mean_errors.iter().map(|error| libm::log(error.max(1e-6)));
        libm::exp(logs.sum::<f64>() / self.mean_errors.len() as f64)
    }
}

impl KindReport {
    pub(crate) fn best_classical(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.predictor != "learned")
    }

    pub(crate) fn note_replay(&mut self, predictor: &str, bytes_per_entity_s: f64, error: f64) {
        // Nothing may have been drawn, if the play was too short for the link.
        let is_scored = bytes_per_entity_s.is_finite() && error.is_finite();
        for candidate in self.candidates.iter_mut().filter(|candidate| is_scored && candidate.predictor == predictor) {
            (candidate.bytes_per_entity_s, candidate.shown_error) = (Some(bytes_per_entity_s), Some(error));
        }
    }

    fn verdict(&self) -> String {
        let named = |name: &str| self.candidates.iter().find(|candidate| candidate.predictor == name);
        let Some(kept) = named(&self.kept) else {
            return format!("kept `{}`, as there is too little play to judge by", self.kept);
        };
        let rival = if self.kept == "learned" { self.best_classical() } else { named("learned") };
        let Some(rival) = rival.or(self.candidates.iter().find(|other| other.predictor != self.kept)) else {
            return format!("kept `{}`", self.kept);
        };
        let (kept_name, rival_name) = (&self.kept, &rival.predictor);
        match 100.0 * (1.0 - kept.error() / rival.error()) {
            gain if gain >= 0.0 => format!("kept `{kept_name}`, with {gain:.0}% less error than `{rival_name}`"),
            loss => format!(
                "kept `{kept_name}`, which does best over a link, though it has {:.0}% more error than `{rival_name}`",
                -loss
            ),
        }
    }
}

impl fmt::Display for KindReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.is_empty() { "All entities".to_owned() } else { format!("Kind {:?}", self.name) };
        writeln!(f, "{name} ({:.1} entity-minutes)", self.entity_seconds / 60.0)?;
        if let Some(SampleReport { is_trained, bytes_per_entity_s, shown_error }) = self.samples {
            let how = if is_trained { "trained" } else { "with too little play to train" };
            write!(f, "  Samples, which a game sends by default: {how}; ")?;
            writeln!(
                f,
                "{bytes_per_entity_s:.1} B per entity-second at {shown_error:.3} m, over a 50 ms link with 5% loss"
            )?;
        }
        if !self.values.is_empty() {
            writeln!(f, "  Extra numbers and channels, which the bytes include:")?;
            self.values.iter().try_for_each(|value| writeln!(f, "    {} ({value})", value.name.escape_debug()))?;
        }
        writeln!(f, "  Curves, for `predict` and for a game that names a predictor: {}", self.verdict())?;
        if !self.candidates.is_empty() {
            write!(f, "  {:<18}", "mean error (m) at")?;
            self.horizons_s.iter().try_for_each(|horizon| write!(f, "{:>9}", format!("{:.0} ms", horizon * 1000.0)))?;
            writeln!(f, "   over a 50 ms link with 5% loss")?;
        }
        for candidate in &self.candidates {
            write!(f, "  {:<18}", candidate.predictor)?;
            candidate.mean_errors.iter().try_for_each(|error| write!(f, "{error:>9.3}"))?;
            if let Some((bytes, error)) = candidate.bytes_per_entity_s.zip(candidate.shown_error) {
                write!(f, "   {bytes:.1} B per entity-second at {error:.3} m")?;
            }
            writeln!(f)?;
        }
        let (useful, idle): (Vec<_>, Vec<_>) = self.importance.iter().partition(|input| input.1 >= MIN_IMPORTANCE);
        if !useful.is_empty() {
            let inputs: Vec<String> =
                useful.iter().map(|(name, rise)| format!("{name} +{:.0}%", (100.0 * rise).max(1.0))).collect();
            writeln!(f, "  What mattered (rise in error when scrambled): {}", inputs.join(", "))?;
        }
        if !idle.is_empty() {
            let inputs: Vec<&str> = idle.iter().map(|input| input.0.as_str()).collect();
            writeln!(f, "  What did not: {}", inputs.join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for FitReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kinds.iter().try_for_each(|kind| writeln!(f, "{kind}"))?;
        self.points.iter().try_for_each(|points| writeln!(f, "{}\n", points.trim_end()))?;
        writeln!(
            f,
            "All figures are from play that was held back from training. The profile is {} kB.",
            self.bytes.div_ceil(1000)
        )
    }
}
