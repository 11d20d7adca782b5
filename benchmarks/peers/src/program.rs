//! Runs a peer that is a program of its own.

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What `command` prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
