//! Reads a capture's file, and works out which packet each line is and what became of it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use forerun::Time;
use forerun::fitting::{Answer, Label, Sessions};

use super::DecodeError;

const HEADER: &str = "sent,arrived,direction,payload";
/// A line holds a packet of at most 65,000 bytes.
const LINE_BYTES: u64 = 1 << 17;
const MOST_TEXT_BYTES: u64 = 512 << 20;
const MOST_PACKETS: usize = 4_000_000;
const LATEST_S: f64 = 1e11;
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// One connection's packets.
#[derive(Debug)]
pub struct Capture {
    /// In the order in which the receiver deals with them.
    pub(super) packets: Vec<Captured>,
    pub(super) sessions: Sessions,
    /// Those from the sender that are in the file.
    pub(super) labels: BTreeSet<Label>,
    pub(super) is_cut: bool,
}

#[derive(Debug)]
pub(super) struct Captured {
    /// When it reached the receiver or left it, or else the one time that is known.
    pub time: Time,
    /// Seconds on the way, if both times are known.
    pub trip_s: Option<f64>,
    pub is_lost: bool,
    pub direction: Direction,
    pub payload: Vec<u8>,
}

/// Each holds `None` if the packet is damaged, or the start of its session is missing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Direction {
    Down(Option<Label>),
    Up(Option<Answer>),
}

impl Capture {
    /// Reads the text of a capture, plain or gzip. A last line that was cut short is left out.
    pub fn read(bytes: impl Read) -> Result<Self, DecodeError> {
        let mut bytes = BufReader::new(bytes);
        if bytes.fill_buf()?.starts_with(&GZIP) {
            Self::read_text(BufReader::new(MultiGzDecoder::new(bytes)))
        } else {
            Self::read_text(bytes)
        }
    }

    fn read_text(mut text: impl BufRead) -> Result<Self, DecodeError> {
        let mut capture =
            Self { packets: Vec::new(), sessions: Sessions::default(), labels: BTreeSet::new(), is_cut: false };
        let (mut bytes, mut total, mut unanswered) = (Vec::new(), 0, BTreeMap::new());
        for number in 1.. {
            bytes.clear();
            total += match text.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes) {
                Ok(count) => count as u64,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && number > 1 => {
                    capture.is_cut = true;
                    break;
                }
                Err(error) => return Err(error.into()),
            };
            let line = String::from_utf8_lossy(&bytes);
            let (is_whole, line) = (line.ends_with('\n'), line.trim_start_matches('\u{feff}').trim());
            if number == 1 && line != HEADER {
                return Err(DecodeError::NotACapture);
            } else if total > MOST_TEXT_BYTES || number > MOST_PACKETS {
                return Err(DecodeError::TooLarge { megabytes: MOST_TEXT_BYTES >> 20, packets: MOST_PACKETS });
            } else if !is_whole && bytes.len() as u64 == LINE_BYTES {
                return Err(DecodeError::Line(number, "it is longer than any packet"));
            } else if !is_whole {
                capture.is_cut = number > 1 && !line.is_empty();
                break;
            } else if number > 1 && !line.is_empty() {
                capture.add(line, &mut unanswered).map_err(|why| DecodeError::Line(number, why))?;
            }
        }
        capture.packets.sort_by_key(|packet| packet.time);
        Ok(capture)
    }

    /// `unanswered` has the index of each packet whose fate only an acknowledgement can tell.
    fn add(&mut self, line: &str, unanswered: &mut BTreeMap<Label, usize>) -> Result<(), &'static str> {
        let cells: Vec<&str> = line.split(',').map(str::trim).collect();
        let [sent, arrived, direction, payload] = cells[..] else { return Err("it does not have four cells") };
        let is_lost = arrived.is_empty();
        let (sent, arrived) = (time(sent)?, if is_lost { None } else { time(arrived)? });
        let payload = hex(payload).ok_or("its payload is not pairs of hexadecimal digits")?;
        let (direction, time) = match direction {
            "down" => (Direction::Down(self.sessions.label(&payload)), arrived.or(sent)),
            "up" => (Direction::Up(self.sessions.answer(&payload)), sent.or(arrived)),
            _ => return Err("its direction is neither `down` nor `up`"),
        };
        match direction {
            Direction::Down(Some(label)) => {
                self.labels.insert(label);
                unanswered.extend((arrived.is_none() && !is_lost).then_some((label, self.packets.len())));
            }
            Direction::Up(Some(Answer::Ack { newest, missing, .. })) if arrived.is_some() => {
                for (label, index) in unanswered.extract_if(Label { sequence: 0, ..newest }..=newest, |_, _| true) {
                    let back = newest.sequence - label.sequence;
                    self.packets[index].is_lost = back >= 64 || back > 0 && missing >> (back - 1) & 1 == 1;
                }
            }
            _ => {}
        }
        let trip_s = sent.zip(arrived).map(|(sent, arrived)| arrived.secs_since(sent));
        self.packets.push(Captured { time: time.ok_or("it has no time")?, trip_s, is_lost, direction, payload });
        Ok(())
    }
}

/// A question mark is a time that the capture's end could not know.
fn time(cell: &str) -> Result<Option<Time>, &'static str> {
    match cell.parse::<f64>() {
        Ok(seconds) if seconds.abs() <= LATEST_S => Ok(Some(Time::from_secs(seconds))),
        _ if cell == "?" => Ok(None),
        _ => Err("a time is not a number of seconds"),
    }
}

fn hex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_bytes().as_chunks() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((16 * digit(high)? + digit(low)?) as u8)).collect()
}
