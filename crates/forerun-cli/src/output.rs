//! Printing: results go to standard output, everything else to standard error.
//!
//! `println!` panics when a pipe closes. These return the error, which `main` turns into a quiet exit.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use forerun_lab::decode::DecodeError;

use crate::files::is_stdout;

/// Prints a result, ending it with one line break.
pub fn print(result: impl Display) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{}", result.to_string().trim_end_matches('\n'))
        .and_then(|()| stdout.flush())
        .context("cannot write to standard output")
}

/// Tells the user something that is not a result.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Tells the user of something that may make the result wrong.
pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Tells the user that a trace was written, unless it went to standard output.
pub fn wrote_rows(rows: u64, path: &Path) {
    if !is_stdout(path) {
        note(format_args!("wrote {rows} rows to {}", path.display()));
    }
}

/// Whether the error is only that the reader of our output has gone, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let wrapped = if let Some(DecodeError::Io(error)) = cause.downcast_ref() { Some(error) } else { None };
        wrapped.or(cause.downcast_ref()).is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    })
}
