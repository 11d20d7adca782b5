//! Puts any number of rows in time order in bounded memory: sorted runs go to a temporary file, and are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use forerun::{MAX_INPUTS, State, Time};

use crate::Row;
use crate::channels::ChannelCells;

/// About 40 MB.
const ROWS_PER_RUN: usize = 1 << 18;
/// A run also ends at this many channels' values for each of those rows, which is 16 MB more.
const CELLS_PER_ROW: usize = 4;

/// The number of a row's track, the row, and where its channels are in the run's.
type Entry = (u32, Row, Range<u32>);

pub(super) struct Sorter {
    rows_per_run: usize,
    pending: Vec<Entry>,
    cells: Vec<(usize, f64)>,
    /// The temporary file. It has no name, so the system deletes it however the process ends.
    file: Option<File>,
    /// Where each run is in the file, and how many rows it has.
    runs: Vec<(Range<u64>, usize)>,
}

impl Default for Sorter {
    fn default() -> Self {
        Self { rows_per_run: ROWS_PER_RUN, pending: Vec::new(), cells: Vec::new(), file: None, runs: Vec::new() }
    }
}

impl Sorter {
    pub fn push(&mut self, track: usize, row: Row, cells: &ChannelCells) -> io::Result<()> {
        if self.pending.len() == self.rows_per_run || self.cells.len() >= CELLS_PER_ROW * self.rows_per_run {
            self.spill()?;
        }
        let start = self.cells.len() as u32;
        self.cells.extend(cells);
        self.pending.push((track as u32, row, start..self.cells.len() as u32));
        Ok(())
    }

    /// Stable, so that of two rows with one time and track the earlier in the log comes first.
    fn sort_pending(&mut self) {
        self.pending.sort_by_key(|(track, row, _)| (row.time, *track));
    }

    fn spill(&mut self) -> io::Result<()> {
        self.sort_pending();
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = file.stream_position()?;
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        for (track, row, cells) in &self.pending {
            write_entry(&mut writer, *track, row, part(&self.cells, cells))?;
        }
        self.runs.push((start..writer.stream_position()?, self.pending.len()));
        self.pending.clear();
        self.cells.clear();
        Ok(())
    }

    /// Hands every row to `sink`, in order of time and then of track. The outer error is the temporary file's.
    pub fn drain<E>(
        mut self,
        mut sink: impl FnMut(usize, Row, &ChannelCells) -> Result<(), E>,
    ) -> io::Result<Result<(), E>> {
        if self.file.is_some() {
            self.spill()?;
        }
        self.sort_pending();
        let Some(file) = &self.file else {
            let mut pending = self.pending.into_iter();
            return Ok(pending.try_for_each(|(track, row, cells)| sink(track as usize, row, part(&self.cells, &cells))));
        };
        let mut runs = Vec::new();
        let mut next = BinaryHeap::new();
        for (index, (bytes, rows)) in self.runs.into_iter().enumerate() {
            let mut reader = BufReader::with_capacity(1 << 15, FileRange { file, bytes });
            let mut cells = Vec::new();
            let (track, row) = read_entry(&mut reader, &mut cells)?;
            next.push(Reverse((row.time, track, index)));
            runs.push((reader, rows - 1, row, cells));
        }
        while let Some(Reverse((_, track, index))) = next.pop() {
            let (reader, rows_left, row, cells) = &mut runs[index];
            if let Err(error) = sink(track as usize, *row, cells) {
                return Ok(Err(error));
            }
            if *rows_left > 0 {
                let track;
                (track, *row) = read_entry(reader, cells)?;
                *rows_left -= 1;
                next.push(Reverse((row.time, track, index)));
            }
        }
        Ok(Ok(()))
    }
}

fn part<'a>(cells: &'a ChannelCells, range: &Range<u32>) -> &'a ChannelCells {
    &cells[range.start as usize..range.end as usize]
}

/// One run's part of the file.
struct FileRange<'a> {
    file: &'a File,
    bytes: Range<u64>,
}

impl Read for FileRange<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.bytes.start))?;
        let count = self.file.take(self.bytes.end - self.bytes.start).read(buffer)?;
        self.bytes.start += count as u64;
        Ok(count)
    }
}

/// Writes the parts that the state has, each after its length.
fn write_entry(out: &mut impl Write, track: u32, row: &Row, cells: &ChannelCells) -> io::Result<()> {
    let State { position, orientation, velocity, angular_velocity, .. } = &row.state;
    out.write_all(&track.to_le_bytes())?;
    out.write_all(&row.time.as_micros().to_le_bytes())?;
    out.write_all(position.map(f64::to_le_bytes).as_flattened())?;
    let parts = [
        orientation.as_slice().as_flattened(),
        velocity.as_slice().as_flattened(),
        angular_velocity.as_slice().as_flattened(),
        row.state.inputs(),
        row.state.extras(),
    ];
    for part in parts {
        out.write_all(&[part.len() as u8])?;
        part.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
    }
    out.write_all(&(cells.len() as u16).to_le_bytes())?;
    for &(index, value) in cells {
        out.write_all(&(index as u16).to_le_bytes())?;
        out.write_all(&value.to_le_bytes())?;
    }
    Ok(())
}

fn read_entry(input: &mut impl Read, cells: &mut Vec<(usize, f64)>) -> io::Result<(u32, Row)> {
    let track = u32::from_le_bytes(read_bytes(input)?);
    let time = Time::from_micros(i64::from_le_bytes(read_bytes(input)?));
    let mut state = State::at([read_bytes(input)?, read_bytes(input)?, read_bytes(input)?].map(f64::from_le_bytes));
    let mut values = [0.0; MAX_INPUTS];
    state.orientation = read_part(input, &mut values)?.try_into().ok();
    state.velocity = read_part(input, &mut values)?.try_into().ok();
    state.angular_velocity = read_part(input, &mut values)?.try_into().ok();
    state = state.with_inputs(read_part(input, &mut values)?);
    state = state.with_extras(read_part(input, &mut values)?);
    cells.clear();
    for _ in 0..u16::from_le_bytes(read_bytes(input)?) {
        cells.push((u16::from_le_bytes(read_bytes(input)?).into(), f64::from_le_bytes(read_bytes(input)?)));
    }
    Ok((track, Row { time, state }))
}

fn read_part<'v>(input: &mut impl Read, values: &'v mut [f32]) -> io::Result<&'v [f32]> {
    let [len] = read_bytes(input)?;
    let part = values.get_mut(..usize::from(len)).ok_or(io::ErrorKind::InvalidData)?;
    for value in part.iter_mut() {
        *value = f32::from_le_bytes(read_bytes(input)?);
    }
    Ok(part)
}

fn read_bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_spilled_in_many_runs_come_back_whole_and_stably_sorted() {
        let row = |index: usize| {
            let mut state = State::at([index as f64, 0.5, -1e8]).with_inputs(&[0.25; 3][..index % 4]);
            state.orientation = index.is_multiple_of(2).then_some([0.0, 0.6, 0.0, 0.8]);
            state.velocity = index.is_multiple_of(3).then_some([1.0, 2.0, 3.0]);
            state.angular_velocity = index.is_multiple_of(5).then_some([4.0, 5.0, 6.0]);
            let cells: Vec<_> = (0..index % 4).map(|channel| (300 * channel, index as f64)).collect();
            let state = state.with_extras(&[0.5; 4][..index % 5]);
            (index % 3, Row { time: Time::from_millis((index * 37 % 101) as i64 - 50), state }, cells)
        };
        let mut expected: Vec<_> = (0..1000).map(row).collect();
        let mut sorter = Sorter { rows_per_run: 64, ..Sorter::default() };
        expected.iter().for_each(|(track, row, cells)| sorter.push(*track, *row, cells).unwrap());
        assert_eq!(sorter.runs.len(), 15);

        let mut sorted = Vec::new();
        let keep = |track, row, cells: &ChannelCells| {
            sorted.push((track, row, cells.to_vec()));
            Ok::<_, ()>(())
        };
        sorter.drain(keep).unwrap().unwrap();
        expected.sort_by_key(|(track, row, _)| (row.time, *track));
        assert_eq!(sorted, expected);
    }
}
