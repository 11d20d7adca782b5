//! Loading a profile, and checking that it suits a trace.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Context;
use forerun::{Config, Profile, Replication};
use forerun_lab::values::Declarations;
use forerun_trace::Trace;

use crate::output;

pub fn load(path: &Path) -> anyhow::Result<Profile> {
    let read = || -> anyhow::Result<Profile> {
        let mut bytes = Vec::new();
        // One byte past the limit is enough to refuse a huge file.
        File::open(path)?.take(Profile::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Profile::from_bytes(&bytes)?)
    };
    read().with_context(|| format!("cannot load the profile {}", path.display()))
}

/// The config for running over `trace`, with a warning if the profile is not for it.
pub fn config(
    profile: Option<&Profile>,
    replication: Replication,
    declared: &Declarations,
    trace: &Trace,
) -> anyhow::Result<Config> {
    let builder = declared.configure(Config::builder(), replication).max_entities(65_536);
    let Some(profile) = profile else { return Ok(builder.build()?) };
    let has_rigs = declared.rigs().next().is_some();
    if has_rigs && profile.contents().joints.is_none() {
        output::warn("the profile has learned nothing about sending tracked points, so built-in formulas do that");
    } else if trace.has_points() && !has_rigs {
        output::warn(
            "each tracked point is sent as an entity, which what the profile learned of points does not serve",
        );
    }
    let kinds: BTreeSet<&str> =
        trace.tracks.iter().filter(|track| track.point.is_empty()).map(|track| track.kind.as_str()).collect();
    for kind in kinds {
        let kinds = profile.contents().kinds;
        let learned = |name: &str| kinds.iter().find(|learned| learned.name == name);
        let Some(learned) = learned(kind).or(learned("")) else {
            output::warn(format_args!(
                "the profile has learned nothing of the kind {kind:?}, so its prediction is classical"
            ));
            continue;
        };
        let given: Vec<String> = trace.columns.inputs.iter().map(|name| format!("input_{name}")).collect();
        if let Some(model) = learned.learned.as_ref().filter(|model| !given.starts_with(&model.features.inputs)) {
            let (wanted, given) = (model.features.inputs.join(", "), given.join(", "));
            output::warn(format_args!(
                "the profile was fitted with the inputs [{wanted}], but the trace has [{given}]"
            ));
        }
    }
    Ok(builder.profile(profile).build()?)
}
