//! Checks the names of a command's files together, before any work is done.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde::Serialize;

use crate::output;

/// Prints a command's result: to standard error if one of its output files is standard output, so that the two do not
/// mix.
pub struct Printer {
    stdout_is_taken: bool,
}

/// Fails if an output would replace an input or another output.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<Printer> {
    let inputs: Vec<PathBuf> =
        inputs.into_iter().filter(|path| !is_stdout(path)).filter_map(|path| canonical(path)).collect();
    let (mut written, mut stdout_is_taken) = (Vec::new(), false);
    for path in outputs {
        if is_stdout(path) {
            ensure!(!stdout_is_taken, "only one output can go to standard output");
            stdout_is_taken = true;
        } else if let Some(canonical) = canonical(path) {
            let name = path.display();
            ensure!(
                !inputs.contains(&canonical),
                "{name} is also an input, which writing it would destroy; choose another name"
            );
            ensure!(!written.contains(&canonical), "two outputs name the same file, {name}");
            written.push(canonical);
        }
    }
    Ok(Printer { stdout_is_taken })
}

impl Printer {
    /// To standard output, or to standard error if a file is going there.
    pub fn print(&self, result: impl Display) -> anyhow::Result<()> {
        if self.stdout_is_taken {
            output::note(result.to_string().trim_end_matches('\n'));
            return Ok(());
        }
        output::print(result)
    }

    /// Prints a result as JSON.
    pub fn print_json(&self, result: &impl Serialize) -> anyhow::Result<()> {
        self.print(serde_json::to_string_pretty(result)?)
    }

    /// Prints a result as JSON if `json` is set, or else as text.
    pub fn print_as(&self, json: bool, result: &(impl Display + Serialize)) -> anyhow::Result<()> {
        if json { self.print_json(result) } else { self.print(result) }
    }
}

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// The canonical path of a file, which need not exist yet. Returns `None` for a device or a pipe, since writing to one
/// does not replace it.
fn canonical(path: &Path) -> Option<PathBuf> {
    if let Ok(existing) = path.canonicalize() {
        return existing.is_file().then_some(existing);
    }
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
