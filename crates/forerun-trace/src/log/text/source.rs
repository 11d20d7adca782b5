//! Opens a log as a stream of UTF-8: unpacks gzip, and decodes UTF-16 or a named encoding.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Take};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::limits;
use crate::log::error::{Problem, quote};

type Stream<'a> = Box<dyn Read + 'a>;

/// Files that people mistake for logs, by their first bytes.
const NOT_TEXT: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet workbook; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"7z\xbc\xaf", "a 7-Zip archive; unpack it"),
    (b"PAR1\x15", "a Parquet file; export it as CSV"),
    (b"\xff\xfe\0\0", "UTF-32 text; save it as UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32 text; save it as UTF-8"),
];

/// A log's text, and how it was stored.
pub(super) struct Source<'a> {
    pub text: Stream<'a>,
    pub gzip: bool,
    pub encoding: &'static Encoding,
}

pub(in crate::log) fn open_file(path: &Path) -> Result<File, Problem> {
    if path.is_dir() {
        return Err(Problem::io("it is a folder; name the files in it"));
    }
    let file = File::open(path).map_err(|error| Problem::io(format!("cannot open it: {error}")))?;
    if file.metadata().is_ok_and(|found| found.len() > limits::UNPACKED_BYTES) {
        return Err(too_large());
    }
    Ok(file)
}

pub(super) fn too_large() -> Problem {
    Problem::limit(format!("it holds over {} GiB of text, the limit; split it", limits::UNPACKED_BYTES >> 30))
}

/// What a failed read of a [`Source`] means.
pub(super) fn read_failure(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::FileTooLarge => Problem::limit(error.to_string()),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Problem::invalid(format!("the gzip data is damaged: {error}"))
        }
        _ => Problem::io(format!("cannot read it: {error}")),
    }
}

impl<'a> Source<'a> {
    pub fn new(bytes: Stream<'a>, label: Option<&str>) -> Result<Self, Problem> {
        let (mut start, mut text) = peek(bytes)?;
        let gzip = start.starts_with(b"\x1f\x8b");
        if gzip {
            let decoder = MultiGzDecoder::new(BufReader::with_capacity(1 << 16, text).take(u64::MAX));
            (start, text) = peek(Box::new(BoundedGzip { decoder, unpacked: 0 }))?;
        }
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(Problem::invalid(format!("it is {what}")));
        }
        let encoding = encoding(&start, label)?;
        if encoding != UTF_8 {
            text = Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(text));
        }
        Ok(Self { text, gzip, encoding })
    }
}

/// Returns the first bytes of a stream, and a stream that still starts with them.
fn peek(mut stream: Stream<'_>) -> Result<(Vec<u8>, Stream<'_>), Problem> {
    let mut start = Vec::new();
    match stream.by_ref().take(512).read_to_end(&mut start) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(read_failure(error)),
        // A truncated gzip stream gives the same error at the next read, where it is handled.
        _ => Ok((start.clone(), Box::new(Cursor::new(start).chain(stream)))),
    }
}

fn encoding(start: &[u8], label: Option<&str>) -> Result<&'static Encoding, Problem> {
    let unknown =
        |label| Problem::invalid(format!("--encoding {} is unknown; try windows-1251, shift_jis or gbk", quote(label)));
    let named = label.map(|label| Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| unknown(label)));
    if let Some(encoding) = Encoding::for_bom(start).map(|(encoding, _)| encoding).or(named.transpose()?) {
        return Ok(encoding);
    }
    // The trace format is always UTF-8, so the guesses below must not run on it.
    if start.starts_with(b"time,") {
        return Ok(UTF_8);
    }
    // Digits and Latin letters in UTF-16 have a zero in every other byte.
    let zeros = |parity| start.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count() * 4 > start.len();
    let controls = start.iter().filter(|&&byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    match (zeros(0), zeros(1)) {
        (false, true) => Ok(UTF_16LE),
        (true, false) => Ok(UTF_16BE),
        _ if controls * 20 > start.len() => {
            Err(Problem::invalid("it is not text; a log is CSV, JSON Lines or the like"))
        }
        _ => Ok(UTF_8),
    }
}

/// Unpacks gzip, and fails once the text is more than [`limits::UNPACKING_RATIO`] times its packed size.
struct BoundedGzip<'a> {
    decoder: MultiGzDecoder<Take<BufReader<Stream<'a>>>>,
    unpacked: u64,
}

impl Read for BoundedGzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const ALWAYS_ALLOWED: u64 = 32 << 20;
        let count = self.decoder.read(buffer)?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > ALWAYS_ALLOWED.max(packed * limits::UNPACKING_RATIO) {
            let ratio = limits::UNPACKING_RATIO;
            let message =
                format!("it unpacks to over {ratio} times its size, the limit; if it is a log, unpack it first");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(count)
    }
}
