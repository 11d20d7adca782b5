//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempPath;

/// The temporary files of outputs still being written, for [`OutputFile::discard_all_and_exit`].
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that replaces its path only on [`commit`](Self::commit). Dropping it leaves the path as it was.
///
/// It is buffered, and compressed if the name ends in `.gz`. The path `-` is standard output. That, a device and a
/// pipe cannot be replaced, so they are written directly.
///
/// ```
/// use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// let mut file = forerun_trace::OutputFile::create(&path)?;
/// writeln!(file, "all or nothing")?;
/// assert!(!path.exists());
/// file.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct OutputFile {
    path: PathBuf,
    sink: BufWriter<Sink>,
    pending: Option<TemporaryFile>,
}

/// A failure to write an output.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}", path.display())]
#[non_exhaustive]
pub struct OutputError {
    /// The output's name.
    pub path: PathBuf,
    /// The cause.
    pub source: io::Error,
}

impl OutputError {
    pub(crate) fn new(path: &Path, source: io::Error) -> Self {
        Self { path: path.to_owned(), source }
    }
}

impl OutputFile {
    /// Starts the file. Call this before long work, so that a wrong path is reported at once.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, OutputError> {
        let path = path.as_ref();
        let (sink, pending) = open(path).map_err(|source| OutputError::new(path, source))?;
        Ok(Self { path: path.to_owned(), sink: BufWriter::with_capacity(1 << 16, sink), pending })
    }

    /// The name that the file will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes `bytes` as the rest of the file, and commits it.
    pub fn commit_with(mut self, bytes: impl AsRef<[u8]>) -> Result<(), OutputError> {
        self.write_all(bytes.as_ref()).map_err(|source| OutputError::new(&self.path, source))?;
        self.commit()
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<(), OutputError> {
        let Self { path, sink, pending } = self;
        let finish = || {
            let file = sink.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
            match (pending, file) {
                (Some(pending), Some(file)) => file.sync_data().and_then(|()| pending.rename()),
                _ => Ok(()),
            }
        };
        finish().map_err(|source| OutputError::new(&path, source))
    }

    /// Deletes every output of this process that is not yet committed, and exits: for a Ctrl-C handler.
    #[doc(hidden)]
    pub fn discard_all_and_exit(code: i32) -> ! {
        // The lock is held to the end, so that no other thread starts another file.
        let paths = unfinished();
        for path in paths.iter() {
            let _ = fs::remove_file(path);
        }
        std::process::exit(code)
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

fn open(path: &Path) -> io::Result<(Sink, Option<TemporaryFile>)> {
    if path == Path::new("-") || path == Path::new("/dev/stdout") {
        return Ok((Sink::Stdout(io::stdout()), None));
    }
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return Ok((Sink::new(path, File::options().write(true).open(path)?), None));
    }
    if existing.as_ref().is_some_and(|found| found.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    // A symbolic link stays a link, and its target is replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no folder {}", folder.display())));
    }
    let mut paths = unfinished();
    let (file, temporary) =
        tempfile::Builder::new().prefix(".forerun-").make_in(folder, |path| File::create_new(path))?.into_parts();
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    paths.push(temporary.to_path_buf());
    Ok((Sink::new(path, file), Some(TemporaryFile { temporary, target })))
}

/// A temporary file, listed in [`UNFINISHED`] while it exists.
struct TemporaryFile {
    temporary: TempPath,
    target: PathBuf,
}

impl TemporaryFile {
    fn rename(mut self) -> io::Result<()> {
        fs::rename(&self.temporary, &self.target)?;
        self.temporary.disable_cleanup(true);
        Ok(())
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != *self.temporary);
    }
}

/// Where an output's bytes go.
pub(crate) enum Sink {
    Plain(File),
    Gzip(Box<GzEncoder<File>>),
    Stdout(io::Stdout),
}

impl Sink {
    /// Compresses if `path` ends in `.gz`.
    pub(crate) fn new(path: &Path, file: File) -> Self {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            // On rows of digits, higher levels take several times as long for little gain.
            Self::Gzip(Box::new(GzEncoder::new(file, Compression::new(2))))
        } else {
            Self::Plain(file)
        }
    }

    /// Ends the stream, and hands back the file if it is one.
    pub(crate) fn finish(self) -> io::Result<Option<File>> {
        match self {
            Self::Plain(file) => Ok(Some(file)),
            Self::Gzip(encoder) => encoder.finish().map(Some),
            Self::Stdout(mut stdout) => stdout.flush().map(|()| None),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(file) => file,
            Self::Gzip(encoder) => encoder,
            Self::Stdout(stdout) => stdout,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
