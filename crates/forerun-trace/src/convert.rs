//! Writes a log as a trace, in bounded memory.

use std::io::Write;

use crate::inspect::{self, MotionStats};
use crate::write::RowFormat;
use crate::{Log, OutputError, OutputFile, ReadError, Summary};

/// Why a log was not converted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConvertError {
    /// The log could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The trace could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl Log<'_> {
    /// Writes the log to `file` in the trace format, and commits it.
    ///
    /// Memory stays bounded whatever the order of the rows: a long log is sorted in a temporary file of about its size.
    pub fn convert(self, mut file: OutputFile) -> Result<Summary, ConvertError> {
        let sorted = self.sort()?;
        let format = RowFormat::new(&sorted.columns, sorted.tracks());
        let mut text = format.header();
        let mut motion = MotionStats::default();
        let summary = sorted.drain(|index, track, row, cells| {
            motion.add(index, track, row);
            format.push_row(&mut text, track.into(), row, cells);
            file.write_all(&text).map_err(|source| OutputError::new(file.path(), source))?;
            text.clear();
            Ok::<_, ConvertError>(())
        })?;
        file.commit()?;
        Ok(Summary { findings: inspect::find(&mut motion), ..summary })
    }
}
